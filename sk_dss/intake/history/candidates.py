"""What a column's values suggest where its header says too little."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import Doubt
from sk_dss.glossary import VARIABLES, lookup, plain
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.tables.headers import ideas_of, roles
from sk_dss.intake.tables.matching import ColumnDoubt, Match, heading_meaning, reference_for
from sk_dss.intake.tables.plausibility import TOO_WEAK_FOR_SEWAGE, looks_treated, unsided
from sk_dss.intake.tables.snippets import columns_hint
from sk_dss.intake.tables.units import conversion
from sk_dss.screening import median

_FEWEST_RESULTS = 3
_NOT_SEWAGE = {"air", "biogas", "sludge", "natural_gas", "energy", "rain"}


@dataclass(frozen=True, order=True)
class PerhapsInflow:
    """A column that could be the inflow, with its ``entry`` under ``[source.columns]``. The likelier is the greater."""

    merit: tuple[float, ...]
    source: str
    sample: str
    entry: dict[str, object] = field(compare=False)


def perhaps_inflow(key: str, block: Block, matches: Sequence[Match]) -> list[PerhapsInflow]:
    """The outflow, and the unused columns whose units allow it. A header that speaks of flow, and then size, counts."""
    used = {term.index for match in matches if match.variable.name != "flow_m3" for term in match.terms}
    outflows = {term.index for match in matches if match.variable.name == "flow_out_m3" for term in match.terms}
    found = []
    for index, heading in enumerate(block.headings):
        values = block.layers["mean"][index]
        converted = conversion(heading.unit or "m3/d", VARIABLES["flow_m3"])
        ideas = {idea for word in re.split(r"[\W\d_]+", plain(heading.header)) for idea in ideas_of(word) or ()}
        is_other = heading_meaning(heading, block.side) or roles(heading.header) - {"value", "quantity"}
        is_free = index in outflows or not (index in used or is_other or ideas & _NOT_SEWAGE)
        if converted is None or heading.problem or not is_free or not (values > 0).any():
            continue
        is_log = not np.isnan(block.layer("covered", index)).all()
        entry: dict[str, object] = {"column": reference_for(block.headings, index)}
        if not heading.unit:
            entry["unit"] = "m3/h" if is_log else "m3/d"
        is_flow = bool(heading.unit and converted.rate) or bool(ideas & {"flow", "in"})
        merit = (is_flow, index not in outflows, converted.rate, median(values[values > 0]) * converted.scale)
        found.append(PerhapsInflow(merit, key, block.sample(index), entry))
    return found


def perhaps_effluent(block: Block, source: ReadingOptions, matches: Sequence[Match]) -> list[ColumnDoubt]:
    """Doubts about results that name no side, and are too low for the influent that they would be taken for."""
    given = {match.variable.name for match in matches} | {*source.columns}
    used = {match.terms[0].index for match in matches}
    bare = {
        index: name
        for index, name in (unsided(block.headings, source) if not block.side else {}).items()
        if index in used and lookup(effluent := name.replace("_in_", "_out_")) and effluent not in given
    }
    results = {name: block.layers["mean"][index] for index, name in bare.items()}
    results = {name: values for name, values in results.items() if np.sum(~np.isnan(values)) >= _FEWEST_RESULTS}
    if not looks_treated(results, TOO_WEAK_FOR_SEWAGE):
        return []
    doubts, is_grave = [], bool(results.keys() & {"cod_in_mg_l", "bod_in_mg_l"})
    for index, name in bare.items():
        wording = f"If it is, write {{line}} under [source.columns]; if not, write the same for {name}"
        hint = columns_hint(name.replace("_in_", "_out_"), [reference_for(block.headings, index)], wording)
        problem = f"'{block.headings[index].label}' names no side, and the table's results are as low as an effluent's."
        doubts.append(ColumnDoubt("cod_in_mg_l" if is_grave else name, (index,), Doubt(problem, hint)))
    return doubts


def perhaps_fractions(block: Block, matches: Sequence[Match]) -> list[ColumnDoubt]:
    """The doubt about methane that is never above 1 %, as where a spreadsheet's 60 % was saved as 0.6."""
    doubts = []
    for match in matches:
        index = match.terms[0].index
        is_by_header = match.variable.name == "methane_pct" and not match.entry.column and match.entry.factor == 1
        if is_by_header and 0 < np.nanmax(block.layers["mean"][index], initial=0) <= 1:
            problem = f"'{block.headings[index].label}' is never above 1, so it seems to hold shares and not %."
            hint = match.hint(block.headings, [{"factor": 100}])
            doubts.append(ColumnDoubt(match.variable.name, (index,), Doubt(problem, hint)))
    return doubts
