"""Assessing one plant's records, with no workspace and nothing stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sk_dss import chain, estimation, intake
from sk_dss.config.base import load_rules, validate
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError, Finding
from sk_dss.store import shown
from sk_dss.workspace.file_options import Tables, keys_by_table
from sk_dss.workspace.folder import load_rulebook, today_in

Table: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Assessment:
    """A plant's days and months, with the columns of ``export``, its findings, and the model that was trained."""

    daily: pd.DataFrame
    monthly: pd.DataFrame
    findings: tuple[Finding, ...]
    model: estimation.LoadModel | None

    def __repr__(self) -> str:
        heading = f"Assessment of {len(self.daily):,} days; see .daily, .monthly, .model and .findings:"
        return "\n".join([heading, *(finding.message for finding in self.findings)])


def assess(
    records: Table | Sequence[Table],
    source: Mapping[str, Any] | None = None,
    plant: Plant | None = None,
    settings: Settings | None = None,
) -> Assessment:
    """Estimate, compute and grade one plant's records, with no workspace.

    Parameters
    ----------
    records
        A file's path, or a frame with dates in a column or its index. Units are read from the headers. A list of
        them is read as one plant's sources, of which the last counts where they overlap.
    source
        The keys of a ``[[source]]`` table, such as ``{"columns": {"flow_m3": "Q"}}``. A column's entry is for
        the tables that have the column. A key such as ``"lab.csv:date_order"`` is for that file alone.
    plant
        The plant's capacity, pumps, permit and so on.
    settings
        By default, those of a new workspace.

    Returns
    -------
    Assessment
        The days and months, the findings and the model. ``chain.run_plant`` works them out.
    """
    tables = named_tables(records)
    settings = validate(Settings, settings or {}, "settings")
    name = next((table.stem for table in tables.values() if isinstance(table, Path)), "plant")
    plant = validate(Plant, plant or {"id": name, "name": name, "timezone": settings.timezone}, "plant")
    read = _read(tables, source or {}, plant.timezone)
    rulebook, permit = load_rulebook(None, settings.benchmarks), load_rules(Permit, "permits", None).get(plant.permit)
    result = chain.run_plant(read.records, plant, settings, rulebook, permit, guessed=read.guessed)
    return Assessment(
        shown.unstored_table("daily", plant.id, result.days),
        shown.unstored_table("monthly", plant.id, result.months),
        (*read.findings, *result.findings),
        result.model,
    )


def named_tables(records: Table | Sequence[Table]) -> Tables:
    """One table or several, by the names that messages give them."""
    given = records if isinstance(records, list | tuple) and records else [records]
    tables: dict[str, Path | pd.DataFrame] = {}
    for number, table in enumerate(given, 1):
        if isinstance(table, pd.DataFrame):
            tables[f"table {number}" if len(given) > 1 else "the table"] = table
        elif isinstance(table, str | PathLike):
            tables[str(Path(table))] = Path(table)
        else:
            raise DataError(f"the records must be a DataFrame or a file's path, not a {type(table).__name__}")
    return tables


def _read(tables: Tables, source: Mapping[str, Any], timezone: str) -> intake.Intake:
    if not isinstance(source, Mapping):
        source = parse_source(source).model_dump(by_alias=True, exclude_unset=True)
    keys = keys_by_table(tables, source, of_one_plant=True)
    sources, fetched = [], []
    for name, table in tables.items():
        sources.append(parse_source(keys[name]).model_copy(update={"name": name}))
        with intake.about(name):
            content = intake.read_file(table) if isinstance(table, Path) else table
        fetched.append(intake.Fetched(name, "", True, [(name, content)]))
    return intake.ingest(sources, fetched, {}, timezone=timezone, today=today_in(timezone))
