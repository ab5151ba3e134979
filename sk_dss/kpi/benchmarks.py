"""Where a benchmark's marks lie for a plant, once it has allowed for what the operator cannot choose."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sk_dss.config.rules import Allowances, Benchmark
from sk_dss.kpi.formulas import evaluate, inputs_of
from sk_dss.kpi.inputs import GRAMS_PER_PE

Number = np.ndarray | float

RANKED_KPI = "energy_kwh_per_pe_year"
FORMULA_INPUTS = ("long_run_pe", "long_run_flow_m3", "plant_good")
"""What a benchmark's formula may use. ``plant_good`` is the good kWh/PE/y by the benchmarks that it builds on."""


@dataclass(frozen=True)
class Circumstances:
    """What a benchmark may allow for: numbers for one plant, or arrays for many. ``pe`` and flow are long-run means."""

    pe: Number
    flow_m3_d: Number
    treatment: np.ndarray | str = "activated_sludge"
    removes_nitrogen: np.ndarray | bool = False
    filters: np.ndarray | bool = False
    lift_m: Number = 0.0

    @property
    def cod_mg_l(self) -> Number:
        """The sewage's strength. For a plant whose PE comes from BOD, it is twice the BOD."""
        return self.pe * GRAMS_PER_PE["cod"] / self.flow_m3_d


class Marks(NamedTuple):
    """The values at which a KPI is good and poor."""

    good: Number
    poor: Number


class Step(NamedTuple):
    """The ``marks`` once one more ``matter`` is allowed for, whose ``value`` is the plant's."""

    matter: str
    value: Number
    marks: Marks


def benchmark_steps(benchmark: Benchmark, plant: Circumstances, plant_good: Number = np.nan) -> Iterator[Step]:
    """A benchmark's marks at the plant's size, and then after each of its allowances.

    With COD in mg/L and lift in m, either mark is

        mark at that size x (COD / reference COD) ^ power x nitrogen x filtration + energy of the unusual lift

    Marks that are given by size are interpolated, in log PE or in log flow and log mark. Beyond the outermost size its
    marks hold, whereas the strength is extrapolated.

    Parameters
    ----------
    benchmark : Benchmark
        It names its own source.
    plant : Circumstances
        Of one plant or many. An unknown size or flow is NaN, and gives NaN.
    plant_good : float or numpy.ndarray
        For a formula that uses it, in kWh/PE/y.

    Yields
    ------
    Step
        For "size" and, if the benchmark has allowances, for "strength", "nitrogen", "filtration" and "lift".
    """
    good, poor = (_at_size(end, benchmark, plant, plant_good) for end in (benchmark.good, benchmark.poor))
    yield Step("size", plant.flow_m3_d if benchmark.flow_m3_d else plant.pe, Marks(good, poor))
    if (allowed := benchmark.allowances) is None:
        return
    factors = (
        ("strength", plant.cod_mg_l, _for_strength(allowed, plant.cod_mg_l)),
        ("nitrogen", plant.removes_nitrogen, np.where(plant.removes_nitrogen, allowed.nitrogen, 1)),
        ("filtration", plant.filters, np.where(plant.filters, allowed.filtration, 1)),
    )
    for matter, value, factor in factors:
        good, poor = good * factor, poor * factor
        yield Step(matter, value, Marks(good, poor))
    m3_per_pe_year = 365 * plant.flow_m3_d / plant.pe
    lifting = np.maximum(plant.lift_m - allowed.usual_lift_m, 0) * m3_per_pe_year * allowed.wh_per_m3_m / 1000
    yield Step("lift", plant.lift_m, Marks(good + lifting, poor + lifting))


def benchmark_marks(benchmark: Benchmark, plant: Circumstances, plant_good: Number = np.nan) -> Marks:
    """The marks after the last of ``benchmark_steps``, in the KPI's unit."""
    return list(benchmark_steps(benchmark, plant, plant_good))[-1].marks


def ranked_marks(benchmarks: Iterable[Benchmark], plant: Circumstances) -> Marks:
    """The good and poor kWh/PE/y, by the last of the ``benchmarks`` that applies; NaN if none does."""
    good: Number = np.nan
    poor: Number = np.nan
    for benchmark in (each for each in benchmarks if each.kpi == RANKED_KPI):
        applies = benchmark.treatment is None or plant.treatment == benchmark.treatment
        marks = benchmark_marks(benchmark, plant, good)
        good, poor = np.where(applies, marks.good, good), np.where(applies, marks.poor, poor)
    return Marks(good, poor)


def marks_in_force(benchmarks: Sequence[Benchmark], treatment: str | None = None) -> list[Benchmark]:
    """The benchmark of kWh/PE/y that holds for a treatment, after any that it builds on."""
    applying = [each for each in benchmarks if each.kpi == RANKED_KPI and each.treatment in (None, treatment)]
    return applying[max((row for row, each in enumerate(applying) if not builds_on_another(each)), default=0) :]


def builds_on_another(benchmark: Benchmark) -> bool:
    """Whether a benchmark's formulas use ``plant_good``."""
    return any("plant_good" in inputs_of(end) for end in (benchmark.good, benchmark.poor) if isinstance(end, str))


def percentile(benchmark: Benchmark, position: Number) -> Number:
    """The per cent of like plants that use less, for a position from good (0) to poor (1); NaN if that is not known."""
    if not benchmark.percentiles:
        return position * np.nan
    percents, positions = zip(*benchmark.percentiles, strict=True)
    return np.asarray(np.interp(position, positions, percents))


def outside_fit(benchmark: Benchmark, plant: Circumstances) -> dict[str, np.ndarray]:
    """For "size" and "strength", whether a plant lies outside the plants that the benchmark was fitted on."""
    if benchmark.allowances is None or not benchmark.flow_m3_d:
        return {}
    spans = {
        "size": (plant.flow_m3_d, benchmark.flow_m3_d),
        "strength": (plant.cod_mg_l, benchmark.allowances.fitted_cod_mg_l),
    }
    return {matter: np.asarray((value < span[0]) | (value > span[-1])) for matter, (value, span) in spans.items()}


def _for_strength(allowed: Allowances, cod_mg_l: Number) -> Number:
    fitted = np.minimum(cod_mg_l, allowed.fitted_cod_mg_l[1])
    beyond = allowed.strength_power if allowed.stronger_power is None else allowed.stronger_power
    return np.asarray((fitted / allowed.reference_cod_mg_l) ** allowed.strength_power * (cod_mg_l / fitted) ** beyond)


def _at_size(end: float | tuple[float, ...] | str, benchmark: Benchmark, plant: Circumstances, good: Number) -> Number:
    if isinstance(end, str):
        return evaluate(end, dict(zip(FORMULA_INPUTS, (plant.pe, plant.flow_m3_d, good), strict=True)))
    if not isinstance(end, tuple):
        return np.full(np.shape(plant.pe), end)
    if benchmark.flow_m3_d:
        return np.exp(np.interp(np.log(plant.flow_m3_d), np.log(benchmark.flow_m3_d), np.log(end)))
    return np.interp(np.log(np.maximum(plant.pe, 1)), np.log(benchmark.pe), end)
