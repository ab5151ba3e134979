"""KPIs of months, bills and ranking windows: totals over totals, on the days that have every input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from sk_dss.estimation import pause_variance, period_sd
from sk_dss.findings import ConfigError
from sk_dss.glossary import ELECTRICITY
from sk_dss.kpi.benchmarks import RANKED_KPI
from sk_dss.kpi.bills import with_bills
from sk_dss.kpi.indicators import central, computable, implausible, with_range
from sk_dss.kpi.inputs import ENDS, grows_with_flow
from sk_dss.kpi.meter_doubt import doubted_meters, other_readings
from sk_dss.kpi.period_ranges import joined, missing_days_half_widths
from sk_dss.kpi.period_rows import PeriodRows, divided
from sk_dss.kpi.scheme import Indicator, Scheme
from sk_dss.metrics import Z90, Floats
from sk_dss.records import Bill, Columns

LONGEST_WINDOW = 3660
_PUMP_CONDITION = ("trend_pct", "ageing_pct_year", "fault")  # these sum up a pump's past, and sample no day


@dataclass(frozen=True)
class _SameDays:
    """The KPIs for which the same days are ``counted``. They share their means and the work on their ranges."""

    counted: np.ndarray
    indicators: dict[str, Indicator] = field(default_factory=dict)


def period_kpis(days: Columns, bills: Sequence[Bill], starts: np.ndarray, ends: np.ndarray, scheme: Scheme) -> Columns:
    """Every KPI of some periods, as a total over a total, with its range.

    A day counts for a KPI if it has all its inputs, its flow was not filled, and its own value is plausible.

    A range is for the figure of all the period's days. It joins the error of estimated loads, that of the days which do
    not count, and the doubt in ``flow_m3_low``, ``flow_m3_high``, ``energy_kwh_low`` and ``energy_kwh_high``, which may
    be absent. With every day measured and no meter in doubt, both ends equal the value.

    Parameters
    ----------
    days : dict of numpy.ndarray
        From ``with_loads``, with ``date`` and ``flow_origin``, and a row for every calendar day.
    bills : sequence of Bill
        Totals in kWh. A bill counts only in a period that holds all of it.
    starts, ends : numpy.ndarray of datetime64
        The first and the last day of each period. The periods may overlap only if there are no bills.
    scheme : Scheme
        How the plant is assessed.

    Returns
    -------
    dict of numpy.ndarray
        A row for each period. Each KPI is in its own unit, with its 90 % range in ``_low`` and ``_high``. ``flow_m3_d``
        and ``energy_kwh_d`` are daily means. ``coverage`` is the share of the period's days behind the ranked KPI, and
        ``withheld_days`` counts those left out of it as implausible.

    Notes
    -----
    The formulas are those of ``kpi_rules/kpis.toml``. The method of the range is a product default.
    """
    periods = PeriodRows.of(days["date"], starts, ends)
    doubted = doubted_meters(days)
    days, billed, from_bills = with_bills(days, bills, starts, ends)
    for meter in doubted.keys() & from_bills.keys():
        doubted[meter][:, from_bills[meter]] = 1
    has_real_flow = days["flow_origin"] != "filled"
    result: Columns = {
        "first_day": starts,
        "last_day": ends,
        "flow_days": periods.count(days["flow_origin"] == "measured"),
        "coverage": np.zeros(len(starts)),
        "withheld_days": np.zeros(len(starts)),
    }
    if "flow_m3" in days:
        result["flow_m3_d"] = periods.means(has_real_flow & ~np.isnan(days["flow_m3"]), days["flow_m3"])[0]
    if "energy_kwh" in days:
        result["energy_kwh_d"] = periods.means(~np.isnan(days["energy_kwh"]), days["energy_kwh"])[0]
        result["energy_basis"] = _energy_basis(days, billed, periods)
    alike: dict[bytes, _SameDays] = {}
    for name, indicator, counted, withheld in _countable(days, scheme):
        alike.setdefault(counted.tobytes(), _SameDays(counted)).indicators[name] = indicator
        if name == RANKED_KPI:
            result["coverage"] = periods.count(counted) / periods.lengths
            result["withheld_days"] = periods.count(withheld)
    for same in alike.values():
        result |= _ranged_kpis(same, days, from_bills, doubted, periods, scheme)
    return result


def _daily_inputs(indicator: Indicator, scheme: Scheme) -> list[str]:
    return [column for column in indicator.inputs.values() if column not in scheme.constants]


def _countable(days: Columns, scheme: Scheme) -> Iterator[tuple[str, Indicator, np.ndarray, np.ndarray]]:
    """Each KPI that the days allow, with its ``_counted_days``."""
    has_real_flow = days["flow_origin"] != "filled"
    has_sound_load = has_real_flow & ~_withheld(days, scheme)
    for name, indicator in computable(days, scheme):
        # The ranked KPI withholds its implausible days itself, so that they can be counted.
        has_load = has_real_flow if name == RANKED_KPI else has_sound_load
        yield name, indicator, *_counted_days(indicator, days, has_load, scheme)


def _counted_days(
    indicator: Indicator, days: Columns, has_load: np.ndarray, scheme: Scheme
) -> tuple[np.ndarray, np.ndarray]:
    """The days that count for a KPI, and those that would count if its value on them were plausible.

    A KPI that rests on the flow or on an estimate counts only the days marked in ``has_load``.
    """
    columns = _daily_inputs(indicator, scheme)
    usable = ~np.isnan(sum(days[column] for column in columns))
    if any(grows_with_flow(column) or column in scheme.pollutants for column in columns):
        usable &= has_load
    if not indicator.plausible:
        return usable, np.zeros_like(usable)
    withheld = usable & implausible(indicator, central(indicator, days, scheme))
    return usable & ~withheld, withheld


def _ranged_kpis(
    same: _SameDays, days: Columns, from_bills: Columns, doubted: dict[str, Floats], periods: PeriodRows, scheme: Scheme
) -> Columns:
    """Some KPIs of each period. A range is that of the estimates, widened for missing days and meters in doubt."""
    indicators, counted = list(same.indicators.values()), same.counted
    columns = list(dict.fromkeys(column for each in indicators for column in _daily_inputs(each, scheme)))
    means = _means(columns, days, counted, periods, scheme)
    kpis: Columns = {}
    for name, indicator in same.indicators.items():
        kpis |= with_range(name, indicator, means, scheme)
    half_widths = _half_widths(same, columns, days, from_bills, periods, scheme)
    if not half_widths.any() and not doubted:
        return kpis
    values, lows, highs = (np.array([kpis[name + end] for name in same.indicators]) for end in ENDS)
    by_meters = [
        _by_either_meter(each, value, days, counted, doubted, periods, scheme)
        for each, value in zip(indicators, values, strict=True)
    ]
    never_negative = np.array([_never_negative(each, days, counted, periods, scheme) for each in indicators])
    ends = joined(values, np.array([lows, highs]), half_widths, np.stack(by_meters, axis=1), never_negative)
    for row, (name, indicator) in enumerate(same.indicators.items()):
        kpis[f"{name}_low"], kpis[f"{name}_high"] = ends[:, row].clip(*indicator.plausible or (-np.inf, np.inf))
    return kpis


def _by_either_meter(
    indicator: Indicator,
    value: Floats,
    days: Columns,
    counted: np.ndarray,
    doubted: dict[str, Floats],
    periods: PeriodRows,
    scheme: Scheme,
) -> Floats:
    """The lowest and the highest ``value`` that a KPI has by any of the meters, shaped (2, periods)."""
    columns, lowest, highest = _daily_inputs(indicator, scheme), value, value
    for readings in other_readings(indicator, columns, days, doubted, scheme):
        other = central(indicator, dict(zip(columns, periods.means(counted, *readings), strict=True)), scheme)
        lowest, highest = np.fmin(lowest, other), np.fmax(highest, other)
    return np.array([lowest, highest])


def _withheld(days: Columns, scheme: Scheme) -> np.ndarray:
    """The days whose kWh/PE/y is implausible. Their load is as doubtful as their energy, so it counts in no period."""
    indicator = dict(computable(days, scheme)).get(RANKED_KPI)
    if indicator is None:
        return np.zeros(len(days["date"]), bool)
    return implausible(indicator, central(indicator, days, scheme))


def _energy_basis(days: Columns, billed: np.ndarray, periods: PeriodRows) -> np.ndarray:
    """What each period's consumption rests on: bills, or else what most of its days do; None if it is unknown."""
    by_meters, most_days = np.full(len(billed), None, object), np.zeros(len(billed))
    for name in sorted(set(days.get("energy_basis", ())) - {None}):
        count = periods.count(days["energy_basis"] == name)
        by_meters[count > most_days] = name
        most_days = np.maximum(most_days, count)
    return np.where(billed.astype(bool), billed, by_meters)


def window_start(end: date, length: int, bills: Sequence[Bill]) -> date:
    """The first day of a window, which reaches back for an electricity bill that lies mostly inside it.

    Parameters
    ----------
    end : datetime.date
        The window's last day.
    length : int
        Its length in days, from 1 to 3,660.
    bills : sequence of Bill
        The plant's bills.

    Returns
    -------
    datetime.date
        The first of the ``length`` days to ``end``, or else the start of such a bill.

    Raises
    ------
    ConfigError
        If the length is out of range.

    Notes
    -----
    The rule is a product default.
    """
    if not 1 <= length <= min(LONGEST_WINDOW, end.toordinal()):
        raise ConfigError(f"a window must be from 1 to {LONGEST_WINDOW} days long")
    first = end - timedelta(length - 1)
    of_power = (bill for bill in bills if bill.variable in ELECTRICITY)
    mostly_inside = [bill for bill in of_power if bill.end <= end and bill.end - first > first - bill.start]
    return min([first, *(bill.start for bill in mostly_inside)])


def window_kpis(days: Columns, bills: Sequence[Bill], end: date, length: int, scheme: Scheme) -> Columns:
    """The KPIs of the one period from ``window_start`` to ``end``.

    Parameters
    ----------
    days, bills, scheme
        As for ``period_kpis``.
    end : datetime.date
        The window's last day.
    length : int
        Its length in days.

    Returns
    -------
    dict of numpy.ndarray
        The columns of ``period_kpis``, with one row.
    """
    starts, ends = np.array([[window_start(end, length, bills)], [end]], "datetime64[D]")
    return period_kpis(days, bills, starts, ends, scheme)


def window_values(days: Columns, bills: Sequence[Bill], length: int, scheme: Scheme) -> Columns:
    """The values that ``window_kpis`` gives the KPIs up to the last day, without the work of finding their ranges."""
    end = days["date"][-1].item()
    starts, ends = np.array([[window_start(end, length, bills)], [end]], "datetime64[D]")
    periods, days = PeriodRows.of(days["date"], starts, ends), with_bills(days, bills, starts, ends)[0]
    values = {}
    for name, indicator, counted, _ in _countable(days, scheme):
        columns = _daily_inputs(indicator, scheme)
        means = periods.means(counted, *(days[column] for column in columns))
        value = central(indicator, dict(zip(columns, means, strict=True)), scheme)
        values[name] = np.where(implausible(indicator, value), np.nan, value)
    return values


def _half_widths(
    same: _SameDays, columns: list[str], days: Columns, from_bills: Columns, periods: PeriodRows, scheme: Scheme
) -> Floats:
    """How far the days that do not count could move each KPI in each period; 0 where all of them count."""
    count, half_widths = periods.count(same.counted), np.zeros((len(same.indicators), len(periods.lengths)))
    incomplete = (count > 0) & (count < periods.lengths)
    if incomplete.any():
        rows, known = periods.known_days(same.counted, incomplete)
        inputs = {column: days[column][rows] for column in columns}
        billed = {column: from_bills[column][rows] for column in columns if column in from_bills}
        half_widths[:, incomplete] = missing_days_half_widths(same.indicators.values(), inputs, billed, known, scheme)
        half_widths[[name.startswith("pump_") and name.endswith(_PUMP_CONDITION) for name in same.indicators]] = 0
    return half_widths


def _never_negative(
    indicator: Indicator, days: Columns, counted: np.ndarray, periods: PeriodRows, scheme: Scheme
) -> np.ndarray:
    """In which periods a KPI cannot be under zero: by its plausible limits, or else because it is so on no day."""
    if indicator.plausible:
        return np.full(len(periods.lengths), indicator.plausible[0] >= 0)
    return np.asarray(periods.count(counted & (central(indicator, days, scheme) < 0)) == 0)


def _means(columns: list[str], days: Columns, usable: np.ndarray, periods: PeriodRows, scheme: Scheme) -> Columns:
    """The columns' means. An estimated one's range is that of its total load, whose errors are correlated."""
    means: Columns = dict(zip(columns, periods.means(usable, *(days[column] for column in columns)), strict=True))
    factors: dict[str, Floats] = {}
    for column in columns:
        pollutant = scheme.pollutants.get(column, "")
        if pollutant in scheme.basis.correlation and f"{pollutant}_load_kg_d_sd" in days:
            if pollutant not in factors:
                factors[pollutant] = _load_factor(pollutant, days, usable, periods, scheme)
            factor = factors[pollutant]
            means |= {f"{column}_low": means[column] / factor, f"{column}_high": means[column] * factor}
    return means


def _load_factor(pollutant: str, days: Columns, usable: np.ndarray, periods: PeriodRows, scheme: Scheme) -> Floats:
    """The factor from each period's estimated load to either end of its range."""
    load, sd = days[f"{pollutant}_load_kg_d"], days[f"{pollutant}_load_kg_d_sd"]
    correlation = scheme.basis.correlation[pollutant]
    _, total, sum_sd, sum_squares = periods.totals(usable & ~np.isnan(sd), load, sd, sd**2)
    usual_sd = period_sd(sum_sd, sum_squares, periods.lengths, correlation)
    in_total = np.where(usable | (sd == 0), sd, np.nan)[periods.rows]
    in_pauses = pause_variance(in_total, periods.period, len(periods.lengths), correlation)
    return np.exp(Z90 * divided(np.sqrt(usual_sd**2 + in_pauses), total))
