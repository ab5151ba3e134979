"""What a reader has chosen to see: a day, and the plants that a filter picks, in an order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from sk_dss.chain import Standing
from sk_dss.chain.actions import Action
from sk_dss.chain.fleet import WINDOWS, YEAR, FleetResult, as_frame
from sk_dss.reports.filtering import action_labels, actions_in_order, in_order, labels, matching
from sk_dss.reports.views import PlantFacts
from sk_dss.store import plants, rankings
from sk_dss.workspace import league, pages
from sk_dss.workspace.access import Access
from sk_dss.workspace.folder import Workspace


@dataclass(frozen=True)
class Selection:
    """A past day to look ``on``, a ``filter``'s text, and the column to ``sort`` by, with "-" for downwards.

    The page of actions has a filter and an order of its own.
    """

    on: date | None = None
    filter: str = ""
    sort: str = ""
    action_filter: str = ""
    action_sort: str = ""

    def of(self, ranked: pages.Rankings, access: Access) -> dict[int, list[Standing]]:
        """By window, the rows of the rankings that the reader may see and has picked, in the order chosen."""
        standings = {window: access.standings(rows) for window, rows in ranked.standings.items()}
        if self.filter.strip():
            year = matching([row for row in standings[YEAR] if row.rank], self.filter, labels)
            picked = {row.plant for row in year if row.plant}
            standings = {window: [row for row in rows if row.plant in picked] for window, rows in standings.items()}
            standings[YEAR] = year
        return {window: in_order(rows, self.sort) for window, rows in standings.items()}

    def of_actions(self, actions: Sequence[Action], facts: Mapping[str, PlantFacts]) -> list[Action]:
        """The actions that the reader has picked, in the order chosen. ``facts`` has their plants."""
        in_order_chosen = actions_in_order(actions, self.action_sort)
        return matching(in_order_chosen, self.action_filter, lambda each: action_labels(each, facts[each.plant].year))


EVERYTHING_TODAY = Selection()


def reported_on(workspace: Workspace, on: date | None) -> pages.Rankings | None:
    """The latest reported rankings, or those of a past day that had a run; None if they name a plant that is gone."""
    with workspace.database.reading() as connection:
        if on is None:
            reported = pages.reported_rankings(connection, workspace.today())
        elif rankings.was_reported_on(connection, on):
            reported = _of_rows({window: rankings.read_ranking(connection, window, on) for window in WINDOWS})
        else:
            return None
    return reported if all(row.plant in workspace.definitions for row in reported.standings[YEAR]) else None


def rankings_on(workspace: Workspace, on: date | None = None) -> pages.Rankings:
    """The rankings that ``reported_on`` gives, or else those worked out from today's records."""
    if reported := reported_on(workspace, on):
        return reported
    with workspace.database.reading() as connection:
        if workspace.definitions.keys().isdisjoint(plants.read_plants(connection)):
            return _of_rows({window: [] for window in WINDOWS})
    return pages.Rankings.of(league.rank_stored(workspace, as_of=on))


def _of_rows(standings: dict[int, list[Standing]]) -> pages.Rankings:
    return pages.Rankings(FleetResult({window: as_frame(rows) for window, rows in standings.items()}), standings, {})


def first_day(workspace: Workspace, access: Access, plant: str | None = None) -> date | None:
    """The day on which the records begin: those of one ``plant``, or of any that the reader may see."""
    with workspace.database.reading() as connection:
        stored = plants.read_plants(connection, plant).values()
    own = (each.summary for each in stored if access.sees(each.id) and each.id in workspace.definitions)
    return min((summary.first_day for summary in own if summary), default=None)
