"""How much input is read. Anything larger is refused before it is worked on."""

from sk_dss.findings import DataError

FILE_BYTES = 1_000_000_000
"""All the files of one source together, or one download."""
WORKBOOK_BYTES = 300_000_000
"""A workbook once unpacked, or a JSON document."""
ROWS = 10_000_000
COLUMNS = 2_000
CELLS = 100_000_000
EMPTY_CELLS = 2_000_000
"""Of a sheet or a JSON document that is nearly all blank, as a stray cell far from the table makes it."""
METER_READINGS = 2_000_000
"""In a NEM12 file."""
DAILY_VALUES = 10_000_000
"""A source's columns times the days from its first to its last."""
YEARS = 60
"""From a source's first day to its last."""


def check(amount: int, limit: int, what: str) -> None:
    """Refuse an ``amount`` of ``what`` above its limit."""
    if amount > limit:
        raise DataError(f"has more than {limit:,} {what}, which is the limit; split it, or export less")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check(rows, ROWS, "rows")
    check(columns, COLUMNS, "columns")
    check(rows * columns, CELLS, "cells")


def check_days(days: int, columns: int) -> None:
    """Refuse records that would take too much memory with a value for every day in every column."""
    if days * columns > DAILY_VALUES:
        raise DataError(
            f"has {columns:,} columns or parameters over {days:,} days, and the limit is {DAILY_VALUES:,} daily "
            "values; export fewer of them"
        )
