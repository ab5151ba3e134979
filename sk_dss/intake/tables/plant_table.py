"""Tables with a row for each plant and no dates, as yearbooks and registers give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss.config.sources import ReadingOptions, parse_source
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import VARIABLES, lookup
from sk_dss.intake.tables.cells import Floats, is_text
from sk_dss.intake.tables.formats import about
from sk_dss.intake.tables.grid import Grid, one_column, with_role
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.headings import read_column, unread_finding
from sk_dss.intake.tables.matching import match_columns
from sk_dss.intake.tables.plants import plant_grids, text_columns
from sk_dss.intake.tables.snippets import columns_hint
from sk_dss.intake.tables.table import only_table
from sk_dss.intake.tables.tariffs import TARIFF, perhaps_tariffs, read_tariffs, tariff_column
from sk_dss.intake.tables.units import PER_VOLUME, conversion
from sk_dss.intake.tables.yearly_totals import is_yearly_totals, read_yearly_totals

_YEAR_DAYS = 365
_OF_DESIGN = {"capacity_m3_d": ("flow_m3", "m3/d"), "lift_m": ("level_m", "m")}  # the variable with its kind of unit


def read_plants(
    data: Path | pd.DataFrame, columns: Mapping[str, object] | None = None, keys: Mapping[str, object] | None = None
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """Read a table that has a row for each plant.

    Parameters
    ----------
    data
        A file or a data frame.
    columns
        Which column holds what, as under ``[source.columns]``.
    keys
        Other keys of a ``[[source]]`` table, such as ``sheet``, ``decimal`` or ``where``.

    Returns
    -------
    tuple[pd.DataFrame, tuple[Finding, ...]]
        A frame with the column ``plant``, the plant's other fields and the glossary's variables in their units; and
        findings about what was left unread. Totals are the year's, so a rate such as m3/d is taken for 365 days. A
        result below its detection limit counts as half of it. What ``export yearly`` wrote has a row for each plant and
        ``year``.

    Raises
    ------
    DataError
        The table cannot be read, is ambiguous, or does not name each plant once.
    ConfigError
        ``columns`` or ``keys`` are wrong.
    """
    source = parse_source({"columns": columns or {}, **(keys or {})})
    with about("the table" if isinstance(data, pd.DataFrame) else str(data)):
        grid = only_table(plant_grids(data, source))
        if is_yearly_totals(grid):
            return read_yearly_totals(grid), grid.findings
        texts = text_columns(grid, source)
        if "plant" not in texts:
            raise _no_names_error(grid)
        grid = only_table([grid], texts["plant"])
        table = _texts(grid, texts)
        taken, findings = list(texts.values()), list(grid.findings)
        for field in _OF_DESIGN:
            for index in with_role(grid, source, field):
                taken.append(index)
                figures, remarks = _design_figures(grid, index, source, field)
                findings += remarks
                if figures is not None:
                    table[field] = figures
                    break
        if (priced := tariff_column(grid, source)) is not None:
            taken.append(priced)
            table[TARIFF], remarks = read_tariffs(grid, priced, source.entry(TARIFF))
            findings += remarks
        else:
            findings += perhaps_tariffs(grid)
        variables, remarks = _variables(grid, source, taken)
        return table.assign(**variables), (*findings, *remarks)


def _no_names_error(grid: Grid) -> DataError:
    """The error, with a hint at the columns that have a value of their own on every row; words come before numbers."""
    distinct = [i for i, cells in enumerate(grid.columns) if len(set(cells.strings()) - {""}) == len(grid)]
    found = sorted((i for i in distinct if not meaning(grid.headers[i])), key=lambda i: not is_text(grid.columns[i]))[
        :3
    ]
    hint = columns_hint("plant", [grid.reference(i) for i in found]) if found else None
    return DataError("has no column that names the plants.", hint, [grid.sample(i) for i in found])


def _texts(grid: Grid, columns: Mapping[str, int]) -> pd.DataFrame:
    table = pd.DataFrame({role: grid.columns[index].strings() for role, index in columns.items()}, dtype="str")
    plants = table["plant"] = table["plant"].str.normalize("NFC").str.replace("\xa0", " ")
    if (plants == "").any():
        raise DataError(f"row {np.argmax(plants == '') + 1} of the data names no plant")
    if plants.duplicated().any():
        raise DataError(f"the plant '{plants[plants.duplicated()].iloc[0]}' has several rows; give each plant one")
    if "treatment" in table:
        table["treatment"] = table["treatment"].str.lower().str.replace(" ", "_")
    return table.where(table != "")


def _design_figures(grid: Grid, index: int, source: ReadingOptions, field: str) -> tuple[Floats | None, list[Finding]]:
    """A column of capacities in m3/d or of lifts in m; None in an unfit unit, such as a capacity in PE."""
    variable, usual_unit = _OF_DESIGN[field]
    entry, label, numbers = source.entry(field), grid.label(index), grid.numbers(index)
    bracketed = re.search(r"[(\[](.+)[)\]]", label)  # perhaps a unit that is not known for one
    stated = numbers.unit or grid.unit(index) or (bracketed[1] if bracketed and entry.factor == 1 else usual_unit)
    unit = entry.unit or stated
    if (converted := conversion(unit, VARIABLES[variable])) is None:
        return None, [Finding("unit_unfit", {"column": label, "stated_unit": unit})]
    unread = [] if numbers.unread is None else [unread_finding(label, grid.columns[index], numbers.unread)]
    return numbers.values * converted.scale * entry.factor, unread


def _variables(grid: Grid, source: ReadingOptions, taken: Sequence[int]) -> tuple[dict[str, Floats], list[Finding]]:
    for name, entries in source.columns.items():
        for reference in (reference for entry in entries for reference in entry.column if lookup(name)):
            one_column(grid.headers, reference)
    read = [read_column(grid, index) for index in range(len(grid.columns))]
    headings = [replace(heading, header="") if i in taken else heading for i, (heading, _) in enumerate(read)]
    variables: dict[str, Floats] = {}
    findings = []
    matching = match_columns(headings, source)
    if doubts := [each.doubt for each in matching.doubts if not each.minor]:
        raise DataError.of(doubts)
    for match in sorted(matching.matches, key=lambda each: each.variable.unit == PER_VOLUME):
        total = np.zeros(len(grid))
        for term in match.terms:
            numbers = grid.numbers(term.index)
            findings += headings[term.index].findings(match.variable.name)
            values = numbers.values if numbers.below is None else np.where(numbers.below, 0.5, 1) * numbers.values
            total += (values * term.conversion.scale + term.conversion.offset) * (
                _YEAR_DAYS if term.conversion.rate else 1
            )
        if match.variable.unit == PER_VOLUME:
            total *= variables.get("flow_m3", np.nan)
        earlier = variables.get(match.variable.name, np.nan)
        variables[match.variable.name] = np.where(np.isnan(total), earlier, total * match.entry.factor)
    return variables, findings
