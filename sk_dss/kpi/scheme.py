"""The rulebook as it applies to one plant: its pumps, constants and benchmark ranges."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from sk_dss import fuzzy
from sk_dss.config.plant import Plant
from sk_dss.config.rules import Benchmark, Block
from sk_dss.glossary import GENERATED
from sk_dss.kpi.benchmarks import (
    RANKED_KPI,
    Circumstances,
    benchmark_marks,
    builds_on_another,
    marks_in_force,
    ranked_marks,
)
from sk_dss.kpi.formulas import inputs_of
from sk_dss.kpi.inputs import CONSTANTS, PUMP_INPUTS, Basis
from sk_dss.kpi.rulebook import RANKED_BLOCK, Rulebook

_UNKNOWN = Circumstances(np.nan, np.nan)


@dataclass(frozen=True)
class BenchmarkRange:
    """Where a KPI is good and where it is poor, for one plant or, as arrays, for many."""

    good: float | np.ndarray
    poor: float | np.ndarray
    source: str

    def position(self, values: np.ndarray) -> np.ndarray:
        """Values on the scale on which good is 0 and poor is 1."""
        return np.asarray((values - self.good) / (self.poor - self.good))


@dataclass(frozen=True)
class Indicator:
    """A KPI of one plant. ``inputs`` gives the column behind each name in the formula."""

    label: str
    unit: str
    formula: str
    inputs: Mapping[str, str]
    plausible: tuple[float, float] | None
    place_benchmark: Callable[[], BenchmarkRange | None] = field(repr=False)

    @cached_property
    def benchmark(self) -> BenchmarkRange | None:
        """The range at the plant's size. Most plants use few of their indicators, so it is worked out on demand."""
        return self.place_benchmark()


@dataclass(frozen=True)
class PlantBlock:
    """A rule block of one plant or one pump. ``inputs`` gives the indicator behind each of its inputs.

    ``guessed`` names the variables behind those whose unit nothing states. No diagnosis rests on such a block.
    """

    title: str
    score: str
    written: Block
    engine: fuzzy.RuleBlock
    inputs: Mapping[str, str]
    pump: str | None
    guessed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scheme:
    """How one plant is assessed. ``pollutants`` names the estimate on which each uncertain input depends.

    It is ``ranked_by`` the last of some benchmarks, which builds on the others, among plants that are ``like`` it.
    """

    indicators: Mapping[str, Indicator]
    blocks: Mapping[str, PlantBlock]
    constants: Mapping[str, float]
    pollutants: Mapping[str, str]
    basis: Basis
    guessed: Collection[str] = ()
    like: Circumstances = _UNKNOWN
    ranked_by: Sequence[Benchmark] = ()

    def limited_to(self, kpis: Iterable[str]) -> "Scheme":
        """The scheme with only these indicators, so that no others are worked out."""
        return replace(self, indicators={name: self.indicators[name] for name in kpis})


def scheme_for(rulebook: Rulebook, plant: Plant, basis: Basis, guessed: Collection[str] = ()) -> Scheme:
    """Give each pump its own KPIs and blocks, and place each benchmark for a plant like this one.

    Parameters
    ----------
    rulebook : Rulebook
        The fleet's rules.
    plant : Plant
        Supplies the pumps, the treatment level and constants such as the tariff.
    basis : Basis
        The long-run size in PE and flow in m3/d.
    guessed : collection of str
        The variables whose unit nothing states.

    Returns
    -------
    Scheme
        How this plant is assessed.
    """
    pollutants = {f"{p}_{name}": p for p in ("cod", "bod") for name in ("in_mg_l", "load_kg_d")}
    if basis.pollutant:
        pollutants["pe"] = basis.pollutant
    if plant.local_pe:
        pollutants["pe_local"] = plant.local_pe.pollutant
    constants = {name: value for name in CONSTANTS if isinstance(value := getattr(plant, name), int | float)}
    indicators, blocks = dict(_indicators(rulebook, plant, basis)), dict(_blocks(rulebook, plant))
    if guessed:
        for key, block in blocks.items():
            columns = [column for name in block.inputs.values() for column in indicators[name].inputs.values()]
            behind = variables_behind(columns, pollutants)
            blocks[key] = replace(block, guessed=tuple(name for name in behind if name in guessed))
    ranked_by = marks_in_force(rulebook.benchmarks, plant.treatment)
    return Scheme(indicators, blocks, constants, pollutants, basis, guessed, _circumstances(plant, basis), ranked_by)


def variables_behind(columns: Iterable[str], pollutants: Mapping[str, str]) -> list[str]:
    """The measured variables from which some inputs of KPIs are worked out, such as flow and COD for ``pe``."""
    variables = []
    for column in columns:
        if column in ("pe", "pe_local"):
            variables += ["flow_m3", *([f"{pollutants[column]}_in_mg_l"] if column in pollutants else [])]
        elif load := re.fullmatch(r"([a-z4]+)(_out)?_load_kg_d", column):
            variables += ["flow_m3", f"{load[1]}{load[2] or '_in'}_mg_l"]
        elif pump := re.fullmatch(r"(pump_.+)_(lift_m3_m|trend_pct|ageing_pct_year|fault)", column):
            variables += [f"{pump[1]}_m3", f"{pump[1]}_kwh"]
        elif column == "own_power_kwh":
            variables += GENERATED
        else:
            variables.append("biogas_m3" if column == "biogas_energy_kwh" else column)
    return list(dict.fromkeys(variables))


def _of_pump(name: str, pump: str | None) -> str:
    return f"pump_{pump}{name.removeprefix('pump')}" if pump and name.startswith("pump_") else name


def _indicators(rulebook: Rulebook, plant: Plant, basis: Basis) -> Iterator[tuple[str, Indicator]]:
    for name, kpi in rulebook.kpis.items():
        formula = kpi.formula or name
        for pump in plant.pumps if name.startswith("pump_") else (None,):
            inputs = {each: _of_pump(each, pump) if each in PUMP_INPUTS else each for each in inputs_of(formula)}
            label = f"Pump {pump}: {kpi.label.lower()}" if pump else kpi.label
            benchmark = partial(_benchmark, rulebook, name, plant, pump, basis)
            yield _of_pump(name, pump), Indicator(label, kpi.unit, formula, inputs, kpi.plausible, benchmark)


def _circumstances(plant: Plant, basis: Basis) -> Circumstances:
    pe, flow = basis.long_run_pe or np.nan, basis.long_run_flow_m3 or np.nan
    return Circumstances(pe, flow, plant.treatment, basis.removes_nitrogen, basis.filters, basis.lift_m)


def _benchmark(rulebook: Rulebook, kpi: str, plant: Plant, pump: str | None, basis: Basis) -> BenchmarkRange | None:
    location = plant.pumps[pump].location if pump else None
    applying = [
        each
        for each in rulebook.benchmarks
        if each.kpi == kpi and each.treatment in (None, plant.treatment) and each.location in (None, location)
    ]
    if not applying:
        return None
    like = _circumstances(plant, basis)
    if kpi == RANKED_KPI:
        marks = ranked_marks(applying, like)
    else:
        plant_good = ranked_marks(rulebook.benchmarks, like).good if builds_on_another(applying[-1]) else np.nan
        marks = benchmark_marks(applying[-1], like, plant_good)
    good, poor = map(float, marks)
    return BenchmarkRange(good, poor, applying[-1].source) if abs(good - poor) > 0 else None


def _blocks(rulebook: Rulebook, plant: Plant) -> Iterator[tuple[str, PlantBlock]]:
    for name, block in rulebook.blocks.items():
        engine = rulebook.engines[name]
        kpis = dict(zip(engine.inputs, (spec.kpi for spec in block.inputs.values()), strict=True))
        for pump in plant.pumps if any(kpi.startswith("pump_") for kpi in kpis.values()) else (None,):
            key = f"pump_{pump}_{name.removeprefix('pump').lstrip('_')}".rstrip("_") if pump else name
            title = f"Pump {pump}: {block.title.lower()}" if pump else block.title
            inputs = {each: _of_pump(kpi, pump) for each, kpi in kpis.items()}
            yield (
                key,
                PlantBlock(title, "score" if name == RANKED_BLOCK else f"{key}_score", block, engine, inputs, pump),
            )
