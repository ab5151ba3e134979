"""Which model a plant's run uses: the active one, or a new one."""

from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from math import isclose

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from sk_dss import estimation, kpi
from sk_dss.chain import days as chain
from sk_dss.chain.provenance import LearntFrom
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.findings import DataError
from sk_dss.store.plants import PlantState, Row

_PAUSE = timedelta(30)  # of new records, before the next challenger after a loss or an activation; product default


@dataclass(frozen=True)
class ModelChoice:
    """The model and basis to use, the plant's ``fields`` that say so, and the row of a ``new`` model.

    ``corrected`` says that the records which the former model was learnt from have changed.
    """

    model: estimation.LoadModel | None
    basis: kpi.Basis
    fields: Row
    new: Row | None = None
    comparison: estimation.Comparison | None = None
    corrected: bool = False


def choose_model(
    measured: chain.Measurements,
    delivered: pd.DataFrame,
    plant: Plant,
    settings: Settings,
    state: PlantState,
    retrain: bool,
) -> ModelChoice:
    """Train where there is no model or its records have been corrected; else let a challenger try when one is due.

    None tries against a version that was rolled back to: the schedule's retraining would undo the rollback.
    ``delivered`` has the days before any value was set aside.
    """
    choice = _chosen(measured, plant, settings, state, retrain)
    if choice.model is None or (state.row["learnt_from"] and not choice.new):
        return choice
    learnt = LearntFrom.of(measured, delivered, settings.pe_basis, choice.model.trained_through)
    return replace(choice, fields=choice.fields | {"learnt_from": asdict(learnt)})


def _chosen(
    measured: chain.Measurements, plant: Plant, settings: Settings, state: PlantState, retrain: bool
) -> ModelChoice:
    stored, last_day = state.row, measured.dates[-1].item()
    chosen = chain.estimation_settings(plant, settings)
    if state.model is None:
        return _trained(measured, plant, settings, state, "the first model")
    try:
        model = estimation.LoadModel.from_bytes(state.model)
    except DataError:
        return _trained(measured, plant, settings, state, "the stored model could not be read")
    basis = kpi.Basis(**stored["basis"])
    if stored["learnt_from"]:
        learnt = LearntFrom(**stored["learnt_from"])
        if learnt.pe_basis != settings.pe_basis:
            return _trained(measured, plant, settings, state, f"pe_basis was set to {settings.pe_basis}")
        is_sound = learnt.still_holds(measured)
    else:  # a model that someone has just activated, or one that was stored with no such mark
        is_sound = stored["model_pinned"] or _gives_the_same_size(measured, settings, model, basis)
    if not is_sound:
        reason = "the records that it was learnt from have changed"
        return replace(_trained(measured, plant, settings, state, reason), corrected=True)
    active = ModelChoice(model, basis, {"model": stored["model"]})
    if stored["model_pinned"] and stored["model"] < state.last_version:
        return replace(active, comparison=_held(plant, state)) if retrain else active
    if model.method != chosen.method:
        return _trained(measured, plant, settings, state, f"the estimator was set to {chosen.method}")
    resting = stored["model_checked"] and last_day < stored["model_checked"] + _PAUSE
    due = (
        "retraining was asked for"
        if retrain
        else None
        if resting
        else estimation.retraining_reason(model, measured.history(), chosen)
    )
    if due is None:
        return active
    comparison = estimation.compare(model, measured.history(), chosen)
    if comparison.promote:
        promoted = _trained(measured, plant, settings, state, f"{due}; {comparison.reason}")
        return replace(promoted, comparison=comparison)
    return replace(active, fields=active.fields | {"model_checked": last_day}, comparison=comparison)


def _gives_the_same_size(
    measured: chain.Measurements, settings: Settings, model: estimation.LoadModel, basis: kpi.Basis
) -> bool:
    """Whether the records of the model's days, as they are now, give the size that was frozen with it."""
    known = measured.dates <= np.datetime64(model.trained_through)
    now = kpi.freeze_basis({n: v[known] for n, v in measured.values.items()}, settings.pe_basis, model.correlation)
    sizes = [(now.long_run_pe, basis.long_run_pe), (now.long_run_flow_m3, basis.long_run_flow_m3)]
    return now.pollutant == basis.pollutant and all(isclose(a or 0, b or 0, rel_tol=1e-6) for a, b in sizes)


def _held(plant: Plant, state: PlantState) -> estimation.Comparison:
    undo = f"sk-dss models activate {plant.id} {state.last_version}"
    return estimation.Comparison(False, f"it was rolled back to version {state.row['model']}; `{undo}` undoes that")


def _trained(
    measured: chain.Measurements, plant: Plant, settings: Settings, state: PlantState, reason: str
) -> ModelChoice:
    model = estimation.train(measured.history(), chain.estimation_settings(plant, settings))
    basis = kpi.freeze_basis(measured.values, settings.pe_basis, model.correlation if model else {})
    fields: Row = {"model": None, "model_status": None, "model_pinned": False, "model_checked": None}
    if model is None:
        return ModelChoice(None, basis, fields)
    new = {
        "version": state.last_version + 1,
        "method": model.method,
        "status": chain.model_status(model, basis.pollutant),
        "reason": reason,
        "trained_through": model.trained_through,
        "validation": to_jsonable_python(model.validation, inf_nan_mode="null"),
        "importance": model.importance,
        "basis": to_jsonable_python(basis),
        "data": model.to_bytes(),
    }
    return ModelChoice(model, basis, fields | {"model": new["version"], "model_status": new["status"]}, new)
