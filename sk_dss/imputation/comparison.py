"""Score methods on the same hidden cells."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import process_time

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss import metrics
from sk_dss.config.base import listed
from sk_dss.findings import ConfigError, DataError, Finding, Message, Value
from sk_dss.imputation.frames import Numbers, described
from sk_dss.imputation.masks import OUTLIER_RULES, PROTOCOLS, Mask, outlying
from sk_dss.imputation.registry import METHODS, complete, method_named, varying
from sk_dss.metrics import Floats
from sk_dss.progress import Progress

METRICS: dict[str, Callable[[Floats, Floats], float]] = {
    "r2_nse": metrics.nse,
    "aae": metrics.mae,
    "raae": metrics.raae,
    "mse": metrics.mse,
    "rmse": metrics.rmse,
    "kgess": metrics.kge_skill,
    "pbias": metrics.pbias,
}
FEWEST_HIDDEN = 10  # different values, for the order of the methods to be more than chance; a product default


@dataclass(frozen=True)
class Comparison:
    """How each method recovered the hidden cells.

    ``scores`` has a row for each protocol, method and variable. Its ``error`` is the AAE in standard deviations, and
    ``rejected`` marks a negative estimate for a variable without negative values. ``summary`` has a row for each
    protocol and method, best first, with means over the variables and the CPU ``seconds`` of one filling. ``cells`` has
    a row for each hidden cell (``row`` counts from 0 in time order) and a column of estimates for each method.
    ``numbers`` is what was compared: the columns that vary, less any outliers. ``seed`` is the one that was given.
    """

    scores: pd.DataFrame
    summary: pd.DataFrame
    cells: pd.DataFrame
    numbers: Numbers
    findings: tuple[Finding, ...]
    seed: int = 0

    def __repr__(self) -> str:
        return described("Comparison; see .winner, .best, .scores, .cells and .summary:", self.summary, self.findings)

    @property
    def winner(self) -> str:
        """The method to use: of those never rejected, the one with the least mean error.

        The error is that under the protocol ``own`` if it ran, and else the mean of all protocols. If every method was
        rejected, this is ``auto``, which keeps a column's sign. So it is if too few values could be hidden to judge by.
        """
        errors = self._accepted_errors()
        return str(errors.index[0]) if len(errors) and self._hidden_values() >= FEWEST_HIDDEN else "auto"

    @property
    def recommendation(self) -> Message:
        """Which method to use and why, in words."""
        errors = self._accepted_errors()
        if errors.empty:
            return Message("all_methods_rejected", {})
        if (hidden := self._hidden_values()) < FEWEST_HIDDEN:
            return Message("too_few_hidden", {"count": hidden})
        values: dict[str, Value] = {
            "method": self.winner,
            "error": float(errors.iloc[0]),
            "second": str(errors.index[1]) if len(errors) > 1 else None,
            "second_error": float(errors.iloc[1]) if len(errors) > 1 else None,
            "rejected": list(self.summary.loc[self.summary["rejected"], "method"].unique()),
            "has_gaps": bool(np.isnan(self.numbers.values).any()),
            "on_own_gaps": "own" in self.summary["protocol"].array,
        }
        return Message("method_recommended", values)

    def _hidden_values(self) -> int:
        return len(self.cells[["row", "variable"]].drop_duplicates())

    def _accepted_errors(self) -> pd.Series:
        """The errors that decide, by method, the least first."""
        accepted = self.summary[~self.summary["rejected"]]
        own = accepted[accepted["protocol"] == "own"]
        return (own if len(own) else accepted).groupby("method", sort=False)["error"].mean().sort_values(kind="stable")

    @property
    def best(self) -> pd.DataFrame:
        """For each protocol and variable, the scores of the method with the least error that was not rejected there."""
        ranked = self.scores[~self.scores["rejected"]].sort_values("error", kind="stable")
        wanted = self.scores[["protocol", "variable"]].drop_duplicates()
        return wanted.merge(ranked.drop_duplicates(["protocol", "variable"]))


def compare(
    table: pd.DataFrame,
    methods: Sequence[str] = (),
    protocols: Sequence[str] = ("own",),
    *,
    share: float = 0.2,
    repeats: int = 3,
    outliers: str | None = None,
    time: Hashable | None = None,
    seed: int = 0,
    progress: Progress = iter,
) -> Comparison:
    """Hide known values, let each method fill the table, and score it on all the cells hidden under a protocol.

    ``table``, ``time`` and ``seed`` are as in ``fill``. The table's own gaps are filled too, but never scored. Empty
    and constant columns are left out. ``methods`` are the quick ones by default, or ``["all"]``; a multiple imputation
    is scored by the mean of its tables.

    Of the ``protocols``, ``own`` copies the table's gaps to other times, and so scores only the columns that have gaps.
    It, ``random`` and ``outages`` hide a ``share`` (0.01 to 0.5) of each column, ``repeats`` times.
    ``prune`` hides each value once, in 1 / ``share`` folds. ``outliers`` (``z`` or ``modified-z``) become gaps first.
    ``progress`` wraps the list of runs, as ``tqdm`` does.

    Returns the scores. AAE and RMSE are in each column's unit, and MSE in its square. ``seconds`` is measured, so it
    alone differs from call to call. Source of ``prune``: "A Method of Pruning and Random Replacing of Known Values for
    Comparing Missing Data Imputation Models for Incomplete Air Quality Time Series". The others are product defaults.
    """
    methods, protocols = listed(methods), listed(protocols)
    methods = list(dict.fromkeys(METHODS if "all" in methods else methods))
    methods = methods or [name for name, method in METHODS.items() if method.quick]
    _check(methods, protocols, share, repeats, outliers)
    numbers = _comparable(Numbers.of(table, time), outliers)
    known = ~np.isnan(numbers.values)
    masks = {name: PROTOCOLS[name](known, share, repeats, np.random.default_rng(seed)) for name in protocols}
    if not all(np.any(hidden) for hidden in masks.values()):
        raise DataError(f"No column has enough values to hide {share:.0%} of them, so methods cannot be compared.")

    cells, scores = [], []
    runs = [(protocol, method, hidden) for protocol in masks for method in methods for hidden in masks[protocol]]
    outcomes: dict[tuple[str, str], list[_Outcome]] = {}
    for protocol, method, hidden in progress(runs):
        outcomes.setdefault((protocol, method), []).append(_run(method, numbers, hidden, seed))
    for protocol, hidden_in_turn in masks.items():
        _, rows, columns = np.nonzero(hidden_in_turn)
        observed = numbers.values[rows, columns]
        part = {"protocol": protocol, "row": rows, "variable": numbers.columns[columns], "observed": observed}
        for method in methods:
            outcome = _combined(outcomes[protocol, method])
            part[method] = outcome.estimates
            trial = {"protocol": protocol, "method": method}
            scores += [trial | score for score in _scores(numbers, columns, observed, outcome)]
        cells.append(pd.DataFrame(part))
    scored = pd.DataFrame(scores)
    return Comparison(scored, _summary(scored), pd.concat(cells, ignore_index=True), numbers, numbers.findings, seed)


@dataclass(frozen=True)
class _Outcome:
    estimates: Floats
    negative: Mask
    seconds: float


def _run(method: str, numbers: Numbers, hidden: Mask, seed: int) -> _Outcome:
    start = process_time()
    tables = complete(method, np.where(hidden, np.nan, numbers.values), numbers.times, seed)
    return _Outcome(tables.mean(axis=0)[hidden], np.any(tables < 0, axis=(0, 1)), process_time() - start)


def _combined(outcomes: Sequence[_Outcome]) -> _Outcome:
    """Several runs of one method as one. The time is their median, since the first run also loads libraries."""
    return _Outcome(
        np.concatenate([outcome.estimates for outcome in outcomes]),
        np.any([outcome.negative for outcome in outcomes], axis=0),
        float(np.median([outcome.seconds for outcome in outcomes])),
    )


def _scores(
    numbers: Numbers, columns: NDArray[np.intp], observed: Floats, outcome: _Outcome
) -> Iterator[dict[str, object]]:
    """A row of scores for each variable. ``columns`` and ``observed`` give each hidden cell's column and value."""
    rejected = outcome.negative & ~(numbers.values < 0).any(axis=0)
    for column in np.unique(columns):
        known, estimated = observed[columns == column], outcome.estimates[columns == column]
        yield {
            "variable": numbers.columns[column],
            "error": metrics.mae(known, estimated) / np.nanstd(numbers.values[:, column], ddof=1),
            **{name: metric(known, estimated) for name, metric in METRICS.items()},
            "seconds": outcome.seconds,
            "rejected": rejected[column],
        }


def _check(methods: list[str], protocols: Sequence[str], share: float, repeats: int, outliers: str | None) -> None:
    for name in methods:
        method_named(name)
    if not protocols or not set(protocols) <= set(PROTOCOLS):
        raise ConfigError(f"Choose the protocols from: {', '.join(PROTOCOLS)}.")
    if outliers not in (None, *OUTLIER_RULES):
        raise ConfigError(f"Choose the rule for outliers from: {', '.join(OUTLIER_RULES)}.")
    if not (0.01 <= share <= 0.5 and 1 <= repeats <= 100):
        raise ConfigError("Hide a share of 0.01 to 0.5 of the values, 1 to 100 times.")


def _comparable(numbers: Numbers, outliers: str | None) -> Numbers:
    values, findings = numbers.values.copy(), list(numbers.findings)
    usable = varying(values)
    if outliers and usable.any():
        flagged = outlying(values[:, usable], outliers)
        values[:, usable] = np.where(flagged, np.nan, values[:, usable])
        findings.append(Finding("outliers_hidden", {"count": int(flagged.sum())}, "info"))
        usable = varying(values)
    if not usable.any():
        raise DataError("The table has no numeric column with two different values, so methods cannot be compared.")
    if not usable.all():
        left_out = [str(name) for name in numbers.columns[~usable]]
        findings.append(Finding("columns_not_compared", {"columns": left_out}, "info"))
    return replace(numbers, columns=numbers.columns[usable], values=values[:, usable], findings=tuple(findings))


def _summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over the variables of the metrics that have no unit. Biases count by their size, so as not to cancel."""
    groups = scores.assign(abs_pbias=scores["pbias"].abs()).groupby(["protocol", "method"], sort=False)
    means = groups[["error", "r2_nse", "raae", "kgess", "abs_pbias", "seconds"]].mean()
    summary = means.reset_index()
    summary["rejected"] = summary["method"].isin(scores.loc[scores["rejected"], "method"])  # under any protocol
    return summary.sort_values(["protocol", "rejected", "error"], kind="stable", ignore_index=True)
