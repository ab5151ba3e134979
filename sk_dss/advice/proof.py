"""Measuring what a remedy saved on the meter of its own stage, where the rest of the plant cannot drown it."""

from datetime import date
from typing import Any

import numpy as np

from sk_dss.advice.measurement import MIN_DAYS_AFTER, PERIOD, Saving, measure_saving
from sk_dss.advice.performance import FEWEST_AFTER, FEWEST_BEFORE, Performance
from sk_dss.advice.stages import Stages
from sk_dss.advice.year import LastYear
from sk_dss.findings import Message, Value
from sk_dss.kpi import ENDS
from sk_dss.kpi.ranged import Ranged

_FALLBACKS = {"blowers": ("aeration",), "aeration": ("plant",), "rise": ("plant",)}
_SD_OVER_MEDIAN_SIZE = 1.4826  # for normal errors
_LEAST_SD = 0.005  # of a stage's level: meters drift; product default


def measure_remedy(stages: Stages, applied: date, action: str | None = None, since: date | None = None) -> Saving:
    """The saving over the first 120 days from ``applied``: on the stage's own meter if it has one, else on the plant's.

    A stage's level in those days is set against that of the 120 days before, or of the fault's days if those are fewer.
    The error is the usual difference between one of its earlier months and the next, which a step hardly changes.

    Parameters
    ----------
    stages : Stages
        The plant's meters.
    applied : datetime.date
        The first day with the remedy in place.
    action : str, optional
        The stage that the remedy is for, as a ``Loss`` names it, or "pumps" for all of them.
    since : datetime.date, optional
        When the fault began.

    Returns
    -------
    Saving
        Its ``share`` is of the plant's consumption, and its ``stage_share`` of what the stage took or gave before. A
        stage needs 112 days before ``applied`` and 30 from it on; ``measure_saving`` tells the rest.

    Notes
    -----
    The method is a product default.
    """
    for name in (action, *_FALLBACKS.get(action, ())) if action else ():
        stage = stages.get(name, since or applied) if since or name != "plant" else None
        if stage and stage.row_of(applied) >= FEWEST_BEFORE:
            return _on_stage(stages, name, stage, applied, since)
    return measure_saving(stages.days, applied)


def _on_stage(stages: Stages, name: str, stage: Performance, applied: date, since: date | None) -> Saving:
    from scipy.special import stdtrit

    start = stage.row_of(applied)
    days = min(len(stage) - start, PERIOD)
    if days < MIN_DAYS_AFTER:
        values: dict[str, Value] = {"needed": MIN_DAYS_AFTER, "applied": applied, "days": days}
        return Saving(Message("saving_too_early", values), days=days)
    first = min(max(start - PERIOD, stage.row_of(since) if since else 0), start - FEWEST_AFTER)
    before, after = stage.level(first, start), stage.level(start, start + days)
    steps = np.abs(np.diff(stage.monthly_levels(max(start - 1096, 0), start)))
    sd = max(_SD_OVER_MEDIAN_SIZE * float(np.median(steps)), _LEAST_SD * before)
    gain, margin = stage.worse * (before - after), sd * float(stdtrit(len(steps), 0.95))
    level = Ranged(gain, gain - margin, gain + margin)

    year = LastYear.of(stages.dates, stages.columns)
    kwh_per_unit = year.mean("energy_generated_kwh", 0) / year.mean("biogas_m3") if name == "gas" else 1
    kwh, of_stage = level.times(stage.yearly_work.value * kwh_per_unit), level.times(1 / (before or after or 1))
    consumed = 365 * year.mean("energy_kwh")
    share = kwh.times(1 / consumed) if consumed > 0 else (None, None, None)
    values = {"days": days, "applied": applied, "stage": name, "kwh_per_year": kwh.value}
    values |= {"share": of_stage.value, "low": of_stage.low, "high": of_stage.high}
    figures = {"share": share, "kwh_per_year": kwh, "stage_share": of_stage}
    ends: dict[str, Any] = {key + end: each[at] for key, each in figures.items() for at, end in enumerate(ENDS)}
    return Saving(Message("saving_on_stage", values), claimed=level.low > 0, days=days, stage=name, **ends)
