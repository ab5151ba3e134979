"""The page of a period's report. It is one small file with no script, so that it can be mailed, printed and kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sk_dss.accounts.totals import known
from sk_dss.chain.board import LEAST_COVERAGE, NOW, Board
from sk_dss.chain.directive import FleetDuties, PlantDuties
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports import board as words
from sk_dss.reports.board import BoardView
from sk_dss.reports.directive import how_known
from sk_dss.reports.language import _, month_words
from sk_dss.reports.numbers import about, figure
from sk_dss.reports.rendering import render
from sk_dss.reports.views import Visit

MOST_PLANTS, MOST_ON_SCREEN = 12, 100
MOST_SAVINGS = 6
_WELL_COVERED = 0.9
_BALANCE = ("energy_generated_kwh", "energy_solar_kwh", "energy_exported_kwh", "heat_kwh", "heat_bought_kwh")


@dataclass(frozen=True)
class Part:
    """A part of a total, with its bar's ``width`` in per cent. If some plants are ``lacking`` it, it ``needs`` more."""

    label: str
    texts: tuple[str, str]
    width: float
    lacking: int
    needs: str


@dataclass(frozen=True)
class Cause:
    """A cause of the change, with its figures as texts. Its bar's ``width`` is in per cent, and negative for a fall.

    The ``margin`` of the MWh is empty for all but the efficiency.
    """

    label: str
    mwh: str
    money: str
    margin: str
    width: float


@dataclass(frozen=True)
class Month:
    """A month's two columns, with heights from 0 to 1. It ``is_estimated`` if many of its days are."""

    label: str
    text: str
    height: float
    height_before: float
    is_estimated: bool


def board_page(view: BoardView, edition: int | None) -> str:
    """The report as a file of its own. Without an ``edition`` it is a draft."""
    return render("board.html", edition=edition, **_context(view, MOST_PLANTS))


def accounts_page(view: BoardView, visit: Visit, periods: Sequence[str], issued: Sequence[str], plant: str) -> str:
    """The report as the dashboard shows it, with other ``periods`` to choose and the ``issued`` files."""
    where = {"root": "", "visit": visit, "has_days": False, "periods": periods, "issued": issued, "chosen": plant}
    return render("accounts.html", **where, **_context(view, MOST_ON_SCREEN))


def _context(view: BoardView, most_plants: int) -> dict[str, object]:
    board = view.board
    rows = {row.Index: row for row in board.by_plant.itertuples()}
    plants = sorted(board.plants, key=lambda each: -np.nan_to_num(rows[each.plant.id].energy_kwh))
    balance = [(name, known(board.total, name)) for name in (*_BALANCE, "fuel_kwh")]
    return {
        "view": view,
        "board": board,
        "scope": board.scope,
        "words": words,
        "title": words.report_title(board.scope.period),
        "labels": words.figure_labels(view.currency),
        "count": len(plants),
        "is_simulated": any(each.plant.simulated for each in plants),
        "causes": list(_causes(board)),
        "months": list(_months(board)),
        "balance": [(name, total) for name, total in balance if total and total.value > 0],
        "costs": list(_parts(board, words.COSTS)),
        "sources": list(_parts(board, words.SOURCES)),
        "plants": [(each, rows[each.plant.id]) for each in plants[:most_plants]],
        "owing": _owing(view.duties) if view.duties else [],
        "known": known,
        "now": NOW,
        "least_coverage": LEAST_COVERAGE,
        "how_known": how_known,
        "most_plants": most_plants,
        "most_savings": MOST_SAVINGS,
    }


def _owing(duties: FleetDuties) -> list[PlantDuties]:
    """The plants that are large enough to owe anything: those that would fail the new limits, and then the largest."""
    owing = (each for each in duties.plants if each.audit or each.nutrients)
    return sorted(owing, key=lambda each: not (each.nutrients and each.nutrients.status == "failed"))


def _parts(board: Board, labels: dict[str, str]) -> Iterator[Part]:
    totals: dict[str, Ranged | None] = {name: known(board.total, name) for name in labels}
    largest = max((total.value for total in totals.values() if total), default=0)
    for name, total in totals.items():
        lacking = board.lacking.get(name, 0)
        total = total if total and total.value > 0 else None
        if total or lacking:
            width, needs = 100 * total.value / largest if total else 0, _(words.NEEDS[name]) if lacking else ""
            value, span = words.amount(total, name)
            yield Part(
                _(labels[name]), (f"−{value}" if name == "export_income" else value, span), width, lacking, needs
            )


def _causes(board: Board) -> Iterator[Cause]:
    """The causes and then their sum. The bars are of money if that is known."""
    kwh, money = board.change.kwh, board.change.money
    mwh = {cause: amount / 1000 for cause, amount in kwh.items()}
    columns = [{**each, "total": sum(each.values())} if each else {} for each in (mwh, money)]
    largest = [max(map(abs, each.values()), default=0) for each in columns]
    charted = 1 if money else 0
    for cause in (*words.CAUSES, "total"):
        if cause in columns[0] or abs(columns[1].get(cause, 0)) > 1e-6 * largest[1] or (cause == "price" and money):
            texts = [
                words.signed_amount(column[cause], most) if cause in column else ""
                for column, most in zip(columns, largest, strict=True)
            ]
            label = words.cause_words(cause, columns[1].get(cause, 0))
            margin = f"± {about(board.change.margin_kwh / 1000)}" if cause == "efficiency" else ""
            width = 100 * columns[charted].get(cause, 0) / (largest[charted] or 1)
            yield Cause(label, texts[0], texts[1], margin, width)


def _months(board: Board) -> Iterator[Month]:
    months = board.scope.months
    rows = board.by_month.reindex([month.label for month in months])
    kwh, coverage = rows["energy_kwh"].fillna(0).to_numpy(), rows["coverage"].to_numpy()
    if not kwh.any():
        return
    for month, now, before, share in zip(months[12:], kwh[12:], kwh[:12], coverage[12:], strict=True):
        text = figure(now / 1000)[0] if now else ""
        yield Month(month_words(month.first), text, now / kwh.max(), before / kwh.max(), share < _WELL_COVERED)
