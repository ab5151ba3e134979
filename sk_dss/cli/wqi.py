"""``sk-dss wqi``: water quality indices."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sk_dss.cli.common import FILE, format_option, report_option, show, tell_findings
from sk_dss.cli.reading_options import lab_table_options, pass_file_format

if TYPE_CHECKING:
    from sk_dss.config.indices import Mean
    from sk_dss.lab.file_format import FileFormat
    from sk_dss.lab.sample_files import SampleFile
    from sk_dss.lab.wqi import Outcome


by_option = click.option(
    "--by", multiple=True, type=click.Choice(["site", "year", "month"]), help="Give a row per group; can be repeated."
)


def _pass_file(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE, with the options that say how to read it, as its argument ``file``."""

    @pass_file_format
    @wraps(command)
    def with_file(path: Path, columns: dict[str, object], file_format: "FileFormat", **others: object) -> None:
        from sk_dss.lab.sample_files import SampleFile

        command(file=SampleFile(path, click.get_current_context().obj, columns, file_format), **others)

    return with_file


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
@_pass_file
def irca(file: "SampleFile", by: tuple[str, ...], estimate: bool, report: Path | None, style: str) -> None:
    """Colombia's risk index for drinking water, from 0 (no risk) to 100."""
    from sk_dss.lab.wqi import irca_table

    _print(irca_table(file, by=by, estimate=estimate, report=report), style)


@wqi.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--index", "name", default="river", help="An index in kpi_rules/indices.toml.")
@click.option("--mean", type=click.Choice(["arithmetic", "geometric"]), help="Instead of the index's own.")
@by_option
@report_option()
@format_option
@lab_table_options
@_pass_file
def weighted(
    file: "SampleFile", name: str, mean: "Mean | None", by: tuple[str, ...], report: Path | None, style: str
) -> None:
    """A weighted arithmetic or geometric index, from 0 to 100 (best)."""
    from sk_dss.lab.wqi import weighted_table

    _print(weighted_table(file, name, mean=mean, by=by, report=report), style)


@wqi.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--limits", default="irca", help="The index in kpi_rules/indices.toml whose limits apply.")
@by_option
@format_option
@lab_table_options
@_pass_file
def ccme(file: "SampleFile", limits: str, by: tuple[str, ...], style: str) -> None:
    """The Canadian index of a set of samples, from 0 to 100 (all pass)."""
    from sk_dss.lab.wqi import ccme_table

    _print(ccme_table(file, limits, by=by), style)


@wqi.command()
@click.argument("plant")
@click.option("--by", type=click.Choice(["year", "month"]), default="year", help="The period of each row.")
@format_option
@click.pass_obj
def effluent(root: Path, plant: str, by: str, style: str) -> None:
    """The Canadian index of a plant's effluent against its permit."""
    from sk_dss.lab.wqi import effluent_table

    _print(effluent_table(root, plant, by), style)
