"""The reader's language: its texts, and its way to write numbers and dates.

The English text stands in the code, marked with ``_`` or ``ngettext``, and ``locales/<language>.po`` has its
translation. English reads no file and does not import Babel.
"""

import gettext
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache, lru_cache
from numbers import Integral, Real
from pathlib import Path

LOCALES = Path(__file__).parent / "locales"
TERM = "term"
"""The gettext context of the words that are shipped as data, such as a variable's label."""

ANY_ID = "<id>"
"""Stands for the id of a pump or a sub-meter in a shipped word."""

_WITH_ID = re.compile(r"(?P<before>Pump |.* of pump |.* of sub-meter )(?P<id>[^:]+)(?P<after>.*)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_language = ContextVar("language", default="en")


@contextmanager
def in_language(language: str) -> Iterator[None]:
    """Write texts, numbers and dates in a language, such as "de", inside a ``with`` block. Outside, it is English."""
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def current_language() -> str:
    """The code of the language that is being written."""
    return _language.get()


def own_name(language: str) -> str:
    """What a language calls itself, such as "Deutsch"."""
    from babel import Locale

    return str(Locale(language).get_display_name()).capitalize()


def translations() -> gettext.NullTranslations:
    """The current language's texts. A text that has no translation stays English."""
    return _read_translations(_language.get())


def _(text: str, /, **values: object) -> str:
    """A text in the current language.

    Parameters
    ----------
    text
        The English text, with a ``{name}`` or ``{name:.1f}`` for each value.
    **values
        What the text quotes. Numbers and days are written as the language writes them.

    Examples
    --------
    >>> _("{kwh} kWh since {day}", kwh=1200, day=date(2027, 1, 2))
    '1,200 kWh since 2 Jan 2027'
    """
    return fill(translations().gettext(text), values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like ``_``, for a text that depends on a ``count``, which it may quote as ``{count}``."""
    return fill(translations().ngettext(singular, plural, count), {"count": count, **values})


def pgettext(context: str, text: str, /, **values: object) -> str:
    """Like ``_``, for an English text with several meanings, which the ``context`` tells apart."""
    return fill(translations().pgettext(context, text), values)


def N_(text: str) -> str:
    """Mark a text for translation where no language is chosen yet, as in a constant. Show it with ``_(text)``."""
    return text


def term(text: str) -> str:
    """A shipped word, such as a KPI's label or a grade, in the current language. A user's own text stays as it is."""
    if not text or _language.get() == "en":
        return text
    if parts := _WITH_ID.fullmatch(text):  # such as "Pump p1: efficiency", which the store keeps whole
        general = parts["before"] + ANY_ID + parts["after"]
        if (own := translations().pgettext(TERM, general)) != general:
            return own.replace(ANY_ID, parts["id"])
    return translations().pgettext(TERM, text)


def fill(text: str, values: dict[str, object]) -> str:
    """A translated text with the values in the place of its ``{names}``."""
    return text.format_map({name: _Local(value) for name, value in values.items()}) if values else text


def formatted(value: object, spec: str = "") -> str:
    """Python's ``format``, with the current language's marks in a number and its way to write a day."""
    if isinstance(value, str):
        return format(value, spec)
    if isinstance(value, date) and not spec:
        return day_words(value)
    if isinstance(value, Real):
        return with_marks(format(value, spec or ("," if isinstance(value, Integral) else ",.10g")))
    return format(value, spec)


def with_marks(digits: str) -> str:
    """Numbers such as "1,234.5" with the current language's decimal and thousands marks."""
    language = _language.get()
    return digits if language == "en" else digits.translate(_marks(language))


def day_words(day: date | None) -> str:
    """A day as every page writes it: "2 Jan 2027", or "02.01.2027" in German. No day gives an empty text."""
    return _day_words(day, _language.get()) if day else ""


def month_words(day: date) -> str:
    """A day's month, such as "Jan 2027"."""
    if (language := _language.get()) == "en":
        return f"{_MONTHS[day.month - 1]} {day.year}"
    from babel.dates import format_skeleton

    return format_skeleton("yMMM", day, locale=language)


class _Local:
    """A value that ``str.format`` writes as ``formatted`` does."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __format__(self, spec: str) -> str:
        return formatted(self.value, spec)


@lru_cache(maxsize=4096)
def _day_words(day: date, language: str) -> str:
    if language == "en":
        return f"{day.day} {month_words(day)}"
    from babel.dates import format_date

    return format_date(day, "medium", locale=language)


@cache
def _marks(language: str) -> dict[int, str]:
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return {ord("."): get_decimal_symbol(language), ord(","): get_group_symbol(language)}


@cache
def _read_translations(language: str) -> gettext.NullTranslations:
    """Compiled in memory, so that no compiled file can go stale."""
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with (LOCALES / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source, locale=language))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
