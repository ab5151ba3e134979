"""Forecasts of energy and cost, worked out from the stored days and bills when they are asked for."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from numbers import Integral

import pandas as pd

from sk_dss.accounts import calendar
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.forecast import MEMORY_MONTHS, Backtest, backtest
from sk_dss.accounts.forecast_tables import forecast_parts, forecast_table
from sk_dss.accounts.ledger import ENERGY_COLUMNS, Ledger
from sk_dss.accounts.outlook import USED, PlannedSaving, monthly_means, outlook
from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError
from sk_dss.store import Connection
from sk_dss.workspace.accounts import Account, read_accounts, year_named
from sk_dss.workspace.actions import read_actions
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace

MOST_MONTHS = 24


def planned_savings(workspace: Workspace, chosen: Sequence[str]) -> Mapping[str, list[PlannedSaving]]:
    """What each plant's planned actions are to save, and what those that are done have saved."""
    planned: dict[str, list[PlannedSaving]] = {key: [] for key in chosen}
    for action in read_actions(workspace, chosen):
        loss, done_on = action.loss, action.plan.done_on
        if action.plan.status == "planned" and action.worth:
            planned[action.plant].append(PlannedSaving(action.worth.kwh, loss.is_generation))
        elif done_on and (kwh := action.saved_kwh):
            planned[action.plant].append(PlannedSaving(kwh, loss.is_generation, (loss.since or date.min, done_on)))
    return planned


def ledger_with_past(connection: Connection, account: Account, months: Sequence[Period] = ()) -> Ledger:
    """A plant's quantities in some months, and in those that a forecast learns from."""
    first, last = account.recorded
    remembered = min(last, account.summary.last_energy_day or last) - timedelta(31 * MEMORY_MONTHS)
    return account.ledger(connection, [Period("", max(first, remembered), last), *months], ENERGY_COLUMNS)


def last_record(accounts: Sequence[Account]) -> date | None:
    """The newest day of the plants that record their energy, or else of any."""
    metered = [each for each in accounts if each.summary.last_energy_day] or accounts
    return max((each.recorded[1] for each in metered), default=None)


def past_accuracy(account: Account, book: Ledger) -> Backtest | None:
    """How forecasts of a plant's energy would have done."""
    if USED not in book.quantities or not account.summary.last_energy_day:
        return None
    return backtest(*monthly_means(book.quantities[USED], book.dates, account.summary.last_energy_day))


@public
def forecast(
    workspace: Workspace,
    months: int = 12,
    only: Sequence[str] = (),
    year: int | None = None,
    by: str = "plant",
    total: bool = False,
) -> pd.DataFrame:
    """The energy and its cost in the months after the last record, with and without the planned actions.

    Parameters
    ----------
    workspace
        The workspace.
    months
        How many months, from 1 to 24.
    only
        The ids of some plants. By default, all.
    year
        Give this year's months instead. They count as recorded as far as the records go.
    by
        "plant", or "fleet" to add the plants up. The fleet's months follow its newest record.
    total
        Add the months up. The row has its ``first_month`` and ``last_month``.

    Returns
    -------
    pandas.DataFrame
        Each total has its 90 % range, at the prices that are set. A plant with under three months of energy has no
        row, and one with no price no ``cost``. For the fleet, ``plants`` and ``plants_priced`` count those that are in
        the totals. ``accounts.forecast`` tells the method.
    """
    if not isinstance(months, Integral) or not 1 <= months <= MOST_MONTHS:
        raise ConfigError(f"months is a whole number from 1 to {MOST_MONTHS}, not {months!r}")
    if by not in ("plant", "fleet"):
        raise ConfigError(unknown("group", by, ["plant", "fleet"]))
    period = None if year is None else year_named(workspace, year)
    chosen = workspace.chosen(only)
    planned, parts = planned_savings(workspace, chosen), []
    with workspace.database.reading() as connection:
        accounts = read_accounts(workspace, connection, chosen)
        newest = last_record(accounts) if by == "fleet" else None
        for account in workspace.progress(accounts):
            plant, last = account.plant, newest or account.recorded[1]
            ahead = calendar.months(period.first, period.last) if period else _months_after(last, months)
            if not plant.is_active(ahead[0].first):
                continue
            spans = {month.label: slice(row, row + 1) for row, month in enumerate(ahead)}
            spans = {f"{ahead[0].label} {ahead[-1].label}": slice(None)} if total else spans
            courses = outlook(ledger_with_past(connection, account, ahead), plant, ahead, planned[plant.id])
            parts.append(forecast_parts(plant.id, courses, spans))
    table = forecast_table(parts, ["plant", "period"] if by == "plant" else ["period"])
    table = table[table[[USED, "energy_bought_kwh"]].notna().any(axis=1)].reset_index(drop=True)
    if total:
        table.insert(int(by == "plant") + 1, "last_month", table["period"].str[-7:])
        table["period"] = table["period"].str[:7]
    table = table.rename(columns={"period": "first_month" if total else "month"})
    return table.drop(columns=["plants", "plants_priced"]) if by == "plant" else table


def _months_after(day: date, count: int) -> list[Period]:
    return calendar.months(day, day + timedelta(31 * count))[1 : count + 1]


@public
def backtest_forecast(workspace: Workspace, only: Sequence[str] = ()) -> pd.DataFrame:
    """How forecasts of each plant's energy would have done, had they been made at the end of each past quarter.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.

    Returns
    -------
    pandas.DataFrame
        For each plant with over a year of energy: the ``months`` that were forecast; their ``error``, and the
        ``error_last_year`` of "the same month last year", as shares of the true use; and ``cover``, the share of them
        that fell inside the 90 % range.
    """
    with workspace.database.reading() as connection:
        rows = [
            (account.plant.id, *found)
            for account in workspace.progress(read_accounts(workspace, connection, workspace.chosen(only)))
            if (found := past_accuracy(account, ledger_with_past(connection, account)))
        ]
    return pd.DataFrame(rows, columns=["plant", *Backtest._fields])
