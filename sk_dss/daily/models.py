"""A plant's models: their versions and scores, rolling back, and backtests."""

from pathlib import Path

import pandas as pd

from sk_dss import estimation
from sk_dss.chain.measuring import measurements
from sk_dss.chain.models import ModelVersion, estimation_settings
from sk_dss.daily.job import RunResult, run
from sk_dss.findings import ConfigError
from sk_dss.progress import Progress
from sk_dss.reports.backtest import write_backtest
from sk_dss.reports.models import version_table
from sk_dss.store import Connection, models
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace


@public
def list_models(workspace: Workspace, plant: str | None = None) -> pd.DataFrame:
    """The versions of the load models, with their validation.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        A plant's id. By default, all plants.

    Returns
    -------
    pandas.DataFrame
        A row for each pollutant of each version. ``relative_mae`` and ``coverage`` are shares, from 0 to 1.
    """
    chosen = set(workspace.chosen([plant] if plant else ()))
    with workspace.database.reading() as connection:
        versions, active = models.read_versions(connection, plant), models.read_active(connection, plant)
    return version_table({key: own for key, own in versions.items() if key in chosen}, active)


@public
def load_model(workspace: Workspace, plant: str, version: int | None = None) -> estimation.LoadModel:
    """A stored load model.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    version
        The version's number. By default, the active one.

    Returns
    -------
    estimation.LoadModel
    """
    with workspace.database.reading() as connection:
        found = _version(connection, workspace.plant(plant).id, version)
        return estimation.LoadModel.from_bytes(models.read_data(connection, plant, found.version))


@public
def compare_models(workspace: Workspace, plant: str, first: int, second: int) -> pd.DataFrame:
    """The loads that two versions of a plant's model give on its present records. Neither is activated.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    first, second
        The versions' numbers, as ``list_models`` shows them.

    Returns
    -------
    pandas.DataFrame
        A row for each ``month`` and ``pollutant`` that both estimate, with the mean load on its days with flow as
        ``first_kg_d`` and ``second_kg_d``, and the second's ``difference_pct``. Samples count as measured in both.
    """
    pair = load_model(workspace, plant, first), load_model(workspace, plant, second)
    days = measurements(workspace.records(plant), workspace.plant(plant)).frame()
    return estimation.compare_loads(*pair, days)


@public
def activate_model(workspace: Workspace, plant: str, version: int) -> RunResult:
    """Estimate a plant's history with another version of its model.

    An earlier version stays active through every run and retraining. Activating the newest one undoes that.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    version
        The version's number, as ``list_models`` shows it.

    Returns
    -------
    RunResult
        Of the run that graded the plant again.
    """

    def activate(connection: Connection) -> None:
        found, fleet_basis = _version(connection, plant, version), workspace.settings.pe_basis
        if found.basis.pollutant != fleet_basis and fleet_basis in found.basis.correlation:
            raise ConfigError(
                f"version {version} is from before pe_basis was set to {fleet_basis}, and would put {plant} on "
                "another basis than the fleet"
            )
        models.activate(connection, plant, found)

    return run(workspace, [plant], prepare=activate)


@public
def backtest(workspace: Workspace, plant: str, progress: Progress = iter) -> tuple[estimation.Backtest, Path]:
    """Hide some of a plant's samples and estimate them, beside the published recipe.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    progress
        Wraps the list of the rounds of hiding and estimating, as ``tqdm`` does.

    Returns
    -------
    tuple of estimation.Backtest and pathlib.Path
        The scores, and the page that plots the estimates.
    """
    definition = workspace.plant(plant)
    days = measurements(workspace.records(plant), definition).frame()
    result = estimation.backtest(days, estimation_settings(definition, workspace.settings), progress=progress)
    path = workspace.root / "reports" / "backtests" / f"{plant}.html"
    write_backtest(path, definition.name, result)
    return result, path


def _version(connection: Connection, plant: str, version: int | None) -> ModelVersion:
    """The given version; or else the active one, or failing that the newest."""
    versions = {each.version: each for each in models.read_versions(connection, plant).get(plant, [])}
    if not versions:
        raise ConfigError(f"{plant} has no model yet: `sk-dss run` trains one from {estimation.MIN_SAMPLES} samples")
    if version is None:
        return models.read_active(connection, plant).get(plant, versions[max(versions)])
    if version not in versions:
        raise ConfigError(f"{plant} has no model version {version!r}, only {', '.join(map(str, versions))}")
    return versions[version]
