"""Which model a plant is assessed with: the active one, or a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from math import isclose

import numpy as np
import pandas as pd

from sk_dss import estimation, kpi
from sk_dss.chain.measuring import Measurements
from sk_dss.chain.provenance import LearntFrom
from sk_dss.config.estimation import EstimationSettings
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.estimation.validation import Validation
from sk_dss.findings import DataError, Message

_PAUSE = timedelta(30)  # of new records, before the next challenger after a loss or an activation; product default


@dataclass(frozen=True)
class ModelState:
    """A plant's active model: its ``version``, its bytes, and the ``basis`` that was frozen with it.

    ``last_version`` is the highest that the plant has had. A version that someone activated ``is_pinned``.
    ``checked`` is the plant's last day at that time, or when a challenger last lost.
    """

    version: int | None = None
    data: bytes | None = field(default=None, repr=False)
    basis: kpi.Basis = field(default_factory=kpi.Basis)
    last_version: int = 0
    is_pinned: bool = False
    checked: date | None = None
    learnt_from: LearntFrom | None = field(default=None, repr=False)


@dataclass(frozen=True)
class ModelVersion:
    """What is on record of one trained model, with the ``reason`` why it was trained. Mappings are by pollutant."""

    version: int
    method: str
    status: str
    reason: Message
    trained_through: date
    validation: Mapping[str, Validation]
    importance: Mapping[str, Mapping[str, float]]
    basis: kpi.Basis


@dataclass(frozen=True)
class ModelChoice:
    """The model to use and the ``state`` that says so; what was newly ``trained``; and the verdict on a challenger.

    ``is_corrected`` says that the records which the former model was learnt from have changed.
    """

    model: estimation.LoadModel | None
    state: ModelState
    trained: ModelVersion | None = None
    comparison: estimation.Comparison | None = None
    is_corrected: bool = False

    def status(self, pollutant: str | None = None) -> str | None:
        """Whether the estimates of one pollutant, or else of all, are validated or provisional."""
        return None if self.model is None else _status(self.model, pollutant)


def estimation_settings(plant: Plant, settings: Settings) -> EstimationSettings:
    """The fleet's settings, with the plant's own choice of estimator."""
    return settings.estimation.model_copy(update={"method": plant.estimator or settings.estimation.method})


def choose_model(
    measured: Measurements, delivered: pd.DataFrame, plant: Plant, settings: Settings, state: ModelState, retrain: bool
) -> ModelChoice:
    """Train where there is no model or its records have been corrected; else let a challenger try when one is due.

    None tries against a version that was rolled back to: the schedule's retraining would undo the rollback.
    ``delivered`` has the days before any value was set aside.
    """
    choice = _Chooser(measured, plant, settings, state).choose(retrain)
    if choice.model is None or choice.state.learnt_from:
        return choice
    learnt = LearntFrom.of(measured, delivered, settings.pe_basis, choice.model.trained_through)
    return replace(choice, state=replace(choice.state, learnt_from=learnt))


@dataclass(frozen=True)
class _Chooser:
    measured: Measurements
    plant: Plant
    settings: Settings
    state: ModelState

    def choose(self, retrain: bool) -> ModelChoice:
        state, wanted = self.state, estimation_settings(self.plant, self.settings)
        if state.data is None:
            return self._train(Message("first_model"))
        try:
            model = estimation.LoadModel.from_bytes(state.data)
        except DataError:
            return self._train(Message("model_unreadable"))
        if state.learnt_from and state.learnt_from.pe_basis != self.settings.pe_basis:
            return self._train(Message("model_basis_changed", {"pe_basis": self.settings.pe_basis}))
        if not self._records_are_unchanged(model):
            return replace(self._train(Message("model_records_changed")), is_corrected=True)
        if state.is_pinned and state.version != state.last_version:
            held = {"version": state.version, "plant": self.plant.id, "newest": state.last_version}
            comparison = estimation.Comparison(False, Message("challenger_held", held))
            return ModelChoice(model, state, comparison=comparison if retrain else None)
        if model.method != wanted.method:
            return self._train(Message("model_estimator_changed", {"method": wanted.method}))
        return self._challenge(model, wanted, retrain)

    def _challenge(self, model: estimation.LoadModel, wanted: EstimationSettings, retrain: bool) -> ModelChoice:
        state, history, last_day = self.state, self.measured.history(), self.measured.dates[-1].item()
        if retrain:
            due: Message | None = Message("model_asked_for")
        elif state.checked and last_day < state.checked + _PAUSE:
            due = None
        else:
            due = estimation.retraining_reason(model, history, wanted)
        if due is None:
            return ModelChoice(model, state)
        comparison = estimation.compare(model, history, wanted)
        if not comparison.promote:
            return ModelChoice(model, replace(state, checked=last_day), comparison=comparison)
        promoted = self._train(Message("model_promoted", {"due": due, "verdict": comparison.note}))
        return replace(promoted, comparison=comparison)

    def _records_are_unchanged(self, model: estimation.LoadModel) -> bool:
        if self.state.learnt_from:
            return self.state.learnt_from.still_holds(self.measured)
        # A model that someone has just activated, or one that was stored with no mark of its records.
        return self.state.is_pinned or self._gives_the_same_size(model)

    def _gives_the_same_size(self, model: estimation.LoadModel) -> bool:
        """Whether the records of the model's days, as they are now, give the size that was frozen with it."""
        known, frozen = self.measured.dates <= np.datetime64(model.trained_through), self.state.basis
        values = {name: column[known] for name, column in self.measured.values.items()}
        now = kpi.freeze_basis(values, self.settings.pe_basis, model.correlation)
        sizes = [(now.long_run_pe, frozen.long_run_pe), (now.long_run_flow_m3, frozen.long_run_flow_m3)]
        return now.pollutant == frozen.pollutant and all(isclose(a or 0, b or 0, rel_tol=1e-6) for a, b in sizes)

    def _train(self, reason: Message) -> ModelChoice:
        model = estimation.train(self.measured.history(), estimation_settings(self.plant, self.settings))
        basis = kpi.freeze_basis(self.measured.values, self.settings.pe_basis, model.correlation if model else {})
        if model is None:
            return ModelChoice(None, ModelState(basis=basis, last_version=self.state.last_version))
        version = self.state.last_version + 1
        trained = ModelVersion(
            version=version,
            method=model.method,
            status=_status(model, basis.pollutant),
            reason=reason,
            trained_through=model.trained_through,
            validation=model.validation,
            importance=model.importance,
            basis=basis,
        )
        return ModelChoice(model, ModelState(version, model.to_bytes(), basis, last_version=version), trained)


def _status(model: estimation.LoadModel, pollutant: str | None) -> str:
    statuses = {scores.status for name, scores in model.validation.items() if pollutant in (None, name)}
    return "provisional" if "provisional" in statuses else "validated"
