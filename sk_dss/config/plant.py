"""A plant's definition: ``plants/<id>.toml``."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, PositiveFloat, field_validator, model_validator

from sk_dss.config.base import Language, Model, TimeZone, unknown
from sk_dss.config.gases import Choice, FactorName
from sk_dss.config.planning import Budget, FrozenBaseline, Year
from sk_dss.config.prices import PRICES, Prices
from sk_dss.config.sources import Confirmation, Exclusion, Source
from sk_dss.findings import ConfigError
from sk_dss.glossary import VARIABLES, is_stage_meter, lookup, plain

Address = Annotated[str, Field(pattern=r"^[^@\s<>,;?]+@[^@\s<>,;?]+$")]  # "=?" would open encoded text in a header
Pollutant = Literal["cod", "bod"]
Treatment = Literal["trickling_filter", "activated_sludge", "filtration", "nitrification"]

ONLY_FOR_ACCOUNTS = frozenset(
    [*PRICES, "commissioned", "engine_biogas_pct", "gas_factors", "last_audit", "recast_limits_from"]
) - {"tariff_per_kwh", "grid_kg_co2_per_kwh"}
"""The keys of a definition that no stored result depends on."""

_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"  # names that Windows gives to no file


def id_for(name: str) -> str:
    """The id that a plant of this name gets."""
    key = re.sub(r"[\W_]+", "-", plain(name)).strip("-")[:60] or "plant"
    return f"{key}-plant" if re.fullmatch(_DEVICE, key) else key


def require_id(key: str) -> None:
    """Raise a ConfigError unless ``key`` can name a definition's file on every system."""
    if not re.fullmatch(r"\w[\w .-]{0,99}(?<![ .])", key):
        raise ConfigError(
            f"'{key}' cannot be a plant's id: use letters and digits, with spaces, dots or hyphens between"
        )
    if re.fullmatch(_DEVICE, key):
        raise ConfigError(f"'{key}' cannot be a plant's id: Windows reserves this name")


class Pump(Model):
    """A pump that lifts by a fixed head, or from the measured ``level_m`` to a discharge level."""

    head_m: PositiveFloat | None = None
    discharge_level_m: float | None = None
    location: Literal["plant", "sewer"] = "plant"

    @model_validator(mode="after")
    def _one_head(self) -> Self:
        if (self.head_m is None) == (self.discharge_level_m is None):
            raise ValueError("give either head_m or discharge_level_m")
        return self


class LocalPe(Model):
    """A country's own definition of a population equivalent: shown as ``pe_local``, and never ranked on."""

    pollutant: Pollutant
    grams: PositiveFloat


class Plant(Prices):
    """A treatment plant. Its ``id`` is the name of its file, and ``added`` is when ``plant add`` wrote that."""

    id: str
    name: str
    added: AwareDatetime | None = None
    sources: tuple[Source, ...] = Field(alias="source", default=())
    timezone: TimeZone = "UTC"
    language: Language = "en"
    exclude: tuple[Exclusion, ...] = ()
    confirm: tuple[Confirmation, ...] = ()
    commissioned: date | None = None
    retired: date | None = None
    estimator: Literal["default", "thesis", "neural"] | None = None
    simulated: bool = False
    region: str | None = None
    process: str | None = None
    treatment: Treatment = "activated_sludge"
    capacity_m3_d: PositiveFloat | None = None
    lift_m: PositiveFloat | None = None
    primary_settling: bool | None = None
    sludge_age_d: float | None = Field(default=None, ge=1, le=100)
    digester_volume_m3: PositiveFloat | None = None
    generates_power: bool | None = None
    stage_meters: tuple[str, ...] = ()
    engine_biogas_pct: float = Field(default=100, ge=0, le=100)
    gas_factors: dict[FactorName, Choice] = Field(default_factory=dict)
    last_audit: date | None = None
    recast_limits_from: date | None = None
    local_pe: LocalPe | None = None
    permit: str = "eu"
    legal_pe: PositiveFloat | None = None
    pumps: dict[str, Pump] = Field(default_factory=dict)
    late_days: dict[str, Annotated[int, Field(ge=0, le=3650)]] = Field(default_factory=dict)
    recipients: tuple[Address, ...] = ()
    budget: dict[Year, Budget] = Field(default_factory=dict)
    baseline: FrozenBaseline | None = None

    @field_validator("stage_meters")
    @classmethod
    def _known_meters(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not (lookup(name) and is_stage_meter(name)):
                raise ValueError(f"'{name}' is none of aeration_kwh, pump_<id>_kwh and submeter_<id>_kwh")
        return tuple(dict.fromkeys(names))

    @field_validator("late_days")
    @classmethod
    def _known_variables(cls, days: dict[str, int]) -> dict[str, int]:
        for name in days:
            if lookup(name) is None:
                raise ValueError(unknown("variable", name, list(VARIABLES)))
        return days

    def is_active(self, day: date) -> bool:
        """Whether the plant still operates on ``day``."""
        return self.retired is None or day < self.retired
