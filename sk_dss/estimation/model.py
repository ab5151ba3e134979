"""A plant's load model: training it, storing it, and estimating with it."""

import zlib
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from sk_dss.config.estimation import EstimationSettings, Method
from sk_dss.estimation import methods, period_errors
from sk_dss.estimation.history import Estimator, History, Ints, column
from sk_dss.estimation.validation import Validation, validate
from sk_dss.findings import DataError
from sk_dss.forests import pack, unpack
from sk_dss.records import Columns

_MISSED_WEEK, _LAST_SAMPLED_DAY, _PAUSE_AGE = 25, 120, 15  # product defaults, for the year in ``_correlation``


@dataclass(frozen=True, eq=False)
class LoadModel:
    """A fitted estimator and what is known of its quality, by pollutant.

    ``importance`` is each variable's share in what the predictors explain. ``correlation`` is for ``period_sd``.
    ``doubling_gain`` is the share by which sampling twice as often would narrow a month's range. ``fingerprint``
    tells whether the samples up to ``trained_through`` have changed since.
    """

    method: Method
    trained_through: date
    fingerprint: int
    estimator: Estimator = field(repr=False)
    validation: dict[str, Validation]
    importance: dict[str, dict[str, float]]
    correlation: dict[str, tuple[float, ...]]
    doubling_gain: dict[str, float]

    @property
    def pollutants(self) -> tuple[str, ...]:
        return self.estimator.pollutants

    def to_bytes(self) -> bytes:
        """The model as numbers and JSON, with no code in it."""
        arrays, names = self.estimator.to_arrays()
        meta = {name: value for name, value in vars(self).items() if name != "estimator"}
        meta["trained_through"] = self.trained_through.isoformat()
        meta["validation"] = {name: scores.to_plain() for name, scores in self.validation.items()}
        return pack(arrays, meta | {"names": names})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of ``to_bytes``; a DataError for anything else."""
        arrays, meta = unpack(data)
        try:
            meta["estimator"] = methods.restore(meta["method"], arrays, meta.pop("names"))
            meta["trained_through"] = date.fromisoformat(meta["trained_through"])
            meta["validation"] = {name: Validation.from_plain(scores) for name, scores in meta["validation"].items()}
            meta["correlation"] = {name: tuple(values) for name, values in meta["correlation"].items()}
            return cls(**meta)
        except (KeyError, TypeError, ValueError) as error:
            raise DataError(f"the stored model is not a load model of this version ({error}); retrain it") from None


def fingerprint(history: History, pollutants: tuple[str, ...]) -> int:
    """A checksum of the samples' days and values."""
    days = {name: history.sample_days(name) for name in pollutants}
    return zlib.crc32(b"".join(on.tobytes() + history.on(column(name), on).tobytes() for name, on in days.items()))


def train(days: pd.DataFrame | History, settings: EstimationSettings, *, seed: int = 0) -> LoadModel | None:
    """Validate the method once, then fit it to everything, for each pollutant with six samples.

    Parameters
    ----------
    days : pandas.DataFrame or History
        Measured values by the glossary's names, such as ``flow_m3`` and ``cod_in_mg_l``. There is a row for every
        calendar day, with NaN for what is missing.
    settings : EstimationSettings
        The method, and the gate that a validated model passes.
    seed : int
        Of the method's random choices. The same seed gives the same result.

    Returns
    -------
    LoadModel or None
        None if neither COD nor BOD has six samples.

    Raises
    ------
    DataError
        If the frame skips a day.

    Notes
    -----
    The default method and its priors are product defaults.

    References
    ----------
    The gate and the method "thesis": Torregrossa's thesis, section 4.3.2.
    """
    history = History.of(days)
    if not (pollutants := history.sampled()):
        return None
    estimator = methods.fit(settings.method, history, seed, pollutants)
    patterns = {name: tuple(period_errors.sampling_pattern(history.sample_days(name))) for name in pollutants}
    distinct = {pattern: np.array(pattern) for pattern in patterns.values()}  # COD and BOD mostly share their days
    correlations = {pattern: _correlation(estimator, sampled) for pattern, sampled in distinct.items()}
    gains = {pattern: _doubling_gain(estimator, sampled) for pattern, sampled in distinct.items()}
    return LoadModel(
        method=settings.method,
        trained_through=date.fromordinal(history.stop - 1),
        fingerprint=fingerprint(history, pollutants),
        estimator=estimator,
        validation=validate(history, settings, seed),
        importance=estimator.importance(history),
        correlation={name: correlations[pattern] for name, pattern in patterns.items()},
        doubling_gain={name: gains[pattern] for name, pattern in patterns.items()},
    )


def estimate(model: LoadModel, days: pd.DataFrame, since: date | None = None) -> pd.DataFrame:
    """Each day's inlet concentration of the model's pollutants, with its range.

    A measured value is kept as it is, with no range. Days that lack predictors are estimated too, with a wider range.
    Samples that the model was not trained on are used like any other.

    Parameters
    ----------
    model : LoadModel
        From ``train``, which names the sources of the methods.
    days : pandas.DataFrame
        Measured values by the glossary's names, such as ``flow_m3`` and ``cod_in_mg_l``. There is a row for every
        calendar day, with NaN for what is missing.
    since : datetime.date, optional
        The first day to return. It changes no number.

    Returns
    -------
    pandas.DataFrame
        A row for each day, in mg/L. For COD the columns are ``cod_in_mg_l``, its 90 % range ``cod_in_mg_l_low`` and
        ``cod_in_mg_l_high``, and its standard deviation ``cod_in_mg_l_sd``.
    """
    history = History.of(days)
    start = min(max(since.toordinal(), history.start), history.stop) if since else history.start
    return pd.DataFrame(estimated_columns(model, history, start), days.index[start - history.start :])


def estimated_columns(model: LoadModel, history: History, start: int) -> Columns:
    """The columns of ``estimate``, from the day ``start`` on."""
    names = [column(name) + part for name in model.pollutants for part in ("", "_low", "_high", "_sd")]
    if start == history.stop:
        return dict.fromkeys(names, np.empty(0))
    guess = model.estimator.predict(history, start)
    measured = np.column_stack([history.values(column(name), start) for name in model.pollutants])
    estimated = np.stack([guess.mean, guess.low, guess.high, guess.sd], axis=2)
    exact = np.stack([measured, measured, measured, np.zeros_like(measured)], axis=2)
    table = np.where(np.isnan(measured)[..., None], estimated, exact)
    return dict(zip(names, table.reshape(len(table), -1).T, strict=True))


def _correlation(estimator: Estimator, sampled: Ints) -> tuple[float, ...]:
    """With the usual sampling, and then with none.

    The usual sampling misses a week, as happens even where it is daily. For none, it ends after four months, and the
    periods begin a little later, since a pause seldom begins with a period.
    """
    usual = estimator.errors(sampled[sampled // 7 != _MISSED_WEEK])
    ended = sampled[sampled <= max(_LAST_SAMPLED_DAY, sampled[0])]
    return usual.correlation() + estimator.errors(ended).correlation_from(int(ended[-1]) + _PAUSE_AGE)


def _doubling_gain(estimator: Estimator, sampled: Ints) -> float:
    """With a further sample midway between each two; 0 where there is no room for that."""
    if len(sampled) > period_errors.YEAR_DAYS / 2:
        return 0.0
    doubled = np.union1d(sampled, (sampled[1:] + sampled[:-1]) // 2)
    now, then = (estimator.errors(days).total_variance(period_errors.MONTH_DAYS) for days in (sampled, doubled))
    return float(1 - np.sqrt(then / now))
