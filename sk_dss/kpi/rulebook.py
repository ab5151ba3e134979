"""All of ``kpi_rules/`` that grades a plant, checked and ready to run."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from sk_dss import fuzzy, glossary
from sk_dss.config.base import unknown
from sk_dss.config.rules import Benchmark, Block, Kpi
from sk_dss.findings import ConfigError
from sk_dss.kpi.benchmarks import FORMULA_INPUTS, RANKED_KPI, Circumstances, benchmark_marks
from sk_dss.kpi.formulas import inputs_of
from sk_dss.kpi.inputs import DERIVED

RANKED_BLOCK = "energy"
_ALL_SIZES = Circumstances(pe=np.logspace(2, 7, 21), flow_m3_d=np.logspace(1.3, 6.3, 21))

# The outer grades reach past 0 and 100, so that a centroid can reach the ends of the scale.
GRADES: fuzzy.Terms = {
    name: (peak - 25.0, peak, peak, peak + 25.0)
    for name, peak in {"very poor": 0.0, "poor": 25.0, "fair": 50.0, "good": 75.0, "excellent": 100.0}.items()
}


@dataclass(frozen=True)
class Rulebook:
    """KPIs, the benchmarks in force (later ones outrank earlier ones), and blocks as written and as compiled."""

    kpis: Mapping[str, Kpi]
    benchmarks: tuple[Benchmark, ...]
    blocks: Mapping[str, Block]
    engines: Mapping[str, fuzzy.RuleBlock]

    def limited_to(self, kpis: Iterable[str]) -> "Rulebook":
        """The rulebook with only these KPIs and the block that plants are ranked by."""
        blocks = {RANKED_BLOCK: self.blocks[RANKED_BLOCK]}
        return Rulebook({name: self.kpis[name] for name in kpis}, self.benchmarks, blocks, self.engines)


def compile_rulebook(
    kpis: Mapping[str, Kpi], benchmarks: Mapping[str, Benchmark], blocks: Mapping[str, Block], chosen_set: str
) -> Rulebook:
    """Check the rules against each other, and make them ready to run.

    Parameters
    ----------
    kpis, benchmarks, blocks : mapping
        The tables of the three files of these names in ``kpi_rules/``, by name.
    chosen_set : str
        The set of benchmarks that outranks the published one.

    Returns
    -------
    Rulebook
        The rules, with only the benchmarks that are in force.

    Raises
    ------
    ConfigError
        Names the first fault, with its file and table.
    """
    sets = sorted({"fleet", *(benchmark.set for benchmark in benchmarks.values())})
    if chosen_set not in sets:
        raise ConfigError(f"sk-dss.toml: benchmarks: {unknown('set', chosen_set, sets)}")
    for name, kpi in kpis.items():
        with _blaming("kpis", name):
            _check_kpi(name, kpi)
    for name, benchmark in benchmarks.items():
        with _blaming("benchmarks", name):
            _check_benchmark(benchmark, kpis)
    in_force = tuple(
        b for name in dict.fromkeys(["published", chosen_set]) for b in benchmarks.values() if b.set == name
    )
    engines = {}
    for name, block in blocks.items():
        with _blaming("blocks", name):
            engines[name] = _compile(block)
            _check_inputs(name, block, kpis, in_force)
            _check_behaviour(block, engines[name])
    return Rulebook(kpis, in_force, blocks, engines)


@contextmanager
def _blaming(file: str, table: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ConfigError(f"kpi_rules/{file}.toml: {table}: {error}") from None


def _require(kind: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise ValueError(unknown(kind, name, known))


def _check_kpi(name: str, kpi: Kpi) -> None:
    reserved = ("_low", "_high", "_sd", "_origin", "score", "_days", "first_day", "last_day", "_basis", "_status")
    taken = name in ("plant", "date", "month", "coverage", "compliance", "model", "filled", "not_graded", "extra")
    if not name.isidentifier() or name.endswith(reserved) or taken or glossary.lookup(name):
        raise ValueError("a KPI's name must be a plain word that no variable or result column has")
    if name in DERIVED and kpi.formula:
        raise ValueError("this is an input of other KPIs and cannot be given a formula; choose another name")
    for variable in inputs_of(kpi.formula or name):
        if not glossary.lookup(variable):
            _require("input", variable, [*DERIVED, *glossary.VARIABLES])


def _check_benchmark(benchmark: Benchmark, kpis: Mapping[str, Kpi]) -> None:
    _require("KPI", benchmark.kpi, list(kpis))
    if benchmark.allowances and benchmark.kpi != RANKED_KPI:
        raise ValueError(f"only a benchmark of {RANKED_KPI} can have allowances")
    for end in (benchmark.good, benchmark.poor):
        if isinstance(end, str):
            for variable in inputs_of(end):
                _require("input", variable, list(FORMULA_INPUTS))


def _compile(block: Block) -> fuzzy.RuleBlock:
    inputs = {
        name.lower(): fuzzy.partition({term.lower(): peak for term, peak in spec.terms.items()})
        for name, spec in block.inputs.items()
    }
    rules = tuple(fuzzy.parse_rule(rule.text) for rule in block.rules)
    if len({rule.name for rule in block.rules}) < len(rules):
        raise ValueError("two rules have the same name")
    for rule in rules:
        _require("grade", rule.outcome, list(GRADES))
        for condition in rule.conditions:
            _require("input", condition.input, list(inputs))
            for term in condition.terms:
                _require(f"term of {condition.input}", term, list(inputs[condition.input]))
    return fuzzy.RuleBlock(inputs, GRADES, rules, block.operators)


def _check_inputs(name: str, block: Block, kpis: Mapping[str, Kpi], benchmarks: tuple[Benchmark, ...]) -> None:
    declared = [(spec.kpi, spec.scale, spec.direction) for spec in block.inputs.values()]
    if name == RANKED_BLOCK and declared != [(RANKED_KPI, "benchmark", "lower is better")]:
        raise ValueError(f"plants are ranked by this block, so its one input must be {RANKED_KPI}, 'lower is better'")
    for spec in block.inputs.values():
        _require("KPI", spec.kpi, list(kpis))
        if spec.scale == "unit":
            continue
        anchors = [benchmark for benchmark in benchmarks if benchmark.kpi == spec.kpi]
        if not anchors:
            raise ValueError(f'{spec.kpi} has no benchmark: add one, or give its terms with scale = "unit"')
        if not spec.direction:
            continue
        for anchor in anchors:
            good, poor = benchmark_marks(anchor, _ALL_SIZES, plant_good=30.0)
            if not np.all(good < poor if spec.direction == "lower is better" else good > poor):
                raise ValueError(f"{spec.kpi} is declared '{spec.direction}', but its benchmark runs the other way")


def _check_behaviour(block: Block, engine: fuzzy.RuleBlock) -> None:
    def words(point: dict[str, float]) -> str:
        return " and ".join(f"{name} is {value:.3g}" for name, value in point.items())

    if gap := fuzzy.find_gap(engine):
        raise ValueError(f"no rule fires when {words(gap)}")
    for name, spec in zip(engine.inputs, block.inputs.values(), strict=True):
        worse = -1 if (spec.scale, spec.direction) == ("unit", "higher is better") else 1
        if spec.direction and (rise := fuzzy.find_rise(engine, name, worse)):
            raise ValueError(
                f"{name} is declared '{spec.direction}', but a worse value raises the score when {words(rise)}"
            )
