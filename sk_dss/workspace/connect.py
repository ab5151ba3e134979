"""Connecting plants: trying their files, and writing their definitions."""

import dataclasses
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit

from sk_dss import intake
from sk_dss.chain.measuring import cleaned, measurements
from sk_dss.config.base import read_toml, validate
from sk_dss.config.plant import Plant, id_for, require_id
from sk_dss.config.sources import parse_source
from sk_dss.findings import ConfigError, DataError, Finding, SkDssError
from sk_dss.glossary import lookup
from sk_dss.reports.files import write_atomically
from sk_dss.workspace import definitions
from sk_dss.workspace.arguments import public
from sk_dss.workspace.drafts import Addition, Draft, draft_plants, place_of
from sk_dss.workspace.folder import Workspace, load_settings, today_in

_SAMPLES = 3


@dataclasses.dataclass(frozen=True)
class AddedPlant:
    """A definition's file, the columns that its new sources use and leave out, and the plant's first and last day.

    ``samples`` has the newest values of each variable that just one source gives, in the glossary's units, and
    ``variables`` names all that the plant has. ``backup`` is a copy of what was replaced.
    """

    path: Path
    plant: Plant
    understood: pd.DataFrame
    left_out: pd.DataFrame
    first_day: date
    last_day: date
    findings: tuple[Finding, ...]
    samples: dict[str, list[float]]
    variables: set[str]
    backup: Path | None = None

    def guesses(self) -> list[str | None]:
        """For each column that was left out, the variable that it may hold, if the plant lacks that one."""
        columns = zip(self.left_out["column"], self.left_out["unit"], strict=True)
        found = [intake.guessed_variable(column, unit or None) for column, unit in columns]
        return [name if name not in self.variables and found.count(name) == 1 else None for name in found]


@public
def add_plant(
    workspace: Workspace,
    file: str | Path,
    *,
    plant_id: str | None = None,
    name: str | None = None,
    timezone: str | None = None,
    source: Mapping[str, Any] | None = None,
    to: str | None = None,
    replace: bool = False,
) -> AddedPlant:
    """Define a plant from its export, which stays where it is and is read again by each run.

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
    to
        The id of a plant that exists, and gets the file as a further source.
    replace
        If the plant exists, let the file take the place of its sources; with ``to``, only of the source that reads
        this file. The plant keeps its other keys and its history.

    Returns
    -------
    AddedPlant
        The definition's path, and the columns that were understood and left out.
    """
    if not isinstance(file, str | PathLike):
        raise ConfigError(f"each run reads a plant's file again, so save the {type(file).__name__} and give its path")
    if not (name or plant_id or to):
        name = Path(file).stem
    addition = Addition([Path(file).expanduser()], plant_id, name, timezone, to, replace)
    [draft] = draft_plants(workspace.root, addition, source or {})
    added = add_draft(workspace.root, draft)
    workspace.reread()
    return added


def add_by_hand(root: Path, addition: Addition) -> Path:
    """Write the definition of a plant whose records will all be entered by hand."""
    if addition.paths or addition.to or addition.replace or not (addition.name or addition.plant_id):
        raise ConfigError("--by-hand makes a new plant with no file, and needs its --name")
    require_id(key := addition.plant_id or id_for(addition.name or ""))
    keys = {"name": addition.name or key, "by_hand": True} | (
        {"timezone": addition.timezone} if addition.timezone else {}
    )
    validate(Plant, keys | {"id": key}, "plant add")
    if (path := root / "plants" / f"{key}.toml").exists():
        raise ConfigError(f"{path} exists. Give an --id for another plant")
    write_atomically(path, definitions.with_keys(path, "", keys | {"added": datetime.now(UTC)}).encode())
    return path


def add_drafts(root: Path, drafts: Sequence[Draft]) -> Iterator[tuple[str, AddedPlant | SkDssError]]:
    """Add each plant, or say why it cannot be added. Of two drafts with one id, the later never replaces the first."""
    shared = intake.SharedSources(parse_source(table, "plant add") for draft in drafts for table in draft.sources)
    done = set()
    for draft in drafts:
        try:
            if draft.id in done:
                raise ConfigError(f"this id exists, for another of these files; add {draft.sources[0]['path']} alone")
            yield draft.id, add_draft(root, draft, shared)
            done.add(draft.id)
        except SkDssError as error:
            yield draft.id, error


def add_draft(root: Path, draft: Draft, shared: intake.SharedSources | None = None) -> AddedPlant:
    """Write ``plants/<id>.toml``, if all its sources can be read."""
    require_id(draft.id)
    path = root / "plants" / f"{draft.id}.toml"
    text = _text_to_build_on(path, draft)
    written = tomllib.loads(text)
    kept = written.get("source", []) if draft.extends else []
    order = _order_of_sources(kept, draft)
    tables = [kept[each] if isinstance(each, int) else each for each in order]
    defaults = {"id": draft.id, "name": draft.id, "timezone": load_settings(root).timezone}
    plant = validate(Plant, defaults | written | draft.heading | {"source": tables}, "plant add")

    today = today_in(plant.timezone)
    fetched = intake.fetch(plant.sources, root, {}, today, shared)
    read = intake.ingest(plant.sources, fetched, {}, timezone=plant.timezone, today=today)

    sources: list[int | str] = []
    columns: list[intake.ColumnReading] = []
    for each, delivery in zip(order, fetched, strict=True):
        if isinstance(each, int):
            sources.append(each)
            continue
        own = [column for column in read.columns if column.source == delivery.key and not _describes(column, each)]
        if draft.extends:
            _require_a_variable(each["path"], own)
        sources.append(definitions.source_text(each, own))
        columns += own
    added = account_of(path, plant, read, columns)
    heading = dict(draft.heading)
    if "generates_power" not in written and any(column.variable == "energy_generated_kwh" for column in columns):
        heading["generates_power"] = True
    edited = definitions.with_sources(path, definitions.with_keys(path, text, heading), sources)
    backup = path.with_suffix(".toml.bak") if draft.replaces and path.exists() else None
    if backup:
        write_atomically(backup, path.read_bytes())
    write_atomically(path, edited.encode())

    return dataclasses.replace(added, backup=backup)


def account_of(path: Path, plant: Plant, read: intake.Intake, columns: Sequence[intake.ColumnReading]) -> AddedPlant:
    """What was made of a plant's sources, with these of their ``columns``."""
    records, doubts = cleaned(read.records, plant)
    first, last = records.days.index[[0, -1]].date
    table = pd.DataFrame(columns, columns=[field.name for field in dataclasses.fields(intake.ColumnReading)])
    if table["source"].nunique() > 1:
        table["source"] = [Path(source).name for source in table["source"]]
    else:
        table = table.drop(columns="source")
    is_used = table["variable"] != ""
    understood, left_out = table[is_used].drop(columns="values"), table[~is_used].drop(columns="variable")
    measured = measurements(records, plant)
    variables = {name for name, values in measured.values.items() if not np.isnan(values).all()}
    variables |= {bill.variable for bill in measured.bills}
    return AddedPlant(
        path, plant, understood, left_out, first, last, (*read.findings, *doubts), _samples(read), variables
    )


def _text_to_build_on(path: Path, draft: Draft) -> str:
    """The definition that the draft extends or replaces, or else the head of a new one."""
    if not path.exists():
        return tomlkit.dumps({"name": draft.name, "added": datetime.now(UTC)})
    if not (draft.extends or draft.replaces):
        raise ConfigError(
            f"{path} exists. Give --to {draft.id} for a further file of that plant, --replace for a file in the place "
            "of its present ones, or an --id for another plant"
        )
    read_toml(path)  # which says what is wrong with it
    return path.read_text(encoding="utf-8-sig")


def _order_of_sources(kept: Sequence[dict[str, Any]], draft: Draft) -> list[int | dict[str, Any]]:
    """The positions of the ``kept`` sources, then the draft's tables. One that replaces another takes its place."""
    order: list[int | dict[str, Any]] = list(range(len(kept)))
    places = [place_of(parse_source(table)) for table in kept]
    for table in draft.sources:
        if (place := place_of(parse_source(table, "plant add"))) not in places:
            order.append(table)
        elif draft.replaces:
            position = places.index(place)
            order[position] = {key: kept[position][key] for key in ("name", "forget") if key in kept[position]} | table
        else:
            raise ConfigError(f"{draft.id} reads {place} already. To read it in another way, add --replace")
    return order


def _require_a_variable(file: str, columns: Sequence[intake.ColumnReading]) -> None:
    """Refuse a further source that would add nothing."""
    if not columns:
        raise DataError(f"{file}: has no rows of data")
    if not any(lookup(column.variable) for column in columns):
        unused = "; ".join(f"'{column.column}' ({column.note})" for column in columns[:20] if not column.variable)
        raise DataError(
            f"{file}: no column gives a variable. Name one, as in --column 'energy_kwh=HEADER'. Left out: {unused}"
        )


def _describes(column: intake.ColumnReading, table: Mapping[str, Any]) -> bool:
    """Whether a column chose a plant's rows, or gave its name, region or process. It was then not left out."""
    if column.variable or not (where := table.get("where")):
        return False
    return column.column in where or bool(intake.roles(column.column) & {"name", "region", "process"})


def _samples(read: intake.Intake) -> dict[str, list[float]]:
    """Before the quality checks, which would hide the very values that a wrong unit gives."""
    givers = Counter(variable for variable, _ in {(each.variable, each.source) for each in read.columns})
    newest = {str(name): column.dropna().tolist() for name, column in read.records.days.items()}
    for bill in sorted(read.records.bills, key=lambda bill: bill.end):
        newest.setdefault(bill.variable, []).append(bill.value)
    return {name: values[-_SAMPLES:] for name, values in newest.items() if givers[name] == 1}
