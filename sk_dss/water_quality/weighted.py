"""Indices that are a weighted mean of sub-indices, such as the NSF's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.indices import Criterion, Index, Mean
from sk_dss.findings import ConfigError
from sk_dss.water_quality.samples import Samples, check
from sk_dss.water_quality.summary import class_of


def weighted_index(samples: Samples, index: Index, mean: Mean | None = None) -> pd.DataFrame:
    """Each sample's ``wqi`` from 0 to 100 (best), its ``class``, and a sub-index ``q_<name>`` per characteristic.

    The arithmetic index is sum(w q) and the geometric one prod(q^w), which one very bad result pulls further down.
    ``mean`` overrides the index's own method. The weights w are rescaled to add up to 1 over the characteristics that
    were analysed; ``analysed_pct`` is their share of all weights. ``<x`` is taken as x / 2, and ``>x`` as x.

    ``samples`` has the results in the units of the ``index``'s curves, with NaN for what was not analysed. A sample
    with no result has no ``wqi``. Each index in ``kpi_rules/indices.toml`` states the source of its weights and curves.
    """
    if index.method not in ("arithmetic", "geometric"):
        raise ConfigError(f"a weighted index needs the method arithmetic or geometric, not {index.method}")
    check(samples, index.criteria)
    qualities = pd.DataFrame(
        {name: _sub_index(samples, name, criterion) for name, criterion in index.criteria.items()},
        index=samples.values.index,
    )
    weights = pd.Series({name: criterion.weight for name, criterion in index.criteria.items()})
    analysed = qualities.notna() * weights
    shares = analysed.div(analysed.sum(axis=1), axis=0).where(qualities.notna())
    if (mean or index.method) == "geometric":
        value = (qualities**shares).prod(axis=1, min_count=1)
    else:
        value = (qualities * shares).sum(axis=1, min_count=1)
    result = {
        "wqi": value,
        "class": class_of(value, index.classes),
        "analysed_pct": 100 * analysed.sum(axis=1) / weights.sum(),
    }
    return pd.concat([pd.DataFrame(result), qualities.add_prefix("q_")], axis=1)


def _sub_index(samples: Samples, name: str, criterion: Criterion) -> NDArray[np.float64]:
    """The criterion's curve at each result; level beyond its ends."""
    values, below, _ = samples.results(name)
    values = np.where(below, values / 2, values)
    results, qualities = np.array(criterion.curve).T
    if criterion.log:
        values, results = np.log(np.maximum(values, results[0])), np.log(results)
    return np.asarray(np.interp(values, results, qualities))
