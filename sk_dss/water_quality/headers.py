"""Which column of a laboratory's table holds which characteristic, and in what unit."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sk_dss.config.base import unknown
from sk_dss.config.indices import Characteristic
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.glossary import plain

CONTEXT = {
    "sample": ("sample", "sample id", "sample no", "muestra", "id muestra", "código muestra", "no muestra", "id"),
    "department": ("department", "departamento"),
    "municipality": ("municipality", "municipio", "municipo"),
    "site": (
        *("site", "site id", "site name", "station", "location", "sampling point"),
        *("punto", "punto de muestreo", "punto de toma", "sitio", "estación", "lugar"),
    ),
    "date": (
        *("date", "sample date", "sampling date", "fecha", "fecha de toma", "fecha de muestreo", "fecha de muestra"),
        *("date time", "timestamp", "fecha y hora"),
    ),
    "year": ("year", "año"),
    "month": ("month", "mes"),
    "count": ("total muestras", "número de muestras", "number of samples"),
}
"""The usual headers of the columns that hold no result, the likeliest first."""

_FILLERS = {
    *("result", "mean", "average", "value", "water", "field", "lab", "in", "situ", "of"),
    *("resultado", "promedio", "valor", "agua", "campo", "laboratorio", "en", "de", "del", "y"),
    # Headings over several columns
    *("results", "values", "details", "parameters", "physical", "chemical", "microbiological", "microbiology"),
    *("resultados", "parametros", "analisis", "fisicos", "quimicos", "fisicoquimicos", "microbiologicos"),
}
_UNIT_WORDS = {
    *("mg", "ug", "ng", "g", "l", "ml", "m3", "cm3", "mgl", "ugl", "ppm", "ppb", "per", "por", "as", "como", "%"),
    *("ntu", "fnu", "ftu", "unt", "upc", "pcu", "tcu", "cu", "uc", "pt", "co", "ptco", "hazen", "unit", "unidad"),
    *("cfu", "ufc", "mpn", "nmp", "100", "count", "cyst", "oocyst", "quist", "ooquist", "su", "s", "u", "und"),
    *("caco3", "o2", "c", "cl", "f", "2", "3"),
}
_MG_L = {"ug/l": 1e-3, "ppb": 1e-3, "mg/m3": 1e-3, "ng/l": 1e-6, "g/l": 1e3}


def words(text: str) -> list[str]:
    """The telling words of a header, in lower case, without accents or plural endings."""
    found = re.findall(r"[mu]g(?=[a-z])(?!l\b)|\d+|[a-z]+\d*|%", plain(text).replace("μ", "u"))
    return [re.sub(r"(?<=\w{3})(es|s|e)$", "", word) for word in found if word not in _FILLERS]


def match_headers(
    headers: Mapping[str, str], characteristics: Mapping[str, Characteristic], given: Mapping[str, str]
) -> tuple[dict[str, str], list[Finding]]:
    """The header of each characteristic and context column: as ``given``, else by its spellings.

    ``headers`` gives each one's unit, or "". A header is a spelling followed by nothing but a unit. One that only
    resembles a characteristic, such as "Total chlorine", is left out with a warning; two for one are an error.
    """
    _check_given(headers, characteristics, given)
    free = [header for header in headers if header not in given.values()]
    context = _context_headers(free, [role for role in CONTEXT if role not in given])
    free_units = {header: headers[header] for header in free if header not in context.values()}
    wanted = {name: characteristic for name, characteristic in characteristics.items() if name not in given}
    matched = dict(given) | context
    resembling = {}
    for header, name, is_exact in _candidates(free_units, wanted):
        if not is_exact:
            resembling[header] = name
        elif matched.setdefault(name, header) != header:
            raise DataError(f"both '{matched[name]}' and '{header}' hold {name}; choose with --column {name}=HEADER")
    return matched, _about_unused(list(free_units), matched, resembling)


def _check_given(
    headers: Mapping[str, str], characteristics: Mapping[str, Characteristic], given: Mapping[str, str]
) -> None:
    for name, header in given.items():
        if name not in characteristics and name not in CONTEXT:
            raise ConfigError(unknown("characteristic", name, [*characteristics, *CONTEXT]))
        if header not in headers:
            raise ConfigError(unknown("column", header, list(headers)))


def _context_headers(headers: Sequence[str], roles: Sequence[str]) -> dict[str, str]:
    """The likeliest header for each role that has one. No header gets two roles."""
    free = {header: set(words(header)) for header in headers}
    matched = {}
    for role in roles:
        found = [header for spelling in CONTEXT[role] for header in free if free[header] == set(words(spelling))]
        if found:
            matched[role] = found[0]
            del free[found[0]]
    return matched


def _candidates(
    units: Mapping[str, str], characteristics: Mapping[str, Characteristic]
) -> Iterator[tuple[str, str, bool]]:
    """Each header with each characteristic that it names, and whether it says nothing else but a unit."""
    for header, unit in units.items():
        parts = words(f"{header} {unit}")
        for name, characteristic in characteristics.items():
            other_words = _after_name(parts, name, characteristic)
            if other_words is not None:
                yield header, name, not other_words


def _about_unused(headers: Sequence[str], matched: Mapping[str, str], resembling: Mapping[str, str]) -> list[Finding]:
    unused = [header for header in headers if header not in matched.values()]
    findings = [
        Finding("column_in_doubt", {"header": header, "characteristic": name})
        for header, name in resembling.items()
        if header in unused and name not in matched
    ]
    if unused:
        findings.append(Finding("columns_unused", {"headers": unused}, "info"))
    return findings


def factor(header: str, unit: str, characteristic: Characteristic) -> float:
    """What a column's values are multiplied by to be in the characteristic's unit, from its header and ``unit``."""
    parts = words(f"{header} {unit}")
    if molar := {"mol", "mmol", "umol", "meq", "dh"}.intersection(parts):
        raise DataError(f"'{header}' is in {molar.pop()}; give it in {characteristic.unit}")
    if characteristic.unit == "per 100 mL":
        return 100.0 if "ml" in parts and "100" not in parts else 1.0
    species = [ratio for name, ratio in characteristic.reported_as.items() if name.casefold() in parts]
    return _mg_l(parts, characteristic.unit) / _mg_l(words(characteristic.unit), "") * (species[0] if species else 1)


def _mg_l(parts: list[str], otherwise: str) -> float:
    """The size in mg/L of the unit that these words name, or else of the unit ``otherwise``."""
    parts = [piece for part in parts for piece in ([part[:2], "l"] if part in ("mgl", "ugl") else [part])]
    for unit, size in (_MG_L | {"mg/l": 1.0, "ppm": 1.0}).items():
        if set(unit.split("/")) <= set(parts):
            return size
    return _mg_l(words(otherwise), "") if otherwise else 1.0


def _after_name(parts: list[str], name: str, characteristic: Characteristic) -> set[str] | None:
    """The words of a header that are neither the characteristic's nor a unit's; None if it lacks the name."""
    spellings = [set(words(spelling)) for spelling in (name, *characteristic.spellings)]
    if not any(set(words("free")) <= spelling for spelling in spellings):  # total lead is lead; chlorine differs
        spellings = [spelling - {"total"} for spelling in spellings]
        parts = [part for part in parts if part != "total"]
    start = [part for part in parts if part != "total"]
    if not any(set(start[: len(spelling)]) == spelling for spelling in spellings if spelling):
        named_later = any(spelling <= set(parts) for spelling in spellings if len("".join(spelling)) > 2)
        return set(parts) if named_later else None
    if characteristic.unit != "%" and "%" in parts:
        return {"%"}
    units = {word for unit in (*_UNIT_WORDS, *characteristic.reported_as) for word in words(unit)}
    return set(parts).difference(units, words(characteristic.unit), *spellings)
