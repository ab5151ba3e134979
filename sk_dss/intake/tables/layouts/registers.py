"""An electricity meter's registers: what was bought and what was exported, each perhaps split by tariff."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.glossary import plain
from sk_dss.intake.tables.cells import Cells, Floats, Numbers, numbers_or_problem
from sk_dss.intake.tables.date_columns import date_columns
from sk_dss.intake.tables.grid import Grid, find, is_long, names_a_variable, variable_references, with_role
from sk_dss.intake.tables.headers import ideas_of, meaning, register_words, roles
from sk_dss.intake.tables.units import is_electric, split_unit

_BOUGHT, _EXPORTED, _USED = "Electricity bought", "Electricity exported", "Electricity"
_DIRECTIONS = {"bought": _BOUGHT, "exported": _EXPORTED, "used": _USED}
_OBIS = re.compile(r"(?:1-\d+:)?([12])\.(?:8|29)\.(\d)(?:\*\d+)?")  # IEC 62056-61: 1.8.0 is all that was imported
_MOST_REGISTERS = 200


class _Register(NamedTuple):
    """The header that a register's total gets, and whether the register is only one part of that."""

    total: str
    is_part: bool


@lru_cache(maxsize=1024)
def _register(name: str) -> _Register | None:
    """What a name such as "Afname Nacht", "Off-peak" or "1.8.1" stands for; None if any of its words is unknown."""
    name = plain(split_unit(name)[0]).strip()
    if code := _OBIS.fullmatch(name):
        return _Register(_BOUGHT if code[1] == "1" else _EXPORTED, code[2] != "0")
    if re.fullmatch(r"[eb]\d", name):
        return _Register(_BOUGHT if name[0] == "e" else _EXPORTED, True)
    words = re.findall(r"[^\W_]+", re.sub(r"feed.in", "feedin", name))
    kinds = {register_words().get(word) or ("part" if re.fullmatch(r"[a-z]?\d", word) else word) for word in words}
    ideas = {idea for word in kinds - {"tariff", "part", "neutral"} for idea in ideas_of(word) or [word]}
    directions = sorted(ideas & {"bought", "exported"}) or sorted(ideas & {"used"})
    if len(directions) > 1 or ideas - {*_DIRECTIONS, "energy", "filler"}:
        return None
    # "Energy 1" may be any meter, and "P1" a pump.
    if "tariff" in kinds or (directions and directions != ["used"]):
        return _Register(_DIRECTIONS[directions[0]] if directions else _BOUGHT, bool(kinds & {"tariff", "part"}))
    return _Register(_USED, False) if directions and "part" not in kinds else None


def summed_down(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table with a row for each time and register, with a row for each time and direction instead."""
    if (found := _register_and_value(grid, source)) is None:
        return [grid]
    column, value = found
    numbers = numbers_or_problem(grid.columns[value], grid.mark_for(value), grid.label(value))
    grid = grid.with_role("parameter", column).with_role("value", value)
    if not isinstance(numbers, Numbers):
        return [grid]  # reading it will say what is wrong
    cells = grid.columns[column]
    registers = [_register(word) for word in cells.words]
    names = [_named(word, each) for word, each in zip(cells.words, registers, strict=True)]
    grid = grid.with_column(column, Cells.of(cells.spread(names, "", object)))
    is_part = cells.spread([bool(each and each.is_part) for each in registers], False)
    when = date_columns(grid, source)
    apart = (i for role in ("parameter", "unit", "plant", "meter") for i in with_role(grid, source, role))
    keys = pd.DataFrame({i: grid.columns[i].strings() for i in {*when.columns, *when.start, *apart, column}})
    # The hour that comes twice when clocks go back has each register twice.
    keys["repeat"] = keys.assign(register=cells.codes).groupby([*keys, "register"], sort=False).cumcount()
    groups = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    values = np.where(np.isnan(numbers.values) & _says_nothing_used(grid), 0, numbers.values)
    has_whole = np.bincount(groups, ~is_part & ~np.isnan(values)) > 0
    counts = is_part != has_whole[groups]
    totals = np.bincount(groups, np.where(counts, values, 0))
    totals[np.bincount(groups, counts) == 0] = np.nan
    firsts = np.unique(groups, return_index=True)[1]
    if len(firsts) == len(grid) and numbers.unread is not None:
        return [grid]  # nothing is summed, and the words among the numbers are still to be reported
    return [grid.take(firsts).with_column(value, Cells.of(totals), unit=numbers.unit)]


def _named(word: str, register: _Register | None) -> str:
    unit = split_unit(word)[1]
    return word if register is None else f"{register.total} ({unit})" if unit else register.total


def _register_and_value(grid: Grid, source: ReadingOptions) -> tuple[int, int] | None:
    """The column that names registers, and the one with their values, if the table has nothing else to give."""
    measured = [i for i, header in enumerate(grid.headers) if meaning(header) and "quantity" not in roles(header)]
    values = with_role(grid, source, "value") or with_role(grid, source, "quantity") or measured
    if not values or set(measured) - {values[0]} or names_a_variable(grid, source, values[0]):
        return None
    for index, cells in enumerate(grid.columns):
        words = [word for word in cells.words if _register(word)] if len(cells.words) <= _MOST_REGISTERS else []
        if not words or any(find(cells.words, each) for each in variable_references(source) if isinstance(each, str)):
            continue
        if is_long(grid, source) and index in with_role(grid, source, "parameter") and all(map(meaning, words)):
            return None
        units = [grid.unit(values[0]), *(split_unit(word)[1] for word in words)]
        units += [word for i in with_role(grid, source, "unit") for word in grid.columns[i].words[:20]]
        is_directed = any(register.total == _EXPORTED for word in words if (register := _register(word)))
        is_parameter = not is_long(grid, source) or index in with_role(grid, source, "parameter")
        if (is_directed or any(map(is_electric, units))) and is_parameter:
            return index, values[0]
    return None


def _says_nothing_used(grid: Grid) -> np.ndarray:
    """The rows whose status says that their blank is a zero."""
    found = np.zeros(len(grid), bool)
    for cells in (cells for cells in grid.columns if 0 < len(cells.words) <= _MOST_REGISTERS):
        found |= cells.spread(["nothing_used" in roles(word) for word in cells.words], False)
    return found


def summed_across(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table with a column for each register, with one more for each direction's total."""
    if is_long(grid, source):
        return [grid]
    grid = _as_the_supplier_means(grid, source)
    found = {i: each for i, header in enumerate(grid.headers) if (each := _register(header))}
    for total in dict.fromkeys(each.total for each in found.values()):
        own = [i for i, each in found.items() if each.total == total]
        unit = grid.unit(own[0]) or ("kWh" if _OBIS.fullmatch(grid.headers[own[0]]) else None)
        wholes = [i for i in own if not found[i].is_part]
        parts = wholes or own
        if any(names_a_variable(grid, source, i) for i in own) or any(meaning(grid.headers[i]) for i in wholes):
            continue
        is_whole = len(parts) == 1 if wholes else len(parts) > 1 or bool(re.search(r"\d", grid.headers[own[0]]))
        if is_whole and is_electric(unit, or_power=False) and len({grid.unit(i) for i in parts}) == 1:
            read = [numbers_or_problem(grid.columns[i], grid.mark_for(i), grid.label(i)) for i in parts]
            if all(isinstance(each, Numbers) for each in read):
                values = _total(np.array([each.values for each in read if isinstance(each, Numbers)]))
                headers = [f"{header} register" if i in parts else header for i, header in enumerate(grid.headers)]
                grid = replace(grid, headers=headers).plus(total, Cells.of(values), unit)
    return [grid]


def _total(registers: Floats) -> Floats:
    """The sum, which lacks what any register lacks, unless each row is meant to have just one of them."""
    filled = np.count_nonzero(~np.isnan(registers), axis=0)
    take_turns = np.count_nonzero(filled > 1) < np.count_nonzero(filled) / 10
    return np.asarray(
        np.where(filled > 0, np.nansum(registers, axis=0), np.nan) if take_turns else registers.sum(axis=0)
    )


def _as_the_supplier_means(grid: Grid, source: ReadingOptions) -> Grid:
    """A supplier's meter sees only the grid, so its "Consumption" was bought and its "Generation" was exported."""
    names = [found.variable if (found := meaning(header)) else None for header in grid.headers]
    renamed = {"energy_kwh": _BOUGHT, "energy_generated_kwh": _EXPORTED}
    keys = [*grid.headers, *(cell for row in grid.above for cell in row[:1])]
    if set(names) - {None} != renamed.keys() or source.columns or not any("meter" in roles(key) for key in keys):
        return grid
    headers = [renamed.get(name or "", header) for name, header in zip(names, grid.headers, strict=True)]
    return replace(grid, headers=headers, units=[grid.unit(i) for i in range(len(headers))])
