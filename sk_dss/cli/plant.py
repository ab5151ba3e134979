"""Commands that manage the workspace's plants."""

import os
import shlex
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import (
    DAY,
    FILE,
    format_option,
    open_workspace,
    pairs_option,
    progress,
    show,
    tell,
    tell_by_kind,
    tell_findings,
    toml_pairs,
)
from sk_dss.cli.questions import settled
from sk_dss.cli.reading_options import source_options
from sk_dss.findings import DataError, Doubt, SkDssError

if TYPE_CHECKING:
    from sk_dss.workspace.connect import AddedPlant
    from sk_dss.workspace.drafts import Draft


@click.group()
def plant() -> None:
    """Add and manage plants."""


@plant.command()
@click.argument("paths", type=click.Path(exists=True, path_type=Path), nargs=-1, metavar="FILE|FOLDER...")
@click.option("--id", "plant_id", help="The plant's id; by default made from its name.")
@click.option("--name", help="The plant's name; by default the file's.")
@click.option("--timezone", help="The plant's time zone, such as Europe/Berlin; by default the workspace's.")
@click.option("--to", metavar="ID", help="Add the files to this plant, as further sources.")
@click.option("--replace", is_flag=True, help="Replace the plant's sources; with --to, only those of these files.")
@click.option("--by-hand", is_flag=True, help="The plant has no file: its records are entered on the dashboard.")
@source_options
@click.pass_obj
def add(root: Path, /, columns: dict[str, Any], source: dict[str, Any], by_hand: bool, **wishes: Any) -> None:
    """Write a definition for each plant in these files or folders, and show how the columns were understood.

    A file is one plant's records, unless a column names several plants; --column plant=HEADER says which. With --id,
    --name or --to, all files are that plant's. An option such as --source lab.csv:date_order=dmy is for one file.

    At a terminal, the command asks about whatever is ambiguous.
    """
    from sk_dss.workspace.connect import add_by_hand, add_draft
    from sk_dss.workspace.drafts import Addition, draft_plants
    from sk_dss.workspace.file_options import scope_of

    addition = Addition(**wishes)
    if by_hand:
        if columns or source:
            raise click.UsageError("--column and --source say how to read a file, and --by-hand has none")
        tell(f"Wrote {add_by_hand(root, addition)}. Next: sk-dss run, and then enter its readings on the dashboard")
        return
    if not addition.paths:
        raise click.UsageError("give a FILE or a FOLDER; or --by-hand and a --name, for a plant that has no file")
    files = addition.files(root)

    def attempt(keys: dict[str, Any]) -> None:
        drafts = draft_plants(root, addition, keys)
        if len(drafts) > 1 or (addition.paths[0].is_dir() and not addition.is_for_one_plant()):
            _add_many(root, drafts)
        else:
            _show_added(add_draft(root, drafts[0]))

    def scope(doubt: Doubt) -> str | None:
        return scope_of(doubt, files, has_other_sources=bool(addition.to))

    settled(attempt, {"columns": columns} | source, scope)


def _show_added(added: "AddedPlant") -> None:
    from sk_dss.glossary import lookup
    from sk_dss.reports.connecting import next_steps
    from sk_dss.reports.numbers import rounded

    def newest(name: str) -> str:
        values, variable = added.samples.get(name), lookup(name)
        if not (values and variable):
            return ""
        shown = "; ".join(rounded(value, 0) if abs(value) >= 100 else f"{value:.3g}" for value in values)
        return f"{shown} {variable.unit}".strip()

    understood = added.understood.copy()
    if any(added.samples.values()):
        understood.insert(len(understood.columns) - 1, "newest days", understood["variable"].map(newest))
    left_out, guesses = added.left_out, added.guesses()
    if any(guesses):
        left_out = left_out.assign(perhaps=guesses)
    _show_columns([replace(added, understood=understood, left_out=left_out)])
    tell_findings(finding for finding in added.findings if finding.code != "outlier")
    guessed = {name: column for name, column in zip(guesses, left_out["column"], strict=True) if name}
    for step in next_steps(added.plant, added.variables, guessed):
        tell(step)
    if added.backup:
        tell(f"The plant keeps its other settings and its history. Its former definition is in {added.backup}.")
    tell(f"Wrote {added.path}, with records from {added.first_day} to {added.last_day}. Next: sk-dss run")


def _add_many(root: Path, drafts: list["Draft"]) -> None:
    """Add those that are new and can be read, and say once what they have in common."""
    from sk_dss.workspace.connect import add_drafts
    from sk_dss.workspace.drafts import unconnected

    new, added, failed = unconnected(root, drafts), {}, []
    for plant, outcome in progress("Adding", "plant", add_drafts(root, new), total=len(new)):
        if isinstance(outcome, SkDssError):
            failed.append((plant, outcome))
        else:
            added[plant] = outcome
    if added:
        _show_columns(list(added.values()))
    tell_by_kind({plant: each.findings for plant, each in added.items()}, "`sk-dss check` shows all")
    if len(failed) == len(drafts):
        raise _whole_failure(failed)
    for plant, reason in failed:
        tell(f"Error: {plant}: {reason}")
    tell(f"Plants: {len(added)} added, {len(drafts) - len(new)} there already, {len(failed)} failed. Next: sk-dss run")
    raise click.exceptions.Exit(3 if failed else 0)


def _whole_failure(failed: list[tuple[str, SkDssError]]) -> DataError:
    """The first plant's doubts, since an option that settles them may well do so for all the files."""
    plant, error = failed[0]
    first, *others = error.doubts if isinstance(error, DataError) else [Doubt(str(error))]
    for other, reason in [(other, reason) for other, reason in failed[1:] if str(reason) != str(error)][:4]:
        tell(f"Error: {other}: {reason}")
    problem = f"none of the {len(failed)} plants could be added. {plant}: {first.problem}"
    return DataError.of(
        [replace(first, problem=problem), *(replace(d, problem=f"{plant}: {d.problem}") for d in others)]
    )


def _show_columns(added: list["AddedPlant"]) -> None:
    from sk_dss.reports.terminal import tallied

    hidden = [] if len(added) == 1 else ["source", "values"]  # which differ from plant to plant
    show(tallied([each.understood.drop(columns=hidden, errors="ignore") for each in added]))
    if len(left_out := tallied([each.left_out.drop(columns=hidden, errors="ignore") for each in added])):
        click.echo("\nLeft out:")
        show(left_out)
        plant = shlex.quote(added[0].plant.id) if len(added) == 1 else "ID"
        tell(f"To use one, give its header or its position, as in: sk-dss plant set {plant} 'nh4_in_mg_l=HEADER'")


@plant.command("list")
@format_option
def list_(style: str) -> None:
    """List the plants: their ids, what they are, how far their records reach, and why any has failed."""
    from sk_dss.workspace.access import EVERYTHING
    from sk_dss.workspace.tables import plant_table

    workspace = open_workspace()
    table = plant_table(workspace, EVERYTHING, list(workspace.definitions))
    if style == "table":
        table = table[["plant", "name", "region", "treatment", "first_day", "last_day", "retired", "error"]]
        table = table.dropna(axis="columns", how="all") if len(table) else table
    show(table, style)


@plant.command("set")
@click.argument("words", nargs=-1, metavar="[ID... KEY=VALUE... | TABLE]")
@pairs_option("--all", "for_all", "Set a key for every plant, such as tariff_per_kwh=0.21; can be repeated.")
@click.option("--from", "first", type=DAY, metavar="DATE", help="The first day of a new price. By default, today.")
@source_options
def set_(
    words: tuple[str, ...],
    for_all: dict[str, Any],
    first: datetime | None,
    columns: dict[str, Any],
    source: dict[str, Any],
) -> None:
    """Set keys of a plant's definition, as in: plant set riverside region=North tariff_per_kwh=0.21.

    A variable's name as a KEY says which column holds it, as in: plant set riverside cod_in_mg_l=6 "flow_m3=Q raw".

    KEY= removes a key. A TABLE with a row for each plant sets their region, process, treatment, capacity and tariff.
    A price that replaces another leaves earlier days as they were priced.
    """
    since = first.date() if first else None
    pairs = [word for word in words if "=" in word and not os.path.isfile(word)]  # noqa: PTH113 (it never raises)
    names = [word for word in words if word not in pairs]
    if "=" in words or (pairs and list(words[: len(names)]) != names):
        raise click.UsageError('write KEY=VALUE with no spaces, or in quotes, as in: "name=River Side"')
    if pairs and len(names) == 1 and not (for_all or columns or source or since) and all(map(_is_column, pairs)):
        _set_columns(names[0], toml_pairs(pairs))
    elif pairs and names and not (for_all or columns or source):
        _set_for_some(names, toml_pairs(pairs), since)
    elif for_all and not names:
        _set_for_many(None, for_all | toml_pairs(pairs), columns, source, since)
    elif not pairs and len(names) == 1:
        _set_for_many(_table(names[0]), for_all, columns, source, since)
    else:
        raise click.UsageError("give a plant's ID and KEY=VALUE, or a TABLE, or --all KEY=VALUE")


def _is_column(pair: str) -> bool:
    from sk_dss.glossary import lookup

    return lookup(pair.partition("=")[0].rpartition(":")[2].strip()) is not None


def _set_columns(plant: str, columns: dict[str, Any]) -> None:
    from sk_dss.workspace.remapping import set_columns

    try:
        _show_added(set_columns(open_workspace(), plant, columns))
    except DataError as error:  # its hints are lines of a definition, which this command takes as they are
        raise DataError(str(error)) from None


def _table(name: str) -> Path:
    if name in open_workspace().definitions and not Path(name).is_file():
        raise click.UsageError(f"say what to set, as in: plant set {name} region=North")
    return Path(FILE.convert(name, None, None))


def _set_for_some(plants: list[str], keys: dict[str, Any], since: date | None) -> None:
    from sk_dss.workspace.definitions import inline
    from sk_dss.workspace.describing import set_keys

    written = set_keys(open_workspace(), plants, keys, since)
    alike: dict[str, list[str]] = {}
    for name, own in written.items():
        for key, value in own.items():
            alike.setdefault(f"{key} {'removed' if value is None else f'= {inline(value)}'}", []).append(name)
    for line, names in alike.items():
        click.echo(f"{', '.join(names)}: {line}")
    _tell_if_dated(written, since)
    tell("Next: sk-dss run")


def _tell_if_dated(written: dict[str, dict[str, Any]], since: date | None) -> None:
    from sk_dss.config.prices import PRICES

    if since is None and any(isinstance(own.get(key), list) for own in written.values() for key in PRICES):
        tell("A new price holds from today, unless it has dates. To price earlier days with it too, give --from DATE.")


def _set_for_many(
    table: Path | None, for_all: dict[str, Any], columns: dict[str, Any], source: dict[str, Any], since: date | None
) -> None:
    from collections import Counter

    from sk_dss.workspace.describing import describe_plants

    workspace = open_workspace()
    done = describe_plants(workspace, table, for_all, columns, source, since)
    tell_findings(done.findings)
    for message in done.unmatched:
        tell(f"Error: {message}")
    for key, count in Counter(key for keys in done.keys.values() for key in keys).items():
        click.echo(f"{key}: set for {count} of {len(workspace.definitions)} plants")
    _tell_if_dated(done.keys, since)
    if done.unmatched:
        raise click.exceptions.Exit(3 if done.keys else 1)
    tell("Next: sk-dss run")


@plant.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Give a plant a NEW id, keeping its history and models."""
    from sk_dss.daily.renaming import rename_plant

    for error in rename_plant(open_workspace(), old, new).failed.values():
        tell(f"warning: {new} could not be brought up to date: {error}")
    tell(f"{old} is now {new}.")
