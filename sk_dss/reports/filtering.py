"""Filtering and sorting a ranking as its table on a page does, so that the workbook has the rows that the reader sees.

``static/pages.js`` follows the same rules, and the tests hold the two against each other.
"""

import re
from collections.abc import Sequence

from sk_dss.chain import Standing
from sk_dss.glossary import plain
from sk_dss.reports.language import term

_SORTABLE = frozenset(Standing.__dataclass_fields__) - {"reason", "target_basis"}


def labels(row: Standing) -> str:
    """What the filter looks at, with a tab between: a plant's name, id, region, process, size class and grade."""
    own = [row.name, row.plant, row.region, row.process]
    return "\t".join(filter(None, [*own, term(row.size_class or ""), term(row.grade or "")]))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", plain(text))


def matching(rows: Sequence[Standing], text: str) -> list[Standing]:
    """The rows that a filter's text picks. Case, accents and punctuation do not count.

    If the text is a whole label, as "Region 1" is, it picks the rows with that label. Otherwise a row needs each of
    its words. A word that no row has may be the start of one, so that a name is found while it is being typed.
    """
    wanted, labelled = _words(text), [(row, list(map(_words, labels(row).split("\t")))) for row in rows]
    if wanted and (exact := [row for row, own in labelled if wanted in own]):
        return exact
    found = [(row, {word for label in own for word in label}) for row, own in labelled]
    known = set().union(*(own for row, own in found))
    for word in wanted:
        is_whole = word in known
        found = [(row, own) for row, own in found if (word in own if is_whole else _starts_any(word, own))]
    return [row for row, own in found]


def _starts_any(start: str, words: set[str]) -> bool:
    return any(word.startswith(start) for word in words)


def in_order(rows: Sequence[Standing], sort: str) -> list[Standing]:
    """The rows by a column such as "pe", or from the largest down for "-pe". Those without a value come last."""
    if (name := sort.removeprefix("-")) not in _SORTABLE:
        return list(rows)

    def key(row: Standing) -> tuple[object, ...]:
        if not isinstance(value := getattr(row, name), str):
            return (value,)
        parts = re.split(r"(\d{1,9})", plain(value))  # "Works 9" comes before "Works 10"
        return tuple(int(part) if position % 2 else part for position, part in enumerate(parts))

    known = sorted((row for row in rows if getattr(row, name) is not None), key=key, reverse=sort.startswith("-"))
    return [*known, *(row for row in rows if getattr(row, name) is None)]
