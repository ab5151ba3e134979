"""From the files that a user names to the plants that they are meant for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sk_dss import intake
from sk_dss.config.plant import id_for
from sk_dss.config.sources import Source, parse_source
from sk_dss.findings import ConfigError, DataError
from sk_dss.workspace.file_options import keys_by_table
from sk_dss.workspace.folder import Workspace

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".json", ".xml")


@dataclass(frozen=True)
class Addition:
    """What is to be connected: files or folders, and what the user has said about their plant.

    With ``to``, the files are further sources of that plant. With ``replace``, they take the place of a plant's
    sources; with both, only of those that read the same files.
    """

    paths: Sequence[Path]
    plant_id: str | None = None
    name: str | None = None
    timezone: str | None = None
    to: str | None = None
    replace: bool = False

    def is_for_one_plant(self) -> bool:
        """Whether the user has said which plant all the files are of."""
        return bool(self.plant_id or self.name or self.to)

    def files(self, root: Path) -> dict[str, Path]:
        """The files, by the paths under which definitions in the workspace at ``root`` name them."""
        return {_as_written(file, root): file for path in self.paths for file in _files(path)}


@dataclass(frozen=True)
class Draft:
    """A definition yet to be tried: the top-level keys that are known, and its ``[[source]]`` tables.

    ``name`` is for a plant that has none. The other two fields are as ``to`` and ``replace`` of an ``Addition``.
    """

    id: str
    name: str
    heading: dict[str, Any]
    sources: list[dict[str, Any]] = field(default_factory=list)
    extends: bool = False
    replaces: bool = False


def draft_plants(root: Path, addition: Addition, source: Mapping[str, Any]) -> list[Draft]:
    """A draft for the plant that the user has named; or else for each file, or each plant in a file of several.

    A plant that several such files name gets them all as its sources. ``source`` holds further keys of each source.
    """
    files = addition.files(root)
    keys = keys_by_table(files, source, of_one_plant=addition.is_for_one_plant())
    tables = {path: {"path": path} | keys[path] for path in files}
    zone = {"timezone": addition.timezone} if addition.timezone else {}
    if addition.is_for_one_plant():
        return [_one_plant(root, addition, files, tables, zone)]
    drafts: dict[tuple[str, str], Draft] = {}
    for path, file in files.items():
        if not (several := _several_plants(file, tables[path])):
            drafts["file", path] = Draft(id_for(file.stem), file.stem, zone, [tables[path]], replaces=addition.replace)
        for each in several:
            draft = Draft(id_for(each.name), each.name, each.facts | zone, replaces=addition.replace)
            drafts.setdefault(("plant", intake.name_key(each.name)), draft).sources.append(_rows_of(each, tables[path]))
    return list(drafts.values())


def unconnected(root: Path, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts that are to replace a definition, or have a source that no plant of the workspace reads yet."""
    plants = Workspace(root).plants.values() if (root / "plants").is_dir() else ()
    read = {place_of(source) for plant in plants for source in plant.sources}
    return [
        draft
        for draft in drafts
        if draft.replaces or any(place_of(parse_source(table, "plant add")) not in read for table in draft.sources)
    ]


def place_of(source: Source) -> str:
    """Where a source is and which of its rows it takes, whatever its name."""
    return intake.source_keys([source.model_copy(update={"name": None})])[0]


def _one_plant(
    root: Path, addition: Addition, files: dict[str, Path], tables: dict[str, dict[str, Any]], zone: dict[str, str]
) -> Draft:
    if addition.to and addition.plant_id:
        raise ConfigError("--id is for a new plant and --to for one that exists; give only one of them")
    if len(files) > 1 and (folder := next(filter(Path.is_dir, addition.paths), None)):
        raise ConfigError(
            f"a name or an id is one plant's, and there are {len(files)} files. If all are that plant's, add one of "
            f"them with --source 'path=\"{_as_written(folder, root)}/*{next(iter(files.values())).suffix}\"'"
        )
    key = addition.to or addition.plant_id or id_for(addition.name or "")
    names = {id_for(each) for each in (key, addition.name) if each}
    if addition.to:
        names.add(id_for(Workspace(root).plant(key).name))
    sources = []
    for path, file in files.items():
        own = [each for each in _several_plants(file, tables[path]) if id_for(each.name) in names]
        sources.append(_rows_of(own[0], tables[path]) if len(own) == 1 else tables[path])
    heading = ({"name": addition.name} if addition.name else {}) | zone
    return Draft(key, addition.name or key, heading, sources, extends=bool(addition.to), replaces=addition.replace)


def _several_plants(file: Path, table: Mapping[str, Any]) -> list[intake.PlantRows]:
    """The plants in a file of several; none if it is one plant's."""
    source = parse_source(table, "plant add")
    try:
        return intake.plants_in(file, source)
    except DataError:
        if "plant" in source.columns:
            raise
        return []  # adding it will say what is wrong


def _rows_of(plant: intake.PlantRows, table: dict[str, Any]) -> dict[str, Any]:
    if plant.sheet:
        return table | {"sheet": plant.sheet}
    return table | {"where": table.get("where", {}) | plant.where}


def _files(path: Path) -> Iterator[Path]:
    """A file, or the tables in a folder, without hidden files and the lock files of spreadsheet programs."""
    if not path.is_dir():
        yield path
        return
    tables = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _TABLES and file.is_file()]
    if not (tables := [file for file in tables if not file.name.startswith((".", "~$"))]):
        raise ConfigError(f"the folder {path} has no file that ends in {', '.join(_TABLES)}")
    yield from tables


def _as_written(file: Path, root: Path) -> str:
    """A path within the workspace relative to it, so that the workspace can move; any other in full."""
    file, root = file.parent.resolve() / file.name, root.resolve()
    return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
