"""How a plant's benchmark came about, and where a figure stands among like plants."""

from dataclasses import dataclass

import numpy as np

from sk_dss import kpi
from sk_dss.findings import Message
from sk_dss.kpi.benchmarks import benchmark_steps, outside_fit, percentile
from sk_dss.kpi.ranged import Ranged


@dataclass(frozen=True)
class Allowance:
    """The ``good`` and ``poor`` kWh/PE/y once one more ``matter`` is allowed for, and the ``factor`` on the former."""

    matter: str
    note: Message
    factor: float
    good: float
    poor: float


def allowances(scheme: kpi.Scheme) -> list[Allowance]:
    """Each step from the marks for the plant's size to those that it is graded by; none if it has no benchmark."""
    if scheme.indicators[kpi.RANKED_KPI].benchmark is None:
        return []
    found: list[Allowance] = []
    for benchmark in scheme.ranked_by:
        outside = outside_fit(benchmark, scheme.like)
        for matter, value, marks in benchmark_steps(benchmark, scheme.like, found[-1].good if found else np.nan):
            matter = "fleet" if found and matter == "size" else matter
            values = {"value": float(value), "by_flow": bool(benchmark.flow_m3_d), "outside": bool(outside.get(matter))}
            good, poor = map(float, marks)
            factor = good / found[-1].good if found else np.nan
            found.append(Allowance(matter, Message(f"allowance_{matter}", values), factor, good, poor))
    return found


def percentile_of(kwh_per_pe_year: Ranged, scheme: kpi.Scheme) -> Ranged | None:
    """The per cent of like plants that use less; None if the benchmark does not tell."""
    benchmark = scheme.indicators[kpi.RANKED_KPI].benchmark
    if benchmark is None or not scheme.ranked_by[-1].percentiles:
        return None
    return Ranged(*np.asarray(percentile(scheme.ranked_by[-1], benchmark.position(np.array(kwh_per_pe_year)))).tolist())
