"""Reading a source that is a web address. No message shows more of the address than its host, nor the token."""

import json
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from sk_dss.config.sources import WebSource
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources import paging
from sk_dss.intake.sources.content import RawParts, Request, digest
from sk_dss.intake.sources.deadline import Deadline, ServerBusyError
from sk_dss.intake.sources.secrets import read_secret
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.formats import about

if TYPE_CHECKING:
    import httpx

# OpenSSL's codes for a refused certificate.
_UNKNOWN_AUTHORITY = range(18, 22)
_AGAINST_RFC_5280 = range(80, 94)

MOST_PAGES = 20_000


@dataclass(frozen=True)
class _Page:
    """An answer, its JSON if it is that, and the address of the next page."""

    content: bytes
    document: Any
    next: "httpx.URL | None"


def place(source: WebSource) -> str:
    """The host, and a digest of the rest of the address, any part of which may be a secret."""
    url = urlsplit(source.url)
    return f"{_host(url)} {digest((url.path + url.query).encode())[:6]}"


def read(source: WebSource, name: str, request: Request) -> RawParts:
    """All pages at the address, with ``{since}`` and ``{today}`` filled in. Passing failures are tried again."""
    url = source.url.replace("{since}", str(request.since)).replace("{today}", str(request.today))
    server = urlsplit(url).netloc
    with about(name), _client(source) as client, request.servers.asking(server, source.timeout_s) as deadline:
        pages = deadline.run(partial(_all_pages, client, url, source, deadline))
    if len(pages) == 1:
        return [(name, pages[0].content)]
    if all(page.document is not None for page in pages):
        with about(name):
            return [(name, _as_one_document(pages, source))]
    numbered = [(f"{name}, page {number}", page.content) for number, page in enumerate(pages[1:], 2)]
    return [(name, pages[0].content), *(part for part in numbered if part[1].strip())]


def _host(url: SplitResult) -> str:
    """The host's name. In an address that is malformed, what stands in its place may be a user or a session."""
    host = url.hostname or ""
    return host if re.fullmatch(r"[\w.:-]+", host) and "@" not in url.path + url.query + url.fragment else "web"


def _client(source: WebSource) -> "httpx.Client":
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # below that, it logs each address in full
    trust = httpx.create_ssl_context()
    trust.load_default_certs()  # httpx alone knows only public authorities, and not a utility's own
    token = read_secret(source.token_env, "token_env") if source.token_env else None
    if token and not token.isascii():
        raise DataError("the address or the token is not well formed")
    try:
        return httpx.Client(
            headers={"Authorization": f"Bearer {token}"} if token else {}, follow_redirects=True, verify=trust
        )
    except ImportError:
        raise DataError(
            "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a SOCKS proxy. To use it, run: pip install socksio. Otherwise "
            "unset that variable"
        ) from None
    except (ValueError, httpx.InvalidURL):  # whose text would quote the proxy's password
        raise DataError(
            "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY must be like http://host:port or socks5://host:port, and NO_PROXY "
            "a list of hosts"
        ) from None


def _all_pages(client: "httpx.Client", url: str, source: WebSource, deadline: Deadline) -> list[_Page]:
    import httpx

    with _in_plain_words():
        first = httpx.URL(url)
    pages: list[_Page] = []
    address, seen, size = first, {first}, 0
    while True:
        page = deadline.retrying(partial(_get, client, address, source, deadline))
        pages.append(page)
        size += len(page.content)
        limits.check(size, limits.FILE_BYTES if page.document is None else limits.WORKBOOK_BYTES, "bytes")
        limits.check(len(pages), MOST_PAGES, "pages")
        if page.next is None or (following := _on_same_server(page.next, first)) == address:
            return pages
        if following in seen:
            raise DataError(f"page {len(pages)} leads back to an earlier page, so the pages have no end")
        address = following
        seen.add(address)
        # The source's own address may be redirected anywhere, as downloads often are. A further page may not.
        client.event_hooks = {"request": [lambda request: _on_same_server(request.url, first)]}


def _on_same_server(address: "httpx.URL", first: "httpx.URL") -> "httpx.URL":
    """A further page's address with the ``first`` one's login; a DataError if it would take that login elsewhere."""
    if (address.host, address.port) != (first.host, first.port) or address.scheme not in ("http", "https"):
        raise DataError(
            f"the next page is on another server ({_host(urlsplit(str(address)))}, port {address.port or 'as usual'}), "
            "and is not asked for. If that one is right, put it in url"
        )
    # A server behind a proxy often writes http:// in its links.
    return address.copy_with(scheme="https" if first.scheme == "https" else address.scheme, userinfo=first.userinfo)


def _get(client: "httpx.Client", address: "httpx.URL", source: WebSource, deadline: Deadline) -> _Page:
    deadline.check()
    content = bytearray()
    with _in_plain_words(), client.stream("GET", address, timeout=deadline.driver_timeout_s()) as response:
        if not response.is_success:
            raise _refusal(response)
        limits.check(int(response.headers.get("Content-Length", 0)), limits.FILE_BYTES, "bytes")
        for piece in response.iter_bytes():
            content += piece
            limits.check(len(content), limits.FILE_BYTES, "bytes")
            deadline.check()
        body = bytes(content)
        document = paging.parsed(body, source)
        following = paging.next_address(document, source, response.links.get("next", {}).get("url"))
        return _Page(body, document, response.url.join(following) if following else None)


def _as_one_document(pages: list[_Page], source: WebSource) -> bytes:
    try:
        return json.dumps(paging.joined([page.document for page in pages])).encode(source.encoding or "ascii")
    except RecursionError:
        raise DataError("is JSON that is nested too deeply") from None


def _refusal(response: "httpx.Response") -> DataError:
    import httpx

    answer = f"the server answered {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
    if not (response.is_server_error or response.status_code in (408, 429)):
        return DataError(answer)
    wait_s = _seconds(response.headers.get("Retry-After", ""))
    busy = ServerBusyError(f"{answer}, and asks to wait {wait_s:,.0f} s" if wait_s else answer)
    busy.wait_s = wait_s
    return busy


def _seconds(retry_after: str) -> float:
    """The wait that the header Retry-After asks for, in seconds or until a time; 0 if it cannot be read."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return 0


@contextmanager
def _in_plain_words() -> Iterator[None]:
    """Turn httpx's errors into ours."""
    import httpx

    try:
        yield
    except (httpx.InvalidURL, httpx.LocalProtocolError, httpx.UnsupportedProtocol, UnicodeError):
        raise DataError("the address or the token is not well formed") from None
    except httpx.NetworkError as error:
        if refusal := _certificate_refusal(error):
            raise refusal from None
        raise SourceUnavailableError(f"the server could not be reached: {error}") from None
    except httpx.HTTPError as error:  # its text may quote a redirection's address, or the server's own words
        raise SourceUnavailableError(f"the server gave no proper answer ({type(error).__name__})") from None


def _certificate_refusal(error: BaseException | None) -> DataError | None:
    """The cause and the cure, if an error comes from the server's certificate. Trying again would not help."""
    import ssl

    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if not isinstance(error, ssl.SSLCertVerificationError):
        return None
    cure = "Tell those who run the server"
    if error.verify_code in _UNKNOWN_AUTHORITY:
        cure = "For a private authority, add it to those of the operating system, or name its file in SSL_CERT_FILE"
    elif error.verify_code in _AGAINST_RFC_5280:
        cure = (
            "From version 3.13, Python refuses such certificates. Ask for a new one that follows RFC 5280: an "
            "authority needs keyUsage with keyCertSign, critical basicConstraints and key identifiers. Until then, run "
            "sk-dss under Python 3.12"
        )
    return DataError(f"the server's certificate is refused: {error.verify_message.rstrip('.')}. {cure}")
