"""Which column gives which variable: as the definition says, and otherwise as the headers do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import isclose

from sk_dss.config.sources import Column, ReadingOptions, Reference
from sk_dss.findings import DataError, Doubt, Finding, Hint, Message
from sk_dss.glossary import Variable, lookup
from sk_dss.intake.tables.cells import error_for
from sk_dss.intake.tables.grid import find, find_all, one_column, reference_to
from sk_dss.intake.tables.headers import Meaning, is_weather, meaning, roles
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.intake.tables.snippets import columns_hint
from sk_dss.intake.tables.units import Conversion, conversion, fits, is_electric, per_volume

_BY_HEADER = Column()


@dataclass(frozen=True)
class Term:
    """A column, by its index, and its unit; without one, it is taken to be in the glossary's."""

    index: int
    unit: str | None
    conversion: Conversion


@dataclass(frozen=True)
class Match:
    """The columns whose sum gives a variable, under one ``entry`` of the definition's ``entries`` for it."""

    variable: Variable
    entry: Column
    terms: tuple[Term, ...]
    entries: tuple[Column, ...] = ()

    def hint(self, headings: Sequence[Heading], choices: Sequence[Mapping[str, object]], explanation: str = "") -> Hint:
        """The hint to write the variable's entries again, with one of the ``choices`` of keys in this one."""
        named = self.entry.column or (reference_for(headings, self.terms[0].index),)
        entries = self.entries or (self.entry,)
        lines = []
        for keys in choices:
            own = written(self.entry.model_copy(update={"column": named, **keys}))
            lines.append([own if each is self.entry else written(each) for each in entries] if entries[1:] else own)
        return columns_hint(self.variable.name, lines, "{write} {line}" + explanation)


@dataclass(frozen=True)
class ColumnDoubt:
    """Why the columns with these ``indices`` cannot be read as a variable. A ``minor`` doubt never stops a plant."""

    variable: str
    indices: tuple[int, ...]
    doubt: Doubt
    minor: bool = False


@dataclass
class Matching:
    """What a table's columns give, and what is in doubt."""

    matches: list[Match] = field(default_factory=list)
    doubts: list[ColumnDoubt] = field(default_factory=list)

    @contextmanager
    def doubting(self, variable: Variable, indices: Sequence[int]) -> Iterator[None]:
        """A context in which a DataError about these columns is noted, so that the others can still be looked at."""
        try:
            yield
        except DataError as error:
            self.doubts += [ColumnDoubt(variable.name, tuple(indices), doubt) for doubt in error.doubts]


@dataclass(frozen=True)
class ColumnReading:
    """How a source's column was understood: its variable and unit, or an empty variable if it was left out.

    ``note`` says, in English, how the column was read or why it was left out. A column that was left out has
    its first few ``values``, by which to tell what it holds.
    """

    source: str
    column: str
    variable: str
    unit: str
    note: str
    values: str = ""


def written(entry: Column) -> dict[str, object]:
    """An entry's keys, as a definition has them."""
    keys = entry.model_dump(by_alias=True, exclude_defaults=True)
    return keys | {"column": entry.column[0]} if len(entry.column) == 1 else keys


def reference_for(headings: Sequence[Heading], index: int) -> Reference:
    """How a definition can name a column. A parameter of the long format has only its name."""
    names = [heading.header for heading in headings]
    return reference_to(names, index) if headings[index].position else names[index]


def match_columns(headings: Sequence[Heading], source: ReadingOptions, side: str = "") -> Matching:
    """The variables in a table. An entry whose columns the table lacks is passed over."""
    names = [heading.header for heading in headings]
    matching, taken = Matching(), find_all(names, source.ignore)
    for name, entries in source.columns.items():
        for entry in entries:
            taken |= (own := find_all(names, entry.column))
            if entry.column and (variable := lookup(name)) and all(find(names, each) for each in entry.column):
                with matching.doubting(variable, sorted(own)):
                    ways = _named(headings, entry.column)
                    matching.matches += [_match(variable, entry, entries, indices, headings) for indices in ways]
    for variable, indices in _candidates(headings, source, side, taken).items():
        entries = source.columns.get(variable.name, (_BY_HEADER,))
        with matching.doubting(variable, indices):
            chosen = _unrivalled(variable, entries, indices, headings, side)
            matching.doubts += _bare_beside_influent(variable, indices, chosen, headings, source)
            matching.matches += [
                _match(variable, entry, entries, [index], headings)
                for index in chosen
                for entry in entries
                if not entry.column
            ]
    return matching


def heading_meaning(heading: Heading, side: str = "", beside_weather: bool = False) -> Meaning | None:
    """What a column's header and unit say that it holds. A mere "Value" or "Volume" in kWh is a supplier's."""
    if heading.unit and _is_nameless(heading) and is_electric(heading.unit):
        return Meaning("energy_bought_kwh")
    return meaning(heading.header, side, beside_weather, heading.unit)


def _is_nameless(heading: Heading) -> bool:
    return bool(roles(heading.header) & {"value", "quantity"})


def _candidates(
    headings: Sequence[Heading], source: ReadingOptions, side: str, taken: set[int]
) -> dict[Variable, list[int]]:
    """The columns whose headers and units fit each variable that the definition leaves to the headers."""
    meanings = _meanings(headings, source, side, taken)
    candidates: dict[Variable, list[int]] = {}
    for index, name in meanings.items():
        entry = next((each for each in source.columns.get(name, [_BY_HEADER]) if not each.column), None)
        if entry and (variable := lookup(name)):
            unit = _stated_unit(headings[index], variable)
            if entry.unit or not unit or fits(unit, variable):
                candidates.setdefault(variable, []).append(index)
    return candidates


def _meanings(headings: Sequence[Heading], source: ReadingOptions, side: str, taken: set[int]) -> dict[int, str]:
    """The variable that each free column of numbers names."""
    free = [i for i, each in enumerate(headings) if i not in taken and each.problem not in (HOLDS_DATES, HOLDS_TEXT)]
    named = {found.variable for heading in headings if (found := meaning(heading.header))}
    outdoors = "air_temp_c" not in named and any(is_weather(heading.header) for heading in headings)
    meanings = {i: found.variable for i in free if (found := heading_meaning(headings[i], side, outdoors))}
    # An entry that names no column, in a table whose one column of values names no variable, is that column's.
    unplaced = [name for name, entries in source.columns.items() if lookup(name) and not entries[0].column]
    nameless = [i for i in free if _is_nameless(headings[i])]
    if len(unplaced) == len(nameless) == 1 and meanings.keys() <= {*nameless}:
        return {nameless[0]: unplaced[0]}
    return meanings


def _stated_unit(heading: Heading, variable: Variable) -> str | None:
    """A column's own unit. The glossary's name states one too, unless another that fits stands beside it."""
    has_own = heading.unit and fits(heading.unit, variable)
    return (
        variable.unit if meaning(heading.header) == Meaning(variable.name, exact=True) and not has_own else heading.unit
    )


def why_left_out(heading: Heading, source: ReadingOptions, side: str, ignored: bool) -> Message:
    """Why a column gave no variable."""
    found = heading_meaning(heading, side)
    if ignored:
        return Message("column_ignored")
    if heading.problem == HOLDS_TEXT:
        return HOLDS_TEXT
    if not found and meaning(heading.header, side, beside_weather=True):
        return Message("column_either_temperature")
    if not found or not (variable := lookup(found.variable)):
        return Message("column_header_unknown" if heading.header else "column_without_header")
    if heading.unit and not fits(heading.unit, variable) and variable.name not in source.columns:
        return Message("column_unit_unfit", {"stated_unit": heading.unit, "variable": variable.name})
    return Message("column_outranked", {"variable": variable.name})


def _named(headings: Sequence[Heading], references: Sequence[Reference]) -> list[list[int]]:
    """The columns to sum. In the long format, one parameter may come in several units, each of which will do."""
    names = [heading.header for heading in headings]
    if len(references) == 1 and not headings[0].position:
        return [[index] for index in find(names, references[0])]
    return [[one_column(names, reference) for reference in references]]


def _unrivalled(
    variable: Variable, entries: Sequence[Column], indices: list[int], headings: Sequence[Heading], side: str
) -> list[int]:
    """The one column for a variable.

    The glossary's own name outranks any other header, a total one for each m3, and "COD in" a mere "COD".
    """

    def merit(index: int) -> tuple[bool, bool, bool]:
        found = heading_meaning(headings[index], side) or Meaning(variable.name)
        is_total = per_volume(variable, headings[index].unit) is variable
        return found.exact, is_total, not found.lacks_side or not variable.name.endswith("_mg_l")

    best = max(map(merit, indices))
    indices = [index for index in indices if merit(index) == best]
    first, last = headings[indices[0]], headings[indices[-1]]
    if len(indices) == 1 or (not first.position and len({headings[i].header.casefold() for i in indices}) == 1):
        return indices
    references = list(dict.fromkeys(reference_for(headings, index) for index in indices))[:5]
    hint = columns_hint(variable.name, references)
    if entries != (_BY_HEADER,):
        entry = next(each for each in entries if not each.column)
        rival = Match(variable, entry, (Term(indices[0], None, Conversion()),), tuple(entries))
        hint = rival.hint(headings, [{"column": (reference,)} for reference in references])
    raise DataError(f"both '{first.label}' and '{last.label}' could be {variable.name}.", hint)


def _bare_beside_influent(
    variable: Variable, indices: list[int], chosen: list[int], headings: Sequence[Heading], source: ReadingOptions
) -> list[ColumnDoubt]:
    """The doubt about a "COD" beside a "COD in", if the table has no other for the effluent."""
    effluent = variable.name.replace("_in_", "_out_")
    known = {found.variable for heading in headings if (found := meaning(heading.header))} | {*source.columns}
    doubts = []
    for index in sorted({*indices} - {*chosen}) if lookup(effluent) and effluent not in known else ():
        if (found := meaning(headings[index].header)) and found.lacks_side:
            hint = columns_hint(
                effluent, [reference_for(headings, index)], "If it is, write {line} under [source.columns]"
            )
            problem = (
                f"'{headings[index].label}' stands beside '{headings[chosen[0]].label}', and may be the effluent's."
            )
            doubts.append(ColumnDoubt(effluent, (index,), Doubt(problem, hint), minor=True))
    return doubts


def _match(
    variable: Variable, entry: Column, entries: Sequence[Column], indices: Sequence[int], headings: Sequence[Heading]
) -> Match:
    """The match of these columns, or a DataError if one of them cannot give the variable."""
    units = [entry.unit or _stated_unit(headings[index], variable) for index in indices]
    variable = per_volume(variable, units[0])
    match = Match(variable, entry, tuple(Term(index, None, Conversion()) for index in indices), tuple(entries))
    return replace(match, terms=tuple(_term(match, i, unit, headings) for i, unit in zip(indices, units, strict=True)))


def _term(match: Match, index: int, unit: str | None, headings: Sequence[Heading]) -> Term:
    variable, entry, heading = match.variable, match.entry, headings[index]
    if heading.problem in (HOLDS_DATES, HOLDS_TEXT):
        raise DataError(f"the column '{heading.label}' {heading.problem}, so it cannot be {variable.name}")
    if heading.problem:
        raise error_for(heading.problem)
    if not unit:
        return Term(index, unit, Conversion())
    converted = conversion(unit, variable)
    if converted is None:
        own = heading.unit if heading.unit and conversion(heading.unit, variable) else variable.unit
        raise DataError(
            f"the column '{heading.label}' is in '{unit}', which cannot be converted to {variable.unit}.",
            match.hint(headings, [{"unit": own}], " if that is its true unit"),
        )
    both_scale = entry.factor != 1 and converted.scale != 1
    if not entry.unit and both_scale and isclose(entry.factor, converted.scale, rel_tol=0.01):
        raise DataError(
            f"the column '{heading.label}' is converted from {unit} already, and factor = {entry.factor:g} would "
            "do so again.",
            match.hint(headings, [{"factor": 1.0}, {"unit": unit}], ", which keeps both"),
        )
    return Term(index, unit, converted)


def overruled_units(match: Match, headings: Sequence[Heading]) -> list[Finding]:
    """Findings about the columns whose declared unit makes other values than the one that the file states."""
    findings = []
    for term in match.terms if match.entry.unit else ():
        heading, variable = headings[term.index], lookup(match.variable.name) or match.variable
        if not heading.unit or not (stated := conversion(heading.unit, per_volume(variable, heading.unit))):
            continue
        if match.entry.instead_of and stated == conversion(match.entry.instead_of, per_volume(variable, heading.unit)):
            continue
        is_same_kind = per_volume(variable, heading.unit).unit == match.variable.unit
        scales = (term.conversion.scale, term.conversion.scale * match.entry.factor)
        if not (is_same_kind and any(isclose(stated.scale, scale, rel_tol=0.01) for scale in scales)):
            values = {"column": heading.label, "stated_unit": heading.unit, "declared_unit": match.entry.unit}
            findings.append(Finding("unit_overruled", values, "warning", variable.name))
    return findings
