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
_LONGEST_HEADER = 200
_POINT_NUMBER = re.compile(r"(?<![a-z])(inf|eff)[-_ ]?0\d\d?[a-z]?(?![a-z\d])", re.IGNORECASE)  # as in INF-001
_EXPLANATION = re.compile(r"[(\[](?:as [NP]|[^()\s\[\]]+(?:\s+[^()\s\[\]]+){2,})[)\]]", re.IGNORECASE)
_PLAIN_SIDES = re.compile(
    r"influent|inlet|zulauf|afluente|entrada|effluent|outlet|ablauf|efluente|salida|sortie|uscita"
)


@dataclass(frozen=True)
class Meaning:
    """The variable that a header names, and whether it does so by the glossary's own name.

    It ``lacks_side`` if it is taken for the influent's only because nothing says otherwise, as "COD" is.
    """

    variable: str
    exact: bool = False
    lacks_side: bool = False


@dataclass(frozen=True)
class _Vocabulary:
    roles: dict[str, frozenset[str]]
    ideas: dict[str, str]
    variables: dict[frozenset[str], list[str]]
    names: dict[str, str]
    registers: dict[str, str]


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
        {word: kind for kind, listed in tables["registers"].items() for word in words(listed)},
    )


def known_words() -> list[str]:
    """All the words of which a header can be made up."""
    return list(_vocabulary().ideas)


def role_headers(*roles: str) -> list[str]:
    """The usual headers of the columns with these roles."""
    return [header for role in roles for header in sorted(_vocabulary().roles[role])]


@lru_cache(maxsize=4096)
def roles(header: str) -> frozenset[str]:
    """The roles, such as ``date`` or ``parameter``, that a column with this ``header`` may have; often none."""
    bare = squeezed(re.sub(r"[(\[].*", "", split_unit(header)[0]))
    return frozenset(role for role, headers in _vocabulary().roles.items() if bare in headers)


def register_words() -> dict[str, str]:
    """The words in the names of a meter's registers, each as a ``tariff`` or as ``neutral``."""
    return _vocabulary().registers


@lru_cache(maxsize=4096)
def side(text: str) -> str:
    """``in`` or ``out`` if a sheet or a sampling point is named for the influent or the effluent, else nothing."""
    ideas = ideas_of(squeezed(re.sub(r"\d+", "", _POINT_NUMBER.sub(r"\1", text))))
    return next(iter(ideas)) if ideas and ideas < _SIDES else ""


def sides_mentioned(text: str) -> set[str]:
    """The sides that a title or a file's name speaks of, in words that can mean nothing else."""
    return {side(word) for word in _PLAIN_SIDES.findall(plain(text))}


@lru_cache(maxsize=4096)
def is_weather(header: str) -> bool:
    """Whether a header names wind or humidity."""
    return any(_vocabulary().ideas.get(word) == "weather" for word in re.split(r"[\W_]+", plain(header)))


@lru_cache(maxsize=4096)
def meaning(header: str, sheet_side: str = "", beside_weather: bool = False, unit: str | None = None) -> Meaning | None:
    """Find the variable that a header names.

    Parameters
    ----------
    header
        The header, with or without a unit.
    sheet_side
        ``"in"`` or ``"out"`` if the whole table is about the influent or the effluent.
    beside_weather
        Whether the table holds weather, so that a bare "Temperature" is the air's.
    unit
        The column's unit, if that stands elsewhere than in the header.

    Returns
    -------
    Meaning | None
        The variable, if every word of the header is known; otherwise None.
    """
    if len(header) > _LONGEST_HEADER:
        return None
    vocabulary, bare = _vocabulary(), split_unit(header)[0]
    for text in (header, bare):
        name = vocabulary.names.get(squeezed(text), re.sub(r"[\W_]+", "_", plain(text)).strip("_"))
        if glossary.lookup(name):
            return Meaning(name, exact=True)
    # Three words or more in brackets explain the header; fewer, as in "COD (filtered)", change its meaning.
    ideas = ideas_of(squeezed(_EXPLANATION.sub("", _POINT_NUMBER.sub(r"\1", bare))))
    if not ideas:
        return None
    if sheet_side and not ideas & _SIDES and ideas | {"in"} in vocabulary.variables:
        ideas |= {sheet_side}
    if beside_weather and ideas == {"temperature"}:
        ideas |= {"weather"}
    if ideas not in vocabulary.variables:
        return None
    lacks_side = not ideas & _SIDES and ideas | {"out"} in vocabulary.variables
    return Meaning(_by_unit(vocabulary.variables[ideas], unit or split_unit(header)[1]), lacks_side=lacks_side)


def _by_unit(names: list[str], unit: str | None) -> str:
    """Of variables with the same words, such as gas in m3 and in kWh, the first that the unit fits."""
    if len(names) == 1 or not unit:
        return names[0]
    return next((name for name in names if conversion(unit, glossary.VARIABLES[name])), names[0])


def ideas_of(text: str) -> frozenset[str] | None:
    """The ideas in the fewest known words that make up a text; None if it cannot be made up."""
    if len(text) > 80:
        return None
    known = _vocabulary().ideas
    best: dict[int, tuple[str, ...]] = {0: ()}
    for end in range(1, len(text) + 1):
        if ways := [(*ideas, known[text[start:end]]) for start, ideas in best.items() if text[start:end] in known]:
            best[end] = min(ways, key=len)
    return frozenset(best[len(text)]) - {"filler"} if len(text) in best else None
