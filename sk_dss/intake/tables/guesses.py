"""What a column may hold although its header is not recognised. A guess is shown to a person, and never acted on."""

import re
from difflib import get_close_matches

from sk_dss.glossary import VARIABLES, plain
from sk_dss.intake.tables.headers import ideas_of, known_words, meaning
from sk_dss.intake.tables.units import conversion, fits, split_unit

_PUMP = re.compile(r"(?<![a-z])(pumpe?|pomp[ae]?|bomba)(?![a-z])")
_PUMP_NUMBER = re.compile(r"(?:(?<![a-z])[a-z])?\d+(?:[._-]\d+)*")  # such as 3, p2 or 1.4
_LONG_WORD = re.compile(r"[a-z]{8,}")  # a shorter one is too easily like another
_LIKENESS = 0.9


def guessed_variable(header: str, unit: str | None) -> str | None:
    """The variable of a numbered pump's meter, or of a header that would be known but for a typing error."""
    words = plain(split_unit(header)[0])
    if _PUMP.search(words):
        return _pump_meter(words, unit)
    found = meaning(_LONG_WORD.sub(_respelled, words), unit=unit)
    if found is None or meaning(header) or found.variable not in VARIABLES:
        return None
    return found.variable if not unit or fits(unit, VARIABLES[found.variable]) else None


def _pump_meter(words: str, unit: str | None) -> str | None:
    """The unit tells flow from power, whatever else the header calls the column."""
    numbers = _PUMP_NUMBER.findall(words)
    if len(numbers) != 1 or not unit:
        return None
    pump = re.sub(r"\W", "_", numbers[0])
    for like, ending in (("flow_m3", "m3"), ("energy_kwh", "kwh")):
        if conversion(unit, VARIABLES[like]):
            return f"pump_{pump}_{ending}"
    return None


def _respelled(word: re.Match[str]) -> str:
    if ideas_of(word[0]) is not None:
        return word[0]
    return next(iter(get_close_matches(word[0], known_words(), 1, _LIKENESS)), word[0])
