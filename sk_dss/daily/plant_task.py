"""The plants' share of a run: from fetched sources and stored state to updates. No I/O, so any worker can do it."""

import logging
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Self, TypeVar

from sk_dss import __version__, chain, estimation, intake, kpi
from sk_dss.chain.changes import is_correction
from sk_dss.chain.entering import awaits_first_flow
from sk_dss.chain.results import Checkpoint
from sk_dss.config.permits import Permit
from sk_dss.config.plant import ONLY_FOR_ACCOUNTS, Plant
from sk_dss.config.settings import Settings
from sk_dss.findings import Finding, SkDssError
from sk_dss.serial import to_json
from sk_dss.store.plants import PlantState
from sk_dss.store.updates import PlantUpdate, Received

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class SharedRules:
    """The rulebook, packed once for all of a run's tasks and unpacked once in each worker. It is never stored."""

    key: str
    packed: bytes

    @classmethod
    def of(cls, rulebook: kpi.Rulebook) -> Self:
        return cls(key_of(rulebook.kpis, rulebook.benchmarks, rulebook.blocks), pickle.dumps(rulebook))


@lru_cache(maxsize=1)
def _unpacked(rules: SharedRules) -> kpi.Rulebook:
    rulebook: kpi.Rulebook = pickle.loads(rules.packed)
    return rulebook


@dataclass(frozen=True)
class PlantTask:
    """Everything that a worker needs, apart from the plant's checkpoint."""

    plant: Plant
    settings: Settings
    rules: SharedRules
    permit: Permit
    state: PlantState
    fetched: Sequence[intake.Fetched]
    today: date
    rebuild: bool = False
    retrain: bool = False

    def has_work(self) -> bool:
        """Whether anything that the plant's results depend on has changed since they were stored."""
        state = self.state
        if not state.is_assessed and awaits_first_flow(self.plant, state.entered):
            return False
        if self.rebuild or self.retrain or any(fetched.changed for fetched in self.fetched):
            return True
        return (state.settings_key, state.entries_key) != (self.settings_key, self.entries_key())

    @cached_property
    def settings_key(self) -> str:
        """Changes with any setting that calls for grading all the plant's days again."""
        ungraded = {"id", "added", "recipients", "language", "budget", "baseline", *ONLY_FOR_ACCOUNTS}
        definition = self.plant.model_dump(exclude=ungraded)
        fleet = self.settings.pe_basis, self.settings.estimation, self.settings.alerts
        return key_of(__version__, definition, fleet, self.rules.key, self.permit)

    def entries_key(self) -> str:
        """Changes when an operator enters a result, confirms a value or applies a solution."""
        return key_of(self.state.entered)


@dataclass(frozen=True)
class PlantOutcome:
    """A plant's update, those of its findings that are new, and the verdict on a challenger if one was tried."""

    update: PlantUpdate
    new_findings: list[Finding]
    comparison: estimation.Comparison | None


Outcomes = dict[str, PlantOutcome | SkDssError]


def key_of(*parts: object) -> str:
    """A short hash of settings."""
    return sha256(to_json(parts)).hexdigest()[:16]


def assess_plants(tasks: Sequence[PlantTask], checkpoints: Mapping[str, Checkpoint]) -> Outcomes:
    """Take in what is new at each plant, and grade the days that it can affect. A plant that fails has its error.

    All plants take a step before any takes the next. Code that has just run is much quicker to run again.
    """
    by_id = {task.plant.id: task for task in tasks}
    read = _for_each(by_id, lambda _, task: _read(task))
    results = _for_each(read, lambda key, own: _graded(by_id[key], own, checkpoints.get(key)))
    return _for_each(results, lambda key, both: _outcome(by_id[key], *both, checkpoints.get(key)))


def _for_each(plants: Mapping[str, T | SkDssError], step: Callable[[str, T], R]) -> dict[str, R | SkDssError]:
    """The step's result for each plant that has not failed yet."""
    results: dict[str, R | SkDssError] = {}
    for plant, own in plants.items():
        try:
            results[plant] = own if isinstance(own, SkDssError) else step(plant, own)
        except Exception as error:
            results[plant] = for_users(plant, error)
    return results


def for_users(plant: str, error: Exception) -> SkDssError:
    """Even a fault of ours must cost the fleet only this plant."""
    if isinstance(error, SkDssError):
        return error
    log.debug("assessing %s failed", plant, exc_info=error)
    return SkDssError(f"an unexpected fault, {type(error).__name__}: {error}")


def _read(task: PlantTask) -> intake.Intake:
    plant, known = task.plant, task.state.sources
    return intake.ingest(
        plant.sources, task.fetched, known, timezone=plant.timezone, today=task.today, afresh=task.rebuild
    )


def _graded(task: PlantTask, read: intake.Intake, before: Checkpoint | None) -> tuple[chain.PlantResult, Received]:
    result = chain.run_plant(
        read.records,
        task.plant,
        task.settings,
        _unpacked(task.rules),
        task.permit,
        guessed=read.guessed,
        entered=task.state.entered,
        previous=before,
        regrade=task.rebuild or task.settings_key != task.state.settings_key,
        retrain=task.retrain,
    )
    is_corrected = result.is_corrected or any(map(is_correction, read.revisions))
    result = replace(result, findings=(*read.findings, *result.findings), is_corrected=is_corrected)
    return result, Received(read.states, read.deliveries, read.revisions)


def _outcome(task: PlantTask, result: chain.PlantResult, received: Received, before: Checkpoint | None) -> PlantOutcome:
    known = {(each.code, each.variable, each.start) for each in before.findings} if before else set()
    new_findings = [each for each in result.findings if (each.code, each.variable, each.start) not in known]
    update = PlantUpdate.of(result, before, received, task.settings_key, task.entries_key())
    return PlantOutcome(update, new_findings, result.comparison)
