"""The table that ``sk-dss export yearly`` writes. Its columns are known by their names, in capitals or not."""

import numpy as np
import pandas as pd

from sk_dss.findings import DataError
from sk_dss.intake.tables.grid import Grid
from sk_dss.intake.tables.table import only_table

_SIGNS = {"plant", "year", "coverage", "energy_kwh_low"}
_COUNTS = ("year", "days", "coverage", "removes_nitrogen", "filters", "lift_m", "treats_too_little")
_FIGURES = ("flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l")
_YEAR_DAYS = 365


def is_yearly_totals(grid: Grid) -> bool:
    """Whether a table is that export."""
    return _SIGNS.issubset(_names(grid))


def read_yearly_totals(grid: Grid) -> pd.DataFrame:
    """A row for each plant and ``year``, with totals as for 365 days. ``coverage`` is a share of those 365."""
    names = _names(grid)
    grid = only_table([grid], names.index("plant"))
    if lacking := [name for name in ("treatment", *_COUNTS, *_FIGURES) if name not in names]:
        raise DataError(f"lacks {', '.join(lacking)}; keep all the columns that `sk-dss export yearly` writes")
    texts = {name: grid.columns[names.index(name)].strings() for name in ("plant", "treatment")}
    table = pd.DataFrame(texts, dtype="str")
    for name in (*_COUNTS, *_FIGURES):
        numbers = grid.numbers(names.index(name))
        if numbers.unread is not None or (name in _COUNTS and np.isnan(numbers.values).any()):
            raise DataError(f"has a cell under {name} that is not a number")
        table[name] = numbers.values
    if (wrong := (table["plant"] == "") | ~table["days"].between(1, 366)).any():
        raise DataError(f"row {np.argmax(wrong) + 1} of the data needs a plant, and from 1 to 366 days")
    table = table.astype({"year": int})
    for plant, year in table.loc[table.duplicated(["plant", "year"]), ["plant", "year"]].to_numpy():
        raise DataError(f"the plant '{plant}' has several rows for {year}; give it one")
    share = table.pop("days") / _YEAR_DAYS
    totals = {name: table[name] / share for name in ("flow_m3", "energy_kwh")}
    return table.assign(**totals, coverage=(table["coverage"] * share).clip(upper=1))


def _names(grid: Grid) -> list[str]:
    return ["_".join(header.lower().split()) for header in grid.headers]
