"""Adding what a source has just delivered to its history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from sk_dss.config.sources import ROLES, ReadingOptions
from sk_dss.findings import DataError, Finding
from sk_dss.intake.history.blocks import Block, merged
from sk_dss.intake.history.clock import as_date
from sk_dss.intake.history.daily import Delivered
from sk_dss.intake.history.reading import blocks_of, read_delivery
from sk_dss.intake.history.retraction import early_end, retract
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.sources.content import Parts

_READING_KEYS = ("encoding", "delimiter", "header_row", "decimal", "date_order", "timezone", "stamp", "records")


def extended(old: SourceHistory, parts: Parts, source: ReadingOptions, timezone: str, today: int) -> SourceHistory:
    """The history with a new delivery, whose values are added, corrected or taken back.

    If the source is now read in another way, such as another order of day and month, then what the former way makes
    of this delivery is taken out first, since it lies on the wrong days.
    """
    if old.blocks and (old.timezone, _way_of_reading(old.source)) != (timezone, _way_of_reading(source)):
        with suppress(DataError):
            old = _without(old, read_delivery(old, parts, today)[1])
        old = replace(old, open_rows=())
    new, tables = read_delivery(replace(old, source=source, timezone=timezone), parts, today)
    if not tables:
        return replace(new, findings=(Finding("source_empty", {"source": parts[0][0]}),))
    if old.blocks:
        new = _after_retraction(new, tables, parts[0][0])
    blocks = blocks_of(tables)
    trimmed = (block.trimmed() for block in merged(new.blocks, blocks))
    new = replace(new, blocks=tuple(block for block in trimmed if block.count or block.current))
    return new if new.bookmark and _holds_only(new, blocks) else replace(new, bookmark=None)


def _after_retraction(history: SourceHistory, tables: Sequence[Delivered], name: str) -> SourceHistory:
    """The history without what the tables take back, and with findings about what they lack but do not take back."""
    retraction, findings = retract(history, tables), list(history.findings)
    if retraction.blank:
        findings.append(Finding("column_blank", {"source": name, "columns": retraction.blank}))
    last = early_end(history.blocks, retraction.history.blocks, [table.block for table in tables])
    if last is not None and not any(finding.code == "row_cut_short" for finding in findings):
        findings.append(Finding("source_cut_short", {"source": name, "now_ends": as_date(last)}))
    return replace(retraction.history, findings=tuple(findings))


def _holds_only(history: SourceHistory, delivered: Sequence[Block]) -> bool:
    """Whether a history is one block with just the delivered days, so that the same again would take nothing back."""
    block, *others = history.blocks
    return not others and not history.findings and block.count > 0 and block.has_values_of(delivered[0].laid_on(block))


def _without(history: SourceHistory, wrong: Sequence[Delivered]) -> SourceHistory:
    blocks = {block.shape: block for block in history.blocks}
    for block in blocks_of(wrong):
        if (stored := blocks.get(block.shape)) is not None:
            blocks[block.shape] = stored.without(~np.isnan(block.laid_on(stored).layers["mean"]))
    return replace(history, blocks=tuple(blocks.values()))


def _way_of_reading(source: ReadingOptions) -> list[object]:
    return [getattr(source, key) for key in _READING_KEYS] + [source.references(role) for role in ROLES]
