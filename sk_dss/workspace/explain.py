"""Tracing a grade back to its rules, KPIs, benchmarks, model and source values."""

from dataclasses import replace
from datetime import date

from sk_dss import chain, kpi
from sk_dss.chain.days import between
from sk_dss.chain.inputs import source_values
from sk_dss.chain.standings import TREATS_TOO_LITTLE
from sk_dss.findings import ConfigError, DataError, Message
from sk_dss.reports.explanation import Explanation, explanation
from sk_dss.store import items, models, plants, series
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace


@public
def explain(workspace: Workspace, plant: str, day: date | str | None = None, window: int = 1) -> Explanation:
    """Trace a plant's grades back to their rules, KPIs, benchmarks, model and source values.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    day
        The last day to explain. By default, the last with energy data.
    window
        The number of days: 365 for the rank, and 30 for the scenarios.

    Returns
    -------
    Explanation
        Tables of the blocks, rules, KPIs and inputs, each with its unit and its 90 % range.
    """
    definition = workspace.plant(plant)
    with workspace.database.reading() as connection:
        summary = plants.read_summary(connection, plant)
        if summary is None:
            raise DataError(f"{plant} has no results yet: `sk-dss run` assesses it")
        day = as_day(day) if day else min(summary.last_energy_day or date.max, summary.last_day)
        if not summary.first_day <= day <= summary.last_day:
            raise ConfigError(f"{plant} has records from {summary.first_day} to {summary.last_day}, not for {day}")
        scheme = summary.scheme(workspace.rules_in_force(connection), definition)
        bills = items.read_bills(connection, plant)[plant]
        days = series.read_days(connection, plant, kpi.window_start(day, window, bills), day)
        model = models.read_active(connection, plant).get(plant)
    period = chain.period_result(days, bills, scheme, day, window)
    values = source_values(between(days, period.first_day), summary.derived)
    traced = explanation(plant, period, scheme, values, model)
    if summary.treats_too_little:
        return replace(traced, percentile=None, caveat=str(Message(TREATS_TOO_LITTLE)))
    return traced
