"""What a plant should know about its model and its laboratory sampling."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from sk_dss.estimation.history import MIN_SAMPLES, History, Ints, column, weekday
from sk_dss.estimation.model import LoadModel
from sk_dss.findings import Finding

# Product defaults.
RECENT_SAMPLES = 26
ONE_WEEKDAY_SHARE = 0.9
OVERDUE_INTERVALS = 2
LAB_DELAY_DAYS = 7  # a BOD5 result cannot be had in under five days
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def findings(model: LoadModel | None, days: pd.DataFrame | History) -> list[Finding]:
    """Too few samples, a provisional model, one weekday only, an overdue sample, and what more samples would give."""
    history = History.of(days)
    if not (pollutants := history.sampled(least=1)):
        message = f"There is no inlet COD or BOD sample, so no load is known; {MIN_SAMPLES} of either are needed."
        return [Finding("too_few_samples", message)]
    return [finding for name in pollutants for finding in _about(name, history, model)]


def _about(pollutant: str, history: History, model: LoadModel | None) -> Iterator[Finding]:
    name, variable, days = pollutant.upper(), column(pollutant), history.sample_days(pollutant)
    if len(days) < MIN_SAMPLES:
        message = (
            f"{name} is not estimated between samples: it has {len(days)} of the {MIN_SAMPLES} samples needed, "
            f"so take {MIN_SAMPLES - len(days)} more."
        )
        yield Finding("too_few_samples", message, "info" if history.sampled() else "warning", variable)
        return
    recent = days[-RECENT_SAMPLES:]
    interval = float(np.median(np.diff(recent)))
    yield from _one_weekday(name, variable, recent)
    if (waited := history.stop - 1 - days[-1]) > OVERDUE_INTERVALS * interval + LAB_DELAY_DAYS:
        message = (
            f"A {name} sample is overdue: the last was on {date.fromordinal(days[-1])}, {waited} days before the "
            f"latest record, and the usual interval is {interval:g} d. The load's range widens until one arrives."
        )
        yield Finding("sample_overdue", message, "warning", variable)
    if model is None or pollutant not in model.pollutants:
        return
    if (scores := model.validation[pollutant]).status == "provisional":
        yield Finding("provisional_model", f"The {name} model is provisional: {scores.shortfall}.", "info", variable)
    if interval > 2 and model.doubling_gain[pollutant] > 0:
        message = (
            f"Sampling {name} twice as often as the present once in {interval:g} days would narrow the range of a "
            f"month's load by about {model.doubling_gain[pollutant]:.0%}."
        )
        yield Finding("sample_more_often", message, "info", variable)


def _one_weekday(name: str, variable: str, recent: Ints) -> Iterator[Finding]:
    counts = np.bincount(weekday(recent))
    if counts.max() >= ONE_WEEKDAY_SHARE * len(recent):
        message = (
            f"{counts.max()} of the last {len(recent)} {name} samples were taken on a {WEEKDAYS[counts.argmax()]}, "
            "which hides the weekly pattern and can bias the load. Sampling every 6 or 8 days would show it."
        )
        yield Finding("one_weekday", message, "info", variable)
