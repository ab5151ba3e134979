"""The default estimator's predictors, with what is believed about each before any sample is seen.

A day's predictors come from that day and the 29 before it, never from later ones. Energy and air are left out on
purpose: a load inferred from them would hide the very waste that kWh per PE is meant to show. The priors are product
defaults. They matter with few samples, and for weekdays that are never sampled; data soon outweighs them otherwise.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sk_dss.estimation.history import FLOW, MIN_SAMPLES, History, Ints, column, weekday
from sk_dss.metrics import Floats

MONTH_DAYS = 30
MIN_FLOW_SPREAD = 0.05  # of its logarithm, so that a flow that never varied may yet do so
LIMIT = 4.0  # standard deviations, beyond which a predictor is not extrapolated
STORM_LIMIT = np.log(10)  # but dilution is, up to ten times the usual flow

# The variables that may be used, each with its expected effect: standard deviations of log concentration for one of
# its own. What else the sewage carries is diluted along with COD and BOD.
EXPECTED_EFFECT = {
    "nh4_in_mg_l": 0.3,
    "tss_in_mg_l": 0.35,
    "tn_in_mg_l": 0.3,
    "tp_in_mg_l": 0.3,
    "conductivity_in_us_cm": 0.18,
    "ph_in": 0.0,
    "water_temp_c": 0.0,
    "air_temp_c": 0.0,
    "rain_mm": 0.0,
    "toc_in_mg_l": 0.3,
    "uv254_in_per_m": 0.25,
    "turbidity_in_ntu": 0.2,
}

# A well-kept probe of organic matter all but measures COD, and a fouled one tells nothing. So a probe is used only
# where the samples have followed it, and the prior of its effect is then wide.
ONLINE_PROBES = ("toc_in_mg_l", "uv254_in_per_m", "turbidity_in_ntu")
_PROBE_WIDENING = 2.5
_PROBE_EVIDENCE = 2.0  # a t value, which a useless probe reaches at about one plant in thirty


class Term(NamedTuple):
    """A predictor's variable, and the normal prior of its coefficient.

    Flow's coefficients are elasticities, -1 being pure dilution. The others are in standard deviations of the log
    concentration.
    """

    variable: str
    mean: float
    sd: float


# Every variable has three terms: today against the past month, that month against the long run, and yesterday.
TERMS_PER_VARIABLE = 3
FLOW_TERMS = (Term(FLOW, -0.25, 0.25), Term(FLOW, -0.35, 0.25), Term(FLOW, -0.15, 0.15))
WET_WEATHER_TERMS = (
    Term(FLOW, -0.15, 0.25),  # today again, if above the month: rain dilutes more than a quiet day concentrates
    Term(FLOW, 0.0, 0.15),  # the past week, which may have flushed the sewers
)
CALENDAR_TERMS = (
    *[Term("season", 0.0, 0.15)] * 2,  # a yearly wave
    Term("season", -0.3, 0.3),  # the turn of the year, when industry rests
    Term("weekday", -0.25, 0.3),  # the weekend, likewise
    Term("weekday", -0.15, 0.35),  # Monday, whose sample holds some of Sunday's sewage
    *[Term("weekday", 0.0, 0.15)] * 4,
    *[Term("weekday", 0.0, 0.35)] * 2,
    Term("level", 0.0, 3.0),
)
WEEKEND_COLUMN, WEEKDAY_COLUMNS = -9, slice(-8, -1)  # of a design; the weekdays run from Monday to Sunday


@dataclass(frozen=True)
class Design:
    """The predictors from the day ``start`` on, shaped (days, terms), and what is doubtful about them.

    ``unknown`` is the variance that a missing predictor would have had. ``novelty`` is how many standard deviations a
    day's most unusual variable lies beyond the values on the days sampled in training.
    """

    start: int
    values: Floats
    unknown: Floats
    novelty: Floats


@dataclass(frozen=True, eq=False)
class Predictors:
    """The variables that a plant has daily, flow first.

    The rows of ``summary`` are their means and deviations in training, and their least and greatest on sampled days.
    """

    variables: tuple[str, ...]
    summary: Floats

    @classmethod
    def choose(cls, history: History, sample_days: Ints) -> Self:
        summary = {FLOW: [0.0, 1.0, 0.0, 0.0]}  # kept only by a plant that has no flow yet
        for name in history.daily([FLOW, *EXPECTED_EFFECT]):
            if name in ONLINE_PROBES and not _samples_follow(history, name):
                continue
            values = _transformed(history, name, history.start)
            known = values[np.isfinite(values)]
            if len(known) and (name == FLOW or np.ptp(known) > 0):
                sampled = np.append(values[sample_days - history.start], known.mean())
                spread = max(known.std(), MIN_FLOW_SPREAD if name == FLOW else 0)
                summary[name] = [known.mean(), spread, np.nanmin(sampled), np.nanmax(sampled)]
        return cls(tuple(summary), np.array(list(summary.values())).T)

    @property
    def terms(self) -> list[Term]:
        """What a design's columns are."""
        others = [
            Term(name, share * EXPECTED_EFFECT[name], sd * _prior_width(name))
            for name in self.variables[1:]
            for share, sd in ((1, 0.12), (0.6, 0.12), (0.2, 0.06))
        ]
        return [*FLOW_TERMS, *others, *WET_WEATHER_TERMS, *CALENDAR_TERMS]

    def design(self, history: History, start: int) -> Design:
        """The predictors from ``start`` on. A missing value is taken as its month's mean, or else the long-run one."""
        raw = np.array([_transformed(history, name, start - MONTH_DAYS + 1) for name in self.variables])
        centre, spread, least, greatest = self.summary[:, :, None]
        now, count = slice(MONTH_DAYS - 1, None), history.stop - start
        novelty = np.fmax.reduce(np.maximum(least - raw, raw - greatest)[:, now] / spread, axis=0, initial=0)
        scaled = ((raw - centre) / spread).clip(-LIMIT, LIMIT)
        scaled[0] = (raw[0] - centre[0]).clip(-LIMIT * spread[0], STORM_LIMIT)
        month = np.array([_trailing_mean(values, MONTH_DAYS, count) for values in scaled])
        no_day, no_month = np.isnan(scaled[:, now]), np.isnan(month)
        month[no_month] = 0
        today, yesterday = scaled[:, now] - month, scaled[:, -count - 1 : -1] - month
        wet_weather = [np.maximum(today[0], 0), _trailing_mean(scaled[0, :-1], 7, count) - month[0]]
        each = np.stack([today, month, yesterday], axis=1).reshape(-1, count)
        values = np.vstack([each, wet_weather, _calendar(np.arange(start, history.stop))])
        values[np.isnan(values)] = 0
        unknown = np.zeros_like(values)
        unknown[0 : len(each) : 3], unknown[1 : len(each) : 3] = no_day, no_month
        unknown[:2] *= spread[0] ** 2  # flow is not standardised
        return Design(start, values.T, unknown.T, novelty)


def _samples_follow(history: History, probe: str) -> bool:
    """Whether COD or BOD rises with a probe at equal flow, by more than chance: a t test of the partial correlation."""
    flow, reading = (_transformed(history, name, history.start) for name in (FLOW, probe))
    for pollutant in history.sampled():
        pairs = np.column_stack([reading, _transformed(history, column(pollutant), history.start)])
        known = np.isfinite(flow + pairs.sum(axis=1))
        if known.sum() < MIN_SAMPLES:
            continue
        explained = np.column_stack([np.ones(known.sum()), flow[known]])
        x, y = (pairs[known] - explained @ np.linalg.lstsq(explained, pairs[known], rcond=None)[0]).T
        correlation = x @ y / max(np.sqrt((x @ x) * (y @ y)), 1e-12)
        if correlation > _PROBE_EVIDENCE / np.sqrt(known.sum() - 3 + _PROBE_EVIDENCE**2):
            return True
    return False


def _prior_width(name: str) -> float:
    """How much less is known of a variable's effect than of a substance's, such as ammonium."""
    if name in ONLINE_PROBES:
        return _PROBE_WIDENING
    return 1.0 if EXPECTED_EFFECT[name] else 0.5


def _calendar(days: Ints) -> Floats:
    angle = 2 * np.pi * days / 365.2425  # 0 at New Year
    year_end = np.cos(angle + 0.04) > np.cos(2 * np.pi * 6 / 365)  # about 23 December to 3 January
    day = weekday(days)
    return np.vstack([np.sin(angle), np.cos(angle), year_end, day >= 5, day == np.arange(7)[:, None], day >= 0])


def _transformed(history: History, name: str, start: int) -> Floats:
    """A variable on the scale on which it acts: logarithms, but for temperatures and pH."""
    values = history.values(name, start)
    if name.endswith("_c") or name == "ph_in":
        return values
    if name == "rain_mm":
        values += 1
    return np.log(np.where(values > 0, values, np.nan))


def _trailing_mean(values: Floats, days: int, count: int) -> Floats:
    """The means of the last ``count`` windows of ``days``, over the values that are there; NaN if none is."""
    values = values[-(count + days - 1) :]
    known, window = np.isfinite(values), np.ones(days)
    if known.all():
        return np.convolve(values, window, "valid") / days
    number = np.convolve(known, window, "valid")
    return np.convolve(np.where(known, values, 0), window, "valid") / np.where(number > 0, number, np.nan)
