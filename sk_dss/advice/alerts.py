"""Alerts on a lasting rise in a plant's energy use."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.advice.baseline import (
    NOISE_MEMORY,
    REFIT_EVERY,
    SLOPE_REACH,
    Baseline,
    EnergyDays,
    error_of_mean,
    fit_weights,
    rows_out_of_reach,
    trailing_mean,
)
from sk_dss.config.alerts import AlertSettings
from sk_dss.findings import Message, Value
from sk_dss.metrics import Floats

WINDOW = 14
MIN_HISTORY = 4 * REFIT_EVERY
LONG_REFERENCE = 240  # days that set the level: the more the better for a steady plant
SHORT_REFERENCE = 56  # used instead where a plant drifts, as shown by a clearly smaller error
_CLEARLY_BETTER = 0.9
_NEGLIGIBLE_LIFT = 0.02  # a closed alert that lifts the reference level by less is not worth refitting for
_CLOSING_SHARE = 1 / 3  # of the opening limit; the gap between the two keeps an alert from flickering
_Z_NINE_IN_TEN = 1.2816
_REACH = SLOPE_REACH + NOISE_MEMORY + 10 * WINDOW  # a limit rests on two years' excess, and that on earlier slopes
_DECIMALS = 6  # so that arithmetic in another order leaves a stored figure as it is


@dataclass(frozen=True)
class Alert:
    """A rise that began about ``start``, was certain enough on ``opened``, and was over on ``closed``.

    ``rise`` is the share by which use exceeded the baseline while it lasted. Later days change only ``rise``,
    ``note`` and ``closed``.
    """

    start: date
    opened: date
    closed: date | None
    rise: float
    note: Message

    @property
    def message(self) -> str:
        """The ``note``, which tells of the rise, in English."""
        return str(self.note)


@dataclass(frozen=True)
class AlertReport:
    """A plant's alerts, oldest first, and the smallest step that it would catch within 14 days nine times in ten.

    ``detectable_step`` is a share, and None while the history is too short to raise alerts.
    """

    alerts: tuple[Alert, ...]
    detectable_step: float | None


@dataclass(frozen=True)
class _ControlChart:
    """Each row's excess over the baseline of ``WINDOW`` rows before, its limit, and whether it calls for an alert."""

    baseline: Baseline
    excess: Floats
    error: Floats
    limit: Floats
    alarming: NDArray[np.bool_]


class _Excess(NamedTuple):
    """Each row's baseline level, its own excess, the 14-day mean excess, and the standard error of that mean."""

    level: Floats
    daily: Floats
    mean: Floats
    error: Floats


@dataclass(frozen=True)
class _Search:
    """How far the search for alerts has come. ``rows`` are those of the ``EnergyDays`` that the baseline learns from.

    An earlier alert has accounted for the first ``judged`` of them, and no alert opens on the ``first`` ones.
    """

    rows: NDArray[np.intp]
    judged: int = 0
    first: int = 0

    def after(self, alert: Alert, energy: EnergyDays, settings: AlertSettings) -> "_Search":
        """Once an alert has closed, the baseline forgets a sizeable rise; or all before it, if that is accepted."""
        days = np.array([alert.start, alert.closed], "datetime64[D]")
        start, closed = self.rows.searchsorted(energy.dates.searchsorted(days)).tolist()
        if (days.item(1) - alert.opened).days >= settings.accept_after_days:
            rows, judged = self.rows[start:], closed + 1 - start
        elif np.log1p(alert.rise) * (closed + 1 - start) / LONG_REFERENCE > _NEGLIGIBLE_LIFT:
            rows, judged = np.concatenate([self.rows[:start], self.rows[closed + 1 :]]), start
        else:
            rows, judged = self.rows, closed + 1
        return _Search(rows, judged, judged)

    def from_day(self, day: date, energy: EnergyDays) -> "_Search":
        """Given that no further alert opens before a day."""
        row = int(np.searchsorted(energy.dates[self.rows], np.datetime64(day)))
        return _Search(self.rows, self.judged, max(self.first, row))

    def within_reach(self) -> "_Search":
        """Without the rows that are too old to bear on any that is yet to be judged."""
        old = rows_out_of_reach(self.first, _REACH)
        return _Search(self.rows[old:], max(self.judged - old, 0), self.first - old)


def energy_alerts(
    days: pd.DataFrame | EnergyDays, settings: AlertSettings, earlier: Sequence[Alert] = (), changed: date = date.min
) -> AlertReport:
    """Every alert on a lasting rise in a plant's energy use.

    An alert opens when the mean excess of 14 days over the baseline passes a limit, and most of those days are high.
    The limit is ``threshold`` standard errors, and at least ``smallest_rise``. While an alert is open, the baseline
    stays as it was before the rise. It closes when the 14-day mean falls to a third of the limit, and the days of a
    sizeable rise are then left out of what the baseline learns.

    Parameters
    ----------
    days : pandas.DataFrame or EnergyDays
        Measured values on an index of dates: the consumption as ``energy_kwh``, ``flow_m3``, and any inlet COD and BOD
        in mg/L and temperatures in degC. Days without energy or flow are skipped.
    settings : AlertSettings
        When a rise deserves an alert.
    earlier : sequence of Alert
        All the alerts of an earlier call.
    changed : datetime.date
        The first day that has changed or been added since that call. A day's verdict depends on no later day, so the
        days before it need not be judged again.

    Returns
    -------
    AlertReport
        The alerts, oldest first, and the smallest step that would be caught. Rises and steps are shares.

    Notes
    -----
    The method is a product default.
    """
    energy = days if isinstance(days, EnergyDays) else EnergyDays.of(days)
    alerts = sorted((each for each in earlier if each.closed and each.closed < changed), key=lambda each: each.opened)
    unsettled = [each.opened for each in earlier if each.closed is None or each.closed >= changed]
    search = _Search(np.arange(len(energy)))
    for alert in alerts:
        search = search.after(alert, energy, settings)
    search = search.from_day(min([changed, *unsettled]), energy)
    chart = None
    while True:
        if chart is None:
            search = search.within_reach()
            chart = _control_chart(energy[search.rows], settings)
        if chart is None:
            return AlertReport(tuple(alerts), None)
        alarms = search.first + np.flatnonzero(chart.alarming[search.first :])
        if not alarms.size:
            return AlertReport(tuple(alerts), _detectable(chart, -1))
        alerts.append(_followed(energy[search.rows], chart, search.judged, int(alarms[0]), settings))
        if alerts[-1].closed is None:
            return AlertReport(tuple(alerts), _detectable(chart, int(alarms[0])))
        search = search.after(alerts[-1], energy, settings)
        if len(search.rows) < len(chart.alarming):  # the baseline must be learnt without the days that have gone
            chart = None


def _followed(energy: EnergyDays, chart: _ControlChart, judged: int, opened: int, settings: AlertSettings) -> Alert:
    """The alert that opens on a row, from the start of its rise to its end if it has one."""
    limit = chart.limit[opened]
    start = opened + 1 - _age_of_rise(chart.excess[max(judged, opened - 3 * WINDOW) : opened + 1])
    expiry = energy.dates[opened] + np.timedelta64(settings.accept_after_days, "D")
    expired = int(np.searchsorted(energy.dates, expiry))
    excess = chart.baseline.excess(energy.table[start:expired], start)
    normal = np.flatnonzero(trailing_mean(excess, WINDOW)[opened + 1 - start :] < _CLOSING_SHARE * limit)
    if normal.size:
        closed = opened + 1 + int(normal[0])
        last_raised = np.argmax(np.cumsum(excess[: closed + 1 - start] - limit / 2))
        return _alert(energy, start, opened, closed, excess[: last_raised + 1])
    if expired < len(energy):
        return _alert(energy, start, opened, expired, excess, is_accepted=True)
    return _alert(energy, start, opened, None, excess)


def _control_chart(energy: EnergyDays, settings: AlertSettings) -> _ControlChart | None:
    if len(energy) <= MIN_HISTORY:
        return None
    weights = fit_weights(energy.table)
    long, short = (_against(energy.table, weights, reference) for reference in (LONG_REFERENCE, SHORT_REFERENCE))
    level, excess, mean, error = np.where(short.error < _CLEARLY_BETTER * long.error, short, long)
    limit = np.maximum(settings.threshold * error, np.log1p(settings.smallest_rise))
    mostly_high = trailing_mean((excess > limit / 2).astype(float), WINDOW) > 0.5
    alarming = (mean > limit) & mostly_high
    alarming[:MIN_HISTORY] = False
    return _ControlChart(Baseline(weights, level), excess, error, limit, alarming)


def _against(table: Floats, weights: Floats, reference: int) -> _Excess:
    """Each row against the baseline, with this length of reference period."""
    baseline = Baseline.levelled(table, weights, reference)
    excess = np.concatenate([np.zeros(WINDOW), baseline.excess(table[WINDOW:], slice(-WINDOW))])
    mean = trailing_mean(excess, WINDOW)
    # Noise is judged before the window, so that a rise cannot lift its own limit.
    noise = error_of_mean(excess[WINDOW:], WINDOW, reference)[:-WINDOW]
    error = np.maximum(np.concatenate([np.zeros(2 * WINDOW), noise]), _drift(mean))
    return _Excess(baseline.level, excess, mean, error)


def _drift(mean: Floats) -> Floats:
    """On each row, the median size of earlier 14-day means, as a standard error.

    Real plants wander for weeks on end, further than their daily noise explains. For normal errors the factor would
    be 1.48; a smaller one lets this rough figure count only where a plant clearly wanders.
    """
    weekly = np.abs(mean[2 * WINDOW :: 7])
    width = NOISE_MEMORY // 7
    lasts = np.arange(0, len(weekly), 4)
    earlier = np.concatenate([np.full(width - 1, np.inf), weekly])[lasts[:, None] + np.arange(width)]
    medians = np.sort(earlier)[np.arange(len(lasts)), np.minimum(lasts + 1, width) // 2]
    return 1.12 * np.concatenate([np.zeros(3 * WINDOW), medians.repeat(28)])[: len(mean)]


def _age_of_rise(excess: Floats) -> int:
    """How many of the last rows are raised: the likeliest change point, for a step of unknown size."""
    return int(np.argmax(np.cumsum(excess[::-1]) / np.sqrt(np.arange(1, len(excess) + 1)))) + 1


def _detectable(chart: _ControlChart, row: int) -> float:
    return round(float(np.expm1(chart.limit[row] + _Z_NINE_IN_TEN * chart.error[row])), _DECIMALS)


def _alert(
    energy: EnergyDays, start: int, opened: int, closed: int | None, excess: Floats, is_accepted: bool = False
) -> Alert:
    rise = round(float(np.expm1(excess.mean())), _DECIMALS)
    extra_kwh = energy.kwh[start : start + len(excess)].mean() * rise / (1 + rise)
    first, last = energy.dates[start].item(), None if closed is None else energy.dates[closed].item()
    values: dict[str, Value] = {
        "start": first,
        "closed": last,
        "is_accepted": is_accepted,
        "rise": rise,
        "kwh_per_day": round(float(extra_kwh)),
    }
    return Alert(first, energy.dates[opened].item(), last, rise, Message("energy_rise", values))
