"""Forecasts, budgets and audits: their pages, and their part of the JSON API."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ConfigDict

from sk_dss.accounts.tracking import budget_table
from sk_dss.chain.year_plan import YearPlan
from sk_dss.config.planning import Budget
from sk_dss.records import as_rows
from sk_dss.reports.audit import audit_page
from sk_dss.reports.audit_tables import audit_tables
from sk_dss.reports.entry_page import Refused
from sk_dss.reports.forecast import forecast_page, year_link
from sk_dss.reports.json_values import json_value
from sk_dss.reports.language import _
from sk_dss.serial import to_json
from sk_dss.service.live import Live
from sk_dss.web.bodies import Style, table_response
from sk_dss.web.forms import FormFields
from sk_dss.web.guards import Chosen, FormWriter, Reader, Served, Writer, is_whole_fleet, open_plant
from sk_dss.web.visits import visit_of
from sk_dss.workspace import forecasts, tables
from sk_dss.workspace.access import Access
from sk_dss.workspace.audits import read_audit
from sk_dss.workspace.budgets import read_year_plan, set_budget, typed_budget
from sk_dss.workspace.forecasts import MOST_MONTHS
from sk_dss.workspace.refusals import FieldError

router = APIRouter()


class BudgetChanges(Budget):
    """A year's budget and targets. What is left out stays as it is, and null removes a figure."""

    model_config = ConfigDict(defer_build=False)  # FastAPI needs it built


def _year_plan(live: Live, chosen: Sequence[str], year: int | str | None, is_fleet: bool) -> YearPlan:
    planned = forecasts.planned_savings(live.workspace, chosen)  # planning an action changes a forecast with no run
    return live.remembered(read_year_plan, chosen, planned, chosen=tuple(chosen), year=year, is_fleet=is_fleet)


@router.get("/api/v1/forecast", tags=["results"])
def forecast(
    live: Served,
    chosen: Chosen,
    months: Annotated[int, Query(ge=1, le=MOST_MONTHS)] = 12,
    year: int | None = None,
    by: Literal["plant", "fleet"] = "plant",
    total: bool = False,
    style: Style = "json",
) -> Response:
    """Energy and cost in the months after the last record, or in those of a year, with and without planned actions."""
    planned = forecasts.planned_savings(live.workspace, chosen)
    table = live.remembered(forecasts.forecast, chosen, planned, months=months, year=year, by=by, total=total)
    return table_response(table, style)


@router.get("/api/v1/budgets", tags=["results"])
def budgets(
    request: Request, live: Served, access: Reader, chosen: Chosen, year: int | None = None, style: Style = "json"
) -> Response:
    """A year against its budgets and targets. The fleet's own budget is only for a token that sees every plant."""
    return table_response(budget_table(_year_plan(live, chosen, year, is_whole_fleet(request, access)).lines), style)


@router.get("/api/v1/plants/{plant}/audit", tags=["plants"])
def audit(live: Served, access: Reader, plant: str, year: int | None = None, baseline: int | None = None) -> Response:
    """The figures of a plant's energy audit, as an object with an array of rows for each part."""
    found = audit_tables(read_audit(live.workspace, open_plant(live, access, plant), year, baseline))
    parts = {name: as_rows(table) for name, table in vars(found).items()}
    return Response(to_json(json_value(parts)), media_type="application/json")


@router.patch("/api/v1/budgets/{year}", tags=["writing"], status_code=204)
def update_budget(live: Served, access: Writer, year: int, changes: BudgetChanges, plant: str = "") -> None:
    """Set a year's budget and targets, for a `plant` or else for the whole fleet."""
    _set_budget(live, access, year, plant, changes)


def _set_budget(live: Live, access: Access, year: int, plant: str, budget: Budget) -> None:
    if not plant and access.plants is not None:
        raise HTTPException(403, _("Only a token for all plants can set the fleet's budget."))
    owner = open_plant(live, access, plant) if plant else None
    with live.editing() as workspace:
        set_budget(workspace, year, owner, **budget.model_dump(exclude_unset=True))


@router.get("/forecast.html", include_in_schema=False)
def year_page(request: Request, live: Served, access: Reader, year: str = "", plant: str = "") -> Response:
    """A year of the reader's plants, or of one."""
    return HTMLResponse(_year_page(request, live, access, year, plant))


@router.post("/forecast.html", include_in_schema=False)
def submit_budget(
    request: Request, live: Served, access: FormWriter, fields: FormFields, year: int, plant: str = ""
) -> Response:
    """Save the form of a budget, or show it again with the reason."""
    try:
        _set_budget(live, access, year, plant, typed_budget({name: typed[0] for name, typed in fields.items()}))
    except FieldError as error:
        return HTMLResponse(_year_page(request, live, access, str(year), plant, Refused("budget", fields, error)), 422)
    return RedirectResponse(f"{year_link(year, plant)}&done=budget", 303)


def _year_page(
    request: Request, live: Live, access: Access, year: str, plant: str, refused: Refused | None = None
) -> str:
    workspace, visit, is_fleet = live.workspace, visit_of(request, live, access), is_whole_fleet(request, access)
    own = workspace.plant(open_plant(live, access, plant)) if plant else None
    plan = _year_plan(live, [own.id] if own else tables.visible(workspace, access), year or None, is_fleet)
    if "done" in request.query_params:
        visit = replace(visit, notice=_("The budget is saved."))
    owner = workspace.settings if is_fleet else own
    budget = owner.budget.get(int(plan.year.label), Budget()) if owner else None
    return forecast_page(plan, own, workspace.settings.currency, visit, budget, refused)


@router.get("/audits/{plant}.html", include_in_schema=False)
def audit_of_plant(
    request: Request, live: Served, access: Reader, plant: str, year: str = "", baseline: str = ""
) -> Response:
    """A plant's audit."""
    workspace, visit = live.workspace, visit_of(request, live, access)
    found = read_audit(workspace, open_plant(live, access, plant), year or None, baseline or None)
    return HTMLResponse(audit_page(found, workspace.settings.currency, visit.today, visit))
