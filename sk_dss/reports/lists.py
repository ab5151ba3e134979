"""The fleet's lists, which may be too long for a page: the ranking, the unranked, the actions and what needs attention.

A page holds a short list whole, and of a long one the first rows. The rest is in a script under ``lists/``, which
``static/pages.js`` loads when the reader searches, sorts or turns the page. A page on a disk can load nothing else.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from sk_dss.chain import Standing
from sk_dss.chain.actions import Action
from sk_dss.chain.attention import Line
from sk_dss.reports import filtering
from sk_dss.reports.attention import kind_words
from sk_dss.reports.language import _
from sk_dss.reports.rendering import macro
from sk_dss.reports.views import FleetView, PlantFacts, Visit, plant_link
from sk_dss.serial import to_json

T = TypeVar("T")

PAGE_ROWS = 50
MOST_IN_PAGE = 200
MOST_AT_ONCE = 1000
"""Of a longer list, a server sends only the rows that are shown."""

_SORTED_BY = ("rank", "name", "score", "energy_kwh_per_pe_year", "benchmark_good", "pe", "saving_kwh_per_year")


class Row(NamedTuple):
    """The ``words`` that the filter looks at, the ``keys`` that each column sorts by, and the ``cells`` as HTML.

    A row that ``is_own`` shows on the first page wherever it stands.
    """

    words: str
    keys: dict[str, object]
    cells: str
    is_own: bool


@dataclass(frozen=True)
class Choice:
    """A filter's text, a column to sort by with "-" for downwards, and a page counted from 1."""

    filter: str = ""
    sort: str = ""
    page: int = 1


@dataclass(frozen=True)
class LongList(Generic[T]):
    """The ``items`` of one table. The macro of its ``name`` in ``rows.html`` gives an item's cells."""

    name: str
    fleet: FleetView
    visit: Visit | None
    items: Sequence[T]
    labels: Callable[[T], str]
    keys: Callable[[T], dict[str, object]]
    is_own: Callable[[T], bool] = lambda item: False

    @property
    def is_cut(self) -> bool:
        """Whether the page holds only its first rows."""
        return len(self.items) > MOST_IN_PAGE

    @property
    def is_paged_by_server(self) -> bool:
        return self.visit is not None and len(self.items) > MOST_AT_ONCE

    def rows_in_page(self) -> list[Row]:
        return list(map(self._row, self._page(self.items, 1) if self.is_cut else self.items))

    def script(self, choice: Choice | None = None) -> bytes:
        """The script with all rows or, from a server that does the paging, with those of the reader's ``choice``."""
        found = shown = self.items
        if choice and self.is_paged_by_server:
            found = filtering.matching(self.items, choice.filter, self.labels)
            shown = self._page(filtering.sorted_by(found, choice.sort, self.keys), choice.page)
        rows = (to_json(tuple(self._row(item))) for item in shown)
        return b"document.currentScript.list = {found: %d, rows: [\n%b\n]};\n" % (len(found), b",\n".join(rows))

    def _page(self, items: Sequence[T], page: int) -> list[T]:
        start = max(min(page - 1, (len(items) - 1) // PAGE_ROWS), 0) * PAGE_ROWS
        own = filter(self.is_own, items[PAGE_ROWS:]) if start == 0 else ()
        return [*items[start : start + PAGE_ROWS], *own]

    def _row(self, item: T) -> Row:
        return Row(self.labels(item), self.keys(item), self._cells(item), self.is_own(item))

    @cached_property
    def _cells(self) -> Callable[[T], str]:
        query = self.visit.query if self.visit else ""
        return macro(
            "rows.html", self.name, fleet=self.fleet, currency=self.fleet.currency, link=plant_link, query=query
        )


def league(fleet: FleetView, visit: Visit | None) -> LongList[Standing]:
    """The ranked plants. Among those that are closed to the reader, a few own ones always show."""
    are_few = len(fleet.plants) <= MOST_IN_PAGE and any(row.plant is None for row in fleet.ranked)

    def keys(row: Standing) -> dict[str, object]:
        own = {name: getattr(row, name) for name in (*_SORTED_BY, "compliance", "coverage")}
        if plant := fleet.plants.get(row.plant or ""):
            own |= {"moved": plant.moved or 0, "month_rank": plant.month.rank}
            own |= {"peers_better": plant.among_peers.better} if plant.among_peers else {}
        return own

    return LongList(
        "league", fleet, visit, fleet.ranked, filtering.labels, keys, lambda row: are_few and bool(row.plant)
    )


def left_out(fleet: FleetView, visit: Visit | None) -> LongList[PlantFacts]:
    """The plants that have no rank, or that are silent while the others are not."""
    plants = [each for each in fleet.plants.values() if not each.year.rank or (each.silent and not fleet.is_old)]

    def keys(plant: PlantFacts) -> dict[str, object]:
        reason = plant.year.reason and plant.year.reason.code
        return {"name": plant.name, "reason": reason, "last_day": plant.last_day, "last_score": plant.year.last_score}

    return LongList("left_out", fleet, visit, plants, _plant_labels, keys)


def actions(fleet: FleetView, visit: Visit | None) -> LongList[tuple[int, Action]]:
    """What to do, each with its place by value."""
    return LongList(
        "actions",
        fleet,
        visit,
        list(enumerate(fleet.actions)),
        lambda placed: filtering.action_labels(placed[1], fleet.plants[placed[1].plant].year),
        lambda placed: filtering.action_keys(placed[1], placed[0]),
    )


def attention(fleet: FleetView, visit: Visit | None) -> LongList[Line]:
    """What needs a person."""

    def labels(line: Line) -> str:
        own = [_plant_labels(fleet.plants[line.plant]), kind_words(line.kind), _("URGENT") if line.is_urgent else None]
        return "\t".join(filter(None, own))

    def keys(line: Line) -> dict[str, object]:
        return {"name": fleet.plants[line.plant].name, "kind": kind_words(line.kind), "since": line.since}

    return LongList("attention", fleet, visit, fleet.attention, labels, keys)


def _plant_labels(plant: PlantFacts) -> str:
    region = plant.definition.region if plant.definition else None
    return "\t".join(filter(None, [plant.name, plant.id, region]))


LISTS: dict[str, Callable[[FleetView, Visit | None], LongList[Any]]] = {
    each.__name__: each for each in (league, left_out, actions, attention)
}
"""By the name of their scripts."""
