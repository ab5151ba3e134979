"""From a table's cells to numbers in time: their dates, and the long format made wide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.sources import DateOrder, ReadingOptions
from sk_dss.findings import Finding
from sk_dss.intake.tables import headers, limits
from sk_dss.intake.tables.cells import Mask, Numbers
from sk_dss.intake.tables.date_columns import closes_intervals, date_columns, no_dates_error
from sk_dss.intake.tables.date_order import Times
from sk_dss.intake.tables.dates import Stamps, are_possible, combine
from sk_dss.intake.tables.grid import Grid, first_with_role
from sk_dss.intake.tables.headings import Heading, read_column
from sk_dss.intake.tables.layouts import arranged
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.plausibility import EFFLUENT_BY_NAME, looks_treated, unsided
from sk_dss.intake.tables.points import point_column, refuse_mixed_rows
from sk_dss.intake.tables.units import split_unit
from sk_dss.serial import to_json

_LONGEST_DAY = np.timedelta64(25, "h")


@dataclass(frozen=True)
class Origin:
    """The ``dated`` columns of a table that was read as it stands, and in the long format the one with each ``value``.

    Its times ``may_close`` their intervals: they do whenever its last row is at midnight.
    """

    dated: Sequence[int]
    value: int | None
    may_close: bool


@dataclass(frozen=True)
class Readings:
    """Columns of numbers that share their times. A column that gave none is None.

    ``starts`` are the first days of periods that end at the times. ``places`` are their rows in a table that has others
    too. There is no ``origin`` if the table had to be rearranged, or has rows without a date.
    """

    side: str
    stamps: Stamps
    headings: Sequence[Heading]
    columns: Sequence[Numbers | None]
    starts: Times | None = None
    places: NDArray[np.intp] | None = None
    origin: Origin | None = None

    @property
    def name(self) -> str:
        """What tells this series from the others of its shape."""
        return str(self.headings[0].identity)

    def rows(self) -> NDArray[np.intp]:
        """Its rows in its table."""
        return np.arange(len(self.stamps.times)) if self.places is None else self.places

    @property
    def shape(self) -> str:
        """What tables that continue one another have in common."""
        if not self.headings[0].position:
            return f"long {self.side}"
        return to_json([self.side, *((heading.header, heading.unit) for heading in self.headings)]).decode()


def read_readings(grid: Grid, source: ReadingOptions, usual: DateOrder | None) -> tuple[list[Readings], list[Finding]]:
    """A table's dated numbers, whatever its layout. Rows without a date, such as totals, are left out."""
    read = [_read_arranged(each, source, usual, _is_same(each, grid)) for each in arranged(grid, source)]
    return [each for own, _ in read for each in own], list(dict.fromkeys(each for _, own in read for each in own))


def _is_same(grid: Grid, written: Grid) -> bool:
    return grid.columns is written.columns and grid.headers == written.headers and not grid.roles


def _read_arranged(
    grid: Grid, source: ReadingOptions, usual: DateOrder | None, is_as_written: bool
) -> tuple[list[Readings], list[Finding]]:
    stamps, starts, dated = _times(grid, source, usual)
    valid = are_possible(stamps.times)
    if not valid.any():
        example = next((word for word in grid.columns[dated[0]].strings() if word), "")
        problem = f"the column '{grid.label(dated[0])}' holds no dates from 1950 on (it starts with '{example[:40]}')."
        raise no_dates_error(grid, problem, tuple(dated))
    findings = list(grid.findings)
    if stamps.swapped:
        findings.append(Finding("dates_swapped", {"column": grid.label(dated[0]), "rows": stamps.swapped}))
    if not valid.all():
        findings += _undated(grid, dated, ~valid)
        grid, stamps, starts = grid.take(valid), stamps.take(valid), None if starts is None else starts[valid]
    side = max(headers.side(str(name)) for name in (grid.sheet, *source.where.values()))
    whole = Readings(side, stamps, (), (), starts)
    named, value = first_with_role(grid, source, "parameter", dated), first_with_role(grid, source, "value", dated)
    if is_as_written and valid.all():
        origin = Origin(dated, value[0] if named and value else None, _may_close(stamps.times, source))
        whole = replace(whole, origin=origin)
    if named and value:
        readings = _from_long(grid, source, whole, named, value[0], dated)
    else:
        readings = [_from_wide(grid, source, whole, dated)]
    if not side and _is_about_effluent(grid, source, readings):
        return [replace(each, side="out") for each in readings], [*findings, Finding("read_as_effluent", {}, "info")]
    return readings, findings


def _times(grid: Grid, source: ReadingOptions, usual: DateOrder | None) -> tuple[Stamps, Times | None, list[int]]:
    """Each row's time, the first day of its period if periods are longer than a day, and the columns that say so."""
    when = date_columns(grid, source)
    stamps = combine([grid.columns[index] for index in when.columns], source.date_order, usual)
    if not when.start:
        is_headed_end = "stamp" not in source.model_fields_set and closes_intervals(grid, when)
        close = stamps.close or is_headed_end or _fill_whole_days(stamps.times, source)
        return replace(stamps, close=close), None, when.columns
    begun = combine([grid.columns[index] for index in when.start], source.date_order, stamps.order or usual)
    if (stamps.times - begun.times > _LONGEST_DAY).any():
        return stamps, begun.times, when.columns + when.start
    return replace(begun, order=begun.order or stamps.order), None, when.columns + when.start


def _fill_whole_days(times: Times, source: ReadingOptions) -> bool:
    """Whether a log begins one interval after midnight and ends at midnight, as whole days of closing times do."""
    return len(times) >= 24 and _may_close(times, source) and bool(times[2] < times[-1]) and is_midnight(times[-1])


def _may_close(times: Times, source: ReadingOptions) -> bool:
    """Whether a log begins one interval after midnight, and the definition does not say what its times stand for."""
    if "stamp" in source.model_fields_set or len(times) < 3 or not times[0] < times[1] < times[2]:
        return False
    step = times[1] - times[0]
    return bool(step <= np.timedelta64(1, "h") and times[2] - times[1] == step) and is_midnight(times[0] - step)


def is_midnight(time: np.datetime64) -> bool:
    """Whether a time is that at which a day begins."""
    return bool(time == time.astype("M8[D]"))


def _from_wide(grid: Grid, source: ReadingOptions, whole: Readings, dated: Sequence[int]) -> Readings:
    refuse_mixed_rows(grid, source, whole.stamps.times.view(np.int64), dated)
    width = len(grid.columns)
    while any(grid.headers) and not grid.headers[width - 1] and not grid.columns[width - 1].filled().any():
        width -= 1  # what a footnote or a last delimiter added
    headings, columns = zip(*(read_column(grid, index, index in dated) for index in range(width)), strict=True)
    return replace(whole, headings=headings, columns=columns)


def is_titled_effluent(grid: Grid) -> bool:
    """Whether a table's title, sheet or file speaks of the effluent alone."""
    titles = [cell for row in grid.above for cell in row if cell and cell not in " ".join(grid.headers)]
    texts = (" ".join(titles), grid.sheet, PurePath(grid.file).stem)
    return next(filter(None, map(headers.sides_mentioned, texts)), None) == {"out"}


def _is_about_effluent(grid: Grid, source: ReadingOptions, readings: Sequence[Readings]) -> bool:
    """Whether a table is titled as the effluent's, and its results with no side bear that out."""
    if not is_titled_effluent(grid):
        return False
    columns = [pair for each in readings for pair in zip(each.headings, each.columns, strict=True)]
    bare = unsided([heading for heading, _ in columns], source)
    meanings = [found for heading, _ in columns if (found := headers.meaning(heading.header))]
    if any("_in_" in found.variable and not found.lacks_side for found in meanings):
        return False
    results = {name: numbers.values for index, name in bare.items() if (numbers := columns[index][1])}
    return bool(results) and looks_treated(results, EFFLUENT_BY_NAME) is not False


def _undated(grid: Grid, dated: Sequence[int], rows: Mask) -> list[Finding]:
    """A finding about the rows that seem to be data, but have no possible date."""
    rest = grid.take(rows)
    labels = rest.columns[dated[0]].strings()
    others = [cells for i, cells in enumerate(rest.columns) if i not in dated]
    figures = np.any(
        [
            ~np.isnan(cells.numbers) | cells.spread([bool(parse_number(w)) for w in cells.words], False)
            for cells in others
        ],
        axis=0,
    )
    labelled = np.array([label[:3].isalpha() and not label[-1].isdigit() for label in labels])
    if not (lost := labels[figures & ~labelled]).size:
        return []
    return [Finding("row_without_date", {"example": lost[0][:40], "rows": lost.size})]


def _from_long(
    grid: Grid, source: ReadingOptions, whole: Readings, named: list[int], value: int, dated: Sequence[int]
) -> list[Readings]:
    """A column for each parameter and unit. A column that says influent or effluent is part of the parameter."""
    if not source.references("parameter") and (point := point_column(grid, [*named, *dated])) is not None:
        named = [point, *named]
    unit = first_with_role(grid, source, "unit")
    keys = pd.DataFrame({i: grid.columns[i].strings() for i in named + unit}, dtype=object)
    groups = keys.groupby(list(keys), sort=False)
    limits.check(groups.ngroups, limits.COLUMNS, "parameters")
    times = whole.stamps.times.view(np.int64) + groups.ngroup().to_numpy()
    refuse_mixed_rows(grid, source, times, [*dated, *named, *unit, value], named)
    values = Grid([grid.headers[value]], [grid.units[value]], [grid.columns[value]], grid.decimal_mark)
    readings = []
    for key, rows in groups.indices.items():
        words = key if isinstance(key, tuple) else (key,)
        header = " ".join(" ".join(words[: len(named)]).split())
        own = (words[-1] if unit else None) or split_unit(header)[1] or grid.unit(value)
        column = replace(values, headers=[header], units=[own], columns=[values.columns[0].take(rows)])
        heading, numbers = read_column(column, 0)
        starts = None if whole.starts is None else whole.starts[rows]
        series = replace(whole, stamps=whole.stamps.take(rows), starts=starts, places=rows)
        readings.append(replace(series, headings=[replace(heading, position=0)], columns=[numbers]))
    return readings
