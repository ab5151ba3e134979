"""Reading a source that is a query on a database. No message shows a password."""

import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sk_dss.config.sources import QuerySource
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources.content import RawParts, Request, digest
from sk_dss.intake.sources.secrets import read_secret
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.formats import about

if TYPE_CHECKING:
    import sqlalchemy as sa

_SHORTEST_SECRET = 4

_READ_ONLY = {
    "sqlite": ("PRAGMA query_only = ON",),
    "postgresql": ("SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {milliseconds}"),
    "mysql": ("START TRANSACTION READ ONLY",),
    "mariadb": ("START TRANSACTION READ ONLY",),
    "oracle": ("SET TRANSACTION READ ONLY",),
}


def place(source: QuerySource) -> str:
    """A digest of the query and of its database, without the user and the password."""
    database = source.database_env or str(source.database).rpartition("@")[2]
    return f"query {digest(' '.join([database, *source.query.split()]).encode())[:6]}"


def read(source: QuerySource, name: str, request: Request) -> RawParts:
    """The query's rows, as one part."""
    with about(name):
        return [(name, run_query(source, request.root, request.since))]


def run_query(source: QuerySource, root: Path, since: date) -> pd.DataFrame:
    """The rows of ``source.query``, with ``:since`` bound. The transaction is read-only and is never committed."""
    import sqlalchemy as sa

    query = source.query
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


def _engine(source: QuerySource, root: Path) -> "sa.Engine":
    import sqlalchemy as sa

    try:
        url = sa.make_url(source.database or read_secret(str(source.database_env), "database_env"))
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
