"""Columns that tell a table's rows apart: sampling points, meters and plants."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Hint
from sk_dss.intake.tables.cells import is_text
from sk_dss.intake.tables.dates import holds_times
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.headers import meaning, roles, side
from sk_dss.intake.tables.snippets import columns_hint, source_hint

_MOST_POINTS = 200


def point_column(grid: Grid, taken: Sequence[int]) -> int | None:
    """The first column that says of its rows whether they are the influent's or the effluent's."""
    for index, cells in enumerate(grid.columns):
        if index in taken or not 0 < len(cells.words) <= _MOST_POINTS or not np.isnan(cells.numbers).all():
            continue
        sides = {word: found for word in cells.words if not word[:1].isdigit() and (found := side(word))}
        if not sides:
            continue
        # "Final" on every row, or "Raw", is more likely the results' status.
        is_plain = len(set(sides.values())) > 1 or not {word.strip().casefold() for word in sides} <= {"final", "raw"}
        share = cells.spread([word in sides for word in cells.words], False).mean()
        if "point" in roles(grid.headers[index]) or (share > 0.5 and is_plain):
            return index
    return None


def mostly_unnamed(names: NDArray[np.object_]) -> bool:
    """Whether several plants are named, but not on most rows, as where a name stands in merged cells."""
    return len(set(names) - {""}) > 1 and bool(np.mean(names == "") >= 0.5)


def refuse_mixed_rows(
    grid: Grid, source: ReadingOptions, keys: NDArray[np.int64], taken: Sequence[int], parameters: Sequence[int] = ()
) -> None:
    """Refuse a table in which ``keys`` repeat, since a column that is not ``taken`` tells plants or meters apart."""
    if (keys[1:] > keys[:-1]).all() or (repeats := np.count_nonzero(np.diff(np.sort(keys)) == 0)) == 0:
        return
    named = {
        i: roles(header) & {"plant", "name", "meter", "account"}
        for i, header in enumerate(grid.headers)
        if i not in taken
    }
    for index in sorted(named, key=lambda i: not named[i]):
        cells = grid.columns[index]
        if not (named[index] or (repeats > len(keys) / 5 and is_text(cells) and not holds_times(cells))):
            continue
        names, is_plant = cells.strings(), bool(named[index] - {"meter", "account"})
        if is_plant and mostly_unnamed(names):
            raise DataError(f"the column '{grid.label(index)}' is mostly blank; write the plant's name on every row")
        found = sorted(set(names) - {""})
        is_row_id = not named[index] and len(found) > max(len(keys) / 2, 2)
        if not is_row_id and pd.DataFrame({"key": keys, "name": names}).duplicated().sum() <= repeats / 2:
            is_one_quantity = parameters or len(set(grid.numeric_columns()) - {*taken, index}) == 1
            is_one_quantity = is_one_quantity or any(meaning(name) and not side(name) for name in found[:_MOST_POINTS])
            raise DataError(
                f"has rows for the same time under different '{grid.label(index)}' ({', '.join(found[:5])}).",
                _parameter_hint(grid, [index, *parameters])
                if is_one_quantity and not is_plant
                else _where_hint(grid, source, index, found),
                [grid.sample(index)],
            )


def _parameter_hint(grid: Grid, indices: Sequence[int]) -> Hint:
    references = [grid.reference(index) for index in indices]
    wording = "To read each as a column of its own, write {line} under [source.columns]"
    return columns_hint("parameter", [references if len(references) > 1 else references[0]], wording)


def _where_hint(grid: Grid, source: ReadingOptions, index: int, names: Sequence[str]) -> Hint | None:
    if not isinstance(header := grid.reference(index), str):
        return None
    choices = [{**source.where, header: name} for name in names[:5]]
    return source_hint("where", choices, "Each needs a plant or a source of its own. Under [[source]], write {line}")
