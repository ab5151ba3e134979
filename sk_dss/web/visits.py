"""What all served pages share: where they stand, who reads them, and signing in."""

import re
from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from sk_dss.reports.language import _
from sk_dss.reports.rendering import render
from sk_dss.reports.views import Visit
from sk_dss.service.live import Live
from sk_dss.web.guards import COOKIE, Served, form_key, identified
from sk_dss.workspace.access import Access

router = APIRouter(include_in_schema=False)

_FLEET = "index.html"
_OWN_PAGE = re.compile(r"((plants|enter|audits)/)?[\w%.~-]+\.(html|xlsx)(\?[!-~]*)?", re.ASCII)


def root_from(request: Request) -> str:
    """The relative way from the requested page to the fleet's."""
    return "../" * (str(request.scope["path"]).count("/") - 1)


def address_of(request: Request) -> str:
    """The requested page with its query, as seen from the fleet's."""
    path, query = quote(request.scope["path"][1:]) or _FLEET, request.scope["query_string"].decode("latin-1")
    return f"{path}?{query}" if query else path


def visit_of(request: Request, live: Live, access: Access, on: date | None = None) -> Visit:
    """Who has asked for a page, and for which day."""
    signed_in = COOKIE in request.cookies
    user, can_write = access.name if signed_in else None, signed_in and access.can_write
    return Visit(on, live.workspace.today(), user, form_key(request), can_write, address=address_of(request))


def message_page(request: Request, title: str, message: object, status: int, visit: Visit | None = None) -> Response:
    """A page with one thing to say. With a ``visit`` it keeps the field for the day."""
    root = root_from(request)
    here = root + address_of(request).partition("?")[0]
    page = render("message.html", root=root, here=here, visit=visit, title=title, message=message, back=None)
    return HTMLResponse(page, status)


def sign_in_page(request: Request, message: str | None, status: int, back: str) -> Response:
    """The form for signing in, which leads ``back`` to a page."""
    context = {"root": root_from(request), "visit": None, "title": _("Sign in"), "message": message}
    return HTMLResponse(render("message.html", back=_own_page(back), **context), status)


def _own_page(address: str) -> str:
    """Signing in never leads to another site."""
    return address if _OWN_PAGE.fullmatch(address) else _FLEET


@router.get("/sign-in")
def sign_in_form(request: Request, back: Annotated[str, Query(alias="next")] = "") -> Response:
    """Ask for a token."""
    return sign_in_page(request, None, 200, back)


@router.post("/sign-in")
def sign_in(
    request: Request, live: Served, token: Annotated[str, Form()] = "", back: Annotated[str, Form(alias="next")] = ""
) -> Response:
    """Keep the token in a cookie that scripts and other sites cannot use, until the browser closes."""
    try:
        identified(live, token.strip())
    except HTTPException as refusal:
        return sign_in_page(request, refusal.detail, refusal.status_code, back)
    response = RedirectResponse(_own_page(back), 303)
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(COOKIE, token.strip(), httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out(back: Annotated[str, Form(alias="next")] = "") -> Response:
    """Forget the token."""
    response = RedirectResponse(_own_page(back), 303)
    response.delete_cookie(COOKIE)
    return response
