"""``sk-dss wqi``: water quality indices."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sk_dss.cli.common import FILE, format_option, lab_table_options, report_option, show, tell_findings

if TYPE_CHECKING:
    from sk_dss.lab.wqi import Outcome


by_option = click.option(
    "--by", multiple=True, type=click.Choice(["site", "year", "month"]), help="Give a row per group; can be repeated."
)


def _print(outcome: "Outcome", style: str) -> None:
    tell_findings(outcome.findings)
    show(outcome.table, style)


@click.group()
def wqi() -> None:
    """Water quality indices of laboratory results."""


@wqi.command()
@click.argument("path", metavar="FILE", type=FILE)
@by_option
@click.option("--estimate", is_flag=True, help="Add an unofficial estimate with the gaps filled.")
@report_option()
@format_option
@lab_table_options
@click.pass_obj
def irca(root: Path, /, style: str, **options: Any) -> None:
    """Colombia's risk index for drinking water, from 0 (no risk) to 100."""
    from sk_dss.lab.wqi import irca_table

    _print(irca_table(workspace=root, **options), style)


@wqi.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--index", "name", default="river", help="An index in kpi_rules/indices.toml.")
@click.option("--mean", type=click.Choice(["arithmetic", "geometric"]), help="Instead of the index's own.")
@by_option
@report_option()
@format_option
@lab_table_options
@click.pass_obj
def weighted(root: Path, /, style: str, **options: Any) -> None:
    """A weighted arithmetic or geometric index, from 0 to 100 (best)."""
    from sk_dss.lab.wqi import weighted_table

    _print(weighted_table(workspace=root, **options), style)


@wqi.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--limits", default="irca", help="The index in kpi_rules/indices.toml whose limits apply.")
@by_option
@format_option
@lab_table_options
@click.pass_obj
def ccme(root: Path, /, style: str, **options: Any) -> None:
    """The Canadian index of a set of samples, from 0 to 100 (all pass)."""
    from sk_dss.lab.wqi import ccme_table

    _print(ccme_table(workspace=root, **options), style)


@wqi.command()
@click.argument("plant")
@click.option("--by", type=click.Choice(["year", "month"]), default="year", help="The period of each row.")
@format_option
@click.pass_obj
def effluent(root: Path, plant: str, by: str, style: str) -> None:
    """The Canadian index of a plant's effluent against its permit."""
    from sk_dss.lab.wqi import effluent_table

    _print(effluent_table(root, plant, by), style)


COMMANDS: list[click.Command] = [wqi]
