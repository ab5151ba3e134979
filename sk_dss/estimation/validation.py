"""Scores on samples that a model has not seen, forward in time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from sk_dss import metrics
from sk_dss.config.estimation import EstimationSettings, Method
from sk_dss.estimation import methods
from sk_dss.estimation.history import Estimator, History, Prediction, column
from sk_dss.findings import Message, verbatim
from sk_dss.metrics import Floats
from sk_dss.serial import packed, unpacked

TRAINING_SHARE = 0.6


@dataclass(frozen=True)
class Validation:
    """How a model fitted to the earlier samples did on the ``tested`` later ones, of ``samples`` in all.

    Scores are of concentrations, as the thesis's gate is; loads would earn credit for the metered flow. A skill is the
    share of a baseline's error that is removed, the baselines being the mean of all earlier samples and the last one.
    ``unmet`` says why it is provisional.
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
    unmet: tuple[Message, ...] = field(repr=False)

    @property
    def shortfall(self) -> str:
        """Why the model is provisional, in English; empty if it is validated."""
        return "; ".join(map(str, self.unmet))

    def scores(self) -> dict[str, str | float]:
        """The status, the counts and the scores, by name."""
        return {name: value for name, value in vars(self).items() if name != "unmet"}

    def to_plain(self) -> dict[str, object]:
        """The validation in a form that suits JSON."""
        return self.scores() | packed({"unmet": self.unmet})

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        """What ``to_plain`` gave. Release 0.2.0 stored the ``shortfall`` as text."""
        scores: dict[str, Any] = {name: np.nan if value is None else value for name, value in unpacked(plain).items()}
        text = scores.pop("shortfall", "")
        scores["unmet"] = (verbatim(text),) if text else tuple(scores.get("unmet", ()))
        return cls(**scores)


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
    has_enough_samples, is_accurate = len(every) >= settings.gate_samples, error < settings.gate_relative_mae
    checks = {
        Message("gate_samples", {"samples": len(every), "needed": settings.gate_samples}): has_enough_samples,
        Message("gate_error", {"error": error, "limit": settings.gate_relative_mae}): is_accurate,
        Message("gate_mean"): over_mean > 0,
        Message("gate_last_sample"): over_last > 0,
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
        unmet=tuple(failure for failure, passed in checks.items() if not passed),
    )
