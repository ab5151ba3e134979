"""The file in which utilities exchange yearly figures and the results of solutions. docs/exchange.md describes it.

Such a file comes from a stranger, so every field has a type and a limit. The limits are product defaults.
"""

import unicodedata
from collections.abc import Hashable, Iterable
from typing import Annotated, Final, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from sk_dss.config.plant import Pollutant, Treatment

FORMAT: Final = "sk-dss exchange"
VERSION: Final = 1
MOST_BYTES = 50_000_000
MOST_ROWS = 150_000
MOST_PLANTS = 30_000
MOST_SAVINGS = 30_000
MOST_SOLUTIONS = 500
CODE_DIGITS = 12

CODE = f"[0-9a-f]{{{CODE_DIGITS}}}"
"""A sender, or a plant's pseudonym."""
SHARED_ID = f"{CODE}-{CODE}"
"""A solution that a utility wrote itself: that sender, and a code for the solution."""

_DIRECTION_MARKS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def _printable(text: str) -> str:
    """Control characters could give orders to a terminal, and direction marks make a text read as another."""
    for character in set(text) - {"\n", "\t"}:
        if unicodedata.category(character) == "Cc" or character in _DIRECTION_MARKS:
            raise ValueError(f"has the control character U+{ord(character):04X}")
    if not text.strip():
        raise ValueError("is blank")
    return text


Code = Annotated[str, Field(pattern=f"^{CODE}$")]
Key = Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,60}$")]
Share = Annotated[float, Field(ge=-1, le=1)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class PlantYear(_Part):
    """A plant's use in a calendar year, with its 90 % range, and all that the benchmark allows for.

    Flow and strength are long-run means. For a plant whose PE comes from BOD, ``cod_in_mg_l`` is twice the BOD.
    """

    pseudonym: Code
    year: int = Field(ge=1950, le=2200)
    energy_kwh_per_pe_year: float = Field(gt=0)
    energy_kwh_per_pe_year_low: float = Field(gt=0)
    energy_kwh_per_pe_year_high: float = Field(gt=0)
    flow_m3_d: float = Field(ge=1, le=20_000_000)
    cod_in_mg_l: float = Field(gt=0)
    pe_basis: Pollutant
    treatment: Treatment
    removes_nitrogen: bool
    filters: bool
    lift_m: float = Field(ge=0, le=500)

    @model_validator(mode="after")
    def _within_range(self) -> Self:
        value = self.energy_kwh_per_pe_year
        if not value / 10 <= self.energy_kwh_per_pe_year_low <= value <= self.energy_kwh_per_pe_year_high <= value * 10:
            raise ValueError("the range of energy_kwh_per_pe_year must hold the value, within a factor of ten")
        return self


class SharedSolution(_Part):
    """A solution that the sender wrote, and chose to share."""

    id: Annotated[str, Field(pattern=f"^{SHARED_ID}$")]
    title: Annotated[str, Field(max_length=200), AfterValidator(_printable)]
    text: Annotated[str, Field(max_length=5000), AfterValidator(_printable)]
    scenarios: tuple[Key, ...] = Field(min_length=1, max_length=50, fail_fast=True)


class SharedSaving(_Part):
    """The share of a plant's energy that one application of a solution saved, with its 90 % range."""

    solution: Key
    share: Share
    share_low: Share
    share_high: Share

    @model_validator(mode="after")
    def _within_range(self) -> Self:
        if not self.share_low <= self.share <= self.share_high:
            raise ValueError("the range of share must hold the value")
        return self


class Exchange(_Part):
    """One sender's file. Its ``edition`` counts the sender's exports, and so tells a newer file from an older one."""

    format: Literal["sk-dss exchange"]
    version: Literal[1]
    sender: Code
    edition: int = Field(ge=1, le=1_000_000_000)
    simulated: bool
    plants: tuple[PlantYear, ...] = Field(max_length=MOST_ROWS, fail_fast=True)
    solutions: tuple[SharedSolution, ...] = Field(max_length=MOST_SOLUTIONS, fail_fast=True)
    savings: tuple[SharedSaving, ...] = Field(max_length=MOST_SAVINGS, fail_fast=True)

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if not 1 <= len({each.pseudonym for each in self.plants}) <= MOST_PLANTS:
            raise ValueError(f"there must be at least 1 plant, and at most {MOST_PLANTS:,}")
        _require_distinct(f"the plant {each.pseudonym} in {each.year}" for each in self.plants)
        _require_distinct(f"the solution {each.id}" for each in self.solutions)
        for solution in self.solutions:
            if not solution.id.startswith(self.sender):
                raise ValueError(f"the solution {solution.id} is another sender's")
        return self


def _require_distinct(names: Iterable[Hashable]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{name} is there twice")
        seen.add(name)
