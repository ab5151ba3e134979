"""A year's forecast for some plants, beside their budgets and targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sk_dss.accounts import calendar
from sk_dss.accounts.budgets import ADDITIVE, fleet_budget
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.forecast import Backtest
from sk_dss.accounts.forecast_tables import forecast_parts, forecast_table
from sk_dss.accounts.outlook import Course
from sk_dss.accounts.totals import renewable_share
from sk_dss.accounts.tracking import BudgetLine, YearSoFar, budget_lines
from sk_dss.chain.period_results import PeriodResult
from sk_dss.config.planning import Budget
from sk_dss.config.plant import Plant
from sk_dss.kpi import RANKED_KPI
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Columns

SHARE = "renewable_share_pct"


def two_years(year: Period) -> list[Period]:
    """The months of a year and of the one before."""
    return calendar.months(year.year_before().first, year.last)


@dataclass(frozen=True)
class TwelveMonths:
    """A plant's latest twelve months, on which ratios are judged: their ``kpis``, and their ``renewable_parts``."""

    kpis: PeriodResult
    renewable: Columns


@dataclass(frozen=True)
class PlantYear:
    """A plant's forecast ``parts`` for the months of ``two_years`` and for the year, and its ``progress`` in totals."""

    plant: Plant
    parts: Columns
    progress: Mapping[str, YearSoFar]
    latest: TwelveMonths | None

    @classmethod
    def of(cls, plant: Plant, year: Period, courses: Mapping[str, Course], latest: TwelveMonths | None) -> "PlantYear":
        """From its courses over ``two_years``."""
        spans = {month.label: slice(row, row + 1) for row, month in enumerate(two_years(year))}
        parts = forecast_parts(plant.id, courses, spans | {year.label: slice(12, None)})
        return cls(plant, parts, {name: YearSoFar.of(course, year) for name, course in courses.items()}, latest)

    def has(self, name: str) -> bool:
        """Whether the year's total of a figure can be worked out."""
        return name in self.progress and not np.isnan(self.progress[name].outlook.value)


@dataclass(frozen=True)
class YearPlan:
    """The ``year`` of some ``plants``, by id.

    ``together`` has their sums for each month of ``two_years`` and for the year, and ``each`` has each plant's year.
    The plants that are ``left_out`` are in neither. ``lines`` has the budgets, the joint ones first.
    """

    year: Period
    plants: Mapping[str, Plant]
    together: pd.DataFrame
    each: pd.DataFrame
    left_out: Sequence[str]
    lines: Sequence[BudgetLine]
    accuracy: Backtest | None = None


def year_plan(year: Period, plants: Sequence[PlantYear], joint: Budget | None) -> YearPlan:
    """Put the plants' years together.

    Parameters
    ----------
    year
        The calendar or financial year.
    plants
        Those that operate in it.
    joint
        The budget that is set for all these plants together, if there is one.

    Returns
    -------
    YearPlan
        A joint total is judged only if it is known for every plant that records energy.
    """
    number, counted = int(year.label), [each for each in plants if each.has("energy_kwh")]
    lines: list[BudgetLine] = []
    if joint or len(plants) > 1:
        metered = [each for each in plants if each.progress]
        joint = fleet_budget(joint, [each.plant.budget.get(number) for each in metered])
        lines += budget_lines(None, year, joint, _progress(metered))
    for each in plants:
        lines += budget_lines(each.plant.id, year, each.plant.budget.get(number), _progress([each]))
    return YearPlan(
        year=year,
        plants={each.plant.id: each.plant for each in plants},
        together=forecast_table([each.parts for each in counted], ["period"]),
        each=forecast_table(
            [{name: each.parts[name][-1:] for name in each.parts} for each in counted], ["plant", "period"]
        ),
        left_out=[each.plant.id for each in plants if not each.has("energy_kwh")],
        lines=lines,
    )


def _progress(plants: Sequence[PlantYear]) -> dict[str, YearSoFar]:
    known = [name for name in ADDITIVE if plants and all(each.has(name) for each in plants)]
    progress = {name: YearSoFar.added([each.progress[name] for each in plants]) for name in known}
    if not (latest := [each.latest for each in plants if each.latest]):
        return progress
    until = min(each.kpis.last_day for each in latest)
    if share := renewable_share([each.renewable for each in latest]):
        progress[SHARE] = YearSoFar(until, share)
    if graded := [each.kpis.kpis for each in latest if {RANKED_KPI, "pe"} <= each.kpis.kpis.keys()]:
        per_pe = np.average([each[RANKED_KPI] for each in graded], 0, [each["pe"].value for each in graded])
        progress[RANKED_KPI] = YearSoFar(until, Ranged(*per_pe.tolist()))
    return progress
