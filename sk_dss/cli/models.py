"""The estimators' commands: retrain, models and backtest."""

from functools import partial

import click

from sk_dss.cli.common import format_option, open_workspace, plants_option, progress, show, tell
from sk_dss.cli.daily import cluster_option, run_and_tell, workers_option


@click.command()
@plants_option
@workers_option
@cluster_option
@format_option
def retrain(only: tuple[str, ...], workers: int | None, cluster: str | None, style: str) -> None:
    """Train a challenger for each model, and promote it if it is no worse."""
    from sk_dss.reports.models import comparison_table

    result = run_and_tell(open_workspace(), only, workers, retrain=True, cluster=cluster)
    show(comparison_table(result.updated, result.comparisons, result.new_models), style)
    raise click.exceptions.Exit(result.exit_code)


@click.group()
def models() -> None:
    """List, inspect, compare and roll back the plants' models."""


@models.command("list")
@click.argument("plant", required=False)
@format_option
def list_(plant: str | None, style: str) -> None:
    """Every version, with its validation on samples that it had not seen."""
    from sk_dss.daily.models import list_models

    table = list_models(open_workspace(), plant)
    show(table.loc[:, :"coverage"] if style == "table" else table, style)


@models.command("show")
@click.argument("plant")
@click.argument("version", type=int, required=False)
@format_option
def show_(plant: str, version: int | None, style: str) -> None:
    """The scores and the predictors' importance of a VERSION, or of the active one."""
    from sk_dss.daily.models import load_model
    from sk_dss.reports.models import model_table

    model = load_model(open_workspace(), plant, version)
    tell(f"The {model.method} estimator, trained on the records up to {model.trained_through}:")
    show(model_table(model), style)


@models.command()
@click.argument("plant")
@click.argument("first", type=int)
@click.argument("second", type=int)
@format_option
def compare(plant: str, first: int, second: int, style: str) -> None:
    """Each month's load under two versions, with neither activated."""
    from sk_dss.daily.models import compare_models

    show(compare_models(open_workspace(), plant, first, second), style)


@models.command()
@click.argument("plant")
@click.argument("version", type=int)
def activate(plant: str, version: int) -> None:
    """Roll back to a VERSION. Retraining leaves it alone until you activate the newest again."""
    from sk_dss.daily.models import activate_model

    result = activate_model(open_workspace(), plant, version)
    if error := result.failed.get(plant):
        tell(f"Error: version {version} is active, but {plant} could not be assessed with it yet: {error}")
        raise click.exceptions.Exit(error.exit_code)
    tell(f"{plant} is now estimated with version {result.new_models.get(plant, version)}.")


@click.command()
@click.argument("plant")
@format_option
def backtest(plant: str, style: str) -> None:
    """Hide some of a plant's lab results, and compare our estimates of them with the published method's."""
    from sk_dss.daily.models import backtest
    from sk_dss.estimation.verdict import verdicts

    result, page = backtest(open_workspace(), plant, partial(progress, "Estimating", "round"))
    show(result.table, style)
    for verdict in verdicts(result):
        tell(verdict)
    tell(f"Plot: {page}")
