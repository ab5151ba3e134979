"""From the plants' totals to the figures of a period's report: against the year before, and against the budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from sk_dss import kpi
from sk_dss.accounts import budgets, calendar
from sk_dss.accounts.baseline_year import judge, margin_kwh_d
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.change import Change, parted_change
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.regression import EnergyReadings, explained_change, fit_line
from sk_dss.accounts.totals import joined, known, table
from sk_dss.chain.days import between
from sk_dss.config.planning import Budget
from sk_dss.config.plant import Plant
from sk_dss.kpi import RANKED_KPI
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Bill, Columns

NOW, TO_DATE = "now", "to_date"
"""The roles of the period itself, and of its year so far. With ``BEFORE`` in front, they are of the year before."""
BEFORE = "before_"

FIGURES = ("energy_kwh", "energy_bought_kwh", "cost", RANKED_KPI, "renewable_share_pct", "co2e_kg")
LEAST_COVERAGE = 0.5  # of a period's days must be known, to compare it with another; product default
_PARTS_OF = {"cost": "^missing_(cost|export)", "co2e_kg": "^missing_co2e"}
_NEEDS = {"cost": "cost_power", "renewable_share_pct": "renewable_of_kwh"}


@dataclass(frozen=True)
class Scope:
    """What a report is about: a ``period``, as far as it has gone, and the ``year`` that it belongs to."""

    period: Period
    year: Period

    @cached_property
    def spans(self) -> dict[str, Period]:
        """By role, the periods that are compared."""
        spans = {NOW: self.period}
        if self.period.first > self.year.first:
            spans[TO_DATE] = self.year.within(date.min, self.period.last)
        return spans | {BEFORE + role: span.year_before() for role, span in spans.items()}

    @cached_property
    def months(self) -> list[Period]:
        """The twelve months that are charted, after the twelve before them."""
        last = calendar.month_of(self.period.last).last if self.period.is_month else self.year.last
        return calendar.months(last - timedelta(740), last)[-24:]

    @cached_property
    def periods(self) -> list[Period]:
        """All that totals are needed for. A compared one has its role for a label."""
        months = (month.within(date.min, self.period.last) for month in self.months)
        return [*(replace(span, label=role) for role, span in self.spans.items()), *months]


@dataclass(frozen=True)
class PlantPeriod:
    """A plant's ``parts`` for the periods of a scope, its kWh/PE/y by role, and its ``change`` on the year before."""

    plant: Plant
    parts: Columns
    kwh_per_pe: Mapping[str, Ranged]
    change: Change | None


@dataclass(frozen=True)
class Figure:
    """A total ``now``, of the ``plants`` for which it is known, and its ``budget``.

    ``before`` and ``alike`` are the totals, a year earlier and now, of the ``compared`` plants that have both. Their
    ranges leave out the doubt in the gases' factors, which is the same in both years. The figure ``is_short`` if a
    plant or a part of it is not known. Exports with no price do not count as such a part: many earn nothing.
    """

    name: str
    now: Ranged | None
    plants: int
    is_short: bool
    before: Ranged | None
    alike: Ranged | None
    compared: int
    budget: float | None

    @property
    def change_pct(self) -> Ranged | None:
        """In per cent; for a share, in points. The errors of the two totals are taken as independent."""
        if self.before is None or self.alike is None:
            return None
        rise = self.alike.less(self.before)
        if self.name.endswith("_pct"):
            return rise
        return rise.times(100 / self.before.value) if self.before.value > 0 else None

    @property
    def status(self) -> budgets.Status:
        """How it stands to the budget. A total that is short is not judged."""
        if self.budget is None or self.is_short:
            return "unknown"
        return budgets.status(self.now, self.budget, at_least=self.name.endswith("_pct"), is_over=True)


def plant_period(plant: Plant, book: Ledger, bills: Sequence[Bill], parts: Columns, scheme: kpi.Scheme) -> PlantPeriod:
    """A plant's part in a report, from the ``parts`` of those of a scope's periods that it has."""
    rows = {label: {name: column[row] for name, column in parts.items()} for row, label in enumerate(parts["period"])}
    kwh_per_pe = {}
    for role in rows.keys() & {NOW, TO_DATE, BEFORE + NOW, BEFORE + TO_DATE}:
        ends = np.array([[rows[role]["first_day"]], [rows[role]["last_day"]]])
        kpis = kpi.period_kpis(book.days, bills, ends[0], ends[1], scheme) if "flow_m3" in book.days else {}
        if RANKED_KPI in kpis and kpis[RANKED_KPI][0] > 0:
            kwh_per_pe[role] = Ranged.first_of(kpis, RANKED_KPI)
    pair = [rows[role] for role in (BEFORE + NOW, NOW) if role in rows]
    if len(pair) < 2 or not all(row["energy_kwh"] > 0 and _is_covered(row) for row in pair):
        return PlantPeriod(plant, parts, kwh_per_pe, None)
    return PlantPeriod(plant, parts, kwh_per_pe, _change(book.days, bills, *pair))


def _change(days: Columns, bills: Sequence[Bill], before: Mapping[str, Any], now: Mapping[str, Any]) -> Change:
    """From one row of a plant's parts to another, by a line that is fitted to the twelve months before the second."""
    spans = [(row["first_day"].item(), row["last_day"].item()) for row in (before, now)]
    readings, start = EnergyReadings.of(days, bills), spans[1][0]
    learnt = readings.between(start - timedelta(366), start - timedelta(1))
    if not ((line := fit_line(learnt)) and (fit := judge(line, learnt))):
        return parted_change(before, now, None)
    earlier, later = (readings.between(*span).having(list(line.slopes)) for span in spans)
    if not (len(earlier) and len(later)):  # as for a month within a quarter's bill
        return parted_change(before, now, None)
    explained = explained_change(line, between(days, *spans[0]), between(days, *spans[1]))
    return parted_change(before, now, explained, margin_kwh_d(fit, earlier, later))


def _is_covered(parts: Mapping[str, float] | pd.DataFrame) -> bool | pd.Series:
    return parts["known_days"] >= LEAST_COVERAGE * parts["days"]


@dataclass(frozen=True)
class Board:
    """The figures of a report on at least one plant.

    ``figures`` has those of the period and, for a month, of the year so far. ``total`` is the row of ``totals.table``
    for all plants in the period, and ``by_plant`` and ``by_month`` have such rows. ``lacking`` counts, for each part
    that could not be worked out, the plants that lack it.
    """

    scope: Scope
    plants: Sequence[PlantPeriod]
    figures: Mapping[str, Mapping[str, Figure]]
    total: pd.Series
    by_plant: pd.DataFrame
    by_month: pd.DataFrame
    lacking: Mapping[str, int]
    change: Change


def board(scope: Scope, plants: Sequence[PlantPeriod], budget: Budget, absent: int = 0) -> Board:
    """Add the plants up. The ``budget`` is the year's for them all, and for the ``absent`` ones with no records."""
    parts = joined([each.parts for each in plants])
    now = parts[parts["period"] == NOW]
    by_month = table(parts[~parts["period"].isin(list(scope.spans))], ["period"]).set_index("period")
    figures = {
        role: _figures(parts, role, plants, _budget_for(scope.spans[role], scope.year, budget, by_month), absent)
        for role in (NOW, TO_DATE)
        if role in scope.spans
    }
    lacking = now.filter(regex="^missing_").sum().rename(lambda name: name.removeprefix("missing_"))
    return Board(
        scope=scope,
        plants=plants,
        figures=figures,
        total=table(now, ["period"]).iloc[0],
        by_plant=table(now, ["plant"]).set_index("plant"),
        by_month=by_month,
        lacking={name: int(count) for name, count in lacking.items() if count},
        change=Change.added([each.change for each in plants if each.change]),
    )


def _budget_for(span: Period, year: Period, budget: Budget, by_month: pd.DataFrame) -> dict[str, float]:
    """The part of a year's budget that falls in a span. A target for a ratio holds for the whole year alone."""
    months, given = calendar.months(year.first, year.last), budget.model_dump(exclude_none=True)
    if span.days == year.days:
        return given
    inside = np.array([max(month.within(span.first, span.last).days, 0) / month.days for month in months])
    labels, last_year = np.array([each.label for each in months]), [each.year_before().label for each in months]
    return {
        name: float(inside @ budgets.phased(amount, labels, by_month[name].reindex(last_year).to_numpy()))
        for name, amount in given.items()
        if name in budgets.ADDITIVE
    }


def _figures(
    parts: pd.DataFrame, role: str, plants: Sequence[PlantPeriod], budget: Mapping[str, float], absent: int
) -> dict[str, Figure]:
    rows = {each: parts[parts["period"] == each].set_index("plant") for each in (role, BEFORE + role)}
    kwh_per_pe = {each.plant.id: each.kwh_per_pe for each in plants}

    @cache
    def added(when: str, chosen: tuple[str, ...], without_factors: bool) -> pd.Series:
        own = rows[when].loc[list(chosen)]
        if without_factors:
            own = own.assign(**dict.fromkeys(own.filter(regex="^co2e_.*_(below|above)$"), 0.0))
        return table(own, ["period"]).iloc[0]

    def total(name: str, when: str, chosen: pd.Index, is_compared: bool = False) -> Ranged | None:
        if chosen.empty:
            return None
        if name != RANKED_KPI:
            return known(added(when, tuple(chosen), is_compared and name == "co2e_kg"), name)
        energy = rows[when].loc[chosen, "energy_kwh"].to_numpy()
        return Ranged(*(energy.sum() / (energy @ (1 / np.array([kwh_per_pe[key][when] for key in chosen])))).tolist())

    def having(name: str, when: str) -> pd.DataFrame:
        own = rows[when]
        if name == RANKED_KPI:
            return own[own["energy_kwh"].notna() & np.array([when in kwh_per_pe[key] for key in own.index], bool)]
        if name == "co2e_kg":
            return own[own.filter(regex="^co2e_.*_kg$").notna().any(axis=1)]
        return own[own[_NEEDS.get(name, name)].notna()]

    figures = {}
    for name in FIGURES:
        now, before = having(name, role), having(name, BEFORE + role)
        both = now.index[_is_covered(now)].intersection(before.index[_is_covered(before)])
        lacks, lacked = (each.filter(regex=_PARTS_OF.get(name, "^$")) for each in (now, before))
        both = both[(lacks.loc[both] == lacked.loc[both]).all(axis=1)]  # a source that is new to the records is no rise
        figures[name] = Figure(
            name=name,
            now=total(name, role, now.index),
            plants=len(now),
            is_short=len(now) < len(plants) + absent or bool(lacks.filter(regex="cost|co2e").any(axis=None)),
            before=total(name, BEFORE + role, both, is_compared=True),
            alike=total(name, role, both, is_compared=True),
            compared=len(both),
            budget=budget.get(name),
        )
    return figures
