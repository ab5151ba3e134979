"""IRCA, Colombia's risk index for drinking water."""

import numpy as np
import pandas as pd

from sk_dss.config.indices import Index
from sk_dss.findings import ConfigError
from sk_dss.imputation.registry import complete
from sk_dss.water_quality.samples import Samples, Verdicts, judge, names_where
from sk_dss.water_quality.summary import class_of

FEWEST_TO_LEARN_FROM = 10


def irca(samples: Samples, index: Index) -> pd.DataFrame:
    """Each sample's IRCA, from 0 (no risk) to 100.

    IRCA = 100 x the scores of the failing characteristics / the scores of those analysed. It is 100 when a decisive
    characteristic (a poison or a parasite) fails, and NaN when nothing that has a score was analysed.
    Source: Resolución 2115 de 2007.

    Beside ``irca``, ``risk`` and ``failing`` come ``analysed_pct``, the share of all scores that was analysed, and
    ``irca_lowest`` and ``irca_highest``: the index if every unanalysed or doubtful result passed, or failed. Those
    bounds take unanalysed decisive characteristics to pass, or the highest would nearly always be 100.

    ``index`` holds the scores and limits, as ``load_index("irca")`` gives them. ``samples`` has the results in the
    units of those limits, mostly mg/L, with NaN for what was not analysed. The bounds are a product default.
    """
    scores = _scores(index)
    verdicts = judge(samples, index.criteria)
    analysed, failing, doubtful = (
        _total(marks, scores) for marks in (verdicts.analysed, verdicts.failing, verdicts.doubtful)
    )
    unfit = _any_decisive(verdicts.failing, scores)
    official = (100 * failing / analysed).mask(unfit, 100.0)
    highest = 100 * (1 - (analysed - failing - doubtful) / scores.sum())
    return pd.DataFrame(
        {
            "irca": official,
            "risk": class_of(official, index.classes),
            "irca_lowest": (100 * failing / scores.sum()).mask(unfit, 100.0),
            "irca_highest": highest.mask(unfit | _any_decisive(verdicts.doubtful, scores), 100.0),
            "analysed_pct": 100 * analysed / scores.sum(),
            "failing": names_where(verdicts.failing),
        }
    )


def irca_estimate(samples: Samples, index: Index) -> pd.DataFrame:
    """An estimate of each sample's IRCA with its gaps filled. It is not the regulation's value.

    What is filled is the chance that a characteristic fails, by regression on which of the others fail: a
    filled count of 0.2 E. coli would always fail, whereas a chance adds its share of the score. A characteristic with
    fewer than ten results in the whole table stays out. ``estimated`` names those that were filled.

    ``samples`` and ``index`` are as in ``irca``. Returns a row for each sample, with ``irca_estimate`` from 0 to 100
    and its ``risk_estimate``; a sample with no result has neither. The method is a product default.
    """
    scores = _scores(index)
    verdicts = judge(samples, index.criteria)
    chances = _chances_of_failing(verdicts, scores)
    estimate = 100 * _total(chances.fillna(0), scores) / _total(chances.notna(), scores)
    estimate = estimate.mask(_any_decisive(verdicts.failing, scores), 100.0)
    return pd.DataFrame(
        {
            "irca_estimate": estimate,
            "risk_estimate": class_of(estimate, index.classes),
            "estimated": names_where(chances.notna() & ~verdicts.analysed[scores.index]),
        }
    )


def _chances_of_failing(verdicts: Verdicts, scores: pd.Series) -> pd.DataFrame:
    chances = verdicts.failing[scores.index].astype(float).where(verdicts.analysed)
    rows, columns = chances.notna().any(axis=1).to_numpy(), chances.count() >= FEWEST_TO_LEARN_FROM
    if columns.any():
        known = chances.loc[rows, columns].to_numpy()
        [filled] = complete("regression", known, np.arange(len(known), dtype=float))
        chances.loc[rows, columns] = filled.clip(0, 1)
    return chances


def _scores(index: Index) -> pd.Series:
    if index.method != "irca":
        raise ConfigError(f"IRCA needs an index whose method is irca, not {index.method}")
    return pd.Series({name: rule.weight for name, rule in index.criteria.items() if not rule.decisive})


def _total(marks: pd.DataFrame, scores: pd.Series) -> pd.Series:
    return pd.Series(np.einsum("ij,j", marks[scores.index].to_numpy(), scores.to_numpy()), index=marks.index)


def _any_decisive(marks: pd.DataFrame, scores: pd.Series) -> pd.Series:
    return marks.drop(columns=scores.index).any(axis=1)
