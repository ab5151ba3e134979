"""Totals of energy, cost and greenhouse gases, worked out from the stored days and bills when they are asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from sk_dss import advice
from sk_dss.accounts import calendar, circumstances
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.ledger import STORED_COLUMNS, Ledger, ledger, needed_span
from sk_dss.accounts.totals import columns_of_table, joined, plant_parts, table
from sk_dss.chain import GradedPlant, PlantSummary
from sk_dss.config.base import unknown
from sk_dss.config.plant import Plant
from sk_dss.findings import ConfigError, Message
from sk_dss.records import Bill, Columns
from sk_dss.store import Connection, few_or_all, items, plants, series
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace, stored_records

GROUPS = ("plant", "region", "process", "fleet")


@dataclass(frozen=True)
class Account:
    """A plant that has stored records. No day after ``until`` is accounted for."""

    plant: Plant
    summary: PlantSummary
    bills: tuple[Bill, ...]
    until: date

    @property
    def recorded(self) -> tuple[date, date]:
        """The first and the last day of its records and bills."""
        ends = [self.summary.first_day, self.summary.last_day, *(d for b in self.bills for d in (b.start, b.end))]
        return min(ends), max(ends)

    def own_part(self, period: Period) -> Period | None:
        """The days of a period on which the plant operated; None if the period lies outside its records."""
        plant, (first, last) = self.plant, self.recorded
        closed = plant.retired - timedelta(1) if plant.retired else date.max
        part = period.within(plant.commissioned or date.min, min(self.until, closed))
        return part if part.days > 0 and part.first <= last and part.last >= first else None

    def ledger(
        self, connection: Connection, periods: Sequence[Period], names: Sequence[str] = STORED_COLUMNS
    ) -> Ledger:
        """Its daily quantities, for totals over these periods, from the stored columns of these ``names``."""
        span = min(each.first for each in periods), max(each.last for each in periods)
        days = series.read_days(connection, self.plant.id, *needed_span(*span), names)
        return ledger(days, self.bills, self.plant, self.summary.basis, span)

    def graded(self, workspace: Workspace, connection: Connection, days: Columns) -> GradedPlant:
        """Some of its stored ``days``, with all that it takes to judge any year among them."""
        key = self.plant.id
        return GradedPlant(
            plant=self.plant,
            permit=workspace.permits[self.plant.permit],
            summary=self.summary,
            days=days,
            bills=self.bills,
            suspects=items.read_suspects(connection, key)[key],
            findings=items.read_findings(connection, key)[key],
            records=stored_records(connection, self.plant),
        )


def period_named(workspace: Workspace, name: str | int) -> calendar.Period:
    """A year or a month by its number, or the last one that has ended."""
    today, starts = workspace.today(), workspace.settings.year_starts
    if name == "last-year":
        return calendar.year_of(today, starts).year_before()
    if name == "last-month":
        return calendar.month_of(today.replace(day=1) - timedelta(1))
    return calendar.parse_period(name, starts)


def year_named(workspace: Workspace, year: int | str) -> Period:
    """The calendar or financial year with this number."""
    if not re.fullmatch(r"(19|20)[0-9]{2}", str(year)):
        raise ConfigError(Message("year_unclear", {"typed": str(year)[:30]}))
    return calendar.parse_period(year, workspace.settings.year_starts)


def read_accounts(workspace: Workspace, connection: Connection, chosen: Sequence[str]) -> list[Account]:
    """Those of some plants that have stored records and a valid definition."""
    on_record, bills = (
        plants.read_plants(connection, few_or_all(chosen)),
        items.read_bills(connection, few_or_all(chosen)),
    )
    yesterday = workspace.today() - timedelta(1)
    return [
        Account(workspace.plants[key], summary, bills[key], max(yesterday, summary.last_day))
        for key in chosen
        if key in on_record and key in workspace.plants and (summary := on_record[key].summary)
    ]


def parts_of(workspace: Workspace, account: Account, book: Ledger, periods: Sequence[Period]) -> Columns:
    """``plant_parts`` by the plant's factors."""
    return plant_parts(book, account.plant, periods, workspace.gas_factors(account.plant))


@public
def totals(
    workspace: Workspace,
    per: str = "year",
    by: str = "plant",
    only: Sequence[str] = (),
    first: date | str = date.min,
    last: date | str = date.max,
    year_starts: int | None = None,
) -> pd.DataFrame:
    """The totals of energy, its cost and greenhouse gases, for each year or month that has records.

    A total is for all the period's days up to yesterday. Days without a record are estimated.

    Parameters
    ----------
    workspace
        The workspace.
    per
        "year" or "month".
    by
        "plant"; or "region", "process" or "fleet", to add plants up.
    only
        The ids of some plants. By default, all.
    first, last
        Only the periods that hold a day from ``first`` to ``last``. Each is given whole.
    year_starts
        The month with which years start, from 1 to 12. By default, that of the settings.

    Returns
    -------
    pandas.DataFrame
        Each total has its 90 % range. ``coverage`` is the share of days whose energy is known, and ``missing`` names
        what could not be worked out. A financial ``year`` is named after the year in which it starts. The ``accounts``
        package tells the methods. A plant's years also have what ``benchmark`` needs to rank them.
    """
    if per not in ("year", "month"):
        raise ConfigError(unknown("period", per, ["year", "month"]))
    if by not in GROUPS:
        raise ConfigError(unknown("group", by, list(GROUPS)))
    if year_starts not in (None, *range(1, 13)):
        raise ConfigError(f"year_starts is a month from 1 to 12, not {year_starts!r}")
    starts, span = year_starts or workspace.settings.year_starts, (as_day(first), as_day(last))
    chosen = workspace.chosen(only)
    if by != "plant" and (wrong := [key for key in chosen if key not in workspace.plants]):
        raise ConfigError(
            f"the definition of {wrong[0]} is wrong, so the total would be short: `sk-dss check` says why"
        )
    parts, beside, for_benchmark = [], [], (per, by) == ("year", "plant")
    with workspace.database.reading() as connection:
        for account in workspace.progress(read_accounts(workspace, connection, chosen)):
            begin, end = account.recorded
            every = calendar.months(begin, end) if per == "month" else calendar.years(begin, end, starts)
            wanted = (each for each in every if each.last >= span[0] and each.first <= span[1])
            if periods := list(filter(None, map(account.own_part, wanted))):
                book = account.ledger(connection, periods)
                parts.append(parts_of(workspace, account, book, periods))
                if for_benchmark:
                    beside.append(_circumstances(workspace, connection, account, book, periods))
    keys = ["period"] if by == "fleet" else [by, "period"]
    if parts:
        frame = joined(parts)
        if by in ("region", "process"):
            frame[by] = frame["plant"].map({key: getattr(plant, by) for key, plant in workspace.plants.items()})
        added = table(frame, keys)
        if for_benchmark:
            added = added.merge(joined(beside)[[*keys, *circumstances.COLUMNS]], on=keys)
    else:
        added = pd.DataFrame(columns=[*columns_of_table(keys), *(circumstances.COLUMNS if for_benchmark else ())])
    added = added.rename(columns={"period": per}).astype({per: int if per == "year" else "str"})
    return added.drop(columns="plants") if by == "plant" else added


def _circumstances(
    workspace: Workspace, connection: Connection, account: Account, book: Ledger, years: Sequence[Period]
) -> Columns:
    """The samples are read only for a plant that has failed its permit in some month."""
    plant, too_little = account.plant, [False] * len(years)
    if "failed" in series.read_months(connection, plant.id, names=["compliance"])["compliance"]:
        samples, permit = advice.each_sample(stored_records(connection, plant)), workspace.permits[plant.permit]
        too_little = [advice.compliance(samples, permit, each.last, plant.legal_pe).treats_too_little for each in years]
    return circumstances.circumstances(book, plant, account.summary.basis, years, too_little)
