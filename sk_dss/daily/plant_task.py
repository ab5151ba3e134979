"""One plant's share of a run: from fetched sources and stored state to an update. No I/O, so any worker can do it."""

import pickle
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import date, timedelta
from functools import lru_cache
from hashlib import sha256
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic_core import to_json, to_jsonable_python

from sk_dss import __version__, advice, estimation, intake, kpi
from sk_dss.advice.diagnosis import diagnose, diagnosis_windows
from sk_dss.chain import days as chain
from sk_dss.chain.provenance import PROVISIONAL
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.daily.model_choice import choose_model
from sk_dss.findings import Finding
from sk_dss.records import MONTH, Bill, Columns, Records, Revision, Suspect, month_ends
from sk_dss.store.plants import PlantState, PlantUpdate, Row

_WITHHELD_DAYS = 365  # a withheld KPI is a finding for this long
_LATE_DAYS = 120  # product default
_OF_ALL_DAYS = ("settings_key", "basis", "guessed", "first_day")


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
        if self.rebuild or self.retrain or any(fetched.changed for fetched in self.fetched):
            return True
        row = self.state.row
        return (row["settings_key"], row["entries_key"]) != (self.settings_key(row["model"]), self.entries_key())

    def settings_key(self, model: int | None) -> str:
        """Changes with anything that calls for grading all the plant's days again."""
        definition = self.plant.model_dump(exclude={"id", "added", "recipients"})
        fleet = self.settings.pe_basis, self.settings.estimation, self.settings.alerts
        return key_of(__version__, definition, fleet, self.rules.key, self.permit, model)

    def entries_key(self) -> str:
        """Changes when an operator enters a result, confirms a value or applies a solution."""
        return key_of(self.state.entries, self.state.confirmations, self.state.applications)


@dataclass(frozen=True)
class PlantOutcome:
    """A plant's update, those of its findings that are new, and the verdict on a challenger if there was one."""

    update: PlantUpdate
    new_findings: list[Finding]
    comparison: estimation.Comparison | None


def key_of(*parts: object) -> str:
    """A short hash of settings."""
    return sha256(to_json(parts)).hexdigest()[:16]


def assess_plant(task: PlantTask) -> PlantOutcome:
    """Take in what is new, and grade the days that it can affect."""
    plant, stored = task.plant, task.state.row
    read = intake.ingest(plant.sources, task.fetched, task.state.sources, timezone=plant.timezone, today=task.today)
    records, doubts = chain.cleaned(read.records, plant, task.state.entries, task.state.confirmations)
    measured = chain.measurements(records, plant)
    frame = measured.frame()
    choice = choose_model(measured, read.records.days, plant, task.settings, task.state, task.retrain)
    guessed = chain.guessed_units(measured, read.guessed)
    scheme = kpi.scheme_for(_unpacked(task.rules), plant, choice.basis, guessed)
    first_day, last_day = measured.dates[[0, -1]].tolist()
    row: Row = choice.fields | {
        "name": plant.name,
        "error": None,
        "first_day": first_day,
        "last_day": last_day,
        "last_energy_day": measured.last_energy_day(),
        "basis": to_jsonable_python(choice.basis),
        "digests": _digests(measured),
        "settings_key": task.settings_key(choice.fields["model"]),
        "guessed": guessed,
        "derived": list(measured.derived),
        "entries_key": task.entries_key(),
    }
    everything = task.rebuild or any(row[name] != stored[name] for name in _OF_ALL_DAYS)
    everything = everything or last_day < stored["last_day"]
    since = first_day if everything else _first_affected(measured, row["digests"], stored)
    year_ago = last_day - timedelta(_WITHHELD_DAYS - 1)
    needed = min(since, kpi.window_start(last_day, max(diagnosis_windows(measured.bills)), measured.bills))
    if any(finding["code"] == "kpi_withheld" for finding in task.state.findings):
        needed = min(needed, year_ago)
    days = chain.graded_days(measured, plant, choice.model, scheme, row["model"], max((needed - first_day).days, 0))
    changed = _rows_from(days, since)
    months = chain.graded_months(changed, measured.bills, choice.model, scheme)
    months["compliance"], standing = _compliance(records, task.permit, months["month"], plant)
    alerts = advice.energy_alerts(frame, task.settings.alerts, _settled(task.state.alerts, since))
    findings: list[Finding] = [*read.findings, *doubts]
    findings += chain.plant_findings(measured, plant, choice.model, _rows_from(days, year_ago), scheme)
    update = PlantUpdate(
        row=row | standing | {"detectable_step": alerts.detectable_step},
        sources=read.states,
        deliveries=read.deliveries,
        revisions=read.revisions,
        model=choice.new,
        daily=changed,
        monthly=months,
        everything=everything,
        corrected=choice.corrected or any(map(_is_large, read.revisions)) or _is_past_changed(row["digests"], stored),
        bills=measured.bills,
        suspects=measured.suspects,
        findings=findings,
        scenarios=[vars(each) for each in diagnose(days, measured.bills, scheme)],
        alerts=[vars(alert) for alert in alerts.alerts],
        applications=[
            {"solution": solution, "applied": applied} | asdict(advice.measure_saving(frame, applied))
            for solution, applied in task.state.applications
        ],
    )
    known = {(each["code"], each["variable"], each["first_day"]) for each in task.state.findings}
    return PlantOutcome(update, [f for f in findings if (f.code, f.variable, f.start) not in known], choice.comparison)


def _digests(measured: chain.Measurements, rows: slice = slice(None)) -> dict[str, int]:
    """A checksum of each month's values and bills."""
    table = np.column_stack([column[rows] for column in measured.values.values()])
    table[np.isnan(table)] = np.inf  # not every NaN has the same bits
    first, last = measured.dates[rows][[0, -1]].astype("datetime64[M]")
    months = np.arange(first, last + MONTH)
    bounds = pairwise([*np.searchsorted(measured.dates[rows], months).tolist(), len(table)])
    names = zlib.crc32(to_json([list(measured.values), measured.energy_meters]))
    parts = zip(months.astype(str).tolist(), bounds, strict=True)
    digests = {month: zlib.crc32(table[start:stop].tobytes(), names) for month, (start, stop) in parts}
    dated: list[Bill | Suspect] = [*measured.bills, *measured.suspects]
    for item in dated:
        month = f"{item.start:%Y-%m}"
        digests[month] = zlib.crc32(to_json(item), digests.get(month, 0))
    return digests


def _is_large(revision: Revision) -> bool:
    return revision.new is None or abs(revision.new - revision.old) > PROVISIONAL * abs(revision.old)


def _is_past_changed(digests: dict[str, int], stored: Row) -> bool:
    """Whether a month has changed that was too old for late results and bills."""
    if stored["last_day"] is None:
        return False
    newest = f"{stored['last_day'] - timedelta(_LATE_DAYS):%Y-%m}"
    return any(digests.get(month) != digest for month, digest in stored["digests"].items() if month < newest)


def _first_affected(measured: chain.Measurements, digests: dict[str, int], stored: Row) -> date:
    """The first of the earliest month that the changes since the stored results can reach."""
    before: dict[str, int] = stored["digests"]
    last_day: date = stored["last_day"]
    months = [
        date.fromisoformat(f"{month}-01") for month in before | digests if before.get(month) != digests.get(month)
    ]
    first = min([*months, last_day])
    if first >= last_day.replace(day=1) and _only_extended(measured, last_day, before[f"{last_day:%Y-%m}"]):
        return (last_day - timedelta(chain.LONGEST_FILLED_GAP)).replace(day=1)
    return (first - timedelta(estimation.REACH_DAYS + chain.LONGEST_FILLED_GAP)).replace(day=1)


def _only_extended(measured: chain.Measurements, last_day: date, digest: int) -> bool:
    """Whether the month of ``last_day`` is as it was up to that day, and no later day bears on a sample.

    That is the usual day. It changes no earlier estimate, so it reaches back only to a gap that it closes.
    """
    start, stop = np.searchsorted(measured.dates, np.array([last_day.replace(day=1), last_day + timedelta(1)], "M8[D]"))
    if stop == start or _digests(measured, slice(start, stop))[f"{last_day:%Y-%m}"] != digest:
        return False
    if np.isnan(measured.values["flow_m3"][stop - 1]):  # a sample's day may now get a filled flow
        stop = max(stop - chain.LONGEST_FILLED_GAP, 0)
    sampled = (measured.values.get(f"{pollutant}_in_mg_l") for pollutant in estimation.POLLUTANTS)
    return all(samples is None or np.isnan(samples[stop:]).all() for samples in sampled)


def _settled(stored: Sequence[Row], since: date) -> list[advice.Alert]:
    closed = sorted((row for row in stored if row["closed"] and row["closed"] < since), key=lambda row: row["opened"])
    return [advice.Alert(*(row[each.name] for each in fields(advice.Alert))) for row in closed]


def _rows_from(days: Columns, day: date) -> Columns:
    start = np.searchsorted(days["date"], np.datetime64(day))
    return {name: column[start:] for name, column in days.items()}


def _compliance(records: Records, permit: Permit, months: np.ndarray, plant: Plant) -> tuple[np.ndarray, Row]:
    """The verdict on the year up to each month's end, and the last one in full."""
    ends = np.minimum(month_ends(months), records.days.index[-1].date())
    if not any("_out_mg_l" in name for name in records.days):
        ends = ends[-1:]  # with no effluent sample, every month's verdict is the same
    samples = advice.each_sample(records)
    verdicts = [advice.compliance(samples, permit, end, plant.legal_pe) for end in ends.tolist()]
    statuses = np.resize(np.array([verdict.status for verdict in verdicts], dtype=object), len(months))
    last = verdicts[-1]
    return statuses, {"compliance": last.status, "compliance_summary": last.summary, "legal_pe": last.legal_pe}
