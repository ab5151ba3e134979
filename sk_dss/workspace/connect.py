"""Connecting plants: from their files to their definitions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit

from sk_dss import intake, quality
from sk_dss.config.base import validate
from sk_dss.config.plant import Plant, id_for, require_id
from sk_dss.config.sources import Source, parse_source
from sk_dss.findings import ConfigError, DataError, Finding, SkDssError
from sk_dss.reports.files import write_atomically
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace, load_settings, today_in

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".json")


@dataclass(frozen=True)
class Draft:
    """A definition yet to be tried: its top-level keys, and its ``[[source]]`` tables."""

    id: str
    heading: dict[str, Any]
    sources: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class AddedPlant:
    """A new definition's file, the columns that it uses and leaves out, and the days that they gave."""

    path: Path
    understood: pd.DataFrame
    left_out: pd.DataFrame
    first_day: date
    last_day: date
    findings: tuple[Finding, ...]


def draft_plants(
    root: Path,
    paths: Sequence[Path],
    *,
    plant_id: str | None = None,
    name: str | None = None,
    timezone: str | None = None,
    source: Mapping[str, Any] | None = None,
) -> list[Draft]:
    """A draft for each file among ``paths`` and in those that are folders, or for each plant in a file of several.

    A plant that several such files name gets them all as its sources. ``source`` holds further keys of every
    ``[[source]]``. With a ``name`` or a ``plant_id`` there must be one file, which is taken as one plant's.
    """
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    if (name or plant_id) and len(files) > 1:
        raise ConfigError(f"a name or an id is one plant's, and there are {len(files)} files")
    keys = {key: value for key, value in (source or {}).items() if value != {}}
    hints = parse_source(keys, "plant add")
    zone = {"timezone": timezone} if timezone else {}
    drafts: dict[tuple[str, str], Draft] = {}
    for file in files:
        table = {"path": _as_written(file, root)} | keys
        several = [] if name or plant_id else _several_plants(file, hints)
        if not several:
            heading = {"name": name or plant_id or file.stem} | zone
            drafts["file", table["path"]] = Draft(plant_id or id_for(name or file.stem), heading, [table])
        for each in several:
            draft = Draft(id_for(each.name), {"name": each.name} | each.facts | zone)
            drafts.setdefault(("plant", intake.name_key(each.name)), draft).sources.append(
                table | {"where": hints.where | each.where}
            )
    return list(drafts.values())


def _several_plants(file: Path, hints: Source) -> list[intake.PlantRows]:
    """The plants in a file of several; none if it is one plant's."""
    try:
        return intake.plants_in(file, hints)
    except DataError:
        if "plant" in hints.columns:
            raise
        return []  # adding it will say what is wrong


def unconnected(root: Path, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts with a source that no plant of the workspace reads yet."""
    plants = Workspace(root).plants.values() if (root / "plants").is_dir() else ()
    read = {_place(source) for plant in plants for source in plant.sources}
    return [
        draft
        for draft in drafts
        if any(_place(parse_source(table, "plant add")) not in read for table in draft.sources)
    ]


@public
def add_plant(
    workspace: Workspace,
    file: str | Path,
    *,
    plant_id: str | None = None,
    name: str | None = None,
    timezone: str | None = None,
    source: Mapping[str, Any] | None = None,
) -> AddedPlant:
    """Define a plant from its export, which stays where it is and is read again by each run.

    A definition that exists is never replaced.

    Parameters
    ----------
    workspace
        The workspace.
    file
        The path of the export.
    plant_id
        By default it is made from the name.
    name
        By default it is the file's.
    timezone
        Where the plant's days begin, such as "Europe/Berlin". By default, the workspace's.
    source
        Further keys of the ``[[source]]`` table, such as ``{"columns": {"flow_m3": "Q"}}``.

    Returns
    -------
    AddedPlant
        The definition's path, and the columns that were understood and left out.
    """
    if not isinstance(file, str | Path):
        raise ConfigError(f"each run reads a plant's file again, so save the {type(file).__name__} and give its path")
    name = name or plant_id or Path(file).stem
    options = {"plant_id": plant_id, "name": name, "timezone": timezone}
    [draft] = draft_plants(workspace.root, [Path(file).expanduser()], source=source, **options)
    added = add_draft(workspace.root, draft)
    workspace.reread()
    return added


def add_drafts(root: Path, drafts: Sequence[Draft]) -> Iterator[tuple[str, AddedPlant | SkDssError]]:
    """Add each plant, or say why it cannot be added."""
    shared = intake.SharedSources(parse_source(table, "plant add") for draft in drafts for table in draft.sources)
    for draft in drafts:
        try:
            yield draft.id, add_draft(root, draft, shared)
        except SkDssError as error:
            yield draft.id, error


def add_draft(root: Path, draft: Draft, shared: intake.SharedSources | None = None) -> AddedPlant:
    """Write ``plants/<id>.toml``, if its sources can be read. A definition that exists is never replaced."""
    require_id(draft.id)
    path = root / "plants" / f"{draft.id}.toml"
    if path.exists():
        raise ConfigError(
            f"{path} exists. To add this file to that plant, give it another [[source]]; or choose an --id"
        )
    defaults = {"id": draft.id, "timezone": load_settings(root).timezone}
    plant = validate(Plant, defaults | draft.heading | {"source": draft.sources}, "plant add")

    today = today_in(plant.timezone)
    fetched = intake.fetch(plant.sources, root, {}, today, shared)
    read = intake.ingest(plant.sources, fetched, {}, timezone=plant.timezone, today=today)
    records, doubts = quality.clean(read.records)
    generates = "energy_generated_kwh" in {column.variable for column in read.columns}
    # Columns that chose the rows, or gave the name, region or process, were not left out.
    chosen = {header for source in plant.sources for header in source.where}
    columns = [
        each
        for each in read.columns
        if each.variable or not (each.column in chosen or (chosen and intake.roles(each.column) & set(draft.heading)))
    ]
    heading = draft.heading | {"added": datetime.now(UTC)} | ({"generates_power": True} if generates else {})
    parts = [tomlkit.dumps(heading)]
    for table, each in zip(draft.sources, fetched, strict=True):
        parts.append(_source_table(table, [column for column in columns if column.source == each.key]))
    write_atomically(path, "\n".join(parts).encode())

    account = pd.DataFrame(columns).drop(columns="source")
    used = account["variable"] != ""
    first, last = records.days.index[[0, -1]].date
    return AddedPlant(
        path, account[used], account.loc[~used, ["column", "note"]], first, last, (*read.findings, *doubts)
    )


def _files(path: Path) -> Iterator[Path]:
    """A file, or the tables in a folder, without hidden files and the lock files of spreadsheet programs."""
    if not path.is_dir():
        yield path
        return
    tables = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _TABLES and file.is_file()]
    if not (tables := [file for file in tables if not file.name.startswith((".", "~$"))]):
        raise ConfigError(f"the folder {path} has no file that ends in {', '.join(_TABLES)}")
    yield from tables


def _place(source: Source) -> str:
    return intake.source_keys([source.model_copy(update={"name": None})])[0]


def _as_written(file: Path, root: Path) -> str:
    """A path within the workspace relative to it, so that the workspace can move; any other in full."""
    file, root = file.parent.resolve() / file.name, root.resolve()
    return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def _source_table(table: dict[str, Any], columns: Sequence[intake.ColumnReading]) -> str:
    """A source as TOML, with comments on what the headers gave, in the form in which to overrule it."""
    declared = table.get("columns", {})
    lines = ["[[source]]"]
    lines += [f"{key} = {_inline(value)}" for key, value in table.items() if key != "columns"]
    lines += ["", "[source.columns]", *(f"{key} = {_inline(value)}" for key, value in declared.items())]
    if recognised := [each for each in columns if each.variable not in ("", "date", *declared)]:
        lines.append("# Recognised by their headers. To change one, remove its # and edit it.")
    for each in recognised:
        entry = {"column": each.column} | ({"unit": each.unit} if each.unit else {})
        lines.append(f"# {each.variable} = {_inline(entry)}")
    if left_out := [each for each in columns if not each.variable]:
        lines.append('# Left out. To use one, give its variable a line here, like nh4_in_mg_l = "HEADER".')
        lines += [f"#   {_inline(each.column)}: {' '.join(each.note.split())}" for each in left_out]
    return "\n".join(lines) + "\n"


def _inline(value: Any) -> str:
    """A TOML value on one line, spaced as in the manual."""
    if isinstance(value, Mapping):
        pairs = (f"{tomlkit.key(key).as_string()} = {_inline(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())
