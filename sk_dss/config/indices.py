"""Water quality indices as data: ``kpi_rules/indices.toml`` and ``kpi_rules/characteristics.toml``."""

from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from sk_dss.config.base import Model, load_rules, unknown
from sk_dss.findings import ConfigError

Mean = Literal["arithmetic", "geometric"]


class Characteristic(Model):
    """Something a laboratory measures in water, and how its column may be headed."""

    unit: str = "mg/L"
    """The unit of its limits."""
    spellings: tuple[str, ...] = ()
    """Headers by which it is known, beside its name."""
    highest: float | None = None
    """The highest result that is physically possible."""
    reported_as: dict[str, PositiveFloat] = Field(default_factory=dict)
    """Factors for results given as an element, such as nitrate as N."""


class Criterion(Model):
    """What an index asks of one characteristic, in that characteristic's unit."""

    min: float | None = Field(None, gt=0)
    """The lowest result that passes."""
    max: float | None = Field(None, ge=0)
    """The highest result that passes."""
    weight: PositiveFloat | None = None
    """Its weight in a mean, or its score in IRCA."""
    decisive: bool = False
    """IRCA is 100 when this one fails."""
    curve: tuple[tuple[float, float], ...] = ()
    """Points (result, sub-index from 0 to 100), joined by straight lines."""
    log: bool = False
    """The lines are straight over the logarithm of the result."""

    @property
    def has_limit(self) -> bool:
        return self.min is not None or self.max is not None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        if len(self.curve) == 1 or any(left[0] >= right[0] for left, right in pairwise(self.curve)):
            raise ValueError("a curve needs two or more points, in rising order of their results")
        if any(not 0 <= quality <= 100 for _, quality in self.curve):
            raise ValueError("a curve's sub-indices run from 0 to 100")
        if self.log and self.curve and self.curve[0][0] <= 0:
            raise ValueError("a log curve starts above 0")
        return self


class Index(Model):
    """A water quality index."""

    method: Literal["irca", "ccme", "arithmetic", "geometric"]
    """How the criteria are joined."""
    source: str
    """Where the index comes from."""
    classes: dict[str, float] = Field(default_factory=dict)
    """The value at which each class starts."""
    criteria: dict[str, Criterion] = Field(min_length=1)
    """What is asked of each characteristic."""

    @model_validator(mode="after")
    def _suits_method(self) -> Self:
        for name, criterion in self.criteria.items():
            if self.method in ("irca", "ccme") and not criterion.has_limit:
                raise ValueError(f"{name} needs a min or a max")
            if self.method == "irca" and criterion.decisive == (criterion.weight is not None):
                raise ValueError(f"{name} needs either a weight or decisive = true")
            if self.method in ("arithmetic", "geometric") and not (criterion.weight and criterion.curve):
                raise ValueError(f"{name} needs a weight and a curve")
        if self.method == "irca" and all(criterion.decisive for criterion in self.criteria.values()):
            raise ValueError("at least one criterion needs a weight")
        if len(set(self.classes.values())) < len(self.classes):
            raise ValueError("two classes start at the same value")
        return self


def load_indices(workspace: Path | None = None) -> dict[str, Index]:
    """The shipped indices and the workspace's own, by name."""
    return load_rules(Index, "indices", workspace)


def load_index(name: str, workspace: Path | None = None) -> Index:
    """One index, or a ConfigError that suggests the nearest name."""
    indices = load_indices(workspace)
    if name not in indices:
        raise ConfigError(unknown("index", name, list(indices)))
    return indices[name]


def load_characteristics(index: Index, workspace: Path | None = None) -> dict[str, Characteristic]:
    """The characteristics that an index uses. One that is not described is in mg/L, and headed by its name."""
    described = load_rules(Characteristic, "characteristics", workspace)
    return {name: described.get(name, Characteristic()) for name in index.criteria}
