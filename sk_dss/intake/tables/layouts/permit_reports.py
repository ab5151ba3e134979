"""Reports to a regulator, as in the United States: a row for each result, with its qualifier and its statistic."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Cells, is_missing
from sk_dss.intake.tables.date_columns import date_columns
from sk_dss.intake.tables.dates import combine
from sk_dss.intake.tables.grid import Grid, find, find_all, first_with_role, is_long, with_role
from sk_dss.intake.tables.headers import meaning, side
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.points import point_column

# The columns of a discharge monitoring report in the EPA's ECHO, and the codes of ICIS-NPDES that are of use.
_ECHO_COLUMNS = {
    "date": ("monitoring_period_end_date", "Monitoring Period Date"),
    "parameter": ("parameter_desc", "Parameter Description"),
    "value": ("dmr_value_nmbr", "DMR Value"),
    "unit": ("dmr_unit_desc", "DMR Value Unit"),
    "location": ("monitoring_location_code",),
    "statistic": ("statistical_base_code", "statistical_base_short_desc", "Statistical Base"),
    "qualifier": ("dmr_value_qualifier_code", "DMR Value Qualifier"),
    "outfall": ("perm_feature_nmbr", "Outfall Number"),
    "plant": ("npdes_id", "external_permit_nmbr", "NPDES Permit Number"),
}
_ECHO_OPTIONAL = {"qualifier", "outfall", "plant"}
_ECHO_POINTS = {"1": "Effluent", "EG": "Effluent", "G": "Influent"}
_ECHO_MONTHLY_MEANS = ("MK", "MO AVG", "3C", "30DA AVG", "DB", "DAILY AV")

_MONTHLY_MEAN = re.compile(r"(?:monthly|mo|30.?day|30da)\W*(?:average|avg|mean)|average monthly", re.IGNORECASE)
_OF_ONE_DAY = re.compile(r"single|grab|composite|daily\W*(?:average|avg|mean|discharge|total|value).*", re.IGNORECASE)
_UNDETECTED = ("<", "<=", "≤", "nd", "u")


def from_echo(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A download from ECHO, with a sampling point and a statistic in words. Its other columns hold limits and codes."""
    if not find_all(grid.headers, _ECHO_COLUMNS["location"]) or source.references("value"):
        return [grid]
    found = {key: [i for name in names for i in find(grid.headers, name)] for key, names in _ECHO_COLUMNS.items()}
    places = {key: indices[0] for key, indices in found.items() if indices}
    if _ECHO_COLUMNS.keys() - _ECHO_OPTIONAL - places.keys():
        return [grid]
    is_mean = np.isin(grid.columns[places["statistic"]].strings(), _ECHO_MONTHLY_MEANS)
    grid = grid.take(is_mean & grid.columns[places["value"]].filled())
    given = {role: index for role, index in places.items() if role not in ("location", "statistic", "outfall")}
    kept = replace(grid, roles=given).only(list(given.values())).plus("Location", Cells.of(_echo_points(grid, places)))
    return [kept.plus("Statistic", Cells.of(np.full(len(grid), "Monthly average", object)), role="statistic")]


def _echo_points(grid: Grid, places: dict[str, int]) -> np.ndarray:
    """Each row's sampling point in words, with its outfall's number where there are several."""
    codes, parameters = (grid.columns[places[key]].strings() for key in ("location", "parameter"))
    points = np.array([_ECHO_POINTS.get(code, f"Point {code}") for code in codes], object)
    outfalls = grid.columns[places["outfall"]].strings() if "outfall" in places else codes
    for point in set(points):
        if len(set(outfalls[own := points == point])) > 1:
            points[own] += " " + outfalls[own]
    is_flow = np.array([name.startswith("Flow") for name in parameters], bool)
    if not any(side(point) == "in" for point in set(points[is_flow])):
        points[is_flow & (points == "Effluent")] = ""  # the flow "thru treatment plant" is all that most plants report
    return points


def with_qualifiers(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """Results with the ``<`` that stands in a column of its own. One that was not detected is below its limit."""
    qualifiers, values = (first_with_role(grid, source, role) for role in ("qualifier", "value"))
    if not qualifiers or not values:
        return [grid]
    cells = grid.columns[qualifiers[0]]
    is_below = cells.spread([word.strip().casefold() in _UNDETECTED for word in cells.words], False)
    if not is_below.any():
        return [grid]
    results = grid.columns[values[0]].objects()
    for index in [*values, *with_role(grid, source, "detection_limit")]:
        written = grid.columns[index].strings(grid.decimal_mark or ".")
        rows = is_below.copy()
        rows[is_below] = [word != "0" and bool(parse_number(word)) for word in written[is_below]]
        results[rows] = "<" + np.array([word.lstrip("<") for word in written[rows]], object)
        is_below &= ~rows
    return [grid.with_column(values[0], Cells.of(results))]


def by_statistic(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """Each day's own results, and monthly means where a parameter has no others.

    Any other statistic, such as a maximum, becomes a part of its parameter's name, and so is not taken for a result.
    """
    statistics = first_with_role(grid, source, "statistic")
    if not statistics or not is_long(grid, source) or grid.headers[statistics[0]] in source.where:
        return [grid]
    cells, parameter = grid.columns[statistics[0]], with_role(grid, source, "parameter")[-1]
    is_daily = cells.spread(
        [is_missing(word) or bool(_OF_ONE_DAY.fullmatch(word.strip())) for word in cells.words], True
    )
    is_monthly = cells.spread([bool(_MONTHLY_MEAN.match(word.strip())) for word in cells.words], False)
    points = point_column(grid, [parameter])
    apart = [parameter, *first_with_role(grid, source, "unit"), *([] if points is None else [points])]
    series = pd.DataFrame({i: grid.columns[i].strings() for i in apart}).groupby(apart).ngroup().to_numpy()
    is_monthly &= ~np.isin(series, series[is_daily])
    names, is_other = grid.columns[parameter].strings(), ~is_daily & ~is_monthly
    is_flow = np.isin(names, [name for name in set(names) if (found := meaning(name)) and found.variable == "flow_m3"])
    names[is_other] += ": " + cells.strings()[is_other] + " statistic"
    grid = grid.with_column(parameter, Cells.of(names))
    if not is_monthly.any():
        return [grid]
    grid = replace(grid, findings=(*grid.findings, Finding("monthly_means", severity="info")))
    return [_on_every_day(grid, source, is_monthly & is_flow)]


def _on_every_day(grid: Grid, source: ReadingOptions, rows: np.ndarray) -> Grid:
    """The table with each of these rows on all the days of its month, and with every date written year first."""
    dated = date_columns(grid, source).columns
    days = combine([grid.columns[i] for i in dated], source.date_order, "mdy").times.astype("M8[D]")
    months = days.astype("M8[M]")
    rows = rows & ~np.isnat(days)
    lengths = np.where(rows, ((months + 1).astype("M8[D]") - months.astype("M8[D]")).astype(int), 1)
    limits.check_shape(int(lengths.sum()), len(grid.headers))
    copies = np.repeat(np.arange(len(grid)), lengths)
    within = np.arange(len(copies)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    days = np.where(rows, months.astype("M8[D]"), days)[copies] + within
    return grid.in_order(copies).with_column(dated[0], Cells.of(days.astype(str).astype(object)), role="date")
