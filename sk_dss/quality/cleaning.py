"""Setting aside what cannot be true, is excluded or is suspect, and flagging what is merely unusual."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd

from sk_dss.config.sources import Confirmation, Exclusion
from sk_dss.findings import Finding, Message, Value
from sk_dss.flagged_days import ends, findings_on
from sk_dss.glossary import BELOW_LIMIT, VARIABLES, Variable, lookup
from sk_dss.metrics import Floats
from sk_dss.quality import checks
from sk_dss.quality.suspects import Screening
from sk_dss.records import Bill, Columns, Records, Sample, Suspect, Verdicts


def clean(
    records: Records,
    exclude: Sequence[Exclusion] = (),
    confirm: Sequence[Confirmation] = (),
    earlier: Mapping[str, Verdicts] | None = None,
) -> tuple[Records, list[Finding]]:
    """The records without the values that must count nowhere, and the findings.

    Days get NaN, and bills are dropped, where they are excluded, impossible, a zero that stands for no reading, or
    suspect and not confirmed. The suspect ones are listed in the result's ``suspects``. Values that are only unusual
    are kept. The days and columns stay as they are.

    Parameters
    ----------
    records : Records
        A plant's days, bills and samples, in the glossary's units. There is a row for every calendar day.
    exclude : sequence of Exclusion
        Periods that the user has ruled out.
    confirm : sequence of Confirmation
        Periods that the user has declared true, however suspect they look.
    earlier : mapping of str to Verdicts, optional
        The ``verdicts`` of an earlier result. They save searching the old days again, and change no result.

    Returns
    -------
    records : Records
        A cleaned copy, in the same units.
    findings : list of Finding
        What was set aside, and what is unusual but was kept.

    Notes
    -----
    All thresholds are product defaults.
    """
    days = records.days
    bills, findings = _sound_bills(records.bills, exclude)
    findings += [_excluded(exclusion) for exclusion in exclude]
    if days.empty:
        return Records(days, bills), findings
    first = days.index[0].date()
    table = np.array(days.to_numpy(float).T, order="C")
    columns = dict(zip(days.columns, table, strict=True))
    variables = [variable for name in columns if (variable := lookup(name))]
    for variable in variables:
        _exclude(columns[variable.name], variable, first, exclude)
        findings += _set_aside(columns[variable.name], variable, first)

    screening = Screening(columns, first, confirm, earlier or {})
    screening.screen_days()
    bills = screening.screen_bills(bills)
    suspects = sorted(screening.suspects, key=lambda suspect: (suspect.start, suspect.variable))
    findings += [finding for finding in _doubts(columns, variables, first) if not _is_confirmed(finding, confirm)]
    findings += map(_suspect, suspects)

    for variable in variables:
        if variable.name + BELOW_LIMIT in columns:
            columns[variable.name + BELOW_LIMIT][np.isnan(columns[variable.name])] = np.nan
    samples = tuple(sample for sample in records.samples if _is_sound(sample, exclude))
    cleaned = pd.DataFrame(table.T, days.index, days.columns, copy=False)
    return Records(cleaned, bills, samples, tuple(suspects), screening.verdicts), findings


def _exclude(values: Floats, variable: Variable, first: date, exclude: Sequence[Exclusion]) -> None:
    """Put NaN, in place, on the excluded days."""
    for exclusion in exclude:
        if exclusion.covers(variable.name):
            values[max((exclusion.start - first).days, 0) : max((exclusion.until - first).days + 1, 0)] = np.nan


def _doubts(columns: Columns, variables: Sequence[Variable], first: date) -> list[Finding]:
    """Findings about the values that are kept."""
    findings = []
    for variable in variables:
        for check in (checks.stuck, checks.unusual, checks.stepped):
            findings += check(columns[variable.name], variable, first)
    findings += checks.bod_above_cod(columns, first) + checks.flow_imbalance(columns, first)
    if (intensity := checks.implausible_intensity(columns)) is not None:
        findings.append(Finding("implausible_intensity", {"kwh_per_m3": intensity}, "error", "energy_kwh"))
    return findings


def _is_confirmed(finding: Finding, confirm: Sequence[Confirmation]) -> bool:
    if not (finding.variable and finding.start and finding.end):
        return False
    return any(each.touches(finding.variable, finding.start, finding.end) for each in confirm)


def _is_sound(sample: Sample, exclude: Sequence[Exclusion]) -> bool:
    variable = VARIABLES[sample.variable]
    excluded = any(each.touches(sample.variable, sample.day, sample.day) for each in exclude)
    return variable.low <= sample.value <= variable.high and not excluded


def _suspect(suspect: Suspect) -> Finding:
    found = [min(suspect.values.values()), max(suspect.values.values())]
    values: dict[str, Value] = {"found": found, "usual": suspect.usual, "reason": Message(f"suspect_{suspect.reason}")}
    code = "stuck_meter" if suspect.reason == "stuck" else "suspect_value"
    return Finding(code, values, "warning", suspect.variable, suspect.start, suspect.end)


def _excluded(exclusion: Exclusion) -> Finding:
    variable = exclusion.variables[0] if len(exclusion.variables) == 1 else None
    values: dict[str, Value] = {"variables": list(exclusion.variables), "reason": exclusion.reason}
    return Finding("excluded", values, "info", variable, exclusion.start, exclusion.until)


def _set_aside(values: Floats, variable: Variable, first: date) -> list[Finding]:
    """Put NaN, in place, for what cannot be a reading."""
    impossible = (values < variable.low) | (values > variable.high)
    zero = values == 0
    if not (impossible.any() or zero.any()):
        return []
    if variable.name == "air_temp_c":
        # 0 degC is a reading only in a climate that comes near it.
        zero &= np.count_nonzero(np.abs(values) < 3) == np.count_nonzero(zero)
    else:
        zero &= variable.zero_is_missing
    possible = [variable.low, variable.high]
    findings = findings_on(
        impossible,
        first,
        "impossible_value",
        variable.name,
        lambda rows: {"found": ends(values[rows]), "possible": possible},
    )
    findings += findings_on(zero, first, "zero_for_missing", variable.name, lambda _: {})
    values[impossible | zero] = np.nan
    return findings


def _sound_bills(bills: Sequence[Bill], exclude: Sequence[Exclusion]) -> tuple[tuple[Bill, ...], list[Finding]]:
    kept, findings = [], []
    for bill in bills:
        if any(each.touches(bill.variable, bill.start, bill.end) for each in exclude):
            continue
        variable = VARIABLES[bill.variable]
        daily = bill.value / ((bill.end - bill.start).days + 1)
        if variable.low <= daily <= variable.high and (daily or not variable.zero_is_missing):
            kept.append(bill)
        else:
            values = {"bill_kwh": bill.value}
            findings.append(Finding("impossible_value", values, "warning", bill.variable, bill.start, bill.end))
    return tuple(kept), findings
