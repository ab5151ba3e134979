"""Reading a source that is a web address. No message shows more of the address than its host, nor the token."""

import logging
import re
import time
from urllib.parse import SplitResult, urlsplit

from sk_dss.config.sources import WebSource
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources.content import RawParts, Request, digest
from sk_dss.intake.sources.secrets import read_secret
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.formats import about

ATTEMPTS = 3
FIRST_WAIT_S = 1.0


def place(source: WebSource) -> str:
    """The host, and a digest of the rest of the address, any part of which may be a secret."""
    url = urlsplit(source.url)
    return f"{_host(url)} {digest((url.path + url.query).encode())[:6]}"


def read(source: WebSource, name: str, request: Request) -> RawParts:
    """The content at the address, with ``{since}`` and ``{today}`` filled in. Passing failures are tried again."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

    url = source.url.replace("{since}", str(request.since)).replace("{today}", str(request.today))
    retrying = Retrying(
        retry=retry_if_exception_type(SourceUnavailableError),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_WAIT_S),
        reraise=True,
    )
    with about(name):
        headers = {"Authorization": f"Bearer {read_secret(source.token_env, 'token_env')}"} if source.token_env else {}
        return [(name, retrying(_get, url, headers, source.timeout_s))]


def _host(url: SplitResult) -> str:
    """The host's name. In an address that is malformed, what stands in its place may be a user or a session."""
    host = url.hostname or ""
    return host if re.fullmatch(r"[\w.:-]+", host) and "@" not in url.path + url.query + url.fragment else "web"


def _get(url: str, headers: dict[str, str], timeout_s: float) -> bytes:
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # below that, it logs each address in full
    deadline, content = time.monotonic() + timeout_s, bytearray()
    trust = httpx.create_ssl_context()
    trust.load_default_certs()  # httpx alone knows only public authorities, and not a utility's own
    try:
        with httpx.stream(
            "GET", url, headers=headers, timeout=timeout_s, follow_redirects=True, verify=trust
        ) as response:
            if not response.is_success:
                passing = response.is_server_error or response.status_code in (408, 429)
                answer = (
                    f"the server answered {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
                )
                raise SourceUnavailableError(answer) if passing else DataError(answer)
            limits.check(int(response.headers.get("Content-Length", 0)), limits.FILE_BYTES, "bytes")
            for piece in response.iter_bytes():
                content += piece
                limits.check(len(content), limits.FILE_BYTES, "bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
    except httpx.TimeoutException:
        raise SourceUnavailableError(f"no whole answer came within timeout_s = {timeout_s:g}") from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, httpx.UnsupportedProtocol, UnicodeError):
        raise DataError("the address or the token is not well formed") from None
    except httpx.NetworkError as error:
        raise SourceUnavailableError(f"the server could not be reached: {error}") from None
    except httpx.HTTPError as error:  # its text may quote a redirection's address, or the server's own words
        raise SourceUnavailableError(f"the server gave no proper answer ({type(error).__name__})") from None
    return bytes(content)
