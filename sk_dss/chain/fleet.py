"""The fleet, from its plants' results to its rankings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args, get_type_hints

import pandas as pd

from sk_dss import kpi, ranking
from sk_dss.chain.results import GradedPlant, PlantResult, PlantSummary
from sk_dss.chain.standings import COLUMNS, KPIS, PlantFigures, Standing, plant_figures
from sk_dss.config.base import unknown
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.findings import ConfigError, Finding, Message
from sk_dss.records import as_rows

YEAR, MONTH = 365, 30
WINDOWS = (YEAR, MONTH)
"""The days of the rankings that a run reports."""

GROUPS = ("region", "process", "treatment", "size_class")
AsOf = date | Literal["each"] | None

_OF_RANKED = [name + end for name in ("score", "percentile") for end in kpi.ENDS]
_DTYPES = {int: "Int64", float: "float", str: "str", bool: "boolean", date: "datetime64[s]", Message: "object"}
_TYPES = {name: _DTYPES[get_args(hint)[0]] for name, hint in get_type_hints(PlantFigures).items()}


@dataclass(frozen=True)
class FleetResult:
    """A ranking for each window of days: a frame with the columns of ``Standing``, in order of rank.

    ``notes`` are about how the rankings were made.
    """

    rankings: Mapping[int, pd.DataFrame]
    notes: tuple[Finding, ...] = ()

    def standings(self, window: int = YEAR) -> list[Standing]:
        """The rows of one ranking."""
        return [Standing(**row) for row in as_rows(self.rankings[window])]

    def findings(self, window: int = YEAR) -> list[Finding]:
        """The notes, and what one ranking shows about the fleet as a whole."""
        return [*self.notes, *ranking.benchmark_misfit(self.rankings[window])]


def run_fleet(
    plants: Sequence[GradedPlant],
    settings: Settings,
    rulebook: kpi.Rulebook,
    windows: Sequence[int] = WINDOWS,
    as_of: AsOf = None,
) -> FleetResult:
    """Score and rank plants, and say what each could save.

    Parameters
    ----------
    plants
        The results of ``run_plant``, each with all its days.
    settings, rulebook
        Those with which the plants were assessed.
    windows
        The length of each ranking, in days.
    as_of
        The rankings' last day. By default it is the latest that half of the plants with energy data have reached;
        with "each", every plant is judged on its own last days. A plant that has retired by then is not ranked.

    Returns
    -------
    FleetResult
        Scores run from 0 to 100, and savings are for a year. The ``ranking`` package tells the methods.
    """
    if not plants or any(isinstance(each, PlantResult) and not each.is_whole for each in plants):
        raise ConfigError("a ranking needs results with all their days: call run_plant with regrade=True")
    rulebook, newest = rulebook.limited_to(KPIS), max(each.summary.last_day for each in plants)
    days = ranking_days([(each.plant, each.summary) for each in plants], as_of, today=newest)
    figures = [
        plant_figures(each, rulebook, day, windows, is_active, pricing_day(as_of, today=newest))
        for each, (day, is_active) in zip(plants, days, strict=True)
    ]
    return rank_fleet(figures, windows, settings, rulebook)


def pricing_day(as_of: AsOf, today: date) -> date:
    """The day whose tariff prices a ranking's savings. They lie ahead, so it is today unless a day was asked for."""
    return as_of if isinstance(as_of, date) else today


def ranking_days(plants: Sequence[tuple[Plant, PlantSummary]], as_of: AsOf, today: date) -> list[tuple[date, bool]]:
    """For each plant, the last day of its windows, and whether it is active.

    By default that day is the latest that the energy data of half of the active plants has reached, of those that have
    any.
    """
    if isinstance(as_of, date):
        return [(as_of, plant.is_active(as_of)) for plant, _ in plants]
    active = (summary for plant, summary in plants if plant.is_active(today))
    reached = sorted(summary.last_energy_day for summary in active if summary.last_energy_day)
    shared_day = reached[len(reached) // 2] if reached and as_of != "each" else None
    return [
        (shared_day or summary.last_energy_day or summary.last_day, plant.is_active(today)) for plant, summary in plants
    ]


def rank_fleet(
    figures: Sequence[Sequence[PlantFigures]],
    windows: Sequence[int],
    settings: Settings,
    rulebook: kpi.Rulebook,
    group: Mapping[str, str] | None = None,
) -> FleetResult:
    """Rank plants that have ``figures`` for each of the ``windows``; with a ``group``, only those in it."""
    in_order = sorted(figures, key=lambda own: own[0].plant or "")
    tables = (as_frame([own[position] for own in in_order], list(_TYPES)) for position in range(len(windows)))
    ranked = (league_table(table, settings, rulebook, group) for table in tables)
    return FleetResult(dict(zip(windows, ranked, strict=True)))


def league_table(
    figures: pd.DataFrame, settings: Settings, rulebook: kpi.Rulebook, group: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Score and rank a frame with some columns of ``PlantFigures``."""
    table = figures.reindex(columns=[name for name in _TYPES if not name.startswith(("saving_", "target_"))])
    table["size_class"] = ranking.size_class(table["long_run_pe"])
    table["converted"] = table["pe_basis"].notna() & (table["pe_basis"] != settings.pe_basis)
    table = ranking.with_savings(ranking.with_scores(table, rulebook), settings.tolerance)
    table.loc[table["reason"].notna(), [*_OF_RANKED, "grade", "outside_fit"]] = None
    table["target_basis"] = table["target_basis"].astype(object).map(Message, na_action="ignore")
    for name, value in (group or {}).items():
        table = _members(table, name, str(value))
    ranked = ranking.with_ranks(table, settings.tolerance)
    return ranked[list(COLUMNS)].astype({name: _TYPES[name] for name in COLUMNS})


def _members(table: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    if name not in GROUPS:
        raise ConfigError(unknown("group", name, list(GROUPS)))
    members = table[table[name].astype(str).str.casefold() == value.casefold()]
    if members.empty:
        raise ConfigError(unknown(name, value, table[name].dropna().unique().tolist()))
    return members


def as_frame(standings: Sequence[Standing], columns: Sequence[str] = COLUMNS) -> pd.DataFrame:
    """Standings as the frame of a ranking."""
    cells = {name: [getattr(standing, name) for standing in standings] for name in columns}
    return pd.DataFrame({name: pd.Series(cells[name], dtype=_TYPES[name]) for name in columns})
