"""Tables with a column for each date."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.intake.tables.cells import Cells
from sk_dss.intake.tables.date_words import is_date
from sk_dss.intake.tables.dates import SERIALS
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.headers import meaning, roles, side
from sk_dss.intake.tables.units import is_unit


def down(grid: Grid) -> Grid:
    """A table with a column for each date, or for each day of a month, in the long format."""
    if grid.has_dates:
        return grid
    head = [*grid.above, *(grid.row(i) for i in range(min(3, len(grid))))]
    for position, row in enumerate(head):
        if (dated := _dated_cells(row)) and (body := _rows_after(grid, position - len(grid.above))):
            named = [i for i in range(dated[0]) if body.columns[i].words]
            if named and not any(is_date(word) for word in body.columns[dated[-1]].words[:5]):
                labels = _labels(body, row, named, dated)
                long = labels.stacked([body.columns[i] for i in dated])
                dates = Cells.of(
                    np.array([float(row[i]) if row[i].isdecimal() else row[i] for i in dated], object)
                ).take(np.repeat(range(len(dated)), len(body)))
                long = replace(long, above=head[: position + 1]).plus("Date", dates, role="date")
                return long.take(long.columns[long.roles["parameter"]].filled())
    return grid


def _dated_cells(row: Sequence[str]) -> list[int]:
    """Where a row has three dates or more side by side, a month's day numbers, or a spreadsheet's count of days."""
    dated = [i for i, cell in enumerate(row) if is_date(cell)]
    if len(dated) >= 3 and dated[2] == dated[0] + 2:
        return dated
    numbered = [i for i, cell in enumerate(row) if cell.isdecimal()]
    days = [int(row[i][:9]) for i in numbered]
    if len(days) < 7 or set(np.diff(days)) != {1}:
        return []
    return numbered if (days[0] == 1 and 28 <= len(days) <= 31) or SERIALS[0] < days[0] < SERIALS[1] else []


def _rows_after(grid: Grid, row: int) -> Grid:
    return grid.take(np.arange(len(grid)) > row)


def _labels(body: Grid, header: Sequence[str], named: list[int], dated: list[int]) -> Grid:
    """The columns that say what each row is, with the roles of the parameter's and the unit's."""
    units = [i for i in named if "unit" in roles(header[i]) or _mostly_units(body.columns[i].words)][:1]
    units = units if len(named) > 1 else []
    others = [i for i in named if i not in units]
    parameter = max(reversed(others), key=lambda i: sum(bool(meaning(word)) for word in body.columns[i].words[:200]))
    words = {i: body.columns[i].strings() for i in named}
    for index in (i for i in others if i < parameter):  # a group's name stands once, as in merged cells
        words[index] = words[index][np.maximum.accumulate(np.where(words[index] != "", np.arange(len(body)), 0))]
    has_values = np.any([body.columns[i].filled() for i in dated], axis=0)
    words[parameter] = _with_sections(words[parameter], has_values)
    seen = Counter[tuple[str, ...]]()
    for row, key in enumerate(zip(*words.values(), strict=True)):
        seen[key] += 1
        if seen[key] > 1 and words[parameter][row]:  # a rival, as a second column with one header is
            words[parameter][row] += f" (row number {seen[key]})"
    given = {role: named.index(i) for role, i in zip(("parameter", "unit"), [parameter, *units], strict=False)}
    columns = [Cells.of(words[i]) for i in named]
    return replace(body, headers=[header[i] for i in named], units=[None] * len(named), columns=columns, roles=given)


def _with_sections(names: np.ndarray, has_values: np.ndarray) -> np.ndarray:
    """The rows' names, each after the "Influent" or "Effluent" that heads its section. A row with no value has none."""
    section, full = "", np.full(len(names), "", object)
    for row, name in enumerate(names):
        if has_values[row]:
            full[row] = f"{section} {name}" if name and section and meaning(f"{section} {name}") else name
        elif side(name):
            section = name
        elif name and not meaning(name):
            section = ""
    return full


def _mostly_units(words: Sequence[str]) -> bool:
    return 2 * sum(is_unit(word) and not side(word) for word in words[:200]) > len(words[:200])
