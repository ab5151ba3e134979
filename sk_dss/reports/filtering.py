"""Filtering and sorting a ranking or the actions as a page does, so that the workbook has the same rows.

``static/pages.js`` follows the same rules, and the tests hold the two against each other.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from sk_dss.chain import Standing
from sk_dss.chain.actions import Action
from sk_dss.findings import Message
from sk_dss.glossary import plain
from sk_dss.reports.action_words import status_words
from sk_dss.reports.language import current_language, term
from sk_dss.reports.sentences import translated

_Row = TypeVar("_Row")

_SORTABLE = frozenset(Standing.__dataclass_fields__) - {"reason", "target_basis"}


def labels(row: Standing) -> str:
    """What the filter looks at, with a tab between: a plant's name, id, region, process, size class and grade."""
    own = [row.name, row.plant, row.region, row.process]
    return "\t".join(filter(None, [*own, term(row.size_class or ""), term(row.grade or "")]))


def action_labels(action: Action, standing: Standing) -> str:
    """Those of an action's plant, and its fault, first remedy, status and owner."""
    remedy = term(action.remedies[0].title) if action.remedies else None
    own = [fault_words(action), remedy, status_words(action.plan.status), action.plan.owner]
    return "\t".join(filter(None, [labels(standing), *own]))


def fault_words(action: Action) -> str:
    """An action's title in the current language."""
    return _title_words(action.title, current_language())


@lru_cache(maxsize=256)
def _title_words(title: Message, language: str) -> str:
    """A fleet's thousands of actions have a few titles between them. The ``language`` is there for the cache."""
    return translated(title)


@lru_cache(maxsize=100_000)
def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", plain(text)))


def matching(rows: Sequence[_Row], text: str, labels_of: Callable[[_Row], str]) -> list[_Row]:
    """The rows that a filter's text picks. Case, accents and punctuation do not count.

    If the text is a whole label, as "Region 1" is, it picks the rows with that label. Otherwise a row needs each of
    its words. A word that no row has may be the start of one, so that a name is found while it is being typed.
    """
    if not (wanted := _words(text)):
        return list(rows)
    labelled = [(row, list(map(_words, labels_of(row).split("\t")))) for row in rows]
    if exact := [row for row, own in labelled if wanted in own]:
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
    return _by_values(rows, [getattr(row, name) for row in rows], sort.startswith("-"))


def action_keys(action: Action, place: int) -> dict[str, object]:
    """What each column of the actions sorts by. Money and kWh do not compare, so worth goes by the list's ``place``."""
    worth, returns = action.worth or action.proved, action.proved or action.worth
    return {
        "name": action.name,
        "fault": fault_words(action),
        "since": action.loss.since,
        "worth": -place if worth else None,
        "kwh": worth.kwh.value if worth else None,
        "payback": returns.payback_years.value if returns and returns.payback_years else None,
    }


def actions_in_order(actions: Sequence[Action], sort: str) -> list[Action]:
    """The actions by one of ``action_keys``, as ``in_order`` sorts a ranking."""
    values = [action_keys(each, place).get(sort.removeprefix("-")) for place, each in enumerate(actions)]
    return _by_values(actions, values, sort.startswith("-"))


def sorted_by(rows: Sequence[_Row], sort: str, keys_of: Callable[[_Row], Mapping[str, object]]) -> list[_Row]:
    """Any rows by one of their keys, in the same way."""
    values = [keys_of(row).get(sort.removeprefix("-")) if sort else None for row in rows]
    return _by_values(rows, values, sort.startswith("-"))


def _by_values(rows: Sequence[_Row], values: Sequence[object], is_descending: bool) -> list[_Row]:
    pairs = list(zip(rows, values, strict=True))
    known = [(row, _natural(value)) for row, value in pairs if value is not None]
    known.sort(key=lambda pair: pair[1], reverse=is_descending)
    return [*(row for row, key in known), *(row for row, value in pairs if value is None)]


def _natural(value: object) -> tuple[object, ...]:
    if not isinstance(value, str):
        return (value,)
    parts = re.split(r"(\d{1,9})", plain(value))  # "Works 9" comes before "Works 10"
    return tuple(int(part) if position % 2 else part for position, part in enumerate(parts))
