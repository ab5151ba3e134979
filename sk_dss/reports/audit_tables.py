"""An audit as the frames that users get."""

from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd

from sk_dss.chain.audit import Audit
from sk_dss.chain.energy_review import Flow, RecordCount
from sk_dss.kpi import RANKED_KPI
from sk_dss.kpi.ranged import as_cells
from sk_dss.reports.actions import action_frame, stage_frame


@dataclass(frozen=True)
class AuditTables:
    """The figures of an audit. A column with ``_low`` and ``_high`` has a 90 % range.

    ============ ==========================================================================================
    years        The totals and the indicators of the audited year, which is the last, and of a few before
    flows        The balance, in kWh from a ``source`` to a ``target``
    stages       What each stage should take on a mean day, beside its meters
    baseline     One row: the baseline's fit and tests, and the audited year against it
    coefficients The baseline's line
    months       Expected against used energy, with the cumulative sum
    actions      The plant's actions today
    biogas       The gas, power and heat that the load, and any measured gas, should give
    records      The days on which each variable was measured
    ============ ==========================================================================================
    """

    years: pd.DataFrame
    flows: pd.DataFrame
    stages: pd.DataFrame
    baseline: pd.DataFrame
    coefficients: pd.DataFrame
    months: pd.DataFrame
    actions: pd.DataFrame
    biogas: pd.DataFrame
    records: pd.DataFrame


def audit_tables(audit: Audit) -> AuditTables:
    """The frames of an audit."""
    indicators = [
        as_cells(**{name: each.kpis.get(name) for name in ("pe", RANKED_KPI, "energy_kwh_per_m3")})
        for each in audit.years.values()
    ]
    years = audit.totals.drop(columns="plants").rename(columns={"period": "year"}).astype({"year": int})
    bases = zip(("load", "measured_gas"), audit.gas or (None, None), strict=True)
    return AuditTables(
        years=years.join(pd.DataFrame(indicators)),
        flows=pd.DataFrame(map(asdict, audit.flows), columns=[each.name for each in fields(Flow)]),
        stages=stage_frame({audit.stored.plant.id: audit.stages}),
        baseline=_baseline(audit),
        coefficients=_coefficients(audit),
        months=pd.DataFrame(audit.months),
        actions=action_frame(audit.actions),
        biogas=pd.DataFrame({"basis": basis} | as_cells(**vars(gas)) for basis, gas in bases if gas),
        records=pd.DataFrame(map(asdict, audit.counts), columns=[each.name for each in fields(RecordCount)]),
    )


def _baseline(audit: Audit) -> pd.DataFrame:
    baseline, fit, comparison = audit.baseline, audit.baseline.fit, audit.comparison
    row: dict[str, object] = {"year": int(baseline.year.label), "frozen": baseline.frozen}
    row |= {"accepted": bool(fit and fit.is_accepted), "readings": len(fit.readings) if fit else 0}
    row |= {name: getattr(fit, name, np.nan) for name in ("independent", "months", "cv_rmse", "bias", "r2")}
    row |= {"compared_days": comparison.days if comparison else 0}
    row |= {f"{name}_kwh": getattr(comparison, name, np.nan) for name in ("expected", "used")}
    row |= as_cells(excess_kwh=comparison.excess if comparison else None)
    row |= {"excess_is_clear": bool(comparison and comparison.is_clear)}
    return pd.DataFrame([row]).astype({"frozen": "datetime64[s]"})


def _coefficients(audit: Audit) -> pd.DataFrame:
    rows = []
    if fit := audit.baseline.fit:
        rows.append(("constant", fit.line.constant, np.nan, np.nan, np.nan))
        for name, slope in fit.line.slopes.items():
            seen = fit.readings.drivers[name]
            rows.append((name, slope, fit.slope_errors[name], seen.min(), seen.max()))
    return pd.DataFrame(rows, columns=["driver", "coefficient", "standard_error", "lowest", "highest"])
