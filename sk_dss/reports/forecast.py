"""Forecasts and budgets: as a page, and cut down for a terminal."""

from datetime import date
from math import ceil
from urllib.parse import quote

import numpy as np
import pandas as pd

from sk_dss.accounts.budgets import phased
from sk_dss.accounts.totals import known
from sk_dss.chain.year_plan import YearPlan
from sk_dss.config.planning import Budget
from sk_dss.config.plant import Plant
from sk_dss.kpi.ranged import Ranged, with_ends
from sk_dss.reports.entry_page import Refused
from sk_dss.reports.language import N_, _
from sk_dss.reports.numbers import decimals, rounded, with_range
from sk_dss.reports.planning_charts import year_ahead
from sk_dss.reports.rendering import render
from sk_dss.reports.views import Visit, plant_link

_HEADINGS = {
    "energy_kwh": N_("Used, MWh"),
    "cost": N_("Cost, {currency}"),
    "energy_bought_kwh": N_("Bought, MWh"),
    "energy_kwh_with_actions": N_("Used with planned actions, MWh"),
    "cost_with_actions": N_("Cost with planned actions, {currency}"),
    "energy_kwh_per_pe_year": N_("kWh/PE/y"),
    "renewable_share_pct": N_("Own renewable share, %"),
}
_STATUSES = {  # the words, and the style of their tag
    "on_track": (N_("On track"), "done"),
    "at_risk": (N_("At risk"), "check"),
    "off_track": (N_("Off track"), "act"),
    "met": (N_("Kept"), "done"),
    "missed": (N_("Missed"), "act"),
    "too_close": (N_("Too close to tell"), "check"),
    "unknown": (N_("Cannot be worked out"), ""),
}
_MOST_NAMED, _MOST_LISTED = 20, 200


def amount(row: pd.Series, name: str, per: float = 1) -> Ranged | None:
    """A row's figure with its range, in units of ``per``; None if it is unknown."""
    found = known(row, name)
    return found.times(1 / per) if found else None


def _finely(total: Ranged | None) -> tuple[str, str]:
    """A total and its range as texts.

    A budget is set from these. So they keep three digits, and one at the top of the range as it is shown is on track.
    """
    if total is None or np.isnan(total.value):
        return "", ""
    places = decimals(*[max(map(abs, total))] * 3)
    step = 10.0**-places
    ends = rounded(total.low, places), rounded(step * ceil(total.high / step), places)
    return rounded(total.value, places), "–".join(ends) if total.high - total.low >= step else ""


def _with_ranges(table: pd.DataFrame, name: str, per: float | pd.Series) -> list[str]:
    totals = zip(*(table[column] / per for column in with_ends(name)), strict=True)
    return [f"{value} ({ends})" if ends else value for value, ends in (_finely(Ranged(*each)) for each in totals)]


def _scale(name: str) -> int:
    """Energy is shown in MWh."""
    return 1000 if name.removesuffix("_with_actions").endswith("_kwh") else 1


def _telling(table: pd.DataFrame) -> list[str]:
    """The figures of a forecast that are known, and that do not just repeat another."""
    repeats = {"energy_bought_kwh": "energy_kwh", "energy_kwh_with_actions": "energy_kwh", "cost_with_actions": "cost"}
    names = ["energy_kwh", "cost"]
    names += [name for name, other in repeats.items() if not np.allclose(table[name], table[other], equal_nan=True)]
    return [name for name in names if table[name].notna().any()]


def forecast_page(
    plan: YearPlan, plant: Plant | None, currency: str, visit: Visit, budget: Budget | None, refused: Refused | None
) -> str:
    """A year of the reader's plants, or of one ``plant``. It has a form for their ``budget``, if they can have one."""
    together = plan.together
    last_year, this_year = together[:12], together[12:24]
    names = _telling(together[24:])
    left_out = [plan.plants[key].name for key in plan.left_out]
    # A month's sum that lacks some plants would pass for a fall in use.
    last_year = last_year.assign(energy_kwh=last_year["energy_kwh"].where(last_year["plants"] == len(plan.each)))
    return render(
        "forecast.html",
        root="",
        visit=visit,
        has_days=False,
        link=plant_link,
        address=year_link,
        budget=budget and {name: None if value is None else value / _scale(name) for name, value in budget},
        refused=refused,
        finely=_finely,
        plan=plan,
        currency=currency,
        plant=plant,
        year=int(plan.year.label),
        whole=together.iloc[-1] if len(together) else None,
        months=[(date.fromisoformat(f"{row['period']}-01"), row) for _index, row in this_year.iterrows()],
        plants=[row for _index, row in plan.each.nlargest(_MOST_LISTED, "energy_kwh").iterrows()],
        left_out=", ".join(left_out[:_MOST_NAMED]) + (", …" if left_out[_MOST_NAMED:] else ""),
        columns=[(name, _scale(name)) for name in names],
        has_actions=any(name.endswith("_with_actions") for name in names),
        headings={name: _(text, currency=currency) for name, text in _HEADINGS.items()},
        statuses={status: (_(text), style) for status, (text, style) in _STATUSES.items()},
        amount=amount,
        scale=_scale,
        figure=year_ahead(this_year, last_year, _monthly_budget(plan, this_year, last_year)) if len(together) else None,
    )


def year_link(year: int, plant: str | None = None) -> str:
    """The address of a year's page, from the fleet's."""
    return f"forecast.html?year={year}" + (f"&plant={quote(plant, safe='')}" if plant else "")


def _monthly_budget(plan: YearPlan, this_year: pd.DataFrame, last_year: pd.DataFrame) -> np.ndarray | None:
    """That of the plants together, or of the only one."""
    for line in plan.lines:
        if line.measure == "energy_kwh" and line.progress and (line.plant is None or len(plan.plants) == 1):
            return phased(line.budget, this_year["period"].to_numpy(str), last_year["energy_kwh"].to_numpy(float))
    return None


def brief_forecast(table: pd.DataFrame, currency: str) -> pd.DataFrame:
    """The figures with their ranges."""
    figures = {
        _HEADINGS[name].format(currency=currency): _with_ranges(table, name, _scale(name)) for name in _telling(table)
    }
    counts = table.filter(["plants", "plants_priced"])
    return table.filter(["plant", "month", "first_month", "last_month"]).assign(**figures).join(counts)


def brief_budgets(table: pd.DataFrame, currency: str) -> pd.DataFrame:
    """Each budget beside its outlook."""
    per = table["measure"].map(_scale)
    return pd.DataFrame(
        {
            "plant": table["plant"].fillna("(together)"),
            "year": table["year"].astype(str),
            "measure": [_HEADINGS[name].format(currency=currency) for name in table["measure"]],
            "budget": table["budget"] / per,
            "outlook": _with_ranges(table, "outlook", per),
            "status": [_STATUSES[each][0].lower() for each in table["status"]],
            "so far": _with_ranges(table, "to_date", per),
            "budget so far": [with_range(each, each, each) for each in table["budget_to_date"] / per],
            "until": table["until"],
        }
    )
