"""Refusing tables that are sound by themselves, but contradict the others of a delivery or the source's past."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sk_dss.findings import DataError
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.tables.date_order import Times
from sk_dss.intake.tables.dates import Stamps
from sk_dss.intake.tables.plants import tell_of_two_plants
from sk_dss.intake.tables.readings import Readings
from sk_dss.intake.tables.snippets import source_hint

MONTH_DAYS = 28
_MOST_SHEETS = 50


def refuse_rival_sheets(sheets: dict[str, list[Readings]]) -> None:
    """Refuse a workbook in which two sheets give other values for the same days, as those of two plants do."""
    for one, other in combinations(list(sheets)[:_MOST_SHEETS], 2):
        if tell_of_two_plants(sheets[one], sheets[other]):
            raise DataError(
                f"the sheets '{one}' and '{other}' give different values for the same days. If each is a plant's, "
                "`sk-dss plant add` with no sheet adds them all.",
                source_hint("sheet", [one, other], "To read one, write {line} under [[source]]"),
            )


def refuse_turned_dates(table: Sequence[Stamps], delivery: Sequence[Stamps], past: Sequence[Block]) -> None:
    """Refuse dates that habit alone would put a month apart, in a source that has days or weeks between its rows."""
    if not table or (stamps := table[0]).rival is None or stamps.order is None:
        return
    usual, rival = _days(np.concatenate([each.times for each in table])), _days(stamps.rival)
    known = [_days(each.times) for each in delivery if each.rival is None]
    known += [block.first + np.flatnonzero(~np.isnan(block.layers["mean"]).all(axis=0)) for block in past]
    days = np.unique(np.concatenate([np.empty(0, np.int64), *known]))
    if len(days) < 3 or not len(rival) or np.median(np.diff(days)) > MONTH_DAYS / 2:
        return
    are_scattered = len(usual) > 2 and np.diff(usual).min() >= MONTH_DAYS > np.ptp(rival)
    follows_on = (
        len(delivery) == len(table) and 0 < rival[-1] - days[-1] <= len(rival) + 1 and abs(usual[-1] - days[-1]) > 14
    )
    if are_scattered or follows_on:
        other = "mdy" if stamps.order == "dmy" else "dmy"
        first, last = (np.datetime64(int(day), "D") for day in (usual[0], usual[-1]))
        raise DataError(
            f"its dates used to be in the order {stamps.order}, which would put these rows from {first} to {last}. "
            f"They fit the order {other} better.",
            source_hint("date_order", [other, stamps.order]),
        )


def _days(times: Times) -> np.ndarray:
    return np.unique(times[~np.isnat(times)].astype("M8[D]").view(np.int64))
