"""Effluent permits, as written in ``kpi_rules/permits.toml``."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from sk_dss.config.base import Model


class Limit(Model):
    """A limit on one pollutant. Where it has both a concentration and a removal, either will do."""

    pollutant: Literal["bod", "cod", "tss", "nh4", "tn", "tin", "tp"]
    """``tin`` is inorganic nitrogen, the German Nges."""
    mg_l: PositiveFloat | None = None
    """The highest concentration."""
    removal_pct: float | None = Field(default=None, gt=1, lt=100)
    """The lowest removal."""
    ceiling_mg_l: PositiveFloat | None = None
    """No sample may exceed this, unless it passes by its removal."""
    test: Literal["most", "every", "mean"] = "most"
    """What must meet it: all samples but those that Directive 91/271/EEC allows, each one, or the yearly mean."""
    above_pe: NonNegativeFloat = 0
    """It holds only for plants with a larger legal PE."""
    optional: bool = False
    """It is tested only where the pollutant is measured."""

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.mg_l is None and self.removal_pct is None:
            raise ValueError("give mg_l, removal_pct or both")
        if self.mg_l and self.ceiling_mg_l and self.ceiling_mg_l < self.mg_l:
            raise ValueError("ceiling_mg_l must not be below mg_l")
        return self


class SamplesDue(Model):
    """The samples that a plant must take in a year, from a size on."""

    from_pe: PositiveFloat
    """The legal PE from which they are due."""
    samples: PositiveInt
    """Their number."""


class Permit(Model):
    """A set of limits. With fewer samples in a year than are due, a limit cannot be shown to be met."""

    title: str
    """Its name on the pages."""
    source: str
    """The law or licence that it comes from."""
    limits: tuple[Limit, ...] = Field(alias="limit", min_length=1)
    """Its limits."""
    min_samples: PositiveInt = 4
    """The samples that are due in a year."""
    samples_due: tuple[SamplesDue, ...] = ()
    """More samples, for larger plants."""

    @model_validator(mode="after")
    def _no_limit_twice(self) -> Self:
        keys = [(limit.pollutant, limit.test, limit.above_pe) for limit in self.limits]
        for key in keys:
            if keys.count(key) > 1:
                raise ValueError(f"two limits on {key[0]} have the same test and above_pe")
        return self

    def samples_at(self, pe: float) -> int:
        """The samples that are due in a year from a plant of this size."""
        return max([self.min_samples, *(due.samples for due in self.samples_due if pe >= due.from_pe)])

    def limits_at(self, pe: float) -> tuple[Limit, ...]:
        """The limits for a plant of this size: of each pollutant and test, the one with the highest ``above_pe``."""
        reached = [limit for limit in self.limits if pe > limit.above_pe or not limit.above_pe]
        reached.sort(key=lambda limit: limit.above_pe)
        return tuple({(limit.pollutant, limit.test): limit for limit in reached}.values())
