"""A plant's page for entering things. Every form posts to the page itself, so a refusal can show it again.

Sending a form twice does what sending it once does, and so a double click is harmless.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from sk_dss.daily.regrading import is_counted
from sk_dss.findings import ConfigError, DataError
from sk_dss.reports.entry_page import Refused, Sheet, entry_page
from sk_dss.reports.language import N_, _
from sk_dss.reports.views import entry_link
from sk_dss.service.catching_up import catch_up
from sk_dss.service.live import Live
from sk_dss.web.guards import Reader, Served, form_writer, open_plant, own_solution
from sk_dss.web.visits import sign_in_page, visit_of
from sk_dss.workspace import actions, confirming, entries, sheets, solutions
from sk_dss.workspace.access import Access
from sk_dss.workspace.entry_view import entry_view
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.refusals import NotOnRecordError, typed_day

router = APIRouter(include_in_schema=False)

Fields = dict[str, list[str]]


async def _fields(request: Request) -> Fields:
    form = await request.form()
    return {name: list(map(str, form.getlist(name))) for name in form}


FormFields = Annotated[Fields, Depends(_fields)]


@dataclass(frozen=True)
class _Post:
    """A form that someone with this ``access`` has sent for a ``plant``."""

    workspace: Workspace
    access: Access
    plant: str
    fields: Fields

    def text(self, name: str) -> str:
        return self.fields.get(name, [""])[0]

    def day(self, name: str = "day") -> date:
        return typed_day(self.text(name), name)


def _withdraw_entry(post: _Post) -> None:
    with suppress(NotOnRecordError):
        entries.withdraw_entry(post.workspace, post.plant, post.day(), post.text("variable"))


def _confirm(post: _Post) -> None:
    confirming.confirm_once(post.workspace, post.plant, post.text("variable"), post.day(), post.access.name)


def _withdraw_confirmation(post: _Post) -> None:
    with suppress(NotOnRecordError):
        confirming.withdraw_confirmation(post.workspace, post.plant, post.text("variable"), post.day())


def _exclude(post: _Post) -> None:
    period = post.text("variable"), post.day("first"), post.day("last")
    confirming.exclude(post.workspace, post.plant, *period, post.text("reason"), post.access.name)


def _withdraw_exclusion(post: _Post) -> None:
    with suppress(NotOnRecordError):
        confirming.withdraw_exclusion(post.workspace, post.plant, post.text("variable"), post.day())


def _acknowledge(post: _Post) -> None:
    entries.acknowledge_alert(post.workspace, post.plant, post.day(), post.access.name)


def _apply(post: _Post) -> None:
    mistaken = post.day("instead_of") if post.text("instead_of") else None
    solutions.apply_solution(post.workspace, post.plant, post.text("solution"), post.day(), mistaken)


def _withdraw_application(post: _Post) -> None:
    with suppress(NotOnRecordError):
        solutions.withdraw_application(post.workspace, post.plant, post.text("solution"), post.day())


def _plan(post: _Post) -> None:
    decision = actions.typed_decision({name: post.text(name) for name in post.fields})
    actions.decide(post.workspace, post.plant, post.text("fault"), decision)


def _share(post: _Post) -> None:
    written = post.text("title"), post.text("text"), post.fields.get("scenarios", [])
    solutions.add_solution(post.workspace, *written, str(post.access.name))


def _change_solution(post: _Post) -> None:
    written = post.text("title"), post.text("text"), post.fields.get("scenarios", [])
    solutions.change_solution(
        post.workspace, own_solution(post.workspace, post.access, post.text("solution")), *written
    )


def _remove_solution(post: _Post) -> None:
    with suppress(NotOnRecordError):
        solutions.remove_solution(post.workspace, own_solution(post.workspace, post.access, post.text("solution")))


_ACTIONS: dict[str, tuple[Callable[[_Post], None], str]] = {
    "withdraw-entry": (_withdraw_entry, N_("The entry is withdrawn.")),
    "confirm": (_confirm, N_("The values are confirmed.")),
    "withdraw-confirmation": (_withdraw_confirmation, N_("The confirmation is taken back.")),
    "exclude": (_exclude, N_("The values are excluded.")),
    "withdraw-exclusion": (_withdraw_exclusion, N_("The exclusion is taken back.")),
    "acknowledge": (_acknowledge, N_("The alert is acknowledged.")),
    "apply": (_apply, N_("It is on record that the solution was applied.")),
    "withdraw-application": (_withdraw_application, N_("The application is withdrawn.")),
    "plan": (_plan, N_("The action is saved.")),
    "share": (_share, N_("The solution is shared.")),
    "change-solution": (_change_solution, N_("The solution is corrected.")),
    "remove-solution": (_remove_solution, N_("The solution is removed.")),
}
_NOTICES = {name: notice for name, (action, notice) in _ACTIONS.items()} | {"sheet": N_("The sheet is saved.")}
_NOT_CARRIED = ("key", "corrects", "answer.")  # a link must not hide anything in a form
_LONGEST_CARRIED = 7000  # of the 8 KiB that an address may have


def _page(
    request: Request, live: Live, access: Access, plant: str, sheet: Sheet | None, refused: Refused | None = None
) -> str:
    """The page with a ``sheet`` as it was sent, or else with the one that the address asks for."""
    workspace, query = live.workspace, request.query_params
    facts = live.facts(access, plant)
    if sheet is None and (day := _day_in(request, "correct")):
        sheet = sheets.sheet_to_correct(facts.entries, day, query.get("variable", ""))
    notice = _NOTICES.get(query.get("done", ""))
    visit = replace(visit_of(request, live, access), notice=notice and _(notice))
    view = entry_view(workspace, access, facts, is_counted(workspace, plant))
    sheet = sheet or sheets.blank_sheet(facts.entries)
    return entry_page(view, visit, sheet, refused, _day_in(request, "saved"), _day_in(request, "until"))


def _carried(fields: Fields) -> Fields:
    """What was typed into a form, to go along in an address while its author signs in again."""
    return {name: values for name, values in fields.items() if any(values) and not name.startswith(_NOT_CARRIED)}


def _day_in(request: Request, name: str) -> date | None:
    """A day in the address. Only our own links put one there, so one that has been mangled is left out."""
    try:
        return typed_day(request.query_params.get(name, ""))
    except ConfigError:
        return None


@router.get("/enter/{plant}.html")
def show(request: Request, live: Served, access: Reader, plant: str) -> Response:
    """All that was entered for a plant, with the forms for a reader who may write."""
    plant, query = open_plant(live, access, plant), request.query_params
    if "action" in query:
        post = _Post(live.workspace, access, plant, _carried({name: query.getlist(name) for name in query}))
        unsent = ConfigError(_("Check the form, and send it again."))
        sheet = _sheet(post) if post.text("action") == "sheet" else None
        return HTMLResponse(_page(request, live, access, plant, sheet, Refused(post.text("form"), post.fields, unsent)))
    return HTMLResponse(_page(request, live, access, plant, None))


@router.post("/enter/{plant}.html")
def submit(request: Request, live: Served, plant: str, fields: FormFields) -> Response:
    """Do what a form's ``action`` names and take it into the figures, or show the form again with the reason."""
    try:
        access = form_writer(request, live, fields.get("key", [""])[0])
    except HTTPException as refusal:
        typed = urlencode(_carried(fields), doseq=True)
        back = f"{entry_link(plant)}?{typed if len(typed) <= _LONGEST_CARRIED else ''}"
        reason = _("Nothing was saved. Sign in with a write token to get back to what you typed.")
        return sign_in_page(request, reason, refusal.status_code, back)
    post = _Post(live.workspace, access, open_plant(live, access, plant), fields)
    action = post.text("action")
    if action == "sheet":
        if unsaved := sheets.save_sheet(post.workspace, plant, _sheet(post), access.name):
            return HTMLResponse(_page(request, live, access, plant, unsaved), 422 if unsaved.refusals else 200)
    elif action in _ACTIONS:
        try:
            _ACTIONS[action][0](post)
        except (ConfigError, DataError) as error:
            if live.is_about_a_file(error):
                raise
            refused = Refused(post.text("form"), fields, error)
            return HTMLResponse(_page(request, live, access, plant, None, refused), 422)
    else:
        raise HTTPException(422, _("This form is out of date: open the page again."))
    catch_up(post.workspace, plant)
    saved = f"&saved={post.day()}" if action == "sheet" else ""
    return RedirectResponse(f"../{entry_link(plant)}?done={action}{saved}", 303)


def _sheet(post: _Post) -> Sheet:
    typed = {name.removeprefix("value."): post.text(name) for name in post.fields if name.startswith("value.")}
    answers = frozenset(each for name, values in post.fields.items() if name.startswith("answer.") for each in values)
    corrects = frozenset(post.fields.get("corrects", ()))
    return Sheet(post.text("day"), typed, post.text("meters") == "counters", corrects, answers)
