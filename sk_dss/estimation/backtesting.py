"""Hide some of a plant's samples, estimate them, and set the result beside the published recipe's and the mean's."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sk_dss import metrics
from sk_dss.config.estimation import EstimationSettings
from sk_dss.estimation import methods
from sk_dss.estimation.history import FLOW, History, Ints, column
from sk_dss.findings import DataError
from sk_dss.progress import Progress

MIN_BACKTEST_SAMPLES = 12
FOLDS = 4
DENSE_INTERVAL_DAYS = 3
RECIPE, MEAN = "published recipe", "plain mean"


@dataclass(frozen=True)
class Backtest:
    """The scores, and the hidden days behind them.

    ``table`` has a row for each pollutant and method: ``hidden`` values, ``day_error`` and ``month_error`` (absolute
    errors of the load over the load), ``bias``, ``coverage`` of the 90 % range, and ``ratio_to_recipe`` by day.
    ``days`` has a row for each method and hidden value: ``trial``, ``date``, ``flow_m3``, and in mg/L ``measured``,
    ``estimated``, ``low`` and ``high``. ``method`` is the plant's own, as both name it.
    ``design`` is the test in words.
    """

    table: pd.DataFrame
    days: pd.DataFrame = field(repr=False)
    method: str
    design: str


def backtest(
    days: pd.DataFrame,
    settings: EstimationSettings,
    seed: int = 0,
    progress: Progress = iter,
) -> Backtest:
    """Score the plant's method on hidden samples of days with flow. A hidden day loses both its COD and its BOD.

    Samples taken at least every three days are thinned to one a week, three times over. Sparser ones are hidden a
    quarter at a time, which is harder than real use: a hidden day lies a whole interval from the nearest sample.

    Parameters
    ----------
    days : pandas.DataFrame
        Measured values by the glossary's names, such as ``flow_m3`` and ``cod_in_mg_l``. There is a row for every
        calendar day, with NaN for what is missing.
    settings : EstimationSettings
        Names the plant's method.
    seed : int
        Of the method's random choices. The same seed gives the same result.
    progress : callable
        Wraps the list of the rounds of hiding and estimating, as ``tqdm`` does.

    Returns
    -------
    Backtest
        The errors as shares of the load, and the hidden days in mg/L.

    Raises
    ------
    DataError
        If neither COD nor BOD has 12 samples on days with flow.

    Notes
    -----
    The design of the test is a product default.

    References
    ----------
    The published recipe, which the method is held against: Torregrossa's thesis, section 4.3.2.
    """
    history = History.of(days)
    with_flow = history.start + np.flatnonzero(history.values(FLOW, history.start) > 0)
    sampled = {name: np.intersect1d(history.sample_days(name), with_flow) for name in history.sampled()}
    sampled = {name: on for name, on in sampled.items() if len(on) >= MIN_BACKTEST_SAMPLES}
    if not sampled:
        raise DataError(f"a backtest needs at least {MIN_BACKTEST_SAMPLES} inlet COD or BOD samples on days with flow")
    design, trials = _trials(np.unique(np.concatenate(list(sampled.values()))))
    own = RECIPE if settings.method == "thesis" else settings.method
    parts = [
        part.assign(trial=trial)
        for trial, hidden in progress(trials)
        for part in _estimates(days, hidden, sampled, settings, seed)
    ]
    hidden_days = pd.concat(parts, ignore_index=True)
    return Backtest(_scores(hidden_days), hidden_days, own, design)


def _trials(sampled: Ints) -> tuple[str, list[tuple[int, Ints]]]:
    """What is hidden, in words, and each set of days to hide with its trial. No trial hides a day twice."""
    if np.median(np.diff(sampled)) > DENSE_INTERVAL_DAYS or len(sampled) < 7 * MIN_BACKTEST_SAMPLES:
        quarters = [(0, sampled[fold::FOLDS]) for fold in range(FOLDS)]
        return "Each sample was hidden once, a quarter at a time.", quarters
    weeks = [np.arange(sampled[0] + offset, sampled[-1], 7) for offset in (0, 2, 4)]
    hidden = [np.delete(sampled, np.searchsorted(sampled, due)) for due in weeks]
    design = "All samples but one a week were hidden, in three trials that start on different days."
    return design, list(enumerate(hidden))


def _estimates(
    days: pd.DataFrame, hidden: Ints, sampled: dict[str, Ints], settings: EstimationSettings, seed: int
) -> Iterator[pd.DataFrame]:
    """Each method's estimates of each pollutant on the hidden days."""
    truth, thinned = History.of(days), days.copy()
    thinned.loc[days.index[hidden - truth.start], [column(name) for name in truth.sampled(least=1)]] = np.nan
    seen = History.of(thinned)
    pollutants = tuple(name for name in seen.sampled() if name in sampled)
    if not pollutants:
        return
    chosen = {RECIPE if method == "thesis" else method: method for method in (settings.method, "thesis")}
    guesses = {
        label: methods.fit(method, seen, seed, pollutants).predict(seen, seen.start) for label, method in chosen.items()
    }
    for at, name in enumerate(pollutants):
        on = np.intersect1d(hidden, sampled[name])
        rows = on - truth.start
        known = {"pollutant": name, "date": days.index[rows], FLOW: truth.on(FLOW, on)}
        measured = pd.DataFrame(known).assign(measured=truth.on(column(name), on))
        for label, guess in guesses.items():
            cells = (rows, at)
            yield measured.assign(
                method=label, estimated=guess.mean[cells], low=guess.low[cells], high=guess.high[cells]
            )
        yield measured.assign(method=MEAN, estimated=seen.on(column(name), seen.sample_days(name)).mean())


def _scores(hidden: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (pollutant, method), own in hidden.groupby(["pollutant", "method"], sort=False):
        loads = own[["measured", "estimated"]].mul(own[FLOW], axis=0)
        months = loads.groupby([own["trial"], own["date"].dt.to_period("M")]).sum()
        inside = metrics.coverage(*own[["measured", "low", "high"]].to_numpy().T)
        rows.append(
            {
                "pollutant": pollutant,
                "method": method,
                "hidden": len(own),
                "day_error": metrics.relative_mae(*loads.to_numpy().T),
                "month_error": metrics.relative_mae(*months.to_numpy().T),
                "bias": metrics.bias(*loads.to_numpy().T),
                "coverage": np.nan if method == MEAN else inside,
            }
        )
    table = pd.DataFrame(rows)
    recipe = table[table["method"] == RECIPE].set_index("pollutant")["day_error"]
    return table.assign(ratio_to_recipe=table["day_error"] / table["pollutant"].map(recipe))
