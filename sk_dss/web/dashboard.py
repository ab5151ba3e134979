"""The pages, live. Every link is relative, so a proxy may serve them beneath any path."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from sk_dss.findings import Message
from sk_dss.reports import pages
from sk_dss.reports.language import _
from sk_dss.reports.lists import LISTS, Choice
from sk_dss.reports.rendering import ASSETS, asset_path
from sk_dss.reports.views import SPANS, USUAL_SPAN, FleetView, Visit
from sk_dss.service.catching_up import catch_up
from sk_dss.service.live import Live
from sk_dss.web.bodies import workbook_response
from sk_dss.web.guards import FormWriter, Reader, Served, open_plant
from sk_dss.web.visits import message_page, visit_of
from sk_dss.workspace import entries
from sk_dss.workspace.access import Access
from sk_dss.workspace.refusals import FieldError, typed_day
from sk_dss.workspace.selecting import Selection, first_day, reported_on
from sk_dss.workspace.workbook import results_workbook

router = APIRouter(include_in_schema=False)


def _past_day(live: Live, access: Access, typed: str, plant: str | None) -> date | None:
    """The day that an address asks for; None for today. A day outside the records is refused."""
    day, today = typed_day(typed) if typed else None, live.workspace.today()
    if day is None or day == today:
        return None
    if day > today:
        raise FieldError(Message("day_in_future", {"day": day}))
    if (first := first_day(live.workspace, access, plant)) is None:
        raise FieldError(Message("day_without_records", {"day": day}))
    if day < first:
        raise FieldError(Message("day_before_records", {"day": day, "first": first}))
    return day


def _on_its_day(
    request: Request, live: Live, access: Access, answer: Callable[[Visit], Response], plant: str | None = None
) -> Response:
    """The ``answer`` for the day in the address. If that cannot be shown, a page says why and asks for another."""
    try:
        on = _past_day(live, access, request.query_params.get("on", ""), plant)
    except FieldError as error:
        status = 422 if error.field else 200  # a real day that has no records is no wrong request
        return message_page(request, _("This day cannot be shown"), error, status, visit_of(request, live, access))
    visit = visit_of(request, live, access, on)
    return answer(replace(visit, is_as_reported=on is not None and reported_on(live.workspace, on) is not None))


def _serve_fleet_page(path: str, page: Callable[[FleetView, Visit | None], str]) -> None:
    @router.get(path)
    def fleet(request: Request, live: Served, access: Reader) -> Response:
        """A page about the fleet, today or on a past day."""
        return _on_its_day(request, live, access, lambda visit: HTMLResponse(page(live.fleet(access, visit.on), visit)))


_serve_fleet_page("/", pages.fleet_page)
for _name, _page in pages.FLEET_PAGES.items():
    _serve_fleet_page(f"/{_name}", _page)


@router.get("/lists/{name}.js")
def long_list(
    request: Request, live: Served, access: Reader, name: str, choice: Annotated[Choice, Depends()]
) -> Response:
    """The rows of a list that are not in its page."""
    if name not in LISTS:
        raise HTTPException(404)

    def answer(visit: Visit) -> Response:
        return Response(LISTS[name](live.fleet(access, visit.on), visit).script(choice), media_type="text/javascript")

    return _on_its_day(request, live, access, answer)


@router.get("/plants/{plant}.html")
def plant(request: Request, live: Served, access: Reader, plant: str, done: str = "", days: str = "") -> Response:
    """A plant, today or on a past day, with charts of some ``days``. ``done`` names what a form has just saved."""
    span = next((each for each in SPANS if str(each) == days), USUAL_SPAN)

    def answer(visit: Visit) -> Response:
        visit = replace(visit, notice=_("The alert is acknowledged.") if done == "alert" else None)
        return HTMLResponse(pages.plant_page(live.plant(access, plant, visit.on, span), visit))

    return _on_its_day(request, live, access, answer, open_plant(live, access, plant))


@router.post("/plants/{plant}.html/acknowledge")
def acknowledge(live: Served, access: FormWriter, plant: str, opened: Annotated[str, Form()] = "") -> Response:
    """Acknowledge an alert."""
    entries.acknowledge_alert(live.workspace, open_plant(live, access, plant), typed_day(opened), access.name)
    catch_up(live.workspace, plant)
    return RedirectResponse(f"../{quote(plant, safe='')}.html?done=alert", 303)


@router.get("/assets/{name}")
def asset(name: str) -> Response:
    """A style sheet or script."""
    if name not in ASSETS:
        raise HTTPException(404)
    # A guess would come from the registry on Windows, which may call scripts text/plain; no browser would run them.
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return FileResponse(asset_path(name), headers={"Cache-Control": "max-age=3600"}, media_type=kind)


@router.get("/workbook.xlsx")
def workbook(request: Request, live: Served, access: Reader) -> Response:
    """The reader's results for Excel, with the day, the filter and the order of their page."""
    chosen = {name: request.query_params.get(name, "") for name in ("filter", "sort", "action_filter", "action_sort")}

    def answer(visit: Visit) -> Response:
        book = results_workbook(live.workspace, access, selection=Selection(visit.on, **chosen))
        return workbook_response(book, visit.on or visit.today)

    return _on_its_day(request, live, access, answer)
