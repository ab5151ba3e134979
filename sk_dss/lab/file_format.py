"""How to read a file that is ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sk_dss.config.sources import DateOrder, Reference
from sk_dss.intake import Table, read_table


@dataclass(frozen=True)
class FileFormat:
    """The arguments of ``intake.read_table``. What is left as None is worked out from the file."""

    sheet: Reference | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None

    def read(self, path: Path, text: Sequence[Reference] = ()) -> Table:
        """The table in a file. The columns that ``text`` names, by header or by position from 1, stay text."""
        return read_table(
            path,
            text=text,
            sheet=self.sheet,
            decimal=self.decimal,
            date_order=self.date_order,
            encoding=self.encoding,
            delimiter=self.delimiter,
            header_row=self.header_row,
        )


DETECT_FORMAT = FileFormat()
