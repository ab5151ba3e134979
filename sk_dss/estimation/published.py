"""The published methods: a 500-tree forest or a neural network for each pollutant, on the thesis's predictors.

Source: Torregrossa's thesis, section 4.3.2. The samples are split 60/40 at random, once: the model learns from the
60 %, and its errors on the 40 % give the range, which the thesis lacks. The network's shape is a product default.
"""

import warnings
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from sk_dss.estimation.history import FLOW, History, Ints, Prediction, column, weekday
from sk_dss.estimation.importance import permutation_shares
from sk_dss.estimation.period_errors import YEAR_DAYS, YearOfErrors
from sk_dss.forests import Arrays, Forest
from sk_dss.metrics import Floats

TREES = 500
HIDDEN_UNITS = 8
TRAINING_SHARE = 0.6
FLOW_LAGS = 8
CARRY_DAYS = 14
OPTIONAL = ("nh4_in_mg_l", "water_temp_c", "air_temp_c")


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of tanh units, from standardised inputs to a log concentration."""

    centre: Floats
    spread: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def fit(cls, inputs: Floats, concentration: Floats, seed: int) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        centre, spread = inputs.mean(axis=0), np.where(np.ptp(inputs, axis=0) > 0, inputs.std(axis=0), np.inf)
        logs = np.log(concentration)
        scale = logs.std() or 1.0
        network = MLPRegressor(
            hidden_layer_sizes=(HIDDEN_UNITS,), activation="tanh", solver="lbfgs", alpha=5, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early does no harm
            network.fit((inputs - centre) / spread, (logs - logs.mean()) / scale)
        (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
        unscaled = cls(centre, spread, hidden, hidden_bias, scale * output[:, 0], scale * output_bias)
        level = np.log(concentration.sum() / unscaled.predict(inputs).sum())
        return cls(centre, spread, hidden, hidden_bias, unscaled.output, unscaled.output_bias + level)

    def predict(self, inputs: Floats) -> Floats:
        units = np.tanh((inputs - self.centre) / self.spread @ self.hidden + self.hidden_bias)
        return np.asarray(np.exp(units @ self.output + self.output_bias))


@dataclass(frozen=True, eq=False)
class PublishedEstimator:
    """A regressor for each pollutant. It ignores when samples were taken, so a new one changes only its own day."""

    pollutants: tuple[str, ...]
    variables: tuple[str, ...]
    typical: Floats
    regressors: tuple[Forest | Network, ...]
    spread: Floats

    @classmethod
    def fit(cls, history: History, pollutants: tuple[str, ...], seed: int, *, neural: bool) -> Self:
        from sklearn.ensemble import RandomForestRegressor

        variables = history.daily([FLOW, *OPTIONAL])
        typical = np.array([np.nanmedian(history.columns[name]) for name in variables])
        table, _ = _inputs(history, history.start, variables, typical)
        regressors: list[Forest | Network] = []
        spread = []
        for name in pollutants:
            days = np.random.default_rng(seed).permutation(history.sample_days(name))
            inputs, measured = table[days - history.start], history.on(column(name), days)
            split = round(TRAINING_SHARE * len(days))
            if neural:
                regressors.append(Network.fit(inputs[:split], measured[:split], seed))
            else:
                forest = RandomForestRegressor(TREES, random_state=seed).fit(inputs[:split], measured[:split])
                regressors.append(Forest.from_sklearn(forest))
            errors = np.log(measured[split:] / regressors[-1].predict(inputs[split:]))
            spread.append(np.sqrt(((errors**2).sum() + 2 * 0.3**2) / (len(errors) + 1)))  # few errors: a wide range
        return cls(pollutants, variables, typical, tuple(regressors), np.array(spread))

    def predict(self, history: History, start: int) -> Prediction:
        inputs, missing = _inputs(history, start, self.variables, self.typical)
        mean = np.column_stack([regressor.predict(inputs) for regressor in self.regressors])
        return Prediction.of(mean, np.sqrt(1 + missing[:, None]) * self.spread)

    def forecast(self, history: History, start: int) -> tuple[Ints, Ints, Prediction]:
        row, at = np.nonzero(np.column_stack([history.values(column(name), start) for name in self.pollutants]) > 0)
        every = self.predict(history, start)
        return start + row, at, every[row, at]

    def errors(self, sampled: Ints) -> YearOfErrors:
        """Noise, swings of days and months and a lasting bias, in shares that are product defaults. No sample helps."""
        lags = np.arange(YEAR_DAYS)
        autocovariance = 0.42 * (lags == 0) + 0.3 * np.exp(-lags / 2) + 0.2 * np.exp(-lags / 60) + 0.08
        return YearOfErrors.given(autocovariance, sampled[:0])

    def importance(self, history: History) -> dict[str, dict[str, float]]:
        inputs, _ = _inputs(history, history.start, self.variables, self.typical)
        owners = [*(name for name in self.variables for _ in _lags(name)), "weekday", "season"]
        regressors = zip(self.pollutants, self.regressors, strict=True)
        return {name: permutation_shares(regressor.predict, inputs, owners) for name, regressor in regressors}

    def to_arrays(self) -> tuple[Arrays, dict[str, list[str]]]:
        arrays = {"typical": self.typical, "spread": self.spread}
        for pollutant, regressor in zip(self.pollutants, self.regressors, strict=True):
            arrays |= {f"{pollutant}.{name}": array for name, array in vars(regressor).items()}
        return arrays, {"pollutants": list(self.pollutants), "variables": list(self.variables)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, names: dict[str, list[str]]) -> Self:
        regressors: list[Forest | Network] = []
        for pollutant in names["pollutants"]:
            own = {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{pollutant}.")}
            regressors.append(Network(**own) if "hidden" in own else Forest.from_arrays(own))
        pollutants, variables = tuple(names["pollutants"]), tuple(names["variables"])
        return cls(pollutants, variables, arrays["typical"], tuple(regressors), arrays["spread"])


def _lags(variable: str) -> range:
    return range(FLOW_LAGS if variable == FLOW else 1)


def _inputs(history: History, start: int, variables: tuple[str, ...], typical: Floats) -> tuple[Floats, Floats]:
    """Flow on the day and the seven before, the other variables, weekday and month; and the share of variables missing.

    A gap takes the last value for up to ``CARRY_DAYS``, and then the typical one.
    """
    days, lead = np.arange(start, history.stop), FLOW_LAGS + CARRY_DAYS
    columns, missing = [], np.zeros(len(days))
    for name, usual in zip(variables, typical, strict=True):
        values = pd.Series(history.values(name, start - lead)).ffill(limit=CARRY_DAYS)
        missing += values.isna().to_numpy()[lead:] / len(variables)
        filled = values.fillna(usual).to_numpy()
        columns += [filled[lead - lag : len(filled) - lag] for lag in _lags(name)]
    months = [date.fromordinal(day).month for day in days.tolist()]
    return np.column_stack([*columns, weekday(days), months]).astype(float), missing
