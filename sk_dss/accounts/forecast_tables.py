"""The plants' outlooks as tables: by month, and added up over plants."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sk_dss.accounts.amounts import joint_sd
from sk_dss.accounts.budgets import ADDITIVE
from sk_dss.accounts.outlook import COST, USED, Course
from sk_dss.accounts.totals import joined
from sk_dss.metrics import Z90
from sk_dss.records import Columns

FIGURES = (*ADDITIVE, "energy_kwh_with_actions", "cost_with_actions")
"""The columns of a forecast that have a range."""


def forecast_parts(plant: str, courses: Mapping[str, Course], spans: Mapping[str, slice]) -> Columns:
    """A plant's totals over some ``spans`` of its months, by their labels, in a form that ``forecast_table`` adds."""
    predictions = {name: course.whole for name, course in courses.items()}
    predictions |= {f"{name}_with_actions": courses[name].with_actions for name in (USED, COST) if name in courses}
    columns: Columns = {"plant": np.full(len(spans), plant, object), "period": np.array(list(spans), object)}
    for name in FIGURES:
        value = sd = least = np.full(len(spans), np.nan)
        if name in predictions:
            value, sd = np.array([predictions[name].total(rows) for rows in spans.values()]).T
            least = np.array([courses[name.removesuffix("_with_actions")].least[rows].sum() for rows in spans.values()])
        sd = np.where(np.isnan(value), np.nan, sd)
        columns |= {name: value, f"{name}_sd": sd, f"{name}_variance": sd**2, f"{name}_least": np.minimum(least, value)}
    recorded = [courses[USED].so_far.values[rows].sum() if USED in courses else np.nan for rows in spans.values()]
    return columns | {"energy_recorded_kwh": np.where(np.isnan(columns[USED]), np.nan, recorded)}


def forecast_table(parts: Sequence[Columns], by: Sequence[str]) -> pd.DataFrame:
    """Add up plants' forecasts, and give each total its 90 % range.

    Parameters
    ----------
    parts : sequence of dict of numpy.ndarray
        From ``forecast_parts``.
    by : sequence of str
        ``["plant", "period"]``, or ``["period"]`` to add the plants up. Their errors are taken to correlate by 0.3.

    Returns
    -------
    pandas.DataFrame
        Those columns, each of ``FIGURES`` with ``_low`` and ``_high``, and ``energy_recorded_kwh``, the part that is no
        forecast. ``plants`` counts those in the energy's total, and ``plants_priced`` those in the cost's.
    """
    groups = joined(parts or [forecast_parts("", {}, {})]).groupby(list(by), sort=False)
    added = groups.sum(min_count=1, numeric_only=True)
    columns: dict[str, pd.Series] = {}
    for name in FIGURES:
        margin = Z90 * joint_sd(added[f"{name}_sd"].to_numpy(), added[f"{name}_variance"].to_numpy())
        columns |= {name: added[name], f"{name}_low": (added[name] - margin).clip(lower=added[f"{name}_least"])}
        columns[f"{name}_high"] = added[name] + margin
    columns |= {"energy_recorded_kwh": added["energy_recorded_kwh"]}
    return pd.DataFrame(columns | {"plants": groups[USED].count(), "plants_priced": groups[COST].count()}).reset_index()
