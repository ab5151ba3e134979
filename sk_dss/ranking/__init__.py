"""Comparing plants: ranks with ranges, peers, and the savings potential.

The functions take a frame with a row for each plant: ``energy_kwh_per_pe_year`` with its range, ``benchmark_good``,
``benchmark_poor``, ``pe``, ``long_run_pe``, ``long_run_flow_m3``, ``treatment``, ``converted`` (whether its PE is from
another pollutant than the fleet's) and ``reason`` (why it is not to be ranked; missing for the others).
"""

from sk_dss.ranking.peers import MIN_PEERS, benchmark_misfit, fleet_benchmark, size_class
from sk_dss.ranking.ranks import with_ranks, with_scores
from sk_dss.ranking.savings import with_savings

__all__ = [
    "MIN_PEERS",
    "benchmark_misfit",
    "fleet_benchmark",
    "size_class",
    "with_ranks",
    "with_savings",
    "with_scores",
]
