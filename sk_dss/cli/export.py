"""The command that prints stored results."""

import sys
from contextlib import closing
from datetime import date, datetime
from functools import partial

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, plants_option, progress, show, show_results

_TABLES = (
    *("daily", "monthly", "yearly", "monthly-totals", "bills"),
    *("findings", "scenarios", "alerts", "applications", "suspect", "confirmations", "revisions"),
)


@click.command()
@click.argument("table", type=click.Choice(_TABLES))
@plants_option
@click.option("--from", "first", type=DAY, metavar="DATE", help="The first day.")
@click.option("--until", "last", type=DAY, metavar="DATE", help="The last day.")
@click.option("--by", type=click.Choice(["plant", "region", "process", "fleet"]), help="What totals are added up by.")
@click.option(
    "--year-starts", type=click.IntRange(1, 12), metavar="MONTH", help="Of yearly totals, such as 4 for April."
)
@format_option
def export(
    table: str,
    only: tuple[str, ...],
    first: datetime | None,
    last: datetime | None,
    by: str | None,
    year_starts: int | None,
    style: str,
) -> None:
    """Print a table of stored results. yearly and monthly-totals add up energy, cost and greenhouse gases."""
    from sk_dss.reports.accounts import brief_totals
    from sk_dss.workers.pool import usable_cores
    from sk_dss.workspace.accounts import totals
    from sk_dss.workspace.exports import SERIES, TOTALS, export
    from sk_dss.workspace.streaming import series_text

    span = first.date() if first else date.min, last.date() if last else date.max
    if table in TOTALS:
        added = totals(open_workspace(), TOTALS[table], by or "plant", only, *span, year_starts)
        show(brief_totals(added) if style == "table" else added, style)
        return
    if by or year_starts:
        raise click.UsageError("--by and --year-starts are for yearly and monthly-totals")
    if table not in SERIES:
        show_results(export(open_workspace(), table, only, *span), style)
        return
    # On a terminal the rows themselves show the progress. The delay keeps the bar out of what `head` prints.
    counted = iter if sys.stdout.isatty() else partial(progress, "Exporting", "part", delay_s=1)
    with closing(series_text(open_workspace(), SERIES[table], only, span, style, usable_cores(), counted)) as pieces:
        for piece in pieces:
            click.echo(piece.decode() if style == "table" else piece, nl=False)
