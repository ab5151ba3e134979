"""The pages, live, with their forms. Every link is relative, so a proxy may serve them beneath any path."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from sk_dss.chain.solutions import known_scenarios
from sk_dss.reports import pages, wording
from sk_dss.reports.frame import ASSETS, asset_path, render
from sk_dss.reports.views import FleetView, Visit
from sk_dss.service.live import Live
from sk_dss.web.guards import COOKIE, FormWriter, Reader, Served, form_key, identified, open_plant
from sk_dss.web.messages import Day, Name, Text
from sk_dss.workspace import confirming, entries, solutions, tables
from sk_dss.workspace.access import Access

router = APIRouter(include_in_schema=False)

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_NOTICES = {
    "confirmation": "The values are confirmed. They count from the plant's next run.",
    "doubt": "The confirmation is taken back, from the plant's next run.",
    "withdrawal": "The result is withdrawn, from the plant's next run.",
    "alert": "The alert is acknowledged.",
    "solution": "The solution is shared.",
    "application": "It is on record that the solution was applied.",
}
FormDay = Annotated[Day, Form()]
FormName = Annotated[Name, Form()]


def root_from(request: Request) -> str:
    """The relative way from the requested page to the fleet's."""
    return "../" * (str(request.scope["path"]).count("/") - 1)


def message_page(request: Request, title: str, message: str | None, status: int, sign_in: bool = False) -> Response:
    """A page with one thing to say, or with the form for signing in."""
    page = render("message.html", root=root_from(request), visit=None, title=title, message=message, sign_in=sign_in)
    return HTMLResponse(page, status)


def _visit(request: Request, live: Live, access: Access, on: date | None) -> Visit:
    today, signed_in = live.workspace.today(), COOKIE in request.cookies
    user = access.name if signed_in else None
    return Visit(on if on and on < today else None, today, user, form_key(request), signed_in and access.can_write)


def _serve_fleet_page(path: str, page: Callable[[FleetView, Visit | None], str]) -> None:
    @router.get(path)
    def fleet(request: Request, live: Served, access: Reader, on: Day | None = None) -> Response:
        """A page about the fleet, today or ``on`` a past day."""
        visit = _visit(request, live, access, on)
        return HTMLResponse(page(live.fleet(access, visit.on), visit))


_serve_fleet_page("/", pages.fleet_page)
for _name, _page in pages.FLEET_PAGES.items():
    _serve_fleet_page(f"/{_name}", _page)


@router.get("/plants/{plant}.html")
def plant(
    request: Request, live: Served, access: Reader, plant: str, on: Day | None = None, done: str = ""
) -> Response:
    """A plant, today or ``on`` a past day. ``done`` names what a form has just saved."""
    visit = _visit(request, live, access, on)
    view = live.plant(access, open_plant(live, access, plant), visit.on)
    saved = (wording.saved_result(each) for each in view.facts.entries if done == _result_key(each.day, each.variable))
    visit = replace(visit, notice=next(saved, _NOTICES.get(done)))
    return HTMLResponse(pages.plant_page(view, visit, scenarios=known_scenarios(live.workspace.rulebook)))


def _result_key(day: date, variable: str) -> str:
    return f"{variable}.{day}"


@router.get("/assets/{name}")
def asset(name: str) -> Response:
    """A style sheet or script."""
    if name not in ASSETS:
        raise HTTPException(404, "There is no such file.")
    # A guess would come from the registry on Windows, which may call scripts text/plain; no browser would run them.
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return FileResponse(asset_path(name), headers={"Cache-Control": "max-age=3600"}, media_type=kind)


@router.get("/workbook.xlsx")
def workbook(live: Served, access: Reader) -> Response:
    """The reader's results for Excel."""
    name = {"Content-Disposition": f'attachment; filename="sk-dss-{live.workspace.today()}.xlsx"'}
    return Response(tables.workbook(live.workspace, access), 200, name, _XLSX)


@router.get("/sign-in")
def sign_in_form(request: Request) -> Response:
    """Ask for a token."""
    return message_page(request, "Sign in", None, 200, sign_in=True)


@router.post("/sign-in")
def sign_in(request: Request, live: Served, token: Annotated[str, Form()] = "") -> Response:
    """Keep the token in a cookie that scripts and other sites cannot use, until the browser closes."""
    identified(live, token.strip())
    response = RedirectResponse("index.html", 303)
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(COOKIE, token.strip(), httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    """Forget the token."""
    response = RedirectResponse("index.html", 303)
    response.delete_cookie(COOKIE)
    return response


def _back(plant: str, done: str) -> Response:
    return RedirectResponse(f"../{quote(plant, safe='')}.html?done={done}", 303)


@router.post("/plants/{plant}.html/lab-result")
def enter_result(
    request: Request,
    live: Served,
    access: FormWriter,
    plant: str,
    day: FormDay,
    variable: FormName,
    value: FormName,
    confirmed: Annotated[bool, Form()] = False,
) -> Response:
    """Enter a lab result as it was typed, or ask about one that is unclear or far from the plant's usual."""
    workspace, plant = live.workspace, open_plant(live, access, plant)
    meanings, usual = entries.read_result(day, variable, value), None
    if len(meanings) == 1:
        entries.check_result(workspace, plant, meanings[0])
        usual = None if confirmed else entries.usual_if_far(workspace, plant, meanings[0])
        if usual is None:
            entries.enter_result(workspace, plant, replace(meanings[0], confirmed=confirmed), access.name)
            return _back(plant, _result_key(day, variable))
    sample = pages.TypedResult(plant, day, entries.lab_variable(variable), value, meanings, usual)
    return HTMLResponse(pages.question_page(sample, root_from(request), form_key(request)), 200 if meanings else 422)


@router.post("/plants/{plant}.html/confirm")
def confirm(
    live: Served,
    access: FormWriter,
    plant: str,
    day: FormDay,
    variable: FormName,
    undo: Annotated[bool, Form()] = False,
) -> Response:
    """Confirm suspect values as true, or take that back."""
    if undo:
        confirming.withdraw_confirmation(live.workspace, open_plant(live, access, plant), variable, day)
        return _back(plant, "doubt")
    confirming.confirm(live.workspace, open_plant(live, access, plant), variable, day, access.name)
    return _back(plant, "confirmation")


@router.post("/plants/{plant}.html/withdraw")
def withdraw_result(live: Served, access: FormWriter, plant: str, day: FormDay, variable: FormName) -> Response:
    """Take back a lab result."""
    entries.withdraw_result(live.workspace, open_plant(live, access, plant), day, variable)
    return _back(plant, "withdrawal")


@router.post("/plants/{plant}.html/acknowledge")
def acknowledge(live: Served, access: FormWriter, plant: str, opened: FormDay) -> Response:
    """Acknowledge an alert."""
    entries.acknowledge_alert(live.workspace, open_plant(live, access, plant), opened, access.name)
    return _back(plant, "alert")


@router.post("/plants/{plant}.html/application")
def apply_solution(live: Served, access: FormWriter, plant: str, solution: FormName, day: FormDay) -> Response:
    """Record that a solution was applied."""
    solutions.apply_solution(live.workspace, open_plant(live, access, plant), solution, day)
    return _back(plant, "application")


@router.post("/plants/{plant}.html/solution")
def add_solution(
    live: Served, access: FormWriter, plant: str, title: FormName, text: Annotated[Text, Form()], scenario: FormName
) -> Response:
    """Share a solution."""
    open_plant(live, access, plant)
    solutions.add_solution(live.workspace, title, text, [scenario], str(access.name))
    return _back(plant, "solution")
