"""Gap filling for any table."""

from pathlib import Path
from typing import Any

import click

from sk_dss.cli.common import (
    FILE,
    OUTPUT,
    format_option,
    report_option,
    show,
    table_options,
    tell,
    tell_findings,
    together,
)

_HINTS = ("sheet", "text", "decimal", "date_order", "encoding")
_shared = together(
    click.argument("file", type=FILE),
    click.option("--time", metavar="COLUMN", help="The column that orders the rows; by default the first with times."),
    click.option("--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same result."),
    click.option("--text", metavar="COLUMN", multiple=True, help="Keep this column as text. May be repeated."),
    table_options,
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
def fill(file: Path, output: Path, method: str, mask: bool, ranges: bool, each: bool, style: str, **rest: Any) -> None:
    """Write FILE with its gaps filled, and print how well each column did on values that were hidden."""
    from sk_dss.lab.impute import Extras, fill_file

    filled = fill_file(file, output, method, Extras(mask, ranges, each), root=click.get_current_context().obj, **rest)
    show(filled.quality, style)
    tell_findings(filled.findings)
    tell(f"Wrote {output}. Gaps filled: {filled.mask.to_numpy().sum():,}.")


@impute.command()
@click.option("--method", "methods", multiple=True, help="May be repeated, or `all`; by default the quick methods.")
@click.option(
    "--protocol",
    "protocols",
    type=click.Choice(["random", "prune", "outages"]),
    multiple=True,
    default=["random"],
    help="How to hide values: at random, each once in folds, or like the table's own gaps. May be repeated.",
)
@click.option("--share", type=click.FloatRange(0.01, 0.5), default=0.2, help="The share hidden at a time.")
@click.option("--repeats", type=click.IntRange(1, 100), default=3, help="Repeats of random and outages.")
@click.option("--outliers", type=click.Choice(["z", "modified-z"]), help="Treat outliers as missing first.")
@click.option("--by-variable", is_flag=True, help="Print every metric for each variable, not the means.")
@report_option()
@click.option("--regress", metavar="COLUMN", multiple=True, help="For the report: the response, then each predictor.")
@format_option
@_shared
def compare(
    file: Path, by_variable: bool, report: Path | None, regress: tuple[str, ...], style: str, **settings: Any
) -> None:
    """Score methods on the same hidden values of FILE, best first."""
    from sk_dss.lab.impute import compare_file

    hints = {name: settings.pop(name) for name in _HINTS}
    comparison = compare_file(file, report, regress, hints, **settings)
    show(comparison.scores if by_variable else comparison.summary, style)
    tell_findings(comparison.findings)
    if report:
        tell(f"Wrote {report}.")


@impute.command()
@format_option
def methods(style: str) -> None:
    """List the methods. The quick ones are compared by default."""
    from sk_dss.imputation.registry import catalogue

    show(catalogue(), style)


COMMANDS: list[click.Command] = [impute]
