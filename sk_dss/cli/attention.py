"""The command that says what needs a person."""

import textwrap
from datetime import datetime

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, plants_option, show, tell


@click.command()
@plants_option
@click.option("--on", type=DAY, metavar="DATE", help="A past day, judged on the records up to it.")
@format_option
def attention(only: tuple[str, ...], on: datetime | None, style: str) -> None:
    """List what needs a person now, the most urgent first."""
    from sk_dss.reports.attention import blind_spots, headline
    from sk_dss.workspace.attention import attention_table, read_plants

    workspace = open_workspace()
    day = on.date() if on else workspace.today()
    plants = read_plants(workspace, day, workspace.chosen(only))
    table = attention_table(plants, day)
    tell(" ".join([headline(plants, day), *blind_spots(plants, day)]))
    if style != "table":
        show(table, style)
        return
    for line in table.assign(since=table["since"].dt.strftime(", since %Y-%m-%d").fillna("")).itertuples():
        click.echo(f"\n{'URGENT ' if line.urgent else ''}{line.plant}: {line.kind}{line.since}")
        click.echo(textwrap.indent(textwrap.fill(str(line.message), 96, break_on_hyphens=False), "    "))
