"""Reading a laboratory's file of water samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from sk_dss.config.indices import Index, load_characteristics
from sk_dss.findings import DataError, Finding, Message
from sk_dss.intake import NOTHING_FOUND, SOMETHING_FOUND, Cells, Table, read_numbers, read_stamps
from sk_dss.lab.file_format import DETECT_FORMAT, FileFormat
from sk_dss.water_quality import Samples, headers
from sk_dss.water_quality.results import rows_of_means, usable_results

_NAMED_ROLES = ("sample", "site")  # a name such as 007 must stay text
_NAME_HEADERS = [header for role in _NAMED_ROLES for header in headers.CONTEXT[role]]
_NUMBER_FOR_WORDS = {
    **{tuple(headers.words(text)): "0" for text in NOTHING_FOUND},
    **{tuple(headers.words(text)): ">0" for text in SOMETHING_FOUND},
}


@dataclass(frozen=True)
class SampleFile:
    """A laboratory's file, and how to read it.

    ``workspace`` may define indices and characteristics of its own. ``columns`` names the header of any
    characteristic, or of ``sample``, ``site`` or ``date``.
    """

    path: Path
    workspace: Path | None = None
    columns: Mapping[str, object] = field(default_factory=dict)
    file_format: FileFormat = DETECT_FORMAT

    def read(self, index: Index) -> Samples:
        """The results that an index uses, in the index's units."""
        given = {name: str(header) for name, header in self.columns.items()}
        characteristics = load_characteristics(index, self.workspace)
        table = self._table([given[role] for role in _NAMED_ROLES if role in given])
        units = dict.fromkeys(table.frame, "") | table.units
        matched, findings = headers.match_headers(units, characteristics, given)
        result_headers = {name: matched[name] for name in characteristics if name in matched}
        if not result_headers:
            raise DataError(f"{self.path}: no column holds any of {', '.join(characteristics)}; see --column")
        table = self._with_words_read(table, list(result_headers.values()))

        values = pd.DataFrame(index=table.frame.index)
        for name, header in result_headers.items():
            values[name], remarks = usable_results(table.frame[header], header, units[header], characteristics[name])
            findings += remarks
        if "count" in matched:
            findings += rows_of_means(table.frame[matched["count"]])
        below, above = _renamed(table.below_limit, result_headers), _renamed(table.above_limit, result_headers)
        return Samples(values, below, above, _context(table.frame, matched), (*table.findings, *findings))

    def _table(self, text: Sequence[str]) -> Table:
        try:
            return self.file_format.read(self.path, [*_NAME_HEADERS, *text])
        except DataError:  # ambiguous dates may stay as written, since only grouping by month or year needs their order
            return self.file_format.read(self.path, [*headers.CONTEXT["date"], *_NAME_HEADERS, *text])

    def _with_words_read(self, table: Table, used: Sequence[str]) -> Table:
        """The table with results such as "absent" and "TNTC", which the reader does not know, as numbers."""
        findings, partly_read = [], set()
        for finding in table.findings:
            if finding.code == "not_a_number" and finding.values["column"] in used:
                partly_read.add(finding.values["column"])
            else:
                findings.append(finding)
        with_words = [header for header in used if header in partly_read or table.frame[header].dtype.kind != "f"]
        if not with_words:
            return table

        cell_texts = self._table(with_words).frame
        frame, below, above = table.frame.copy(), table.below_limit.copy(), table.above_limit.copy()
        for header in with_words:
            texts = cell_texts[header].fillna("")
            numbers = read_numbers(_words_as_numbers(texts), self.file_format.decimal, header)
            frame[header] = numbers.values
            below[header] = False if numbers.below is None else numbers.below
            above[header] = False if numbers.above is None else numbers.above
            if numbers.unread is not None:
                findings.append(_not_analysed(header, texts[numbers.unread]))
        return replace(table, frame=frame, below_limit=below, above_limit=above, findings=tuple(findings))


def _words_as_numbers(texts: pd.Series) -> Cells:
    meanings = {text: _NUMBER_FOR_WORDS.get(tuple(headers.words(text)), text) for text in texts.unique()}
    return Cells.of(texts.map(meanings).to_numpy(object))


def _not_analysed(header: str, unread: pd.Series) -> Finding:
    examples = list(unread.unique()[:3])
    outcome = Message("results_not_analysed", {"header": header, "count": len(unread), "examples": examples})
    return Finding("not_a_number", {"outcome": outcome})


def _renamed(table: pd.DataFrame, header_of: Mapping[str, str]) -> pd.DataFrame:
    """Those of the headers that the table has, under their names."""
    return pd.DataFrame({name: table[header] for name, header in header_of.items() if header in table})


def _context(table: pd.DataFrame, matched: Mapping[str, str]) -> pd.DataFrame:
    """Where and when each sample was taken."""
    roles = [role for role in headers.CONTEXT if role in matched and role != "count"]
    context = pd.DataFrame({role: table[matched[role]] for role in roles}, table.index)
    if "date" in context and context["date"].dtype.kind == "f":  # a spreadsheet's day numbers
        context["date"] = read_stamps(Cells.of(context["date"].to_numpy())).times
    if "month" in context and context["month"].dtype == "str":
        context["month"] = _in_calendar_order(context["month"])
    whole_numbers = [role for role in ("year", "month") if role in context]
    context[whole_numbers] = context[whole_numbers].convert_dtypes()
    return context


def with_dates(samples: Samples) -> Samples:
    """The samples with a date in their month, where the table gives only a year and a month's number or name."""
    context = samples.context
    if not {"year", "month"} <= set(context) or len(context.select_dtypes(["datetime", "datetimetz"]).columns):
        return samples
    year, month = (context[role].astype("str") for role in ("year", "month"))
    if not year.dropna().str.fullmatch(r"\d{4}").all():  # 24 could be read as a day
        return samples
    texts = (year + "-" + month + "-15").where(month.str.isdigit(), "15 " + month + " " + year)
    dates = read_stamps(Cells.of(texts.fillna("").to_numpy(object))).times
    is_read = pd.notna(dates).sum() == texts.count()
    return replace(samples, context=context.assign(date=dates)) if is_read else samples


def _in_calendar_order(months: pd.Series) -> pd.Categorical:
    """Names of months would otherwise sort by their letters."""
    names = months.dropna().drop_duplicates()
    days = read_stamps(Cells.of(("15 " + names + " 2000").to_numpy(object))).times
    return pd.Categorical(months, names.iloc[days.argsort(kind="stable")])
