"""``sk-dss enose``: telling samples apart by their smell."""

from pathlib import Path
from typing import Any

import click

from sk_dss.cli.common import (
    FILE,
    OUTPUT,
    format_option,
    lab_table_options,
    report_option,
    show,
    tell,
    tell_findings,
    together,
)

SEED = click.IntRange(0, 2**32 - 1)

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
def features(style: str, **reading: Any) -> None:
    """Print the features that the other commands would use."""
    from sk_dss.lab.enose import read_measurements

    data = read_measurements(**reading)
    tell_findings(data.findings)
    show(data.context.join(data.features), style)


@enose.command()
@readings
@click.option("--clusters", type=click.IntRange(2), help="By default one per label, else the best of 2 to 8.")
@report_option("enose-explore.html")
@click.option("--seed", type=SEED, default=0)
@format_option
def explore(clusters: int | None, report: Path, seed: int, style: str, **reading: Any) -> None:
    """Map the samples by PCA and t-SNE, and cluster them."""
    from sk_dss.lab.enose import explore_samples, read_measurements

    exploration = explore_samples(read_measurements(**reading), report, clusters, seed)
    tell_findings(exploration.findings)
    show(exploration.clusters, style)
    tell(f"Wrote {report}")


@enose.command()
@readings
@click.option("--model", type=OUTPUT, default="enose.model", help="The model to write.")
@report_option("enose-train.html")
@click.option("--method", type=click.Choice(["forest", "boosting"]), default="forest")
@click.option("--hold-out", type=click.Choice(["samples", "batches"]), help="By default batches, if there are several.")
@click.option("--trees", type=click.IntRange(5, 5000), default=300, help="Boosting gets a round for every five.")
@click.option("--seed", type=SEED, default=0)
@format_option
def train(model: Path, report: Path, style: str, **options: Any) -> None:
    """Train a model on labelled samples, and score it on held-out ones."""
    from sk_dss.lab.enose import read_measurements, train_model

    recipe = {name: options.pop(name) for name in ("method", "hold_out", "trees", "seed")}
    validation = train_model(read_measurements(**options), model, report, **recipe)
    tell_findings(validation.findings)
    show(validation.scores.to_frame().T.assign(held_out=validation.held_out), style)
    tell(f"Wrote {model} and {report}")


@enose.command()
@readings
@click.option("--model", type=FILE, default="enose.model", help="The trained model.")
@format_option
def classify(model: Path, style: str, **reading: Any) -> None:
    """Give each new sample's class and probability, or "unknown"."""
    from sk_dss.lab.enose import classify_samples, read_measurements

    table, findings = classify_samples(read_measurements(**reading), model)
    show(table, style)
    tell_findings(findings)


@enose.command()
@readings
@click.option("--model", type=FILE, default="enose.model", help="The trained model.")
@click.option("--output", type=OUTPUT, required=True, help="The model to write.")
def recalibrate(model: Path, output: Path, **reading: Any) -> None:
    """Adapt a model to drifted sensors, from five labelled samples of each class."""
    from sk_dss.lab.enose import read_measurements, recalibrate_model

    tell_findings(recalibrate_model(read_measurements(**reading), model, output))
    tell(f"Wrote {output}")


COMMANDS: list[click.Command] = [enose]
