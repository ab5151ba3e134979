"""Sources on other machines: a web address, or a query on a database. No message shows a password or a token."""

import logging
import os
import re
import time
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sk_dss.config.sources import Source
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.tables import limits

if TYPE_CHECKING:
    import sqlalchemy as sa

ATTEMPTS = 3
FIRST_WAIT_S = 1.0
_SHORTEST_SECRET = 4

_READ_ONLY = {
    "sqlite": ("PRAGMA query_only = ON",),
    "postgresql": ("SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {milliseconds}"),
    "mysql": ("START TRANSACTION READ ONLY",),
    "mariadb": ("START TRANSACTION READ ONLY",),
    "oracle": ("SET TRANSACTION READ ONLY",),
}


def download(source: Source, since: date, today: date) -> bytes:
    """The content at ``source.url``, with ``{since}`` and ``{today}`` filled in. Passing failures are tried again."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

    url = str(source.url).replace("{since}", str(since)).replace("{today}", str(today))
    headers = {"Authorization": f"Bearer {_secret(source.token_env, 'token_env')}"} if source.token_env else {}
    retrying = Retrying(
        retry=retry_if_exception_type(SourceUnavailableError),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_WAIT_S),
        reraise=True,
    )
    return retrying(_get, url, headers, source.timeout_s)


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


def run_query(source: Source, root: Path, since: date) -> pd.DataFrame:
    """The rows of ``source.query``, with ``:since`` bound. The transaction is read-only and is never committed."""
    import sqlalchemy as sa

    query = str(source.query)
    if not re.match(r"(?:\s|--[^\n]*\n|/\*.*?\*/|\()*+(?:select|with)\b", query, re.IGNORECASE | re.DOTALL):
        raise DataError("the query must start with SELECT or WITH")
    statement = sa.text(query)
    if "since" in statement.compile().params:
        statement = statement.bindparams(sa.bindparam("since", since, sa.Date))
    engine = _engine(source, root)
    failure: type[DataError] = SourceUnavailableError
    try:
        with engine.connect() as connection:
            failure = DataError
            for guard in _READ_ONLY.get(engine.dialect.name, ()):
                connection.exec_driver_sql(guard.format(milliseconds=round(source.timeout_s * 1000)))
            result = connection.execution_options(stream_results=True).execute(statement)
            names, pieces, count = list(result.keys()), [], 0
            for rows in result.partitions(50_000):
                count += len(rows)
                limits.check_shape(count, len(names))
                pieces.append(pd.DataFrame.from_records(rows, columns=names, coerce_float=True))
    except sa.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        raise failure(f"the database said: {_without_secrets(cause, engine.url)}") from None
    finally:
        engine.dispose()
    return pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame(columns=names)


def _engine(source: Source, root: Path) -> "sa.Engine":
    import sqlalchemy as sa

    try:
        url = sa.make_url(source.database or _secret(str(source.database_env), "database_env"))
        options: dict[str, Any] = {}
        if url.get_backend_name() == "sqlite" and url.database:
            if not (root / url.database).is_file():
                raise SourceUnavailableError(f"there is no database file {url.database}")
            url, options = url.set(database=str(root / url.database)), {"timeout": source.timeout_s}
        elif url.get_driver_name() in ("psycopg", "psycopg2", "pymysql", "mysqldb"):
            options = {"connect_timeout": max(round(source.timeout_s), 1)}
        return sa.create_engine(url, connect_args=options)
    except ImportError as error:
        raise DataError(f"the database's driver is not installed: {error}") from None
    except (sa.exc.ArgumentError, ValueError):
        raise DataError("the database's URL is not like postgresql+psycopg://user:password@host/name") from None


def _without_secrets(text: str, url: "sa.URL") -> str:
    """A driver's message, which may quote the password, or options of the address that hold one."""
    options = [value for values in url.normalized_query.values() for value in values]
    parts = [part.rpartition("=")[2] for option in options for part in option.split(";")]
    for secret in sorted(filter(None, [url.password, *parts]), key=len, reverse=True):
        if secret == url.password or len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


def _secret(variable: str, key: str) -> str:
    """The message does not quote the variable's name, since the secret itself is often pasted in its place."""
    if not (value := os.environ.get(variable, "").strip()):
        raise DataError(f"the environment variable that {key} names is not set; {key} takes its name, not its value")
    return value
