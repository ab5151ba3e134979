"""One plant's share of a run: from fetched sources and stored state to an update. No I/O, so any worker can do it."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from hashlib import sha256
from typing import Self

from sk_dss import __version__, chain, intake, kpi
from sk_dss.chain.changes import is_correction
from sk_dss.chain.entering import awaits_first_flow
from sk_dss.config.permits import Permit
from sk_dss.config.plant import ONLY_FOR_ACCOUNTS, Plant
from sk_dss.config.settings import Settings
from sk_dss.findings import Finding
from sk_dss.serial import to_json
from sk_dss.store.items import as_found
from sk_dss.store.plants import PlantState, PlantUpdate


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
    """Everything that a worker needs."""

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
        if self.state.stored.summary is None and awaits_first_flow(self.plant, self.state.entered):
            return False
        if self.rebuild or self.retrain or any(fetched.changed for fetched in self.fetched):
            return True
        stored = self.state.stored
        return (stored.settings_key, stored.entries_key) != (self.settings_key(), self.entries_key())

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
    """A plant's update, and those of its findings that are new."""

    update: PlantUpdate
    new_findings: list[Finding]


def key_of(*parts: object) -> str:
    """A short hash of settings."""
    return sha256(to_json(parts)).hexdigest()[:16]


def assess_plant(task: PlantTask) -> PlantOutcome:
    """Take in what is new, and grade the days that it can affect."""
    plant, state, settings_key = task.plant, task.state, task.settings_key()
    read = intake.ingest(
        plant.sources, task.fetched, state.sources, timezone=plant.timezone, today=task.today, afresh=task.rebuild
    )
    result = chain.run_plant(
        read.records,
        plant,
        task.settings,
        _unpacked(task.rules),
        task.permit,
        guessed=read.guessed,
        entered=state.entered,
        previous=state.checkpoint,
        regrade=task.rebuild or settings_key != state.stored.settings_key,
        retrain=task.retrain,
    )
    result = replace(
        result,
        findings=(*read.findings, *result.findings),
        is_corrected=result.is_corrected or any(map(is_correction, read.revisions)),
        records=None,  # the sources' states have them
        model_state=result.model_state if result.trained else replace(result.model_state, data=None),  # it is stored
    )
    update = PlantUpdate(result, settings_key, task.entries_key(), read.states, read.deliveries, read.revisions)
    known = set()
    if before := state.checkpoint:
        known = {(each.code, each.variable, each.start) for each in before.findings}
        same_alerts = list(map(as_found, before.alerts)) == list(map(as_found, result.alerts))
        update = replace(update, has_same_findings=before.findings == result.findings, has_same_alerts=same_alerts)
    new_findings = [each for each in result.findings if (each.code, each.variable, each.start) not in known]
    return PlantOutcome(update, new_findings)
