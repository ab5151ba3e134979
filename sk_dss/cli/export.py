"""The command that prints stored results."""

from contextlib import closing
from datetime import date, datetime

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, plants_option, show_results


@click.command()
@click.argument(
    "table",
    type=click.Choice(
        [
            *("daily", "monthly", "bills", "findings", "scenarios", "alerts", "applications"),
            *("suspect", "confirmations", "revisions"),
        ]
    ),
)
@plants_option
@click.option("--from", "first", type=DAY, metavar="DATE", help="The first day.")
@click.option("--until", "last", type=DAY, metavar="DATE", help="The last day.")
@format_option
def export(table: str, only: tuple[str, ...], first: datetime | None, last: datetime | None, style: str) -> None:
    """Print a table of stored results."""
    from sk_dss.workers.pool import usable_cores
    from sk_dss.workspace.exports import SERIES, export
    from sk_dss.workspace.streaming import series_text

    span = first.date() if first else date.min, last.date() if last else date.max
    if table not in SERIES:
        show_results(export(open_workspace(), table, only, *span), style)
        return
    with closing(series_text(open_workspace(), SERIES[table], only, span, style, usable_cores())) as pieces:
        for piece in pieces:
            click.echo(piece.decode() if style == "table" else piece, nl=False)


COMMANDS = [export]
