"""A column's cells as they stand in a file, and the numbers that are written in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.findings import DataError, Hint, Message
from sk_dss.intake.tables.number_words import WrittenNumber, parse_number
from sk_dss.intake.tables.units import expression

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MISSING = (
    *("", "?", "-", "--", "---", "–", "—", ".", "NA", "N/A", "n/a", "n.a.", "NaN", "nan", "NaT", "NULL", "null"),
    *("None", "ND", "n.d.", "k.A.", "n.b.", "n.v.t.", "s/d", "missing", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!"),
    *("Bad", "Bad Input", "No Data", "I/O Timeout", "Comm Fail", "Shutdown"),
)
"""What stands for no value, in any case of letters."""

PERHAPS_UNDETECTED = frozenset(("nd", "n.d."))
"""Those of them by which some laboratories mean "not detected"."""

NOTHING_FOUND = (
    *("absent", "absence", "negative", "not detected", "undetected", "bdl", "<LOD", "<LOQ", "<DL"),
    *("ausente", "ausencia", "negativo", "no detectado", "no detectable", "<LD", "<LC", "<LDM", "<LCM"),
)
SOMETHING_FOUND = (
    *("present", "presence", "positive", "detected", "TNTC", "too numerous to count"),
    *("presente", "presencia", "positivo", "detectado", "incontable", "DNPC", "MNPC"),
)
"""Results that laboratories give in words."""

_MISSING = frozenset(word.casefold() for word in MISSING)
_NO_READING = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999, -32767, -32768)  # as loggers write it
LOWEST_USUAL = -500
_END_OF_DAY = (date(1900, 1, 1), date(1904, 1, 2))  # how a spreadsheet keeps the time 24:00


@dataclass(frozen=True)
class Cells:
    """One column. A cell is a number, or the word that its code points to; code -1 with NaN is a blank."""

    numbers: Floats
    codes: NDArray[np.int32]
    words: Sequence[str] = ()

    @classmethod
    def of(cls, values: NDArray[Any], *, text: bool = False) -> Self:
        """Cells from an array of numbers or of any objects; with ``text``, numbers become words too."""
        if values.dtype.kind in "iuf" and not text:
            return cls(np.asarray(values, float), np.broadcast_to(np.int32(-1), len(values)))
        codes, uniques = pd.factorize(values.astype(object, copy=False))
        if pd.api.types.infer_dtype(uniques) == "string":
            return cls(np.broadcast_to(np.nan, len(codes)), codes.astype(np.int32), uniques.tolist())
        numbers = np.array([float(item) if is_number(item) and not text else np.nan for item in uniques] + [np.nan])
        codes, numbers = codes.astype(np.int32), numbers[codes]
        words = [as_word(item) if text or not is_number(item) else "" for item in uniques]
        return cls(numbers, np.where(np.isnan(numbers), codes, np.int32(-1)), words)

    @classmethod
    def joined(cls, columns: Sequence[Self]) -> Self:
        """Several columns, one below the other."""
        if not any(cells.words for cells in columns):
            return cls.of(np.concatenate([cells.numbers for cells in columns]))
        return cls.of(np.concatenate([cells.objects() for cells in columns]))

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Mask | NDArray[np.intp]) -> Self:
        """The cells of these rows, and only their words."""
        if not self.words:
            return self.of(self.numbers[rows])
        codes = self.codes[rows]
        used = np.zeros(len(self.words) + 1, bool)
        used[codes] = True
        used[-1] = False
        renumbered = np.where(used, np.cumsum(used) - 1, -1).astype(np.int32)
        return type(self)(self.numbers[rows], renumbered[codes], [self.words[i] for i in np.flatnonzero(used).tolist()])

    def spread(self, by_word: Sequence[Any], otherwise: Any, dtype: Any = None) -> NDArray[Any]:
        """An entry for each word as an entry for each cell, with ``otherwise`` for the cells that hold no word."""
        return np.array([*by_word, otherwise], dtype)[self.codes]

    def filled(self) -> Mask:
        """The cells that are not blank."""
        filled: Mask = ~np.isnan(self.numbers) | self.spread([bool(word.strip()) for word in self.words], False)
        return filled

    def strings(self, decimal: str = ".") -> NDArray[np.object_]:
        """Every cell as text without outer spaces; a blank is the empty string."""
        strings = self.spread([word.strip() for word in self.words], "", object)
        numeric = ~np.isnan(self.numbers)
        strings[numeric] = [as_word(number).replace(".", decimal) for number in self.numbers[numeric].tolist()]
        return strings

    def objects(self) -> NDArray[np.object_]:
        """Every cell as its word or its number, from which ``of`` makes the same cells."""
        return np.where(self.codes < 0, self.numbers, self.spread(self.words, None, object))


@dataclass(frozen=True)
class Numbers:
    """A column as numbers. ``below`` and ``above`` mark limits such as ``<5``; ``unread`` marks other text."""

    values: Floats
    below: Mask | None = None
    above: Mask | None = None
    unread: Mask | None = None
    unit: str | None = None


def is_number(cell: object) -> bool:
    """Whether a cell is a number already, and needs no reading."""
    return isinstance(cell, float | int | Decimal | np.number) and not isinstance(cell, bool)


def is_missing(word: str) -> bool:
    """Whether a cell's text, ``word``, stands for no value, as a blank, ``n/a`` and ``#DIV/0!`` do."""
    return word.strip().casefold() in _MISSING


def is_loggers_code(word: str) -> bool:
    """Whether a cell's text, ``word``, is a number such as -9999, which a logger writes when it has no reading."""
    number = parse_number(word)
    return number is not None and (number.point in _NO_READING or number.comma in _NO_READING)


def as_word(cell: object) -> str:
    """A cell as its spreadsheet would show it."""
    if cell is None or cell is pd.NaT or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if type(cell) is date and cell in _END_OF_DAY:
        return "24:00:00"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def as_words(row: Iterable[object]) -> list[str]:
    """A row's cells as text, with single spaces."""
    return [" ".join(as_word(cell).split()) for cell in row]


def is_text(cells: Cells, sample: int = 200) -> bool:
    """Whether a column holds more words than numbers, judged on cells spread evenly over those that are filled."""
    if not cells.words:
        return False
    codes = cells.codes[cells.codes >= 0]
    words = [cells.words[code] for code in codes[:: len(codes) // sample + 1]]
    share = sum(not is_missing(word) and parse_number(word) is None for word in words) / max(len(words), 1)
    missing = sum(map(is_missing, words)) / max(len(words), 1)
    return bool(share * len(codes) > (1 - share - missing) * len(codes) + np.count_nonzero(~np.isnan(cells.numbers)))


def read_numbers(cells: Cells, mark: str | None, header: str) -> Numbers:
    """Read a column of numbers.

    Parameters
    ----------
    cells
        The column.
    mark
        The table's decimal mark, if it is known. One that the column itself proves outranks it.
    header
        What an error calls the column.

    Returns
    -------
    Numbers
        The numbers, in the unit in which they are written, with NaN for blanks and for other text.

    Raises
    ------
    DataError
        The cells have several units, or nothing shows what a number such as ``1,234`` means.
    """
    numbers = numbers_or_problem(cells, mark, header)
    if isinstance(numbers, Message):
        raise error_for(numbers)
    return numbers


def error_for(problem: Message) -> DataError:
    """The error for a problem that ``numbers_or_problem`` has found."""
    in_doubt = problem.code == "column_decimal_in_doubt"
    return DataError(str(problem), Hint("[[source]]", "decimal", '"."', alternatives=('","',)) if in_doubt else None)


def numbers_or_problem(cells: Cells, mark: str | None, header: str) -> Numbers | Message:
    """As ``read_numbers``, for a column that may never be used: a problem is returned, and not raised."""
    if not cells.words:
        if (false := _no_readings(cells.numbers)).any():
            return Numbers(np.where(false, np.nan, cells.numbers), unread=false)
        return Numbers(cells.numbers)
    written = [parse_number(word) for word in cells.words]
    proven = {number.mark for number in written if number} - {None}
    if len(proven) == 1:
        mark = proven.pop()
    units = {expression(number.unit): number.unit for number in written if number and number.unit}
    if len(units) > 1:
        return Message("column_mixes_units", {"column": header, "units": sorted(units.values())})
    if not mark and (doubt := _decimal_in_doubt(cells.words, written, header)):
        return doubt
    return _as_numbers(cells, written, mark, next(iter(units.values()), None))


def _no_readings(values: Floats) -> Mask:
    """The infinite values, and codes such as -9999 in a column whose true values are nowhere near them."""
    false: Mask = np.isinf(values)
    if (low := values < LOWEST_USUAL).any() and np.isin(values[low & ~false], _NO_READING).all():
        return false | low
    return false


def _decimal_in_doubt(words: Sequence[str], written: Sequence[WrittenNumber | None], header: str) -> Message | None:
    """The problem with the first word whose value depends on the decimal mark."""
    for word, number in zip(words, written, strict=True):
        if number and not number.mark and number.point != number.comma:
            return Message(
                "column_decimal_in_doubt",
                {"column": header, "example": word.strip(), "with_point": number.point, "with_comma": number.comma},
            )
    return None


def _as_numbers(cells: Cells, written: Sequence[WrittenNumber | None], mark: str | None, unit: str | None) -> Numbers:
    """A column's numbers, given the one that is ``written`` in each of its words."""

    def with_limit(*signs: str) -> Mask | None:
        by_word = [number is not None and number.limit in signs for number in written]
        return cells.spread(by_word, False) if any(by_word) else None

    by_word = [number.value(mark) if number else np.nan for number in written]
    values = np.where(cells.codes < 0, cells.numbers, cells.spread(by_word, np.nan))
    other_text = [not number and not is_missing(word) for word, number in zip(cells.words, written, strict=True)]
    unread = _no_readings(values) | cells.spread(other_text, False)
    return Numbers(
        np.where(unread, np.nan, values),
        below=with_limit("<", "≤"),
        above=with_limit(">", "≥"),
        unread=unread if unread.any() else None,
        unit=unit,
    )
