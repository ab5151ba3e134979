"""A random forest, or boosted trees, on samples' fingerprints. scikit-learn grows them; plain arrays keep them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from sk_dss.enose.fingerprint import Fingerprint, Matrix
from sk_dss.forests import Forest

Method = Literal["forest", "boosting"]

LEARNING_RATE = 0.2
TREES_PER_ROUND = 5  # boosting gets a round, of a tree per class, for every five trees that a forest would get
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Recipe:
    """How the trees are grown."""

    method: Method
    trees: int
    features_per_split: int
    seed: int


@dataclass(frozen=True, eq=False)
class Classifier:
    """Trees that give the probabilities of the ``classes`` that they were grown on, which are whole numbers."""

    method: Method
    classes: NDArray[np.intp]
    fingerprint: Fingerprint
    forest: Forest

    @classmethod
    def fit(cls, features: Matrix, classes: NDArray[np.intp], recipe: Recipe) -> Self:
        from sklearn.ensemble import GradientBoostingClassifier

        fingerprint = Fingerprint.fit(features, classes)
        inputs = fingerprint.inputs(features)
        tried = min(recipe.features_per_split, inputs.shape[1])
        if recipe.method == "forest":
            forest = _random_forest(inputs, classes, recipe.trees, tried, recipe.seed)
        else:
            rounds = max(1, recipe.trees // TREES_PER_ROUND)
            boosted = GradientBoostingClassifier(
                n_estimators=rounds,
                learning_rate=LEARNING_RATE,
                init="zero",
                max_features=tried,
                random_state=recipe.seed,
            )
            forest = Forest.from_trees(boosted.fit(inputs, classes).estimators_.ravel())
        return cls(recipe.method, np.unique(classes), fingerprint, forest)

    def probabilities(self, features: Matrix, count: int) -> Matrix:
        """A row per sample and a column for each of ``count`` classes; 0 for a class that the trees never saw."""
        result = np.zeros((len(features), count))
        predict = self.forest.predict if self.method == "forest" else self._boosted
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            result[rows, self.classes] = predict(self.fingerprint.inputs(features[rows]))
        return result

    def _boosted(self, inputs: Matrix) -> Matrix:
        """The softmax of each class's sum over the rounds. Two classes share one tree a round, for the second."""
        from scipy.special import softmax

        steps = LEARNING_RATE * self.forest.value[self.forest.leaves(inputs)]
        if len(self.classes) == 2:
            scores = np.column_stack([np.zeros(len(inputs)), steps.sum(axis=1)])
        else:
            scores = steps.reshape(len(inputs), -1, len(self.classes)).sum(axis=1)
        return np.asarray(softmax(scores, axis=1))


def _random_forest(inputs: Matrix, classes: NDArray[np.intp], count: int, features_per_split: int, seed: int) -> Forest:
    """Breiman's forest, tree by tree: on a few hundred rows, RandomForestClassifier's checks take most of its time.

    The squared error of a column of 0 and 1 for each class is the Gini impurity, and a leaf's means are its shares.
    """
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    rows, marks = inputs.astype(np.float32), (classes[:, None] == np.unique(classes)).astype(float)
    random, trees = np.random.RandomState(seed), []
    with config_context(skip_parameter_validation=True):
        for _ in range(count):
            drawn = random.randint(len(rows), size=len(rows))
            tree = DecisionTreeRegressor(max_features=features_per_split, random_state=random)
            trees.append(tree.fit(rows[drawn], marks[drawn], check_input=False))
    return Forest.from_trees(trees)
