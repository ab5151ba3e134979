"""What a header means, by the words in ``glossary.toml``."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from sk_dss import glossary
from sk_dss.config.base import read_toml
from sk_dss.glossary import plain
from sk_dss.intake.tables.units import conversion, split_unit

_SIDES = frozenset(("in", "out"))


@dataclass(frozen=True)
class Meaning:
    """The variable that a header names, and whether it does so by the glossary's own name."""

    variable: str
    exact: bool = False


@dataclass(frozen=True)
class _Vocabulary:
    roles: dict[str, frozenset[str]]
    ideas: dict[str, str]
    variables: dict[frozenset[str], list[str]]
    names: dict[str, str]


@lru_cache(maxsize=4096)
def squeezed(header: str) -> str:
    """The ``header`` without case, accents, spacing and punctuation: ``Flow (m³)`` gives ``flowm3``."""
    return re.sub(r"[\W_]+", "", plain(header))


@cache
def _vocabulary() -> _Vocabulary:
    tables = read_toml(Path(glossary.__file__).with_suffix(".toml"))

    def words(listed: str) -> list[str]:
        return "".join(listed.split()).split(",")

    variables: dict[frozenset[str], list[str]] = {}
    for name, ways in tables["variables"].items():
        for ideas in ways:
            variables.setdefault(frozenset(ideas.split()), []).append(name)
    return _Vocabulary(
        {role: frozenset(words(listed)) for role, listed in tables["roles"].items()},
        {word: idea for idea, listed in tables["words"].items() for word in words(listed)},
        variables,
        {squeezed(name): name for name in glossary.VARIABLES},
    )


def role_headers(*roles: str) -> list[str]:
    """The usual headers of the columns with these roles."""
    return [header for role in roles for header in sorted(_vocabulary().roles[role])]


@lru_cache(maxsize=4096)
def roles(header: str) -> frozenset[str]:
    """The roles, such as ``date`` or ``parameter``, that a column with this ``header`` may have; often none."""
    bare = squeezed(re.sub(r"[(\[].*", "", split_unit(header)[0]))
    return frozenset(role for role, headers in _vocabulary().roles.items() if bare in headers)


def side(text: str) -> str:
    """``in`` or ``out`` if a sheet or a sampling point is named for the influent or the effluent, else nothing."""
    ideas = _ideas(squeezed(re.sub(r"\d+", "", text)))
    return next(iter(ideas)) if ideas and ideas < _SIDES else ""


@lru_cache(maxsize=4096)
def is_weather(header: str) -> bool:
    """Whether a header names wind or humidity."""
    return any(_vocabulary().ideas.get(word) == "weather" for word in re.split(r"[\W_]+", plain(header)))


@lru_cache(maxsize=4096)
def meaning(header: str, sheet_side: str = "", beside_weather: bool = False) -> Meaning | None:
    """Find the variable that a header names.

    Parameters
    ----------
    header
        The header, with or without a unit.
    sheet_side
        ``"in"`` or ``"out"`` if the whole table is about the influent or the effluent.
    beside_weather
        Whether the table holds weather, so that a bare "Temperature" is the air's.

    Returns
    -------
    Meaning | None
        The variable, if every word of the header is known; otherwise None.
    """
    vocabulary, bare = _vocabulary(), split_unit(header)[0]
    for text in (header, bare):
        name = vocabulary.names.get(squeezed(text), re.sub(r"[\W_]+", "_", plain(text)).strip("_"))
        if glossary.lookup(name):
            return Meaning(name, exact=True)
    # Three words or more in brackets explain the header; fewer, as in "COD (filtered)", change its meaning.
    ideas = _ideas(squeezed(re.sub(r"\([^()\s]+(?:\s+[^()\s]+){2,}\)", "", bare)))
    if not ideas:
        return None
    if sheet_side and not ideas & _SIDES and ideas | {"in"} in vocabulary.variables:
        ideas |= {sheet_side}
    if beside_weather and ideas == {"temperature"}:
        ideas |= {"weather"}
    return Meaning(_by_unit(vocabulary.variables[ideas], header)) if ideas in vocabulary.variables else None


def _by_unit(names: list[str], header: str) -> str:
    """Of variables with the same words, such as gas in m3 and in kWh, the first that the header's unit fits."""
    if len(names) == 1 or not (unit := split_unit(header)[1]):
        return names[0]
    return next((name for name in names if conversion(unit, glossary.VARIABLES[name])), names[0])


def _ideas(text: str) -> frozenset[str] | None:
    """The ideas in the fewest known words that make up a text; None if it cannot be made up."""
    if len(text) > 80:
        return None
    known = _vocabulary().ideas
    best: dict[int, tuple[str, ...]] = {0: ()}
    for end in range(1, len(text) + 1):
        if ways := [(*ideas, known[text[start:end]]) for start, ideas in best.items() if text[start:end] in known]:
            best[end] = min(ways, key=len)
    return frozenset(best[len(text)]) - {"filler"} if len(text) in best else None
