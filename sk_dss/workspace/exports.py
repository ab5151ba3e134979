"""Stored results as tables."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from sk_dss.chain.days import graded_bills
from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError
from sk_dss.store import Connection, few_or_all, items, listing, plants, series, shown
from sk_dss.workspace.accounts import totals
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace

SERIES: dict[str, series.Series] = {"daily": "daily", "monthly": "monthly"}
_PLAIN = {  # the stored table, and the column that dates its rows
    "findings": ("finding", "last_day"),
    "scenarios": ("scenario", None),
    "alerts": ("alert", "opened"),
    "applications": ("application", "applied"),
    "revisions": ("revision", "day"),
    "confirmations": ("confirmation", "last_day"),
}
TOTALS = {"yearly": "year", "monthly-totals": "month"}
TABLES = (*SERIES, *TOTALS, "bills", "suspect", *_PLAIN)


@public
def export(
    workspace: Workspace,
    table: str,
    only: Sequence[str] = (),
    first: date | str = date.min,
    last: date | str = date.max,
) -> pd.DataFrame:
    """A table of stored results.

    Parameters
    ----------
    workspace
        The workspace.
    table
        "daily", "monthly", "bills", "suspect", "findings", "scenarios", "alerts", "applications", "revisions" or
        "confirmations"; or "yearly" or "monthly-totals", which ``totals`` describes.
    only
        The ids of some plants. By default, all.
    first, last
        The first and the last day. By default, all days.

    Returns
    -------
    pandas.DataFrame
        A column's name ends in its unit. Those that end in ``_low`` and ``_high`` hold the 90 % range.
    """
    if table not in TABLES:
        raise ConfigError(unknown("table", table, list(TABLES)))
    if table in TOTALS:
        return totals(workspace, TOTALS[table], only=only, first=first, last=last)
    chosen, first, last = workspace.chosen(only), as_day(first), as_day(last)
    with workspace.database.reading() as connection:
        if table in SERIES:
            return shown.read_table(connection, SERIES[table], chosen, (first, last))
        if table == "bills":
            return _billing_periods(workspace, connection, chosen, first, last)
        if table == "suspect":
            return suspect_values(connection, chosen, first, last)
        stored, dated = _PLAIN[table]
        rows = listing.read_rows(connection, stored, chosen, with_id=table == "alerts")
    if dated is None:
        return rows
    is_wanted = [pd.isna(day) or first <= day <= last for day in rows[dated]]
    return rows.loc[is_wanted].reset_index(drop=True)


def suspect_values(
    connection: Connection, chosen: Sequence[str], first: date = date.min, last: date = date.max
) -> pd.DataFrame:
    """A row for each value that is set aside, with the reason, the usual level, and the spell that it belongs to."""
    suspects = items.read_suspects(connection, few_or_all(chosen))
    rows = [
        [plant, day, each.variable, value, each.usual, each.reason, each.start, each.end]
        for plant in chosen
        for each in suspects[plant]
        for day, value in each.values.items()
        if first <= day <= last
    ]
    return pd.DataFrame(
        rows, columns=["plant", "date", "variable", "value", "usual", "reason", "first_day", "last_day"]
    )


def _billing_periods(
    workspace: Workspace, connection: Connection, chosen: list[str], first: date, last: date
) -> pd.DataFrame:
    """The KPIs and scores of each period whose consumption is billed."""
    rulebook, stored, frames = workspace.rules_in_force(connection), plants.read_plants(connection), []
    for plant, bills in items.read_bills(connection).items():
        wanted = [bill for bill in bills if bill.variable == "energy_kwh" and first <= bill.end <= last]
        if wanted and plant in chosen and plant in workspace.plants and (summary := stored[plant].summary):
            scheme = summary.scheme(rulebook, workspace.plant(plant))
            graded = graded_bills(series.read_days(connection, plant), bills, wanted, scheme)
            frames.append(pd.DataFrame({"plant": plant, **graded}))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["plant", "first_day"])
