"""From a plant's records to its results, and from the plants' results to the fleet's.

Nothing here reads a file, a database or the clock. The same arguments give the same result, in any process.
"""

from sk_dss.chain.fleet import FleetResult, run_fleet
from sk_dss.chain.period_results import PeriodResult, period_result
from sk_dss.chain.plant import run_plant
from sk_dss.chain.results import Checkpoint, GradedPlant, PlantResult, PlantSummary
from sk_dss.chain.standings import Standing
from sk_dss.records import Entered, Records

__all__ = [
    "Checkpoint",
    "Entered",
    "FleetResult",
    "GradedPlant",
    "PeriodResult",
    "PlantResult",
    "PlantSummary",
    "Records",
    "Standing",
    "period_result",
    "run_fleet",
    "run_plant",
]
