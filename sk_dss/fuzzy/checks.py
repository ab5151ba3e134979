"""Searches for inputs on which a block misbehaves."""

import numpy as np

from sk_dss.fuzzy.inference import RuleBlock, infer
from sk_dss.fuzzy.terms import knots
from sk_dss.metrics import Floats

_MOST_POINTS = 20_000
_ROUNDING = 1e-6


def find_gap(block: RuleBlock) -> dict[str, float] | None:
    """Values of the ``block``'s inputs, in their own units, at which no rule fires; None if there are none.

    The search covers every combination of the terms' corners, and a grid between them whose size is a product default.
    Missing inputs are not tried.
    """
    grid, output = _survey(block)
    return _first(grid, np.isnan(output))


def find_rise(block: RuleBlock, name: str, sign: int = 1) -> dict[str, float] | None:
    """Values of the ``block``'s inputs at which the output rises as input ``name`` grows; None if it never does.

    With ``sign`` -1 it looks for a rise as that input shrinks. The values are in the inputs' own units. The search is
    that of ``find_gap``, and passes over places where no rule fires.
    """
    grid, output = _survey(block)
    return _first(grid, sign * np.diff(output, axis=list(grid).index(name)) > _ROUNDING)


def _survey(block: RuleBlock) -> tuple[dict[str, Floats], Floats]:
    """The output at every combination of the terms' corners, and of as many points between them as is quick."""
    corners = [knots(terms) for terms in block.inputs.values()]
    steps = int(np.clip((_MOST_POINTS / np.prod([len(c) for c in corners])) ** (1 / len(corners)), 2, 8))
    axes = [np.interp(np.arange((len(c) - 1) * steps + 1) / steps, np.arange(len(c)), c) for c in corners]
    grid = dict(zip(block.inputs, np.meshgrid(*axes, indexing="ij"), strict=True))
    output = infer(block, {name: values.ravel() for name, values in grid.items()}).output
    return grid, output.reshape([len(axis) for axis in axes])


def _first(grid: dict[str, Floats], found: np.ndarray) -> dict[str, float] | None:
    if not found.any():
        return None
    return {name: float(values[tuple(np.argwhere(found)[0])]) for name, values in grid.items()}
