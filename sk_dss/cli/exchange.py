"""Commands for comparing with other utilities, by passing files round."""

from pathlib import Path

import click

from sk_dss.cli.common import FILE, OUTPUT, format_option, open_workspace, plants_option, show, tell


@click.group()
def exchange() -> None:
    """Compare with other utilities, by files that name no plant."""


@exchange.command("export")
@click.argument("file", type=OUTPUT)
@plants_option
@click.option("--solution", "solutions", multiple=True, metavar="ID", help="Share this one of your own solutions too.")
@click.option("--years", type=click.IntRange(min=1), default=3, help="How many of the last calendar years.")
def export_(file: Path, only: tuple[str, ...], solutions: tuple[str, ...], years: int) -> None:
    """Write a FILE to give to other utilities, and show all that it holds."""
    from sk_dss.reports.exchange import notes_on_sending, sent_text
    from sk_dss.workspace.sending import export_exchange

    sent = export_exchange(open_workspace(), file, only, solutions, years)
    simulated = ", with simulated plants" if sent.simulated else ""
    click.echo(f"{file} is edition {sent.edition} of the sender {sent.sender}{simulated}. It holds this, and no more.")
    click.echo(sent_text(sent.plants, sent.solutions, sent.savings))
    tell(notes_on_sending(sent.plants, sent.pseudonyms, sent.left_out, sent.unshared))


@exchange.command("import")
@click.argument("file", type=FILE)
@click.option("--name", help="Your own name for the sender.")
def import_(file: Path, name: str | None) -> None:
    """Add the plants in another utility's FILE as peers, and pool the results of solutions."""
    from sk_dss.workspace.receiving import import_exchange

    got = import_exchange(open_workspace(), file, name)
    if not got.is_taken:
        tell(f"Nothing has changed: this is edition {got.edition} of {got.sender}, and you have edition {got.had}.")
        return
    instead = "" if got.had is None else f", in place of edition {got.had}"
    tell(f"Imported edition {got.edition} of the sender {got.sender}{instead}.")
    tell(f"Plants: {got.plants:,}. Solutions of its own: {got.solutions:,}. Measured savings: {got.savings:,}.")
    if got.simulated:
        tell(f"warning: it has simulated plants. Before you rely on a comparison: sk-dss exchange remove {got.sender}")
    tell("`sk-dss rank --peers` compares the plants now. The next run brings the pages up to date.")


@exchange.command("list")
@format_option
def list_(style: str) -> None:
    """List the senders whose files have been imported."""
    from sk_dss.workspace.receiving import list_senders

    show(list_senders(open_workspace()), style)


@exchange.command()
@click.argument("sender")
def remove(sender: str) -> None:
    """Take out all that a SENDER has sent. Give its code, or your name for it."""
    from sk_dss.workspace.receiving import remove_sender

    remove_sender(open_workspace(), sender)
    tell("The sender is removed. The next run brings the pages up to date.")
