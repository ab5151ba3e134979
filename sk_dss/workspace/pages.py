"""Gathering the rankings and each plant's facts from the store, as the pages show them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from sk_dss import chain, kpi
from sk_dss.chain.attention import Situation, plant_lines
from sk_dss.chain.fleet import MONTH, WINDOWS, YEAR, as_frame
from sk_dss.chain.peers import PeerPlace, places_among
from sk_dss.config.permits import Limit
from sk_dss.config.plant import Plant
from sk_dss.config.prices import Rates
from sk_dss.kpi.benchmarks import marks_in_force
from sk_dss.reports.views import FleetView, PlantFacts
from sk_dss.store import Connection, actions, entries, items, models, plants, rankings
from sk_dss.workers.pool import Pool
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.league import stored_peers
from sk_dss.workspace.solutions import read_solutions

_MOVEMENT_DAYS = (7, 1)
_NO_STANDING = chain.Standing()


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
    workspace: Workspace, connection: Connection, ranked: Rankings, today: date, only: Sequence[str] | None = None
) -> dict[str, PlantFacts]:
    """What is stored of every defined plant, or of ``only`` some, by id."""
    batches = Pool().batches(list(workspace.definitions) if only is None else only)
    present = facts_in_batches(workspace, connection, ranked, today, batches)
    return {each.id: each for batch in present for each in with_history(connection, batch)}


def facts_in_batches(
    workspace: Workspace, connection: Connection, ranked: Rankings, today: date, batches: Iterable[Sequence[str]]
) -> Iterator[list[PlantFacts]]:
    """What the fleet's pages need of some plants; ``with_history`` adds the rest. A batch is read when asked for."""
    peers = stored_peers(workspace, connection=connection)
    places = {} if peers is None else places_among(peers, ranked.standings[YEAR])
    for keys in batches:
        yield [with_attention(each, today) for each in _facts(workspace, connection, ranked, places, today, keys)]


def _facts(
    workspace: Workspace,
    connection: Connection,
    ranked: Rankings,
    places: Mapping[str | None, PeerPlace],
    today: date,
    keys: Sequence[str],
) -> Iterator[PlantFacts]:
    on_record, losses = plants.read_plants(connection, keys), actions.read_losses(connection, keys)
    findings, alerts = (
        items.read_findings(connection, keys, notes=False),
        items.read_alerts(connection, keys, closed=False),
    )
    suspects, confirmations = items.read_suspects(connection, keys), entries.read_confirmations(connection, keys)
    applications = items.read_applications(connection, keys)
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
            silent=is_active and is_silent(workspace, stored.summary, today),
            year=ranked.by_plant[YEAR].get(key, _NO_STANDING),
            month=ranked.by_plant[MONTH].get(key, _NO_STANDING),
            ranked=ranked.count,
            moved=ranked.moved(key),
            findings=findings[key],
            alerts=alerts[key],
            applications=applications[key],
            suspects=suspects[key],
            confirmations=confirmations[key],
            run=stored.run,
            losses=losses[key],
            limits=_limits(workspace, plant, stored.summary),
            rates=plant.rates_on(today) if plant else Rates(),
            among_peers=places.get(key),
        )


def with_history(connection: Connection, batch: Sequence[PlantFacts]) -> list[PlantFacts]:
    """The facts with all findings and alerts, and with what only a plant's own page tells."""
    keys = [facts.id for facts in batch]
    findings, alerts = items.read_findings(connection, keys), items.read_alerts(connection, keys)
    bills, scenarios = items.read_bills(connection, keys), items.read_scenarios(connection, keys)
    active_models, results = models.read_active(connection, keys), entries.read_results(connection, keys)
    return [
        replace(
            facts,
            findings=findings[key],
            alerts=sorted(alerts[key], key=lambda alert: alert.opened),
            model=active_models.get(key),
            bills=bills[key],
            scenarios=sorted(scenarios[key], key=lambda scenario: -scenario.degree),
            entries=results[key],
        )
        for key, facts in zip(keys, batch, strict=True)
    ]


def _limits(workspace: Workspace, plant: Plant | None, summary: chain.PlantSummary | None) -> tuple[Limit, ...]:
    if plant is None or summary is None:
        return ()
    return workspace.permits[plant.permit].limits_at(plant.legal_pe or summary.legal_pe or 0)


def is_silent(workspace: Workspace, summary: chain.PlantSummary | None, day: date) -> bool:
    """Whether a plant's records had stopped by a day."""
    return summary is not None and (day - summary.last_day).days > workspace.settings.silent_after_days


def with_attention(facts: PlantFacts, day: date) -> PlantFacts:
    """The facts, with what needs a person on a day."""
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
