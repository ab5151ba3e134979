"""The commands for readers: serve, tokens and report."""

from datetime import datetime
from functools import partial
from pathlib import Path

import click

from sk_dss.cli.common import DAY, OUTPUT, format_option, open_workspace, plants_option, progress, show, tell


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs tokens.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes any free port.")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Answer to this name too, with tokens.")
def serve(host: str, port: int, names: tuple[str, ...]) -> None:
    """Serve the dashboard and the API."""
    from sk_dss.web.app import serve

    serve(open_workspace(), host, port, names, lambda address: tell(f"Serving on {address} (Ctrl+C stops it)"))


@click.group()
def tokens() -> None:
    """Manage the tokens of the dashboard and the API."""


@tokens.command()
@click.argument("name")
@click.option("--write", is_flag=True, help="Allow entering results and solutions, and acknowledging alerts.")
@plants_option
def create(name: str, write: bool, only: tuple[str, ...]) -> None:
    """Print a new token, under the NAME of its holder."""
    from sk_dss.service.tokens import create_token

    click.echo(create_token(open_workspace(), name, write, only))
    tell("Only its hash is stored, so it cannot be shown again.")
    if only:
        tell("From now on reading needs a token too, even on this machine.")


@tokens.command("list")
@format_option
def list_(style: str) -> None:
    """List the tokens and their rights."""
    from sk_dss.service.tokens import list_tokens

    show(list_tokens(open_workspace()), style)


@tokens.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke a token, with effect from the next request."""
    from sk_dss.service.tokens import revoke_token

    revoke_token(open_workspace(), name)
    tell(f"The token '{name}' is revoked.")


@click.group()
def report() -> None:
    """Write reports from the stored results."""


@report.command()
def pages() -> None:
    """Write all the pages again, with no run and no mail."""
    from sk_dss.daily.publish import rewrite_pages

    click.echo(f"Report: {rewrite_pages(open_workspace())}")


@report.command()
@click.option("--output", type=OUTPUT, help="The file to write.  [default: reports/results.xlsx]")
@plants_option
@click.option("--days-from", "first", type=DAY, metavar="DATE", help="Add a sheet of the days from this one on.")
def workbook(output: Path | None, only: tuple[str, ...], first: datetime | None) -> None:
    """Write the results as an Excel workbook. With --plant, the other plants have no name in it."""
    from sk_dss.workspace.workbook import write_workbook

    by_row = partial(progress, "Writing a sheet", "row", delay_s=0.3)
    path = write_workbook(open_workspace(), output, only, first.date() if first else None, by_row)
    click.echo(f"Workbook: {path}")
