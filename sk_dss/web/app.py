"""The server: the dashboard and the API on one address."""

import logging
import socket
import threading
from collections.abc import Callable, Sequence
from http import HTTPStatus

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from sk_dss import __version__
from sk_dss.findings import ConfigError, Message, SkDssError
from sk_dss.reports.language import _
from sk_dss.reports.sentences import translated
from sk_dss.service.live import Live
from sk_dss.service.tokens import list_tokens
from sk_dss.store.database import DatabaseError
from sk_dss.web import accounts, actions, api, dashboard, forms, languages, monitoring, planning, visits, writing
from sk_dss.web.guards import COOKIE, Gate, is_loopback
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.refusals import AlreadyEnteredError

log = logging.getLogger(__name__)

_FOR_PROGRAMS = ("/api/", "/metrics", "/health")


def create_app(workspace: Workspace, host: str = "127.0.0.1", allowed_hosts: Sequence[str] = ()) -> FastAPI:
    """The application for a server bound to ``host``, which also answers to the names in ``allowed_hosts``.

    Reading needs no token only on loopback, with no other name. On any other address with no name given, every Host
    header is accepted, and every request needs a token.
    """
    local = is_loopback(host) and not allowed_hosts
    if list_tokens(workspace)["revoked"].notna().all() and not local:
        raise ConfigError("serving beyond this machine needs tokens: make one with `sk-dss tokens create NAME`")
    # The pages for browsing OpenAPI load their scripts from the internet, so there are none.
    app = FastAPI(title="SK-DSS", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.state.live, app.state.local = Live(workspace), local
    for module in (api, accounts, actions, planning, writing, monitoring, dashboard, forms, visits, languages):
        app.include_router(module.router)
    for failure in (HTTPException, RequestValidationError, SkDssError):
        app.add_exception_handler(failure, _refuse)
    app.add_middleware(languages.InReadersLanguage, live=app.state.live, for_programs=_FOR_PROGRAMS)
    names = {name.lower() for name in (host, *allowed_hosts)}
    app.add_middleware(Gate, hosts=names if is_loopback(host) or allowed_hosts else None)
    return app


def serve(
    workspace: Workspace, host: str, port: int, allowed_hosts: Sequence[str], announce: Callable[[str], object]
) -> None:
    """Serve until interrupted. ``announce`` is told the address once it is bound; port 0 takes any that is free."""
    app = create_app(workspace, host, allowed_hosts)
    threading.Thread(target=app.state.live.read_ahead, daemon=True).start()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        settings = uvicorn.Config(app, log_level="warning", server_header=False, timeout_graceful_shutdown=10)
        uvicorn.Server(settings).run([listener])


def _reason(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        return 422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    if isinstance(error, DatabaseError):
        log.error("%s", error)  # the server's own trouble, whose details are not for its readers
        return 503, _("The database is not answering; the server's log says why.")
    return 409 if isinstance(error, AlreadyEnteredError) else 422, str(error)


def _refuse(request: Request, error: Exception) -> Response:
    """Say what is wrong: as JSON to a program, and as a page to a person."""
    if request.app.state.live.is_about_a_file(error):
        log.error("%s", error)
        error = ConfigError(Message("settings_withheld"))
    status, reason = _reason(error)
    if request.scope["path"].startswith(_FOR_PROGRAMS):
        return JSONResponse({"detail": reason}, status, getattr(error, "headers", None))
    if status == HTTPStatus.UNAUTHORIZED:
        response = visits.sign_in_page(request, reason, status, visits.address_of(request))
        response.delete_cookie(COOKIE)
        return response
    if isinstance(error, RequestValidationError) or reason == HTTPStatus(status).phrase:  # words for programmers
        reason = _("There is no page at this address.")
    elif isinstance(error, ConfigError):
        reason = translated(error)
    title = _("Nothing was saved") if request.method == "POST" else _("This cannot be shown")
    return visits.message_page(request, title, reason, status)
