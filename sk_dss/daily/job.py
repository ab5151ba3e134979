"""The daily job: every plant from its sources to the store, then the ranking and the reports."""

import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

from sk_dss import estimation, intake
from sk_dss.chain.results import Checkpoint
from sk_dss.config.base import listed
from sk_dss.config.plant import Plant
from sk_dss.daily.plant_task import Outcomes, PlantOutcome, PlantTask, SharedRules, assess_plants, for_users
from sk_dss.daily.publish import publish
from sk_dss.daily.ranking import freeze_fleet_benchmark, report_rankings
from sk_dss.findings import ConfigError, DataError, Finding, SkDssError
from sk_dss.store import URL, Connection, plants, runs, updates
from sk_dss.store.database import DatabaseError, RejectedError, reading_at
from sk_dss.store.lock import run_lock
from sk_dss.workers.cluster import cluster_pool
from sk_dss.workers.pool import Pool, local_pool, workers_worth_starting
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace, today_in
from sk_dss.workspace.identity import reconcile

_NEW_DAY_S, _WHOLE_HISTORY_S = 0.02, 0.1  # about how long one plant takes
_SMALL_BYTES = 1_000_000


@dataclass
class RunResult:
    """What a run did. ``findings`` holds those that are new, by plant; ``report`` is the fleet's page."""

    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, SkDssError] = field(default_factory=dict)
    findings: dict[str, list[Finding]] = field(default_factory=dict, repr=False)
    comparisons: dict[str, estimation.Comparison] = field(default_factory=dict)
    new_models: dict[str, int] = field(default_factory=dict)
    report: Path | None = None

    @property
    def exit_code(self) -> int:
        """0 if all plants were done, 3 if only some were, and else that of the plants' errors."""
        if not self.failed:
            return 0
        return 3 if self.updated or self.unchanged else min(error.exit_code for error in self.failed.values())


@public
def run(
    workspace: Workspace,
    only: Sequence[str] = (),
    *,
    rebuild: bool = False,
    retrain: bool = False,
    workers: int = 1,
    cluster: str | None = None,
    today: date | str | None = None,
    progress: Callable[[str], object] = lambda plant: None,
    prepare: Callable[[Connection], object] = lambda connection: None,
) -> RunResult:
    """Assess every day that is new or changed, rank the fleet, and write the reports.

    A plant that fails keeps its stored results, and does not stop the others.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.
    rebuild
        Grade all history again.
    retrain
        Let a challenger try against each active model.
    workers
        The most processes that share the work. A small fleet is quicker in one.
    cluster
        The address of a Dask scheduler, on whose workers the plants are then assessed.
    today
        The day of the run. By default it is the present day at each plant.
    progress
        Is called with the id of each finished plant.
    prepare
        Is called with a connection, to make a change to the store that no other run may cross.

    Returns
    -------
    RunResult
        The plants that were updated, unchanged or failed, their new findings, and the fleet's page.

    Raises
    ------
    BusyError
        Another run is using the database.
    """
    only = listed(only)
    chosen = workspace.chosen(only)
    if not chosen:
        if workspace.has_database():
            reconcile(workspace)  # the last plant's tokens must lapse like any other's
        raise ConfigError(f"{workspace.root / 'plants'} has no plant yet: `sk-dss plant add FILE` writes one")
    workspace.rulebook  # noqa: B018 (wrong rules stop the run before it has begun)
    today = None if today is None else as_day(today)
    kind, day = "retrain" if retrain else "run", today or workspace.today()
    plant_s = _WHOLE_HISTORY_S if rebuild or retrain or not workspace.has_database() else _NEW_DAY_S
    workspace.database.close()  # before forking
    with (
        local_pool(workers_worth_starting(workers, len(chosen) * plant_s), [__name__]) as local,
        run_lock(workspace.database, kind),
        workspace.database.repeatable_work(),
        cluster_pool(cluster) if cluster else nullcontext(local) as assessors,
    ):
        notes = reconcile(workspace)
        workspace.note_prices()
        with workspace.database.writing() as connection:
            prepare(connection)
            run_id = runs.start_run(connection, kind, day, datetime.now(UTC), socket.gethostname(), not only)
        job = _Run(workspace, run_id, assessors, today, rebuild, retrain, plant_s, progress)
        try:
            job.assess(chosen, local)
            for plant, note in notes.items():
                job.result.findings.setdefault(plant, []).insert(0, note)
            job.result.report = publish(workspace, local, day, report_rankings(workspace, local, run_id))
        except BaseException as error:
            with suppress(DatabaseError):  # the database may be what failed
                job.finish("failed" if isinstance(error, Exception) else "interrupted", str(error) or None)
            raise
        job.finish({0: "done", 3: "partly done"}.get(job.result.exit_code, "failed"))
    return job.result


@dataclass
class _Run:
    """A run under way. Each step is one transaction, and a later run finds out from the store which are still due."""

    workspace: Workspace
    id: int
    pool: Pool
    today: date | None
    rebuild: bool
    retrain: bool
    plant_s: float
    progress: Callable[[str], object]

    def __post_init__(self) -> None:
        self.database, self.result = self.workspace.database, RunResult()

    def assess(self, chosen: list[str], local: Pool) -> None:
        self._assess(chosen, local)
        if freeze_fleet_benchmark(self.workspace, local, self.id, self.retrain):
            self.rebuild = self.retrain = False
            self._assess([plant for plant in self.workspace.plants if plant not in self.result.failed], local)

    def finish(self, status: str, error: str | None = None) -> None:
        counts = len(self.result.updated), len(self.result.failed)
        with self.database.writing() as connection:
            runs.finish_run(connection, self.id, datetime.now(UTC), status, *counts, error)

    def _assess(self, chosen: list[str], local: Pool) -> None:
        result, url, batches = self.result, self.database.url, self._tasks(chosen)
        if self.pool is local:
            assessed = local.map(partial(_assess_from_store, url), batches)
        else:  # a cluster's workers have no database
            assessed = self.pool.map(_assess_as_sent, ((each, _checkpoints(url, each)) for each in batches))
        for outcomes in assessed:
            for plant, outcome in outcomes.items():
                if isinstance(outcome, SkDssError):
                    self._fail(plant, outcome)
            self._store({plant: each for plant, each in outcomes.items() if isinstance(each, PlantOutcome)})
        others = {*result.updated, *result.failed}
        result.unchanged = [plant for plant in dict.fromkeys(result.unchanged) if plant not in others]

    def _tasks(self, chosen: list[str]) -> Iterator[list[PlantTask]]:
        """The plants that have work, in batches. One with a large source ends its batch, to bound the memory."""
        with self.database.reading() as connection:
            rules = SharedRules.of(self.workspace.rules_in_force(connection))
        shared = self.workspace.shared_sources(chosen)
        for keys in self.pool.short_batches(chosen, self.plant_s):
            with self.database.reading() as connection:
                states = plants.read_states(connection, keys)
            batch = []
            for task in filter(None, (self._task(key, states[key], rules, shared) for key in keys)):
                batch.append(task)
                if not all(map(_is_small, task.fetched)):
                    yield batch
                    batch = []
            if batch:
                yield batch

    def _task(
        self, key: str, state: plants.PlantState, rules: SharedRules, shared: intake.SharedSources
    ) -> PlantTask | None:
        """None for a plant that is unchanged, or that has failed already."""
        workspace = self.workspace
        try:
            plant = workspace.plant(key)
            today = self.today or today_in(plant.timezone)
            fetched = self._fetch(plant, state, today, shared)
        except Exception as error:
            self._fail(key, for_users(key, error))
            return None
        permit = workspace.permits[plant.permit]
        task = PlantTask(plant, workspace.settings, rules, permit, state, fetched, today, self.rebuild, self.retrain)
        if task.has_work() or state.error:
            return task
        self.result.unchanged.append(key)
        self.progress(key)
        return None

    def _fetch(
        self, plant: Plant, state: plants.PlantState, today: date, shared: intake.SharedSources
    ) -> list[intake.Fetched]:
        try:
            return intake.fetch(plant.sources, self.workspace.root, state.sources, today, shared)
        except DataError:
            if plant.is_active(today) or not state.sources:
                raise
            return []  # a retired plant's sources may well be gone

    def _store(self, outcomes: Mapping[str, PlantOutcome]) -> None:
        """One transaction stores a batch. If the database rejects a value, each of its plants is tried alone."""
        try:
            with self.database.writing() as connection:
                updates.write_updates(
                    connection, [each.update for each in outcomes.values()], self.id, datetime.now(UTC)
                )
        except RejectedError as error:
            for plant, outcome in outcomes.items():
                if len(outcomes) > 1:
                    self._store({plant: outcome})
                else:
                    self._fail(plant, error)
            return
        for plant, outcome in outcomes.items():
            self._note(plant, outcome)

    def _note(self, plant: str, outcome: PlantOutcome) -> None:
        result = self.result
        if plant not in result.findings:  # new quartiles make a run assess it twice
            result.updated.append(plant)
            result.findings[plant] = outcome.new_findings
        if outcome.comparison:
            result.comparisons[plant] = outcome.comparison
        if trained := outcome.update.trained:
            result.new_models[plant] = trained.version
        self.progress(plant)

    def _fail(self, plant: str, error: SkDssError) -> None:
        self.result.failed[plant] = error
        with self.database.writing() as connection:
            plants.write_error(connection, plant, str(error))
        self.progress(plant)


def _is_small(fetched: intake.Fetched) -> bool:
    """Whether a source's content is files, and of little size."""
    sizes = (len(content) if isinstance(content, bytes) else _SMALL_BYTES for _, content in fetched.parts)
    return sum(sizes) < _SMALL_BYTES


def _checkpoints(url: URL, tasks: Sequence[PlantTask]) -> dict[str, Checkpoint]:
    with reading_at(url) as connection:
        return plants.read_checkpoints(connection, [task.plant.id for task in tasks])


def _assess_from_store(url: URL, tasks: Sequence[PlantTask]) -> Outcomes:
    return assess_plants(tasks, _checkpoints(url, tasks))


def _assess_as_sent(sent: tuple[Sequence[PlantTask], Mapping[str, Checkpoint]]) -> Outcomes:
    return assess_plants(*sent)
