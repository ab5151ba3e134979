"""KPI formulas, benchmarks and fuzzy rule blocks, as written in ``kpi_rules/``."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from sk_dss.config.base import Model
from sk_dss.config.plant import Treatment


class Kpi(Model):
    """A key performance indicator. Without a ``formula`` it reports the input of its own name."""

    label: str
    unit: str
    formula: Annotated[str, Field(max_length=500)] | None = None
    plausible: tuple[float, float] | None = None
    source: str = "the utility's own"


class Allowances(Model):
    """How a benchmark of kWh/PE/y allows for the sewage's strength, the treatment that is demanded, and lift.

    ``stronger_power`` takes the place of ``strength_power`` above the fitted strengths. ``nitrogen`` and ``filtration``
    are factors. Each metre of lift beyond the usual earns ``wh_per_m3_m``.
    """

    reference_cod_mg_l: PositiveFloat
    strength_power: float = Field(gt=-1, le=0)
    fitted_cod_mg_l: tuple[PositiveFloat, PositiveFloat]
    stronger_power: float | None = Field(default=None, gt=-1, le=0)
    nitrogen: PositiveFloat = 1
    filtration: PositiveFloat = 1
    usual_lift_m: NonNegativeFloat = 0
    wh_per_m3_m: NonNegativeFloat = 0


class Benchmark(Model):
    """Where a KPI counts as good and as poor: numbers, formulas, or a number for each size in ``pe`` or ``flow_m3_d``.

    ``percentiles`` pairs a per cent of plants with the position that they stay under, from good (0) to poor (1).
    """

    kpi: str
    source: str
    good: float | tuple[float, ...] | str
    poor: float | tuple[float, ...] | str
    pe: tuple[PositiveFloat, ...] = ()
    flow_m3_d: tuple[PositiveFloat, ...] = ()
    allowances: Allowances | None = None
    percentiles: tuple[tuple[float, float], ...] = ()
    set: str = "published"
    treatment: Treatment | None = None
    location: Literal["plant", "sewer"] | None = None

    @model_validator(mode="after")
    def _one_value_a_size(self) -> Self:
        sizes, by_size = self.pe or self.flow_m3_d, [end for end in (self.good, self.poor) if isinstance(end, tuple)]
        if (self.pe and self.flow_m3_d) or any(len(end) != len(sizes) or not end for end in by_size):
            raise ValueError("good and poor need one value for each size in pe, or else in flow_m3_d")
        if list(sizes) != sorted(sizes):
            raise ValueError("the sizes must rise")
        if self.flow_m3_d and any(min(end) <= 0 for end in by_size):
            raise ValueError("values by flow must be above zero")
        if any(list(column) != sorted(column) for column in zip(*self.percentiles, strict=True)):
            raise ValueError("the percentiles and their positions must rise")
        if self.good == self.poor:
            raise ValueError("good and poor must differ")
        return self


class BlockInput(Model):
    """A KPI as a block sees it. Each term names the value, or the span, at which it is wholly true.

    On the ``benchmark`` scale 0 is the plant's "good" and 1 its "poor"; on the ``unit`` scale values are the KPI's own.
    """

    kpi: str
    terms: dict[str, float | tuple[float, float]] = Field(
        default={"good": 0.0, "fair": 0.5, "poor": 1.0}, min_length=2, max_length=9
    )
    scale: Literal["benchmark", "unit"] = "benchmark"
    direction: Literal["lower is better", "higher is better"] | None = None


class BlockRule(Model):
    """A situation in an operator's words. ``scenario`` marks it as a fault, and ties solutions to it."""

    name: str
    text: str
    scenario: str | None = None


class Block(Model):
    """A Mamdani rule block."""

    title: str
    inputs: dict[str, BlockInput] = Field(min_length=1, max_length=5)
    rules: tuple[BlockRule, ...] = Field(min_length=1, max_length=500)
    operators: Literal["product-sum", "min-max"] = "product-sum"
