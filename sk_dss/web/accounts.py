"""Totals, the report of a period and the directive: in the JSON API, and on the dashboard."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from sk_dss.records import as_rows
from sk_dss.reports import board_workbook
from sk_dss.reports.board import BoardView
from sk_dss.reports.board_page import accounts_page
from sk_dss.reports.files import XLSX
from sk_dss.reports.language import _
from sk_dss.service.live import Live
from sk_dss.web.bodies import Day, Style, table_response, workbook_response
from sk_dss.web.guards import Chosen, Reader, Served, is_whole_fleet
from sk_dss.web.visits import message_page, visit_of
from sk_dss.workspace import accounts, board, directive
from sk_dss.workspace.access import Access

router = APIRouter()


@router.get("/api/v1/totals", tags=["accounts"])
def totals(
    live: Served,
    chosen: Chosen,
    per: Literal["year", "month"] = "year",
    by: Literal["plant", "region", "process", "fleet"] = "plant",
    first: Annotated[Day | None, Query(alias="from")] = None,
    last: Annotated[Day | None, Query(alias="until")] = None,
    year_starts: Annotated[int | None, Query(ge=1, le=12)] = None,
    style: Style = "json",
) -> Response:
    """Energy, cost and greenhouse gases by year or month. A group adds up only the plants that the token may see."""
    first, last = first or date.min, last or date.max
    table = live.remembered(accounts.totals, chosen, per=per, by=by, first=first, last=last, year_starts=year_starts)
    return table_response(table, style)


@router.get("/api/v1/directive", tags=["accounts"], name="directive")
def duties(live: Served, chosen: Chosen, on: Day | None = None, style: Style = "json") -> Response:
    """Each plant's renewable share, its next audit, and whether it would meet the recast limits on N and P."""
    return table_response(live.remembered(directive.directive, chosen, on=on).plants, style)


@router.get("/api/v1/directive/milestones", tags=["accounts"])
def milestones(live: Served, chosen: Chosen, on: Day | None = None, style: Style = "json") -> Response:
    """The renewable share of the token's plants against the recast directive's milestones."""
    return table_response(live.remembered(directive.directive, chosen, on=on).milestones, style)


@router.get("/api/v1/periods/{period}", tags=["accounts"])
def period_figures(request: Request, live: Served, access: Reader, chosen: Chosen, period: str) -> dict[str, Any]:
    """A year (2026) or month (2026-11) from today's records: `figures`, `changes` by cause, and proved `savings`."""
    view = _view(request, live, access, chosen, period)
    frames = board_workbook.figure_frame(view), board_workbook.change_frame(view), board_workbook.saving_frame(view)
    return dict(zip(("figures", "changes", "savings"), map(as_rows, frames), strict=True))


def _view(request: Request, live: Live, access: Access, chosen: list[str], period: str) -> BoardView:
    wanted, is_whole = accounts.period_named(live.workspace, period), is_whole_fleet(request, access)
    return live.remembered(board.read_board, chosen, period=wanted, chosen=tuple(chosen), is_whole_fleet=is_whole)


@router.get("/accounts.html", include_in_schema=False)
def page(request: Request, live: Served, access: Reader, chosen: Chosen, period: str = "") -> Response:
    """The report of a period from today's records; by default, of the latest year."""
    periods, usual = board.latest_periods(live.workspace, chosen)
    visit = visit_of(request, live, access)
    try:
        view = _view(request, live, access, chosen, period or usual or str(visit.today.year))
    except board.NoRecordsError as error:
        return message_page(request, _("This cannot be shown"), error, 200)
    issued = board.issued_files(live.workspace) if access.plants is None else []
    return HTMLResponse(accounts_page(view, visit, periods, issued, request.query_params.get("plant", "")))


@router.get("/accounts.xlsx", include_in_schema=False)
def workbook(request: Request, live: Served, access: Reader, chosen: Chosen, period: str) -> Response:
    """That report for Excel."""
    view = _view(request, live, access, chosen, period)
    return workbook_response(board_workbook.board_workbook(view), view.board.scope.period.label)


@router.get("/periods/{name}", include_in_schema=False)
def issued_report(live: Served, access: Reader, name: str) -> Response:
    """A report as it was issued. It may name any plant, so it is only for readers of the whole fleet."""
    if access.plants is not None or name not in board.issued_files(live.workspace):
        raise HTTPException(404)
    kind = XLSX if name.endswith(".xlsx") else "text/html"
    return FileResponse(board.folder_of(live.workspace) / name, media_type=kind)
