"""The default estimator: a regression and a random forest on the day's predictors, corrected by the samples nearby."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from sk_dss.estimation import calibration, covariance, weekly
from sk_dss.estimation.covariance import Cells, Regression, covariance_table
from sk_dss.estimation.history import FLOW, MAX_SPREAD, History, Ints, Prediction, column, weekday
from sk_dss.estimation.importance import permutation_shares
from sk_dss.estimation.period_errors import YEAR_DAYS, YearOfErrors
from sk_dss.estimation.predictors import Design, Predictors
from sk_dss.estimation.residual_forest import ResidualForest
from sk_dss.forests import Arrays, Forest
from sk_dss.metrics import Floats

# Days are estimated in blocks that are fixed in the calendar, each from the samples in and around it.
REACH_DAYS = 90  # a sample changes no estimate further than this before its own day
BLOCK_DAYS = 56
MEMORY_SAMPLES = 28  # on either side of a block
MEMORY_DAYS = 730

# Product defaults.
USUAL_SPREAD = 0.25  # of the log concentration; it steadies the spread of a few samples
POLLUTANTS_ALIKE = 0.9  # the prior correlation of a predictor's effects on COD and on BOD
SMALLEST_USUAL_MISS = 0.4  # standard deviations, half that of normal errors; a few samples can be fitted too well


@dataclass(frozen=True, eq=False)
class DefaultEstimator:
    """log concentration = centre + scale x (regression + forest + kriged residuals of the samples nearby) + correction.

    Only the kriging reads samples when predicting, so a new or corrected one counts at once. ``centre``, ``scale``
    and the four fields of a ``Calibration`` have an entry for each pollutant. ``usual_miss`` is the mean size of the
    training samples' errors, against which those near a day are held; at 0, they change no range. ``weekday_doubt``
    is the covariance of what the regression does not know of the seven weekdays.
    """

    pollutants: tuple[str, ...]
    predictors: Predictors
    regression: Regression
    trees: ResidualForest
    centre: Floats
    scale: Floats
    correction: Floats
    widening: Floats
    spill_factor: Floats
    spill_variance: Floats
    usual_miss: Floats
    weekday_doubt: Floats

    @classmethod
    def fit(cls, history: History, pollutants: tuple[str, ...], seed: int) -> Self:
        cells, logs = _samples(history, pollutants)
        each = [cells.pollutant == position for position in range(len(pollutants))]
        centre, scale = np.array([_centre_and_scale(logs[own]) for own in each]).T
        predictors = Predictors.choose(history, cells.day)
        design, weekdays = predictors.design(history, history.start), weekday(np.arange(history.start, history.stop))
        inputs = design.values[cells.day - history.start]
        values = (logs - centre[cells.pollutant]) / scale[cells.pollutant]
        rows = _by_pollutant(inputs, cells.pollutant, len(pollutants))
        mean, doubt = _prior(predictors, scale)
        doubt = weekly.for_own_scatter(mean, doubt, rows, values, len(predictors.terms))
        doubt = weekly.with_energy_pattern(doubt, history, len(predictors.terms), scale)
        prior = weekly.with_industry(mean, doubt, predictors, design, weekdays, scale)
        regression, error, variance = covariance.regress(cells, values, rows, *prior)
        sd, inputs = np.sqrt(variance), _forest_inputs(inputs, cells.pollutant)
        trees, forest = ResidualForest.grow(inputs, error.clip(-3 * sd, 3 * sd), cells.day, seed)
        usual_miss, nearby = _usual_miss(cells, values - rows @ regression.coefficients - forest, regression)
        error, sd = (error - forest) * scale[cells.pollutant], nearby * sd * scale[cells.pollutant]
        calibrations = np.array([calibration.calibrate(error[own], sd[own]) for own in each]).T
        correction, widening, spill_factor, spill_variance = calibrations
        week = _by_pollutant(weekly.weekday_means(design, weekdays), np.zeros(7, np.int64), len(pollutants))
        return cls(
            pollutants,
            predictors,
            regression,
            trees,
            centre,
            scale,
            correction,
            widening,
            spill_factor,
            spill_variance,
            usual_miss,
            weekday_doubt=week @ regression.uncertainty @ week.T,
        )

    def predict(self, history: History, start: int) -> Prediction:
        cells, logs = _samples(history, self.pollutants)
        used = slice(next(_blocks(cells.day, start, history.stop))[1].start, None)
        cells, count = cells[used], len(self.pollutants)
        design = self.predictors.design(history, int(cells.day.min(initial=start)))
        residuals, rows = self._residuals(design, cells, logs[used])
        days = np.arange(start, history.stop)
        wanted = Cells(days.repeat(count), np.tile(np.arange(count), len(days)))
        inputs = design.values[wanted.day - design.start]
        level, variance = self._trend(inputs, wanted.pollutant), np.empty(len(inputs))
        nearby = np.empty(len(inputs))
        table = covariance_table(self.regression.variances)
        for block, near in _blocks(cells.day, start, history.stop):
            part, known = slice(count * block.start, count * block.stop), cells[near]
            among, between = table.take(known.pairs(known)), table.take(wanted[part].pairs(known))
            weights, *errors = covariance.kriging_weights(among, between, known.day, residuals[near])
            nearby[part] = self._nearby_scale(days[block], known.day, calibration.miss(*errors)).repeat(count)
            level[part] += weights @ residuals[near]
            own_rows = _by_pollutant(inputs[part], wanted.pollutant[part], count)
            unmatched = own_rows - weights @ rows[near]  # where the coefficients' errors do not cancel
            variance[part] = self.regression.variances.sum() - np.vecdot(weights, between)
            variance[part] += np.vecdot(unmatched @ self.regression.uncertainty, unmatched)
        return self._prediction(design, wanted, level, variance, nearby, (len(days), count))

    def forecast(self, history: History, start: int) -> tuple[Ints, Ints, Prediction]:
        cells, logs = _samples(history, self.pollutants)
        used = slice(max(int(np.searchsorted(cells.day, start)) - MEMORY_SAMPLES, 0), None)
        cells, logs = cells[used], logs[used]
        design = self.predictors.design(history, int(cells.day.min(initial=start)))
        residuals, rows = self._residuals(design, cells, logs)
        first, table = int(np.searchsorted(cells.day, start)), covariance_table(self.regression.variances)
        level, variance = self._standardised(cells, logs) - residuals, np.empty(len(logs))
        nearby = np.empty(len(logs))
        for new in range(first, len(logs), MEMORY_SAMPLES):
            near = slice(max(new - MEMORY_SAMPLES, 0), new + MEMORY_SAMPLES)
            among = table[cells[near].pairs(cells[near])] + rows[near] @ self.regression.uncertainty @ rows[near].T
            expected, left = covariance.from_earlier_days(among, cells.day[near], residuals[near])
            level[new : near.stop] += expected[new - near.start :]
            variance[new : near.stop] = left[new - near.start :]
            day, misses = cells.day[near], calibration.miss(residuals[near] - expected, left)
            nearby[new : near.stop] = self._nearby_scale(day, day, misses, day[:, None] > day)[new - near.start :]
        cells = cells[first:]
        prediction = self._prediction(design, cells, level[first:], variance[first:], nearby[first:], (-1,))
        return cells.day, cells.pollutant, prediction

    def errors(self, sampled: Ints) -> YearOfErrors:
        year = Cells(np.arange(YEAR_DAYS), np.zeros(YEAR_DAYS, np.int64))
        moving = covariance_table(self.regression.variances)[year[:1].pairs(year)[0]]
        spills = np.mean(self.spill_variance * (self.spill_factor / self.widening / self.scale) ** 2)
        unknown_level = 1.0
        return YearOfErrors.given(moving + spills * (year.day == 0) + unknown_level, sampled, self.weekday_doubt)

    def importance(self, history: History) -> dict[str, dict[str, float]]:
        inputs = self.predictors.design(history, history.start).values
        owners = [term.variable for term in self.predictors.terms[:-1]]  # the last is the level
        return {
            name: permutation_shares(partial(self._trend, pollutant=at), inputs, owners)
            for at, name in enumerate(self.pollutants)
        }

    def to_arrays(self) -> tuple[Arrays, dict[str, list[str]]]:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        arrays |= {"summary": self.predictors.summary, "left_out": self.trees.left_out}
        names = {"pollutants": list(self.pollutants), "variables": list(self.predictors.variables)}
        return arrays | vars(self.regression) | self.trees.forest.to_arrays(), names

    @classmethod
    def from_arrays(cls, arrays: Arrays, names: dict[str, list[str]]) -> Self:
        """A model of version 0.2.0 lacks the last four fields, and gives the estimates that it always gave."""
        ones = np.ones_like(arrays["scale"])
        return cls(
            tuple(names["pollutants"]),
            Predictors(tuple(names["variables"]), arrays["summary"]),
            Regression(arrays["coefficients"], arrays["uncertainty"], arrays["variances"]),
            ResidualForest(Forest.from_arrays(arrays), arrays["left_out"]),
            centre=arrays["centre"],
            scale=arrays["scale"],
            correction=arrays["correction"],
            widening=arrays["widening"],
            spill_factor=arrays.get("spill_factor", ones),
            spill_variance=arrays.get("spill_variance", 0 * ones),
            usual_miss=arrays.get("usual_miss", np.zeros(1)),
            weekday_doubt=arrays.get("weekday_doubt", np.zeros((7, 7))),
        )

    @property
    def _coefficients(self) -> Floats:
        return self.regression.coefficients.reshape(len(self.pollutants), -1)

    def _standardised(self, cells: Cells, logs: Floats) -> Floats:
        return (logs - self.centre[cells.pollutant]) / self.scale[cells.pollutant]

    def _trend(self, inputs: Floats, pollutant: Ints | int) -> Floats:
        """What the predictors alone say."""
        linear = np.vecdot(inputs, self._coefficients[pollutant])
        return np.asarray(linear + self.trees.forest.predict(_forest_inputs(inputs, pollutant)))

    def _residuals(self, design: Design, cells: Cells, logs: Floats) -> tuple[Floats, Floats]:
        """The samples less their trend, and their rows in the regression."""
        inputs = design.values[cells.day - design.start]
        rows = _by_pollutant(inputs, cells.pollutant, len(self.pollutants))
        forest = self.trees.predict_unseen(_forest_inputs(inputs, cells.pollutant), cells.day)
        return self._standardised(cells, logs) - rows @ self.regression.coefficients - forest, rows

    def _nearby_scale(self, day: Ints, sample_day: Ints, misses: Floats, counted: np.ndarray | bool = True) -> Floats:
        if not self.usual_miss.any():
            return np.ones(len(day))
        return calibration.nearby_scale(day, sample_day, misses / self.usual_miss, counted)

    def _prediction(
        self, design: Design, cells: Cells, level: Floats, variance: Floats, nearby: Floats, shape: tuple[int, ...]
    ) -> Prediction:
        """Back to mg/L, with more variance for missing predictors and for days unlike any in training."""
        row, at = cells.day - design.start, cells.pollutant
        variance = variance + (design.unknown @ self._coefficients.T**2)[row, at]
        variance += np.minimum(design.novelty[row] / 4, 2) ** 2
        mean = self.spill_factor[at] * np.exp(self.centre[at] + self.scale[at] * level + self.correction[at])
        spread = np.minimum(nearby * self.widening[at] * self.scale[at] * np.sqrt(np.maximum(variance, 0)), MAX_SPREAD)
        fields = (mean, spread, self.spill_factor[at], self.spill_variance[at], nearby)
        return Prediction(*(values.reshape(shape) for values in fields))


def _samples(history: History, pollutants: tuple[str, ...]) -> tuple[Cells, Floats]:
    """Where there are samples, and their logarithms."""
    values = np.column_stack([history.values(column(name), history.start) for name in pollutants])
    row, pollutant = np.nonzero(values > 0)
    return Cells(history.start + row, pollutant), np.log(values[row, pollutant])


def _centre_and_scale(logs: Floats) -> tuple[float, float]:
    """The median, and a standard deviation that neither a spill nor a few equal values can spoil."""
    centre = np.median(logs)
    deviation = np.abs(logs - centre)
    deviation = np.minimum(deviation, 5 * np.median(deviation) + 0.05)
    return float(centre), float(np.sqrt(((deviation**2).sum() + 3 * USUAL_SPREAD**2) / (len(logs) + 2)))


def _by_pollutant(inputs: Floats, pollutant: Ints, count: int) -> Floats:
    """Rows for a regression in which each pollutant has coefficients of its own."""
    rows = np.zeros((len(inputs), count, inputs.shape[1]))
    rows[np.arange(len(inputs)), pollutant] = inputs
    return rows.reshape(len(inputs), count * inputs.shape[1])


def _forest_inputs(inputs: Floats, pollutant: Ints | int) -> np.ndarray:
    """The predictors, with the day's flow itself and the pollutant, in the single precision that trees use."""
    table = np.empty((len(inputs), inputs.shape[1] + 2), np.float32)
    table[:, :-2], table[:, -2], table[:, -1] = inputs, inputs[:, 0] + inputs[:, 1], pollutant
    return table


def _prior(predictors: Predictors, scale: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of all pollutants' coefficients."""
    terms = predictors.terms
    unit = np.where([term.variable == FLOW for term in terms], 1 / scale[:, None], 1)
    mean, sd = (unit * [term.mean for term in terms]).ravel(), (unit * [term.sd for term in terms]).ravel()
    alike = POLLUTANTS_ALIKE + (1 - POLLUTANTS_ALIKE) * np.eye(len(scale))
    return mean, np.kron(alike, np.eye(len(terms))) * np.outer(sd, sd)


def _usual_miss(cells: Cells, residuals: Floats, regression: Regression) -> tuple[Floats, Floats]:
    """The mean size of the samples' errors, and the ``nearby_scale`` of each sample without its own day."""
    table, runs = covariance_table(regression.variances), covariance.runs_of(len(residuals))
    misses, nearby = np.empty((2, len(residuals)))
    for run in runs:
        among = table[cells[run].pairs(cells[run])]
        misses[run] = calibration.miss(*covariance.from_other_days(among, cells.day[run], residuals[run]))
    usual = np.maximum(misses.mean(keepdims=True), SMALLEST_USUAL_MISS)
    for run in runs:
        near = slice(max(run.start - MEMORY_SAMPLES, 0), run.stop + MEMORY_SAMPLES)
        day, sample_day = cells.day[run], cells.day[near]
        nearby[run] = calibration.nearby_scale(day, sample_day, misses[near] / usual, day[:, None] != sample_day)
    return usual, nearby


def _blocks(sample_day: Ints, start: int, stop: int) -> Iterator[tuple[slice, slice]]:
    """Each block's days, counted from ``start``, and the samples that it is estimated from."""
    for first in range(start - start % BLOCK_DAYS, stop, BLOCK_DAYS):
        edges = first + np.array([-MEMORY_DAYS, 0, BLOCK_DAYS, REACH_DAYS + 1])
        oldest, inside, after, beyond = np.searchsorted(sample_day, edges).tolist()
        near = slice(max(oldest, inside - MEMORY_SAMPLES), min(beyond, after + MEMORY_SAMPLES))
        yield slice(max(first - start, 0), first + BLOCK_DAYS - start), near
