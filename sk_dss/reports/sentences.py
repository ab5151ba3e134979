"""Messages as sentences.

The texts are in ``catalogue/en/``, by code, as Jinja templates. A template gets the message's values and, from a
finding, its ``variable``, ``start`` and ``end``. Days and other messages among them arrive as words. A text
is translated whole, with its code as the gettext context.
"""

import tomllib
from collections.abc import Callable, MutableMapping, Sequence
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from sk_dss import glossary
from sk_dss.findings import Finding, Message
from sk_dss.reports.language import (
    _,
    current_language,
    day_words,
    formatted,
    in_language,
    term,
    translations,
    with_marks,
)
from sk_dss.reports.numbers import about

_CATALOGUE = Path(__file__).parent / "catalogue" / "en"


def in_english(message: Message) -> str:
    """A message in English, with days as 2024-03-01: what commands print and the store keeps."""
    with in_language("en"):
        return _sentence(message, str)


def translated(subject: Message | Exception | str) -> str:
    """A message for a reader, in the current language. An error is translated if it was raised with a message."""
    if isinstance(subject, Exception) and subject.args and isinstance(subject.args[0], Message):
        subject = subject.args[0]
    return _sentence(subject, day_words) if isinstance(subject, Message) else str(subject)


def _sentence(message: Message, write_day: Callable[[date], str]) -> str:
    """A message whose only value is a ``text`` says just that, whatever its code."""
    values = message.values
    if len(values) == 1 and "text" in values:
        return str(values["text"])
    if isinstance(message, Finding):
        values = {"variable": message.variable, "start": message.start, "end": message.end, **values}
    context = {name: _quoted(value, write_day) for name, value in values.items()}
    return _template(current_language(), message.code).render(context).strip()


def _quoted(value: object, write_day: Callable[[date], str]) -> object:
    if isinstance(value, Message):
        return _sentence(value, write_day)
    if isinstance(value, (list, tuple)):
        return [_quoted(each, write_day) for each in value]
    return write_day(value) if isinstance(value, date) else value


@cache
def catalogue() -> dict[str, str]:
    """Every text, by its code."""
    texts: dict[str, str] = {}
    for path in sorted(_CATALOGUE.glob("*.toml")):
        own = tomllib.loads(path.read_text(encoding="utf-8"))
        if twice := texts.keys() & own.keys():
            raise ValueError(f"{path.name} repeats the codes {sorted(twice)}")
        texts |= own
    return texts


def number(value: float) -> str:
    """Four significant digits, or a whole number with thousands marks from 1,000 on."""
    return formatted(value, ",.0f" if 1000 <= abs(value) < 1e15 else ".4g")


def span(ends: Sequence[float], unit: str = "") -> str:
    """The lowest and the highest of some values, such as "3 to 5 mg/L"; or the only one."""
    low, high = number(min(ends)), number(max(ends))
    amount = low if low == high else _("{low} to {high}", low=low, high=high)
    return f"{amount} {unit}".strip()


def period(start: str, end: str, days: int) -> str:
    """Such as "on 2024-03-01", or "on 3 days from 2024-03-01 to 2024-03-09"."""
    if start == end:
        return _("on {day}", day=start)
    return _("on {days:d} days from {start} to {end}", days=days, start=start, end=end)


def label(name: str) -> str:
    """What a variable is called, such as "Influent COD"."""
    return term(variable.label) if (variable := glossary.lookup(name)) else name


def unit(name: str) -> str:
    """A variable's unit."""
    return term(variable.unit) if (variable := glossary.lookup(name)) else ""


def _with_decimal_mark(printed: object) -> object:
    return with_marks(str(printed)) if isinstance(printed, float) else printed


def compiled_templates() -> jinja2.BytecodeCache | None:
    """Keeps templates between commands, since compiling takes as long as twenty pages. It needs a temporary folder."""
    try:
        return jinja2.FileSystemBytecodeCache()
    except (OSError, RuntimeError):
        return None


@cache
def _template(language: str, code: str) -> jinja2.Template:
    return _environment().get_template(f"{language}/{code}")


def _text(name: str) -> str:
    language, code = name.split("/", 1)
    with in_language(language):
        return translations().pgettext(code, catalogue()[code])


class Templates(jinja2.Environment):
    """Templates whose globals are all set before the first is loaded."""

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dictionary. Jinja's own chain of two is slow to copy, and each text that is filled copies it."""
        return {**self.globals, **(d or {})}


class _Catalogues(Templates):
    def join_path(self, template: str, parent: str) -> str:
        """A text that includes another gets it in its own language."""
        return f"{parent.partition('/')[0]}/{template}"


@cache
def _environment() -> jinja2.Environment:
    """Nothing is escaped here: the pages escape what this gives."""
    environment = _Catalogues(
        loader=jinja2.FunctionLoader(_text),
        undefined=jinja2.StrictUndefined,
        finalize=_with_decimal_mark,
        bytecode_cache=compiled_templates(),
    )
    environment.filters.update(number=number, span=span, label=label, unit=unit, term=term, spec=formatted, about=about)
    environment.globals = {"period": period, "language": current_language}
    return environment
