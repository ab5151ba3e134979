"""Which solutions suit a plant, and what each has saved across the fleet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sk_dss import kpi
from sk_dss.advice.aeration_loss import LESS_AIR_SCENARIO
from sk_dss.advice.diagnosis import Scenario
from sk_dss.advice.losses import RISE_SCENARIO
from sk_dss.advice.measurement import PERIOD, Saving
from sk_dss.chain.results import Application
from sk_dss.config.solutions import Solution
from sk_dss.findings import Message
from sk_dss.kpi.ranged import Ranged

PEER_SOURCE = "another utility, and not checked here"
"""The source of a solution that came in an exchange file."""

_STAGES = {
    "over_aerating": "aeration",
    "blower_inefficient": "blowers",
    "chp_inefficient": "engine",
    "low_gas_yield": "gas",
    **dict.fromkeys(["pump_fault", "pump_wearing", "pump_inefficient"], "pumps"),
}

_WIDTH = {"aeration": 1, "pumps": 1, "plant": 2, None: 2}  # of the meters that hold others


@dataclass(frozen=True)
class TriedSolution:
    """A solution with its record in the fleet.

    ``applied`` counts its applications, ``measured`` those old enough to judge, and ``claimed`` those that saved beyond
    doubt. ``saving_share`` is the mean share of energy that the measured ones saved. It ``risks_effluent`` if it says
    so, or if it is for a plant that aerates too much. All these figures include the measured applications that came
    ``from_peers``.
    """

    id: str
    title: str
    text: str
    scenarios: tuple[str, ...]
    source: str | None
    applied: int
    measured: int
    claimed: int
    saving_share: Ranged | None
    risks_effluent: bool
    from_peers: int = 0

    @property
    def stage(self) -> str | None:
        """The stage on whose meter its saving shows, by its first scenario; None for the whole plant."""
        return _STAGES.get(self.scenarios[0])

    @property
    def proven_share(self) -> float:
        """The saving if its range leaves out zero, and else zero."""
        share = self.saving_share
        return share.value if share and (share.low > 0 or share.high < 0) else 0.0


def known_scenarios(rulebook: kpi.Rulebook) -> list[str]:
    """The scenarios that the rule blocks and the alerts can find."""
    named = {rule.scenario for block in rulebook.blocks.values() for rule in block.rules if rule.scenario}
    return sorted({*named, RISE_SCENARIO})


def safe_to_act_on(scenarios: Iterable[Scenario], treats_too_little: bool) -> list[Scenario]:
    """A plant that treats too little is not told that it aerates too much."""
    return [each for each in scenarios if not (treats_too_little and each.scenario == LESS_AIR_SCENARIO)]


def suitable(
    solutions: Iterable[TriedSolution], scenarios: Sequence[str], treats_too_little: bool = False
) -> list[TriedSolution]:
    """The solutions for any of the scenarios; for a plant that treats too little, without those that risk worse.

    Those that have saved most beyond doubt come first. The others follow in the order of the scenarios.
    """
    matching: dict[str, TriedSolution] = {}
    allowed = [solution for solution in solutions if not (treats_too_little and solution.risks_effluent)]
    for scenario in scenarios:
        matching |= {solution.id: solution for solution in allowed if scenario in solution.scenarios}
    return sorted(matching.values(), key=lambda solution: -solution.proven_share)


def counted_once(applications: Sequence[Application]) -> tuple[Application, ...]:
    """A plant's applications, with no saving claimed twice.

    Two remedies within 120 days of each other, on one meter or on meters of which one holds the other, would both claim
    the same kWh. The claim stays with the one on the narrower meter, and else with the earlier.
    """
    counted: list[Application] = []
    yielded = {}
    for each in sorted(applications, key=lambda each: (_WIDTH.get(each.saving.stage, 0), each.applied, each.solution)):
        if not each.saving.claimed:
            continue
        if other := next((other for other in counted if _share_a_saving(other, each)), None):
            note = Message("saving_counted_with_other", {"day": other.applied})
            yielded[each.solution, each.applied] = replace(each, saving=Saving(note, days=each.saving.days))
        else:
            counted.append(each)
    return tuple(yielded.get((each.solution, each.applied), each) for each in applications)


def _share_a_saving(narrow: Application, wide: Application) -> bool:
    part, whole = narrow.saving.stage, wide.saving.stage
    is_held = (
        part == whole
        or (part, whole) == ("blowers", "aeration")
        or (whole == "pumps" and str(part).startswith("pump_"))
        or (whole in (None, "plant") and part not in ("engine", "gas"))
    )
    return is_held and abs((wide.applied - narrow.applied).days) < PERIOD


def tried_solutions(
    solutions: Mapping[str, Solution], applications: Sequence[Application], at_peers: Mapping[str, Sequence[Ranged]]
) -> list[TriedSolution]:
    """The solutions that saved beyond doubt, most first; then the untried and doubtful; then those that raised use."""
    tried = []
    for key, solution in solutions.items():
        savings = [each.saving for each in applications if each.solution == key]
        theirs = at_peers.get(key, ())
        measured = [*filter(None, (Ranged.of(saving, "share") for saving in savings)), *theirs]
        tried.append(
            TriedSolution(
                id=key,
                title=solution.title,
                text=solution.text,
                scenarios=tuple(solution.scenarios),
                source=solution.source,
                applied=len(savings) + len(theirs),
                measured=len(measured),
                claimed=sum(saving.claimed for saving in savings) + sum(share.low > 0 for share in theirs),
                saving_share=_mean_share(measured) if measured else None,
                risks_effluent=solution.risks_effluent or LESS_AIR_SCENARIO in solution.scenarios,
                from_peers=len(theirs),
            )
        )
    return sorted(tried, key=lambda solution: -solution.proven_share)


def _mean_share(shares: Sequence[Ranged]) -> Ranged:
    """The applications' errors are taken as independent."""
    share, low, high = np.array(shares).T
    mean, below, above = share.mean(), np.linalg.norm(share - low), np.linalg.norm(high - share)
    return Ranged(float(mean), float(mean - below / len(share)), float(mean + above / len(share)))
