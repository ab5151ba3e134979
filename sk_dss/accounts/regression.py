"""A plant's energy as a straight line in its load and its weather, which an auditor can check in a spreadsheet.

kWh a day = constant + a x flow + b x PE + c x temperature. The choice of drivers is a product default.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import numpy as np

from sk_dss.accounts.quantities import known_mean, sums_around
from sk_dss.kpi.consumption import METERED_SHARE
from sk_dss.metrics import Floats
from sk_dss.records import DAY, Bill, Columns

LOADS = ("flow_m3", "pe")
WEATHER = ("water_temp_c", "air_temp_c", "season")
"""A line takes the first of these that is known. The season runs from 1 on 30 January to -1 half a year later."""
NEEDED_COLUMNS = ("energy_kwh", "energy_basis", *LOADS, *WEATHER[:2])

FEWEST_READINGS = 6
_TEMPERATURE_REACH = 31  # days
_KNOWN_SHARE = 0.8  # of the readings must have a driver, for it to be tried
_CLEAR = 2  # standard errors by which a slope must differ from zero
_DRY_QUANTILE = 0.2


def drivers_of(days: Columns) -> Columns:
    """Each day's flow, PE, temperatures and season. A missing temperature follows those within 31 days of it."""
    drivers = {name: days[name] for name in LOADS if name in days}
    drivers |= {name: _joined_by_a_line(days[name]) for name in WEATHER[:2] if name in days}
    day_of_year = (days["date"] - days["date"].astype("datetime64[Y]")).astype(float) + 1
    return drivers | {"season": np.cos(2 * np.pi * (day_of_year - 30) / 365.25)}


def _joined_by_a_line(values: Floats) -> Floats:
    known = ~np.isnan(values)
    if known.all() or not known.any():
        return values
    line = np.interp(np.arange(len(values)), np.flatnonzero(known), values[known])
    return np.where(sums_around(known, _TEMPERATURE_REACH) > 0, line, np.nan)


@dataclass(frozen=True)
class EnergyReadings:
    """A row for each metered day and each bill, from ``first`` to ``last``, with its mean ``kwh_d`` and ``drivers``."""

    first: np.ndarray
    last: np.ndarray
    kwh_d: Floats
    drivers: Columns

    @classmethod
    def of(cls, days: Columns, bills: Sequence[Bill] = ()) -> Self:
        """From stored days and bills.

        A bill counts unless a main meter covers it. It outranks sub-meters, which then only share it among its days.
        """
        dates, drivers = days["date"], drivers_of(days)
        kwh = metered = days.get("energy_kwh", np.full(len(dates), np.nan))
        bills = [bill for bill in bills if bill.variable == "energy_kwh"]
        if bills and "energy_basis" in days:
            kwh = np.where(days["energy_basis"] == "submeters", np.nan, kwh)
        first, last, kwh, drivers = dates, dates.copy(), kwh.copy(), {n: each.copy() for n, each in drivers.items()}
        for bill in bills:
            length, start = (bill.end - bill.start).days + 1, np.datetime64(bill.start)
            rows = np.flatnonzero((start <= dates) & (dates <= np.datetime64(bill.end)))
            if len(rows) < length or np.isfinite(kwh[rows]).sum() >= METERED_SHARE * length:
                continue
            if (metered[rows] > 0).all():
                kwh[rows] = bill.value * metered[rows] / metered[rows].sum()
                continue
            # The bill takes the row of its first day, and its other days drop out.
            kwh[rows] = np.nan
            kwh[rows[0]], last[rows[0]] = bill.value / length, bill.end
            for values in drivers.values():
                values[rows[0]] = known_mean(values[rows])
        return cls(first, last, kwh, drivers).where(kwh > 0)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def days(self) -> Floats:
        """How many days each row stands for."""
        return np.asarray((self.last - self.first) / DAY + 1)

    @property
    def middle(self) -> np.ndarray:
        """Each row's middle day, which decides the period that it belongs to."""
        return np.asarray(self.first + (self.last - self.first) // 2)

    def where(self, kept: np.ndarray) -> Self:
        """Only some rows."""
        drivers = {name: values[kept] for name, values in self.drivers.items()}
        return type(self)(self.first[kept], self.last[kept], self.kwh_d[kept], drivers)

    def between(self, first: date, last: date) -> Self:
        """The rows whose middle lies in a period."""
        return self.where((np.datetime64(first) <= self.middle) & (self.middle <= np.datetime64(last)))

    def table(self, names: Sequence[str]) -> Floats:
        """A column for each of these drivers."""
        unknown = np.full(len(self), np.nan)
        return np.array([self.drivers.get(name, unknown) for name in names]).reshape(len(names), len(self)).T

    def having(self, names: Sequence[str]) -> Self:
        """The rows on which all these drivers are known."""
        return self.where(np.isfinite(self.table(names).sum(axis=1)))


@dataclass(frozen=True)
class EnergyLine:
    """kWh a day = ``constant`` + each driver times its entry in ``slopes``."""

    constant: float
    slopes: Mapping[str, float]

    def expected(self, readings: EnergyReadings) -> Floats:
        """The kWh a day of each row; NaN where a driver is unknown."""
        return np.asarray(self.constant + readings.table(list(self.slopes)) @ np.array(list(self.slopes.values())))


class ExplainedChange(NamedTuple):
    """The kWh a day by which a change in the ``load``, and one in the ``weather``, should move a plant's energy."""

    load: float
    weather: float


def fit_line(readings: EnergyReadings) -> EnergyLine | None:
    """The least-squares line of the energy on those of flow, PE and weather that clearly matter.

    Rows weigh by their days. The weakest driver is dropped, and the line fitted again, until each slope is two standard
    errors from zero. A slope by which more flow or load would take less energy is dropped too.

    Parameters
    ----------
    readings : EnergyReadings
        Those of the period to learn from, best a whole year.

    Returns
    -------
    EnergyLine or None
        None with fewer than six rows. If no driver matters, the line is the mean.
    """
    known = [
        name
        for name, values in readings.drivers.items()
        if np.isfinite(values).sum() >= _KNOWN_SHARE * len(readings) > 0 and np.nanmax(values) > np.nanmin(values)
    ]
    names = [name for name in LOADS if name in known] + [name for name in WEATHER if name in known][:1]
    while len(rows := readings.having(names)) >= FEWEST_READINGS or names:
        if len(rows) < FEWEST_READINGS:
            names.pop()
            continue
        root = np.sqrt(rows.days)
        design = np.column_stack([np.ones(len(rows)), rows.table(names)])
        constant, *slopes = np.linalg.lstsq(design * root[:, None], rows.kwh_d * root)[0].tolist()
        line = EnergyLine(constant, dict(zip(names, slopes, strict=True)))
        t = np.array(slopes) / np.sqrt(np.diag(slope_covariance(line, rows)))
        evidence = np.where([name in LOADS for name in names], t, np.abs(t))
        if (evidence >= _CLEAR).all():
            return line
        del names[int(np.argmin(evidence))]
    return None


def slope_covariance(line: EnergyLine, readings: EnergyReadings) -> Floats:
    """The covariance of the slopes' errors, on rows that have all the line's drivers.

    Neighbouring rows are alike. So each variance grows by (1 + r) / (1 - r), where r is the autocorrelation of the
    residuals times that of the driver.
    """
    table, weights = readings.table(list(line.slopes)), readings.days / readings.days.mean()
    residuals = readings.kwh_d - line.expected(readings)
    variance = weights @ residuals**2 / max(len(readings) - len(line.slopes) - 1, 1)
    centred = table - np.average(table, axis=0, weights=weights)
    size = np.sqrt(weights @ centred**2) + 1e-12
    alike = autocorrelation(residuals) * np.array([autocorrelation(column) for column in table.T])
    scale = np.sqrt((1 + alike) / (1 - alike)) / size
    # The small terms keep a perfect fit, and drivers that move as one, from dividing by zero.
    correlation = (centred / size).T * weights @ (centred / size) + 1e-9 * np.eye(len(size))
    return np.asarray((variance + 1e-18) * np.linalg.inv(correlation) * np.outer(scale, scale))


def autocorrelation(values: Floats) -> float:
    """The correlation of each value with the next, kept between 0 and 0.95."""
    centred = values - values.mean()
    return float(np.clip(centred[1:] @ centred[:-1] / (centred @ centred + 1e-18), 0, 0.95))


def explained_change(line: EnergyLine, before: Columns, after: Columns) -> ExplainedChange:
    """How much of a change in energy use between two periods comes from the load, and how much from the weather.

    The load is the PE and the flow of dry days, taken as the flow that a fifth of the days stay below. The weather is
    the temperature, and the rest of the flow.

    Parameters
    ----------
    line : EnergyLine
        The plant's line.
    before, after : dict of numpy.ndarray
        The stored days of each period. A driver that either lacks explains nothing.

    Returns
    -------
    ExplainedChange
        In kWh a day. What the two leave of the real change is one in efficiency.
    """
    earlier, later = drivers_of(before), drivers_of(after)
    load = weather = 0.0
    for name, slope in line.slopes.items():
        old, new = (each.get(name, np.empty(0)) for each in (earlier, later))
        if np.isnan(change := known_mean(new) - known_mean(old)):
            continue
        by_load = change if name in LOADS else 0
        if name == "flow_m3":
            by_load = float(np.nanquantile(new, _DRY_QUANTILE) - np.nanquantile(old, _DRY_QUANTILE))
        load, weather = load + slope * by_load, weather + slope * (change - by_load)
    return ExplainedChange(load, weather)
