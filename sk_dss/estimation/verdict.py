"""What a backtest shows, once chance is allowed for."""

from typing import Literal

import pandas as pd

from sk_dss.estimation.backtesting import MEAN, RECIPE, Backtest
from sk_dss.estimation.history import FLOW
from sk_dss.findings import Message

_FEW_SAMPLES = 30
_LEAST_COVERAGE = 0.8


def verdicts(backtest: Backtest) -> list[Message]:
    """Say for each pollutant how good the plant's method is, and whether it beats the plain mean and the recipe.

    Parameters
    ----------
    backtest : Backtest
        As ``backtest`` returns it.

    Returns
    -------
    list of Message
        One for each pollutant.

    Notes
    -----
    Two methods differ if a paired t-test on their absolute errors of the load says so at the 5 % level. Errors are
    first averaged by week, since neighbouring days err alike. The test and the marks for few samples (under 30) and
    for too narrow a range (under 80 % inside) are product defaults.
    """
    messages = []
    for scores in backtest.table[backtest.table["method"] == backtest.method].to_dict("records"):
        days = backtest.days[backtest.days["pollutant"] == scores["pollutant"]]
        errors = (days["estimated"] - days["measured"]).abs() * days[FLOW]
        weekly = errors.groupby([days["date"].dt.to_period("W"), days["method"]]).mean().unstack()
        own, samples = weekly[backtest.method], days["date"].nunique()
        values = {
            "pollutant": scores["pollutant"].upper(),
            "day_pct": 100 * scores["day_error"],
            "month_pct": 100 * scores["month_error"],
            "against_mean": _standing(own, weekly[MEAN]),
            "against_recipe": None if backtest.method == RECIPE else _standing(own, weekly[RECIPE]),
            "few_samples": samples if samples < _FEW_SAMPLES else None,
            "inside_pct": 100 * scores["coverage"],
            "range_too_narrow": scores["coverage"] < _LEAST_COVERAGE,
        }
        messages.append(Message("backtest_verdict", values))
    return messages


def _standing(errors: pd.Series, rival: pd.Series) -> Literal["better", "worse", "level"]:
    from scipy.stats import t

    gains = rival - errors
    if abs(gains.mean()) > t.ppf(0.975, len(gains) - 1) * gains.sem():
        return "better" if gains.mean() > 0 else "worse"
    return "level"
