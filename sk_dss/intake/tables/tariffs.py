"""The price of electricity in a table with a row for each plant."""

import re
from dataclasses import replace

import numpy as np

from sk_dss.config.sources import Column, ReadingOptions
from sk_dss.findings import DataError, Finding, Hint
from sk_dss.glossary import plain
from sk_dss.intake.tables.cells import Cells, Floats, is_text, read_numbers
from sk_dss.intake.tables.grid import Grid, with_role
from sk_dss.intake.tables.headers import roles
from sk_dss.intake.tables.headings import unread_finding
from sk_dss.intake.tables.snippets import as_toml

TARIFF = "tariff_per_kwh"
_CENTS = r"(?:(?<![a-z])(?:c|ct|cts|p|pence|rp|(?:euro)?cents?)(?![a-z$])|¢)"
_CURRENCY = r"(?<![a-z])(?:eur|euros?|usd|gbp|[a-z]{3}(?=/))(?![a-z])"
_PER = r"(?:/|(?<![a-z])(?:per|pro|par|por)(?![a-z]))"
_PER_ENERGY = rf"{_PER}[\W_]*[km] ?wh"
# What may stand beside the header's own words: a year, the money, and the energy that it buys.
_BESIDE = re.compile(rf"\d{{4}}|\b(?:in|en)\b|{_CENTS}|{_CURRENCY}|{_PER_ENERGY}")


def tariff_column(grid: Grid, source: ReadingOptions) -> int | None:
    """The column that the source names, or else the one of numbers whose header says that it is the tariff."""
    if source.references(TARIFF):
        return with_role(grid, source, TARIFF)[0]
    found = [i for i, cells in enumerate(grid.columns) if _is_tariff(_heading(grid, i)) and not is_text(_bare(cells))]
    if len(found) > 1:
        first, second = (grid.label(index) for index in found[:2])
        hint = Hint("[source.columns]", TARIFF, as_toml(first), "{write}, say, {line}")
        raise DataError(f"both '{first}' and '{second}' could be the tariff.", hint)
    return found[0] if found else None


def perhaps_tariffs(grid: Grid) -> list[Finding]:
    """For a table with no known tariff, findings about the columns of something for each kWh."""
    return [
        Finding("perhaps_tariff", {"column": header, "column_toml": as_toml(header)}, "info")
        for index, header in enumerate(grid.headers)
        if re.search(_PER_ENERGY, _heading(grid, index))
    ]


def read_tariffs(grid: Grid, index: int, entry: Column) -> tuple[Floats, list[Finding]]:
    """Prices for a kWh in whole units of the currency. A factor replaces the conversion from cents or a MWh."""
    label, cells = grid.label(index), _bare(grid.columns[index])
    numbers = read_numbers(cells, grid.decimal_mark, label)
    tariffs = numbers.values * entry.factor
    if (tariffs < 0).any():
        raise DataError(f"the tariff in '{label}' cannot be below zero")
    if entry.factor == 1:
        unit = plain(entry.unit) if entry.unit else _heading(grid, index)
        tariffs /= (100 if re.search(_CENTS, unit) else 1) * (1000 if re.search("m ?wh", unit) else 1)
    return np.round(tariffs, 12), [] if numbers.unread is None else [unread_finding(label, cells, numbers.unread)]


def _heading(grid: Grid, index: int) -> str:
    return plain(grid.headers[index] + (f" ({grid.units[index]})" if grid.units[index] else ""))


def _is_tariff(heading: str) -> bool:
    named = roles(_BESIDE.sub(" ", heading))
    if re.search(_PER_ENERGY, heading):
        return bool(named & {TARIFF, "price"})
    return TARIFF in named and not re.search(_PER, heading)


def _bare(cells: Cells) -> Cells:
    """The cells without the sign that a spreadsheet's currency format adds."""
    return replace(cells, words=[word.strip().strip("€$£¥") for word in cells.words])
