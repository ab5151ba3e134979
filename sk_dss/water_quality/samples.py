"""Laboratory results, and whether each meets its limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.base import unknown
from sk_dss.config.indices import Criterion
from sk_dss.findings import DataError, Finding

Mask = NDArray[np.bool_]

_ROUNDING = 1e-9  # a result on its limit passes, even after a change of unit


@dataclass(frozen=True)
class Samples:
    """A row per sample in each frame.

    ``values`` has a column per characteristic, NaN where it was not analysed. A result of ``<x`` or ``>x`` holds x,
    with True in ``below`` or ``above``, which need only the columns concerned. ``context`` says where and when: any
    of ``sample``, ``department``, ``municipality``, ``site``, ``date``, ``year`` and ``month``.
    """

    values: pd.DataFrame
    below: pd.DataFrame = field(default_factory=pd.DataFrame)
    above: pd.DataFrame = field(default_factory=pd.DataFrame)
    context: pd.DataFrame = field(default_factory=pd.DataFrame)
    findings: tuple[Finding, ...] = ()

    def results(self, name: str) -> tuple[NDArray[np.float64], Mask, Mask]:
        """One characteristic's values, and which are ``<`` and ``>``. Without a column it was never analysed."""
        count = len(self.values)
        values = self.values[name].to_numpy(float, na_value=np.nan) if name in self.values else np.full(count, np.nan)
        below, above = (
            marks[name].to_numpy(bool) if name in marks else np.zeros(count, bool) for marks in (self.below, self.above)
        )
        return values, below, above


@dataclass(frozen=True)
class Verdicts:
    """Boolean frames like ``Samples.values``. A ``doubtful`` result, such as <0.5 against 0.1, does not fail."""

    analysed: pd.DataFrame
    failing: pd.DataFrame
    doubtful: pd.DataFrame


def check(samples: Samples, criteria: Mapping[str, Criterion]) -> None:
    """Refuse results that would count for nothing: a mistyped E. coli must not make water look safe."""
    advice = "sk_dss.lab.wqi.read_samples(path, index) reads a laboratory's own headers, units and results such as <1"
    if not isinstance(samples, Samples):
        raise DataError(f"give the results as Samples(frame), not as a {type(samples).__name__}; {advice}")
    for name, column in samples.values.items():
        if name not in criteria:
            raise DataError(f"{unknown('characteristic', str(name), list(criteria))}. Rename or drop it; {advice}")
        numbers = pd.to_numeric(column, errors="coerce")
        if numbers.count() < column.count() or (numbers < 0).any():
            raise DataError(f"{name} must hold numbers from 0 up, or gaps; {advice}")


def judge(samples: Samples, criteria: Mapping[str, Criterion]) -> Verdicts:
    """Test each result against its criterion's limits, which are themselves acceptable.

    ``<x`` stands for anything from 0 up to x and ``>x`` for anything over x, and fails only if all of that does.
    Against a maximum of 0, ``<x`` is the laboratory's way to say that it found nothing, and passes.
    """
    check(samples, criteria)
    analysed, failing, doubtful = {}, {}, {}
    for name, criterion in criteria.items():
        values, below, above = samples.results(name)
        least = 0 if criterion.min is None else criterion.min
        most = np.inf if criterion.max is None else criterion.max
        low, high = values < least * (1 - _ROUNDING), values > most * (1 + _ROUNDING)
        analysed[name] = ~np.isnan(values)
        failing[name] = np.where(below, (values <= least) & (least > 0), np.where(above, values >= most, low | high))
        might_fail = (below & ((least > 0) | (high & (most > 0)))) | (above & (low | (most < np.inf)))
        doubtful[name] = might_fail & analysed[name] & ~failing[name]
    return Verdicts(*(pd.DataFrame(masks, index=samples.values.index) for masks in (analysed, failing, doubtful)))


def doubtful_results(samples: Samples, criteria: Mapping[str, Criterion]) -> list[Finding]:
    """A warning that names the characteristics with a result, such as <0.5 against 0.1, that may or may not pass."""
    if not (samples.below.size or samples.above.size):
        return []
    doubtful = judge(samples, criteria).doubtful.any()
    names = list(doubtful.index[doubtful])
    return [Finding("doubtful_results", {"characteristics": names})] if names else []


def names_where(marks: pd.DataFrame) -> pd.Categorical:
    """For each row of a boolean frame, its true columns as ``"a; b"``. Each pattern is joined only once."""
    matrix, names = marks.to_numpy(bool), marks.columns.to_numpy()
    packed = pd.DataFrame(np.packbits(matrix, axis=1))
    patterns = packed.groupby(list(packed), sort=False).ngroup()
    examples = matrix[patterns.drop_duplicates().index]
    return pd.Categorical.from_codes(patterns, ["; ".join(names[row]) for row in examples])
