"""Commands that put a plant's records right: confirm and deliveries."""

from datetime import datetime

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, plants_option, show, tell
from sk_dss.cli.daily import run_and_tell


@click.command()
@click.argument("plant")
@click.argument("variable")
@click.argument("day", type=DAY, metavar="DATE")
@click.option("--undo", is_flag=True, help="Take back a confirmation.")
def confirm(plant: str, variable: str, day: datetime, undo: bool) -> None:
    """Confirm that a PLANT's suspect values of a VARIABLE around a DATE are true, so that they count.

    `sk-dss export suspect` lists the suspect values.
    """
    from sk_dss.workspace import confirming

    workspace = open_workspace()
    if undo:
        confirming.withdraw_confirmation(workspace, plant, variable, day.date())
        tell("The confirmation is taken back.")
    else:
        spell = confirming.confirm(workspace, plant, variable, day.date())
        tell(f"{variable} from {spell.start} to {spell.end} is confirmed, and counts.")
    raise click.exceptions.Exit(run_and_tell(workspace, (plant,)).exit_code)


@click.group()
def deliveries() -> None:
    """See what the sources delivered, and undo it."""


@deliveries.command("list")
@plants_option
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Print only the last N.")
@format_option
def list_(only: tuple[str, ...], last: int | None, style: str) -> None:
    """List the deliveries, oldest first, with the number of values that each added, changed and withdrew."""
    from sk_dss.daily.deliveries import list_deliveries

    table = list_deliveries(open_workspace(), only)
    show(table.tail(last) if last else table, style)


@deliveries.command()
@click.argument("delivery", type=int, metavar="ID")
def undo(delivery: int) -> None:
    """Put a plant's records back as they were without the delivery of this ID."""
    from sk_dss.daily.deliveries import undo_delivery

    result = undo_delivery(open_workspace(), delivery)
    for plant, error in result.failed.items():
        tell(f"warning: {plant} could not be brought up to date: {error}")
    tell(f"Delivery {delivery} is undone. Put the source right too: as soon as it changes, it is read again.")
