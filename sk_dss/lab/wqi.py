"""Water quality indices of a laboratory's table, or of a plant's effluent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from sk_dss import advice
from sk_dss import water_quality as wq
from sk_dss.config.indices import Index, Mean, load_index
from sk_dss.config.sources import DateOrder, Reference
from sk_dss.findings import Finding, Message
from sk_dss.lab.file_format import FileFormat
from sk_dss.lab.sample_files import SampleFile, with_dates
from sk_dss.reports.wqi import write_index_page
from sk_dss.water_quality import Samples
from sk_dss.water_quality.effluent import limits_in_force
from sk_dss.water_quality.samples import doubtful_results
from sk_dss.water_quality.summary import overview


@dataclass(frozen=True)
class Outcome:
    """What a command prints."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]


def read_samples(
    path: Path,
    index: Index,
    *,
    workspace: Path | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: Reference | None = None,
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
) -> Samples:
    """The results in a file that an index uses, in the index's units.

    ``workspace`` is a folder that describes characteristics of its own. ``columns`` names the header of any
    characteristic, or of ``sample``, ``site`` or ``date``. The other arguments are those of ``read_table``, and are
    needed only where the file is ambiguous.

    "Absent" is read as 0 and "present" as over 0. A negative result, and any other text, counts as not analysed.
    """
    file_format = FileFormat(sheet, decimal, date_order, encoding, delimiter, header_row)
    return SampleFile(path, workspace, columns or {}, file_format).read(index)


def irca_table(
    file: SampleFile, *, by: Sequence[str] = (), estimate: bool = False, report: Path | None = None
) -> Outcome:
    """IRCA for each sample in a file, or its means ``by`` site, year or month."""
    index = load_index("irca", file.workspace)
    samples = file.read(index)
    result = wq.irca(samples, index)
    findings = [*samples.findings, *doubtful_results(samples, index.criteria)]
    if estimate:
        result = result.join(wq.irca_estimate(samples, index))
        findings.append(Finding("estimate", severity="info"))
    title = Message("irca_title", {"file": file.path.name})
    return _outcome(title, result, replace(samples, findings=tuple(findings)), index, by, report)


def weighted_table(
    file: SampleFile, name: str, *, mean: Mean | None = None, by: Sequence[str] = (), report: Path | None = None
) -> Outcome:
    """The weighted index called ``name`` for each sample in a file, or its means ``by`` site, year or month."""
    index = load_index(name, file.workspace)
    samples = file.read(index)
    title = Message("weighted_index_title", {"mean": mean or index.method, "index": name, "file": file.path.name})
    return _outcome(title, wq.weighted_index(samples, index, mean), samples, index, by, report)


def _outcome(
    title: Message, result: pd.DataFrame, samples: Samples, index: Index, by: Sequence[str], report: Path | None
) -> Outcome:
    """The table of an index that each sample has. Its page is written too, if one was asked for."""
    table = wq.means(result, samples, index.classes, by) if by else samples.context.join(result)
    if report:
        write_index_page(report, title, index.source, overview(result, with_dates(samples), index), samples.findings)
    return Outcome(table, samples.findings)


def ccme_table(file: SampleFile, limits: str, *, by: Sequence[str] = ()) -> Outcome:
    """The CCME index of the samples in a file, against the limits of the index named ``limits``."""
    index = load_index(limits, file.workspace)
    samples = file.read(index)
    return Outcome(wq.ccme(samples, index.criteria, by), samples.findings)


def effluent_table(root: Path, plant: str, by: str = "year") -> Outcome:
    """The CCME index of a plant's stored effluent samples against its permit, by year or month."""
    from sk_dss.workspace.folder import Workspace  # the other commands need no database

    workspace = Workspace(root)
    definition = workspace.plant(plant)
    days = advice.each_sample(workspace.records(plant))
    limits, findings = limits_in_force(days, workspace.permits[definition.permit], definition.legal_pe)
    samples, criteria = wq.effluent_samples(days, limits)
    return Outcome(wq.ccme(samples, criteria, [by]), findings)
