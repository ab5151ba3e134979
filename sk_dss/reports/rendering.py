"""Filling the templates, and finding the style sheets and scripts that pages share."""

import shlex
from collections.abc import Callable
from datetime import date
from functools import cache
from importlib.util import find_spec
from numbers import Real
from pathlib import Path

import jinja2
from jinja2.nodes import EvalContext
from markupsafe import Markup, escape

from sk_dss.config.base import LANGUAGES
from sk_dss.findings import Message
from sk_dss.reports import action_words, attention, filtering, language, numbers, sentences, standing_words
from sk_dss.reports.files import write_html
from sk_dss.reports.json_values import json_value
from sk_dss.reports.tables import cell
from sk_dss.serial import to_json

ASSETS = ("report.css", "plotly.min.js", "charts.js", "pages.js")
"""The files that the fleet's and the plants' pages share."""

_HERE = Path(__file__).parent


def asset_path(name: str) -> Path:
    """Where a style sheet or script is installed. Plotly's is found without importing the package."""
    plotly = find_spec("plotly") if name == "plotly.min.js" else None
    return Path(str(plotly.origin)).parent / "package_data" / name if plotly else _HERE / "static" / name


def as_json(value: object) -> Markup:
    """JSON that is safe inside a script element; NaN becomes null."""
    return Markup(to_json(value, json_value).decode().replace("<", "\\u003c"))


def _attribute_json(value: object) -> Markup:
    """JSON that is safe in an attribute between single quotes."""
    return Markup(to_json(value).decode().replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


def _stacked(texts: tuple[str, str]) -> Markup:
    """A figure with its range in small print. Both are digits, so they need no escaping."""
    value, span = texts
    return Markup(f"{value} <small>{span}</small>" if span else value or "–")


def _inline(texts: tuple[str, str]) -> str:
    value, span = texts
    return f"{value} ({span})" if span else value or "–"


def _printed(value: object) -> object:
    """What a template prints: a message or a refusal in the page's language, and anything else as it is."""
    return sentences.translated(value) if isinstance(value, (Message, Exception)) else value


def _for_templates(translate: Callable[..., str]) -> Callable[..., str]:
    """In HTML a marked text may hold tags, and what it quotes is escaped."""

    @jinja2.pass_eval_context
    def with_escaping(context: EvalContext, /, *texts: object, **values: object) -> str:
        if not values:
            return Markup(translate(*texts)) if context.autoescape else translate(*texts)
        values = {name: _printed(value) for name, value in values.items()}
        if not context.autoescape:
            return translate(*texts, **values)
        escaped = {name: value if isinstance(value, (date, Real)) else escape(value) for name, value in values.items()}
        return Markup(translate(*texts, **escaped))

    return with_escaping


@cache
def _templates() -> jinja2.Environment:
    templates = sentences.Templates(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=jinja2.select_autoescape(disabled_extensions=["txt"], default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_printed,
        bytecode_cache=sentences.compiled_templates(),
    )
    templates.filters.update(json=as_json, cell=cell, shell=shlex.quote)
    templates.filters.update(day=language.day_words, month=language.month_words, spec=language.formatted)
    templates.filters.update(
        translated=sentences.translated, term=language.term, label=sentences.label, unit=sentences.unit
    )
    templates.filters.update(number=sentences.number, about=numbers.about, kind=attention.kind_words)
    for translate in (language._, language.ngettext, language.pgettext):
        templates.globals[translate.__name__] = _for_templates(translate)
    templates.globals.update(language=language.current_language, languages=LANGUAGES, own_name=language.own_name)
    templates.filters.update(ranged=standing_words.ranged, figure=numbers.figure, stacked=_stacked, inline=_inline)
    templates.filters.update(
        span=standing_words.span, score=standing_words.score_words, permit=standing_words.permit_words
    )
    templates.filters.update(caveats=standing_words.caveats, pollutant=standing_words.pollutant_words)
    templates.filters.update(energy_basis=standing_words.energy_basis_words, basis=action_words.basis_words)
    templates.filters.update(status=action_words.status_words, returns=action_words.returns)
    templates.filters.update(stage=action_words.stage_words, stage_verdict=action_words.stage_verdict_words)
    templates.filters.update(track_record=action_words.track_record, worth=action_words.worth_words)
    templates.filters.update(attribute_json=_attribute_json, tally=attention.tally, fault=filtering.fault_words)
    templates.globals["inline"] = lambda name: Markup(asset_path(name).read_text(encoding="utf-8"))
    return templates


def render(template: str, **context: object) -> str:
    """A template's text in the current language, with all values escaped."""
    return _templates().get_template(template).render(context)


def macro(template: str, name: str, **context: object) -> Callable[..., str]:
    """One of a template's macros, as a function."""
    function: Callable[..., str] = getattr(_templates().get_template(template).make_module(context), name)
    return function


def write_page(path: Path, template: str, **context: object) -> None:
    """Write a page as one file that needs no other. It takes the place of nothing but another page."""
    write_html(path, render(template, **context))
