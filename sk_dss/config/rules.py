"""KPI formulas, benchmarks and fuzzy rule blocks, as written in ``kpi_rules/``."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from sk_dss.config.base import Model
from sk_dss.config.plant import Treatment


class Kpi(Model):
    """A key performance indicator. A name that starts with ``pump_`` holds for each pump."""

    label: str
    """Its name on the pages."""
    unit: str
    """Its unit."""
    formula: Annotated[str, Field(max_length=500)] | None = None
    """How it is worked out. Without one, it reports the input of its own name."""
    plausible: tuple[float, float] | None = None
    """The lowest and the highest value. One outside them is withheld."""
    source: str = "the utility's own"
    """Where it comes from."""


class Allowances(Model):
    """How a benchmark of kWh/PE/y allows for the sewage's strength, the treatment that is demanded, and lift."""

    reference_cod_mg_l: PositiveFloat
    """The strength at which ``good`` and ``poor`` hold as they are written."""
    strength_power: float = Field(gt=-1, le=0)
    """Both marks go with the COD to this power."""
    fitted_cod_mg_l: tuple[PositiveFloat, PositiveFloat]
    """The lowest and the highest strength behind the fit."""
    stronger_power: float | None = Field(default=None, gt=-1, le=0)
    """The power above the fitted strengths."""
    nitrogen: PositiveFloat = 1
    """The factor for nitrogen removal."""
    filtration: PositiveFloat = 1
    """The factor for filtration."""
    usual_lift_m: NonNegativeFloat = 0
    """The lift that the marks hold already."""
    wh_per_m3_m: NonNegativeFloat = 0
    """What each further metre of lift earns."""


class Benchmark(Model):
    """Where a KPI counts as good and as poor."""

    kpi: str
    """The KPI's name."""
    source: str
    """Where the figures come from."""
    good: float | tuple[float, ...] | str
    """A number, a number for each size, or a formula of ``long_run_pe``, ``long_run_flow_m3`` and ``plant_good``."""
    poor: float | tuple[float, ...] | str
    """In the same form as ``good``."""
    pe: tuple[PositiveFloat, ...] = ()
    """The sizes, in PE. The marks are interpolated between them."""
    flow_m3_d: tuple[PositiveFloat, ...] = ()
    """The sizes, as daily flows."""
    allowances: Allowances | None = None
    """What the marks allow for, beside size."""
    percentiles: tuple[tuple[float, float], ...] = ()
    """Pairs of a per cent of plants and the position that they stay under, from good (0) to poor (1)."""
    set: str = "published"
    """The set that it belongs to. ``benchmarks`` in ``sk-dss.toml`` chooses one."""
    treatment: Treatment | None = None
    """It holds only for plants with this treatment."""
    location: Literal["plant", "sewer"] | None = None
    """It holds only for pumps in this place."""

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
    """A KPI as a block sees it."""

    kpi: str
    """The KPI's name."""
    terms: dict[str, float | tuple[float, float]] = Field(
        default={"good": 0.0, "fair": 0.5, "poor": 1.0}, min_length=2, max_length=9
    )
    """Each term's value, or span, at which it is wholly true. It fades out toward its neighbours."""
    scale: Literal["benchmark", "unit"] = "benchmark"
    """On the benchmark's scale, 0 is the plant's "good" and 1 its "poor". On the other, values are the KPI's own."""
    direction: Literal["lower is better", "higher is better"] | None = None
    """If given, the block is refused when a worse value can raise the score."""


class BlockRule(Model):
    """One rule of a block."""

    name: str
    """The situation, in an operator's words."""
    text: str
    """The rule, as in "if energy is poor then grade is poor"."""
    scenario: str | None = None
    """Marks it as a fault, and ties solutions to it."""


class Block(Model):
    """A Mamdani rule block."""

    title: str
    """Its name on the pages."""
    inputs: dict[str, BlockInput] = Field(min_length=1, max_length=5)
    """Up to five inputs, by the names that the rules use."""
    rules: tuple[BlockRule, ...] = Field(min_length=1, max_length=500)
    """Up to 500 rules."""
    operators: Literal["product-sum", "min-max"] = "product-sum"
    """Product and sum keep an orderly table monotonic. Min and max are the classic operators."""
