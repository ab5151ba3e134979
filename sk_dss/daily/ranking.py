"""A run's steps that concern the whole fleet: its quartiles, its rankings, and each plant's gap to the benchmark."""

from collections.abc import Sequence

from sk_dss import ranking
from sk_dss.chain import Standing
from sk_dss.chain.actions import gap_of
from sk_dss.chain.fleet import YEAR
from sk_dss.ranking.peers import POOLED_SOURCE
from sk_dss.store import Connection, actions, plants, rankings
from sk_dss.workers.pool import Pool
from sk_dss.workspace import league
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.pages import Rankings


def freeze_fleet_benchmark(workspace: Workspace, pool: Pool, run: int, retrain: bool) -> bool:
    """Freeze the fleet's quartiles if that is due, and say whether they moved.

    It is due when there first are enough plants, at a retraining, and after a plant's past has been corrected or
    the peers have changed. Quartiles that rest on peers lapse if too few plants are left without those.
    """
    if workspace.settings.benchmarks != "fleet":
        return False
    with workspace.database.reading() as connection:
        frozen = rankings.read_fleet_benchmark(connection)
        is_outdated = rankings.is_fleet_benchmark_outdated(connection)
    if frozen and not retrain and not is_outdated:
        return False
    by_published = league.rank_stored(workspace, [YEAR], pool=pool, rulebook=workspace.rulebook)
    peers = league.stored_peers(workspace, workspace.rulebook)
    benchmark = ranking.fleet_benchmark(by_published.rankings[YEAR], peers)
    if benchmark is None and not (frozen and frozen.source == POOLED_SOURCE):
        return False
    with workspace.database.writing() as connection:
        rankings.write_fleet_benchmark(connection, run, benchmark)
    return benchmark != frozen


def report_rankings(workspace: Workspace, pool: Pool, run: int) -> Rankings:
    """Rank the plants from their stored days, and store the rankings and the gaps as those of the ``run``."""
    ranked = Rankings.of(league.rank_stored(workspace, pool=pool))
    with workspace.database.writing() as connection:
        for window, standings in ranked.standings.items():
            rankings.write_ranking(connection, run, window, list(standings))
        for batch in Pool().batches(ranked.standings[YEAR]):
            actions.write_gaps(connection, _gaps(connection, batch))
    return ranked


def _gaps(connection: Connection, standings: Sequence[Standing]) -> dict[str, actions.Found]:
    """Each assessed plant's use above the benchmark that no fault explains."""
    by_id = {standing.plant: standing for standing in standings if standing.plant}
    tracked, gaps = actions.read_losses(connection, list(by_id)), dict[str, actions.Found]()
    for plant, stored in plants.read_plants(connection, list(by_id)).items():
        if stored.summary:
            gap = gap_of(by_id[plant], stored.summary, tracked[plant])
            gaps[plant] = [gap] if gap else [], stored.summary.last_day
    return gaps
