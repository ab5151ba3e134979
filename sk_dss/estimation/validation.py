"""Scores on samples that a model has not seen, forward in time."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sk_dss import metrics
from sk_dss.config.estimation import EstimationSettings, Method
from sk_dss.estimation import methods
from sk_dss.estimation.history import Estimator, History, Prediction, column
from sk_dss.metrics import Floats

TRAINING_SHARE = 0.6


@dataclass(frozen=True)
class Validation:
    """How a model fitted to the earlier samples did on the ``tested`` later ones, of ``samples`` in all.

    Scores are of concentrations, as the thesis's gate is; loads would earn credit for the metered flow. A skill is the
    share of a baseline's error that is removed, the baselines being the mean of all earlier samples and the last one.
    """

    status: Literal["validated", "provisional"]
    samples: int
    tested: int
    relative_mae: float
    r2: float
    cv_rmse: float
    bias: float
    coverage: float
    skill_over_mean: float
    skill_over_last: float
    shortfall: str  # why it is provisional, or empty


def forecasts(estimator: Estimator, history: History, start: int) -> dict[str, tuple[Floats, Prediction]]:
    """Each pollutant's samples from ``start`` on, and what the samples of earlier days gave for them."""
    days, at, every = estimator.forecast(history, start)
    return {
        name: (history.on(column(name), days[own]), every[own])
        for position, name in enumerate(estimator.pollutants)
        if (own := at == position).any()
    }


def hold_out(method: Method, history: History, seed: int) -> dict[str, tuple[Floats, Prediction]]:
    """The ``forecasts`` of about the last 40 % of each pollutant's samples, by the method fitted to the rest."""
    start, latest, results = history.start, {}, {}
    for name in history.sampled():
        days = history.sample_days(name)
        if abs(np.mean(days < start) - TRAINING_SHARE) > 0.15:  # otherwise the last split serves this pollutant too
            start = int(days[round(TRAINING_SHARE * len(days))])
            latest = forecasts(methods.fit(method, history.before(start), seed, history.sampled()), history, start)
        results[name] = latest[name]
    return results


def validate(history: History, settings: EstimationSettings, seed: int) -> dict[str, Validation]:
    """Split once by date, fit to the earlier samples, and estimate each later one from what was known before it."""
    results = hold_out(settings.method, history, seed)
    return {name: _score(history, name, forecast, settings) for name, (_, forecast) in results.items()}


def _score(history: History, pollutant: str, forecast: Prediction, settings: EstimationSettings) -> Validation:
    every, tested = history.on(column(pollutant), history.sample_days(pollutant)), len(forecast.mean)
    measured, before = every[-tested:], slice(-tested - 1, -1)
    running_mean = every.cumsum() / np.arange(1, len(every) + 1)
    error = metrics.relative_mae(measured, forecast.mean)
    over_mean, over_last = (metrics.skill(measured, forecast.mean, guess[before]) for guess in (running_mean, every))
    checks = {
        f"it has {len(every)} of the {settings.gate_samples} lab days needed": len(every) >= settings.gate_samples,
        f"its error of {error:.1%} is not under {settings.gate_relative_mae:.1%}": error < settings.gate_relative_mae,
        "it does not beat the mean of earlier samples": over_mean > 0,
        "it does not beat the last sample": over_last > 0,
    }
    return Validation(
        status="validated" if all(checks.values()) else "provisional",
        samples=len(every),
        tested=tested,
        relative_mae=error,
        r2=metrics.nse(measured, forecast.mean),
        cv_rmse=metrics.cv_rmse(measured, forecast.mean),
        bias=metrics.bias(measured, forecast.mean),
        coverage=metrics.coverage(measured, forecast.low, forecast.high),
        skill_over_mean=over_mean,
        skill_over_last=over_last,
        shortfall="; ".join(failure for failure, passed in checks.items() if not passed),
    )
