"""What one cell's text can mean as a number."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import isnan
from typing import NamedTuple

import numpy as np

from sk_dss.intake.tables.units import NARROW, expression

_NUMBER = re.compile(
    r"""'?(?P<limit>[<>≤≥])?=?\s*(?P<sign>[-+−–])?\s*
    (?P<body>\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d*)?|[\d.,]*\d[.,]?)(?P<power>[eE][-+]?\d{1,3})?
    \s*(?P<unit>[^\d\s*.,:/-][^*]{0,11})?\**""",
    re.VERBOSE,
)
# As accounts write it: (1.23) or 1.23-. But (1) marks a footnote, and 12,- is a round 12.
_NEGATIVE = re.compile(r"\((?!\d\))\s*([\d.,][\d.,\s'’]*)\)|([\d.,][\d.,\s'’]*)(?<=\d)[-−]")
_GROUPED = r"[1-9]\d{{0,2}}(?:[{0}]\d{{2,3}})*[{0}]\d{{3}}"
_WRITTEN_WITH = {mark: re.compile(rf"(?:\d*|{_GROUPED.format(group)})(?:[{mark}]\d*)?") for mark, group in (".,", ",.")}


class WrittenNumber(NamedTuple):
    """A number in text: its value if the decimal mark is a point and if it is a comma, NaN where it cannot be."""

    point: float
    comma: float
    limit: str | None
    unit: str | None

    @property
    def mark(self) -> str | None:
        """The decimal mark that this way of writing proves."""
        if isnan(self.comma):
            return "."
        return "," if isnan(self.point) else None

    def value(self, mark: str | None) -> float:
        """The number under the decimal mark that it proves itself, or else under the given one."""
        return self.comma if (self.mark or mark) == "," else self.point


@lru_cache(maxsize=4096)
def parse_number(word: str) -> WrittenNumber | None:
    """Read one number from text.

    Parameters
    ----------
    word
        Such as ``1.234,5``, ``< 5``, ``(1.5)`` or ``12 mg/L``.

    Returns
    -------
    WrittenNumber | None
        Its value under either decimal mark, its sign of a limit and its unit; None if the word is no number.
    """
    if len(word) >= 60:
        return None
    word = word.strip().translate(NARROW)
    negative = _NEGATIVE.fullmatch(word)
    match = _NUMBER.fullmatch(f"-{negative[1] or negative[2]}" if negative else word)
    if not match or (match["unit"] and not expression(match["unit"])):
        return None
    body = re.sub(r"[\s'’]", "", match["body"])
    sign = "-" if match["sign"] not in (None, "+") else ""
    point, comma = (
        float(sign + body.replace(group, "").replace(mark, ".") + (match["power"] or ""))
        if _WRITTEN_WITH[mark].fullmatch(body) and not (group in body and (match["power"] or body != match["body"]))
        else np.nan
        for mark, group in (".,", ",.")
    )
    return None if isnan(point) and isnan(comma) else WrittenNumber(point, comma, match["limit"], match["unit"])


def proven_marks(words: Iterable[str]) -> set[str]:
    """The decimal marks that any of these words proves."""
    return {mark for word in words if (number := parse_number(word)) and (mark := number.mark)}
