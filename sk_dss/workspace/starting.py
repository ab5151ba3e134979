"""Making a workspace, and checking it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sk_dss import intake
from sk_dss.chain.measuring import cleaned, measurements
from sk_dss.config.base import listed, shipped
from sk_dss.findings import Finding, SkDssError
from sk_dss.store import sqlite_url
from sk_dss.workspace.arguments import public
from sk_dss.workspace.demo import write_demo
from sk_dss.workspace.folder import Workspace, today_in


@dataclass(frozen=True)
class PlantCheck:
    """How each column of a plant's sources was understood and what was found in them, or else the ``error``."""

    plant: str
    columns: pd.DataFrame | None = None
    findings: tuple[Finding, ...] = ()
    error: SkDssError | None = None


def init(root: str | Path) -> Workspace:
    """Make a workspace's folders, its settings and a plant's template. Nothing that exists is changed.

    Parameters
    ----------
    root
        The workspace's folder.

    Returns
    -------
    Workspace
    """
    root = Path(root)
    for folder in ("plants", "data", "kpi_rules"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for template, name in (("settings.toml", "sk-dss.toml"), ("template.toml", "plants/template.toml.example")):
        if not (root / name).exists():
            (root / name).write_bytes((shipped("plants") / template).read_bytes())
    return Workspace(root)


def demo(root: str | Path) -> Workspace:
    """Write the simulated fleet's workspace. Its plants stay out of any database that the environment names.

    Parameters
    ----------
    root
        The folder to write.

    Returns
    -------
    Workspace
        It has not been run yet.
    """
    write_demo(Path(root), today_in("UTC"))
    return Workspace(root, sqlite_url(Path(root)))


@public
def check(workspace: Workspace, only: Sequence[str] = ()) -> Iterator[PlantCheck]:
    """Validate settings and rules, then read each plant's sources as a run would, storing nothing.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.

    Returns
    -------
    iterator of PlantCheck
        What was read for each plant, or why it could not be.
    """
    workspace.rulebook  # noqa: B018 (loading it checks it)
    chosen = listed(only) or list(workspace.definitions)
    shared = workspace.shared_sources(chosen)
    for key in chosen:
        columns = None
        try:
            plant = workspace.plant(key)
            if not plant.sources:
                yield PlantCheck(key)
                continue
            today = today_in(plant.timezone)
            fetched = intake.fetch(plant.sources, workspace.root, {}, today, shared)
            read = intake.ingest(plant.sources, fetched, {}, timezone=plant.timezone, today=today)
            columns = pd.DataFrame(read.columns)
            records, doubts = cleaned(read.records, plant)
            measurements(records, plant)
        except SkDssError as error:
            yield PlantCheck(key, columns, error=error)
        else:
            yield PlantCheck(key, columns, (*read.findings, *doubts))
