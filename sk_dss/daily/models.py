"""A plant's models: their versions and scores, rolling back, and backtests."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from sk_dss import estimation
from sk_dss.chain import days as chain
from sk_dss.daily.job import RunResult, run
from sk_dss.estimation.lifecycle import COMPARED
from sk_dss.findings import ConfigError
from sk_dss.reports.backtest import write_backtest
from sk_dss.store import plants, schema
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace

_LISTED = ("plant", "version", "active", "method", "pollutant", "status", "samples", "relative_mae", "coverage")


@public
def list_models(workspace: Workspace, plant: str | None = None) -> pd.DataFrame:
    """A row for each pollutant of each version, of one plant or of all, with its validation."""
    chosen = set(workspace.chosen([plant] if plant else ()))
    query = sa.select(*(column for column in schema.model.c if column.name != "data"), schema.plant.c.model)
    with workspace.database.reading() as connection:
        joined = query.join(schema.plant).order_by(*schema.model.primary_key)
        found = connection.execute(joined.filter(schema.model.c.plant == plant) if plant else joined).mappings().all()
    rows = [
        {name: row[name] for name in ("plant", "version", "method", "trained_through", "reason")}
        | {"active": row["version"] == row["model"], "pollutant": pollutant, **scores}
        for row in found
        if row["plant"] in chosen
        for pollutant, scores in row["validation"].items()
    ]
    table = pd.DataFrame(rows, columns=None if rows else list(_LISTED))
    return table[[*_LISTED, *table.columns.drop(list(_LISTED))]]


@public
def load_model(workspace: Workspace, plant: str, version: int | None = None) -> estimation.LoadModel:
    """A stored model: the given version, or the active one."""
    with workspace.database.reading() as connection:
        return estimation.LoadModel.from_bytes(_row(connection, workspace.plant(plant).id, version)["data"])


def model_table(model: estimation.LoadModel) -> pd.DataFrame:
    """A model's validation and its predictors' importance, with a column for each pollutant."""
    columns = {
        pollutant: asdict(scores) | {f"importance of {name}": x for name, x in model.importance[pollutant].items()}
        for pollutant, scores in model.validation.items()
    }
    return pd.DataFrame(columns).rename_axis("measure").reset_index()


def comparison_table(result: RunResult) -> pd.DataFrame:
    """How each challenger of a run did against the active model, and what became of it."""
    rows = []
    for plant in result.updated:
        comparison, version = result.comparisons.get(plant), result.new_models.get(plant)
        outcome = f"version {version} is active" if version else "kept" if comparison else "too few samples"
        scores = comparison.table.to_dict("records") if comparison else []
        rows += [
            {"plant": plant, **each, "outcome": outcome, "reason": comparison and comparison.reason}
            for each in scores or [{}]
        ]
    return pd.DataFrame(rows, columns=["plant", *COMPARED, "outcome", "reason"])


@public
def activate_model(workspace: Workspace, plant: str, version: int) -> RunResult:
    """Estimate the plant's history with another version.

    An earlier version stays active through every run and retraining. Activating the newest one undoes that.
    """

    def activate(connection: sa.Connection) -> None:
        row = _row(connection, plant, version)
        frozen, fleet_basis = row["basis"], workspace.settings.pe_basis
        if frozen["pollutant"] != fleet_basis and fleet_basis in frozen["correlation"]:
            raise ConfigError(
                f"version {version} is from before pe_basis was set to {fleet_basis}, and would put {plant} on "
                "another basis than the fleet"
            )
        fields = {
            "model": row["version"],
            "model_status": row["status"],
            "model_pinned": True,
            "model_checked": plants.plant_rows(connection, plant)[plant]["last_day"],  # or a challenger may try at once
            "basis": frozen,
            "learnt_from": None,
        }
        plants.set_fields(connection, plant, fields)

    return run(workspace, [plant], prepare=activate)


@public
def backtest(workspace: Workspace, plant: str) -> tuple[estimation.Backtest, Path]:
    """Hide some of the plant's samples and estimate them, beside the published recipe; also the page that plots it."""
    definition = workspace.plant(plant)
    days = chain.measurements(workspace.records(plant), definition).frame()
    result = estimation.backtest(days, chain.estimation_settings(definition, workspace.settings))
    path = workspace.root / "reports" / "backtests" / f"{plant}.html"
    write_backtest(path, definition.name, result)
    return result, path


def _row(connection: sa.Connection, plant: str, version: int | None) -> plants.Row:
    rows = {row["version"]: row for row in plants.rows_of(connection, schema.model, plant)}
    if not rows:
        raise ConfigError(f"{plant} has no model yet: `sk-dss run` trains one from {estimation.MIN_SAMPLES} samples")
    if version is None:
        version = plants.plant_rows(connection, plant)[plant]["model"] or max(rows)
    if version not in rows:
        raise ConfigError(f"{plant} has no model version {version!r}, only {', '.join(map(str, rows))}")
    return rows[version]
