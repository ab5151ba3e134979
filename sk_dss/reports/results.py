"""Rankings and solutions as the frames that users get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sk_dss.chain.solutions import TriedSolution

_SOLUTION = ["id", "title", "text", "scenarios", "source", "applied", "measured", "claimed"]
_SHARES = ["saving_share", "saving_share_low", "saving_share_high"]


def ranking_in_words(ranking: pd.DataFrame) -> pd.DataFrame:
    """A ranking with its messages in English."""
    words = {name: ranking[name].map(str, na_action="ignore").astype("str") for name in ("reason", "target_basis")}
    return ranking.assign(**words)


def solution_frame(solutions: Sequence[TriedSolution]) -> pd.DataFrame:
    """A row for each solution."""
    rows = [[*(getattr(each, name) for name in _SOLUTION), *(each.saving_share or [np.nan] * 3)] for each in solutions]
    return pd.DataFrame(rows, columns=[*_SOLUTION, *_SHARES]).assign(from_peers=[each.from_peers for each in solutions])
