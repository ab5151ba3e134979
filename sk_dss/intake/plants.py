"""Tables of several plants: with a row for each and no dates, as yearbooks give them, or with all their records."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.config.base import validate
from sk_dss.config.sources import PLANT_FIELDS, Column, Source
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import VARIABLES, lookup, plain
from sk_dss.intake import headers
from sk_dss.intake.cells import Floats, is_text
from sk_dss.intake.formats import about, read_file, read_grids
from sk_dss.intake.grid import Grid, one_column
from sk_dss.intake.matching import match_columns
from sk_dss.intake.readings import read_column, toml
from sk_dss.intake.selection import select
from sk_dss.intake.table import only_table
from sk_dss.intake.units import conversion

_YEAR_DAYS = 365
_CAPACITY = "capacity_m3_d"
_TEXTS = tuple(name for name in PLANT_FIELDS if name != _CAPACITY)
TARIFF = "tariff_per_kwh"
_TARIFF_HEADER = re.compile(
    r"(?:(?:electricity|energy|power|unit)\W*)?(?:tariff?|tarifa|tarief|strompreis|stroomprijs)(?![a-z])(?!.*m3)"
    r"|(?:electricity|energy|power)\W*price|.*(?:price|preis|precio|prix|prijs|cost|rate).*(?:/|per)[\W_]*[km]wh"
)


def read_plants(
    data: Path | pd.DataFrame, columns: Mapping[str, object] | None = None, keys: Mapping[str, object] | None = None
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """A row for each plant: ``plant``, its other fields and the glossary's variables; and what was left unread.

    ``columns`` is a mapping as in a source, and ``keys`` are its others, such as ``sheet``, ``decimal`` or ``where``.
    Totals are the year's, so a rate such as m3/d is taken for 365 days. A result below its detection limit counts
    as half of it.
    """
    source, tariff = _source(columns, keys)
    with about("the table" if isinstance(data, pd.DataFrame) else str(data)):
        grid = only_table(_grids(data, source))
        fields = {name: index for name in PLANT_FIELDS if (index := _field(grid, source, name)) is not None}
        if "plant" not in fields and "name" not in fields:
            raise DataError('has no column that names the plants. Under [source.columns], write plant = "HEADER"')
        fields = {"plant": fields.get("plant", fields.get("name", 0))} | fields
        table = pd.DataFrame(
            {name: grid.columns[i].strings() for name, i in fields.items() if name in _TEXTS}, dtype="str"
        )
        table["plant"] = table["plant"].str.normalize("NFC").str.replace("\xa0", " ")
        _check_ids(table["plant"])
        table = table.where(table != "")
        if "treatment" in table:
            table["treatment"] = table["treatment"].str.strip().str.lower().str.replace(" ", "_")
        if _CAPACITY in fields:
            table[_CAPACITY] = _capacity(grid, fields[_CAPACITY], source.columns.get(_CAPACITY, [Column()])[0])
        if (index := _tariff_column(grid, tariff)) is not None:
            fields[TARIFF], table[TARIFF] = index, _tariffs(grid, index, tariff)
        variables, unread = _variables(grid, source, list(fields.values()))
        return table.assign(**variables), (*grid.findings, *unread)


@dataclass(frozen=True)
class PlantRows:
    """One of the plants in a file of records: the ``where`` that keeps its rows, and what those say of it."""

    name: str
    where: dict[str, str]
    facts: dict[str, str]


def plants_in(path: Path, source: Source) -> list[PlantRows]:
    """The plants that a column of a file tells apart, with their region and process; none if it holds just one.

    A column that names sampling points or parameters, such as "Influent" or "COD", tells no plants apart.
    """
    with about(str(path)):
        grids = [grid for grid in _grids(path, source) if len(grid)]
        found: dict[tuple[str, ...], PlantRows] = {}
        for grid in grids:
            for each in _plants_in(grid, source):
                found.setdefault(tuple(plain(each.name).split()), each)
    return list(found.values()) if len(found) > 1 else []


def _plants_in(grid: Grid, source: Source) -> list[PlantRows]:
    index = next((i for name in ("plant", "name") if (i := _field(grid, source, name)) is not None), None)
    if index is None:
        return []
    # With the names first, the rows of totals are known by them.
    order = sorted(range(len(grid.columns)), key=lambda i: i != index)
    rows = only_table(
        [replace(grid, headers=[grid.headers[i] for i in order], columns=[grid.columns[i] for i in order])]
    )
    names = pd.Series(rows.columns[0].strings())
    distinct = [name for name in names.unique() if name]
    measured = _field(grid, source, "plant") is None and any(map(headers.meaning, distinct))
    if not source.references("plant") and (measured or any(map(headers.side, distinct))):
        return []
    described = {
        name: pd.Series(rows.columns[order.index(i)].strings()).replace("", None).groupby(names).last().dropna()
        for name in ("name", "region", "process")
        if (i := _field(grid, source, name)) not in (None, index)
    }
    return [
        PlantRows(
            name, {grid.headers[index]: name}, {key: said[name] for key, said in described.items() if name in said}
        )
        for name in distinct
    ]


def _source(columns: Mapping[str, object] | None, keys: Mapping[str, object] | None) -> tuple[Source, Column]:
    """The source, and the tariff's entry, which no source of records has."""
    mapping = dict(columns or {})
    entry = mapping.pop(TARIFF, {})
    tariff = validate(Column, entry if isinstance(entry, Mapping) else {"column": entry}, TARIFF)
    return validate(Source, {"columns": mapping, **(keys or {})}, "source"), tariff


def _grids(data: Path | pd.DataFrame, source: Source) -> list[Grid]:
    content = data if isinstance(data, pd.DataFrame) else read_file(Path(data))
    text = [*headers.role_headers(*_TEXTS), *(each for name in _TEXTS for each in source.references(name))]
    return [select(grid, source) for grid in read_grids(content, source, [*text, *source.where])]


def _tariff_column(grid: Grid, entry: Column) -> int | None:
    if entry.column:
        return one_column(grid.headers, entry.column[0])
    found = [i for i, name in enumerate(grid.headers) if _TARIFF_HEADER.match(plain(name))]
    found = [i for i in found if not is_text(grid.columns[i])]
    if len(found) > 1:
        first, second = (grid.label(index) for index in found[:2])
        raise DataError(
            f"both '{first}' and '{second}' could be the tariff. "
            f"Under [source.columns], write, say, {TARIFF} = {toml(first)}"
        )
    return found[0] if found else None


def _tariffs(grid: Grid, index: int, entry: Column) -> Floats:
    """Prices for a kWh in whole units of the currency, from those in cents or for a MWh too."""
    tariffs = grid.numbers(index).values * entry.factor
    if (tariffs < 0).any():
        raise DataError(f"the tariff in '{grid.label(index)}' cannot be below zero")
    if entry.factor != 1:
        return tariffs
    unit = plain(entry.unit or f"{grid.headers[index]} {grid.units[index] or ''}")
    cents = re.search(r"(?:(?<![a-z])(?:c|ct|cts|p|pence|rp)|cents?|¢)[\W_]*(?:/|per)", unit)
    return tariffs / (100 if cents else 1) / (1000 if "mwh" in unit else 1)


def _field(grid: Grid, source: Source, name: str) -> int | None:
    if references := source.references(name):
        return one_column(grid.headers, references[0])
    return next((i for i, header in enumerate(grid.headers) if name in headers.roles(header)), None)


def _check_ids(plants: pd.Series) -> None:
    if (plants == "").any():
        raise DataError(f"row {np.argmax(plants == '') + 1} of the data names no plant")
    if plants.duplicated().any():
        raise DataError(f"the plant '{plants[plants.duplicated()].iloc[0]}' has several rows; give each plant one")


def _capacity(grid: Grid, index: int, entry: Column) -> Floats:
    unit = entry.unit or grid.unit(index) or "m3/d"
    if (converted := conversion(unit, VARIABLES["flow_m3"])) is None:
        raise DataError(f"the capacity is in '{unit}', which cannot be converted to m3/d")
    return grid.numbers(index).values * converted.scale * entry.factor


def _variables(grid: Grid, source: Source, taken: Sequence[int]) -> tuple[dict[str, Floats], list[Finding]]:
    for name, entries in source.columns.items():
        for reference in (reference for entry in entries for reference in entry.column if lookup(name)):
            one_column(grid.headers, reference)
    read = [read_column(grid, index) for index in range(len(grid.columns))]
    headings = [replace(heading, header="") if i in taken else heading for i, (heading, _) in enumerate(read)]
    variables: dict[str, Floats] = {}
    findings = []
    for match in match_columns(headings, source):
        total = np.zeros(len(grid))
        for term in match.terms:
            numbers = grid.numbers(term.index)
            if remark := headings[term.index].remark:
                findings.append(Finding("not_a_number", remark, variable=match.variable.name))
            values = numbers.values if numbers.below is None else np.where(numbers.below, 0.5, 1) * numbers.values
            total += (values * term.conversion.scale + term.conversion.offset) * (
                _YEAR_DAYS if term.conversion.rate else 1
            )
        earlier = variables.get(match.variable.name, np.nan)
        variables[match.variable.name] = np.where(np.isnan(total), earlier, total * match.entry.factor)
    return variables, findings
