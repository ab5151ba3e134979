"""Ranking the plants of a workspace, from their stored days."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import Literal

import pandas as pd
import sqlalchemy as sa

from sk_dss import kpi, ranking
from sk_dss.config.base import unknown
from sk_dss.config.settings import Settings
from sk_dss.findings import ConfigError
from sk_dss.kpi import RANKED_KPI
from sk_dss.store import plants, rankings
from sk_dss.store.database import reading_at
from sk_dss.store.plants import Row
from sk_dss.workers.pool import Pool
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.standings import Entrant, standings

AsOf = date | Literal["each"] | None
WINDOWS = (365, 30)  # the rankings that a run stores
GROUPS = ("region", "process", "treatment", "size_class")
_KPIS = ("pe", RANKED_KPI, "energy_kwh_per_m3", "self_sufficiency_pct")


@public
def rank(
    workspace: Workspace, window: int = 365, as_of: date | str | None = None, group: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The plants in order of rank over the ``window`` days to ``as_of``, then the unranked ones with the reason.

    The date defaults to the latest that half of the active plants with energy data have reached; with ``"each"``,
    every plant is judged on its own last window. ``group`` limits the ranking, as in ``{"region": "North"}``.
    """
    day: AsOf = None if as_of is None else "each" if as_of == "each" else as_day(as_of)
    return rank_windows(workspace, [window], day, group)[window]


@public
def reported_ranking(workspace: Workspace, window: int = 365, on: date | str = date.max) -> pd.DataFrame:
    """The ranking as it stood at the end of the day ``on``, whatever has been corrected since."""
    on = as_day(on)
    with workspace.database.reading() as connection:
        table = rankings.read_ranking(connection, window, on)
    if table is None:
        raise ConfigError(f"no run had reported a {window}-day ranking{'' if on == date.max else f' by {on}'}")
    return table


def rank_windows(
    workspace: Workspace,
    windows: Sequence[int],
    as_of: AsOf = None,
    group: Mapping[str, str] | None = None,
    pool: Pool | None = None,
) -> dict[int, pd.DataFrame]:
    """A ranking for each window, from one reading of the days. A run, which holds the lock, may lend its ``pool``."""
    with workspace.database.reading() as connection:
        rulebook = workspace.rules_in_force(connection).limited_to(_KPIS)
        stored = {key: row for key, row in plants.plant_rows(connection).items() if key in workspace.definitions}
        if not stored:
            raise ConfigError("there is nothing to rank yet: `sk-dss run` assesses the plants")
        today, bills = workspace.today(), plants.read_bills(connection)
        fleet_day = _fleet_day(workspace, stored, today)
        entrants, rows = [], []
        for key, row in stored.items():
            plant = workspace.plants.get(key)
            if plant is None or row["last_day"] is None:
                reason = "its definition is wrong" if plant is None else "no records have been read"
                name = plant.name if plant else row["name"] or key
                rows.append([{"plant": key, "name": name, "reason": reason}] * len(windows))
                continue
            own_day = row["last_energy_day"] or row["last_day"]
            day = as_of if isinstance(as_of, date) else own_day if as_of == "each" else fleet_day or own_day
            active = plant.is_active(as_of if isinstance(as_of, date) else today)
            entrants.append(Entrant(plant, workspace.permits[plant.permit], row, bills.get(key, []), day, active))
        if pool is None:
            rows += _standings(connection, rulebook, windows, entrants)
    if pool is not None:
        judge = partial(_standings_in_worker, workspace.database.url, rulebook, windows)
        for share in pool.map(judge, (entrants[start :: pool.workers] for start in range(pool.workers))):
            rows += share
    by_window = zip(windows, zip(*sorted(rows, key=lambda each: each[0]["plant"]), strict=True), strict=True)
    return {
        window: league_table(pd.DataFrame(list(each)), rulebook, workspace.settings, group)
        for window, each in by_window
    }


def league_table(
    figures: pd.DataFrame, rulebook: kpi.Rulebook, settings: Settings, group: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Score and rank a frame with a row of figures for each plant. Savings targets come from the whole fleet."""
    needed = [*(column.name for column in rankings.COLUMNS), "tariff_per_kwh", "grid_kg_co2_per_kwh"]
    made = [name for name in needed if name.startswith(("saving_", "target_"))]
    table = figures.reindex(columns=[name for name in needed if name not in made])
    table["size_class"] = ranking.size_class(table["long_run_pe"])
    table["converted"] = table["pe_basis"].notna() & (table["pe_basis"] != settings.pe_basis)
    table = ranking.with_savings(ranking.with_scores(table, rulebook), settings.tolerance)
    for name, value in (group or {}).items():
        if name not in GROUPS:
            raise ConfigError(unknown("group", name, list(GROUPS)))
        members = table[table[name].astype(str).str.casefold() == str(value).casefold()]
        if members.empty:
            raise ConfigError(unknown(name, str(value), table[name].dropna().unique().tolist()))
        table = members
    return rankings.as_ranking(ranking.with_ranks(table, settings.tolerance))


def _fleet_day(workspace: Workspace, stored: dict[str, Row], today: date) -> date | None:
    active = [key for key, plant in workspace.plants.items() if key in stored and plant.is_active(today)]
    reached = sorted(day for key in active if (day := stored[key]["last_energy_day"]))
    return reached[len(reached) // 2] if reached else None


def _standings(
    connection: sa.Connection, rulebook: kpi.Rulebook, windows: Sequence[int], entrants: list[Entrant]
) -> list[list[Row]]:
    return [standings(connection, rulebook, entrant, windows) for entrant in entrants]


def _standings_in_worker(
    url: sa.URL, rulebook: kpi.Rulebook, windows: Sequence[int], entrants: list[Entrant]
) -> list[list[Row]]:
    with reading_at(url) as connection:
        return _standings(connection, rulebook, windows, entrants)
