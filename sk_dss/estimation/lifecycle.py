"""When a model is due for retraining, and whether its challenger is any better."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sk_dss import metrics
from sk_dss.config.estimation import EstimationSettings
from sk_dss.estimation import methods
from sk_dss.estimation.history import MIN_SAMPLES, History, Ints, column
from sk_dss.estimation.model import LoadModel, estimate, fingerprint
from sk_dss.estimation.validation import forecasts, hold_out
from sk_dss.findings import Message

# Product defaults.
MIN_NEW_SAMPLES = 6  # half for the challenger to learn from, half to judge both on
GROWTH = 1.5
DRIFT_SAMPLES = 10
DRIFT_OFFSET = 1.2  # the mean error of those samples, in standard deviations
DRIFT_SCATTER = 1.9  # their median absolute error, likewise

COMPARED = ["pollutant", "samples", "active_relative_mae", "challenger_relative_mae"]


@dataclass(frozen=True)
class Comparison:
    """The verdict on a challenger. ``table`` has each pollutant's relative MAE under both models."""

    promote: bool
    note: Message
    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COMPARED), repr=False)

    @property
    def reason(self) -> str:
        """The ``note``, which gives the grounds of the verdict, in English."""
        return str(self.note)


def retraining_reason(model: LoadModel, days: pd.DataFrame | History, settings: EstimationSettings) -> Message | None:
    """Why a challenger should be trained now, if it should.

    The reasons are another method in the settings, a further pollutant, more samples, age and drift. Age and drift wait
    for enough new samples to judge a challenger on.

    Parameters
    ----------
    model : LoadModel
        The active model.
    days : pandas.DataFrame or History
        Measured values by the glossary's names, such as ``flow_m3`` and ``cod_in_mg_l``. There is a row for every
        calendar day, with NaN for what is missing.
    settings : EstimationSettings
        The method, the samples that the gate needs, and the greatest age in days.

    Returns
    -------
    Message or None
        The first reason that holds; None if the model can stay.

    Notes
    -----
    The thresholds are product defaults.
    """
    history = History.of(days)
    if changed := _changed_task(model, history, settings):
        return changed
    for name, scores in model.validation.items():
        count = len(history.sample_days(name))
        grown = count >= GROWTH * scores.samples or scores.samples < settings.gate_samples <= count
        if grown and count >= scores.samples + MIN_NEW_SAMPLES:
            return Message("model_more_samples", {"samples": count, "pollutant": name, "trained_on": scores.samples})
    new = _new_sample_days(model, history)
    age = history.stop - 1 - model.trained_through.toordinal()
    if age >= settings.max_age_days and any(len(days) >= MIN_NEW_SAMPLES for days in new.values()):
        return Message("model_old", {"days": age})
    return _drift(model, history, new)


def compare(
    active: LoadModel, days: pd.DataFrame | History, settings: EstimationSettings, *, seed: int = 0
) -> Comparison:
    """Hold a challenger against the active model on samples that neither has seen; promote it if it is no worse.

    The challenger learns from all but the later half of the samples since the active model's training, and both
    estimate that half from what was known before each sample. With too few new samples, two different methods are
    both fitted to the earlier 60 % of all samples and judged on the rest. The caller refits a promoted challenger.

    Parameters
    ----------
    active : LoadModel
        The model in use.
    days : pandas.DataFrame or History
        Measured values by the glossary's names, such as ``flow_m3`` and ``cod_in_mg_l``. There is a row for every
        calendar day, with NaN for what is missing.
    settings : EstimationSettings
        Names the challenger's method.
    seed : int
        Of the method's random choices. The same seed gives the same result.

    Returns
    -------
    Comparison
        The verdict, and both models' mean absolute errors as shares of the mean concentration.

    Notes
    -----
    The procedure is a product default.
    """
    history = History.of(days)
    most = max(_new_sample_days(active, history).values(), key=len)
    old, new = {}, {}
    if len(most) >= MIN_NEW_SAMPLES:
        start = int(most[len(most) // 2])
        challenger = methods.fit(settings.method, history.before(start), seed, history.sampled())
        old, new = forecasts(active.estimator, history, start), forecasts(challenger, history, start)
    elif settings.method != active.method:
        old, new = hold_out(active.method, history, seed), hold_out(settings.method, history, seed)
    rows = [
        [name, len(measured), *(metrics.relative_mae(measured, each.mean) for each in (forecast, new[name][1]))]
        for name, (measured, forecast) in old.items()
        if name in new
    ]
    table = pd.DataFrame(rows, columns=COMPARED)
    if not history.sampled():
        return Comparison(False, Message("challenger_no_samples", {"needed": MIN_SAMPLES}), table)
    if gained := _new_pollutant(active, history):
        return Comparison(True, gained, table)
    if rows:
        theirs, ours = np.average(table.iloc[:, 2:], axis=0, weights=table["samples"])
        errors = {"samples": int(table["samples"].sum()), "ours": float(ours), "theirs": float(theirs)}
        return Comparison(bool(ours <= theirs), Message("challenger_compared", errors), table)
    trained_on = history.before(max(active.trained_through.toordinal() + 1, history.start))
    if fingerprint(trained_on, active.pollutants) != active.fingerprint:
        return Comparison(True, Message("challenger_samples_changed"), table)
    return Comparison(False, Message("challenger_too_early", {"needed": MIN_NEW_SAMPLES, "samples": len(most)}), table)


def compare_loads(first: LoadModel, second: LoadModel, days: pd.DataFrame) -> pd.DataFrame:
    """Each month's mean load under two models.

    Parameters
    ----------
    first, second : LoadModel
        From ``train``.
    days : pandas.DataFrame
        As for ``estimate``. Days without flow are left out of the means.

    Returns
    -------
    pandas.DataFrame
        ``month``, ``pollutant``, ``first_kg_d``, ``second_kg_d`` and the second's ``difference_pct``.
    """
    pollutants = {column(name): name for name in first.pollutants if name in second.pollutants}
    months = pd.DatetimeIndex(days.index).strftime("%Y-%m").rename("month")
    loads = {}
    for name, model in (("first_kg_d", first), ("second_kg_d", second)):
        daily = estimate(model, days)[list(pollutants)].mul(days["flow_m3"] / 1000, axis="index")
        loads[name] = daily.rename(columns=pollutants).rename_axis(columns="pollutant").groupby(months).mean().stack()
    table = pd.DataFrame(loads).dropna().reset_index()
    return table.assign(difference_pct=100 * (table["second_kg_d"] / table["first_kg_d"] - 1))


def _changed_task(model: LoadModel, history: History, settings: EstimationSettings) -> Message | None:
    if settings.method != model.method and history.sampled():
        return Message("model_method_differs", {"wanted": settings.method, "present": model.method})
    return _new_pollutant(model, history)


def _new_pollutant(model: LoadModel, history: History) -> Message | None:
    gained = [name for name in history.sampled() if name not in model.pollutants]
    return Message("model_new_pollutant", {"pollutant": gained[0]}) if gained else None


def _new_sample_days(model: LoadModel, history: History) -> dict[str, Ints]:
    every = {name: history.sample_days(name) for name in model.pollutants}
    return {name: days[days > model.trained_through.toordinal()] for name, days in every.items()}


def _drift(model: LoadModel, history: History, new: dict[str, Ints]) -> Message | None:
    starts = {name: int(days[-DRIFT_SAMPLES]) for name, days in new.items() if len(days) >= DRIFT_SAMPLES}
    if not starts:
        return None
    results, last = forecasts(model.estimator, history, min(starts.values())), slice(-DRIFT_SAMPLES, None)
    for name in starts:
        measured, forecast = results[name]
        usual_spread = forecast.spread / forecast.nearby_scale  # a range that has grown with the errors would hide them
        errors = (np.log(measured * forecast.spill_factor / forecast.mean) / usual_spread)[last].clip(-3, 3)
        if abs(errors.mean()) > DRIFT_OFFSET or np.median(np.abs(errors)) > DRIFT_SCATTER:
            missed = metrics.relative_mae(measured[last], forecast.mean[last])
            return Message("model_drift", {"samples": DRIFT_SAMPLES, "pollutant": name, "error": missed})
    return None
