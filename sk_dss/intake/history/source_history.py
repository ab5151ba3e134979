"""What is kept of a source from one run to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from sk_dss import __version__
from sk_dss.config.sources import DateOrder, ReadingOptions
from sk_dss.findings import DataError, Finding, Severity
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.packing import pack_blocks, unpack_blocks
from sk_dss.intake.history.rhythm import Pace, Rhythm
from sk_dss.intake.tables.appended import RowFormat
from sk_dss.records import SourceState
from sk_dss.serial import from_json, packed, to_json, unpacked

FORMAT = 2
_STORED_KEYS = set(ReadingOptions.model_fields) - {"forget"}  # where a source is, or was, may be a secret


@dataclass(frozen=True)
class Bookmark:
    """How far a source was read, by which ``version`` of SK-DSS, and where the next run can start.

    It had so many ``files``, with the digest ``names``. What lies before ``start`` need not be read again. That is a
    byte of the only file, which had ``size`` bytes and whose rows are ``written`` so. Or it is a file's place among
    several, of which the last had the digests ``last_file`` and ``last_headings``. The rows from there on had the
    digest ``times``, and include all of the days from ``cut`` on. ``rhythms`` are by the names of the source's series.
    ``mapping`` is that of the history's columns, as ``Mapped.day_by_day`` gives it.
    """

    version: str
    names: str
    files: int
    size: int
    start: int
    written: RowFormat | None
    last_file: str
    last_headings: str
    times: str
    cut: int
    rhythms: Mapping[str, Rhythm]
    mapping: str | None = None


@dataclass(frozen=True)
class SourceHistory:
    """A source's blocks, oldest first, with the definition and time zone under which it was last read.

    ``date_order`` and ``decimal`` are what its files have proven so far. ``pending`` is the number of the first day
    that was left out as unfinished. ``earlier`` has the blocks as they stood before deliveries that contradicted them.
    ``open_rows`` has the readings of each log's last day, which the next delivery may complete.
    The source ``ends_lines`` if the last row of each of its files had an end of line when they were last whole.
    There is a ``bookmark`` if the history is one block, which holds just what the source's files do.
    """

    source: ReadingOptions
    timezone: str
    blocks: tuple[Block, ...] = ()
    findings: tuple[Finding, ...] = ()
    date_order: DateOrder | None = None
    decimal: str | None = None
    pending: int | None = None
    earlier: tuple[tuple[Block, ...], ...] = ()
    open_rows: tuple[Block, ...] = ()
    bookmark: Bookmark | None = None
    ends_lines: bool = False

    def to_state(self, key: str, fingerprint: str) -> SourceState:
        """The form in which this is stored. Of the definition, nothing that may hold a secret is part of it."""
        versions = [pack_blocks(version) for version in (self.blocks, *self.earlier, self.open_rows)]
        details = {
            "format": FORMAT,
            "source": self.source.model_dump(mode="json", exclude_defaults=True, include=_STORED_KEYS),
            "timezone": self.timezone,
            "blocks": versions[0][0],
            "earlier": [described for described, _ in versions[1:-1]],
            "open_rows": versions[-1][0],
            "findings": [[finding.code, packed(finding.values), finding.severity] for finding in self.findings],
            "date_order": self.date_order,
            "decimal": self.decimal,
            "pending": self.pending,
            "ends_lines": self.ends_lines,
            "read_up_to": from_json(to_json(self.bookmark)),
        }
        return SourceState(key, fingerprint, b"".join(data for _, data in versions), details)

    @classmethod
    def from_state(cls, state: SourceState) -> Self:
        """What ``to_state`` stored."""
        details = state.details
        if details.get("format") not in range(1, FORMAT + 1):
            raise DataError(f"{state.key}: its history was stored by a newer version of SK-DSS; upgrade this one")
        described = [details["blocks"], *details.get("earlier", ()), details.get("open_rows", ())]
        blocks = iter(unpack_blocks([block for version in described for block in version], state.data))
        present, *earlier, open_rows = (tuple(next(blocks) for _ in version) for version in described)
        return cls(
            ReadingOptions(**{key: value for key, value in details["source"].items() if key in _STORED_KEYS}),
            details["timezone"],
            present,
            tuple(_stored_finding(*fields) for fields in details["findings"]),
            details["date_order"],
            details["decimal"],
            details["pending"],
            tuple(earlier),
            open_rows,
            stored_bookmark(state),
            details.get("ends_lines", False),
        )


def stored_bookmark(state: SourceState) -> Bookmark | None:
    """The bookmark of a stored history. One that another version has left is of no use: that may read otherwise."""
    fields = state.details.get("read_up_to")
    if not fields or fields["version"] != __version__:
        return None
    rhythms = {
        name: Rhythm(**own | {"paces": [Pace(**pace) for pace in own["paces"]]})
        for name, own in fields["rhythms"].items()
    }
    return Bookmark(**fields | {"written": fields["written"] and RowFormat(**fields["written"]), "rhythms": rhythms})


def last_day(state: SourceState) -> int | None:
    """The number of the last day that a stored history holds."""
    return max(
        (block["first"] + block["count"] - 1 for block in state.details.get("blocks", ()) if block["count"]),
        default=None,
    )


def _stored_finding(code: str, values: str | dict[str, Any], severity: Severity) -> Finding:
    """0.2.0 stored a finding's sentence in place of its values."""
    return Finding(code, {"text": values} if isinstance(values, str) else unpacked(values), severity)
