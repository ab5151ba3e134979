"""Commands for a first look: demo, assess, init and check."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import (
    FILE,
    format_option,
    open_workspace,
    plants_option,
    progress,
    show,
    show_results,
    tell,
    tell_findings,
)
from sk_dss.cli.daily import run_and_tell
from sk_dss.cli.questions import with_options
from sk_dss.cli.ranking import show_ranking
from sk_dss.cli.reading_options import source_options
from sk_dss.findings import DataError

if TYPE_CHECKING:
    from sk_dss.workspace.starting import PlantCheck

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("folder", type=FOLDER, default="demo")
def demo(folder: Path) -> None:
    """Make a simulated fleet's workspace in FOLDER, run it, and print the ranking and the first actions."""
    from sk_dss.daily.publish import rewrite_pages
    from sk_dss.reports.terminal import actions_text
    from sk_dss.workspace.actions import actions
    from sk_dss.workspace.demo import record_decisions
    from sk_dss.workspace.league import reported_ranking
    from sk_dss.workspace.starting import demo

    workspace = demo(folder)
    result = run_and_tell(workspace, findings=False)
    record_decisions(workspace)
    rewrite_pages(workspace)
    click.echo("These plants are simulated.")
    show_ranking(reported_ranking(workspace), "table")
    click.echo(f"\n{actions_text(actions(workspace).head(3), workspace.settings.currency, workspace.today())}\n")
    click.echo(f"Report: {result.report}")
    raise click.exceptions.Exit(result.exit_code)


@click.command()
@click.argument("files", type=FILE, nargs=-1, required=True, metavar="FILE...")
@click.option("--monthly", is_flag=True, help="Print months, not days.")
@source_options
@format_option
def assess(files: tuple[Path, ...], monthly: bool, columns: dict[str, Any], source: dict[str, Any], style: str) -> None:
    """Assess one plant's FILE, or several, with no workspace and nothing stored.

    An option such as --source lab.csv:date_order=dmy is for that file alone.
    """
    from sk_dss.workspace.file_options import scope_of
    from sk_dss.workspace.standalone import assess, named_tables

    try:
        assessment = assess(files, {"columns": columns} | source)
    except DataError as error:
        raise with_options(error, lambda doubt: scope_of(doubt, named_tables(files))) from None
    show_results(assessment.monthly if monthly else assessment.daily, style)
    tell_findings(assessment.findings)


@click.command()
@click.argument("folder", type=FOLDER, required=False)
@click.pass_obj
def init(root: Path, folder: Path | None) -> None:
    """Make a workspace here, or in FOLDER."""
    from sk_dss.workspace.starting import init

    tell(f"{init(root / (folder or '')).root} is a workspace. Next, in it: sk-dss plant add FILE, or a FOLDER of them")


@click.command()
@plants_option
def check(only: tuple[str, ...]) -> None:
    """Validate settings, rules and plants, and show how each column is understood."""
    from sk_dss.workspace.starting import check

    workspace, codes = open_workspace(), []
    bar = progress("Reading", "plant", check(workspace, only), total=len(only or workspace.definitions))
    for result in bar:
        with bar.external_write_mode():
            _show_check(result)
        codes.append(result.error.exit_code if result.error else 0)
    tell(f"{codes.count(0)} of {len(codes)} plants can be read.")
    raise click.exceptions.Exit(3 if set(codes) == {0, 1} else max(codes, default=0))


def _show_check(result: "PlantCheck") -> None:
    if result.columns is not None:
        click.echo(f"\n{result.plant}")
        show(result.columns)
    tell_findings(result.findings, result.plant)
    if result.error:
        tell(f"Error: {result.plant}: {result.error}")
