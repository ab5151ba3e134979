"""Finding the plants that a table names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.tables import headers
from sk_dss.intake.tables.cells import Floats
from sk_dss.intake.tables.date_order import Times
from sk_dss.intake.tables.formats import about, read_file, read_grids
from sk_dss.intake.tables.grid import Grid, with_role
from sk_dss.intake.tables.layouts import untangled
from sk_dss.intake.tables.points import mostly_unnamed
from sk_dss.intake.tables.readings import Readings, read_readings
from sk_dss.intake.tables.selection import name_key, select
from sk_dss.intake.tables.sheets import first_sheet, sheets_of_records
from sk_dss.intake.tables.table import only_table

TEXTS = ("plant", "name", "region", "process", "treatment")
"""The roles of the columns that describe a plant in words."""


@dataclass(frozen=True)
class PlantRows:
    """One of the plants in a file of records: the ``where`` that keeps its rows, and what those say of it.

    In a workbook with a sheet for each plant, ``sheet`` names the plant's.
    """

    name: str
    where: dict[str, str]
    facts: dict[str, str]
    sheet: str | None = None


def plants_in(path: Path, source: ReadingOptions) -> list[PlantRows]:
    """Find the plants that a column of a file, or a workbook's sheets, tell apart.

    A column that names sampling points or parameters, such as "Influent" or "COD", tells no plants apart.

    Parameters
    ----------
    path
        The file of records.
    source
        How to read it.

    Returns
    -------
    list[PlantRows]
        Each plant, with its region and process if the file gives them; nothing if the file holds just one plant.

    Raises
    ------
    DataError
        The file cannot be read, or lacks a column that ``source`` names.
    """
    with about(str(path)):
        sheets = [grid for grid in _grids(path, source) if len(grid)]
        found: dict[str, PlantRows] = {}
        for grid in (select(grid, source) for grid in untangled(sheets_of_records(sheets, source))):
            for each in _plants_in(grid, source) if len(grid) else ():
                found.setdefault(name_key(each.name), each)
    return list(found.values()) if len(found) > 1 else _plants_by_sheet(sheets, source)


def _plants_by_sheet(sheets: Sequence[Grid], source: ReadingOptions) -> list[PlantRows]:
    """A plant for each sheet of records, if the first two give different values for the same days."""
    read: dict[str, list[Readings]] = {}
    for sheet in sheets if len(sheets) > 1 and source.sheet is None else ():
        with suppress(DataError):  # notes, say; and of a plant's sheet, adding it will tell what is wrong
            tables = [select(grid, source) for grid in untangled([sheet])]
            read[sheet.sheet] = [each for grid in tables for each in read_readings(grid, source, "dmy")[0]]
    own = [name for name in read if _variables(read[name]) and not headers.side(name)]
    if len(own) < 2 or not tell_of_two_plants(read[own[0]], read[own[1]]):
        return []
    return [PlantRows(name.strip(), {}, {}, name) for name in own]


def tell_of_two_plants(one: Sequence[Readings], other: Sequence[Readings]) -> bool:
    """Whether two sheets have some variable at three or more of the same times, and mostly with different values."""
    ours, theirs = _variables(one), _variables(other)
    for name in ours.keys() & theirs.keys():
        (our_times, our_values), (their_times, their_values) = ours[name], theirs[name]
        if our_times.max() < their_times.min() or their_times.max() < our_times.min():
            continue
        _, here, there = np.intersect1d(our_times, their_times, return_indices=True)
        differences = np.abs(our_values[here] - their_values[there])
        differ = np.count_nonzero(differences > 0.01 * np.abs(our_values[here]))
        if differ >= 3 and differ > np.count_nonzero(~np.isnan(differences)) / 2:
            return True
    return False


def _variables(readings: Sequence[Readings]) -> dict[tuple[str, str | None], tuple[Times, Floats]]:
    """The times and values of the columns with known headers, by variable and unit."""
    return {
        (found.variable, heading.unit): (each.stamps.times, numbers.values)
        for each in readings
        for heading, numbers in zip(each.headings, each.columns, strict=True)
        if numbers and (found := headers.meaning(heading.header, each.side))
    }


def plant_grids(data: Path | pd.DataFrame, source: ReadingOptions) -> list[Grid]:
    """The table in a file or frame, with the rows that ``where`` keeps, and in which 007 stays a name."""
    return [select(grid, source) for grid in first_sheet(_grids(data, source), source)]


def _grids(data: Path | pd.DataFrame, source: ReadingOptions) -> list[Grid]:
    content = data if isinstance(data, pd.DataFrame) else read_file(Path(data))
    text = [*headers.role_headers(*TEXTS), *(each for name in TEXTS for each in source.references(name))]
    file = "" if isinstance(data, pd.DataFrame) else str(data)
    return [replace(grid, file=file) for grid in read_grids(content, source, [*text, *source.where])]


def text_columns(grid: Grid, source: ReadingOptions) -> dict[str, int]:
    """The column for each of ``TEXTS`` that the table has. If none is for the ``plant``, its name stands for it."""
    found = {role: indices[0] for role in TEXTS if (indices := with_role(grid, source, role))}
    return {"plant": found["name"]} | found if "name" in found else found


def _plants_in(grid: Grid, source: ReadingOptions) -> list[PlantRows]:
    columns = text_columns(grid, source)
    if (index := columns.get("plant")) is None:
        return []
    rows = only_table([grid], index)
    names = pd.Series(rows.columns[index].strings())
    if mostly_unnamed(names.to_numpy()):
        return []  # reading it as one plant's will say so
    distinct = [name for name in names.unique() if name]
    measured = index == columns.get("name") and any(map(headers.meaning, distinct))
    if not source.references("plant") and (measured or any(map(headers.side, distinct))):
        return []
    described = {
        role: pd.Series(rows.columns[columns[role]].strings()).replace("", None).groupby(names).last().dropna()
        for role in ("name", "region", "process")
        if columns.get(role, index) != index
    }
    return [
        PlantRows(
            name, {grid.headers[index]: name}, {key: said[name] for key, said in described.items() if name in said}
        )
        for name in distinct
    ]
