"""From a laboratory's columns to results that an index can use."""

import pandas as pd

from sk_dss.config.indices import Characteristic
from sk_dss.findings import Finding
from sk_dss.water_quality.headers import factor


def usable_results(
    column: pd.Series, header: str, unit: str, characteristic: Characteristic
) -> tuple[pd.Series, list[Finding]]:
    """A column's results in the characteristic's unit, and findings about them.

    ``unit`` is the one that the table states apart from the ``header``, or "". A result that is negative or impossibly
    high, such as a pH of 72, becomes NaN, which means not analysed.
    """
    multiplier = factor(header, unit, characteristic)
    values, findings = column * multiplier, []
    if multiplier != 1:
        findings.append(Finding("unit_converted", {"header": header, "factor": multiplier}, "info"))
    if negative := int((values < 0).sum()):
        findings.append(Finding("negative", {"header": header, "count": negative}))
    highest = characteristic.highest
    if highest is not None and (impossible := int((values > highest).sum())):
        findings.append(Finding("impossible", {"header": header, "count": impossible, "highest": highest}))
        values = values.where(values <= highest)
    return values.where(values >= 0), findings


def rows_of_means(samples_per_row: pd.Series) -> list[Finding]:
    """A warning if some rows hold the mean of several samples, as in SIVICAP's yearly tables."""
    count = int((pd.to_numeric(samples_per_row, errors="coerce") > 1).sum())
    return [Finding("rows_are_means", {"count": count})] if count else []
