"""Finding the plants that a table names."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.intake.tables import headers
from sk_dss.intake.tables.formats import about, read_file, read_grids
from sk_dss.intake.tables.grid import Grid, with_role
from sk_dss.intake.tables.readings import mostly_unnamed
from sk_dss.intake.tables.selection import name_key, select
from sk_dss.intake.tables.table import only_table

TEXTS = ("plant", "name", "region", "process", "treatment")
"""The roles of the columns that describe a plant in words."""


@dataclass(frozen=True)
class PlantRows:
    """One of the plants in a file of records: the ``where`` that keeps its rows, and what those say of it."""

    name: str
    where: dict[str, str]
    facts: dict[str, str]


def plants_in(path: Path, source: ReadingOptions) -> list[PlantRows]:
    """Find the plants that a column of a file tells apart.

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
        grids = [grid for grid in plant_grids(path, source) if len(grid)]
        found: dict[str, PlantRows] = {}
        for grid in grids:
            for each in _plants_in(grid, source):
                found.setdefault(name_key(each.name), each)
    return list(found.values()) if len(found) > 1 else []


def plant_grids(data: Path | pd.DataFrame, source: ReadingOptions) -> list[Grid]:
    """The tables in a file or frame, with the rows that ``where`` keeps, and in which 007 stays a name."""
    content = data if isinstance(data, pd.DataFrame) else read_file(Path(data))
    text = [*headers.role_headers(*TEXTS), *(each for name in TEXTS for each in source.references(name))]
    return [select(grid, source) for grid in read_grids(content, source, [*text, *source.where])]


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
