"""A random forest for what a regression misses: thresholds, saturation and interplay between the predictors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sk_dss.estimation.history import Ints
from sk_dss.forests import Forest
from sk_dss.metrics import Floats

# Product defaults. More or deeper trees give no measurable gain on so few samples.
TREES = 10
DEPTH = 4
FEATURE_SHARE = 0.6  # of the predictors, that each split chooses among
LEAF_SAMPLES = 6
EXPECTED_WEIGHT, WEIGHT_SD = 0.5, 0.25
DAY_CLASSES = 61  # a prime, so that samples at any usual interval fall into many classes
_GRAIN = 2.0**-16  # a power of two, so that sums of its multiples are exact


@dataclass(frozen=True, eq=False)
class ResidualForest:
    """Each tree learns from half of the days, and ``left_out[day % DAY_CLASSES]`` tells which trees never saw a day.

    A sample's residual can thus be taken afresh at any time, after a correction too, from trees that do not know it.
    """

    forest: Forest
    left_out: NDArray[np.bool_]

    @classmethod
    def grow(cls, inputs: Floats, target: Floats, day: Ints, seed: int) -> tuple[Self, Floats]:
        """The trees, scaled by how well they predict the samples that they have not seen; and those predictions."""
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        left_out = np.random.default_rng(seed).permuted(np.tile(np.arange(TREES) % 2 == 0, (DAY_CLASSES, 1)), axis=1)
        rows, random, trees = inputs.astype(np.float32), np.random.RandomState(seed), []
        # Between equally good splits, the target's last bits would decide, and those vary with processor and threads.
        target = np.rint(target / _GRAIN) * _GRAIN
        with config_context(skip_parameter_validation=True):  # checking would take longer than growing
            for out in left_out[day % DAY_CLASSES].T:
                own = (rows[:1], np.zeros(1)) if out.all() else (rows[~out], target[~out])
                tree = DecisionTreeRegressor(
                    max_depth=DEPTH, min_samples_leaf=LEAF_SAMPLES, max_features=FEATURE_SHARE, random_state=random
                )
                trees.append(tree.fit(*own, check_input=False))
        forest = Forest.from_trees(trees)
        unseen = cls(forest, left_out).predict_unseen(inputs, day)
        prior = (np.mean(target**2) + 1e-9) / WEIGHT_SD**2
        weight = np.clip((unseen @ target + prior * EXPECTED_WEIGHT) / (unseen @ unseen + prior), 0, 1.5)
        return cls(replace(forest, value=weight * forest.value), left_out), weight * unseen

    def predict_unseen(self, inputs: Floats, day: Ints) -> Floats:
        """The mean of the trees that did not learn from each day."""
        votes = self.forest.value[self.forest.leaves(inputs)]
        return np.asarray((votes * self.left_out[day % DAY_CLASSES]).sum(axis=1) / self.left_out[0].sum())
