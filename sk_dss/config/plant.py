"""A plant's definition: ``plants/<id>.toml``."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, PositiveFloat, field_validator, model_validator

from sk_dss.config.base import Language, Model, TimeZone, unknown
from sk_dss.config.directive import may_be_in_eu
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
    [*PRICES, "commissioned", "engine_biogas_pct", "gas_factors", "in_eu", "last_audit", "recast_limits_from", "shared"]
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
    """A pump that has the variables ``pump_<id>_kwh`` and ``pump_<id>_m3``."""

    head_m: PositiveFloat | None = None
    """The fixed head by which it lifts."""
    discharge_level_m: float | None = None
    """In place of a head: the level to which it lifts, from the measured ``level_m``."""
    location: Literal["plant", "sewer"] = "plant"
    """Where it stands. Only pumps within the plant earn an allowance for lift."""

    @model_validator(mode="after")
    def _one_head(self) -> Self:
        if (self.head_m is None) == (self.discharge_level_m is None):
            raise ValueError("give either head_m or discharge_level_m")
        return self


class LocalPe(Model):
    """A country's own definition of a population equivalent: shown as ``pe_local``, and never ranked on."""

    pollutant: Pollutant
    """The pollutant that defines it."""
    grams: PositiveFloat
    """The grams a day of one PE."""


class Plant(Prices):
    """A treatment plant. Only a source with dates and inflow is needed."""

    id: str
    """By default, and in a workspace always, the name of its file."""
    name: str
    """Its name on the pages. By default its id."""
    added: AwareDatetime | None = None
    """When ``plant add`` wrote the file. It tells a new plant from an edited one."""
    sources: tuple[Source, ...] = Field(alias="source", default=())
    """Where its records are. Where sources overlap, the last one counts."""
    by_hand: bool = False
    """Whether its records are entered on the dashboard. It then needs no source."""
    timezone: TimeZone = "UTC"
    """Where its days begin and end. By default the workspace's."""
    language: Language = "en"
    """The language of its page and its mail. By default the workspace's."""
    exclude: tuple[Exclusion, ...] = ()
    """Periods to leave out."""
    confirm: tuple[Confirmation, ...] = ()
    """Periods whose suspect values are true."""
    commissioned: date | None = None
    """Its first day of work. The accounts estimate no day before it."""
    retired: date | None = None
    """From this day it is listed unranked and raises no alarm. Its history stays."""
    estimator: Literal["default", "thesis", "neural"] | None = None
    """The method that estimates its load. By default the workspace's."""
    simulated: bool = False
    """Whether its records are simulated. The pages then say so."""
    region: str | None = None
    """A group for rankings and totals."""
    process: str | None = None
    """Another such group, in your own words."""
    treatment: Treatment = "activated_sludge"
    """What it does to the sewage. Some benchmarks depend on it."""
    capacity_m3_d: PositiveFloat | None = None
    """The design flow."""
    lift_m: PositiveFloat | None = None
    """The height by which all sewage is pumped within the plant. By default that of its metered pumps."""
    primary_settling: bool | None = None
    """Whether it has a primary tank. By default it does if it has a digester."""
    sludge_age_d: float | None = Field(default=None, ge=1, le=100)
    """By default 15 days with a digester, and 25 without."""
    digester_volume_m3: PositiveFloat | None = None
    """Gives the digester's retention time."""
    generates_power: bool | None = None
    """If true, what it buys is not what it consumes. Write false for a digester with no engine."""
    stage_meters: tuple[str, ...] = ()
    """The meters that add up to its consumption, where it has no main meter."""
    engine_biogas_pct: float = Field(default=100, ge=0, le=100)
    """The share of biogas in its engines' fuel. The rest is not renewable."""
    gas_factors: dict[FactorName, Choice] = Field(default_factory=dict)
    """Its own factors for greenhouse gases, in the same form as the workspace's."""
    in_eu: bool | None = None
    """Whether the recast EU directive concerns it. By default it does, unless its time zone lies outside the EU."""
    last_audit: date | None = None
    """The day of its last energy audit."""
    recast_limits_from: date | None = None
    """The day from which the recast directive's limits on nitrogen and phosphorus bind it."""
    local_pe: LocalPe | None = None
    """Its country's own definition of a PE."""
    permit: str = "eu"
    """The name of its permit in ``kpi_rules/permits.toml``."""
    legal_pe: PositiveFloat | None = None
    """The size that its permit states. By default that of the year's highest week."""
    pumps: dict[str, Pump] = Field(default_factory=dict)
    """Its metered pumps, by id."""
    late_days: dict[str, Annotated[int, Field(ge=0, le=3650)]] = Field(default_factory=dict)
    """For a variable that always comes late: the days that it takes, so that it is not called overdue."""
    recipients: tuple[Address, ...] = ()
    """They get mail about this plant, and about no other."""
    shared: bool = True
    """False keeps it out of every file for other utilities."""
    budget: dict[Year, Budget] = Field(default_factory=dict)
    """Its budget for each year."""
    baseline: FrozenBaseline | None = None
    """The baseline that its audits compare with."""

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

    @property
    def is_in_eu(self) -> bool:
        """Whether the recast EU directive concerns it."""
        return may_be_in_eu(self.timezone) if self.in_eu is None else self.in_eu

    def is_active(self, day: date) -> bool:
        """Whether the plant still operates on ``day``."""
        return self.retired is None or day < self.retired
