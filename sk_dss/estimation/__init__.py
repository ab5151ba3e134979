"""Daily COD and BOD between laboratory samples, with ranges, validation and a life cycle for the models."""

from sk_dss.estimation.backtesting import Backtest, backtest
from sk_dss.estimation.default import REACH_DAYS
from sk_dss.estimation.history import MIN_SAMPLES, POLLUTANTS
from sk_dss.estimation.lifecycle import Comparison, compare, compare_loads, retraining_reason
from sk_dss.estimation.model import LoadModel, estimate, train
from sk_dss.estimation.period_errors import pause_variance, period_sd
from sk_dss.estimation.sampling import findings
from sk_dss.estimation.validation import Validation

__all__ = [
    "MIN_SAMPLES",
    "POLLUTANTS",
    "REACH_DAYS",
    "Backtest",
    "Comparison",
    "LoadModel",
    "Validation",
    "backtest",
    "compare",
    "compare_loads",
    "estimate",
    "findings",
    "pause_variance",
    "period_sd",
    "retraining_reason",
    "train",
]
