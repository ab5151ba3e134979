"""The energy that a plant is expected to use on a day, learnt from its own earlier days.

log(kWh) = level + slopes x (log flow, log load, temperatures, season, weekend). The level is that of a reference
period, the latest few months. The slopes are a ridge regression on changes over 30 days, so that a lasting step,
which spoils a regression on levels for ever, touches only 30 of its rows. The method and its figures are product
defaults.

Everything is counted in days that have both energy and flow; other days are skipped. Nothing looks ahead.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.metrics import Floats
from sk_dss.records import column_reader

REFIT_EVERY = 28
NOISE_MEMORY = 728
_CHANGE_OVER = 30
_SLOPE_MEMORY = 39  # refits whose days the slopes remember: three years
SLOPE_REACH = (_SLOPE_MEMORY + 3) * REFIT_EVERY  # no row's slopes rest on a row that is further back
_SLOPE_SD = {  # how large each slope is likely to be, before any data
    "flow": 0.4,
    "cod": 0.15,
    "recent_cod": 0.1,
    "recent_bod": 0.1,
    "water_temp": 0.005,
    "air_temp": 0.002,
    "summer": 0.02,
    "spring": 0.02,
    "weekend": 0.2,
}


@dataclass(frozen=True)
class EnergyDays:
    """The days with energy and flow. ``table`` has a row a day: log energy, then the predictors."""

    dates: NDArray[np.datetime64]
    kwh: Floats
    table: Floats

    @classmethod
    def of(cls, days: pd.DataFrame, meter: str = "energy_kwh") -> Self:
        """From measured values. A load or temperature holds until the next is measured; one never measured is 0."""
        column = column_reader(days)
        kwh, flow = column(meter), column("flow_m3")
        usable = (kwh > 0) & (flow > 0)
        dates = days.index.to_numpy().astype("datetime64[D]")[usable]
        loads = (flow * column(name) for name in ("cod_in_mg_l", "bod_in_mg_l"))
        cod, bod = (np.log(load, out=np.full(len(load), np.nan), where=load > 0) for load in loads)
        angle = dates.astype(float) * (2 * np.pi / 365.25)
        predictors = {
            "flow": _clipped(np.log(flow[usable]), np.log(4)),
            "cod": _carried_forward(cod)[usable],
            "recent_cod": _carried_forward(cod, samples=4)[usable],
            "recent_bod": _carried_forward(bod, samples=4)[usable],
            "water_temp": _carried_forward(column("water_temp_c"))[usable],
            "air_temp": _carried_forward(column("air_temp_c"), samples=7)[usable],
            "summer": np.cos(angle),
            "spring": np.sin(angle),
            "weekend": ~np.is_busday(dates),
        }
        energy = _clipped(np.log(kwh[usable]), np.log(2))
        return cls(dates, kwh[usable], np.column_stack([energy, *(predictors[name] for name in _SLOPE_SD)]))

    def __len__(self) -> int:
        return len(self.dates)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "EnergyDays":
        return EnergyDays(self.dates[rows], self.kwh[rows], self.table[rows])


@dataclass(frozen=True)
class Baseline:
    """The baseline as it stood on each row of ``EnergyDays``, knowing only the rows before.

    A day's excess over the baseline of row i, as a logarithm, is ``table[day] @ weights[i] - level[i]``.
    """

    weights: Floats
    level: Floats

    @classmethod
    def levelled(cls, table: Floats, weights: Floats, reference: int) -> Self:
        """With each row's level taken from the ``reference`` rows before it."""
        totals = np.einsum("ij,ij->i", _trailing_sum(table[:-1], reference), weights[1:])
        return cls(weights, np.concatenate([table[:1, 0], totals / _rows_summed(len(totals), reference)]))

    def excess(self, table: Floats, rows: int | slice | NDArray[np.intp]) -> Floats:
        """log(used / expected) of each row of ``table``, against the baseline of one row or of as many ``rows``."""
        return np.asarray(np.einsum("...j,...j", table, self.weights[rows]) - self.level[rows])


def fit_weights(table: Floats) -> Floats:
    """For each row, 1 and the negated slopes as last refitted, which happens every ``REFIT_EVERY`` rows."""
    changes = np.zeros_like(table)
    changes[_CHANGE_OVER:] = table[_CHANGE_OVER:] - table[:-_CHANGE_OVER]
    blocks = in_blocks(changes)
    moments = trailing_mean(blocks.transpose(0, 2, 1) @ blocks, _SLOPE_MEMORY)
    rows = REFIT_EVERY * np.minimum(np.arange(1, len(blocks) + 1), _SLOPE_MEMORY)
    # Neighbouring days' errors are alike: three rows carry about as much evidence as one independent row.
    penalty = 3 * moments[:, 0, 0] / rows + 1e-9
    ridge = penalty[:, None, None] * np.diag([sd**-2 for sd in _SLOPE_SD.values()])
    by_block = np.zeros((len(blocks) + 1, table.shape[1]))
    by_block[:, 0] = 1
    by_block[1:, 1:] = -np.linalg.solve(moments[:, 1:, 1:] + ridge, moments[:, 1:, :1])[..., 0]
    return by_block.repeat(REFIT_EVERY, axis=0)[: len(table)]


def rows_out_of_reach(row: int, reach: int) -> int:
    """How many first rows can be left out if only ``reach`` rows before a row matter. The refits stay on their days."""
    return max(row - reach, 0) // REFIT_EVERY * REFIT_EVERY


def trailing_mean(values: Floats, width: int) -> Floats:
    """The mean of each row and those before it, ``width`` in all, or as many as there are."""
    return np.asarray((_trailing_sum(values, width).T / _rows_summed(len(values), width)).T)


def _trailing_sum(values: Floats, width: int) -> Floats:
    sums = values.cumsum(axis=0)
    sums[width:] = sums[width:] - sums[:-width]
    return sums


def _rows_summed(count: int, width: int) -> Floats:
    return np.minimum(np.arange(1, count + 1, dtype=np.float64), width)


def in_blocks(values: Floats) -> Floats:
    """The whole blocks of ``REFIT_EVERY`` rows, along a new first axis."""
    count = len(values) // REFIT_EVERY
    return values[: count * REFIT_EVERY].reshape(count, REFIT_EVERY, *values.shape[1:])


def error_of_mean(excess: Floats, width: int, reference: int) -> Floats:
    """On each row, the standard error that daily noise gives a mean of ``width`` days less one of ``reference``.

    The noise of the latest two years is taken as a first-order autoregression. Its variance and autocorrelation
    come from changes over one and seven rows, which a step or a drift hardly affects.
    """
    padded = np.concatenate([np.full(7, excess[0]), excess])
    near, variance = (trailing_mean((excess - padded[7 - lag : -lag]) ** 2 / 2, NOISE_MEMORY) for lag in (1, 7))
    rho = np.clip(1 - near / (variance + 1e-12), 0, 0.8)
    long_run = (1 + rho) / (1 - rho)
    of_window = (long_run - 2 * rho * (1 - rho**width) / (width * (1 - rho) ** 2)) / width
    return np.asarray(np.sqrt(np.abs(variance) * (of_window + long_run / reference)))


def _carried_forward(values: Floats, samples: int = 1) -> Floats:
    """The mean of the latest ``samples`` values, less the first value; 0 until there is one."""
    measured = ~np.isnan(values)
    if not len(known := values[measured]):
        return np.zeros(len(values))
    means = np.concatenate([[0.0], trailing_mean(known - known[0], samples)])
    return np.asarray(means[np.cumsum(measured)])


def _clipped(values: Floats, limit: float) -> Floats:
    """Values kept within ``limit`` of the previous block's median, so that one wild reading weighs little."""
    usual = np.sort(in_blocks(values))[:, REFIT_EVERY // 2].repeat(REFIT_EVERY)[: len(values[REFIT_EVERY:])]
    return np.concatenate([values[:REFIT_EVERY], np.clip(values[REFIT_EVERY:], usual - limit, usual + limit)])
