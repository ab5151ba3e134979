"""The factors for greenhouse gases, as written in ``kpi_rules/gases.toml``."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Discriminator, NonNegativeFloat, Tag, model_validator

from sk_dss.config.base import Model, unknown
from sk_dss.findings import ConfigError

FactorName = Literal[
    "n2o_treatment", "n2o_discharge", "ch4_treatment", "ch4_discharge", "digester_leak", "bod_in_sludge",
    "ch4_warming", "n2o_warming", "natural_gas", "diesel",
]  # fmt: skip


class Factor(Model):
    """A factor for a greenhouse gas. Without a range it counts as exact."""

    value: NonNegativeFloat
    """The factor."""
    low: NonNegativeFloat | None = None
    """The low end of its range."""
    high: NonNegativeFloat | None = None
    """The high end of its range."""
    unit: str = ""
    """Its unit. One factor can stand in for another only if their units are the same."""
    source: str = "your own figure"
    """Where it comes from."""

    @model_validator(mode="after")
    def _within_its_range(self) -> Self:
        if not self.ends[0] <= self.value <= self.ends[1]:
            raise ValueError("value must lie between low and high")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        """The low and the high end of its range."""
        return self.value if self.low is None else self.low, self.value if self.high is None else self.high


def _kind(given: object) -> str:
    return "<name>" if isinstance(given, str) else "<factor>" if isinstance(given, dict | Factor) else "<number>"


Choice = Annotated[
    Annotated[NonNegativeFloat, Tag("<number>")] | Annotated[str, Tag("<name>")] | Annotated[Factor, Tag("<factor>")],
    Discriminator(_kind),
]
"""A measured factor, without or with its range, or the name of another factor to use."""


def factors_for(listed: Mapping[str, Factor], choices: Mapping[FactorName, Choice], where: object) -> dict[str, Factor]:
    """The ``listed`` factors, with those that a plant or a workspace has chosen in their place."""
    factors = dict(listed)
    for name, choice in choices.items():
        usual = listed[name]
        if isinstance(choice, str):
            alike = [key for key, factor in listed.items() if factor.unit == usual.unit]
            if choice not in alike:
                raise ConfigError(f"{where}: gas_factors.{name}: {unknown('factor', choice, alike)}")
            factors[name] = listed[choice]
            continue
        own = choice if isinstance(choice, Factor) else Factor(value=choice)
        if name in ("n2o_treatment", "n2o_discharge", "digester_leak") and own.ends[1] > 0.5:
            raise ConfigError(f"{where}: gas_factors.{name}: this is a share, so write 1 % as 0.01")
        factors[name] = own.model_copy(update={"unit": usual.unit})
    if "bod_in_sludge" in choices:  # then it holds however the sludge is treated
        factors |= dict.fromkeys(("bod_in_sludge_settled", "bod_in_sludge_digested"), factors["bod_in_sludge"])
    return factors
