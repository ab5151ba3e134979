"""Ranking the plants of a workspace, from their stored days."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date
from functools import partial

import pandas as pd

from sk_dss import chain, kpi
from sk_dss.chain import fleet, standings
from sk_dss.chain.peers import peer_figures, rank_with_peers
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.findings import ConfigError, Message
from sk_dss.reports.results import ranking_in_words
from sk_dss.store import URL, Connection, exchange, items, plants, rankings, series
from sk_dss.store.database import reading_at
from sk_dss.workers.pool import Pool
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace, stored_records


@dataclass(frozen=True)
class _PlantToRank:
    """A plant that has stored days, to be judged on windows that end on ``day``."""

    plant: Plant
    permit: Permit
    summary: chain.PlantSummary
    day: date
    is_active: bool
    priced_on: date


@public
def rank(
    workspace: Workspace,
    window: int = 365,
    as_of: date | str | None = None,
    group: Mapping[str, str] | None = None,
    peers: bool = False,
) -> pd.DataFrame:
    """Rank the plants by their kWh/PE/y against the benchmark.

    Parameters
    ----------
    workspace
        The workspace.
    window
        The number of days.
    as_of
        The window's last day. By default it is the latest that half of the active plants with energy data have reached.
        With "each", every plant is judged on its own last window.
    group
        Limits the ranking, as in ``{"region": "North"}``.
    peers
        Rank other utilities' plants too, each by its newest year. A further column, ``peer``, tells them from ours.

    Returns
    -------
    pandas.DataFrame
        The plants in order of rank, then the unranked ones with the ``reason``. Scores run from 0 to 100, and savings
        are for a year. The ``ranking`` package tells the methods.
    """
    day: fleet.AsOf = None if as_of is None else "each" if as_of == "each" else as_day(as_of)
    if not peers:
        return ranking_in_words(rank_stored(workspace, [window], day, group).rankings[window])
    if window != fleet.YEAR:
        raise ConfigError(f"of peers only whole years are known, so the window must be {fleet.YEAR} days")
    if (theirs := stored_peers(workspace)) is None:
        raise ConfigError("there are no peers yet: `sk-dss exchange import FILE` adds another utility's plants")
    figures, rulebook = stored_figures(workspace, [window], day)
    ours = [each for (each,) in figures]
    return ranking_in_words(rank_with_peers(ours, theirs, workspace.settings, rulebook, group))


def stored_peers(
    workspace: Workspace, rulebook: kpi.Rulebook | None = None, connection: Connection | None = None
) -> pd.DataFrame | None:
    """Other utilities' plants with their marks, by the rules in force or another ``rulebook``; None without any."""
    with nullcontext(connection) if connection else workspace.database.reading() as reading:
        if (peers := exchange.read_peers(reading)) is None:
            return None
        return peer_figures(peers, rulebook or workspace.rules_in_force(reading))


@public
def reported_ranking(workspace: Workspace, window: int = 365, on: date | str = date.max) -> pd.DataFrame:
    """A ranking as it was reported, whatever has been corrected since.

    Parameters
    ----------
    workspace
        The workspace.
    window
        The number of days: 365 or 30.
    on
        The ranking is the one that stood at the end of this day. By default, the latest.

    Returns
    -------
    pandas.DataFrame
        With the columns of ``rank``.
    """
    return ranking_in_words(fleet.as_frame(reported_standings(workspace, window, as_day(on))))


def reported_standings(workspace: Workspace, window: int, on: date) -> list[chain.Standing]:
    """The rows of ``reported_ranking``."""
    with workspace.database.reading() as connection:
        reported = rankings.read_ranking(connection, window, on)
    if not reported:
        raise ConfigError(f"no run had reported a {window}-day ranking{'' if on == date.max else f' by {on}'}")
    return reported


def rank_stored(
    workspace: Workspace,
    windows: Sequence[int] = fleet.WINDOWS,
    as_of: fleet.AsOf = None,
    group: Mapping[str, str] | None = None,
    pool: Pool | None = None,
    rulebook: kpi.Rulebook | None = None,
) -> chain.FleetResult:
    """A ranking for each window, from one reading of the days, by the rules in force or by another ``rulebook``.

    A run, which holds the lock, may lend its ``pool``.
    """
    figures, rulebook = stored_figures(workspace, windows, as_of, pool, rulebook)
    return fleet.rank_fleet(figures, windows, workspace.settings, rulebook, group)


def stored_figures(
    workspace: Workspace,
    windows: Sequence[int],
    as_of: fleet.AsOf,
    pool: Pool | None = None,
    rulebook: kpi.Rulebook | None = None,
) -> tuple[list[list[standings.PlantFigures]], kpi.Rulebook]:
    """Each plant's figures for each window, before they are compared; and the rules by which they were made."""
    with workspace.database.reading() as connection:
        rulebook = (rulebook or workspace.rules_in_force(connection)).limited_to(standings.KPIS)
        stored = [each for key, each in plants.read_plants(connection).items() if key in workspace.definitions]
        if not stored:
            raise ConfigError("there is nothing to rank yet: `sk-dss run` assesses the plants")
        to_rank = _plants_to_rank(workspace, stored, as_of)
        has_days = {each.plant.id for each in to_rank}
        figures = [[_without_days(workspace, each)] * len(windows) for each in stored if each.id not in has_days]
        if pool is None:
            for batch in workspace.progress(list(Pool().batches(to_rank))):
                figures += _figures(connection, rulebook, windows, batch)
    if pool is not None:
        judge = partial(_figures_in_worker, workspace.database.url, rulebook, windows)
        for share in pool.map(judge, pool.batches(to_rank)):
            figures += share
    return figures, rulebook


def _plants_to_rank(workspace: Workspace, stored: list[plants.StoredPlant], as_of: fleet.AsOf) -> list[_PlantToRank]:
    known = [
        (workspace.plants[each.id], each.summary) for each in stored if each.id in workspace.plants and each.summary
    ]
    days = fleet.ranking_days(known, as_of, workspace.today())
    priced_on = fleet.pricing_day(as_of, workspace.today())
    return [
        _PlantToRank(plant, workspace.permits[plant.permit], summary, day, is_active, priced_on)
        for (plant, summary), (day, is_active) in zip(known, days, strict=True)
    ]


def _without_days(workspace: Workspace, stored: plants.StoredPlant) -> standings.PlantFigures:
    if plant := workspace.plants.get(stored.id):
        return standings.PlantFigures(plant=stored.id, name=plant.name, reason=Message("no_records"))
    return standings.PlantFigures(plant=stored.id, name=stored.name or stored.id, reason=Message("wrong_definition"))


def _figures(
    connection: Connection, rulebook: kpi.Rulebook, windows: Sequence[int], to_rank: Sequence[_PlantToRank]
) -> list[list[standings.PlantFigures]]:
    figures, keys = [], [each.plant.id for each in to_rank]
    bills, suspects = items.read_bills(connection, keys), items.read_suspects(connection, keys)
    for each in to_rank:
        key, summary = each.plant.id, each.summary
        first = standings.needed_from(summary, bills[key], each.day, max(windows))
        graded = chain.GradedPlant(
            plant=each.plant,
            permit=each.permit,
            summary=summary,
            days=series.read_days(connection, key, first, each.day, standings.needed_columns(summary)),
            bills=bills[key],
            suspects=suspects[key],
            # The ranking needs the findings only to say why a plant has no energy data.
            findings=() if summary.last_energy_day else items.read_findings(connection, key)[key],
            records=stored_records(connection, each.plant) if standings.needs_records(summary, each.day) else None,
        )
        figures.append(standings.plant_figures(graded, rulebook, each.day, windows, each.is_active, each.priced_on))
    return figures


def _figures_in_worker(
    url: URL, rulebook: kpi.Rulebook, windows: Sequence[int], to_rank: Sequence[_PlantToRank]
) -> list[list[standings.PlantFigures]]:
    with reading_at(url) as connection:
        return _figures(connection, rulebook, windows, to_rank)
