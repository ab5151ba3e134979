"""Other utilities' plants, of which only a year's rounded figures are known.

A frame of ``peers`` has the fields of ``config.exchange.PlantYear`` as its columns, and ``simulated``.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from sk_dss import kpi
from sk_dss.chain.fleet import YEAR, FleetResult, as_frame, league_table
from sk_dss.chain.standings import PlantFigures, Standing
from sk_dss.chain.yearly import PLAUSIBLE_KWH_PER_M3, PLAUSIBLE_STRENGTH, with_chosen_benchmark
from sk_dss.config.settings import Settings
from sk_dss.kpi import ENDS, RANKED_KPI
from sk_dss.kpi.benchmarks import Circumstances, ranked_marks
from sk_dss.kpi.duty import most_lift_m
from sk_dss.metrics import significant

PEER = "peer-"
"""With its pseudonym, a peer's id in a ranking."""

_USE = [RANKED_KPI + end for end in ENDS]
_DIGITS = {"flow_m3_d": 2, "cod_in_mg_l": 2, **dict.fromkeys(_USE, 3)}


@dataclass(frozen=True)
class PeerPlace:
    """Of so many ``peers``, those that do ``better`` against their benchmark than a plant does against its own."""

    better: int
    peers: int


def shared_figures(year: Standing, basis: kpi.Basis) -> dict[str, object]:
    """What leaves of a ranked plant's year: two digits of its size and strength, and three of its use."""
    like = Circumstances(basis.long_run_pe or np.nan, basis.long_run_flow_m3 or np.nan)
    exact = {"flow_m3_d": like.flow_m3_d, "cod_in_mg_l": like.cod_mg_l} | {name: getattr(year, name) for name in _USE}
    duty = {"removes_nitrogen": bool(basis.removes_nitrogen), "filters": bool(basis.filters), "lift_m": basis.lift_m}
    rounded = {name: significant(float(value), _DIGITS[name]) for name, value in exact.items()}
    return rounded | duty | {"pe_basis": basis.pollutant, "treatment": year.treatment}


def implausible(peers: pd.DataFrame, rulebook: kpi.Rulebook) -> dict[int, str]:
    """For each row that no real plant would have, the figure that shows it. The limits are those of ``benchmark``."""
    per_m3 = _kwh_per_m3(peers)
    checks = (
        ("m of lift", peers["lift_m"], (0, most_lift_m(1000 * per_m3) * 1.1)),  # a tenth for the rounding
        ("kWh/m3", per_m3, PLAUSIBLE_KWH_PER_M3),
        ("mg/L of COD", peers["cod_in_mg_l"], PLAUSIBLE_STRENGTH),
        ("kWh/PE/y", peers[RANKED_KPI], rulebook.kpis[RANKED_KPI].plausible or (0, np.inf)),
    )
    found = {}
    for unit, values, (lowest, highest) in checks:
        for row in np.flatnonzero((values < lowest) | (values > highest)):
            found[int(row)] = f"{values.iloc[row]:.3g} {unit} is implausible"
    return dict(sorted(found.items()))


def newest_years(peers: pd.DataFrame) -> pd.DataFrame:
    """Each plant once, so that one with many years has no more weight than one with few."""
    return peers.sort_values(["pseudonym", "year"]).drop_duplicates("pseudonym", keep="last").reset_index(drop=True)


def peer_figures(peers: pd.DataFrame, rulebook: kpi.Rulebook) -> pd.DataFrame:
    """The peers as rows for ``league_table``, each against our own benchmark for a plant like it."""
    like = _circumstances(peers)
    good, poor = ranked_marks(rulebook.benchmarks, like)
    figures = peers[[*_USE, "pe_basis", "treatment", "flow_m3_d", "simulated"]].assign(
        plant=PEER + peers["pseudonym"],
        as_of=pd.to_datetime({"year": peers["year"], "month": 12, "day": 31}).astype("datetime64[s]"),
        long_run_pe=like.pe,
        long_run_flow_m3=like.flow_m3_d,
        benchmark_good=good,
        benchmark_poor=poor,
        reason=None,
        **{"pe" + end: like.pe for end in ENDS},
    )
    return figures[figures["benchmark_good"].notna()]


def places_among(figures: pd.DataFrame, standings: Sequence[Standing]) -> dict[str | None, PeerPlace]:
    """Where each ranked plant stands among the peers of ``peer_figures``, by its position from good to poor."""
    good, poor, use = figures[["benchmark_good", "benchmark_poor", RANKED_KPI]].to_numpy(float).T
    theirs = np.sort(kpi.BenchmarkRange(good, poor, "").position(use))
    ranked = [each for each in standings if each.rank and len(theirs)]
    rows = [(each.benchmark_good, each.benchmark_poor, each.energy_kwh_per_pe_year) for each in ranked]
    good, poor, use = np.array(rows, float).reshape(-1, 3).T
    better = np.searchsorted(theirs, kpi.BenchmarkRange(good, poor, "").position(use))
    return {each.plant: PeerPlace(int(count), len(theirs)) for each, count in zip(ranked, better, strict=True)}


def rank_with_peers(
    own: Sequence[PlantFigures],
    figures: pd.DataFrame,
    settings: Settings,
    rulebook: kpi.Rulebook,
    group: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """One ranking of our ``own`` plants and those of ``peer_figures``. A peer's saving is not ours, and is left out."""
    ours = as_frame(own, [each.name for each in fields(PlantFigures)])
    table = league_table(pd.concat([ours, figures], ignore_index=True), settings, rulebook, group)
    is_peer = table["plant"].isin(figures["plant"])
    table.loc[is_peer, [name for name in table if name.startswith(("saving_", "target_"))]] = None
    return table.assign(peer=is_peer)


def rank_peers(
    peers: pd.DataFrame,
    settings: Settings,
    rulebook: kpi.Rulebook,
    group: Mapping[str, str] | None = None,
    tariff_per_kwh: float | None = None,
) -> FleetResult:
    """Rank the plants of one file among themselves."""
    figures = peer_figures(peers, rulebook).assign(tariff_per_kwh=tariff_per_kwh)
    figures, rulebook, notes = with_chosen_benchmark(
        figures, _circumstances(peers.loc[figures.index]), settings, rulebook
    )
    return FleetResult({YEAR: league_table(figures, settings, rulebook, group)}, notes)


def _circumstances(peers: pd.DataFrame) -> Circumstances:
    flow, strength = peers[["flow_m3_d", "cod_in_mg_l"]].to_numpy(float).T
    duty = (peers[name].to_numpy() for name in ("treatment", "removes_nitrogen", "filters", "lift_m"))
    return Circumstances(flow * strength / kpi.GRAMS_PER_PE["cod"], flow, *duty)


def _kwh_per_m3(peers: pd.DataFrame) -> pd.Series:
    return peers[RANKED_KPI] * peers["cod_in_mg_l"] / kpi.GRAMS_PER_PE["cod"] / 365
