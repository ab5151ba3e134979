"""Solutions, as written in ``kpi_rules/solutions.toml``."""

from pydantic import Field

from sk_dss.config.base import Model


class Solution(Model):
    """A remedy to try, shown to every plant that is in one of its scenarios."""

    title: str = Field(min_length=1)
    """What to do, in a few words."""
    text: str = Field(min_length=1)
    """How to do it, and what to watch for."""
    scenarios: tuple[str, ...] = Field(min_length=1)
    """The faults that it suits."""
    source: str = Field(min_length=1)
    """Who or what it comes from."""
    risks_effluent: bool = False
    """If so, it is not shown to a plant that fails its permit by the count of samples or by the mean."""
