"""The daily job's commands: run, rank and benchmark."""

import gc
from collections.abc import Mapping, Sequence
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
from sk_dss.findings import Finding

if TYPE_CHECKING:
    import pandas as pd

    from sk_dss.jobs.daily import RunResult
    from sk_dss.jobs.workspace import Workspace

_MOST_FINDINGS = 30
_MOST_ALIKE = 3
_MOST_NAMED = 8

workers_option = click.option("--workers", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]")
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Assess the plants on this Dask cluster.")
group_option = pairs_option("--group", "group", "Rank only one region, process, treatment or size_class.")
by_saving_option = click.option("--by-saving", is_flag=True, help="Order by savings potential: where to act first.")
top_option = click.option("--top", type=click.IntRange(min=1), metavar="N", help="Print only the first N plants.")


def tell_by_kind(findings: Mapping[str, Sequence[Finding]], where_all: str) -> None:
    """Print plants' findings, warnings first. A kind that many plants share is printed once, with their ids."""
    kinds: dict[tuple[bool, str], list[tuple[str, Finding]]] = {}
    for plant, found in findings.items():
        for finding in found:
            if finding.code != "outlier":  # many, and nothing to act on
                kinds.setdefault((finding.severity == "info", finding.code), []).append((plant, finding))
    lines = []
    for _, alike in sorted(kinds.items(), key=lambda kind: kind[0][0]):
        first, *others = dict.fromkeys(plant for plant, _ in alike)
        if len(others) < _MOST_ALIKE:
            lines += alike
        else:
            named = ", ".join(others) if len(others) <= _MOST_NAMED else f"{len(others)} more plants"
            lines.append((f"{first} (and likewise {named})", alike[0][1]))
    for plant, finding in lines[:_MOST_FINDINGS]:
        tell_findings([finding], plant)
    if more := sum(map(len, kinds.values())) - len(lines[:_MOST_FINDINGS]):
        tell(f"... and {more} more new findings: {where_all}.")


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

    gc.freeze()  # what was imported need never be sifted, here or in a worker
    tqdm.monitor_interval = 0  # its thread would keep the workers from being forked
    with tqdm(total=len(only or workspace.definitions), unit="plant", disable=None, leave=False) as bar:
        result = run(workspace, only, workers=workers or usable_cores(), progress=lambda _: bar.update(), **options)
    if findings:
        tell_by_kind(result.findings, "the report and `sk-dss export findings` show all")
    for plant, error in result.failed.items():
        tell(f"Error: {plant}: {error}")
    tell(f"Plants: {len(result.updated)} updated, {len(result.unchanged)} unchanged, {len(result.failed)} failed.")
    return result


def show_ranking(table: "pd.DataFrame", style: str, by_saving: bool = False, top: int | None = None) -> None:
    """Print a ranking: whole as CSV or JSON, and its main columns for a terminal."""
    from sk_dss.reports.terminal import brief_ranking

    if by_saving:
        table = table.sort_values(["saving_kwh_per_year", "saving_kwh_per_year_high"], ascending=False, kind="stable")
    table = table.iloc[:top]
    show(brief_ranking(table) if style == "table" else table, style)


def _tell_next(table: "pd.DataFrame", pricing: str, choice: str) -> None:
    """Say what the savings are measured against, how to price them, and where to find what to do."""
    if not (ranked := table[table["rank"].notna()]).empty:
        tell(f"A saving is the use above a plant's target, the {ranked['target_basis'].iloc[0]}, with its 90 % range.")
        if ranked["saving_money_per_year"].isna().all():
            tell(f"For its worth in money, {pricing} gives the price of a kWh.")
        tell(f"What to try: sk-dss solutions list {choice}")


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
@top_option
@format_option
def rank(
    window: int,
    as_of: str | None,
    reported: datetime | None,
    group: dict[str, Any],
    by_saving: bool,
    top: int | None,
    style: str,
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
        table = league.rank(open_workspace(), window, day, group)
    if style == "table" and as_of != "each" and table["rank"].notna().any():
        tell(f"The {window} days to {table['as_of'].iloc[0]:%Y-%m-%d}, with 90 % ranges:")
    show_ranking(table, style, by_saving, top)
    if by_saving and style == "table":
        _tell_next(table, "`sk-dss plant set --all tariff_per_kwh=0.21`, then a run,", "--plant ID")
    tell_findings(benchmark_misfit(table))


@click.command()
@click.argument("file", type=FILE)
@source_options
@click.option("--benchmarks", help="The benchmark set: published, fleet or your own.  [default: the workspace's]")
@group_option
@click.option("--tariff", type=float, metavar="PRICE", help="The price of a kWh, where the table has none.")
@by_saving_option
@top_option
@format_option
@click.pass_obj
def benchmark(
    root: Path,
    file: Path,
    columns: dict[str, Any],
    source: dict[str, Any],
    benchmarks: str | None,
    group: dict[str, Any],
    tariff: float | None,
    by_saving: bool,
    top: int | None,
    style: str,
) -> None:
    """Rank a FILE with a row for each plant: its name, the year's inflow and electricity, and mean influent COD."""
    from sk_dss.jobs.workspace import load_settings
    from sk_dss.jobs.yearly import benchmark

    settings = load_settings(root)
    settings = settings.model_copy(update={"benchmarks": benchmarks or settings.benchmarks})
    result = benchmark(file, columns, settings, group, root, source, tariff)
    show_ranking(result.ranking, style, by_saving, top)
    if by_saving and style == "table":
        _tell_next(result.ranking, "--tariff 0.21, or a column of tariffs,", "--scenario energy_high")
    tell_findings(result.findings)


COMMANDS = [run, rank, benchmark]
