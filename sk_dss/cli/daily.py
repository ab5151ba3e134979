"""The daily job's commands: run, rank and benchmark."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import (
    DAY,
    FILE,
    format_option,
    open_workspace,
    pairs_option,
    plants_option,
    show,
    source_options,
    tell,
    tell_findings,
)

if TYPE_CHECKING:
    import pandas as pd

    from sk_dss.jobs.daily import RunResult
    from sk_dss.jobs.workspace import Workspace

_MOST_FINDINGS = 30

workers_option = click.option("--workers", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]")
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Assess the plants on this Dask cluster.")
group_option = pairs_option("--group", "group", "Rank only one region, process, treatment or size_class.")
by_saving_option = click.option("--by-saving", is_flag=True, help="Order by savings potential: where to act first.")


def run_and_tell(
    workspace: "Workspace",
    only: tuple[str, ...] = (),
    workers: int | None = None,
    findings: bool = True,
    **options: Any,
) -> "RunResult":
    """Do a run with a progress bar, and say how it went."""
    from tqdm import tqdm

    from sk_dss.jobs.daily import run
    from sk_dss.jobs.pool import usable_cores

    tqdm.monitor_interval = 0  # its thread would keep the workers from being forked
    with tqdm(total=len(only or workspace.definitions), unit="plant", disable=None, leave=False) as bar:
        result = run(workspace, only, workers=workers or usable_cores(), progress=lambda _: bar.update(), **options)
    new = [(plant, finding) for plant, found in result.findings.items() for finding in found if findings]
    new = [(plant, finding) for plant, finding in new if finding.code != "outlier"]  # many, and nothing to act on
    new.sort(key=lambda each: each[1].severity == "info")
    for plant, finding in new[:_MOST_FINDINGS]:
        tell_findings([finding], plant)
    if len(new) > _MOST_FINDINGS:
        tell(f"... and {len(new) - _MOST_FINDINGS} more new findings: see the report, or `sk-dss export findings`.")
    for plant, error in result.failed.items():
        tell(f"Error: {plant}: {error}")
    tell(f"Plants: {len(result.updated)} updated, {len(result.unchanged)} unchanged, {len(result.failed)} failed.")
    return result


def show_ranking(table: "pd.DataFrame", style: str, by_saving: bool = False) -> None:
    """Print a ranking: whole as CSV or JSON, and its main columns for a terminal."""
    from sk_dss.reports.terminal import brief_ranking

    if by_saving:
        table = table.sort_values("saving_kwh_per_year", ascending=False, kind="stable")
    show(brief_ranking(table) if style == "table" else table, style)


def show_results(table: "pd.DataFrame", style: str) -> None:
    """Print days or periods: whole as CSV or JSON, and their main columns for a terminal."""
    from sk_dss.reports.terminal import brief_results

    show(brief_results(table) if style == "table" else table, style)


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


@click.command()
@click.option("--window", type=int, default=365, help="Days to rank over.")
@click.option("--as-of", metavar="DATE|each", help="The window's last day, or each plant's own last.")
@click.option("--reported", type=DAY, metavar="DATE", help="Show the ranking as it was reported on that day.")
@group_option
@by_saving_option
@format_option
def rank(
    window: int, as_of: str | None, reported: datetime | None, group: dict[str, Any], by_saving: bool, style: str
) -> None:
    """Rank the plants by energy per population equivalent, against their benchmarks."""
    from sk_dss.jobs import league
    from sk_dss.ranking import benchmark_misfit

    if reported and (as_of or group):
        raise click.UsageError("--reported shows a stored ranking, and goes with neither --as-of nor --group")
    if reported:
        table = league.reported_ranking(open_workspace(), window, reported.date())
    else:
        day = DAY.convert(as_of, None, None).date() if as_of and as_of != "each" else as_of
        table = league.rank(open_workspace(), window, day, group)  # type: ignore[arg-type]
    if style == "table" and as_of != "each" and table["rank"].notna().any():
        tell(f"The {window} days to {table['as_of'].iloc[0]:%Y-%m-%d}, with 90 % ranges:")
    show_ranking(table, style, by_saving)
    tell_findings(benchmark_misfit(table))


@click.command()
@click.argument("file", type=FILE)
@source_options
@click.option("--benchmarks", help="The benchmark set: published, fleet or your own.  [default: the workspace's]")
@group_option
@by_saving_option
@format_option
@click.pass_obj
def benchmark(
    root: Path,
    file: Path,
    columns: dict[str, Any],
    source: dict[str, Any],
    benchmarks: str | None,
    group: dict[str, Any],
    by_saving: bool,
    style: str,
) -> None:
    """Rank a FILE of yearly figures: plant, flow_m3, energy_kwh and cod_in_mg_l."""
    from sk_dss.jobs.workspace import load_settings
    from sk_dss.jobs.yearly import benchmark

    settings = load_settings(root)
    settings = settings.model_copy(update={"benchmarks": benchmarks or settings.benchmarks})
    result = benchmark(file, columns, settings, group, root, source)
    show_ranking(result.ranking, style, by_saving)
    tell_findings(result.findings)


COMMANDS = [run, rank, benchmark]
