"""Which column gives which variable: as the definition says, and otherwise as the headers do."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from sk_dss.config.sources import Column, ReadingOptions, Reference
from sk_dss.findings import DataError, Hint, Message
from sk_dss.glossary import Variable, lookup
from sk_dss.intake.tables.cells import error_for
from sk_dss.intake.tables.grid import find, find_all, one_column
from sk_dss.intake.tables.headers import Meaning, is_weather, meaning
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.intake.tables.snippets import as_inline_table, as_toml
from sk_dss.intake.tables.units import Conversion, conversion

_BY_HEADER = Column()


@dataclass(frozen=True)
class Term:
    """A column, by its index, and its unit; without one, it is taken to be in the glossary's."""

    index: int
    unit: str | None
    conversion: Conversion


@dataclass(frozen=True)
class Match:
    """The columns whose sum gives a variable, under one entry of the definition."""

    variable: Variable
    entry: Column
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class ColumnReading:
    """How a source's column was understood: its variable and unit, or an empty variable if it was left out.

    ``note`` says, in English, how the column was read or why it was left out.
    """

    source: str
    column: str
    variable: str
    unit: str
    note: str


def match_columns(headings: Sequence[Heading], source: ReadingOptions, side: str = "") -> list[Match]:
    """The variables in a table. An entry whose columns the table lacks is passed over."""
    names = [heading.header for heading in headings]
    matches, taken = [], find_all(names, source.ignore)
    for name, entries in source.columns.items():
        for entry in entries:
            taken |= find_all(names, entry.column)
            if entry.column and (variable := lookup(name)) and all(find(names, each) for each in entry.column):
                ways = _named(headings, entry.column)
                matches += [_match(variable, entry, indices, headings) for indices in ways]
    for variable, indices in _candidates(headings, source, side, taken).items():
        entries = tuple(entry for entry in source.columns.get(variable.name, [_BY_HEADER]) if not entry.column)
        for index in _unrivalled(variable, indices, headings):
            matches += [_match(variable, entry, [index], headings) for entry in entries]
    return matches


def _candidates(
    headings: Sequence[Heading], source: ReadingOptions, side: str, taken: set[int]
) -> dict[Variable, list[int]]:
    """The columns whose headers and units fit each variable that the definition leaves to the headers."""
    named = {found.variable for heading in headings if (found := meaning(heading.header))}
    outdoors = "air_temp_c" not in named and any(is_weather(heading.header) for heading in headings)
    candidates: dict[Variable, list[int]] = {}
    for index, heading in enumerate(headings):
        if index in taken or heading.problem in (HOLDS_DATES, HOLDS_TEXT):
            continue
        if (found := meaning(heading.header, side, outdoors)) and (variable := lookup(found.variable)):
            entry = next((each for each in source.columns.get(variable.name, [_BY_HEADER]) if not each.column), None)
            if entry and (entry.unit or not (unit := _stated_unit(heading, variable)) or conversion(unit, variable)):
                candidates.setdefault(variable, []).append(index)
    return candidates


def _stated_unit(heading: Heading, variable: Variable) -> str | None:
    """A column's own unit. The glossary's name states one too, unless another that fits stands beside it."""
    found = meaning(heading.header)
    if found == Meaning(variable.name, exact=True) and not (heading.unit and conversion(heading.unit, variable)):
        return variable.unit
    return heading.unit


def why_left_out(heading: Heading, source: ReadingOptions, side: str, ignored: bool) -> Message:
    """Why a column gave no variable."""
    found = meaning(heading.header, side)
    if ignored:
        return Message("column_ignored")
    if heading.problem == HOLDS_TEXT:
        return HOLDS_TEXT
    if not found and meaning(heading.header, side, beside_weather=True):
        return Message("column_either_temperature")
    if not found or not (variable := lookup(found.variable)):
        return Message("column_header_unknown" if heading.header else "column_without_header")
    if heading.unit and not conversion(heading.unit, variable) and variable.name not in source.columns:
        return Message("column_unit_unfit", {"stated_unit": heading.unit, "variable": variable.name})
    return Message("column_outranked", {"variable": variable.name})


def entry_for(heading: Heading, **keys: str) -> str:
    """An entry under ``[source.columns]`` for a column, with these keys, as TOML."""
    return as_inline_table({"column": heading.header or heading.position, **keys})


def entry_hint(variable: Variable, heading: Heading, otherwise: str, **keys: str) -> Hint:
    """The hint to write an entry with these keys. ``otherwise`` goes on to say what else could be written."""
    return Hint("[source.columns]", variable.name, entry_for(heading, **keys), "{write} {line}" + otherwise)


def _named(headings: Sequence[Heading], references: Sequence[Reference]) -> list[list[int]]:
    """The columns to sum. In the long format, one parameter may come in several units, each of which will do."""
    names = [heading.header for heading in headings]
    if len(references) == 1 and not headings[0].position:
        return [[index] for index in find(names, references[0])]
    return [[one_column(names, reference) for reference in references]]


def _unrivalled(variable: Variable, indices: list[int], headings: Sequence[Heading]) -> list[int]:
    """The one column for a variable; the glossary's own name outranks any other header."""
    indices = [i for i in indices if (found := meaning(headings[i].header)) and found.exact] or indices
    first, last = headings[indices[0]], headings[indices[-1]]
    if len(indices) == 1 or (not first.position and len({headings[i].header.casefold() for i in indices}) == 1):
        return indices
    reference = first.position if first.header == last.header else first.header
    hint = Hint("[source.columns]", variable.name, as_toml(reference), "{write}, say, {line}")
    raise DataError(f"both '{first.label}' and '{last.label}' could be {variable.name}.", hint)


def _match(variable: Variable, entry: Column, indices: Sequence[int], headings: Sequence[Heading]) -> Match:
    return Match(variable, entry, tuple(_term(variable, entry, index, headings[index]) for index in indices))


def _term(variable: Variable, entry: Column, index: int, heading: Heading) -> Term:
    """A column with its unit, or a DataError if it cannot give the variable."""
    if heading.problem in (HOLDS_DATES, HOLDS_TEXT):
        raise DataError(f"the column '{heading.label}' {heading.problem}, so it cannot be {variable.name}")
    if heading.problem:
        raise error_for(heading.problem)
    unit = entry.unit or _stated_unit(heading, variable)
    if not unit:
        return Term(index, unit, Conversion())
    converted = conversion(unit, variable)
    if converted is None:
        raise DataError(
            f"the column '{heading.label}' is in '{unit}', which cannot be converted to {variable.unit}.",
            entry_hint(variable, heading, ", or with its true unit", unit=variable.unit),
        )
    both_scale = entry.factor != 1 and converted.scale != 1
    if not entry.unit and both_scale and isclose(entry.factor, converted.scale, rel_tol=0.01):
        raise DataError(
            f"the column '{heading.label}' is converted from {unit} already, and factor = {entry.factor:g} would "
            f"do so again. Remove the factor, or keep both by adding unit = {as_toml(unit)}"
        )
    return Term(index, unit, converted)
