"""Tables that say elsewhere than in a column's header what it holds: in another column, or above the table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.glossary import lookup
from sk_dss.intake.tables.grid import Grid, find, is_long, names_a_variable, variable_references, with_role
from sk_dss.intake.tables.headers import meaning, roles, side, squeezed
from sk_dss.intake.tables.points import point_column
from sk_dss.intake.tables.selection import name_key
from sk_dss.intake.tables.snippets import columns_hint
from sk_dss.intake.tables.units import conversion, expression, is_unit

_MOST_WORDS = 2_000


def named_by_one_row(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A column that the definition names by one row of its header, such as a tag below a title, under that name."""
    headers = list(grid.headers)
    names = {each for entries in source.columns.values() for entry in entries for each in entry.column}
    for name in sorted(each for each in names if isinstance(each, str) and not find(grid.headers, each)):
        found = {i for row in grid.above[-4:] for i, cell in enumerate(row) if squeezed(cell) == squeezed(name) != ""}
        if len(found) == 1 and not grid.roles and not names_a_variable(grid, source, index := found.pop()):
            headers[index] = name
    if headers == list(grid.headers):
        return [grid]
    return [replace(grid, headers=headers, units=[grid.unit(i) for i in range(len(headers))])]


def with_parameter_column(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """The long format, where the column of parameters has an unusual header, or that of their values has."""
    if is_long(grid, source):
        return [grid]
    values = with_role(grid, source, "value") or with_role(grid, source, "quantity")
    if source.references("parameter"):
        values = values or grid.numeric_columns()
        values = [index for index in values if index not in with_role(grid, source, "parameter")]
        if len(values) > 1 and not variable_references(source):
            likeliest = sorted(values, key=lambda i: -len(set(grid.columns[i].strings())))[:4]
            hint = columns_hint("value", [grid.reference(index) for index in likeliest])
            raise DataError(
                "no column is known to hold the parameters' values.", hint, list(map(grid.sample, likeliest))
            )
        return [grid.with_role("value", values[0]) if len(values) == 1 else grid]
    if not values or names_a_variable(grid, source, values[0]):
        return [grid]
    if any(meaning(header) for i, header in enumerate(grid.headers) if i != values[0]):
        return [grid]
    units = with_role(grid, source, "unit")
    known = {i: 0 if i in units else _known_parameters(cells.words) for i, cells in enumerate(grid.columns)}
    best = max(known, key=known.__getitem__)
    if not known[best] or np.mean(grid.columns[best].filled()) < 0.9:
        return [grid]
    return [grid.with_role("parameter", best).with_role("value", values[0])]


def _known_parameters(words: Sequence[str]) -> int:
    """How many of a column's words name a variable; none if they are all sampling points or units."""
    words = [word for word in words if not word[:1].isdigit()] if len(words) <= _MOST_WORDS else []
    return sum(bool(meaning(word)) for word in words) if not all(side(w) or is_unit(w) for w in words) else 0


def with_one_spelling(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """The table with each unit and parameter in its most frequent spelling, so that "kWh" and "KWH" are one series."""
    for role in ("unit", "parameter") if len(grid.headers) > 2 else ():
        for index in with_role(grid, source, role):
            cells = grid.columns[index]
            keys = [name_key(word).rstrip(".") for word in cells.words] if len(cells.words) <= _MOST_WORDS else []
            if len(set(keys)) < len(keys):
                by_frequency = np.argsort(
                    np.bincount(cells.codes[cells.codes >= 0], minlength=len(keys)), kind="stable"
                )
                usual = {keys[i]: cells.words[i] for i in by_frequency}
                grid = grid.with_column(index, replace(cells, words=[usual[key] for key in keys]))
    return [grid]


def with_preamble_unit(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """The table with the unit that is stated above it, for each column that the unit fits."""
    if unit := _preamble_unit(grid.above):
        units = [own or (unit if _may_be_in(grid, i, unit) else None) for i, own in enumerate(grid.units)]
        return [replace(grid, units=units)]
    return [grid]


def by_unit_column(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table for each unit that a column of units states for the one beside it."""
    if is_long(grid, source):
        return [grid]
    grids = [grid]
    for index in with_role(grid, source, "unit")[:5]:
        words = {word.strip() for word in grid.columns[index].words} - {"", grid.headers[index]}
        beside = [i for i in (index - 1, index + 1) if i in grid.numeric_columns() and not grid.unit(i)]
        beside = [grid.roles["value"]] if "value" in grid.roles else beside
        if beside and 0 < len(words) <= 5 and all(map(is_unit, words)):
            grids = [part for each in grids for part in _by_unit(each, index, beside[0], sorted(words))]
    return grids


def _by_unit(grid: Grid, index: int, measured: int, units: list[str]) -> list[Grid]:
    """A table for each unit. Rows that state none go with the first."""
    stated = grid.columns[index].strings()
    stated[~np.isin(stated, units)] = units[0]
    return [
        replace(grid, units=[unit if i == measured else own for i, own in enumerate(grid.units)]).take(stated == unit)
        for unit in units
    ]


def _preamble_unit(rows: Sequence[Sequence[str]]) -> str | None:
    """The unit that stands beside or below a key such as "UOM", or after it in one cell."""
    for row, below in pairwise(rows):
        for index, cell in enumerate(row):
            key, _, rest = cell.partition(":")
            if key and "unit" in roles(key):
                stated = (rest.strip(), *row[index + 1 : index + 2], *below[index : index + 1])
                is_row_of_units = sum(map(is_unit, filter(None, row))) > 1
                if not is_row_of_units and (unit := next(filter(expression, stated), None)):
                    return unit
    return None


def _may_be_in(grid: Grid, index: int, unit: str) -> bool:
    """Whether a column states no unit, and holds either mere values or a variable that the unit fits."""
    header = grid.headers[index]
    found = meaning(header)
    variable = lookup(found.variable) if found and not found.exact else None
    fits = roles(header) & {"value", "quantity"} or (variable and variable.unit and conversion(unit, variable))
    return bool(fits) and not grid.unit(index)


def by_sampling_point(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table whose rows are now the influent's and now the effluent's, as a table for each point."""
    if is_long(grid, source) or (index := point_column(grid, ())) is None or grid.headers[index] in source.where:
        return [grid]
    if any(names_a_variable(grid, source, i) for i in range(len(grid.headers))) and len(grid.columns[index].words) == 1:
        return [grid]
    points, measured = grid.columns[index].strings(), set(grid.numeric_columns())
    grids: list[Grid] = []
    for point in dict.fromkeys(points):
        headers = [_at(point, header) if i in measured else header for i, header in enumerate(grid.headers)]
        grids.append(replace(grid, headers=headers, findings=() if grids else grid.findings).take(points == point))
    return grids


def _at(point: str, header: str) -> str:
    """A header with its sampling point, unless it means the same at any, as that of the electricity does."""
    is_anywhere = side(point) and meaning(header) and not meaning(f"{point} {header}")
    return header if is_anywhere or roles(header) - {"quantity"} else f"{point} {header}".strip()
