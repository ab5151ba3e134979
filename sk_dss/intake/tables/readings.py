"""From a table's cells to numbers in time: their dates, and the long format made wide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.sources import DateOrder, ReadingOptions
from sk_dss.findings import DataError, Finding, Hint
from sk_dss.intake.tables import headers
from sk_dss.intake.tables.cells import Mask, Numbers, is_text
from sk_dss.intake.tables.date_columns import NoDatesError, date_columns
from sk_dss.intake.tables.dates import Stamps, Times, combine, read_stamps
from sk_dss.intake.tables.grid import Grid, first_with_role
from sk_dss.intake.tables.headings import Heading, read_column
from sk_dss.intake.tables.number_words import parse_number
from sk_dss.intake.tables.snippets import as_inline_table, as_toml
from sk_dss.intake.tables.units import split_unit
from sk_dss.serial import to_json

EARLIEST = np.datetime64("1950-01-01")


@dataclass(frozen=True)
class Readings:
    """Columns of numbers that share their times. A column that gave none is None.

    Tables with the same ``shape`` continue one another. ``starts`` are the first days of periods that end at the times.
    """

    shape: str
    side: str
    stamps: Stamps
    headings: Sequence[Heading]
    columns: Sequence[Numbers | None]
    starts: Times | None = None


def read_readings(grid: Grid, source: ReadingOptions, usual: DateOrder | None) -> tuple[list[Readings], list[Finding]]:
    """A table's dated numbers. Rows without a date, such as totals and footnotes, are left out."""
    dated, start = date_columns(grid, source)
    stamps = combine([grid.columns[index] for index in dated], source.date_order, usual)
    starts = None
    if start is not None:
        begun = read_stamps(grid.columns[start], source.date_order, stamps.order or usual)
        dated.append(start)
        if (stamps.times - begun.times > np.timedelta64(1, "D")).any():
            starts = begun.times
        else:
            stamps = begun
    valid = stamps.times >= EARLIEST
    if not valid.any():
        example = next((word for word in grid.columns[dated[0]].strings() if word), "")
        raise NoDatesError(
            f"the column '{grid.label(dated[0])}' holds no dates from 1950 on (it starts with '{example[:40]}').",
            Hint("[source.columns]", "date", '"Day"', "Under [source.columns], name the right one, like {line}"),
        )
    findings = list(grid.findings)
    if not valid.all():
        findings += _undated(grid, dated, ~valid)
        grid, stamps, starts = grid.take(valid), _take(stamps, valid), None if starts is None else starts[valid]
    side = max(headers.side(str(name)) for name in (grid.sheet, *source.where.values()))
    readings = Readings("", side, stamps, (), (), starts)
    named, value = first_with_role(grid, source, "parameter", dated), first_with_role(grid, source, "value", dated)
    if named and value:
        return _from_long(grid, source, readings, named, value[0], dated), findings
    _refuse_mixed_plants(grid, stamps.times.view(np.int64), dated)
    width = len(grid.columns)
    while any(grid.headers) and not grid.headers[width - 1] and not grid.columns[width - 1].filled().any():
        width -= 1  # what a footnote or a last delimiter added
    headings, columns = zip(*(read_column(grid, index, index in dated) for index in range(width)), strict=True)
    shape = to_json([readings.side, *((heading.header, heading.unit) for heading in headings)]).decode()
    return [replace(readings, shape=shape, headings=headings, columns=columns)], findings


def _take(stamps: Stamps, rows: Mask | NDArray[np.intp]) -> Stamps:
    return Stamps(stamps.times[rows], None if stamps.offsets is None else stamps.offsets[rows], stamps.order)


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
    if not source.references("parameter"):
        sides = (i for i, cells in enumerate(grid.columns) if 0 < len(cells.words) < 2_000 and i not in named)
        named = [i for i in sides if all(map(headers.side, grid.columns[i].words))][:1] + named
    unit = first_with_role(grid, source, "unit")
    keys = pd.DataFrame({i: grid.columns[i].strings() for i in named + unit}, dtype=object)
    groups = keys.groupby(list(keys), sort=False)
    _refuse_mixed_plants(grid, whole.stamps.times.view(np.int64) + groups.ngroup().to_numpy(), [*dated, *named, value])
    values = Grid([grid.headers[value]], [grid.units[value]], [grid.columns[value]], grid.decimal_mark)
    readings = []
    for key, rows in groups.indices.items():
        words = key if isinstance(key, tuple) else (key,)
        header = " ".join(" ".join(words[: len(named)]).split())
        own = (words[-1] if unit else None) or split_unit(header)[1] or grid.unit(value)
        heading, numbers = read_column(
            replace(values, headers=[header], units=[own], columns=[values.columns[0].take(rows)]), 0
        )
        starts = None if whole.starts is None else whole.starts[rows]
        readings.append(
            Readings(
                f"long {whole.side}",
                whole.side,
                _take(whole.stamps, rows),
                [replace(heading, position=0)],
                [numbers],
                starts,
            )
        )
    return readings


def mostly_unnamed(names: NDArray[np.object_]) -> bool:
    """Whether several plants are named, but not on most rows, as where a name stands in merged cells."""
    return len(set(names) - {""}) > 1 and bool(np.mean(names == "") >= 0.5)


def _refuse_mixed_plants(grid: Grid, keys: NDArray[np.int64], taken: Sequence[int]) -> None:
    """Refuse a table in which times repeat because another column tells plants or sampling points apart."""
    if (keys[1:] > keys[:-1]).all() or (repeats := np.count_nonzero(np.diff(np.sort(keys)) == 0)) == 0:
        return
    for index, cells in enumerate(grid.columns):
        is_plant = bool({"plant", "name"} & headers.roles(grid.headers[index]))
        if index in taken or not (is_plant or (repeats > len(keys) / 5 and is_text(cells))):
            continue
        names = cells.strings()
        if is_plant and mostly_unnamed(names):
            raise DataError(f"the column '{grid.label(index)}' is mostly blank; write the plant's name on every row")
        if pd.DataFrame({"key": keys, "name": names}).duplicated().sum() <= repeats / 2:
            found = sorted(set(names) - {""})
            where = as_inline_table({as_toml(grid.headers[index]): found[0]})
            raise DataError(
                f"has rows for the same time under different '{grid.label(index)}' ({', '.join(found[:5])}).",
                Hint("[[source]]", "where", where, "Under [[source]], choose one: {line}"),
            )
