"""Ranking a table of yearly figures, with no daily data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sk_dss import intake
from sk_dss.chain.fleet import YEAR, FleetResult
from sk_dss.chain.peers import PEER, newest_years, rank_peers
from sk_dss.chain.yearly import newest_full_years, rank_years
from sk_dss.config.base import validate
from sk_dss.config.plant import Plant
from sk_dss.config.settings import Settings
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables.exchange import is_exchange_file
from sk_dss.reports.results import ranking_in_words
from sk_dss.workspace.folder import load_rulebook, today_in
from sk_dss.workspace.receiving import checked_exchange


@dataclass(frozen=True)
class Benchmarking:
    """A ranking, with the columns of ``rank``, and what was found about the table as a whole."""

    ranking: pd.DataFrame
    findings: tuple[Finding, ...]


def benchmark(
    table: str | Path | pd.DataFrame,
    columns: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    group: Mapping[str, str] | None = None,
    rules: str | Path | None = None,
    source: Mapping[str, Any] | None = None,
    tariff_per_kwh: float | None = None,
    year: int | None = None,
) -> Benchmarking:
    """Rank plants by a year's figures. A row with a missing or implausible figure is listed unranked, with why.

    Parameters
    ----------
    table
        A file's path or a frame, with a row for each ``plant``: the year's total ``flow_m3`` and ``energy_kwh``, and
        mean ``cod_in_mg_l`` or ``bod_in_mg_l``. It may also be an exchange file, or what ``export yearly`` writes.
    columns
        Maps headers, as in a source.
    settings
        By default, those of a new workspace.
    group
        Limits the ranking, as in ``{"region": "North"}``.
    rules
        A workspace whose ``kpi_rules/`` apply.
    source
        A source's other keys, such as ``sheet``.
    tariff_per_kwh
        Money per kWh. It prices the savings of the plants for which the table has no tariff.
    year
        The one to rank, if the table has several. By default, each plant's newest.

    Returns
    -------
    Benchmarking
        The ranking, with the columns of ``rank``, and the findings about the table. If the table has years, a further
        column gives each plant's ``year``.
    """
    settings = settings or Settings()
    rulebook = load_rulebook(rules or None, settings.benchmarks)
    if tariff_per_kwh is not None:
        validate(Plant, {"id": "", "name": "", intake.TARIFF: tariff_per_kwh}, "benchmark")
    if not isinstance(table, pd.DataFrame) and is_exchange_file(Path(table)):
        content, years = checked_exchange(Path(table), rulebook, today_in(settings.timezone))
        peers = newest_years(_of_year(years, year)).assign(simulated=content.simulated)
        fleet = rank_peers(peers, settings, rulebook, group, tariff_per_kwh)
        return _result(fleet, peers.assign(plant=PEER + peers["pseudonym"]))
    plants, unread = intake.read_plants(table if isinstance(table, pd.DataFrame) else Path(table), columns, source)
    if "year" in plants:
        plants = newest_full_years(_of_year(plants, year))
    elif year is not None:
        raise DataError("only an exchange file, or what `sk-dss export yearly` writes, has years to choose from")
    if tariff_per_kwh is not None:
        plants[intake.TARIFF] = (
            plants[intake.TARIFF].fillna(tariff_per_kwh) if intake.TARIFF in plants else tariff_per_kwh
        )
    return _result(rank_years(plants, settings, rulebook, group), plants, unread)


def _result(fleet: FleetResult, plants: pd.DataFrame, unread: Sequence[Finding] = ()) -> Benchmarking:
    ranking = ranking_in_words(fleet.rankings[YEAR])
    if "year" in plants:
        ranking["year"] = ranking["plant"].map(plants.set_index("plant")["year"])
    return Benchmarking(ranking, (*unread, *fleet.findings()))


def _of_year(rows: pd.DataFrame, year: int | None) -> pd.DataFrame:
    if year is None:
        return rows
    if not (rows["year"] == year).any():
        raise DataError(f"the table has no year {year}; it has {', '.join(map(str, sorted(set(rows['year']))))}")
    return rows[rows["year"] == year]
