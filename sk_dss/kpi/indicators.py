"""KPIs with their ranges."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

import numpy as np

from sk_dss.kpi.formulas import evaluate
from sk_dss.kpi.inputs import grows_with_flow
from sk_dss.kpi.scheme import Indicator, Scheme
from sk_dss.records import Columns


def computable(columns: Iterable[str], scheme: Scheme) -> Iterator[tuple[str, Indicator]]:
    """The indicators for which the plant has every input.

    Parameters
    ----------
    columns : iterable of str
        The names of the plant's daily inputs.
    scheme : Scheme
        How the plant is assessed.

    Yields
    ------
    name : str
        The KPI's name. A KPI that rests on constants alone is left out.
    indicator : Indicator
        Its definition.
    """
    available = {*columns, *scheme.constants}
    for name, indicator in scheme.indicators.items():
        needed = set(indicator.inputs.values())
        if needed <= available and not needed <= scheme.constants.keys():
            yield name, indicator


def central(
    indicator: Indicator, columns: Columns, scheme: Scheme, ends: Mapping[str, str] | None = None
) -> np.ndarray:
    """The result of an indicator's formula, however implausible it is.

    Parameters
    ----------
    indicator : Indicator
        One that is ``computable``.
    columns : dict of numpy.ndarray
        The inputs, in the units that their names give.
    scheme : Scheme
        Supplies the plant's constants.
    ends : mapping of str to str, optional
        For some columns, the end of their range to use in their place: "_low" or "_high".

    Returns
    -------
    numpy.ndarray
        In the indicator's unit. It is NaN where an input is missing or the formula is undefined.
    """
    values = {
        name: scheme.constants[column] if column in scheme.constants else columns[column + (ends or {}).get(column, "")]
        for name, column in indicator.inputs.items()
    }
    return evaluate(indicator.formula, values)


def implausible(indicator: Indicator, values: np.ndarray) -> np.ndarray:
    """Where the values lie outside the indicator's stated limits.

    Parameters
    ----------
    indicator : Indicator
        Its limits are ``plausible`` in ``kpi_rules/kpis.toml``.
    values : numpy.ndarray
        In the indicator's unit.

    Returns
    -------
    numpy.ndarray of bool
        False for NaN, for a value on a limit, and if there are no limits.
    """
    lowest, highest = indicator.plausible or (-np.inf, np.inf)
    return (values < lowest) | (values > highest)


def flow_cancels(indicator: Indicator, columns: Columns, scheme: Scheme) -> bool:
    """Whether an indicator rests on the flow, and yet is the same at twice the flow, as a removal in % is."""
    doubled = {column: 2 * columns[column] for column in indicator.inputs.values() if grows_with_flow(column)}
    if len(doubled) < 2:
        return False
    usual, other = (central(indicator, each, scheme) for each in (columns, columns | doubled))
    return not (np.abs(other - usual) > 1e-9 * np.abs(usual)).any()


def with_range(name: str, indicator: Indicator, columns: Columns, scheme: Scheme) -> Columns:
    """An indicator and its 90 % range; all NaN where an input is missing or the value is implausible.

    The range is the formula's span over the ends of its inputs' ranges. Inputs that share an estimate move together.
    It ends at the indicator's plausible limits.
    """
    value = central(indicator, columns, scheme)
    value[implausible(indicator, value)] = np.nan
    causes = {c: scheme.pollutants.get(c, c) for c in indicator.inputs.values() if f"{c}_low" in columns}
    distinct = sorted(set(causes.values()))
    low = high = value
    if distinct:
        for corner in product(("_low", "_high"), repeat=len(distinct)):
            ends = {column: corner[distinct.index(cause)] for column, cause in causes.items()}
            at_corner = central(indicator, columns, scheme, ends)
            low, high = np.fmin(low, at_corner), np.fmax(high, at_corner)
        if indicator.plausible:
            low, high = np.maximum(low, indicator.plausible[0]), np.minimum(high, indicator.plausible[1])
    withheld = np.isnan(value)
    return {
        name: value,
        f"{name}_low": np.where(withheld, np.nan, low),
        f"{name}_high": np.where(withheld, np.nan, high),
    }


def row_kpis(columns: Columns, scheme: Scheme) -> Columns:
    """The columns with every KPI that they allow, row by row.

    A KPI's range is the span of its formula over the ends of its inputs' ranges. Doubt in the flow does not widen a KPI
    in which the flow cancels, such as a removal.

    Parameters
    ----------
    columns : dict of numpy.ndarray
        From ``with_loads``, in the units that their names give.
    scheme : Scheme
        How the plant is assessed.

    Returns
    -------
    dict of numpy.ndarray
        The given columns, and each KPI in its own unit with its 90 % range in ``_low`` and ``_high``. All three are NaN
        where an input is missing or the value is implausible.

    Notes
    -----
    The formulas are those of ``kpi_rules/kpis.toml``.
    """
    kpis: Columns = {}
    for name, indicator in computable(columns, scheme):
        inputs = _with_exact_flow(columns, scheme) if flow_cancels(indicator, columns, scheme) else columns
        kpis |= with_range(name, indicator, inputs, scheme)
    return columns | kpis


def _with_exact_flow(columns: Columns, scheme: Scheme) -> Columns:
    """The columns as if the flow were beyond doubt, so that a load's range is only that of its concentration."""
    ends = {f"flow_m3{end}": columns["flow_m3"] for end in ("_low", "_high") if "flow_m3" in columns}
    for name, pollutant in scheme.pollutants.items():
        concentration = f"{pollutant}_in_mg_l"
        if grows_with_flow(name) and f"{name}_low" in columns and concentration in columns:
            middle = columns[concentration]
            for end in ("_low", "_high"):
                bound = columns.get(concentration + end, middle)
                ends[name + end] = columns[name] * np.divide(bound, middle, out=np.ones_like(middle), where=middle > 0)
    return columns | ends
