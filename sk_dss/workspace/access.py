"""What a reader may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Any

import pandas as pd

from sk_dss.chain import Standing
from sk_dss.chain.fleet import as_frame
from sk_dss.chain.solutions import TriedSolution
from sk_dss.findings import Message
from sk_dss.reports.results import ranking_in_words
from sk_dss.reports.sentences import translated
from sk_dss.reports.views import PlantFacts

_OPEN_TO_ALL = ("rank", "rank_low", "rank_high", "score", "score_low", "score_high", "grade", "as_of")


@dataclass(frozen=True)
class Access:
    """What a reader may do. ``plants`` is None for the whole fleet, and ``name`` is that of the token."""

    name: str | None = None
    can_write: bool = False
    plants: frozenset[str] | None = None

    def sees(self, plant: str) -> bool:
        return self.plants is None or plant in self.plants

    def standings(self, standings: Sequence[Standing]) -> Sequence[Standing]:
        """A ranking with nothing but rank and whole score for each closed plant, and without those unranked."""
        if self.plants is None:
            return standings
        own = [each for each in standings if each.plant in self.plants]
        others = [_anonymous(each) for each in standings if each.plant not in self.plants and each.rank]
        # Equal ranks came in the order of their ids, which would tell something about those.
        others.sort(key=lambda each: (each.rank_low, each.rank_high, each.score_low, each.score_high, each.as_of))
        return sorted([*own, *others], key=lambda each: each.rank or inf)

    def ranking(self, standings: Sequence[Standing]) -> pd.DataFrame:
        """What ``standings`` gives, as users get a ranking."""
        return ranking_in_words(as_frame(self.standings(standings)))

    def error(self, text: str) -> str:
        """Why a plant failed. The text may quote a file or a query that several plants share."""
        return text if self.plants is None else translated(Message("error_withheld"))

    def facts(self, facts: PlantFacts) -> PlantFacts:
        """What the reader may know of a plant that is open to them."""
        if not facts.error or self.plants is None:
            return facts
        error = self.error(facts.error)
        return replace(facts, error=error, attention=[line.without_error() for line in facts.attention])

    def solutions(self, solutions: Sequence[TriedSolution]) -> Sequence[TriedSolution]:
        """The solutions, without their sources where those could name a closed plant."""
        return solutions if self.plants is None else [replace(each, source=None) for each in solutions]


EVERYTHING = Access()
"""Reading the whole fleet."""


def _anonymous(standing: Standing) -> Standing:
    """A score and kWh/PE/y together would give the benchmark, and so the plant's size."""
    scores = (round(each or 0.0, 0) for each in (standing.score, standing.score_low, standing.score_high))
    return _bare(standing.rank, standing.rank_low, standing.rank_high, *scores, standing.grade, standing.as_of)


@lru_cache(maxsize=50_000)
def _bare(*cells: Any) -> Standing:
    """All readers with tokens for a few plants see the same rows of the others, so these are made once."""
    return Standing(**dict(zip(_OPEN_TO_ALL, cells, strict=True)))
