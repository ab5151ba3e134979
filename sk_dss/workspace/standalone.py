"""Assessing one plant's records, with no workspace and nothing stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from sk_dss import chain, estimation, intake
from sk_dss.config.base import load_rules, validate
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError, Finding
from sk_dss.store import shown
from sk_dss.workspace.folder import load_rulebook, today_in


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
    records: str | Path | pd.DataFrame,
    source: Mapping[str, Any] | None = None,
    plant: Plant | None = None,
    settings: Settings | None = None,
) -> Assessment:
    """Estimate, compute and grade one plant's records, with no workspace.

    Parameters
    ----------
    records
        A file's path, or a frame with dates in a column or its index. Units are read from the headers.
    source
        The keys of a ``[[source]]`` table, such as ``{"columns": {"flow_m3": "Q"}}``.
    plant
        The plant's capacity, pumps, permit and so on.
    settings
        By default, those of a new workspace.

    Returns
    -------
    Assessment
        The days and months, the findings and the model. ``chain.run_plant`` works them out.
    """
    if not isinstance(records, str | PathLike | pd.DataFrame):
        raise DataError(f"the records must be a DataFrame or a file's path, not a {type(records).__name__}")
    settings = validate(Settings, settings or {}, "settings")
    name = "plant" if isinstance(records, pd.DataFrame) else Path(records).stem
    plant = validate(Plant, plant or {"id": name, "name": name, "timezone": settings.timezone}, "plant")
    read = intake.read_records(
        records if isinstance(records, pd.DataFrame) else Path(records),
        source=parse_source(source or {}),
        timezone=plant.timezone,
        today=today_in(plant.timezone),
    )
    rulebook, permit = load_rulebook(None, settings.benchmarks), load_rules(Permit, "permits", None).get(plant.permit)
    result = chain.run_plant(read.records, plant, settings, rulebook, permit, guessed=read.guessed)
    return Assessment(
        shown.unstored_table("daily", plant.id, result.days),
        shown.unstored_table("monthly", plant.id, result.months),
        (*read.findings, *result.findings),
        result.model,
    )
