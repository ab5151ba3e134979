"""Water quality indices of a laboratory's table, or of a plant's effluent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sk_dss import water_quality as wq
from sk_dss.config.indices import Characteristic, Index, Mean, load_characteristics, load_index
from sk_dss.findings import DataError, Finding
from sk_dss.intake import Table, read_table
from sk_dss.intake.tables.cells import NOTHING_FOUND, SOMETHING_FOUND, Cells, read_numbers
from sk_dss.intake.tables.dates import read_stamps
from sk_dss.reports import wqi as pages
from sk_dss.water_quality import Samples, headers, summary
from sk_dss.water_quality.samples import judge

_NAMES = [spelling for role in ("sample", "site") for spelling in headers.CONTEXT[role]]


@dataclass(frozen=True)
class Outcome:
    """What a command prints."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]


def read_samples(
    path: Path, index: Index, *, workspace: Path | None = None, columns: Mapping[str, str] | None = None, **hints: Any
) -> Samples:
    """The results in a file that an index uses, in the index's units. ``hints`` are those of ``read_table``.

    ``columns`` names the header of any characteristic, or of ``sample``, ``site`` or ``date``. "Absent" is read as 0
    and "present" as over 0. A negative result is set aside.
    """
    columns = {name: str(header) for name, header in (columns or {}).items()}
    characteristics = load_characteristics(index, workspace)
    table = _read(path, [columns[role] for role in ("sample", "site") if role in columns], hints)
    matched, findings = headers.match_headers(dict.fromkeys(table.frame, "") | table.units, characteristics, columns)
    results = {name: matched[name] for name in characteristics if name in matched}
    if not results:
        raise DataError(f"{path}: no column holds any of {', '.join(characteristics)}; see --column")
    table = _with_words_read(table, list(results.values()), path, hints)

    values = pd.DataFrame(index=table.frame.index)
    for name, header in results.items():
        values[name], remarks = _converted(table, header, characteristics[name])
        findings += remarks
    below, above = (
        pd.DataFrame({name: marks[header] for name, header in results.items() if header in marks})
        for marks in (table.below_limit, table.above_limit)
    )
    context = pd.DataFrame(
        {role: table.frame[matched[role]] for role in headers.CONTEXT if role in matched}, values.index
    )
    if "count" in context and (several := (pd.to_numeric(context.pop("count"), errors="coerce") > 1).sum()):
        message = (
            f"{several:,} rows are means of several samples. The index of a mean is not the mean of their indices."
        )
        findings.append(Finding("rows_are_means", message))
    if "date" in context and context["date"].dtype.kind == "f":  # a spreadsheet's day numbers
        context["date"] = read_stamps(Cells.of(context["date"].to_numpy())).times
    if "month" in context and context["month"].dtype == "str":  # names, which would sort by their letters
        names = context["month"].dropna().drop_duplicates()
        days = read_stamps(Cells.of(("15 " + names + " 2000").to_numpy(object))).times
        context["month"] = pd.Categorical(context["month"], names.iloc[days.argsort(kind="stable")])
    whole = [role for role in ("year", "month") if role in context]
    context[whole] = context[whole].convert_dtypes()
    return Samples(values, below, above, context, (*table.findings, *findings))


def _read(path: Path, text: list[str], hints: Mapping[str, Any]) -> Table:
    try:
        return read_table(path, text=[*_NAMES, *text], **hints)
    except DataError:  # ambiguous dates may stay as written, since only grouping by month or year needs their order
        return read_table(path, text=[*headers.CONTEXT["date"], *_NAMES, *text], **hints)


def _with_words_read(table: Table, used: list[str], path: Path, hints: Mapping[str, Any]) -> Table:
    """The table with results such as "absent" and "TNTC", which the reader takes as text or as missing, as numbers."""
    unread = {
        header: finding
        for finding in table.findings
        for header in used
        if finding.code == "not_a_number" and f"column '{header}'" in finding.message
    }
    wordy = [header for header in used if header in unread or table.frame[header].dtype.kind != "f"]
    if not wordy:
        return table
    texts = _read(path, wordy, hints).frame
    meanings = {
        tuple(headers.words(word)): number
        for number, words in (("0", NOTHING_FOUND), (">0", SOMETHING_FOUND))
        for word in words
    }
    frame, below, above = table.frame.copy(), table.below_limit.copy(), table.above_limit.copy()
    findings = [finding for finding in table.findings if finding not in unread.values()]
    for header in wordy:
        text = texts[header].fillna("")
        meant = text.map({word: meanings.get(tuple(headers.words(word)), word) for word in text.unique()})
        numbers = read_numbers(Cells.of(meant.to_numpy(object)), hints.get("decimal"), header)
        frame[header] = numbers.values
        below[header], above[header] = (False if marks is None else marks for marks in (numbers.below, numbers.above))
        if numbers.unread is not None:
            examples = ", ".join(text[numbers.unread].unique()[:3])
            message = f"In '{header}', {numbers.unread.sum():,} results are taken as not analysed: {examples}."
            findings.append(Finding("not_a_number", message))
    return replace(table, frame=frame, below_limit=below, above_limit=above, findings=tuple(findings))


def _converted(table: Table, header: str, characteristic: Characteristic) -> tuple[pd.Series, list[Finding]]:
    factor = headers.factor(header, table.units.get(header, ""), characteristic)
    values, findings = table.frame[header] * factor, []
    if factor != 1:
        message = f"'{header}' is multiplied by {factor:g}, to be in the unit of its limit."
        findings.append(Finding("unit_converted", message, "info"))
    if negative := (values < 0).sum():
        findings.append(Finding("negative", f"In '{header}', {negative:,} negative results are taken as not analysed."))
    if characteristic.highest is not None and (impossible := (values > characteristic.highest).sum()):
        message = f"In '{header}', {impossible:,} results over {characteristic.highest:g} are impossible, yet count."
        findings.append(Finding("impossible", message))
    return values.where(values >= 0), findings


def irca_table(
    path: Path,
    *,
    workspace: Path | None = None,
    by: Sequence[str] = (),
    estimate: bool = False,
    report: Path | None = None,
    **reading: Any,
) -> Outcome:
    """IRCA for each sample in a file, or its means ``by`` site, year or month."""
    index = load_index("irca", workspace)
    samples = read_samples(path, index, workspace=workspace, **reading)
    result, findings = wq.irca(samples, index), samples.findings
    if samples.below.size or samples.above.size:
        doubtful = judge(samples, index.criteria).doubtful.any()
        if doubtful.any():
            names = ", ".join(doubtful.index[doubtful])
            message = (
                f"Some results with < or > could lie on either side of their limit, and count as passing: {names}."
            )
            findings += (Finding("doubtful_results", message),)
    if estimate:
        result = result.join(wq.irca_estimate(samples, index))
        message = "irca_estimate and risk_estimate rest on filled gaps. Only irca and risk are the regulation's values."
        findings += (Finding("estimate", message, "info"),)
    return _per_sample(f"IRCA of {path.name}", result, replace(samples, findings=findings), index, by, report)


def weighted_table(
    path: Path,
    name: str,
    *,
    workspace: Path | None = None,
    mean: Mean | None = None,
    by: Sequence[str] = (),
    report: Path | None = None,
    **reading: Any,
) -> Outcome:
    """A weighted index for each sample in a file, or its means ``by`` site, year or month."""
    index = load_index(name, workspace)
    samples = read_samples(path, index, workspace=workspace, **reading)
    title = f"The {mean or index.method} {name} index of {path.name}"
    return _per_sample(title, wq.weighted_index(samples, index, mean), samples, index, by, report)


def _per_sample(
    title: str, result: pd.DataFrame, samples: Samples, index: Index, by: Sequence[str], report: Path | None
) -> Outcome:
    table = wq.means(result, samples, index.classes, by) if by else samples.context.join(result)
    if report:
        sites, months = (
            wq.means(result, samples, index.classes, [grouping]) if summary.keys(samples, grouping) else None
            for grouping in ("site", "month")
        )
        failing = judge(samples, index.criteria).failing.sum()
        pages.write_index_page(report, title, index.source, result, failing, sites, months, samples.findings)
    return Outcome(table, samples.findings)


def ccme_table(
    path: Path, limits: str, *, workspace: Path | None = None, by: Sequence[str] = (), **reading: Any
) -> Outcome:
    """The CCME index of the samples in a file, against the limits of the index named ``limits``."""
    index = load_index(limits, workspace)
    samples = read_samples(path, index, workspace=workspace, **reading)
    return Outcome(wq.ccme(samples, index.criteria, by), samples.findings)


def effluent_table(root: Path, plant: str, by: str = "year") -> Outcome:
    """The CCME index of a plant's stored effluent samples against its permit, by year or month."""
    from sk_dss import advice
    from sk_dss.workspace.folder import Workspace

    workspace = Workspace(root)
    definition = workspace.plant(plant)
    permit, days = workspace.permits[definition.permit], advice.each_sample(workspace.records(plant))
    size = definition.legal_pe or advice.compliance(days, permit, days.index[-1].date()).legal_pe
    message = f"The limits are those of: {permit.title}. The index does not say whether the permit was met."
    findings = [Finding("permit", message, "info")]
    if not size and any(limit.above_pe for limit in permit.limits):
        findings.append(
            Finding("size_unknown", "The plant's PE is not known, so limits that depend on it are left out.")
        )
    return Outcome(wq.ccme(*wq.effluent_samples(days, permit.limits_at(size or 0)), [by]), tuple(findings))
