"""Gathering the days and months that a plant's page shows."""

from collections.abc import Sequence
from datetime import date, timedelta

from sk_dss import chain, kpi
from sk_dss.chain.fleet import MONTH, YEAR
from sk_dss.chain.solutions import TriedSolution
from sk_dss.chain.standings import METER_RANGES
from sk_dss.records import Columns
from sk_dss.reports.views import USUAL_SPAN, PlantDetails, PlantFacts, PlantView
from sk_dss.store import Connection, series

_CHARTED_YEARS = 5
_DAYS_BEFORE_FAULT = 90
_RANKED = [kpi.RANKED_KPI + end for end in kpi.ENDS]
_CHARTED = (
    *("flow_m3", "flow_origin", "energy_kwh", "energy_basis", "cod_in_origin", "bod_in_origin", *_RANKED),
    *(name + end for name in ("cod_in_mg_l", "bod_in_mg_l") for end in kpi.ENDS),
)
_BESIDE_INPUTS = ("flow_origin", "energy_basis", "cod_load_kg_d_sd", "bod_load_kg_d_sd", "extra", *METER_RANGES)


def plant_view(
    connection: Connection,
    facts: PlantFacts,
    rulebook: kpi.Rulebook,
    solutions: Sequence[TriedSolution],
    currency: str,
    on: date | None = None,
    span: int = USUAL_SPAN,
) -> PlantView:
    """A plant with a ``span`` of days up to its last, or up to a past day ``on``."""
    details, summary = None, facts.summary
    if facts.definition and summary and (last := min(on or date.max, summary.last_day)) >= summary.first_day:
        details = _details(connection, facts, summary.scheme(rulebook, facts.definition), last, span)
    return PlantView(facts, details, solutions, currency)


def _details(connection: Connection, facts: PlantFacts, scheme: kpi.Scheme, last: date, span: int) -> PlantDetails:
    inputs = {column for indicator in scheme.indicators.values() for column in indicator.inputs.values()}
    for window in (MONTH, YEAR):  # the year, where the month has too little: bills, or a meter that has stopped
        meters = _window(connection, facts, last, window, sorted({*_BESIDE_INPUTS, *inputs}))
        recent = chain.period_result(meters, facts.bills, scheme, last, window)
        if recent.coverage > 0 or not (facts.summary and facts.summary.last_energy_day):
            break
    last_year = None
    if end := facts.year.last_score_date:
        last_year = chain.period_result(_window(connection, facts, end, YEAR), facts.bills, scheme, end, YEAR)
    charted = [*_CHARTED, *(f"{limit.pollutant}_out_mg_l" for limit in facts.limits)]
    in_first_month = date(last.year - _CHARTED_YEARS, last.month, 1) + timedelta(31)
    return PlantDetails(
        scheme=scheme,
        days=series.read_days(connection, facts.id, last - timedelta(span - 1), last, charted),
        months=series.read_months(connection, facts.id, in_first_month, last, _RANKED),
        recent=recent,
        meters=meters,
        fault_days=_fault_days(connection, facts, last),
        last_year=last_year,
    )


def _window(connection: Connection, facts: PlantFacts, end: date, length: int, names: Sequence[str] = ()) -> Columns:
    return series.read_days(connection, facts.id, kpi.window_start(end, length, facts.bills), end, names)


def _fault_days(connection: Connection, facts: PlantFacts, last: date) -> Columns:
    """The KPIs that show the plant's faults, from well before the first of them began."""
    faults = [each.loss for each in facts.losses if each.ended is None and (each.loss.kpi or each.loss.since)]
    if not faults:
        return {}
    starts = [each.since - timedelta(_DAYS_BEFORE_FAULT) for each in faults if each.since]
    names = ["flow_origin", "energy_kwh", *(each.kpi + end for each in faults if each.kpi for end in kpi.ENDS)]
    return series.read_days(connection, facts.id, min([last - timedelta(USUAL_SPAN - 1), *starts]), last, names)
