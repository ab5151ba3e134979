"""Raw readings in cycles: the sensors are flushed with clean air, then measure a sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sk_dss.findings import ConfigError, DataError, Finding

FLUSH = ("flush", "flushing", "purge", "clean", "cleaning", "baseline", "air", "0")
MEASURE = ("measure", "measuring", "measurement", "sample", "sampling", "exposure", "1")
COMPLETE = 0.8  # of the median length of a phase


@dataclass(frozen=True)
class Timing:
    """The lengths of the phases in seconds, for a log that has no phase column and starts with a flush."""

    flush_s: float
    measure_s: float

    def __post_init__(self) -> None:
        if not (0 < self.flush_s < np.inf and 0 < self.measure_s < np.inf):
            raise ConfigError("both phases of a cycle must last longer than 0 seconds")


def phases_by_name(names: pd.Series) -> pd.DataFrame:
    """Each reading's ``cycle`` and whether it is ``measuring``."""
    names = names.str.casefold()
    if len(strange := names[~names.isin(FLUSH + MEASURE)]):
        raise DataError(f"a phase is flush or measure, not '{strange.iloc[0]}' (reading {strange.index[0] + 1})")
    measuring = names.isin(MEASURE)
    return pd.DataFrame({"cycle": (~measuring & measuring.shift(fill_value=True)).cumsum(), "measuring": measuring})


def phases_by_time(times: pd.Series | None, timing: Timing) -> pd.DataFrame:
    """The same from timestamps or seconds. The count starts again after a pause of a whole cycle, or a step back."""
    if times is None or times.dtype.kind not in "Mfi" or times.isna().any():
        raise DataError("timed cycles need a timestamp, or seconds, on every row; name it with --column time=HEADER")
    seconds = (times - times.iloc[0]).dt.total_seconds() if times.dtype.kind == "M" else times
    period = timing.flush_s + timing.measure_s
    run = (~seconds.diff().between(0, period)).cumsum()
    turn, within = divmod(seconds - seconds.groupby(run).transform("first"), period)
    return pd.DataFrame({"cycle": turn.groupby([run, turn]).ngroup(), "measuring": within >= timing.flush_s})


def reduce_cycles(
    sensors: pd.DataFrame, context: pd.DataFrame, phases: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[Finding, ...]]:
    """Two baseline-corrected features per sensor and cycle, each cycle's context, and what was left out.

    The baseline is the median of the flush's last third. ``<sensor>_response`` is (level - baseline) / |baseline| for
    the median of the measurement's last third, and ``<sensor>_early`` the same for its first third, which shows how
    fast the sensor rises. Missing readings are skipped. A cycle with no flush, or a measurement under 80 % of the
    usual length, is left out.
    """
    cycle, measuring = phases["cycle"], phases["measuring"]
    within = cycle.groupby([cycle, measuring])
    position, length = within.cumcount(), within.transform("size")
    early, late = 3 * position < length, 3 * (position + 1) > 2 * length
    baseline, first, last = (
        sensors[rows].groupby(cycle[rows]).median() for rows in (~measuring & late, measuring & early, measuring & late)
    )
    lengths = cycle[measuring].value_counts().sort_index()
    whole = lengths.index[(lengths >= COMPLETE * lengths.median()) & lengths.index.isin(baseline.index)]
    if whole.empty:
        raise DataError("the readings hold no whole cycle of a flush and then a measurement")
    baseline = baseline.loc[whole]
    if len(zeroed := baseline.columns[(baseline == 0).any()]):
        raise DataError(f"{zeroed[0]} has a baseline of 0, so no relative response; leave it out with --ignore")
    parts = [
        ((level.loc[whole] - baseline) / baseline.abs()).add_suffix(suffix)
        for level, suffix in ((last, "_response"), (first, "_early"))
    ]

    about = context[measuring].groupby(cycle[measuring])
    if "label" in context and len(mixed := lengths.index[about["label"].nunique() > 1]):
        row = cycle.index[measuring & (cycle == mixed[0])][0] + 1
        raise DataError(f"the measurement from reading {row} has two labels; a flush must come between samples")
    described = about.first().reindex(whole).reset_index(drop=True)
    if "sample" not in described:
        described["sample"] = pd.Series(range(1, len(whole) + 1)).astype("str")
    short = len(lengths) - len(whole)
    findings = (Finding("incomplete_cycles", {"count": short, "cycles": len(lengths)}),) if short else ()
    return pd.concat(parts, axis=1).reset_index(drop=True), described, findings
