"""Gap filling for any table."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sk_dss.cli.common import FILE, OUTPUT, format_option, progress, report_option, show, tell, tell_findings, together
from sk_dss.cli.reading_options import pass_file_format, table_options

if TYPE_CHECKING:
    from sk_dss.lab.file_format import FileFormat

_shared = together(
    click.argument("file", type=FILE),
    click.option("--time", metavar="COLUMN", help="The column that orders the rows; by default the first with times."),
    click.option("--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same result."),
    click.option("--text", metavar="COLUMN", multiple=True, help="Keep this column as text. May be repeated."),
    table_options,
    pass_file_format,
)


@click.group()
def impute() -> None:
    """Fill the gaps in any table, or compare ways of doing so."""


@impute.command()
@click.option("--output", "-o", type=OUTPUT, required=True, help="The CSV file to write.")
@click.option("--method", default="auto", help="One of `sk-dss impute methods`.")
@click.option("--mask", is_flag=True, help="Add x_filled for each column x: 1 where the value was filled.")
@click.option("--ranges", is_flag=True, help="Add x_low and x_high, a 90 % range.")
@click.option("--each", is_flag=True, help="Write each table of a multiple imputation, numbered, not their mean.")
@format_option
@_shared
def fill(
    file: Path,
    output: Path,
    method: str,
    mask: bool,
    ranges: bool,
    each: bool,
    style: str,
    time: str | None,
    seed: int,
    text: tuple[str, ...],
    file_format: "FileFormat",
) -> None:
    """Write FILE with its gaps filled, and print how well each column did on values that were hidden."""
    from sk_dss.lab.impute import fill_file
    from sk_dss.reports.filled_table import Extras

    extras, root = Extras(mask, ranges, each), click.get_current_context().obj
    filled = fill_file(
        file,
        output,
        method,
        extras,
        time=time,
        seed=seed,
        text=text,
        file_format=file_format,
        root=root,
        progress=partial(progress, "Filling", "step"),
    )
    show(filled.quality, style)
    tell_findings(filled.findings)
    tell(f"Wrote {output}. Gaps filled: {filled.mask.to_numpy().sum():,}.")


@impute.command()
@click.option("--method", "methods", multiple=True, help="May be repeated, or `all`; by default the quick methods.")
@click.option(
    "--protocol",
    "protocols",
    type=click.Choice(["own", "random", "prune", "outages"]),
    multiple=True,
    default=["own"],
    help="How to hide values: as the table's own gaps, at random, each once, or in short runs. May be repeated.",
)
@click.option("--share", type=click.FloatRange(0.01, 0.5), default=0.2, help="The share hidden at a time.")
@click.option("--repeats", type=click.IntRange(1, 100), default=3, help="Repeats of each protocol but prune.")
@click.option("--outliers", type=click.Choice(["z", "modified-z"]), help="Treat outliers as missing first.")
@click.option("--by-variable", is_flag=True, help="Print every metric for each variable, not the means.")
@report_option()
@click.option("--regress", metavar="COLUMN", multiple=True, help="For the report: the response, then each predictor.")
@format_option
@_shared
def compare(
    file: Path,
    methods: tuple[str, ...],
    protocols: tuple[str, ...],
    share: float,
    repeats: int,
    outliers: str | None,
    by_variable: bool,
    report: Path | None,
    regress: tuple[str, ...],
    style: str,
    time: str | None,
    seed: int,
    text: tuple[str, ...],
    file_format: "FileFormat",
) -> None:
    """Score methods on the same hidden values of FILE, and recommend one."""
    from sk_dss.lab.impute import compare_file

    comparison = compare_file(
        file,
        methods,
        protocols,
        share=share,
        repeats=repeats,
        outliers=outliers,
        time=time,
        seed=seed,
        text=text,
        file_format=file_format,
        report=report,
        regression=regress,
        progress=partial(progress, "Comparing", "fill"),
    )
    show(comparison.scores if by_variable else comparison.summary, style)
    tell_findings(comparison.findings)
    if report:
        tell(f"Wrote {report}.")
    tell(comparison.recommendation)


@impute.command()
@format_option
def methods(style: str) -> None:
    """List the methods. The quick ones are compared by default."""
    from sk_dss.imputation.registry import catalogue

    show(catalogue(), style)
