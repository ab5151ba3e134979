"""Solutions, as written in ``kpi_rules/solutions.toml``."""

from pydantic import Field

from sk_dss.config.base import Model


class Solution(Model):
    """Something to try, shown to every plant that is in one of its ``scenarios``.

    One that ``risks_effluent`` is not shown to a plant that fails its permit by the count of samples or by the mean.
    """

    title: str = Field(min_length=1)
    text: str = Field(min_length=1)
    scenarios: tuple[str, ...] = Field(min_length=1)
    source: str = Field(min_length=1)
    risks_effluent: bool = False
