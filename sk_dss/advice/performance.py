"""What a stage takes or gives for its work, day by day, and since when that has been worse.

The method and its figures are product defaults. Everything is counted in days on which the stage worked.
"""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from sk_dss.advice.baseline import SLOPE_REACH, EnergyDays, fit_weights, rows_out_of_reach
from sk_dss.kpi.ranged import Ranged
from sk_dss.metrics import Floats

MONTH = 30
FEWEST_BEFORE, FEWEST_AFTER = 112, 14
_REFERENCE = 365  # days before a change that set the earlier level, so that every season is among them
_SHORT_REFERENCE = 120
_OLDEST_CHANGE = 730
_LONGEST_NOW = 180
_CLEAR = 3  # a change must be this many times the scatter of earlier months
_LAST_DAYS = 7  # a fault that is mostly gone on these has been mended
_IDLE_SHARE = 0.1  # of the usual work: a day with less says little about the stage
WORK_SD, _WORK_SD_SHORT_RECORD = 0.04, 0.2  # how far a year's work may lie from that of the last


@dataclass(frozen=True)
class Performance:
    """A stage's ``amount`` and ``work`` on the ``dates`` that have both. Its level is the one over the other.

    A pump's amount is its kWh, and its work the water that it lifted. An engine's amount is what it generated, and more
    of that is better. ``yearly_work`` is the total of a year like the last.
    """

    dates: np.ndarray
    amount: Floats
    work: Floats
    yearly_work: Ranged
    more_is_better: bool = False

    @classmethod
    def of(cls, dates: np.ndarray, amount: Floats, work: Floats, more_is_better: bool = False) -> Self | None:
        """From values for every calendar day, with no work as 0 and unknown work as NaN. None if it never worked."""
        worked = ~np.isnan(amount) & (work > 0)
        if not worked.any():
            return None
        worked &= work > _IDLE_SHARE * np.median(work[worked])
        last_year = work[~np.isnan(work)][-365:]
        sd = WORK_SD if len(last_year) >= _LONGEST_NOW else _WORK_SD_SHORT_RECORD
        yearly = Ranged.normal(1, sd).times(365 * float(last_year.mean()))
        return cls(dates[worked], amount[worked], work[worked], yearly, more_is_better)

    @classmethod
    def against_baseline(
        cls, energy: EnergyDays, learn_until: date = date.max, more_is_better: bool = False
    ) -> Self | None:
        """A meter whose work is what flow, load and weather lead one to expect of it, on any scale.

        The baseline learns only from the days before ``learn_until``, so that a change on that day cannot bend it.
        """
        if not len(energy):
            return None
        learnt = max(int(np.searchsorted(energy.dates, np.datetime64(learn_until))), 1)
        slopes = -fit_weights(energy.table[rows_out_of_reach(learnt, SLOPE_REACH) : learnt])[-1, 1:]
        expected = energy.table[:, 1:] @ slopes
        return cls.of(energy.dates, energy.kwh, np.exp(expected - expected.mean()), more_is_better)

    def __len__(self) -> int:
        return len(self.dates)

    def level(self, start: int, stop: int | None = None) -> float:
        """The total amount over the total work of some rows."""
        return float(self.amount[start:stop].sum() / self.work[start:stop].sum())

    def row_of(self, day: date) -> int:
        """The first row on or after a day."""
        return int(np.searchsorted(self.dates, np.datetime64(day)))

    def monthly_levels(self, start: int, stop: int) -> Floats:
        """The level of each whole block of 30 rows, counted back from ``stop``."""
        return np.array([self.level(end - MONTH, end) for end in range(stop, start + MONTH - 1, -MONTH)])

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return -1 if self.more_is_better else 1


@dataclass(frozen=True)
class Change:
    """A level ``before`` a day, and ``now`` in the last ``days``. ``loss`` is by how much it is worse.

    ``scatter`` is the standard deviation of the earlier months' levels.
    """

    since: date
    before: float
    now: float
    loss: Ranged
    scatter: float
    days: int
    is_gradual: bool = False

    @property
    def least_clear(self) -> float:
        """The least loss that the scatter of earlier months cannot explain."""
        return _CLEAR * self.scatter


def worsening(stage: Performance, smallest_share: float) -> Change | None:
    """The change for the worse that still lasts, if there is a clear one.

    It began where the days since then differ most surely from the year before, or where a steady slope fits those days
    better than a step does. It is clear if it is three times the scatter of that year's months. A sudden step
    is also held against the four months before it, so that an earlier fault cannot hide it.

    Parameters
    ----------
    stage : Performance
        It needs 112 days before the change, and 14 after it.
    smallest_share : float
        A smaller change, as a share of the earlier level, is passed over.

    Returns
    -------
    Change or None
        None too if two thirds of the change are gone in the last seven days.
    """
    if len(stage) < FEWEST_BEFORE + FEWEST_AFTER:
        return None
    daily = stage.amount / stage.work
    badness = stage.worse * np.minimum(daily, 3 * np.quantile(daily, 0.75))  # so that one wild reading weighs little
    lasting = _since_a_sound_year(stage, badness, smallest_share)
    latest = _since_sound_months(stage, badness, smallest_share)
    if lasting and latest:
        was_mended = stage.worse * (latest.before - lasting.before) < lasting.loss.value / 4
        return latest if was_mended and (latest.since - lasting.since).days > FEWEST_BEFORE else lasting
    return lasting or latest


def _since_a_sound_year(stage: Performance, badness: Floats, smallest_share: float) -> Change | None:
    start = _likeliest_step(badness, _REFERENCE, _OLDEST_CHANGE)
    if not _is_clear(stage, change_from(stage, start), smallest_share):
        return None
    slope_start = _likeliest_slope(badness, start)
    change = change_from(stage, slope_start or start, is_gradual=slope_start is not None)
    return change if _is_clear(stage, change, smallest_share) else None


def _since_sound_months(stage: Performance, badness: Floats, smallest_share: float) -> Change | None:
    """For a fault whose year before held another. It must have come at once, or it could be the season."""
    start = _likeliest_step(badness, _SHORT_REFERENCE, _REFERENCE)
    change = change_from(stage, start, reference=_SHORT_REFERENCE)
    jump = stage.worse * (stage.level(start, start + FEWEST_AFTER) - stage.level(start - FEWEST_AFTER, start))
    return change if change and _is_clear(stage, change, smallest_share) and jump > 0.75 * change.loss.value else None


def change_from(
    stage: Performance, start: int, is_gradual: bool = False, days: int | None = None, reference: int = _REFERENCE
) -> Change | None:
    """The level of the last ``days`` against that of the ``reference`` days before a row; None with too few of either.

    By default those are the days since that row, up to 180; or the last 30 if the level is still moving.
    """
    if not FEWEST_BEFORE <= start <= len(stage) - FEWEST_AFTER:
        return None
    first = max(start - reference, 0)
    before, scatter = stage.level(first, start), float(stage.monthly_levels(first, start).std(ddof=1))
    lasting = min(len(stage) - start, days or _LONGEST_NOW)
    scatter_now = scatter * max(stage.level(-lasting) / (before or 1), 1)  # scatter grows with the level
    is_moving = is_gradual or (not days and abs(stage.level(-MONTH) - stage.level(-lasting)) > _CLEAR * scatter_now)
    days = min(lasting, MONTH) if is_moving else lasting
    now = stage.level(-days)
    # Months are not independent, so more than three of them add no certainty.
    sd = np.hypot(scatter_now * np.sqrt(MONTH / min(days, 3 * MONTH)), scatter * np.sqrt(MONTH / (start - first)))
    loss = Ranged.normal(stage.worse * (now - before), sd)
    return Change(stage.dates[start].item(), before, now, loss, scatter, days, is_gradual)


def has_recovered(stage: Performance, level: float, reference: float) -> bool:
    """Whether the last seven days have come two thirds of the way from a level to a better ``reference``."""
    return stage.worse * (stage.level(-_LAST_DAYS) - reference) < stage.worse * (level - reference) / 3


def _is_clear(stage: Performance, change: Change | None, smallest_share: float) -> bool:
    if change is None or has_recovered(stage, change.now, change.before):
        return False
    return change.loss.low > 0 and change.loss.value > max(smallest_share * change.before, change.least_clear)


def _likeliest_step(badness: Floats, reference: int, oldest: int) -> int:
    """Of the ``oldest`` last rows, that from which the mean most surely exceeds that of ``reference`` rows before."""
    totals = np.concatenate([[0], np.cumsum(badness)])
    starts = np.arange(max(FEWEST_BEFORE, len(badness) - oldest), len(badness) - FEWEST_AFTER + 1)
    days_before, days_after = np.minimum(starts, reference), len(badness) - starts
    before = (totals[starts] - totals[starts - days_before]) / days_before
    after = (totals[-1] - totals[starts]) / days_after
    return int(starts[np.argmax((after - before) / np.sqrt(1 / days_before + 1 / days_after))])


def _likeliest_slope(badness: Floats, step: int) -> int | None:
    """The row from which a steady slope fits best, if that fits better than the step does."""
    rows = np.arange(max(step - _REFERENCE, 0), len(badness))
    starts = np.arange(step, max(rows[0], FEWEST_BEFORE) - 1, -7)
    shapes = np.vstack([rows >= step, np.maximum(rows - starts[:, None], 0)])
    best = int(np.argmax(np.corrcoef(badness[rows], shapes)[0, 1:]))
    return int(starts[best - 1]) if best else None
