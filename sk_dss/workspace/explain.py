"""Tracing a grade back to its rules, KPIs, benchmarks, model and source values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from sk_dss import fuzzy, glossary, kpi
from sk_dss.findings import ConfigError, DataError
from sk_dss.records import Columns
from sk_dss.store import plants, schema, series
from sk_dss.store.plants import Row
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace

_RANGE = ["value", "value_low", "value_high"]


@dataclass(frozen=True)
class Explanation:
    """How a plant was graded from ``first_day`` to ``last_day``.

    ``blocks`` has the scores, or why there is none; ``rules`` the strength of each rule; ``kpis`` their formulas,
    benchmarks and terms; ``inputs`` the values behind those, as means a day; ``model`` says what made the estimates.
    """

    plant: str
    first_day: date
    last_day: date
    blocks: pd.DataFrame
    rules: pd.DataFrame
    kpis: pd.DataFrame
    inputs: pd.DataFrame
    model: str


@public
def explain(workspace: Workspace, plant: str, day: date | str | None = None, window: int = 1) -> Explanation:
    """Explain the grades of a day, or of the ``window`` days to it. The day defaults to the last with energy data."""
    workspace.plant(plant)
    with workspace.database.reading() as connection:
        row = plants.plant_rows(connection, plant).get(plant)
        if row is None or row["last_day"] is None:
            raise DataError(f"{plant} has no results yet: `sk-dss run` assesses it")
        day = as_day(day) if day else min(row["last_energy_day"] or date.max, row["last_day"])
        if not row["first_day"] <= day <= row["last_day"]:
            raise ConfigError(f"{plant} has records from {row['first_day']} to {row['last_day']}, not for {day}")
        scheme = workspace.scheme(workspace.rules_in_force(connection), row)
        bills = plants.read_bills(connection, plant).get(plant, []) if window > 1 else []
        days = series.read_days(connection, plant, kpi.window_start(day, window, bills), day)
        model = (
            connection.execute(schema.model.select().filter_by(plant=plant, version=row["model"])).mappings().first()
        )
    kpis = days if window == 1 else kpi.window_kpis(days, bills, day, window, scheme)
    graded = kpi.with_grades(kpis, scheme)
    first_day = kpis["first_day"].item() if window > 1 else day
    return Explanation(
        plant,
        first_day,
        day,
        pd.DataFrame(
            _blocks(graded, scheme), columns=["block", "title", "score", "score_low", "score_high", "not_graded"]
        ),
        pd.DataFrame(_rules(graded, scheme), columns=["block", "rule", "text", "scenario", "strength"]),
        pd.DataFrame(
            _kpis(graded, scheme),
            columns=["kpi", "label", "unit", *_RANGE, "formula", "good", "poor", "terms", "source"],
        ),
        pd.DataFrame(
            _inputs(days, days["date"] >= np.datetime64(first_day), row["derived"] or ()),
            columns=["variable", "unit", *_RANGE, "origin"],
        ),
        _model_words(dict(model) if model else None, scheme.basis),
    )


def _known(columns: Columns, name: str) -> bool:
    return name in columns and not np.isnan(columns[name][0])


def _ends(columns: Columns, name: str) -> list[float]:
    return [float(columns.get(name + end, columns[name])[0]) for end in kpi.ENDS]


def _blocks(graded: Columns, scheme: kpi.Scheme) -> Iterator[list[object]]:
    for key, block in scheme.blocks.items():
        if _known(graded, block.score):
            yield [key, block.title, *_ends(graded, block.score), None]
        else:
            missing = [name for name in block.inputs.values() if not _known(graded, name)]
            reason = "no " + " and no ".join(missing or kpi.lacking(block, graded, scheme))
            if key == kpi.RANKED_BLOCK and "not_graded" in graded:
                reason = graded["not_graded"][0] or reason
            yield [key, block.title, np.nan, np.nan, np.nan, reason]


def _rules(graded: Columns, scheme: kpi.Scheme) -> Iterator[list[object]]:
    for key, block in scheme.blocks.items():
        for rule in block.written.rules if _known(graded, block.score) else ():
            yield [key, rule.name, rule.text, rule.scenario, graded[kpi.strength_column(key, rule.name)][0]]


def _kpis(graded: Columns, scheme: kpi.Scheme) -> Iterator[list[object]]:
    terms: dict[str, str] = {}
    for block in (each for each in scheme.blocks.values() if _known(graded, each.score)):
        for name, values in kpi.block_inputs(block, graded, scheme).items():
            truths = fuzzy.memberships(block.engine.inputs[name], values)
            terms.setdefault(
                block.inputs[name], ", ".join(f"{term} {x[0]:.2f}" for term, x in truths.items() if x[0] > 0)
            )
    for name, each in scheme.indicators.items():
        if _known(graded, name):
            good, poor, source = vars(each.benchmark).values() if each.benchmark else (np.nan, np.nan, None)
            formula = None if each.formula in (name, *each.inputs) else each.formula
            yield [name, each.label, each.unit, *_ends(graded, name), formula, good, poor, terms.get(name), source]


def _inputs(days: Columns, rows: np.ndarray, derived: Sequence[str]) -> Iterator[list[object]]:
    for name, column in days.items():
        if not (variable := glossary.lookup(name)):
            continue
        origins = _origins(days, name, rows, derived)
        known = ~np.isnan(column[rows])
        if not (known | (origins == "suspect")).any():
            continue
        if len(known) == 1:
            yield [name, variable.unit, *_ends(days, name), origins[0]]
        else:
            counted = pd.Series(origins[known | (origins == "suspect")]).value_counts()
            counts = ", ".join(f"{count} days {word}" for word, count in counted.items())
            yield [name, variable.unit, column[rows][known].mean() if known.any() else np.nan, np.nan, np.nan, counts]


def _origins(days: Columns, name: str, rows: np.ndarray, derived: Sequence[str]) -> np.ndarray:
    """Where a variable's value came from on each of the days; "suspect" if one was set aside and none stands in."""

    def is_named(column: str) -> np.ndarray:
        return np.array([name in (names or "").split() for names in days[column][rows]], bool)

    if (origin := name.replace("_mg_l", "").replace("_m3", "") + "_origin") in days:
        origins = days[origin][rows]
    elif name == "energy_kwh":
        origins = days["energy_basis"][rows]
    else:
        origins = np.where(is_named("filled"), "filled", "derived" if name in derived else "measured")
    return np.where(is_named("suspect") & np.isnan(days[name][rows]), "suspect", origins.astype(object))


def _model_words(model: Row | None, basis: kpi.Basis) -> str:
    size = (
        f" Benchmarks are placed at {basis.long_run_pe:,.0f} PE, from {basis.pollutant}." if basis.long_run_pe else ""
    )
    if model is None:
        return f"There is no model, so nothing is estimated.{size}"
    scores = "; ".join(
        f"{pollutant.upper()} is {each['status']}, from {each['samples']} samples"
        + (f" ({each['shortfall']})" if each["shortfall"] else f" (error {each['relative_mae']:.0%})")
        for pollutant, each in model["validation"].items()
    )
    return f"Model {model['version']} ({model['method']}), trained to {model['trained_through']}: {scores}.{size}"
