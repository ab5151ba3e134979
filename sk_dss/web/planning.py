"""Forecasts, budgets and audits: their pages, and their part of the JSON API."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from sk_dss.accounts.tracking import budget_table
from sk_dss.chain.year_plan import YearPlan
from sk_dss.records import as_rows
from sk_dss.reports.audit import audit_page
from sk_dss.reports.audit_tables import audit_tables
from sk_dss.reports.forecast import forecast_page
from sk_dss.reports.json_values import json_value
from sk_dss.serial import to_json
from sk_dss.service.live import Live
from sk_dss.web.bodies import Style, table_response
from sk_dss.web.guards import Chosen, Reader, Served, is_whole_fleet, open_plant
from sk_dss.web.visits import visit_of
from sk_dss.workspace import forecasts, tables
from sk_dss.workspace.audits import read_audit
from sk_dss.workspace.budgets import read_year_plan
from sk_dss.workspace.forecasts import MOST_MONTHS

router = APIRouter()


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


@router.get("/forecast.html", include_in_schema=False)
def year_page(request: Request, live: Served, access: Reader, year: str = "", plant: str = "") -> Response:
    """A year of the reader's plants, or of one."""
    workspace = live.workspace
    own = workspace.plant(open_plant(live, access, plant)) if plant else None
    chosen = [own.id] if own else tables.visible(workspace, access)
    plan = _year_plan(live, chosen, year or None, is_whole_fleet(request, access))
    return HTMLResponse(forecast_page(plan, own, workspace.settings.currency, visit_of(request, live, access)))


@router.get("/audits/{plant}.html", include_in_schema=False)
def audit_of_plant(
    request: Request, live: Served, access: Reader, plant: str, year: str = "", baseline: str = ""
) -> Response:
    """A plant's audit."""
    workspace, visit = live.workspace, visit_of(request, live, access)
    found = read_audit(workspace, open_plant(live, access, plant), year or None, baseline or None)
    return HTMLResponse(audit_page(found, workspace.settings.currency, visit.today, visit))
