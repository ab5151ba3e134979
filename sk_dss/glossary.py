"""The variables that a plant can report. One entry drives reading, checks, labels and the table in the docs.

The possible ranges are product defaults, set so wide that only a fault lies outside them. The words by which headers
are recognised are in ``glossary.toml``.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

BELOW_LIMIT = "_below_limit"
"""Ends the name of the column that marks a variable's results below their detection limit."""


@dataclass(frozen=True)
class Variable:
    """A quantity with one value a day, in ``unit``, that cannot lie outside ``low`` to ``high``.

    ``daily`` says how readings within a day make its value. Where ``zero_is_missing``, a working plant cannot give
    exactly zero, so a zero stands for a reading that was not taken.
    """

    name: str
    label: str
    unit: str
    low: float
    high: float
    daily: Literal["total", "mean"] = "mean"
    zero_is_missing: bool = False


_POLLUTANTS = {
    "cod": ("COD", 100_000),
    "bod": ("BOD", 50_000),
    "tss": ("TSS", 50_000),
    "nh4": ("ammonium", 5_000),
    "tn": ("total nitrogen", 5_000),
    "tkn": ("Kjeldahl nitrogen", 5_000),
    "tp": ("total phosphorus", 1_000),
}

_SUPPLIES = (
    Variable("sludge_m3", "Sludge produced, by volume", "m3", 0, 1e6, "total"),
    Variable("sludge_dry_kg", "Sludge produced, as dry solids", "kg", 0, 1e8, "total"),
    Variable("sludge_cake_kg", "Sludge taken away, by wet weight", "kg", 0, 1e8, "total"),
    Variable("polymer_kg", "Polymer used", "kg", 0, 1e7, "total"),
    Variable("coagulant_kg", "Coagulant used", "kg", 0, 1e7, "total"),
    Variable("carbon_source_kg", "Carbon source used", "kg", 0, 1e7, "total"),
    Variable("lime_kg", "Lime used", "kg", 0, 1e7, "total"),
    Variable("disinfectant_kg", "Disinfectant used", "kg", 0, 1e7, "total"),
    Variable("natural_gas_kwh", "Natural gas used, as energy", "kWh", 0, 1e8, "total"),
    Variable("natural_gas_m3", "Natural gas used, by volume", "m3", 0, 1e7, "total"),
    Variable("diesel_l", "Diesel or heating oil used", "L", 0, 1e7, "total"),
    Variable("heat_kwh", "Heat used", "kWh", 0, 1e7, "total"),
    Variable("heat_bought_kwh", "Heat bought", "kWh", 0, 1e7, "total"),
    Variable("heat_generated_kwh", "Heat generated", "kWh", 0, 1e7, "total"),
    Variable("heat_exported_kwh", "Heat exported", "kWh", 0, 1e7, "total"),
    Variable("energy_invoiced", "Amount invoiced for electricity", "", 0, 1e12, "total"),
)

VARIABLES: dict[str, Variable] = {
    variable.name: variable
    for variable in (
        Variable("flow_m3", "Inflow", "m3", 0, 3e7, "total", zero_is_missing=True),
        Variable("flow_out_m3", "Outflow", "m3", 0, 3e7, "total"),
        Variable("energy_kwh", "Electricity consumed", "kWh", 0, 1e7, "total", zero_is_missing=True),
        Variable("energy_bought_kwh", "Electricity bought", "kWh", 0, 1e7, "total"),
        Variable("energy_generated_kwh", "Electricity generated", "kWh", 0, 1e7, "total"),
        Variable("energy_solar_kwh", "Solar electricity generated", "kWh", 0, 1e7, "total"),
        Variable("energy_exported_kwh", "Electricity exported", "kWh", 0, 1e7, "total"),
        Variable("aeration_kwh", "Aeration electricity", "kWh", 0, 1e7, "total"),
        Variable("air_m3", "Aeration air", "m3", 0, 5e8, "total"),
        Variable("oxygen_mg_l", "Dissolved oxygen in the aeration tank", "mg/L", 0, 50),
        Variable("biogas_m3", "Biogas produced", "m3", 0, 2e6, "total"),
        Variable("methane_pct", "Methane in the biogas", "%", 0, 100, zero_is_missing=True),
        Variable("digester_feed_m3", "Digester feed", "m3", 0, 1e5, "total"),
        *(
            Variable(f"{name}_in_mg_l", f"Influent {label}", "mg/L", 0, high, zero_is_missing=True)
            for name, (label, high) in _POLLUTANTS.items()
        ),
        *(
            Variable(f"{name}_out_mg_l", f"Effluent {label}", "mg/L", 0, high)
            for name, (label, high) in _POLLUTANTS.items()
        ),
        Variable("tin_out_mg_l", "Effluent inorganic nitrogen", "mg/L", 0, 5_000),
        Variable("no3_in_mg_l", "Influent nitrate, as N", "mg/L", 0, 5_000),
        Variable("no3_out_mg_l", "Effluent nitrate, as N", "mg/L", 0, 5_000),
        Variable("no2_out_mg_l", "Effluent nitrite, as N", "mg/L", 0, 5_000),
        Variable("toc_in_mg_l", "Influent TOC", "mg/L", 0, 50_000, zero_is_missing=True),
        Variable("uv254_in_per_m", "Influent UV absorbance at 254 nm", "1/m", 0, 10_000, zero_is_missing=True),
        Variable("turbidity_in_ntu", "Influent turbidity", "NTU", 0, 50_000, zero_is_missing=True),
        Variable("water_temp_c", "Water temperature", "degC", -2, 50, zero_is_missing=True),
        Variable("air_temp_c", "Air temperature", "degC", -70, 55),
        Variable("rain_mm", "Rain", "mm", 0, 2_000, "total"),
        Variable("ph_in", "Influent pH", "", 0, 14, zero_is_missing=True),
        Variable("ph_out", "Effluent pH", "", 0, 14, zero_is_missing=True),
        Variable("conductivity_in_us_cm", "Influent conductivity", "uS/cm", 0, 200_000, zero_is_missing=True),
        Variable("level_m", "Suction level of the pumps", "m", -500, 6_000),
        Variable("sludge_solids_pct", "Dry solids in the sludge taken away", "%", 0, 100, zero_is_missing=True),
        *_SUPPLIES,
    )
}

PATTERNS: tuple[Variable, ...] = (
    Variable("pump_<id>_kwh", "Electricity of pump <id>", "kWh", 0, 1e7, "total"),
    Variable("pump_<id>_m3", "Flow of pump <id>", "m3", 0, 3e7, "total"),
    Variable("submeter_<id>_kwh", "Electricity of sub-meter <id>", "kWh", 0, 1e7, "total"),
)
"""Variables of which a plant may have several; ``<id>`` stands for small letters, digits and underscores."""

GENERATED = ("energy_generated_kwh", "energy_solar_kwh")
"""The two parts of a plant's own power. The first is that of its engines, and does not include the second."""

ELECTRICITY = ("energy_kwh", "energy_bought_kwh", *GENERATED, "energy_exported_kwh")
"""The whole plant's meters of electricity."""

SUPPLIES = tuple(variable.name for variable in _SUPPLIES)
"""Sludge, chemicals, fuel, heat and money. They are often booked by hand, so the same value each day is no fault."""

BILLED = (*ELECTRICITY, *SUPPLIES)
"""The variables that may be known only as totals over billing periods."""


def lookup(name: str) -> Variable | None:
    """The variable of this name, be it fixed or made from a pattern."""
    if name in VARIABLES:
        return VARIABLES[name]
    for pattern in PATTERNS:
        if match := re.fullmatch(pattern.name.replace("<id>", "([a-z0-9_]+)"), name):
            return replace(pattern, name=name, label=pattern.label.replace("<id>", match[1]))
    return None


def is_stage_meter(name: str) -> bool:
    """Whether a variable is the electricity of one part of a plant: aeration, a pump or a sub-meter."""
    return name == "aeration_kwh" or (name.startswith(("pump_", "submeter_")) and name.endswith("_kwh"))


def metered_pumps(names: Iterable[str]) -> list[str]:
    """The ids of the pumps whose electricity is among these variables."""
    return [found[1] for name in names if (found := re.fullmatch(r"pump_(\w+)_kwh", name))]


def plain(text: str) -> str:
    """Text in small letters and without accents, which is how headers and names are compared."""
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)).casefold()
