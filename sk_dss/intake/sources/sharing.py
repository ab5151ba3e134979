"""Files and queries that hold several plants. Each is read once, and its rows are dealt out by their ``where``."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from sk_dss.config.sources import FileSource, ReadingOptions, Source
from sk_dss.findings import DataError
from sk_dss.intake.sources.content import Parts, RawParts
from sk_dss.intake.sources.deadline import Servers
from sk_dss.intake.tables.formats import about, grids_of
from sk_dss.intake.tables.selection import Selector
from sk_dss.serial import to_json

Obtained = tuple[str, RawParts]
"""A digest of what a source gave, and its files or rows by name."""


@dataclass(frozen=True)
class _Indexed:
    digest: str
    parts: list[tuple[str, list[Selector]]]


class SharedSources:
    """Holds a delivery that several of ``sources`` select from, until the last of them has had its rows.

    Without it, each plant would read the rows of all, and the work would grow with the square of their number. It
    lasts for one run, so it also holds what that run has learnt about the ``servers``.
    """

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.servers = Servers()
        self._waiting = Counter(_table_key(source) for source in sources if source.where)
        self._held: dict[str, tuple[date, _Indexed | DataError]] = {}

    def delivery(self, source: Source, since: date, obtain: Callable[[], Obtained]) -> tuple[str, Parts]:
        """What ``obtain`` gives for the days from ``since``; if others share it, cut down to this source's rows."""
        key = _table_key(source) if source.where else ""
        self._waiting[key] -= 1
        asked, held = self._held.pop(key, (date.max, None))
        if held is None and self._waiting[key] <= 0:
            return obtain()
        if held is None or since < asked:
            try:
                asked, held = since, _indexed(source, obtain())
            except DataError as error:
                asked, held = since, error
        if self._waiting[key] > 0:
            self._held[key] = asked, held
        if isinstance(held, DataError):
            raise held.of(held.doubts)
        return held.digest, [(name, [each.rows(source.where) for each in sheets]) for name, sheets in held.parts]


def same_cells(old: ReadingOptions, new: ReadingOptions) -> bool:
    """Whether two definitions take the same cells from a file, whatever they then make of them."""
    keys = ("sheet", "records", "encoding", "delimiter", "header_row", "decimal", "where")
    return all(getattr(old, key) == getattr(new, key) for key in keys)


def _table_key(source: Source) -> str:
    """What decides a source's cells and the columns by which it selects, leaving out which rows it wants."""
    own = {"forget", "where", "columns", "ignore"}
    if isinstance(source, FileSource):
        own.add("name")  # files bear their own names, while a download or a query's rows bear the source's
    return to_json([source.model_dump(mode="json", exclude=own), list(source.where)]).decode()


def _indexed(source: Source, delivery: Obtained) -> _Indexed:
    (digest, parts), indexed = delivery, []
    for name, content in parts:
        with about(name):
            indexed.append((name, [Selector(grid, list(source.where)) for grid in grids_of(content, source)]))
    return _Indexed(digest, indexed)
