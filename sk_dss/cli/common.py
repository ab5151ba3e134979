"""Options and output that the commands share. Results go to standard output, all else to standard error."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sk_dss.findings import Finding

if TYPE_CHECKING:
    import pandas as pd
    from tqdm import tqdm

    from sk_dss.workspace.folder import Workspace

Command = TypeVar("Command", bound=Callable[..., Any])

_MOST_FINDINGS = 30
_MOST_ALIKE = 3
_MOST_NAMED = 8
_URGENCY = ("error", "warning", "info")

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
DAY = click.DateTime(["%Y-%m-%d"])

format_option = click.option(
    "--format", "style", type=click.Choice(["table", "csv", "json"]), default="table", help="How to print the result."
)


def show(table: "pd.DataFrame", style: str = "table") -> None:
    """Print a table's columns, without its index."""
    from sk_dss.reports.tables import as_text

    text = as_text(table, style)
    click.echo(text if style == "table" else text.encode(), nl=False)


def show_results(table: "pd.DataFrame", style: str) -> None:
    """Print days or periods: whole as CSV or JSON, and their main columns for a terminal."""
    from sk_dss.reports.terminal import brief_results

    show(brief_results(table) if style == "table" else table, style)


def tell(message: object) -> None:
    """Print a remark."""
    click.echo(message, err=True)


def progress(
    doing: str, unit: str, items: Iterable[Any] | None = None, total: int | None = None, delay_s: float = 0
) -> "tqdm[Any]":
    """A progress bar on standard error, which is wiped at the end. A log file or a pipe gets none.

    Loop over it to count ``items``. Or use it in a ``with`` block, and call its ``update()`` after each step.
    It appears only once the work has taken ``delay_s`` seconds.
    """
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would keep worker processes from being forked
    # The size is fixed, since a terminal that reports no size of its own would get no bar.
    return tqdm(
        items, doing, total, unit=unit, delay=delay_s, miniters=1, disable=None, leave=False, ncols=79, nrows=24
    )


def tell_findings(findings: Iterable[Finding], plant: str = "") -> None:
    """Print findings, one to a line."""
    for finding in findings:
        tell(f"{finding.severity}: {plant + ': ' if plant else ''}{finding.message}")


def tell_by_kind(findings: Mapping[str, Sequence[Finding]], where_all: str) -> None:
    """Print plants' findings, the gravest first. A kind that many plants share is printed once, with their ids."""
    kinds: dict[tuple[int, str], list[tuple[str, Finding]]] = {}
    for plant, found in findings.items():
        for finding in found:
            if finding.code != "outlier":  # many, and nothing to act on
                kinds.setdefault((_URGENCY.index(finding.severity), finding.code), []).append((plant, finding))
    lines = []
    for _, alike in sorted(kinds.items(), key=lambda kind: kind[0][0]):
        first, *others = dict.fromkeys(plant for plant, _ in alike)
        if len(others) < _MOST_ALIKE or alike[0][1].severity == "error":
            lines += alike
        else:
            named = ", ".join(others) if len(others) <= _MOST_NAMED else f"{len(others)} more plants"
            # A message with no figure of its own holds for all. Any other must not be put in another plant's name.
            is_shared = all(finding == alike[0][1] for _, finding in alike)
            finding = alike[0][1]
            if is_shared:
                lines.append((f"{first} (and likewise {named})", finding))
            else:
                also = Finding("also_for_others", {"finding": finding, "others": named}, finding.severity)
                lines.append((first, also))
    for plant, finding in lines[:_MOST_FINDINGS]:
        tell_findings([finding], plant)
    if more := sum(map(len, kinds.values())) - len(lines[:_MOST_FINDINGS]):
        tell(f"... and {more} more new findings: {where_all}.")


def open_workspace() -> "Workspace":
    """The workspace that -C names."""
    from sk_dss.workspace.folder import Workspace

    workspace = Workspace(click.get_current_context().obj)
    workspace.progress = partial(progress, "Working", "step", delay_s=0.3)
    return workspace


def toml_value(text: str) -> Any:
    """A value as in TOML. What is not TOML counts as text."""
    import tomllib

    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def toml_pairs(lines: Iterable[str]) -> dict[str, Any]:
    """The keys and values of arguments that read KEY=VALUE."""
    pairs: dict[str, Any] = {}
    for line in lines:
        key, equals, value = (part.strip() for part in line.partition("="))
        if not equals:
            raise click.BadParameter(f"'{line}' does not read KEY=VALUE")
        pairs[key] = toml_value(value)
    return pairs


def pairs_option(flag: str, name: str, help: str) -> Callable[[Command], Command]:
    """An option that can be repeated, and gives a dictionary."""
    return click.option(
        flag, name, multiple=True, metavar="KEY=VALUE", callback=lambda _, __, lines: toml_pairs(lines), help=help
    )


plants_option = click.option("--plant", "only", multiple=True, metavar="ID", help="Only this plant; can be repeated.")


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options or arguments as one decorator."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def report_option(default: str | None = None) -> Callable[[Command], Command]:
    """The page to write. Its name must end in .html, so that a slip cannot replace a file of results."""

    def checked(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in (".html", ".htm"):
            raise click.BadParameter("the name must end in .html")
        return path

    return click.option("--report", type=OUTPUT, default=default, callback=checked, help="The HTML page to write.")
