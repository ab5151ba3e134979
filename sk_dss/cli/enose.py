"""``sk-dss enose``: telling samples apart by their smell."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sk_dss.cli.common import FILE, OUTPUT, format_option, progress, report_option, show, tell, tell_findings, together
from sk_dss.cli.reading_options import lab_table_options

if TYPE_CHECKING:
    from sk_dss.config.sources import DateOrder
    from sk_dss.enose import Measurements
    from sk_dss.enose.classifier import Method
    from sk_dss.enose.validation import HoldOut

SEED = click.IntRange(0, 2**32 - 1)


def _pass_measurements(command: Callable[..., None]) -> Callable[..., None]:
    """Read the files as their options say, and give a command the result as its argument ``data``."""

    @wraps(command)
    def with_data(
        paths: tuple[Path, ...],
        columns: dict[str, str],
        ignore: tuple[str, ...],
        cycle: tuple[float, float] | None,
        sheet: str | None,
        decimal: str | None,
        date_order: "DateOrder | None",
        encoding: str | None,
        **others: object,
    ) -> None:
        from sk_dss.lab.enose import read_measurements

        data = read_measurements(
            paths,
            columns=columns,
            ignore=ignore,
            cycle=cycle,
            sheet=sheet,
            decimal=decimal,
            date_order=date_order,
            encoding=encoding,
        )
        command(data=data, **others)

    return with_data


readings = together(
    click.argument("paths", metavar="FILE...", type=FILE, nargs=-1, required=True),
    click.option(
        "--cycle",
        type=(float, float),
        metavar="FLUSH MEASURE",
        help="The seconds that each phase lasts, for raw readings without a phase column.",
    ),
    click.option("--ignore", multiple=True, metavar="HEADER", help="A column that is no sensor; can be repeated."),
    lab_table_options,
    _pass_measurements,
)


@click.group()
def enose() -> None:
    """Classify samples from an array of gas sensors."""


@enose.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="enose-example")
def example(folder: Path) -> None:
    """Write simulated readings of 17 sensors at five stages of treatment."""
    from sk_dss.lab.enose import write_example

    for path in write_example(folder):
        click.echo(path)


@enose.command()
@readings
@format_option
def features(data: "Measurements", style: str) -> None:
    """Print the features that the other commands would use."""
    tell_findings(data.findings)
    show(data.context.join(data.features), style)


@enose.command()
@readings
@click.option("--clusters", type=click.IntRange(2), help="By default one per label, else the best of 2 to 8.")
@report_option("enose-explore.html")
@click.option("--seed", type=SEED, default=0, help="The same seed gives the same result.")
@format_option
def explore(data: "Measurements", clusters: int | None, report: Path, seed: int, style: str) -> None:
    """Map the samples by PCA and t-SNE, and cluster them."""
    from sk_dss.lab.enose import explore_samples

    exploration = explore_samples(data, report, clusters, seed, partial(progress, "Exploring", "step"))
    tell_findings(exploration.findings)
    show(exploration.clusters, style)
    tell(f"Wrote {report}")


@enose.command()
@readings
@click.option("--model", type=OUTPUT, default="enose.model", help="The model to write.")
@report_option("enose-train.html")
@click.option("--method", type=click.Choice(["forest", "boosting"]), default="forest", help="The kind of trees.")
@click.option("--hold-out", type=click.Choice(["samples", "batches"]), help="By default batches, if there are several.")
@click.option("--trees", type=click.IntRange(5, 5000), default=300, help="Boosting gets a round for every five.")
@click.option("--seed", type=SEED, default=0, help="The same seed gives the same result.")
@format_option
def train(
    data: "Measurements",
    model: Path,
    report: Path,
    method: "Method",
    hold_out: "HoldOut | None",
    trees: int,
    seed: int,
    style: str,
) -> None:
    """Train a model on labelled samples, and score it on held-out ones."""
    from sk_dss.lab.enose import train_model

    bar = partial(progress, "Training", "fold")
    validation = train_model(
        data, model, report, method=method, hold_out=hold_out, trees=trees, seed=seed, progress=bar
    )
    tell_findings(validation.findings)
    show(validation.scores.to_frame().T.assign(held_out=validation.held_out), style)
    tell(f"Wrote {model} and {report}")


@enose.command()
@readings
@click.option("--model", type=FILE, default="enose.model", help="The trained model.")
@format_option
def classify(data: "Measurements", model: Path, style: str) -> None:
    """Give each new sample's class and probability, or "unknown"."""
    from sk_dss.lab.enose import classify_samples

    table, findings = classify_samples(data, model)
    show(table, style)
    tell_findings(findings)


@enose.command()
@readings
@click.option("--model", type=FILE, default="enose.model", help="The trained model.")
@click.option("--output", type=OUTPUT, required=True, help="The model to write.")
def recalibrate(data: "Measurements", model: Path, output: Path) -> None:
    """Adapt a model to drifted sensors, from five labelled samples of each class."""
    from sk_dss.lab.enose import recalibrate_model

    tell_findings(recalibrate_model(data, model, output))
    tell(f"Wrote {output}")
