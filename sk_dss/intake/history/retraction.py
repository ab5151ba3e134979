"""What a source takes back with a new delivery. All figures here are product defaults.

A source takes a value back by sending its day again without it. It takes nothing back by sending less: fewer days,
fewer columns, or a column that has come mostly blank.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sk_dss.intake.history import comparing
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.comparing import DailyColumns, column_names, daily_columns, days_of
from sk_dss.intake.history.daily import Delivered
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.tables.cells import Floats, Mask
from sk_dss.screening import median

_LONG_DELIVERY_DAYS = 90
_KEPT_VERSIONS = 2
_MOVED_VALUES = 7  # a column that has this many values on other days than before was dated wrongly
_MOSTLY_REPEATED = 0.8
_STRAY_ROWS = 3
_STRAY_DAYS = 180


@dataclass(frozen=True)
class Retraction:
    """A history without what was taken back, and the headers of the columns whose blanks took nothing back."""

    history: SourceHistory
    blank: list[str]


def retract(old: SourceHistory, delivery: Sequence[Delivered]) -> Retraction:
    """The history as the delivery leaves it, before the delivery's own values are put in."""
    tables = [each.block for each in delivery]
    days = days_of([*old.blocks, *tables, *(block for version in old.earlier for block in version)])
    new = daily_columns(tables, days)
    history = _version_to_continue(old, new, days)
    stored = daily_columns(history.blocks, days)
    covered = _days_covered(delivery, stored, new, days)
    gone, blank = _blanked(stored, new, covered)
    misdated = _misdated(stored, new)
    again = {name: covered[name] & ~np.isnan(new[name]) for name in gone}
    blocks = []
    for block in history.blocks:
        cells = np.array([misdated | gone.get(name, False) for name in column_names(block)])
        if any(table.shape == block.shape for table in tables):
            # What comes again goes too, or a day from which a wrong reading was deleted would lose to the old one.
            cells |= [again.get(name, np.zeros(len(days), bool)) for name in column_names(block)]
        blocks.append(block.without(cells[:, block.first - days.start :][:, : block.count]))
    labels: dict[str, str] = {}
    for block in tables:
        labels |= dict(zip(column_names(block), (heading.label for heading in block.headings), strict=True))
    return Retraction(replace(history, blocks=tuple(blocks)), [labels[name] for name in blank])


def early_end(stored: Sequence[Block], kept: Sequence[Block], delivered: Sequence[Block]) -> int | None:
    """The last day of a delivery that hardly does more than repeat what was ``stored``, and stops before its end.

    That is the end of what is ``kept`` after the retraction. A file of late results, of corrections or of older years
    also ends early, but brings other values.
    """
    if max(block.end for block in delivered) >= max(block.end for block in stored):
        return None
    days = days_of([*stored, *kept, *delivered])
    old, new = daily_columns(stored, days), daily_columns(delivered, days)
    still = {name: values for name, values in daily_columns(kept, days).items() if name in new}
    if not (still and _rows(new).any()):
        return None
    last = int(np.flatnonzero(_rows(new))[-1])
    if not _rows(still)[last + 1 :].any():
        return None
    given = sum(np.count_nonzero(~np.isnan(values)) for values in new.values())
    repeated = sum(np.count_nonzero(old[name] == new[name]) for name in old.keys() & new.keys())
    return days.start + last if repeated >= _MOSTLY_REPEATED * given else None


def _version_to_continue(old: SourceHistory, new: DailyColumns, days: range) -> SourceHistory:
    """The history that a delivery belongs to. One that it contradicts is kept aside, in case the source goes back.

    Say that a plant's 30-day export is another plant's for a week. The next right one agrees with the history as it
    was before that week, which is then taken up again. A long delivery from another plant starts a history of its own.
    """
    stored = daily_columns(old.blocks, days)
    if not comparing.contradicts(stored, new):
        return old
    blocks, others = old.blocks, list(old.earlier)
    agreeing = [index for index, version in enumerate(others) if comparing.agrees(daily_columns(version, days), new)]
    if agreeing:
        blocks = others.pop(agreeing[-1])
    elif comparing.is_other_plant(stored, new):
        delivered, had = (np.count_nonzero(_rows(each)) for each in (new, stored))
        if delivered >= min(_LONG_DELIVERY_DAYS, had / 2):
            blocks = ()
    return replace(old, blocks=blocks, earlier=(*others, old.blocks)[-_KEPT_VERSIONS:])


def _rows(columns: DailyColumns) -> Mask:
    """The days on which any column has a value."""
    return np.asarray(~np.isnan(list(columns.values())).all(axis=0))


def _days_covered(
    delivery: Sequence[Delivered], stored: DailyColumns, new: DailyColumns, days: range
) -> dict[str, Mask]:
    """For each column that was stored and has come again, the days on which a blank says that there is no value."""
    covered: dict[str, Mask] = {}
    for table in delivery:
        for name in stored.keys() & column_names(table.block):
            mask = covered.setdefault(name, np.zeros(len(days), bool))
            mask[table.block.first - days.start :][: table.block.count] |= table.whole_days
    if not covered or not (delivered := np.flatnonzero(_rows(new))).size:
        return {}
    is_window = _rows(stored)[: delivered[0]].any()
    is_long = any(table.block.is_long for table in delivery)
    for name, mask in covered.items():
        if not (own := np.flatnonzero(~np.isnan(new[name]))).size:
            continue
        if is_window:  # its columns may reach back unequally far, as results take unequally long
            mask[: own[0]] = False
        after = slice(own[-1] + 1, delivered[-1])
        if is_long and np.count_nonzero(~np.isnan(stored[name][after])) == 1:  # a parameter's last row was deleted
            mask[after] = True
    return covered


def _blanked(stored: DailyColumns, new: DailyColumns, covered: dict[str, Mask]) -> tuple[dict[str, Mask], list[str]]:
    """The days that each column takes back, and the columns that have come too blank to be believed."""
    had = {name: mask & ~np.isnan(stored[name]) for name, mask in covered.items()}
    gone = {name: mask & np.isnan(new[name]) for name, mask in had.items()}
    lost = {name: np.count_nonzero(mask) for name, mask in gone.items()}
    blank = [name for name in gone if lost[name] > np.count_nonzero(~np.isnan(new[name]))]
    if len(blank) == 1 and lost[blank[0]] == 1 and _is_sampled(stored, blank[0]):
        blank = []  # the only result of these days was a mistake
    believed = [name for name in gone if name not in blank]
    # A file of late results alone repeats nothing, and says nothing about the cells that it leaves blank.
    repeated = sum(np.count_nonzero(had[name]) - lost[name] for name in believed)
    if repeated < sum(lost[name] for name in believed):
        believed = [name for name in believed if _among_values(gone[name], new[name]) >= _MOVED_VALUES]
    return {name: gone[name] for name in believed}, blank if repeated else []


def _is_sampled(stored: DailyColumns, name: str) -> bool:
    """Whether most rows leave a column blank, as they do a laboratory's."""
    return bool(np.count_nonzero(~np.isnan(stored[name])) < np.count_nonzero(_rows(stored)) / 2)


def _among_values(days: Mask, values: Floats) -> int:
    """How many of the days lie between the first value and the last."""
    known = np.flatnonzero(~np.isnan(values))
    return int(np.count_nonzero(days[known[0] : known[-1]])) if len(known) else 0


def _misdated(stored: DailyColumns, new: DailyColumns) -> Mask:
    """The stored days beyond either end of a delivery that were typed wrongly, and have been mended or deleted."""
    delivered = _rows(new)
    wrong = np.zeros(len(delivered), bool)
    if not stored.keys() & new.keys() or not ((had := _rows(stored)) & delivered).any():
        return wrong
    old_days, new_days = np.flatnonzero(had), np.flatnonzero(delivered)
    first, last = new_days[[0, -1]]
    for beyond, edge in ((old_days[old_days < first], first), (old_days[old_days > last], last)):
        if not had[edge] and 0 < len(beyond) <= _STRAY_ROWS:
            wrong[beyond] = [_same_row(stored, day, new, edge) for day in beyond]
    far = max(_STRAY_DAYS, 10 * median(np.diff(old_days).astype(float))) if len(old_days) > 1 else np.inf
    groups = np.split(old_days, np.flatnonzero(np.diff(old_days) > far) + 1)
    fresh = new_days[~had[new_days]]
    for group in groups:
        if len(group) <= len(old_days) / 10 and not delivered[group[0] : group[-1] + 1].any():
            has_moved = all(any(_same_row(stored, day, new, other) for other in fresh) for day in group[:_STRAY_ROWS])
            wrong[group] |= len(group) <= _STRAY_ROWS or has_moved
    return wrong


def _same_row(stored: DailyColumns, day: int, new: DailyColumns, other: int) -> bool:
    """Whether every value that was stored for one day has come for the other."""
    names = [name for name, values in stored.items() if not np.isnan(values[day])]
    return all(name in new and new[name][other] == stored[name][day] for name in names)
