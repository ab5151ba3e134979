"""What a plant's own records say about weekdays that are never sampled.

Samples from one weekday cannot show the weekly pattern, so it is part of the regression's prior. Two things hint at
it. Sewage that is steady from sample to sample has little industry, and so a small pattern. And while less flow
usually means less rain and stronger sewage, less flow on every Sunday means that industry rests. So does less of a
substance that is measured daily, such as ammonium. Less electricity on every Sunday may mean the same, or only that
the staff rest; so it widens the range, and moves no estimate.
"""

import numpy as np

from sk_dss.estimation.covariance import PRIOR_SAMPLES
from sk_dss.estimation.history import FLOW, History, Ints, weekday
from sk_dss.estimation.predictors import (
    EXPECTED_EFFECT,
    TERMS_PER_VARIABLE,
    WEEKDAY_COLUMNS,
    WEEKEND_COLUMN,
    Design,
    Predictors,
)
from sk_dss.metrics import Floats

# Product defaults.
USUAL_UNEXPLAINED = 0.65  # the share of the variance that the predictors leave at a plant that the prior fits
HOUSEHOLD_PATTERN = 0.025  # the root mean square of a weekly pattern in a logarithm that needs no industry
FLOW_EFFECT_SD, SUBSTANCE_EFFECT_SD = 1.5, 0.75  # of industry's effect, which is 1 on average: COD follows in step
_FEWEST_WEEKS = 8
_ENERGY_FOLLOWS_FLOW = 0.3
ENERGY_EFFECT_SD = 2.0  # of the load's pattern over that of the energy, of which about half follows the load


def weekday_means(design: Design, weekdays: Ints) -> Floats:
    """Each predictor's mean on each weekday, less its mean over the week; shaped (7, terms)."""
    on = weekdays == np.arange(7)[:, None]
    means = on @ design.values / np.maximum(on.sum(axis=1, keepdims=True), 1)
    return np.asarray(means - means.mean(axis=0))


def for_own_scatter(mean: Floats, covariance: Floats, rows: Floats, values: Floats, terms: int) -> Floats:
    """The prior ``covariance``, with the weekdays' part in step with what the predictors leave unexplained.

    The prior is in standard deviations of the concentration. Where rain causes most of those, it would be too wide.
    So its variance is multiplied by the unexplained share, over 0.65, but never raised. That share comes from a first
    plain fit of the samples' ``values`` to their ``rows``, and is drawn to 0.65 where they are few.
    """
    products = rows.T @ rows
    inverse = np.linalg.inv(products + USUAL_UNEXPLAINED * np.linalg.inv(covariance))
    centred = values - rows @ mean
    left = centred - rows @ (inverse @ (rows.T @ centred))
    freedom = len(values) - np.sum(inverse * products)
    unexplained = (left @ left + PRIOR_SAMPLES * USUAL_UNEXPLAINED) / (freedom + PRIOR_SAMPLES)
    factor = np.ones(terms)
    factor[WEEKEND_COLUMN] = factor[WEEKDAY_COLUMNS] = np.sqrt(min(unexplained / USUAL_UNEXPLAINED, 1))
    factor = np.resize(factor, len(mean))
    return covariance * np.outer(factor, factor)


def with_industry(
    mean: Floats, covariance: Floats, predictors: Predictors, design: Design, weekdays: Ints, scale: Floats
) -> tuple[Floats, Floats]:
    """The prior ``mean`` and ``covariance`` of all pollutants' coefficients, allowing for weekday industry.

    weekday's effect += pattern x (industry's effect - what the predictors would make of the pattern)

    ``pattern`` is that of the log flow, and then of each substance in turn as far as it is another one. It is cut to
    the part that neither chance nor households explain; where that is none, the prior stays as it is.
    """
    means = weekday_means(design, weekdays)
    terms = means.shape[1]
    replaced, effects = np.zeros((terms, terms)), []
    for position, name in enumerate(predictors.variables):
        if name != FLOW and not EXPECTED_EFFECT[name]:
            continue
        today = TERMS_PER_VARIABLE * position
        unit = 1.0 if name == FLOW else predictors.summary[1, position]  # back from standard deviations to logarithms
        whole = unit * means[:, today]
        by_chance = 7 * (unit * design.values[:, today]).var() / len(weekdays)
        beyond = np.mean(whole**2) - 2 * by_chance - HOUSEHOLD_PATTERN**2
        if beyond <= 0:
            continue
        moving_along = whole @ means / (whole @ whole)
        moving_along[WEEKEND_COLUMN:] = 0  # the weekend's and the weekdays' own terms stay
        means = means - np.outer(whole, moving_along)
        pattern = np.zeros(terms)
        pattern[WEEKDAY_COLUMNS] = whole * np.sqrt(beyond / np.mean(whole**2))
        replaced += np.outer(pattern, moving_along)
        effects.append((np.kron(1 / scale, pattern), FLOW_EFFECT_SD if name == FLOW else SUBSTANCE_EFFECT_SD))
    change = np.kron(np.eye(len(scale)), np.eye(terms) - replaced)
    mean, covariance = change @ mean, change @ covariance @ change.T
    for effect, sd in effects:
        mean, covariance = mean + effect, covariance + sd**2 * np.outer(effect, effect)
    return mean, covariance


def with_energy_pattern(covariance: Floats, history: History, terms: int, scale: Floats) -> Floats:
    """The prior ``covariance``, widened along the weekly pattern of the energy, as far as the flow lacks that pattern.

    The pattern is rounded to whole per cent, so that a meter's faults and their correction leave a model as it is.
    """
    energy, flow = (history.values(name, history.start) for name in ("energy_kwh", FLOW))
    known = (energy > 0) & (flow > 0)
    weekdays = weekday(np.arange(history.start, history.stop))[known]
    counts = np.bincount(weekdays, minlength=7)
    if counts.min() < _FEWEST_WEEKS:
        return covariance
    logs = np.log(energy[known]) - _ENERGY_FOLLOWS_FLOW * np.log(flow[known])
    whole = np.bincount(weekdays, logs) / counts
    whole -= whole.mean()
    by_chance = 7 * np.diff(logs).var() / 2 / len(logs)
    beyond = np.mean(whole**2) - 2 * by_chance - HOUSEHOLD_PATTERN**2
    if beyond <= 0:
        return covariance
    pattern = np.zeros(terms)
    pattern[WEEKDAY_COLUMNS] = (whole * np.sqrt(beyond / np.mean(whole**2))).round(2)
    effect = np.kron(1 / scale, pattern)
    return np.asarray(covariance + ENERGY_EFFECT_SD**2 * np.outer(effect, effect))
