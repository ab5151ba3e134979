"""The frame that every page shares: templates, styles and charts."""

import shlex
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import jinja2
from markupsafe import Markup

from sk_dss.findings import ConfigError
from sk_dss.reports import numbers, wording
from sk_dss.reports.files import write_atomically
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
    return Markup(to_json(json_value(value)).decode().replace("<", "\\u003c"))


def _stacked(texts: tuple[str, str]) -> Markup:
    """A figure with its range in small print. Both are digits, so they need no escaping."""
    value, span = texts
    return Markup(f"{value} <small>{span}</small>" if span else value or "–")


def _inline(texts: tuple[str, str]) -> str:
    value, span = texts
    return f"{value} ({span})" if span else value or "–"


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=jinja2.select_autoescape(disabled_extensions=["txt"], default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    with suppress(OSError, RuntimeError):  # there is no temporary folder to keep them in
        templates.bytecode_cache = jinja2.FileSystemBytecodeCache()  # compiling takes as long as twenty pages
    templates.filters.update(json=as_json, cell=cell, shell=shlex.quote, day=wording.day_words, counted=wording.counted)
    templates.filters.update(ranged=wording.ranged, figure=numbers.figure, stacked=_stacked, inline=_inline)
    templates.filters.update(
        scenario=wording.scenario_words, track_record=wording.track_record, score=wording.score_words
    )
    templates.globals["inline"] = lambda name: Markup(asset_path(name).read_text(encoding="utf-8"))
    return templates


def render(template: str, **context: object) -> str:
    """A template's text, with all values escaped."""
    return _templates().get_template(template).render(context)


def write_page(path: Path, template: str, **context: object) -> None:
    """Write a page as one file that needs no other. It takes the place of nothing but another page."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"{path}: a page's name must end in .html")
    write_atomically(path, render(template, **context).encode())
