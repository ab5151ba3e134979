"""One plant, from its records to its result."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd

from sk_dss import advice, glossary, kpi
from sk_dss.advice.diagnosis import diagnose, diagnosis_windows
from sk_dss.advice.losses import find_losses
from sk_dss.chain import changes
from sk_dss.chain.days import between, graded_days, graded_months, without_praise
from sk_dss.chain.incidents import incidents, over_limits
from sk_dss.chain.measuring import Measurements, cleaned, guessed_units, measurements
from sk_dss.chain.models import ModelState, choose_model
from sk_dss.chain.pricing import application, case_of
from sk_dss.chain.remarks import plant_findings
from sk_dss.chain.results import Checkpoint, PlantResult, PlantSummary
from sk_dss.chain.solutions import counted_once, safe_to_act_on
from sk_dss.config.base import unknown
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.findings import DataError
from sk_dss.records import DAY, NOTHING_ENTERED, Entered, Records, month_ends

_WITHHELD_DAYS = 365  # a withheld KPI is a finding for this long


def run_plant(
    records: Records,
    plant: Plant,
    settings: Settings,
    rulebook: kpi.Rulebook,
    permit: Permit | None = None,
    *,
    guessed: Sequence[str] = (),
    entered: Entered = NOTHING_ENTERED,
    previous: Checkpoint | None = None,
    regrade: bool = False,
    retrain: bool = False,
) -> PlantResult:
    """Check a plant's records, estimate its loads, grade its days and months, and look for faults.

    Parameters
    ----------
    records
        A row for every day, and a column for each variable, in the unit that its name gives.
    plant, settings, rulebook
        What the plant is, the fleet's settings, and the KPIs, benchmarks and rules.
    permit
        The limits on the effluent. Without it the effluent is not tested.
    guessed
        The variables whose unit nothing states. No diagnosis rests on them.
    entered
        What operators have entered, confirmed and applied.
    previous
        The checkpoint of an earlier result. Its model is kept unless it is outdated, and only the months that the
        changes since can reach are graded again.
    regrade
        Grade all days, whatever the checkpoint holds. That is needed when ``plant``, ``settings``, ``rulebook`` or
        ``permit`` have changed.
    retrain
        Let a challenger try against the checkpoint's model.

    Returns
    -------
    PlantResult
        The packages ``quality``, ``estimation``, ``kpi`` and ``advice`` give each step's method and source.
    """
    if not (plant.by_hand and records.days.empty):
        _require_days(records.days)
    sound, doubts = cleaned(records, plant, entered, previous.verdicts if previous and not regrade else None)
    measured = measurements(sound, plant)
    first_day, last_day = measured.dates[[0, -1]].tolist()
    choice = choose_model(
        measured, records.days, plant, settings, previous.model if previous else ModelState(), retrain
    )
    duty = kpi.duty(plant, permit, measured.values)
    basis = replace(
        choice.state.basis, removes_nitrogen=duty.removes_nitrogen, filters=duty.filters, lift_m=duty.lift_m
    )
    scheme = kpi.scheme_for(rulebook, plant, basis, tuple(guessed_units(measured, guessed)))

    digests = changes.monthly_digests(measured)
    kept = previous if previous and not regrade and _still_holds(previous, measured, choice.state, scheme) else None
    changed_from = changes.first_affected(measured, digests, kept) if kept else first_day
    since = changed_from.replace(day=1)
    year_ago = last_day - timedelta(_WITHHELD_DAYS - 1)
    needed = min(since, kpi.window_start(last_day, max(diagnosis_windows(measured.bills)), measured.bills))
    if kept and any(finding.code == "kpi_withheld" for finding in kept.findings):
        needed = min(needed, year_ago)
    days = graded_days(measured, plant, choice, scheme, max((needed - first_day).days, 0))

    changed = between(days, since)
    months = graded_months(changed, measured.bills, choice, scheme)
    verdicts = _compliance_by_month(sound, plant, permit, months["month"]) if permit else []
    if verdicts:
        months["compliance"] = np.array([verdict.status for verdict in verdicts], dtype=object)
        changed, months = without_praise(changed, months, [verdict.treats_too_little for verdict in verdicts])
    if any(verdict.treats_too_little for verdict in verdicts) or (kept and kept.summary.treats_too_little):
        changed_from = since  # a month's verdict decides whether any of its days has a score
    treats_too_little = bool(verdicts) and verdicts[-1].treats_too_little
    scenarios = safe_to_act_on(diagnose(days, measured.bills, scheme), treats_too_little)
    case = case_of(measured, plant, scheme, scenarios, days)
    watched = advice.energy_alerts(
        case.stages.energy_days("energy_kwh"), settings.alerts, kept.alerts if kept else (), since
    )
    open_alert = next((alert for alert in watched.alerts if alert.closed is None), None)
    summary = PlantSummary(
        first_day=first_day,
        last_day=last_day,
        last_energy_day=measured.last_energy_day(),
        basis=scheme.basis,
        guessed=tuple(scheme.guessed),
        derived=measured.derived,
        model=choice.state.version,
        model_status=choice.status(scheme.basis.pollutant),
        compliance=verdicts[-1].status if verdicts else None,
        compliance_summary=verdicts[-1].note if verdicts else None,
        treats_too_little=treats_too_little,
        legal_pe=verdicts[-1].legal_pe if verdicts else None,
        detectable_step=watched.detectable_step,
        balance=tuple(case.balance),
        variables=tuple(measured.values),
    )
    remarks = plant_findings(measured, plant, choice.model, between(days, year_ago), scheme)
    amiss = incidents(sound, measured, doubts, plant, verdicts[-1] if verdicts else None)
    if permit:
        amiss = [*over_limits(sound, plant, permit, verdicts[-1], entered), *amiss]
    return PlantResult(
        plant=plant,
        permit=permit,
        summary=summary,
        days=changed,
        bills=measured.bills,
        suspects=measured.suspects,
        findings=(*doubts, *duty.findings, *remarks, *amiss),
        records=sound,
        months=months,
        is_whole=kept is None,
        changed_from=changed_from,
        is_corrected=choice.is_corrected or (previous is not None and changes.is_past_changed(digests, previous)),
        scenarios=tuple(scenarios),
        losses=tuple(find_losses(case, open_alert, may_cut_air=not treats_too_little)),
        alerts=watched.alerts,
        applications=counted_once([application(case.stages, each) for each in entered.solutions]),
        model_state=choice.state,
        trained=choice.trained,
        comparison=choice.comparison,
        digests=digests,
        verdicts=sound.verdicts,
    )


def _require_days(days: pd.DataFrame) -> None:
    is_daily = isinstance(days.index, pd.DatetimeIndex) and (np.diff(days.index.to_numpy()) == DAY).all()
    if days.empty or not is_daily:
        raise DataError("the records need one row for every day, in order, with the dates as their index")
    for name in map(str, days.columns.tolist()):
        if glossary.lookup(name.removesuffix(glossary.BELOW_LIMIT)) is None:
            raise DataError(unknown("variable", name, list(glossary.VARIABLES)))
    if days.to_numpy().dtype.kind not in "fiu" and len(others := days.select_dtypes(exclude="number").columns):
        raise DataError(f"{others[0]} must hold numbers; `sk_dss.assess` reads a table that has text among them")


def _still_holds(previous: Checkpoint, measured: Measurements, model: ModelState, scheme: kpi.Scheme) -> bool:
    """Whether nothing has changed that every day's grade rests on, and no day has gone."""
    before, (first_day, last_day) = previous.summary, measured.dates[[0, -1]].tolist()
    has_same_model = before.model == model.version and before.basis == scheme.basis
    has_same_days = before.first_day == first_day and before.last_day <= last_day
    return has_same_model and has_same_days and before.guessed == scheme.guessed


def _compliance_by_month(records: Records, plant: Plant, permit: Permit, months: np.ndarray) -> list[advice.Compliance]:
    """The verdict on the year up to each month's end."""
    ends = np.minimum(month_ends(months), records.days.index[-1].date()).tolist()
    samples = advice.each_sample(records)
    if not any("_out_mg_l" in name for name in records.days):  # then every month's status is the same
        return [advice.compliance(samples, permit, ends[-1], plant.legal_pe)] * len(ends)
    return [advice.compliance(samples, permit, end, plant.legal_pe) for end in ends]
