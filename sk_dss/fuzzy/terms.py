"""Linguistic terms, as trapezoids."""

from collections.abc import Mapping
from functools import cache
from itertools import pairwise

import numpy as np

from sk_dss.metrics import Floats

Terms = Mapping[str, tuple[float, float, float, float]]


def partition(peaks: Mapping[str, float | tuple[float, float]]) -> Terms:
    """Terms that add up to one everywhere: each is 1 at its peak, and falls to 0 at its neighbours' peaks.

    ``peaks`` gives each term's peak in the input's unit, as a value or as a span (from, to). Peaks that touch or
    overlap are a ValueError. Returns each term's four corners, from the lowest term to the highest. A product default.

    >>> partition({"low": 10, "high": (20, 30)})
    {'low': (10, 10, 10, 20), 'high': (10, 20, 30, 30)}
    """
    spans = sorted((peak if isinstance(peak, tuple) else (peak, peak), name) for name, peak in peaks.items())
    tops = [top for top, _ in spans]
    if any(start > end for start, end in tops) or any(left[1] >= right[0] for left, right in pairwise(tops)):
        raise ValueError("the terms' peaks must not overlap")
    rises = [tops[0][0], *(end for _, end in tops[:-1])]
    falls = [*(start for start, _ in tops[1:]), tops[-1][1]]
    return {name: (rise, *top, fall) for (top, name), rise, fall in zip(spans, rises, falls, strict=True)}


def knots(terms: Terms) -> Floats:
    """The values between which every term is a straight line."""
    return np.array(sorted({corner for corners in terms.values() for corner in corners}), dtype=float)


def memberships(terms: Terms, values: Floats) -> dict[str, Floats]:
    """Each term's truth, from 0 to 1, for each of the ``values``, which are in the unit of the ``terms``.

    NaN gives NaN. The shape is scikit-fuzzy's trapezoid. By product default, a truth beyond the outermost corners stays
    as it is there.
    """
    points = knots(terms)
    return {name: np.interp(values, points, _heights(tuple(points), corners)) for name, corners in terms.items()}


@cache
def _heights(points: tuple[float, ...], corners: tuple[float, float, float, float]) -> Floats:
    import skfuzzy  # here, because it loads much of SciPy, and many commands never need it

    return np.asarray(skfuzzy.trapmf(np.array(points), corners))
