"""Gathering what the pages show from the store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from sk_dss import advice, chain, intake, kpi
from sk_dss.chain.actions import known_on
from sk_dss.chain.attention import Situation, plant_lines
from sk_dss.chain.fleet import MONTH, WINDOWS, YEAR, as_frame
from sk_dss.chain.incidents import Review, review
from sk_dss.chain.peers import PeerPlace, places_among
from sk_dss.chain.results import LoggedAlert
from sk_dss.chain.solutions import TriedSolution
from sk_dss.chain.standings import METER_RANGES
from sk_dss.config.permits import Limit
from sk_dss.config.plant import Plant
from sk_dss.config.prices import Rates
from sk_dss.findings import DataError, Message
from sk_dss.kpi.benchmarks import marks_in_force
from sk_dss.records import Columns
from sk_dss.reports.views import USUAL_SPAN, FleetView, PlantDetails, PlantFacts, PlantView
from sk_dss.store import Connection, actions, entries, items, models, plants, rankings, series
from sk_dss.workers.pool import Pool
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.league import stored_peers
from sk_dss.workspace.solutions import read_solutions

_MOVEMENT_DAYS = (7, 1)
_NO_STANDING = chain.Standing()
_CHARTED_YEARS = 5
_DAYS_BEFORE_FAULT = 90
_RANKED = [kpi.RANKED_KPI + end for end in kpi.ENDS]
_CHARTED = (
    *("flow_m3", "flow_origin", "energy_kwh", "energy_basis", "cod_in_origin", "bod_in_origin", *_RANKED),
    *(name + end for name in ("cod_in_mg_l", "bod_in_mg_l") for end in kpi.ENDS),
)
_BESIDE_INPUTS = ("flow_origin", "energy_basis", "cod_load_kg_d_sd", "bod_load_kg_d_sd", "extra", *METER_RANGES)


@dataclass(frozen=True, eq=False)
class Rankings:
    """The rankings over a year and a month, and each plant's yearly rank as it was reported on ``earlier_day``.

    ``standings`` has the rows of the ``fleet``'s frames, by window.
    """

    fleet: chain.FleetResult
    standings: Mapping[int, Sequence[chain.Standing]]
    earlier: Mapping[str | None, int | None]
    earlier_day: date | None = None

    @classmethod
    def of(cls, fleet: chain.FleetResult) -> "Rankings":
        """Rankings that have just been worked out, with no earlier one."""
        return cls(fleet, {window: fleet.standings(window) for window in WINDOWS}, {})

    @cached_property
    def by_plant(self) -> dict[int, dict[str | None, chain.Standing]]:
        """The ``standings`` by window and by plant."""
        return {window: {row.plant: row for row in rows} for window, rows in self.standings.items()}

    @cached_property
    def count(self) -> int:
        """The number of plants that have a yearly rank."""
        return sum(row.rank is not None for row in self.standings[YEAR])

    def moved(self, plant: str) -> int | None:
        """The places that a plant has gained, if it had a rank then and has one now."""
        then, now = self.earlier.get(plant), self.by_plant[YEAR].get(plant)
        return then - now.rank if then and now and now.rank else None


NO_RANKINGS = Rankings(chain.FleetResult({}), dict.fromkeys(WINDOWS, ()), {})


def reported_rankings(connection: Connection, today: date) -> Rankings:
    """The latest rankings, beside an earlier one."""
    standings = {window: rankings.read_ranking(connection, window) for window in WINDOWS}
    fleet = chain.FleetResult({window: as_frame(rows) for window, rows in standings.items()})
    return beside_earlier(connection, Rankings(fleet, standings, {}), today)


def beside_earlier(connection: Connection, ranked: Rankings, today: date) -> Rankings:
    """The rankings with the ranks of a week ago or, in a younger workspace, of yesterday."""
    for day in (today - timedelta(back) for back in _MOVEMENT_DAYS):
        if earlier := rankings.read_ranks(connection, YEAR, day):
            return replace(ranked, earlier=earlier, earlier_day=day)
    return ranked


def read_facts(
    workspace: Workspace, connection: Connection, ranked: Rankings, today: date, only: str | None = None
) -> dict[str, PlantFacts]:
    """What is stored of every defined plant, or of ``only`` one, by id."""
    batches = Pool().batches(list(workspace.definitions) if only is None else [only])
    return {
        each.id: each for batch in facts_in_batches(workspace, connection, ranked, today, batches) for each in batch
    }


def facts_in_batches(
    workspace: Workspace, connection: Connection, ranked: Rankings, today: date, batches: Iterable[Sequence[str]]
) -> Iterator[list[PlantFacts]]:
    """What is stored of some plants. Each batch is read only when it is asked for."""
    peers = stored_peers(workspace, connection=connection)
    places = {} if peers is None else places_among(peers, ranked.standings[YEAR])
    for keys in batches:
        yield [_with_attention(each, today) for each in _facts(workspace, connection, ranked, places, today, keys)]


def _facts(
    workspace: Workspace,
    connection: Connection,
    ranked: Rankings,
    places: Mapping[str | None, PeerPlace],
    today: date,
    keys: Sequence[str],
) -> Iterator[PlantFacts]:
    on_record, active_models = plants.read_plants(connection, keys), models.read_active(connection, keys)
    bills, suspects = items.read_bills(connection, keys), items.read_suspects(connection, keys)
    findings, scenarios = items.read_findings(connection, keys), items.read_scenarios(connection, keys)
    alerts, applications = items.read_alerts(connection, keys), items.read_applications(connection, keys)
    results, confirmations = entries.read_results(connection, keys), entries.read_confirmations(connection, keys)
    losses = actions.read_losses(connection, keys)
    for key in keys:
        plant, stored = workspace.plants.get(key), on_record.get(key, plants.StoredPlant(key))
        is_active = plant is None or plant.is_active(today)
        yield PlantFacts(
            id=key,
            name=plant.name if plant else stored.name or key,
            definition=plant,
            summary=stored.summary,
            error=stored.error if plant else str(workspace.definitions[key]),
            active=is_active,
            silent=is_active and _is_silent(workspace, stored.summary, today),
            year=ranked.by_plant[YEAR].get(key, _NO_STANDING),
            month=ranked.by_plant[MONTH].get(key, _NO_STANDING),
            ranked=ranked.count,
            moved=ranked.moved(key),
            model=active_models.get(key),
            bills=bills[key],
            findings=findings[key],
            scenarios=sorted(scenarios[key], key=lambda scenario: -scenario.degree),
            alerts=sorted(alerts[key], key=lambda alert: alert.opened),
            applications=applications[key],
            entries=results[key],
            suspects=suspects[key],
            confirmations=confirmations[key],
            run=stored.run,
            losses=losses[key],
            limits=_limits(workspace, plant, stored.summary),
            rates=plant.rates_on(today) if plant else Rates(),
            among_peers=places.get(key),
        )


def _limits(workspace: Workspace, plant: Plant | None, summary: chain.PlantSummary | None) -> tuple[Limit, ...]:
    if plant is None or summary is None:
        return ()
    return workspace.permits[plant.permit].limits_at(plant.legal_pe or summary.legal_pe or 0)


def _is_silent(workspace: Workspace, summary: chain.PlantSummary | None, day: date) -> bool:
    return summary is not None and (day - summary.last_day).days > workspace.settings.silent_after_days


def _with_attention(facts: PlantFacts, day: date) -> PlantFacts:
    if not facts.active and not facts.error:
        return replace(facts, attention=())
    waiting = [finding for finding in facts.suspect_findings if not facts.is_confirmed(finding)]
    summary = facts.summary if facts.active else None
    faults = [each.loss for each in facts.losses if each.ended is None]
    is_by_hand = facts.definition is not None and not facts.definition.sources
    known = Situation(
        facts.id, summary, facts.error, facts.silent, facts.findings, waiting, facts.alerts, faults, is_by_hand
    )
    return replace(facts, attention=plant_lines(known, day))


def as_it_stood(workspace: Workspace, connection: Connection, facts: PlantFacts, day: date) -> PlantFacts:
    """The facts as the records up to a past ``day`` give them. Only the latest run's errors and scenarios are kept."""
    facts = replace(
        facts,
        error=None if facts.definition else facts.error,
        scenarios=[],
        among_peers=None,
        losses=known_on(facts.losses, day),
        alerts=[_alert_on(alert, day) for alert in facts.alerts if alert.opened <= day],
        applications=[each for each in facts.applications if each.applied <= day],
    )
    if not (facts.definition and facts.summary and (then := _reviewed(workspace, connection, facts.definition, day))):
        unknown = replace(facts, summary=None, silent=False, findings=[], suspects=[], attention=())
        return _with_attention(unknown, day) if facts.error else unknown
    summary = replace(
        facts.summary,
        last_day=then.last_day,
        last_energy_day=then.last_energy_day,
        compliance=then.compliance.status,
        compliance_summary=then.compliance.note,
        treats_too_little=then.compliance.treats_too_little,
    )
    if facts.open_alerts:  # a stored alert tells of the whole rise, also of its later days
        watched = advice.energy_alerts(then.measured.frame(), workspace.settings.alerts)
        risen = {each.opened: each for each in watched.alerts}
        facts = replace(facts, alerts=[_sized_like(alert, risen.get(alert.opened, alert)) for alert in facts.alerts])
    is_silent = facts.active and _is_silent(workspace, summary, day)
    facts = replace(facts, summary=summary, silent=is_silent, findings=then.findings, suspects=then.suspects)
    return _with_attention(facts, day)


def _reviewed(workspace: Workspace, connection: Connection, plant: Plant, day: date) -> Review | None:
    """None if the records had not begun by that day."""
    sources, entered = plants.read_sources(connection, plant.id), entries.read_entered(connection, plant.id)
    try:
        read = intake.ingest(plant.sources, [], sources, timezone=plant.timezone, today=day + timedelta(1))
        entered = replace(entered, results=tuple(each for each in entered.results if each.day <= day))
        return review(read.records, plant, workspace.permits[plant.permit], entered)
    except DataError:
        return None


def _sized_like(alert: LoggedAlert, then: advice.Alert) -> LoggedAlert:
    return replace(alert, rise=then.rise, note=then.note)


def _alert_on(alert: LoggedAlert, day: date) -> LoggedAlert:
    """An alert without an end or an acknowledgement that came after the ``day``."""
    if alert.acknowledged and alert.acknowledged.date() > day:
        alert = replace(alert, acknowledged=None, acknowledged_by=None)
    if alert.closed and alert.closed > day:
        values = alert.note.values
        note = Message(alert.note.code, {**values, "closed": None}) if "closed" in values else alert.note
        alert = replace(alert, closed=None, note=note)
    return alert


def fleet_view(
    workspace: Workspace,
    rulebook: kpi.Rulebook,
    ranked: Rankings,
    facts: Mapping[str, PlantFacts],
    day: date,
    access: Access = EVERYTHING,
) -> FleetView:
    """The fleet as a reader may see it."""
    return FleetView(
        day=day,
        plants={key: access.facts(plant) for key, plant in facts.items() if access.sees(key)},
        ranking=access.standings(ranked.standings[YEAR]),
        compared_with=ranked.earlier_day,
        findings=ranked.fleet.findings() if access.plants is None else [],
        benchmark=next(reversed(marks_in_force(rulebook.benchmarks)), None),
        currency=workspace.settings.currency,
        silent_after_days=workspace.settings.silent_after_days,
        solutions=access.solutions(read_solutions(workspace)),
        peers=stored_peers(workspace, rulebook) if access.plants is None else None,
    )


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
    first_month = date(last.year - _CHARTED_YEARS + last.month // 12, last.month % 12 + 1, 1)
    return PlantDetails(
        scheme=scheme,
        days=series.read_days(connection, facts.id, last - timedelta(span - 1), last, charted),
        months=series.read_months(connection, facts.id, first_month, last, _RANKED),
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
