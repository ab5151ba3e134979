"""From daily values to KPIs with ranges, and from KPIs to fuzzy grades."""

from sk_dss.kpi.benchmarks import RANKED_KPI
from sk_dss.kpi.consumption import billed_consumption, consumption, generates_power, solar_power
from sk_dss.kpi.duty import duty
from sk_dss.kpi.grades import block_inputs, grade_word, lacking, score, strength_column, with_grades
from sk_dss.kpi.indicators import central, computable, implausible, row_kpis
from sk_dss.kpi.inputs import DERIVED, ENDS, GRAMS_PER_PE, Basis, freeze_basis, with_loads
from sk_dss.kpi.nitrogen import total_nitrogen
from sk_dss.kpi.periods import period_kpis, window_kpis, window_start, window_values
from sk_dss.kpi.pumps import pump_inputs
from sk_dss.kpi.remarks import not_graded, pump_findings, withheld_findings
from sk_dss.kpi.rulebook import RANKED_BLOCK, Rulebook, compile_rulebook
from sk_dss.kpi.scheme import BenchmarkRange, Indicator, PlantBlock, Scheme, scheme_for

__all__ = [
    "DERIVED",
    "ENDS",
    "GRAMS_PER_PE",
    "RANKED_BLOCK",
    "RANKED_KPI",
    "Basis",
    "BenchmarkRange",
    "Indicator",
    "PlantBlock",
    "Rulebook",
    "Scheme",
    "billed_consumption",
    "block_inputs",
    "central",
    "compile_rulebook",
    "computable",
    "consumption",
    "duty",
    "freeze_basis",
    "generates_power",
    "grade_word",
    "implausible",
    "lacking",
    "not_graded",
    "period_kpis",
    "pump_findings",
    "pump_inputs",
    "row_kpis",
    "scheme_for",
    "score",
    "solar_power",
    "strength_column",
    "total_nitrogen",
    "window_kpis",
    "window_start",
    "window_values",
    "with_grades",
    "with_loads",
    "withheld_findings",
]
