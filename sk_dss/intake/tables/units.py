"""Units as people write them, and their conversion, by Pint, to those of the glossary."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import log
from tokenize import TokenError
from typing import Any

from sk_dss.glossary import Variable

_SPELLINGS = {
    "m**3": "m3 m^3 cbm nm3 cum 立方米",
    "liter": "l ltr litre litres liter liters",
    "megaliter": "ml",
    "megaliter/day": "mld",
    "kiloliter": "kl",
    "hm**3": "hm3 mm3 mm^3 miom3 mio.m3",
    "m**3/day": "m3d cmd",
    "m**3/hour": "m3h",
    "m**3/second": "m3s cms cumec cumecs",
    "liter/second": "lps",
    "gallon": "gal gallon gallons",
    "kilogallon": "kgal",
    "megagallon": "mgal milliongallons milliongallon",
    "megagallon/day": "mgd",
    "gallon/day": "gpd",
    "gallon/minute": "gpm",
    "foot**3": "ft3 cf scf",
    "foot**3/minute": "cfm scfm",
    "foot**3/second": "cfs",
    "Wh": "wh",
    "kWh": "kwh 度 千瓦时",
    "MWh": "mwh",
    "GWh": "gwh",
    "MJ": "mj",
    "GJ": "gj",
    "kW": "kw",
    "MW": "mw",
    "watt": "w",
    "therm": "therm therms",
    "tonne": "tonne tonnes 吨",
    "kilogram": "kg",
    "gram": "g",
    "milligram": "mg mgo2 mgn mgp",
    "microgram": "ug μg",
    "pound": "lb lbs",
    "milligram/liter": "mgl ppm",
    "degC": "°c oc degc celsius c ° degreec degreesc degree_celsius degreescelsius",
    "degF": "°f degf fahrenheit f degreef degreesf degree_fahrenheit degreesfahrenheit",
    "kelvin": "k",
    "meter": "m",
    "centimeter": "cm",
    "millimeter": "mm",
    "1/meter": "m-1",
    "1/centimeter": "cm-1",
    "foot": "ft",
    "inch": "in inch inches",
    "microsiemens": "us μs umho umhos",
    "millisiemens": "ms",
    "percent": "% pct percent vol%",
    "day": "d day dag tag dia jour j giorno doba dobe dobę 日 天",
    "hour": "h hr hour std uur",
    "minute": "min",
    "second": "s sec",
    "year": "a y yr year",
}
PER_VOLUME = "kWh/m3"
_USUAL_KWH_PER_M3 = 0.5  # product default; within five times of it is usual
_PINT = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_OTHERS = frozenset(
    ["hz", "ntu", "fnu", "ftu", "unt", "bar", "mbar", "hpa", "kpa", "rpm", "v", "t", "su", "s.u.", "ph", "upc"]
)
_MILLION_GALLONS = re.compile(r"(?<![A-Za-z])MG(?=\W*$|\s*/\s*(?i:d|day)\b)")  # in capitals; MG/L is milligrams
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
"""Translates the full-width digits and signs of East Asian keyboards."""
_TAIL = re.compile(r"(?:\s+in\s+|\s+en\s+|[\s_,;:]+)")


@dataclass(frozen=True)
class Conversion:
    """``value x scale + offset`` is in the glossary's unit; for a ``rate``, over a day of 24 hours."""

    scale: float = 1.0
    offset: float = 0.0
    rate: bool = False


@lru_cache(maxsize=4096)
def expression(text: str) -> str | None:
    """Pint's expression for a unit as plants write it (``m³/d``, ``MGD``, ``m3/15 min``), or None if it is not one."""
    text = _MILLION_GALLONS.sub("mgal", text)
    text = unicodedata.normalize("NFKC", text).casefold().replace("í", "i").strip().strip("[]").removesuffix(".")
    text = re.sub(r"[\s_]per[\s_]|\s*\((?=\w+\)$)", "/", text.removeprefix("("))
    text = re.sub(r"[\s_](?=(?:d|day|h|s|l|cm)$)", "/", re.sub(r"\)$|(?<=/l)\s(?:o2|n|p)$", "", text))
    text = re.sub(r"^(?:1|abs)/(c?m)$", r"\1-1", text.replace("万", "10000"))
    match = re.fullmatch(r"(10\^\d|10+(?=\D))?([^/]+)(?:/([1-9]\d{0,3})?([^/]+))?", "".join(text.split()))
    if not match or match[2] not in _PINT or (match[4] and match[4] not in _PINT):
        return None
    above = (f"{match[1].replace('^', '**')}*" if match[1] else "") + _PINT[match[2]]
    if not match[4]:
        return above
    return f"{above}/({match[3]}*{_PINT[match[4]]})" if match[3] else f"{above}/{_PINT[match[4]]}"


def is_unit(text: str) -> bool:
    """Whether a cell under a header looks like a unit, be it one that is never converted."""
    bare = text.strip("[]() ").casefold()
    return expression(text) is not None or bare in _OTHERS or bool(re.fullmatch(r"\S{1,6}/\d* ?\S{1,6}", bare))


@lru_cache(maxsize=4096)
def split_unit(header: str) -> tuple[str, str | None]:
    """A header without the unit that ends it or stands in brackets, and that unit."""
    if len(header) > 500:
        return header, None
    for match in re.finditer(r"[(\[]([^()\[\]]+)[)\]]", header.translate(NARROW)):
        if is_unit(match[1]) and (match[1].casefold() != "in" or re.search("rain|precip", header, re.IGNORECASE)):
            return (header[: match.start()] + header[match.end() :]).strip(), match[1].strip()
    for match in _TAIL.finditer(header):
        tail = header[match.end() :]
        clear = len(tail) > 1 or tail == "%" or (tail in "cCfF" and "temp" in header.casefold())
        is_in_brackets = tail.count(")") > tail.count("(")  # as in "BOD (5-day at 20 Deg. C)"
        if (
            match.start()
            and clear
            and not is_in_brackets
            and expression(tail) not in (None, "inch", "day", "hour", "year")
        ):
            return header[: match.start()], tail
    return header, None


@cache
def conversion(unit: str, variable: Variable) -> Conversion | None:
    """Find how to convert values to a variable's unit.

    Parameters
    ----------
    unit
        The values' unit as plants write it, such as ``L/s`` or ``m3/15 min``.
    variable
        The glossary's entry for the variable.

    Returns
    -------
    Conversion | None
        The scale and the offset; None if the unit is unknown or measures something else.
    """
    given, wanted = expression(unit) or unit, expression(variable.unit)
    if given == wanted or wanted is None:
        return Conversion()
    if variable.daily == "total" and given == f"{wanted}/day":
        return Conversion(rate=True)
    if not re.fullmatch(r"(?:[\w °/().]|\*(?!\*)|(?:\*\*|\^)\d(?![\d\s)]*[*^]\*?\d))+", given):
        return None
    import pint

    registry = _registry()
    try:
        one = registry.Quantity(1.0, given) if given.isidentifier() else registry.Quantity(1.0) * registry(given)
        rate = variable.daily == "total" and not one.is_compatible_with(wanted)
        if rate:
            one = one * registry.day
        offset = registry.Quantity(0.0, one.units).m_as(wanted)
        return Conversion(float(one.m_as(wanted) - offset), float(offset), rate)
    except (pint.PintError, ArithmeticError, AssertionError, SyntaxError, TokenError, TypeError, ValueError):
        return None


def is_electric(unit: str | None, *, or_power: bool = True) -> bool:
    """Whether a unit is one in which electricity is metered, such as kWh, or such as kW if ``or_power``."""
    written = (expression(unit or "") or "").removesuffix("/day")
    return written in ("Wh", "kWh", "MWh", "GWh") or (or_power and written in ("watt", "kW", "MW"))


def per_volume(variable: Variable, unit: str | None) -> Variable:
    """The variable for each m3 of inflow if the unit is one like kWh/m3, or else the variable itself."""
    if variable.unit != "kWh" or not unit or "/" not in (expression(unit) or "") or conversion(unit, variable):
        return variable
    specific = replace(variable, unit=PER_VOLUME, daily="mean")
    return specific if conversion(unit, specific) else variable


def fits(unit: str, variable: Variable) -> bool:
    """Whether a unit is one of the variable, or of the variable for each m3."""
    return conversion(unit, per_volume(variable, unit)) is not None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def likely_units(variable: Variable, kwh_per_m3: float) -> list[str]:
    """The usual units of a flow or an energy that would turn an impossible kWh/m3 into a usual one, the best first."""
    is_flow = variable.unit == "m3"
    off = {}
    for unit in ("m3/s", "m3/h", "L/s", "ML/d", "MGD", "L/d", "gpd") if is_flow else ("MWh", "kW", "MW", "Wh"):
        if converted := conversion(unit, variable):
            off[unit] = abs(log(kwh_per_m3 * converted.scale ** (-1 if is_flow else 1) / _USUAL_KWH_PER_M3))
    return sorted((unit for unit in off if off[unit] < log(5)), key=off.__getitem__)
