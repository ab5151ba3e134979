"""The daily job's command."""

from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import open_workspace, plants_option, progress, tell, tell_by_kind

if TYPE_CHECKING:
    from sk_dss.daily.job import RunResult
    from sk_dss.workspace.folder import Workspace


workers_option = click.option("--workers", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]")
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Assess the plants on this Dask cluster.")


def run_and_tell(
    workspace: "Workspace",
    only: tuple[str, ...] = (),
    workers: int | None = None,
    findings: bool = True,
    **options: Any,
) -> "RunResult":
    """Do a run with a progress bar, and say how it went."""
    from sk_dss.daily.job import run
    from sk_dss.workers.pool import usable_cores

    with progress("Assessing", "plant", total=len(only or workspace.definitions)) as bar:
        result = run(workspace, only, workers=workers or usable_cores(), progress=lambda _: bar.update(), **options)
    if findings:
        tell_by_kind(result.findings, "the report and `sk-dss export findings` show all")
        if any(each.code in ("suspect_value", "stuck_meter") for found in result.findings.values() for each in found):
            tell("`sk-dss export suspect` lists the values that are set aside, and `sk-dss confirm` makes them count.")
    for plant, error in result.failed.items():
        tell(f"Error: {plant}: {error}")
    tell(f"Plants: {len(result.updated)} updated, {len(result.unchanged)} unchanged, {len(result.failed)} failed.")
    return result


@click.command()
@plants_option
@click.option("--rebuild", is_flag=True, help="Grade all history again.")
@workers_option
@cluster_option
def run(only: tuple[str, ...], rebuild: bool, workers: int | None, cluster: str | None) -> None:
    """Assess every day that is new or changed, rank the plants and write the reports."""
    result = run_and_tell(open_workspace(), only, workers, rebuild=rebuild, cluster=cluster)
    click.echo(f"Report: {result.report}")
    raise click.exceptions.Exit(result.exit_code)
