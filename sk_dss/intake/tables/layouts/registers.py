"""An electricity meter's registers: what was bought and what was exported, each perhaps split by tariff."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import Finding
from sk_dss.glossary import VARIABLES, plain
from sk_dss.intake.tables.cells import Cells, Floats, Numbers, numbers_or_problem
from sk_dss.intake.tables.date_columns import date_columns
from sk_dss.intake.tables.grid import Grid, find, is_long, names_a_variable, variable_references, with_role
from sk_dss.intake.tables.headers import ideas_of, meaning, register_words, roles
from sk_dss.intake.tables.headings import read_column, unread_finding
from sk_dss.intake.tables.units import conversion, expression, is_electric, split_unit

_BOUGHT, _EXPORTED, _USED = "Electricity bought", "Electricity exported", "Electricity"
_GENERATED = "Electricity generated"
_AT_THE_GRID = {_USED: _BOUGHT, _GENERATED: _EXPORTED}
"""A supplier's meter sees only the grid, so its "Consumption" was bought and its "Generation" was exported."""
_DIRECTIONS = {"bought": _BOUGHT, "exported": _EXPORTED, "used": _USED, "generated": _GENERATED}
_OBIS = re.compile(r"(?:1-\d+:)?([12])\.(?:8|29)\.(\d)(?:\*\d+)?")  # IEC 62056-61: 1.8.0 is all that was imported
_NO_ACTIVE_ENERGY = re.compile(r"react|blind|induct|capacit|va(?:r|h|\b)|demand|total|net|^[kq]\d$", re.IGNORECASE)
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
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=feed).(?=in)|(?<=surplus) ", "", name))
    kinds = {register_words().get(word) or ("part" if re.fullmatch(r"[a-z]?\d", word) else word) for word in words}
    ideas = {idea for word in kinds - {"tariff", "part", "neutral"} for idea in ideas_of(word) or [word]}
    directions = sorted(ideas & {"bought", "exported"}) or sorted(ideas & {"used", "generated"})
    if len(directions) > 1 or ideas - {*_DIRECTIONS, "energy", "filler"}:
        return None
    # "Energy 1" may be any meter, and "P1" a pump.
    total = _DIRECTIONS[directions[0]] if directions else _BOUGHT
    if "tariff" in kinds or (directions and total in (_BOUGHT, _EXPORTED)):
        return _Register(total, bool(kinds & {"tariff", "part"}))
    return _Register(total, False) if directions and "part" not in kinds else None


def _is_a_suppliers(grid: Grid, source: ReadingOptions, totals: set[str]) -> bool:
    """Whether the registers are those of the meter at the grid: with an account, or an export but no generation."""
    if source.columns.keys() & {"energy_kwh", "energy_generated_kwh"} or _BOUGHT in totals:
        return False
    keys = [*grid.headers, *(cell for row in grid.above for cell in row[:1])]
    has_account = any("account" in roles(key) for key in keys)
    return totals == {_USED, _EXPORTED} or (has_account and totals <= {_USED, _GENERATED})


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
    if _is_a_suppliers(grid, source, {each.total for each in registers if each}):
        registers = [each and each._replace(total=_AT_THE_GRID.get(each.total, each.total)) for each in registers]
    if any(each and each.is_part for each in registers):
        grid = _noting_others(grid, [word for word, each in zip(cells.words, registers, strict=True) if not each])
    names = [_named(word, each) for word, each in zip(cells.words, registers, strict=True)]
    grid = grid.with_column(column, Cells.of(cells.spread(names, "", object)))
    is_part = cells.spread([bool(each and each.is_part) for each in registers], False)
    grid, scales = _in_one_unit(grid, source)
    when = date_columns(grid, source)
    apart = (i for role in ("parameter", "unit", "plant", "meter", "account") for i in with_role(grid, source, role))
    keys = pd.DataFrame({i: grid.columns[i].strings() for i in {*when.columns, *when.start, *apart, column}})
    # The hour that comes twice when clocks go back has each register twice.
    keys["repeat"] = keys.assign(register=cells.codes).groupby([*keys, "register"], sort=False).cumcount()
    groups = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    values = np.where(np.isnan(numbers.values) & _says_nothing_used(grid), 0, numbers.values * scales)
    has_whole = np.bincount(groups, ~is_part & ~np.isnan(values)) > 0
    counts = is_part != has_whole[groups]
    totals = np.bincount(groups, np.where(counts, values, 0))
    totals[np.bincount(groups, counts) == 0] = np.nan
    firsts = np.unique(groups, return_index=True)[1]
    if numbers.unread is not None:
        unread = unread_finding(grid.label(value), grid.columns[value], numbers.unread)
        grid = replace(grid, findings=(*grid.findings, unread))
    return [grid.take(firsts).with_column(value, Cells.of(totals), unit=numbers.unit)]


def _noting_others(grid: Grid, names: list[str]) -> Grid:
    """The table with a finding about the names that are in no sum, although they may be registers too."""
    unknown = [name for name in names if name.strip() and not meaning(name) and not _NO_ACTIVE_ENERGY.search(name)]
    finding = Finding("registers_left_out", {"columns": unknown[:10]})
    return replace(grid, findings=(*grid.findings, finding)) if unknown else grid


def _in_one_unit(grid: Grid, source: ReadingOptions) -> tuple[Grid, Floats | float]:
    """The table with kWh for all its units of energy if it has several, and the factor for each row's value."""
    for index in with_role(grid, source, "unit")[:1]:
        cells = grid.columns[index]
        energies = {word for word in cells.words if is_electric(word, or_power=False)}
        if len(set(map(expression, energies))) > 1:
            scales = {word: found.scale for word in energies if (found := conversion(word, VARIABLES["energy_kwh"]))}
            in_kwh = replace(cells, words=["kWh" if word in scales else word for word in cells.words])
            return grid.with_column(index, in_kwh), cells.spread([scales.get(word, 1.0) for word in cells.words], 1.0)
    return grid, 1.0


def _named(word: str, register: _Register | None) -> str:
    unit = split_unit(word)[1]
    return word if register is None else f"{register.total} ({unit})" if unit else register.total


def _register_and_value(grid: Grid, source: ReadingOptions) -> tuple[int, int] | None:
    """The column that names registers, and the one with their values, if the table has nothing else to give."""
    measured = [i for i, header in enumerate(grid.headers) if meaning(header) and "quantity" not in roles(header)]
    values = with_role(grid, source, "value") or with_role(grid, source, "quantity") or measured
    if not values or set(measured) - {values[0]} or names_a_variable(grid, source, values[0]):
        return None
    candidates = with_role(grid, source, "parameter") if is_long(grid, source) else range(len(grid.headers))
    found = next((index for index in candidates if _names_registers(grid, source, index, values[0])), None)
    return None if found is None else (found, values[0])


def _names_registers(grid: Grid, source: ReadingOptions, index: int, value: int) -> bool:
    """Whether a column names an electricity meter's registers, which the definition does not pick from by itself."""
    words = grid.columns[index].words
    registers = {word: each for word in words if (each := _register(word))} if len(words) <= _MOST_REGISTERS else {}
    if not registers or any(find(words, each) for each in variable_references(source) if isinstance(each, str)):
        return False
    totals = {each.total for each in registers.values()}
    if len(registers) == len(words) and _is_a_suppliers(grid, source, totals):
        return True
    if is_long(grid, source) and all(map(meaning, registers)):
        return False  # they are ordinary parameters
    return _EXPORTED in totals or any(map(is_electric, _stated_units(grid, source, list(registers), value)))


def _stated_units(grid: Grid, source: ReadingOptions, registers: list[str], value: int) -> list[str | None]:
    in_rows = [word for index in with_role(grid, source, "unit") for word in grid.columns[index].words[:20]]
    return [grid.unit(value), *(split_unit(word)[1] for word in registers), *in_rows]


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
        own = {i: each for i, each in found.items() if each.total == total}
        if not any(names_a_variable(grid, source, i) for i in own):
            grid = _with_total(grid, total, _making_up_the_whole(grid, own))
    return [grid]


def _making_up_the_whole(grid: Grid, registers: dict[int, _Register]) -> list[int]:
    """Which of one direction's columns give its total; none if a header says so already, or if a part is lacking."""
    if wholes := [index for index, each in registers.items() if not each.is_part]:
        return wholes if len(wholes) == 1 and not meaning(grid.headers[wholes[0]]) else []
    is_numbered = any(re.search(r"\d", grid.headers[index]) for index in registers)  # "Import 1" may be the only one
    return list(registers) if len(registers) > 1 or is_numbered else []


def _with_total(grid: Grid, total: str, parts: list[int]) -> Grid:
    """The table with the sum of these columns, if they are numbers in one unit of energy."""
    units = {grid.unit(i) or ("kWh" if _OBIS.fullmatch(grid.headers[i]) else None) for i in parts}
    if len(units) != 1 or not is_electric(unit := units.pop(), or_power=False):
        return grid
    read = [read_column(grid, index)[1] for index in parts]
    values = [numbers.values for numbers in read if numbers]
    if len(values) < len(parts):
        return grid
    if len(parts) > 1:
        others = (header for i, header in enumerate(grid.headers) if grid.unit(i) == unit and not _register(header))
        grid = _noting_others(grid, [header for header in others if not header.endswith(" register")])
    headers = [f"{header} register" if i in parts else header for i, header in enumerate(grid.headers)]
    return replace(grid, headers=headers).plus(total, Cells.of(_total(np.array(values))), unit)


def _total(registers: Floats) -> Floats:
    """The sum, which lacks what any register lacks, unless each row is meant to have just one of them."""
    filled = np.count_nonzero(~np.isnan(registers), axis=0)
    take_turns = np.count_nonzero(filled > 1) < np.count_nonzero(filled) / 10
    return np.asarray(
        np.where(filled > 0, np.nansum(registers, axis=0), np.nan) if take_turns else registers.sum(axis=0)
    )


def _as_the_supplier_means(grid: Grid, source: ReadingOptions) -> Grid:
    """The table with a supplier's columns of consumption and generation under the names of what they are."""
    known = {i: _register(header) for i, header in enumerate(grid.headers) if meaning(header)}
    totals = {i: each.total for i, each in known.items() if each and not names_a_variable(grid, source, i)}
    if len(totals) != len(known) or len(totals) != 2 or not _is_a_suppliers(grid, source, set(totals.values())):
        return grid
    headers = [_AT_THE_GRID.get(totals.get(i, ""), header) for i, header in enumerate(grid.headers)]
    return replace(grid, headers=headers, units=[grid.unit(i) for i in range(len(headers))])
