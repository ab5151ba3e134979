"""Messages as sentences.

The texts are in ``catalogue/en/``, by code, as Jinja templates. A template gets the message's values and, from a
finding, its ``variable``, ``start`` and ``end``. A value that is a message itself is put into words in turn.
"""

import tomllib
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path

import jinja2

from sk_dss import glossary
from sk_dss.findings import Finding, Message

_CATALOGUE = Path(__file__).parent / "catalogue" / "en"


def say(message: Message) -> str:
    """A message in English. One whose only value is a ``text`` says just that, whatever its code."""
    if message.values.keys() == {"text"}:
        return str(message.values["text"])
    context: dict[str, object] = dict(message.values)
    if isinstance(message, Finding):
        context = {"variable": message.variable, "start": message.start, "end": message.end} | context
    return _environment().get_template(message.code).render(context).strip()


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
    """Four significant digits, or a whole number with commas from 1,000 on."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def span(ends: Sequence[float], unit: str = "") -> str:
    """The lowest and the highest of some values, such as "3 to 5 mg/L"; or the only one."""
    return f"{' to '.join(dict.fromkeys(map(number, (min(ends), max(ends)))))} {unit}".strip()


def period(start: date, end: date, days: int) -> str:
    """Such as "on 2024-03-01", or "on 3 days from 2024-03-01 to 2024-03-09"."""
    return f"on {start}" if start == end else f"on {days} days from {start} to {end}"


def label(name: str) -> str:
    """What a variable is called, such as "Influent COD"."""
    return variable.label if (variable := glossary.lookup(name)) else name


def unit(name: str) -> str:
    """A variable's unit."""
    return variable.unit if (variable := glossary.lookup(name)) else ""


@cache
def _environment() -> jinja2.Environment:
    texts = jinja2.DictLoader(catalogue())
    environment = jinja2.Environment(loader=texts, undefined=jinja2.StrictUndefined)  # the pages escape what it gives
    environment.filters.update(number=number, span=span, label=label, unit=unit, spec=format)
    environment.globals.update(period=period)
    return environment
