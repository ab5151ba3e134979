"""Which language a reader gets: the one that they chose, else the browser's, else the workspace's."""

import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from sk_dss.config.base import LANGUAGES, Language
from sk_dss.reports.language import in_language
from sk_dss.service.live import Live

router = APIRouter(include_in_schema=False)

_COOKIE = "sk_dss_language"
_YEAR_S = 365 * 86_400
_WISH = re.compile(r"\s*(?P<language>[a-z]+)[\w-]*\s*(;\s*q=(?P<weight>[01](\.\d*)?))?\s*")


def browser_language(accept_language: str) -> str | None:
    """The language of ours that an Accept-Language header weighs most, such as "de" for "it, de-CH;q=0.8"."""
    wishes = filter(None, map(_WISH.fullmatch, accept_language.lower().split(",")))
    weighed = [(wish["language"], float(wish["weight"] or 1)) for wish in wishes]
    offered = [(language, weight) for language, weight in weighed if language in LANGUAGES and weight > 0]
    return max(offered, key=lambda wish: wish[1])[0] if offered else None


@dataclass(frozen=True)
class InReadersLanguage:
    """Answers in the reader's language, except at the paths that start with one of ``for_programs``."""

    app: ASGIApp
    live: Live
    for_programs: tuple[str, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_for_people = scope["type"] == "http" and not scope["path"].startswith(self.for_programs)
        with in_language(await self._language(Request(scope)) if is_for_people else "en"):
            await self.app(scope, receive, send)

    async def _language(self, request: Request) -> str:
        if (chosen := request.cookies.get(_COOKIE, "")) in LANGUAGES:
            return chosen
        if wished := browser_language(request.headers.get("accept-language", "")):
            return wished
        return await run_in_threadpool(lambda: self.live.workspace.settings.language)  # it may read the files again


@router.post("/language")
def choose_language(request: Request, language: Annotated[Language, Form()]) -> Response:
    """Remember the reader's choice, and go back to their page. The gate lets no other site post here."""
    response = RedirectResponse(request.headers.get("referer", "index.html"), 303)
    response.set_cookie(_COOKIE, language, max_age=_YEAR_S, httponly=True, samesite="lax")
    return response
