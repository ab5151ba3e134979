"""The commands that rank plants: from stored days, or from a table of yearly figures."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import DAY, FILE, format_option, open_workspace, pairs_option, show, tell, tell_findings
from sk_dss.cli.reading_options import source_options

if TYPE_CHECKING:
    import pandas as pd


group_option = pairs_option("--group", "group", "Rank only one region, process, treatment or size_class.")
by_saving_option = click.option("--by-saving", is_flag=True, help="Order by the use above the benchmark.")
top_option = click.option("--top", type=click.IntRange(min=1), metavar="N", help="Print only the first N plants.")


def show_ranking(table: "pd.DataFrame", style: str, by_saving: bool = False, top: int | None = None) -> None:
    """Print a ranking: whole as CSV or JSON, and its main columns for a terminal."""
    from sk_dss.reports.terminal import brief_ranking

    if by_saving:
        table = table.sort_values(["saving_kwh_per_year", "saving_kwh_per_year_high"], ascending=False, kind="stable")
    table = table.iloc[:top]
    show(brief_ranking(table) if style == "table" else table, style)


def _tell_next(table: "pd.DataFrame", pricing: str, command: str) -> None:
    """Say what the savings are measured against, how to price them, and where to find what to do."""
    if not (ranked := table[table["rank"].notna()]).empty:
        tell(f"A saving is the use above a plant's target, the {ranked['target_basis'].iloc[0]}, with its 90 % range.")
        if ranked["saving_money_per_year"].isna().all():
            tell(f"For its worth in money, {pricing} gives the price of a kWh.")
        tell(f"What to do: sk-dss {command}")


@click.command()
@click.option("--window", type=int, default=365, help="Days to rank over.")
@click.option("--as-of", metavar="DATE|each", help="The window's last day, or each plant's own last.")
@click.option("--reported", type=DAY, metavar="DATE", help="Show the ranking as it was reported on that day.")
@click.option("--peers", is_flag=True, help="Rank the plants that other utilities have sent, too.")
@group_option
@by_saving_option
@top_option
@format_option
def rank(
    window: int,
    as_of: str | None,
    reported: datetime | None,
    peers: bool,
    group: dict[str, Any],
    by_saving: bool,
    top: int | None,
    style: str,
) -> None:
    """Rank the plants by energy per population equivalent, against their benchmarks."""
    from sk_dss.ranking import benchmark_misfit
    from sk_dss.workspace import league

    if reported and (as_of or group or peers):
        raise click.UsageError(
            "--reported shows a stored ranking, and goes with neither --as-of nor --group nor --peers"
        )
    if reported:
        table = league.reported_ranking(open_workspace(), window, reported.date())
    else:
        day = DAY.convert(as_of, None, None).date() if as_of and as_of != "each" else as_of
        table = league.rank(open_workspace(), window, day, group, peers)
    ours = table[~table["peer"]] if peers else table
    if style == "table" and as_of != "each" and ours["rank"].notna().any():
        theirs = ", and each peer's newest year" if peers else ""
        tell(f"The {window} days to {ours['as_of'].iloc[0]:%Y-%m-%d}{theirs}, with 90 % ranges:")
    show_ranking(table, style, by_saving, top)
    if by_saving and style == "table":
        _tell_next(ours, "`sk-dss plant set --all tariff_per_kwh=0.21`, then a run,", "actions")
    tell_findings(benchmark_misfit(table))


@click.command()
@click.argument("file", type=FILE)
@source_options
@click.option("--benchmarks", help="The benchmark set: published, fleet or your own.  [default: the workspace's]")
@group_option
@click.option("--tariff", type=float, metavar="PRICE", help="The price of a kWh, where the table has none.")
@click.option("--year", type=int, help="Of a file with several years, this one.  [default: each plant's newest]")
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
    year: int | None,
    by_saving: bool,
    top: int | None,
    style: str,
) -> None:
    """Rank a FILE with a row for each plant: its name, the year's inflow and electricity, and mean influent COD.

    The FILE may also be one that `exchange export` or `export yearly` wrote.
    """
    from sk_dss.workspace.folder import load_settings
    from sk_dss.workspace.yearly import benchmark

    settings = load_settings(root)
    settings = settings.model_copy(update={"benchmarks": benchmarks or settings.benchmarks})
    result = benchmark(file, columns, settings, group, root, source, tariff, year)
    show_ranking(result.ranking, style, by_saving, top)
    if by_saving and style == "table":
        _tell_next(result.ranking, "--tariff 0.21, or a column of tariffs,", "solutions list --scenario energy_high")
    tell_findings(result.findings)
