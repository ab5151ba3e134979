"""Commands that manage the workspace's plants."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import (
    FILE,
    open_workspace,
    pairs_option,
    show,
    source_options,
    tell,
    tell_by_kind,
    tell_findings,
)
from sk_dss.findings import DataError, SkDssError

if TYPE_CHECKING:
    from sk_dss.workspace.connect import AddedPlant, Draft


@click.group()
def plant() -> None:
    """Add and manage plants."""


@plant.command()
@click.argument(
    "paths", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True, metavar="FILE|FOLDER..."
)
@click.option("--id", "plant_id", help="The plant's id; by default made from its name.")
@click.option("--name", help="The plant's name; by default the file's.")
@click.option("--timezone", help="The plant's time zone, such as Europe/Berlin; by default the workspace's.")
@source_options
@click.pass_obj
def add(
    root: Path,
    paths: tuple[Path, ...],
    plant_id: str | None,
    name: str | None,
    timezone: str | None,
    columns: dict[str, Any],
    source: dict[str, Any],
) -> None:
    """Write a definition for each plant in these files or folders, and show how the columns were understood.

    A file is one plant's records, unless a column names several plants; --column plant=HEADER says which.
    """
    from sk_dss.workspace.connect import add_draft, draft_plants

    keys = {"columns": columns} | source
    drafts = draft_plants(root, paths, plant_id=plant_id, name=name, timezone=timezone, source=keys)
    if len(drafts) > 1 or (paths[0].is_dir() and not (name or plant_id)):
        _add_many(root, drafts)
        return
    added = add_draft(root, drafts[0])
    _show_columns([added])
    tell_findings(finding for finding in added.findings if finding.code != "outlier")
    tell(f"Wrote {added.path}, with records from {added.first_day} to {added.last_day}. Next: sk-dss run")


def _add_many(root: Path, drafts: list["Draft"]) -> None:
    """Add those that are new and can be read, and say once what they have in common."""
    from tqdm import tqdm

    from sk_dss.workspace.connect import add_drafts, unconnected

    new, added, failed = unconnected(root, drafts), {}, []
    for plant, outcome in tqdm(add_drafts(root, new), total=len(new), unit="plant", disable=None, leave=False):
        if isinstance(outcome, SkDssError):
            failed.append((plant, outcome))
        else:
            added[plant] = outcome
    if added:
        _show_columns(list(added.values()))
    tell_by_kind({plant: each.findings for plant, each in added.items()}, "`sk-dss check` shows all")
    whole_failure = len(failed) == len(drafts)
    for plant, reason in failed[1:5] if whole_failure else failed:
        tell(f"Error: {plant}: {reason}")
    if whole_failure:
        raise DataError(f"none of the {len(drafts)} plants could be added. {failed[0][0]}: {failed[0][1]}")
    tell(f"Plants: {len(added)} added, {len(drafts) - len(new)} there already, {len(failed)} failed. Next: sk-dss run")
    raise click.exceptions.Exit(3 if failed else 0)


def _show_columns(added: list["AddedPlant"]) -> None:
    from sk_dss.reports.terminal import tallied

    show(tallied([each.understood for each in added]))
    if len(left_out := tallied([each.left_out for each in added])):
        click.echo("\nLeft out:")
        show(left_out)
        tell('To use one of these, name it under [source.columns] in the definition, like nh4_in_mg_l = "HEADER".')


@plant.command("set")
@click.argument("table", type=FILE, required=False)
@pairs_option("--all", "for_all", "Set a key for every plant, such as tariff_per_kwh=0.21; can be repeated.")
@source_options
def set_(table: Path | None, for_all: dict[str, Any], columns: dict[str, Any], source: dict[str, Any]) -> None:
    """Set many plants' region, process, treatment, capacity and tariff, from a TABLE with a row for each."""
    from collections import Counter

    from sk_dss.workspace.describing import describe_plants

    if not table and not for_all:
        raise click.UsageError("give a TABLE, or --all KEY=VALUE")
    workspace = open_workspace()
    done = describe_plants(workspace, table, for_all, columns, source)
    tell_findings(done.findings)
    for message in done.unmatched:
        tell(f"Error: {message}")
    for key, count in Counter(key for keys in done.keys.values() for key in keys).items():
        click.echo(f"{key}: set for {count} of {len(workspace.definitions)} plants")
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


COMMANDS: list[click.Command] = [plant]
