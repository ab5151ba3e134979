"""Mamdani inference with centroid defuzzification."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from sk_dss.fuzzy.rules import Condition, Rule
from sk_dss.fuzzy.terms import Terms, knots, memberships
from sk_dss.metrics import Floats

_GRID_POINTS = 301  # of the output's scale, for the min-max centroid
_CHUNK_ROWS = 256  # keeps the min-max shapes in the processor's cache


@dataclass(frozen=True)
class RuleBlock:
    """Inputs, output and rules. Product-sum operators keep an orderly table monotonic; min-max does not."""

    inputs: Mapping[str, Terms]
    output: Terms
    rules: tuple[Rule, ...]
    operators: Literal["product-sum", "min-max"] = "product-sum"


@dataclass(frozen=True)
class Inference:
    """The output for each row, and each rule's strength (rules by rows)."""

    output: Floats
    strengths: Floats


def infer(block: RuleBlock, values: Mapping[str, Floats]) -> Inference:
    """Run a ``block`` on ``values``, which has an equally long array for each input, in the unit of that input's terms.

    A rule's strength, from 0 to 1, is the product of its conditions' truths, or their minimum in a min-max block. The
    output is the centroid of the output terms, each scaled or clipped by its rules' strengths, in those terms' unit.

    A row with a NaN input has NaN for its strengths and its output. A row that fires no rule has a NaN output. This is
    Mamdani's method, and the tests hold it against scikit-fuzzy. The product-sum operators are a product default.
    """
    truths = {name: memberships(terms, values[name]) for name, terms in block.inputs.items()}
    both, either = (np.multiply, np.add) if block.operators == "product-sum" else (np.minimum, np.maximum)

    def truth(condition: Condition) -> Floats:
        first, *others = (truths[condition.input][term] for term in condition.terms)
        total = np.minimum(reduce(either, others, first), 1.0) if others else first
        return 1 - total if condition.negated else total

    strengths = np.array([reduce(both, map(truth, rule.conditions)) for rule in block.rules])
    strengths[:, reduce(np.logical_or, (np.isnan(values[name]) for name in block.inputs))] = np.nan
    activations = {term: np.zeros(strengths.shape[1]) for term in block.output}
    for rule, strength in zip(block.rules, strengths, strict=True):
        either(activations[rule.outcome], strength, out=activations[rule.outcome])
    centroid = _centroid_of_sum if block.operators == "product-sum" else _centroid_of_union
    with np.errstate(invalid="ignore"):
        return Inference(centroid(block.output, activations), strengths)


def _centroid_of_sum(output: Terms, activations: dict[str, Floats]) -> Floats:
    """Scaled trapezoids add up, and so do their areas and moments."""
    area = moment = np.zeros(1)
    for term, (a, b, c, d) in output.items():
        area = area + activations[term] * ((d + c - b - a) / 2)
        moment = moment + activations[term] * ((d * d + d * c + c * c - b * b - b * a - a * a) / 6)
    return moment / area


def _centroid_of_union(output: Terms, activations: dict[str, Floats]) -> Floats:
    """Clipped trapezoids overlap, so their outline is integrated on a grid."""
    corners = knots(output)
    grid = np.linspace(corners[0], corners[-1], _GRID_POINTS)
    shapes = memberships(output, grid)
    centroids = np.empty(len(next(iter(activations.values()))))
    for start in range(0, len(centroids), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        outline = reduce(np.maximum, (np.minimum(activations[term][rows, None], shapes[term]) for term in output))
        outline[:, [0, -1]] /= 2
        centroids[rows] = outline @ grid / outline.sum(axis=1)
    return centroids
