"""The recast directive's dates, as written in ``kpi_rules/directive.toml``, and where it holds."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from sk_dss.config.base import Model

# The time zones of the member states, with their outermost regions.
_EU_ZONES = {
    "Europe": """Amsterdam Athens Berlin Bratislava Brussels Bucharest Budapest Busingen Copenhagen Dublin Helsinki
        Lisbon Ljubljana Luxembourg Madrid Malta Mariehamn Nicosia Paris Prague Riga Rome Sofia Stockholm Tallinn
        Vienna Vilnius Warsaw Zagreb""",
    "Africa": "Ceuta",
    "America": "Cayenne Guadeloupe Marigot Martinique",
    "Asia": "Nicosia",
    "Atlantic": "Azores Canary Madeira",
    "Indian": "Mayotte Reunion",
}

Known = Literal["recalled", "reported", "checked"]


def may_be_in_eu(timezone: str) -> bool:
    """Whether a time zone is that of a member state, or names no place at all, like UTC."""
    area, _, place = timezone.partition("/")
    return not place or area == "Etc" or place in _EU_ZONES.get(area, "").split()


class Obligation(Model):
    """What the larger plants owe by a day: a renewable share together, or each its first audit."""

    by: date
    """The day by which it is due."""
    from_pe: NonNegativeFloat
    """It holds for plants of at least this size."""
    renewable_share_pct: NonNegativeFloat | None = None
    """The renewable energy that these plants make together, over what they use."""
    audit_every_years: int | None = Field(default=None, ge=1, le=50)
    """The years between audits. Give this or the renewable share."""
    known: Known
    """How sure the figure is: from memory, at second hand, or read in the law's text."""
    source: str
    """The law that it comes from."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.renewable_share_pct is None) == (self.audit_every_years is None):
            raise ValueError("give either renewable_share_pct or audit_every_years")
        return self
