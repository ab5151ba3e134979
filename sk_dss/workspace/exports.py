"""Stored results as tables."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pandas as pd
import sqlalchemy as sa

from sk_dss import kpi
from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError
from sk_dss.records import Columns
from sk_dss.store import plants, schema, series, shown
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace

SERIES = {"daily": schema.daily, "monthly": schema.monthly}
_PLAIN = {
    "findings": (schema.finding, "last_day"),
    "scenarios": (schema.scenario, None),
    "alerts": (schema.alert, "opened"),
    "applications": (schema.application, "applied"),
    "revisions": (schema.revision, "day"),
    "confirmations": (schema.confirmation, "last_day"),
}
TABLES = (*SERIES, "bills", "suspect", *_PLAIN)


@public
def export(
    workspace: Workspace,
    table: str,
    only: Sequence[str] = (),
    first: date | str = date.min,
    last: date | str = date.max,
) -> pd.DataFrame:
    """One of ``TABLES`` for all plants or ``only`` some, from the day ``first`` to ``last``."""
    if table not in TABLES:
        raise ConfigError(unknown("table", table, list(TABLES)))
    chosen, first, last = workspace.chosen(only), as_day(first), as_day(last)
    with workspace.database.reading() as connection:
        if table in SERIES:
            return shown.read_table(connection, SERIES[table], chosen, (first, last))
        if table == "bills":
            frames = [pd.DataFrame(each) for each in _billing_periods(workspace, connection, chosen, first, last)]
            return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["plant", "first_day"])
        if table == "suspect":
            return suspect_values(connection, chosen, first, last)
        stored, dated = _PLAIN[table]
        rows = [
            row
            for plant in chosen
            for row in plants.rows_of(connection, stored, plant)
            if dated is None or row[dated] is None or first <= row[dated] <= last
        ]
    return pd.DataFrame(rows, columns=[c.name for c in stored.c if c.name != "id" or stored is schema.alert])


def suspect_values(
    connection: sa.Connection, chosen: Sequence[str], first: date = date.min, last: date = date.max
) -> pd.DataFrame:
    """A row for each value that is set aside, with the reason, the usual level, and the spell that it belongs to."""
    rows = [
        [plant, day, each.variable, value, each.usual, each.reason, each.start, each.end]
        for plant in chosen
        for each in plants.read_suspects(connection, plant)
        for day, value in each.values.items()
        if first <= day <= last
    ]
    return pd.DataFrame(
        rows, columns=["plant", "date", "variable", "value", "usual", "reason", "first_day", "last_day"]
    )


def _billing_periods(
    workspace: Workspace, connection: sa.Connection, chosen: list[str], first: date, last: date
) -> Iterator[Columns]:
    """The KPIs and scores of each period whose consumption is billed."""
    rulebook, rows = workspace.rules_in_force(connection), plants.plant_rows(connection)
    for plant, bills in plants.read_bills(connection).items():
        spans = [(b.start, b.end) for b in bills if b.variable == "energy_kwh" and first <= b.end <= last]
        if spans and plant in chosen and plant in workspace.plants:
            starts, ends = np.array(spans, dtype="datetime64[D]").T
            scheme = workspace.scheme(rulebook, rows[plant])
            kpis = kpi.period_kpis(series.read_days(connection, plant), bills, starts, ends, scheme)
            graded = {name: column for name, column in kpi.with_grades(kpis, scheme).items() if ": " not in name}
            yield {"plant": np.full(len(starts), plant)} | graded
