"""Measuring what a solution saved, from the plant's energy before and after it was applied."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from sk_dss.advice.baseline import Baseline, EnergyDays, error_of_mean, fit_weights, trailing_mean
from sk_dss.findings import Message, Value

PERIOD = 120  # days compared on each side of the change
MIN_DAYS_BEFORE = 2 * PERIOD
MIN_DAYS_AFTER = 30
_FIRST_ARBITRARY_DATE = PERIOD // 2
_LOOK_BACK = 1096


@dataclass(frozen=True)
class Saving:
    """A saving as a ``share`` of expected use and in kWh a year, each with its 90 % range; negative for a rise.

    It is ``claimed`` when the whole range is above zero. The figures are None while it is too early to say.
    ``days`` is the number of days measured after the change. If it was measured on the meter of one ``stage``,
    ``stage_share`` is by how much that stage became better.
    """

    note: Message
    claimed: bool = False
    days: int = 0
    share: float | None = None
    share_low: float | None = None
    share_high: float | None = None
    kwh_per_year: float | None = None
    kwh_per_year_low: float | None = None
    kwh_per_year_high: float | None = None
    stage: str | None = None
    stage_share: float | None = None
    stage_share_low: float | None = None
    stage_share_high: float | None = None

    @property
    def message(self) -> str:
        """The ``note``, which sums the result up, in English."""
        return str(self.note)


def measure_saving(days: pd.DataFrame, applied: date) -> Saving:
    """The saving over the first 120 days from ``applied``, against the baseline as it stood on that day.

    The same comparison is made at every earlier date of the last three years, when nothing was applied. The root mean
    square of those results, and at least what daily noise explains, is the standard error. Student's t allows for how
    few of them are independent.

    Parameters
    ----------
    days : pandas.DataFrame
        Measured values on an index of dates: the consumption as ``energy_kwh``, ``flow_m3``, and any inlet COD and BOD
        in mg/L and temperatures in degC. Days without energy or flow are skipped.
    applied : datetime.date
        The first day with the solution in place.

    Returns
    -------
    Saving
        A share of the expected use, and that share of the previous 365 days' use in kWh a year, each with its 90 %
        range. It has no figures with under 240 days before ``applied``, or under 30 from it on.

    Notes
    -----
    The method is a product default.
    """
    energy = EnergyDays.of(days)
    before = int(np.searchsorted(energy.dates, np.datetime64(applied, "D")))
    after = min(len(energy) - before, PERIOD)
    if before < MIN_DAYS_BEFORE:
        return Saving(
            Message("saving_no_baseline", {"needed": MIN_DAYS_BEFORE, "applied": applied, "days": before}), days=after
        )
    if after < MIN_DAYS_AFTER:
        return Saving(
            Message("saving_too_early", {"needed": MIN_DAYS_AFTER, "applied": applied, "days": after}), days=after
        )

    from scipy.special import stdtrit

    table = energy.table[: before + after]
    baseline = Baseline.levelled(table, fit_weights(table), PERIOD)
    change = baseline.excess(trailing_mean(table, after)[after - 1 :], slice(before + 1))
    arbitrary = change[max(_FIRST_ARBITRARY_DATE, before - _LOOK_BACK) : before - after + 1]
    noise = error_of_mean(baseline.excess(table[:before], slice(before)), after, PERIOD)[-1]
    error = max(np.sqrt(np.mean(arbitrary**2)), noise)
    margin = error * stdtrit(1 + 2 * len(arbitrary) / (after + PERIOD), 0.95)

    share, low, high = (float(-np.expm1(change[before] + shift)) for shift in (0, margin, -margin))
    yearly_kwh = 365 * float(energy.kwh[:before][-365:].mean())
    values: dict[str, Value] = {"days": after, "applied": applied, "share": share, "low": low, "high": high}
    return Saving(
        Message("saving_measured", values | {"kwh_per_year": share * yearly_kwh}),
        claimed=low > 0,
        days=after,
        share=share,
        share_low=low,
        share_high=high,
        kwh_per_year=share * yearly_kwh,
        kwh_per_year_low=low * yearly_kwh,
        kwh_per_year_high=high * yearly_kwh,
    )
