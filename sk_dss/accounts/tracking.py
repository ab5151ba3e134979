"""Tracking a year against its budgets and targets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from sk_dss.accounts.amounts import joint_sd
from sk_dss.accounts.budgets import Status, days_in, phased, status
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.outlook import Course
from sk_dss.config.planning import Budget
from sk_dss.kpi import ENDS
from sk_dss.kpi.ranged import Ranged
from sk_dss.metrics import Z90

_LAST_YEAR, _THIS_YEAR = slice(-24, -12), slice(-12, None)


@dataclass(frozen=True)
class YearSoFar:
    """How a year is going in one measure, by the records up to the day ``until``.

    The ``outlook`` is for the whole year. A total also has its value ``to_date``, and the ``share_due`` by then. For
    several plants, ``until`` is the newest record, and ``all_until`` the day that every one of them has reached.
    """

    until: date
    outlook: Ranged
    with_actions: Ranged | None = None
    to_date: Ranged | None = None
    share_due: float = np.nan
    least: float = -np.inf
    all_until: date | None = None

    @classmethod
    def of(cls, course: Course, year: Period) -> "YearSoFar":
        """From a course whose last 24 months are the ``year`` and the one before."""
        months = np.datetime64(year.first, "M") + np.arange(12).astype("timedelta64[M]")
        days_gone = (np.datetime64(course.until) - months.astype("datetime64[D]")).astype(float) + 1
        due = phased(1, months, course.whole.values[_LAST_YEAR]) @ np.clip(days_gone / days_in(months), 0, 1)
        parts = course.whole, course.with_actions, course.so_far
        outlook, with_actions, to_date = (Ranged.normal(*each.total(_THIS_YEAR)) for each in parts)
        return cls(
            min(course.until, year.last), outlook, with_actions, to_date, float(due), course.least[_THIS_YEAR].sum()
        )

    @classmethod
    def added(cls, plants: Sequence["YearSoFar"]) -> "YearSoFar":
        """The totals of some plants together, or of one. No outlook's range reaches below their ``least``."""

        def total(name: str) -> Ranged:
            value, _, high = np.array([getattr(each, name) for each in plants]).T
            return Ranged.normal(value.sum(), float(joint_sd((high - value).sum(), ((high - value) ** 2).sum())) / Z90)

        sizes = np.abs([each.outlook.value for each in plants]) + 1e-9
        due = float(np.average([each.share_due for each in plants], weights=sizes))
        least = sum(each.least for each in plants)
        outlook, with_actions = total("outlook").at_least(least), total("with_actions").at_least(least)
        days = [each.until for each in plants]
        return cls(max(days), outlook, with_actions, total("to_date"), due, least, min(days))


@dataclass(frozen=True)
class BudgetLine:
    """One ``measure`` of a ``year`` against its ``budget``. The fleet's line has no ``plant``."""

    plant: str | None
    year: Period
    measure: str
    budget: float
    progress: YearSoFar | None

    @property
    def status(self) -> Status:
        """See ``budgets.status``."""
        if self.progress is None:
            return "unknown"
        is_floor = self.measure == "renewable_share_pct"
        is_over = (self.progress.all_until or self.progress.until) >= self.year.last
        return status(self.progress.outlook, self.budget, at_least=is_floor, is_over=is_over)

    @property
    def budget_to_date(self) -> float:
        """The part of the budget that is due by the last record; NaN for a ratio."""
        return self.budget * self.progress.share_due if self.progress else np.nan


def budget_lines(
    plant: str | None, year: Period, budget: Budget | None, progress: Mapping[str, YearSoFar]
) -> Iterator[BudgetLine]:
    """A line for each figure that a budget sets."""
    for measure, amount in budget.model_dump(exclude_none=True).items() if budget else ():
        yield BudgetLine(plant, year, measure, amount, progress.get(measure))


def budget_table(lines: Sequence[BudgetLine]) -> pd.DataFrame:
    """The lines as the frame that users get."""
    ranged = {"to_date": "to_date", "outlook": "outlook", "with_actions": "outlook_with_actions"}
    types = {"plant": "str", "year": "int", "measure": "str", "status": "str", "budget": "float"}
    types |= {"until": "datetime64[s]", "budget_to_date": "float"}
    types |= {name + end: "float" for name in ranged.values() for end in ENDS}
    rows = [
        [
            *(line.plant, line.year.label, line.measure, line.status, line.budget),
            *(line.progress and line.progress.until, line.budget_to_date),
            *(end for name in ranged for end in getattr(line.progress, name, None) or [np.nan] * 3),
        ]
        for line in lines
    ]
    return pd.DataFrame(rows, columns=list(types)).astype(types)
