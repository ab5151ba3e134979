"""What the estimator and the KPIs have to say about a plant."""

from sk_dss import estimation, kpi
from sk_dss.chain.measuring import Measurements
from sk_dss.config.plant import Plant
from sk_dss.findings import Finding
from sk_dss.glossary import is_stage_meter
from sk_dss.records import Columns

_PUMP_DAYS = 30  # a pump is judged on these last days


def plant_findings(
    measured: Measurements, plant: Plant, model: estimation.LoadModel | None, days: Columns, scheme: kpi.Scheme
) -> list[Finding]:
    """The findings about the plant's samples, its pumps, its consumption, and the KPIs withheld on these ``days``."""
    return [
        *estimation.findings(model, measured.history()),
        *kpi.withheld_findings(days, scheme),
        *kpi.pump_findings({name: column[-_PUMP_DAYS:] for name, column in days.items()}, plant),
        *_consumption_findings(measured, plant),
    ]


def _consumption_findings(measured: Measurements, plant: Plant) -> list[Finding]:
    if measured.last_energy_day() is not None:
        if any(map(is_stage_meter, measured.energy_meters)):
            return [Finding("energy_from_stages", {"meters": list(measured.energy_meters)}, "info")]
        return []
    if "energy_bought_kwh" not in {*measured.values, *(bill.variable for bill in measured.bills)}:
        return [Finding("energy_missing", severity="info")]
    without_guessing = plant.model_copy(update={"generates_power": bool(plant.generates_power)})
    is_certain = kpi.generates_power(without_guessing, measured.values, measured.bills)
    return [Finding("energy_bought_only", {"is_certain": bool(is_certain)})]
