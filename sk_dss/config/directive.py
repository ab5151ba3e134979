"""The recast directive's dates, as written in ``kpi_rules/directive.toml``."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from sk_dss.config.base import Model

Known = Literal["recalled", "reported", "checked"]


class Obligation(Model):
    """What plants of at least ``from_pe`` owe ``by`` a day: a renewable share together, or each its first audit."""

    by: date
    from_pe: NonNegativeFloat
    renewable_share_pct: NonNegativeFloat | None = None
    audit_every_years: int | None = Field(default=None, ge=1, le=50)
    known: Known
    source: str

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.renewable_share_pct is None) == (self.audit_every_years is None):
            raise ValueError("give either renewable_share_pct or audit_every_years")
        return self
