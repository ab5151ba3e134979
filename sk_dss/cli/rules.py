"""Commands for whoever edits kpi_rules/."""

from pathlib import Path

import click

from sk_dss.cli.common import OUTPUT, format_option, show, tell


@click.group()
def rules() -> None:
    """Check and plot the rule blocks."""


@rules.command()
@format_option
@click.pass_obj
def check(root: Path, style: str) -> None:
    """Check KPIs, benchmarks, blocks, permits and solutions, and list the blocks."""
    from sk_dss.workspace.rules import check_rules

    show(check_rules(root), style)
    tell("The rules are sound: every input fires a rule, and no worse value raises a score.")


@rules.command()
@click.argument("blocks", nargs=-1, metavar="[BLOCK]...")
@click.option("--output", type=OUTPUT, help="The page to write.  [default: reports/rules.html]")
@click.pass_obj
def plot(root: Path, blocks: tuple[str, ...], output: Path | None) -> None:
    """Plot the terms and the score of some blocks, or of all."""
    from sk_dss.workspace.rules import plot_rules

    click.echo(plot_rules(root, blocks, output))
