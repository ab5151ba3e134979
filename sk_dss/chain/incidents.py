"""What is amiss at a plant on the last day of its records. All figures here are product defaults."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from sk_dss import advice, glossary
from sk_dss.advice.abrupt import FALL, LONGEST_DAYS, RISE, Direction, abrupt_change
from sk_dss.advice.exceedances import exceedances
from sk_dss.chain import entering
from sk_dss.chain.measuring import Measurements, cleaned, measurements
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.findings import Finding, Value
from sk_dss.flagged_days import Rows
from sk_dss.metrics import significant
from sk_dss.quality.silence import Reporter, usual_gap_if_overdue
from sk_dss.records import Entered, Records, Suspect

INCIDENTS = ("effluent_over_limit", "permit_failing", "abrupt_fall", "abrupt_rise", "gone_quiet")
"""The codes of the findings that ``over_limits`` and ``incidents`` give."""

AERATION = ("aeration_kwh", "air_m3")

_URGENT_DAYS = 21  # an abrupt change is urgent for this long
_GIVEN_UP_DAYS = 90  # after a silence this much longer than its gaps, a lesser meter is taken to have been removed
_NOT_WATCHED = ("rain_mm", "energy_exported_kwh", *glossary.SUPPLIES)  # often left blank when there is none
_LOADS = ("cod_in_mg_l", "bod_in_mg_l")


@dataclass(frozen=True)
class Review:
    """What the checks make of a plant's records up to ``last_day``, with no estimate and no grade."""

    last_day: date
    last_energy_day: date | None
    compliance: advice.Compliance
    suspects: tuple[Suspect, ...]
    findings: tuple[Finding, ...]
    measured: Measurements


def review(records: Records, plant: Plant, permit: Permit, entered: Entered) -> Review:
    """Check records as ``run_plant`` does. Given those up to a past day, it tells what was amiss then."""
    sound, doubts = cleaned(records, plant, entered)
    measured = measurements(sound, plant)
    last_day = measured.dates[-1].item()
    verdict = advice.compliance(advice.each_sample(sound), permit, last_day, plant.legal_pe)
    over = over_limits(sound, plant, permit, verdict, entered)
    findings = (*doubts, *over, *incidents(sound, measured, doubts, plant, verdict))
    return Review(last_day, measured.last_energy_day(), verdict, sound.suspects, findings, measured)


def over_limits(
    sound: Records, plant: Plant, permit: Permit, verdict: advice.Compliance, entered: Entered
) -> list[Finding]:
    """Effluent that is over its limit, by the ``verdict`` on the records' last day.

    A result that was entered for a later day is tested too, since it needs no flow, and an alarm must not wait for one.
    """
    end = sound.days.index[-1].date()
    if later := entering.later_results(plant, entered, end):
        end = max(each.day for each in later)
        sound = entering.with_entries(sound, later, end)
        verdict = advice.compliance(advice.each_sample(sound), permit, end, plant.legal_pe)
    return exceedances(advice.each_sample(sound), verdict, end)


def incidents(
    sound: Records, measured: Measurements, doubts: Sequence[Finding], plant: Plant, verdict: advice.Compliance | None
) -> list[Finding]:
    """Abrupt changes in energy, and what has gone quiet. The urgent ones are errors.

    ``sound`` and ``doubts`` are what ``cleaned`` gives, and ``verdict`` is the permit's on the last day.
    """
    excluded = [finding for finding in doubts if finding.code == "excluded"]
    return [
        *_abrupt_changes(_with_suspect_energy(sound, measured, plant)),
        *_silences(measured, excluded, plant, verdict),
    ]


def _with_suspect_energy(sound: Records, measured: Measurements, plant: Plant) -> Measurements:
    """A stopped blower looks like a faulty meter, so its values may well have been set aside."""
    since = measured.dates[-1].item() - timedelta(LONGEST_DAYS)
    suspects = [
        each
        for each in sound.suspects
        if each.end > since and each.reason != "stuck" and not each.is_bill
        if each.variable.endswith("_kwh") or each.variable in AERATION
    ]
    if not suspects:
        return measured
    days = sound.days.copy()
    for suspect in suspects:
        days.loc[pd.to_datetime(list(suspect.values)), suspect.variable] = list(suspect.values.values())
    return measurements(replace(sound, days=days), plant)


def _abrupt_changes(measured: Measurements) -> Iterator[Finding]:
    watched: list[tuple[str, Direction]] = [*((name, FALL) for name in (*AERATION, "energy_kwh")), ("energy_kwh", RISE)]
    for name, direction in watched:
        if name not in measured.values:
            continue
        change = abrupt_change(measured.values[name], measured.values["flow_m3"], direction)
        if change is None or (age := len(measured.dates) - change.start) > LONGEST_DAYS:
            continue
        start, end = measured.dates[[change.start, change.last]].tolist()
        values: dict[str, Value] = {"level": significant(change.level, 3), "usual": significant(change.usual, 3)}
        if direction == FALL:
            yield Finding("abrupt_fall", values, "error" if age <= _URGENT_DAYS else "warning", name, start, end)
        elif age <= _URGENT_DAYS:  # by then an alert has opened
            yield Finding("abrupt_rise", values, "error", name, start, end)


def _silences(
    measured: Measurements, excluded: Sequence[Finding], plant: Plant, verdict: advice.Compliance | None
) -> Iterator[Finding]:
    first_day, last_row = measured.dates[0].item(), len(measured.dates) - 1
    limited = [f"{each.pollutant}_out_mg_l" for each in verdict.parameters] if verdict else []
    last_energy_day = measured.last_energy_day() or date.min
    for name, reporter, rows in _reports(measured, excluded, {*_LOADS, *limited}):
        if (gap := usual_gap_if_overdue(rows, last_row, reporter, plant.late_days.get(name))) is None:
            continue
        last = first_day + timedelta(int(rows[-1]))
        is_consumption = name in measured.energy_meters or reporter == "bill"
        stops_grading = name == "flow_m3" or (is_consumption and last_energy_day <= last)
        is_needed = stops_grading or name in limited or (name in _LOADS and not _has_load_after(measured, rows[-1]))
        if not is_needed and last_row - rows[-1] > 2 * gap + _GIVEN_UP_DAYS:
            continue
        is_stuck = any(
            each.variable == name and each.reason == "stuck" and each.end > last for each in measured.suspects
        )
        is_urgent = reporter == "meter" and (stops_grading or name in AERATION)
        values: dict[str, Value] = {"reporter": reporter, "last": last, "gap": gap, "is_stuck": is_stuck}
        yield Finding("gone_quiet", values, "error" if is_urgent else "warning", name, last + timedelta(1))


def _has_load_after(measured: Measurements, row: int) -> bool:
    return any((measured.values[name][row + 1 :] > 0).any() for name in _LOADS if name in measured.values)


def _reports(
    measured: Measurements, excluded: Sequence[Finding], sampled: set[str]
) -> Iterator[tuple[str, Reporter, Rows]]:
    """Each watched variable, who reports it, and the rows on which it was last heard of."""
    first_day = measured.dates[0].item()
    bills: dict[str, list[int]] = {}
    for bill in measured.bills:
        if bill.origin == "billed":
            bills.setdefault(bill.variable, []).append((bill.end - first_day).days)
    for suspect in measured.suspects:
        if suspect.is_bill:
            bills.setdefault(suspect.variable, []).extend((day - first_day).days for day in suspect.values)
    for name in dict.fromkeys([*measured.values, *bills]):
        variable = glossary.VARIABLES.get(name) or (glossary.lookup(name) if name.endswith(("_kwh", "_m3")) else None)
        is_meter = variable is not None and variable.daily == "total" and name not in _NOT_WATCHED
        if not (is_meter or name in sampled or name == "oxygen_mg_l"):
            continue
        is_daily = name in measured.values and name not in measured.derived
        rows = _rows_heard_of(name, measured, excluded) if is_daily else np.empty(0, int)
        if name in bills and max(bills[name]) >= rows.max(initial=-1):
            yield name, "bill", np.unique(bills[name])
        else:
            yield name, "laboratory" if name in sampled else "meter", rows


def _rows_heard_of(name: str, measured: Measurements, excluded: Sequence[Finding]) -> Rows:
    """A suspect value has arrived, unless the meter is stuck. Someone knows of an excluded period already."""
    first_day, heard = measured.dates[0].item(), ~np.isnan(measured.values[name])
    for suspect in measured.suspects:
        if suspect.variable == name and suspect.reason != "stuck" and not suspect.is_bill:
            heard[[(day - first_day).days for day in suspect.values]] = True
    for period in excluded:
        names = period.values["variables"]
        if period.end and period.end >= first_day and isinstance(names, list) and (name in names or not names):
            heard[min((period.end - first_day).days, len(heard) - 1)] = True
    return np.flatnonzero(heard)
