"""From a table of features or of raw readings to one row of features per measurement."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.base import unknown
from sk_dss.enose.cycles import Timing, phases_by_name, phases_by_time, reduce_cycles
from sk_dss.findings import ConfigError, DataError, Finding

ROLES = {
    "label": ("label", "class", "stage", "treatment stage", "gas", "target", "category"),
    "sample": ("sample", "sample id", "sample no", "sample name", "sample number"),
    "batch": ("batch", "batch id", "batch no", "campaign", "session"),
    "phase": ("phase", "mode"),
    "time": ("time", "timestamp", "datetime", "date time", "time s", "seconds", "date"),
}
# Counters rise with the order of the table, from which trees would learn the label.
_COUNTER = re.compile(r"(id|no|nr|index|row|cycle|replicate|run|(unnamed|column) \d+|)")
_POSITION = re.compile(r"(column )?\d+")  # in place of a header
MAX_FEATURES = 2000
SAME_SAMPLE = pd.Timedelta(seconds=60)


@dataclass(frozen=True)
class Measurements:
    """``features`` and, row for row, their ``context``: any of ``label``, ``sample``, ``batch`` and ``time``.

    ``origins`` says, by the same index, where each row can be found, such as "row 3" or "a.csv, cycle 12".
    """

    features: pd.DataFrame
    context: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    origins: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        """Some of the rows, by mask or by position."""
        return replace(self, features=self.features.iloc[rows], context=self.context.iloc[rows])

    def usable(self, *, labelled: bool) -> Self:
        """The rows that have every feature and, if ``labelled``, a label; with a finding about the others."""
        keep = np.isfinite(self.features.to_numpy(float)).all(axis=1)
        if labelled:
            if "label" not in self.context:
                raise DataError("there is no column of labels; name it with --column label=HEADER")
            keep &= self.context["label"].notna().to_numpy()
        if keep.all() and len(keep):
            return self
        gaps = self.features.isna().sum()
        emptiest, most_gaps = (str(gaps.idxmax()), int(gaps.max())) if gaps.any() else (None, 0)
        if 2 * most_gaps > len(keep):
            raise DataError(f"{emptiest} is missing in most rows; leave it out with --ignore")
        if not keep.any():
            lacking = "a label or a feature" if labelled else "a feature"
            cause = f"; {emptiest} is missing in {most_gaps}" if most_gaps else ""
            raise DataError(f"every row lacks {lacking}{cause}")
        finding = Finding(
            "incomplete_rows",
            {
                "count": int(np.sum(~keep)),
                "rows": len(keep),
                "left_out": True,
                "needs_label": labelled,
                "emptiest_feature": emptiest,
                "most_gaps": most_gaps,
            },
        )
        return replace(self.take(keep), findings=(*self.findings, finding))

    def sample_codes(self) -> NDArray[np.intp]:
        """A number per sample. Without a sample column each row is one; names may start again in each class."""
        if "sample" not in self.context:
            return np.arange(len(self.features))
        keys = [key for key in ("batch", "label", "sample") if key in self.context]
        return np.asarray(self.context.groupby(keys, sort=False, dropna=False).ngroup())


def roles(headers: Collection[str], columns: Mapping[str, str] | None = None) -> dict[str, str]:
    """The header of each role that a table has: as given in ``columns``, else by its usual names."""
    columns = dict(columns or {})
    for role, header in columns.items():
        if role not in ROLES:
            raise ConfigError(unknown("role", role, list(ROLES)))
        if header not in headers:
            raise ConfigError(unknown("column", header, list(headers)))
    free = {_plain(header): header for header in headers if header not in columns.values()}
    found = {role: [free[name] for name in names if name in free] for role, names in ROLES.items()}
    return {role: matches[0] for role, matches in found.items() if matches} | columns


def measurements(
    table: pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    timing: Timing | None = None,
) -> Measurements:
    """A ``table``'s features: every numeric column that has no role, is no counter, and is not in ``ignore``.

    ``columns`` names the header of any role whose header is unusual: label, sample, batch, phase or time. A missing
    feature stays NaN, and a blank sample, batch or phase continues the one above. In a table without headers, a lone
    column of text is the label, and a lone column of dates the time.

    With a phase column or a ``timing``, the rows are raw readings in any unit. Each cycle is then reduced to one row of
    responses relative to the baseline, which have no unit. Otherwise the features keep their units and, if there is no
    sample column, rows of one label that are up to a minute apart count as one sample. These rules are product
    defaults.
    """
    table = table.rename(columns=str).reset_index(drop=True)
    if strange := [name for name in ignore if name not in table]:
        raise ConfigError(unknown("column", strange[0], list(table)))
    has_headers = not all(map(_POSITION.fullmatch, table))
    table = table.drop(columns=list(ignore))
    found = roles(list(table), columns)
    if not has_headers:
        found = _roles_by_content(table.drop(columns=list(found.values()))) | found
    context = pd.DataFrame({role: table[header] for role, header in found.items()}, index=table.index)
    context = context.dropna(axis=1, how="all")
    for role in context.columns.drop("time", errors="ignore"):
        names = _names(context[role])
        context[role] = names if role == "label" else names.ffill()  # as under a merged cell
    sensors, findings = _sensors(table.drop(columns=list(found.values())), has_headers)
    if not has_headers:
        findings += (Finding("no_headers", {"label": found.get("label"), "sensors": sensors.shape[1]}),)

    is_raw = bool(timing) or "phase" in context
    if is_raw:
        phases = phases_by_time(context.get("time"), timing) if timing else phases_by_name(context["phase"])
        sensors, context, dropped = reduce_cycles(sensors, context.drop(columns="phase", errors="ignore"), phases)
        findings += dropped
    elif "sample" not in context and "time" in context and context["time"].dtype.kind == "M":
        context = _with_samples(context)
    origins = ("cycle " if is_raw else "row ") + (sensors.index.to_series() + 1).astype("str")
    return Measurements(sensors, context, findings, origins)


def as_measurements(data: Measurements | pd.DataFrame) -> Measurements:
    """Measurements as they are, or those of a table whose headers are the usual ones."""
    return data if isinstance(data, Measurements) else measurements(data)


def joined(parts: Sequence[Measurements]) -> Measurements:
    """Several sets of measurements as one, end to end, with each of their findings once.

    The ``parts`` should have the same features in the same units; a feature that a part lacks is NaN in its rows. Where
    only some parts name their samples, each row of the others is a sample of its own.
    """
    features = pd.concat([part.features for part in parts], ignore_index=True)
    context = pd.concat([part.context for part in parts], ignore_index=True)
    origins = pd.concat([part.origins.reindex(part.features.index) for part in parts], ignore_index=True)
    origins = origins.fillna("row " + (origins.index.to_series() + 1).astype("str"))
    if "label" in context:
        context["label"] = _names(context["label"])
    if "sample" in context:
        context["sample"] = context["sample"].fillna("unnamed " + (context.index.to_series() + 1).astype("str"))
    findings = tuple(dict.fromkeys(finding for part in parts for finding in part.findings))
    return Measurements(features, context, findings, origins)


def _roles_by_content(table: pd.DataFrame) -> dict[str, str]:
    kinds = {
        role: [name for name in table if table[name].dtype.kind == kind]
        for role, kind in (("label", "O"), ("time", "M"))
    }
    return {role: names[0] for role, names in kinds.items() if len(names) == 1}


def _plain(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", header.casefold()))


def _names(column: pd.Series) -> pd.Series:
    """Values as text: 1.0 is 1. Names that differ only in case, outer spaces or encoding take the first spelling."""
    spellings: dict[str, str] = {}
    names = {}
    for value in column.dropna().unique():
        if name := (f"{value:.15g}" if isinstance(value, float) else normalize("NFC", str(value)).strip()):
            names[value] = spellings.setdefault(name.casefold(), name)
    return column.map(names).astype("str")


def _sensors(table: pd.DataFrame, has_headers: bool) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    numeric = table.select_dtypes("number").dropna(axis=1, how="all")
    reserved = {name for names in ROLES.values() for name in names}
    if has_headers:
        unfit = [name for name in numeric if _plain(name) in reserved or _COUNTER.fullmatch(_plain(name))]
    else:
        unfit = [name for name in numeric if len(numeric) > 2 and numeric[name].diff().iloc[1:].eq(1).all()]
    sensors = numeric.drop(columns=unfit).astype(float)
    if not 1 <= sensors.shape[1] <= MAX_FEATURES:
        raise DataError(f"the table needs 1 to {MAX_FEATURES:,} numeric sensor columns, and has {sensors.shape[1]:,}")
    others = [name for name in table if name not in sensors]
    return sensors, (Finding("not_sensors", {"headers": others}),) if any(others) else ()


def _with_samples(context: pd.DataFrame) -> pd.DataFrame:
    times = context["time"]
    follows = times.diff().abs().le(SAME_SAMPLE) & (times != times.dt.normalize()).any()  # plain dates say nothing
    if "label" in context:
        follows &= context["label"] == context["label"].shift()
    return context.assign(sample=(~follows).cumsum().astype("str"))
