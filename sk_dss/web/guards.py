"""Who may ask for what: hosts, origins, sizes and tokens."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Form, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBasic, HTTPBasicCredentials, HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sk_dss.reports.language import _
from sk_dss.service.live import Live
from sk_dss.service.tokens import access_of, is_shared
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.solutions import changeable
from sk_dss.workspace.tables import visible

COOKIE = "sk_dss_token"
LARGEST_BODY = 64 * 1024
_LONGEST_ADDRESS = 8 * 1024
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data: blob:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str | None) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _hostname(address: str) -> str | None:
    try:
        return urlsplit(f"//{address}").hostname
    except ValueError:
        return None


@dataclass(frozen=True)
class Gate:
    """Refuses requests for other ``hosts`` (None allows any), writes from other sites, and oversized ones."""

    app: ASGIApp
    hosts: Collection[str] | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        answer = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self.app
        await answer(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self.hosts is not None and not is_loopback(name := _hostname(host)) and name not in self.hosts:
            return 400, "This server does not answer to that name; see `sk-dss serve --allow-host`."
        if len(scope["path"]) + len(scope["query_string"]) > _LONGEST_ADDRESS:
            return 414, "The address is too long."
        if "transfer-encoding" in headers:
            return 411, "A request must state its Content-Length."
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return 413, f"A request may have at most {LARGEST_BODY:,} bytes."
        if scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers, host):
            return 403, "Another site may not write here."
        return None


def _is_cross_site(headers: Headers, host: str) -> bool:
    """A browser's own word counts first, as a proxy may have changed the Host. Programs send neither header."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != host


async def _live(request: Request) -> Live:
    return request.app.state.live  # type: ignore[no-any-return]


Served = Annotated[Live, Depends(_live)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_Basic = Annotated[
    HTTPBasicCredentials | None,
    Depends(HTTPBasic(auto_error=False, description="For reading only: any user name, and a token as the password.")),
]


def identified(live: Live, token: str | None) -> Access:
    """What a token allows, or the answer 401."""
    if token and (access := access_of(live.workspace, token)):
        return access
    reason = _("This token is unknown, or has been revoked.") if token else _("This needs a token.")
    raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


def _reader(request: Request, live: Served, bearer: _Bearer, basic: _Basic) -> Access:
    token = bearer.credentials if bearer else basic.password if basic else request.cookies.get(COOKIE)
    direct = request.app.state.local and not any(name in request.headers for name in _PROXY_HEADERS)
    if token is None and direct and not is_shared(live.workspace):
        return EVERYTHING
    return identified(live, token)


def _allowed_to_write(access: Access) -> Access:
    if not access.can_write:
        raise HTTPException(403, _("This token can only read."))
    return access


def _api_writer(live: Served, bearer: _Bearer) -> Access:
    """Only a bearer token counts, since a browser would send a cookie or a password unasked."""
    return _allowed_to_write(identified(live, bearer.credentials if bearer else None))


def form_key(request: Request) -> str:
    """The secret in a signed-in reader's forms, which another site cannot know."""
    return hmac.new(request.cookies.get(COOKIE, "").encode(), b"form", "sha256").hexdigest()


def form_writer(request: Request, live: Served, key: Annotated[str, Form()] = "") -> Access:
    """What the sender of a form may do, if they are signed in to write and the form is one of ours."""
    access = identified(live, request.cookies.get(COOKIE))
    if not hmac.compare_digest(key.encode(), form_key(request).encode()):
        raise HTTPException(403, _("This form is out of date: open the page again."))
    return _allowed_to_write(access)


Reader = Annotated[Access, Depends(_reader)]
Writer = Annotated[Access, Depends(_api_writer)]
FormWriter = Annotated[Access, Depends(form_writer)]


def open_plant(live: Live, access: Access, plant: str) -> str:
    """The id, if the reader may see that plant. A closed plant gets the same answer as one that does not exist."""
    if not (access.sees(plant) and plant in live.workspace.definitions):
        raise HTTPException(404, _("There is no such plant."))
    return plant


def _chosen(
    live: Served, access: Reader, plant: Annotated[list[str] | None, Query(description="Can be repeated.")] = None
) -> list[str]:
    if plant is None:
        return visible(live.workspace, access)
    return sorted({open_plant(live, access, each) for each in plant})


Chosen = Annotated[list[str], Depends(_chosen)]
"""The plants that a request names, or else all that its reader may see. There may be none."""


def is_whole_fleet(request: Request, access: Access) -> bool:
    """Whether a request is about every plant, so that the fleet's own budget applies."""
    return access.plants is None and not request.query_params.get("plant")


def own_solution(workspace: Workspace, access: Access, solution: str) -> str:
    """The id, unless it is of a contributed solution that the writer may not change."""
    if not changeable(workspace, access).get(solution, True):
        raise HTTPException(403, _("Someone else shared this solution. Your token cannot change it."))
    return solution
