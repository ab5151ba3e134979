"""Saying which column holds a variable, for a plant that is connected already."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sk_dss import intake
from sk_dss.config.base import read_toml, unknown, validate
from sk_dss.config.plant import Plant
from sk_dss.config.sources import FileSource, parse_source
from sk_dss.findings import ConfigError, SkDssError
from sk_dss.reports.files import write_atomically
from sk_dss.store import plants
from sk_dss.workspace.arguments import public
from sk_dss.workspace.connect import AddedPlant, account_of
from sk_dss.workspace.definitions import inline, with_keys, with_values
from sk_dss.workspace.folder import Workspace, today_in


@public
def set_columns(workspace: Workspace, plant: str, columns: Mapping[str, Any]) -> AddedPlant:
    """Say which columns hold some of a plant's variables. Nothing is written unless its sources can then be read.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    columns
        By variable, a header, a position from 1, or an entry such as ``{"column": "Q", "unit": "L/s"}``. An empty text
        removes an entry. Each goes to the source that has its column; a key such as ``lab.csv:cod_in_mg_l`` names one.

    Returns
    -------
    AddedPlant
        The columns that are now understood and left out.
    """
    if plant not in workspace.definitions:
        raise ConfigError(unknown("plant", plant, list(workspace.definitions)))
    path = workspace.root / "plants" / f"{plant}.toml"
    written, keys = read_toml(path), {}
    for key, entry in columns.items():
        file, _, variable = key.rpartition(":")
        position = _source_for(workspace.root, written.get("source", []), file, variable, entry)
        keys[f"source.{position}.columns.{variable}"] = None if entry == "" else entry
    defaults = {"id": plant, "name": plant, "timezone": workspace.settings.timezone}
    wanted = validate(Plant, defaults | with_values(written, keys), f"cannot set for {plant}")
    read = read_sources(workspace, wanted)
    added = account_of(path, wanted, read, read.columns)

    text = with_keys(path, path.read_text(encoding="utf-8-sig"), keys)
    for column in set(added.understood["column"]) - set(added.left_out["column"]):
        text = re.sub(rf"(?m)^#   {re.escape(inline(column))}: .*\n", "", text)  # it was listed as left out
    write_atomically(path, text.encode())
    workspace.reread()
    return added


def _source_for(root: Path, tables: list[dict[str, Any]], file: str, variable: str, entry: object) -> int:
    """The position of the one source that an entry is for."""
    if not tables:
        raise ConfigError("the plant has no source: `sk-dss plant add FILE --to ID` gives it one")
    names = [Path(key).name for key in intake.source_keys([parse_source(table) for table in tables])]
    found = [position for position, name in enumerate(names) if not file or name == Path(file).name]
    if not found:
        raise ConfigError(unknown("source", file, names))
    if len(found) > 1:
        found = [position for position in found if _is_for(root, tables[position], variable, entry)]
    if len(found) != 1:
        raise ConfigError(f"say which source {variable} is in, as in {names[-1]}:{variable}=...")
    return found[0]


def _is_for(root: Path, table: dict[str, Any], variable: str, entry: object) -> bool:
    """Whether a source is a file with the entry's column, or has the entry that is to be removed."""
    if entry == "":
        return variable in table.get("columns", {})
    source = parse_source(table | {"columns": {variable: entry}})
    with suppress(SkDssError):
        return isinstance(source, FileSource) and bool(intake.columns_in(root / source.path, source))
    return False


def read_sources(workspace: Workspace, plant: Plant) -> intake.Intake:
    """Read them with their stored history, since an entry may name a header that a source has since dropped."""
    known = {}
    if workspace.has_database():
        with workspace.database.reading() as connection:
            known = plants.read_sources(connection, plant.id)
    today = today_in(plant.timezone)
    fetched = intake.fetch(plant.sources, workspace.root, known, today)
    return intake.ingest(plant.sources, fetched, known, timezone=plant.timezone, today=today)
