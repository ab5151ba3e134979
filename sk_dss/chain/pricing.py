"""From a plant's measurements and diagnoses to its priced faults."""

from collections.abc import Sequence

import numpy as np

from sk_dss import kpi
from sk_dss.advice.balance import energy_balance
from sk_dss.advice.case import Case
from sk_dss.advice.diagnosis import Scenario, diagnosis_windows
from sk_dss.advice.proof import measure_remedy
from sk_dss.advice.stages import Stages
from sk_dss.advice.year import LastYear
from sk_dss.chain.measuring import Measurements
from sk_dss.chain.results import Application
from sk_dss.config.plant import Plant
from sk_dss.records import Applied, Columns

_NEEDS_NO_UNIT = ("flow_m3", "energy_kwh")  # a wrong one is refused by its kWh/m3


def stages_of(measured: Measurements, plant: Plant, guessed: Sequence[str] = ()) -> Stages:
    """The plant's meters, without the stage meters whose unit nothing states."""
    frame, doubtful = measured.frame(), doubtful_meters(guessed)
    return Stages(frame.drop(columns=doubtful, errors="ignore") if doubtful else frame, plant)


def case_of(
    measured: Measurements,
    plant: Plant,
    scheme: kpi.Scheme,
    scenarios: Sequence[Scenario] = (),
    days: Columns | None = None,
) -> Case:
    """What faults are priced on. The graded ``days`` are those on which the ``scenarios`` were diagnosed."""
    stages = stages_of(measured, plant, tuple(scheme.guessed))
    year = LastYear.of(measured.dates, stages.columns, measured.bills)
    balance = energy_balance(year, plant, scheme.basis.lift_m)
    recent = _recent_kpis(days, measured, scheme, scenarios) if days and scenarios else {}
    return Case(stages, year, balance, scheme, scenarios, recent)


def application(stages: Stages, applied: Applied) -> Application:
    """A solution that was applied, with what it has saved so far."""
    saving = measure_remedy(stages, applied.day, applied.action, applied.since)
    return Application(applied.solution, applied.day, saving, applied.action, applied.since)


def doubtful_meters(guessed: Sequence[str]) -> list[str]:
    """Those of the variables with a ``guessed`` unit that no stage may be judged on."""
    return [name for name in guessed if name not in _NEEDS_NO_UNIT and not name.endswith(("_mg_l", "_temp_c"))]


def _recent_kpis(
    days: Columns, measured: Measurements, scheme: kpi.Scheme, scenarios: Sequence[Scenario]
) -> dict[str, float]:
    """The KPIs behind the scenarios, each from the first window of the diagnosis that has it."""
    blocks = [scheme.blocks[each.block] for each in scenarios if each.block != kpi.RANKED_BLOCK]
    names = {name for block in blocks for name in block.inputs.values()}
    recent: dict[str, float] = {}
    for length in reversed(diagnosis_windows(measured.bills)) if names else ():
        kpis = kpi.window_values(days, measured.bills, length, scheme.limited_to(names))
        recent |= {name: float(kpis[name][0]) for name in names if name in kpis and not np.isnan(kpis[name][0])}
    return recent
