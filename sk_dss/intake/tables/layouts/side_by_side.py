"""Tables that stand side by side, each with its own column of dates, as a historian exports its tags."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.intake.tables.grid import Grid, variable_references, with_role


def apart(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """A table for each column of dates, if they have one header, and each has other columns of numbers."""
    starts = [] if source.references("date") else with_role(grid, source, "date")
    if len(starts) < 2 or len({grid.headers[index] for index in starts}) > 1:
        return [grid]
    spans = [range(start, stop) for start, stop in pairwise([*starts, len(grid.headers)])]
    numeric = set(grid.numeric_columns())
    by_position = any(isinstance(each, int) for each in (*variable_references(source), *source.ignore))
    names = [grid.headers[index] for index in numeric]
    if by_position or len(set(names)) < len(names) or not all(numeric.intersection(span) for span in spans):
        return [grid]
    tables = [grid.only([*range(starts[0]), *span]) for span in spans]
    tables[1:] = [replace(table, findings=()) for table in tables[1:]]
    return [table.take(np.any([cells.filled() for cells in table.columns[starts[0] :]], axis=0)) for table in tables]
