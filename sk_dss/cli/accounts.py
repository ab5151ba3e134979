"""The commands for the board's report and the recast directive."""

from datetime import datetime

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, plants_option, show, tell
from sk_dss.cli.serve import report


@report.command()
@click.argument("name", metavar="[PERIOD]", default="last-year")
@plants_option
@click.option("--language", metavar="CODE", help="en, de, fr or es.  [default: the workspace's]")
@click.option(
    "--reissue", is_flag=True, help="Write a further edition from today's records, and keep the earlier ones."
)
def period(name: str, only: tuple[str, ...], language: str | None, reissue: bool) -> None:
    """Issue the board's report of a year (2026) or a month (2026-11), as a page to print and a workbook.

    PERIOD may also be last-month, or last-year, which is the default.
    """
    from sk_dss.workspace.board import period_report

    issued = period_report(open_workspace(), name, only, language, reissue)
    click.echo(f"Report: {issued.page}\nWorkbook: {issued.workbook}")
    for gap in issued.gaps:
        tell(gap)
    if issued.is_draft:
        tell("The period has not ended, so this is a draft.")
    elif not issued.is_new:
        tell("This report was issued before, and is kept as it was. --reissue writes a further edition.")


@click.command()
@plants_option
@click.option("--on", type=DAY, metavar="DATE", help="Count no later record.")
@click.option("--milestones", is_flag=True, help="In CSV or JSON, give the fleet's milestones in place of the plants.")
@format_option
def directive(only: tuple[str, ...], on: datetime | None, milestones: bool, style: str) -> None:
    """Show the plants against the recast EU directive: renewable share, audit dates, N and P."""
    from sk_dss.reports.directive import directive_text
    from sk_dss.workspace.directive import directive

    found = directive(open_workspace(), only, on)
    if style == "table":
        click.echo(directive_text(found.milestones, found.plants))
    else:
        show(found.milestones if milestones else found.plants, style)
