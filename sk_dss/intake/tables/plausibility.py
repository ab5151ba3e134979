"""Whether the results under a header such as "COD" can be those of raw sewage. The levels are product defaults."""

from collections.abc import Mapping, Sequence

import numpy as np

from sk_dss.config.sources import ReadingOptions
from sk_dss.intake.tables.cells import Floats
from sk_dss.intake.tables.grid import find_all, variable_references
from sk_dss.intake.tables.headers import meaning
from sk_dss.intake.tables.headings import Heading
from sk_dss.intake.tables.units import expression
from sk_dss.screening import median

TOO_WEAK_FOR_SEWAGE = {"cod_in_mg_l": 80, "bod_in_mg_l": 25, "tss_in_mg_l": 25}
"""In mg/L. Even the weak sewage of leaky sewers seldom has a median below these."""
EFFLUENT_BY_NAME = {"cod_in_mg_l": 150, "bod_in_mg_l": 50, "tss_in_mg_l": 60}
"""The same for a table whose name speaks of the effluent, which may still be "effluent treatment plant"."""


def unsided(headings: Sequence[Heading], source: ReadingOptions) -> dict[int, str]:
    """By column, the influent's concentration that it is taken for only because nothing names its side."""
    declared = find_all([heading.header for heading in headings], [*variable_references(source), *source.ignore])
    return {
        index: found.variable
        for index, heading in enumerate(headings)
        if (found := meaning(heading.header)) and found.lacks_side and found.variable.endswith("_mg_l")
        if index not in declared
        and found.variable not in source.columns
        and expression(heading.unit or "mg/L") == "milligram/liter"
    }


def looks_treated(results: Mapping[str, Floats], levels: Mapping[str, float]) -> bool | None:
    """Whether all the ``results``, in mg/L, have medians below their ``levels``; None if none of them has a level."""
    known = {name: values[~np.isnan(values)] for name, values in results.items() if name in levels}
    verdicts = [median(values) < levels[name] for name, values in known.items() if len(values)]
    return all(verdicts) if verdicts else None
