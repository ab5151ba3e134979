"""Layouts: each is a step that knows one way of arranging records, and passes any other table on as it is.

After the steps, a table has a row for each time, and either a column for each quantity or, in the long format, one
for the parameter and one for its value. Nothing further on knows of any other layout.
"""

from collections.abc import Sequence

from sk_dss.config.sources import ReadingOptions
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.layouts import (
    dates_across,
    day_numbers,
    intervals,
    labels,
    periods,
    permit_reports,
    registers,
    repeated_headers,
    side_by_side,
)

_STEPS = (
    labels.named_by_one_row,
    side_by_side.apart,
    periods.in_two_columns,
    day_numbers.with_dates,
    intervals.down,
    intervals.numbers_as_times,
    permit_reports.from_echo,
    labels.with_parameter_column,
    labels.with_one_spelling,
    labels.with_preamble_unit,
    registers.summed_down,
    labels.by_unit_column,
    registers.summed_across,
    permit_reports.with_qualifiers,
    permit_reports.by_statistic,
    labels.by_sampling_point,
)


def untangled(grids: Sequence[Grid]) -> list[Grid]:
    """The tables with no header among their rows, so that ``where`` can choose from those."""
    return [dates_across.down(part) for grid in grids for part in repeated_headers.parts(grid)]


def arranged(grid: Grid, source: ReadingOptions) -> list[Grid]:
    """One plant's rows of an untangled table, after all the other steps."""
    grids = [grid]
    for step in _STEPS:
        grids = [result for each in grids for result in step(each, source) if len(result)]
    return grids
