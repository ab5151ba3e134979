"""Writing the demo workspace: a simulated fleet's definitions and records."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import tomlkit

from sk_dss.config.base import read_toml, shipped, validate
from sk_dss.findings import ConfigError
from sk_dss.simulation import SimulatedPlant, simulate
from sk_dss.simulation.plants import PUMP_HEADS_M
from sk_dss.workspace.actions import update_action
from sk_dss.workspace.exports import export
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.solutions import apply_solution


def _fleet() -> list[tuple[SimulatedPlant, dict[str, Any]]]:
    """Each plant, and all its tables."""
    path = shipped("plants") / "demo" / "fleet.toml"
    return [
        (validate(SimulatedPlant, {"id": key, **tables["simulation"]}, f"{path}: {key}"), tables)
        for key, tables in read_toml(path).items()
    ]


def demo_plants() -> list[SimulatedPlant]:
    """The demo's plants, each with the fault, energy step or permit breach that was planted in it."""
    return [plant for plant, _ in _fleet()]


def write_demo(root: Path, today: date) -> None:
    """Write ``plants/*.toml`` and ``data/*.csv`` under ``root``, for the three years up to yesterday.

    An earlier demo there is overwritten. A folder with any other plant, or another file in the way, is refused.
    """
    fleet = _fleet()
    _refuse_real_workspace(root, {plant.id for plant, _ in fleet})
    for folder in ("plants", "data"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for plant, tables in fleet:
        data = f"data/{plant.id}.csv"
        definition = {**tables["definition"], "simulated": True, **_design(plant), "source": [{"path": data}]}
        (root / "plants" / f"{plant.id}.toml").write_text(tomlkit.dumps(definition), encoding="utf-8")
        records = simulate(plant, today - timedelta(days=1)).records
        records.dropna(how="all").round(2).to_csv(root / data)


def record_decisions(workspace: Workspace) -> None:
    """Record what the demo's operators have applied and planned. The demo must have been run."""
    for plant, tables in _fleet():
        if "applied" in tables and export(workspace, "applications", [plant.id]).empty:
            day = plant.step_date(workspace.today() - timedelta(days=1))
            apply_solution(workspace, plant.id, tables["applied"]["solution"], day)
        if "plan" in tables:
            update_action(workspace, plant.id, **tables["plan"])


def _design(plant: SimulatedPlant) -> dict[str, Any]:
    design: dict[str, Any] = {"capacity_m3_d": round(plant.capacity_m3_d)}
    if "digester" in plant.equipment:
        design |= {"digester_volume_m3": round(plant.digester_volume_m3), "generates_power": True}
    if "pumps" in plant.equipment:
        design["pumps"] = {name: {"head_m": head} for name, head in PUMP_HEADS_M.items()}
    return design


def _refuse_real_workspace(root: Path, ids: set[str]) -> None:
    definitions = sorted(root.glob("plants/*.toml"))
    ours = {path.stem for path in definitions if path.stem in ids and read_toml(path).get("simulated")}
    data = [path for path in sorted(root.glob("data/*.csv")) if path.stem in ids]
    for path in definitions + data:
        if path.stem not in ours:
            raise ConfigError(f"{path} is not part of the demo; choose an empty folder for the demo")
