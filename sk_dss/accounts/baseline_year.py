"""Whether a baseline year's line is fit for use, and how later days compare with it.

The tests are those of ASHRAE Guideline 14, via kW-Labs/nmecr.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sk_dss.accounts.regression import EnergyLine, EnergyReadings, autocorrelation, slope_covariance
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Columns

MONTHS_NEEDED = 12
MOST_CV_RMSE = 0.25
MOST_BIAS = 0.005
MOST_UNCERTAINTY = 0.5  # of the saving


@dataclass(frozen=True)
class Fit:
    """How a ``line`` fits the ``readings`` of its baseline year.

    Correlated readings are worth fewer ``independent`` ones. ``cv_rmse`` and ``bias`` are shares of the mean use, and
    the bias is positive if the line lies too high. ``slope_errors`` are standard errors, by driver.
    """

    line: EnergyLine
    readings: EnergyReadings
    independent: float
    months: int
    cv_rmse: float
    bias: float
    r2: float
    slope_errors: Mapping[str, float]

    @property
    def passes(self) -> dict[str, bool]:
        """For each of the three tests of a baseline, whether it is passed."""
        return {
            "months": self.months >= MONTHS_NEEDED,
            "cv_rmse": self.cv_rmse < MOST_CV_RMSE,
            "bias": abs(self.bias) <= MOST_BIAS,
        }

    @property
    def is_accepted(self) -> bool:
        """Whether it passes them all."""
        return all(self.passes.values())


@dataclass(frozen=True)
class Comparison:
    """The kWh that were ``expected`` and ``used`` on some ``days``, and the ``excess`` of the second.

    ``outside`` names the drivers whose mean lay beyond all the baseline's readings, where the line is a guess.
    """

    days: int
    expected: float
    used: float
    excess: Ranged
    outside: tuple[str, ...]

    @property
    def uncertainty(self) -> float:
        """Half the width of the excess's range, as a share of the excess."""
        return (self.excess.high - self.excess.value) / abs(self.excess.value) if self.excess.value else np.inf

    @property
    def is_clear(self) -> bool:
        """Whether the uncertainty is at most half of the difference."""
        return self.uncertainty <= MOST_UNCERTAINTY


def judge(line: EnergyLine, readings: EnergyReadings) -> Fit | None:
    """The statistics of a line on the readings of its baseline year.

    With n readings and p coefficients, CV(RMSE) = sqrt(sum(residual^2) / (n - p)) / mean use. The independent readings
    are n (1 - rho) / (1 + rho), where rho is the correlation of each residual with the next.

    Parameters
    ----------
    line : EnergyLine
        Just fitted, or frozen earlier. Only a frozen one can have a bias: that of records which have changed since.
    readings : EnergyReadings
        Those that lack one of the line's drivers are left out.

    Returns
    -------
    Fit or None
        None unless there are more readings than coefficients.
    """
    readings = readings.having(list(line.slopes))
    if (freedom := len(readings) - len(line.slopes) - 1) < 1:
        return None
    weights, residuals = readings.days / readings.days.mean(), readings.kwh_d - line.expected(readings)
    mean, squares = np.average(readings.kwh_d, weights=weights), weights @ residuals**2
    spread, rho = weights @ (readings.kwh_d - mean) ** 2, autocorrelation(residuals)
    first, last = (each.astype("datetime64[M]").astype(int).tolist() for each in (readings.first, readings.last))
    months = {month % 12 for start, end in set(zip(first, last, strict=True)) for month in range(start, end + 1)}
    errors = np.sqrt(np.diag(slope_covariance(line, readings)))
    return Fit(
        line=line,
        readings=readings,
        independent=len(readings) * (1 - rho) / (1 + rho),
        months=len(months),
        cv_rmse=float(np.sqrt(squares / freedom) / mean),
        bias=float(-np.average(residuals, weights=weights) / mean),
        r2=float(1 - squares / spread) if spread else 0.0,
        slope_errors=dict(zip(line.slopes, errors.tolist(), strict=True)),
    )


def compare(fit: Fit, later: EnergyReadings) -> Comparison | None:
    """The energy of later readings against what the baseline expects of their load and weather.

    The range is that of ``margin_kwh_d``.

    Parameters
    ----------
    fit : Fit
        The baseline.
    later : EnergyReadings
        Those that lack one of the line's drivers are left out.

    Returns
    -------
    Comparison or None
        Totals over the days that were measured; None if there is none.
    """
    names, base = list(fit.line.slopes), fit.readings
    if not len(later := later.having(names)):
        return None
    days, expected, used = later.days.sum(), later.days @ fit.line.expected(later), later.days @ later.kwh_d
    margin = days * margin_kwh_d(fit, base, later)
    now = np.average(later.table(names), axis=0, weights=later.days)
    is_outside = (now < base.table(names).min(axis=0)) | (now > base.table(names).max(axis=0))
    excess = Ranged(*(float(used - expected + shift) for shift in (0, -margin, margin)))
    outside = tuple(name for name, beyond in zip(names, is_outside, strict=True) if beyond)
    return Comparison(int(days), float(expected), float(used), excess, outside)


def margin_kwh_d(fit: Fit, earlier: EnergyReadings, later: EnergyReadings) -> float:
    """How far the mean day's excess over the line can differ between two periods with no change in efficiency.

    The variance is s^2 / n' x (N / earlier days + N / later days), plus that of the slopes times how far the drivers
    have moved. s is the baseline's root mean square error, N its days and n' its independent readings.

    Parameters
    ----------
    fit : Fit
        The baseline.
    earlier, later : EnergyReadings
        At least one row each, with all the line's drivers.

    Returns
    -------
    float
        Half the width of the 90 % range, by Student's t, in kWh a day.
    """
    from scipy.special import stdtrit

    names, base = list(fit.line.slopes), fit.readings
    then, now = (np.average(each.table(names), axis=0, weights=each.days) for each in (earlier, later))
    rmse = fit.cv_rmse * np.average(base.kwh_d, weights=base.days)
    variance = rmse**2 / fit.independent * base.days.sum() * (1 / earlier.days.sum() + 1 / later.days.sum())
    variance += (now - then) @ slope_covariance(fit.line, base) @ (now - then)
    return float(np.sqrt(variance) * stdtrit(max(fit.independent - len(names) - 1, 1), 0.95))


def by_month(line: EnergyLine, readings: EnergyReadings) -> Columns:
    """Expected against used energy, and the cumulative sum of their difference.

    Parameters
    ----------
    line : EnergyLine
        The baseline's.
    readings : EnergyReadings
        A bill counts in the month of its middle day.

    Returns
    -------
    dict of numpy.ndarray
        For each ``month`` that has readings: their ``days``, and over those ``expected_kwh``, ``energy_kwh``,
        ``excess_kwh`` and ``cumulative_excess_kwh``.
    """
    readings = readings.having(list(line.slopes))
    days = readings.days
    rows = {"days": days, "expected_kwh": days * line.expected(readings), "energy_kwh": days * readings.kwh_d}
    sums = pd.DataFrame(rows).groupby(readings.middle.astype("datetime64[M]").astype(str)).sum()
    sums["excess_kwh"] = sums["energy_kwh"] - sums["expected_kwh"]
    sums["cumulative_excess_kwh"] = sums["excess_kwh"].cumsum()
    return {"month": sums.index.to_numpy(str)} | {str(name): column.to_numpy(float) for name, column in sums.items()}
