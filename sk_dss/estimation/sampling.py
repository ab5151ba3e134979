"""What a plant should know about its model and its laboratory sampling."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from sk_dss.estimation.history import MIN_SAMPLES, History, column, weekday
from sk_dss.estimation.model import LoadModel
from sk_dss.findings import Finding, Severity, Value
from sk_dss.screening import median

# Product defaults.
RECENT_SAMPLES = 26
ONE_WEEKDAY_SHARE = 0.9
OVERDUE_INTERVALS = 2
LAB_DELAY_DAYS = 7  # a BOD5 result cannot be had in under five days


def findings(model: LoadModel | None, days: pd.DataFrame | History) -> list[Finding]:
    """What a plant should know about its sampling and its model.

    Parameters
    ----------
    model : LoadModel or None
        The active model, if there is one.
    days : pandas.DataFrame or History
        Measured values by the glossary's names, such as ``flow_m3`` and ``cod_in_mg_l``. There is a row for every
        calendar day, with NaN for what is missing.

    Returns
    -------
    list of Finding
        For each pollutant: too few samples, samples on one weekday only, an overdue sample, a provisional model, and
        what more samples would give.

    Notes
    -----
    The thresholds are product defaults.
    """
    history = History.of(days)
    if not (pollutants := history.sampled(least=1)):
        return [Finding("too_few_samples", {"needed": MIN_SAMPLES})]
    return [finding for name in pollutants for finding in _about(name, history, model)]


def _about(pollutant: str, history: History, model: LoadModel | None) -> Iterator[Finding]:
    days = history.sample_days(pollutant)

    def finding(code: str, severity: Severity, **values: Value) -> Finding:
        return Finding(code, {"pollutant": pollutant, **values}, severity, column(pollutant))

    if len(days) < MIN_SAMPLES:
        yield finding(
            "too_few_samples", "info" if history.sampled() else "warning", samples=len(days), needed=MIN_SAMPLES
        )
        return
    recent = days[-RECENT_SAMPLES:]
    interval, counts = median(np.diff(recent)), np.bincount(weekday(recent))
    if counts.max() >= ONE_WEEKDAY_SHARE * len(recent):
        yield finding("one_weekday", "info", count=int(counts.max()), samples=len(recent), weekday=int(counts.argmax()))
    if (waited := int(history.stop - 1 - days[-1])) > OVERDUE_INTERVALS * interval + LAB_DELAY_DAYS:
        yield finding("sample_overdue", "warning", last=date.fromordinal(days[-1]), waited=waited, interval=interval)
    if model is None or pollutant not in model.pollutants:
        return
    if (scores := model.validation[pollutant]).status == "provisional":
        yield finding("provisional_model", "info", unmet=list(scores.unmet))
    if interval > 2 and model.doubling_gain[pollutant] > 0:
        yield finding("sample_more_often", "info", interval=interval, gain=model.doubling_gain[pollutant])
