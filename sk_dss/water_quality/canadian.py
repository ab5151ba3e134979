"""The water quality index of the Canadian Council of Ministers of the Environment (CCME)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.indices import Criterion
from sk_dss.findings import ConfigError
from sk_dss.water_quality.samples import Samples, judge, names_where
from sk_dss.water_quality.summary import class_of, grouped, ungrouped

CLASSES = {"poor": 0.0, "marginal": 45.0, "fair": 65.0, "good": 80.0, "excellent": 95.0}
FEWEST = 4  # variables, and samples


def ccme(samples: Samples, limits: Mapping[str, Criterion], by: Sequence[str] = ()) -> pd.DataFrame:
    """The CCME index, from 0 to 100 (every test passes), of all samples together or ``by`` site, year or month.

    The index is 100 - sqrt(F1^2 + F2^2 + F3^2) / 1.732. ``scope`` (F1) is the percentage of variables that ever fail
    and ``frequency`` (F2) that of tests. ``amplitude`` (F3) is nse / (0.01 nse + 0.01), where nse is the sum of
    excursions over the number of tests. A missing result is no test. With fewer than four variables or four samples
    the value is only indicative and gets no ``class``. Source: the CCME's user's manual.

    ``limits`` gives each characteristic's min or max, in the unit of its results in ``samples``. Returns a row for each
    group: ``ccme``, its ``class``, the three factors, the counts of variables, samples and tests, and what is
    ``failing``.
    """
    if lacking := [name for name, criterion in limits.items() if not criterion.has_limit]:
        raise ConfigError(f"the CCME index needs a min or a max for {', '.join(lacking)}")
    verdicts = judge(samples, limits)
    excursions = pd.Series(0.0, index=samples.values.index)
    for name, criterion in limits.items():
        excursions += np.where(verdicts.failing[name], _excursion(samples.results(name)[0], criterion), 0)

    tested, failed = (grouped(marks, samples, by).sum() for marks in (verdicts.analysed, verdicts.failing))
    variables, tests = (tested > 0).sum(axis=1), tested.sum(axis=1)
    count = grouped(verdicts.analysed.any(axis=1), samples, by).sum()
    scope, frequency = 100 * (failed > 0).sum(axis=1) / variables, 100 * failed.sum(axis=1) / tests
    amplitude = 100 - 100 / (1 + grouped(excursions, samples, by).sum() / tests)
    value = (100 - np.sqrt(scope**2 + frequency**2 + amplitude**2) / 1.732).clip(lower=0)
    enough = (variables >= FEWEST) & (count >= FEWEST)
    table = {
        "ccme": value,
        "class": class_of(value.round().where(enough), CLASSES),  # the classes are of whole numbers
        "scope": scope,
        "frequency": frequency,
        "amplitude": amplitude,
        "variables": variables,
        "samples": count,
        "tests": tests,
        "failing": names_where(failed > 0),
        "note": np.where(enough, "", f"indicative: under {FEWEST} variables or {FEWEST} samples"),
    }
    return ungrouped(pd.DataFrame(table), by)


def _excursion(values: NDArray[np.float64], criterion: Criterion) -> NDArray[np.float64]:
    """Value / max - 1, or min / value - 1.

    Both would divide by zero, so by product default the excursion over a maximum of 0 is the value itself, and a
    result counts as at least a hundredth of its minimum.
    """
    excursion = np.zeros(len(values))
    if criterion.max is not None:
        excursion = np.maximum(excursion, values / criterion.max - 1 if criterion.max else values)
    if criterion.min is not None:
        excursion = np.maximum(excursion, criterion.min / np.maximum(values, criterion.min / 100) - 1)
    return excursion
