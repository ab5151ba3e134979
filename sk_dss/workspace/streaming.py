"""The stored days or months as text, piece by piece, so that a fleet of any size takes little memory."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from sk_dss.progress import Progress
from sk_dss.reports.delimited import csv_header, csv_rows
from sk_dss.reports.tables import as_records, as_text
from sk_dss.reports.terminal import BRIEF_COLUMNS, brief_results
from sk_dss.serial import to_json
from sk_dss.store import URL, shown
from sk_dss.store.database import reading_at
from sk_dss.store.series import Series
from sk_dss.workers.pool import local_pool, workers_worth_starting
from sk_dss.workspace.folder import Workspace

_PIECE_ROWS = 3_000
_PIECE_S = 0.15  # about how long a piece takes


@dataclass(frozen=True)
class _Request:
    url: URL
    table: Series
    span: tuple[date, date]
    names: Sequence[str]
    style: str

    def piece(self, chosen: Sequence[str]) -> bytes:
        """The rows of some plants: as CSV with no header, as JSON with no brackets, or as a whole table."""
        with reading_at(self.url) as connection:
            columns = shown.read_columns(connection, self.table, chosen, self.span, self.names)
        if self.style == "csv":
            return csv_rows(list(columns.values()))
        table = shown.as_table(self.table, columns)
        if self.style == "json":
            return to_json(as_records(table))[1:-1]
        return as_text(brief_results(table), "table").encode()


def series_text(
    workspace: Workspace,
    table: Series,
    only: Sequence[str],
    span: tuple[date, date],
    style: str,
    workers: int = 1,
    progress: Progress = iter,
) -> Generator[bytes, None, None]:
    """``daily`` or ``monthly`` in UTF-8. In the style "table", a long one repeats its header, between plants.

    ``progress`` wraps the list of the pieces to make, as a progress bar does.
    """
    chosen = workspace.chosen(only)
    with workspace.database.reading() as connection:
        names = shown.stored_names(connection, table, chosen)
        stored = shown.stored_periods(connection, table, chosen, span)
    groups = list(_grouped({plant: len(periods) for plant, periods in stored.items()}))
    workspace.database.close()  # before forking
    wanted = [name for name in names if style != "table" or name in BRIEF_COLUMNS]
    joints = {"csv": (csv_header(names), b"", b""), "json": (b"[", b",", b"]\n"), "table": (b"", b"\n", b"")}
    opening, between, closing = joints[style]
    with local_pool(workers_worth_starting(workers, len(groups) * _PIECE_S), [__name__]) as pool:
        pieces = pool.map(_Request(workspace.database.url, table, span, wanted, style).piece, progress(groups or [[]]))
        yield opening
        for number, piece in enumerate(filter(None, pieces)):
            yield between if number else b""
            yield piece
    yield closing


def _grouped(rows: dict[str, int]) -> Iterator[list[str]]:
    """The plants that have rows, in groups of about a piece's size."""
    group, total = [], 0
    for plant in filter(rows.get, rows):
        group.append(plant)
        if (total := total + rows[plant]) >= _PIECE_ROWS:
            yield group
            group, total = [], 0
    if group:
        yield group
