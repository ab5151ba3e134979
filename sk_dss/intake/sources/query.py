"""Reading a source that is a query on a database. No message shows a password."""

import re
from functools import partial
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sk_dss.config.sources import QuerySource
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.intake.sources.content import RawParts, Request, digest
from sk_dss.intake.sources.deadline import Deadline
from sk_dss.intake.sources.secrets import read_secret
from sk_dss.intake.sources.statement import prepared
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.formats import about

if TYPE_CHECKING:
    import sqlalchemy as sa

_SHORTEST_SECRET = 4
_SQLITE_STEPS = 100_000  # between two looks at the deadline

# Said before the query, so that it cannot write, and so that the server drops it once we have given up.
_GUARDS = {
    "sqlite": ("PRAGMA query_only = ON",),
    "postgresql": ("SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = '{seconds}s'"),
    "mysql": ("SET SESSION lock_wait_timeout = {seconds}", "START TRANSACTION READ ONLY"),
    "mariadb": ("SET SESSION max_statement_time = {seconds}", "START TRANSACTION READ ONLY"),
    "oracle": ("SET TRANSACTION READ ONLY",),
    "mssql": ("SET NOCOUNT ON",),
}

# An OperationalError is a failure that may pass. These databases raise it for faulty SQL too, so their codes decide.
_PASSING_IN_SQLITE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_INTERRUPT", "SQLITE_IOERR", "SQLITE_CANTOPEN")
_PASSING_IN_MYSQL = {
    1053: "the server is shutting down",
    1205: "waited too long for a lock",
    1213: "deadlock",
    1317: "the query was interrupted",
    1412: "the table was changed meanwhile",
    1927: "the connection was killed",
    1969: "MariaDB's time limit",
    2006: "the server has gone away",
    2013: "the connection was lost",
    3024: "MySQL's time limit",
}
_REFUSED_LOGIN = re.compile(r"password|access denied|login failed", re.IGNORECASE)


def place(source: QuerySource) -> str:
    """A digest of the query and of its database, without the user and the password."""
    database = source.database_env or str(source.database).rpartition("@")[2]
    return f"query {digest(' '.join([database, *source.query.split()]).encode())[:6]}"


def read(source: QuerySource, name: str, request: Request) -> RawParts:
    """The query's rows, with ``:since`` bound, as one part. The transaction is read-only and is never committed."""
    import sqlalchemy as sa

    with about(name):
        statement = sa.text(prepared(source.query))
        if "since" in statement.compile().params:
            statement = statement.bindparams(sa.bindparam("since", request.since, sa.Date))
        url = _url(source, request.root)
        with request.servers.asking(str(url), source.timeout_s) as deadline:
            if url.get_backend_name() == "sqlite" and url.database and not deadline.run(Path(url.database).is_file):
                raise SourceUnavailableError(f"there is no database file {url.database}")
            attempt = partial(_attempt, url, statement, deadline)
            return [(name, deadline.run(partial(deadline.retrying, attempt)))]


def _url(source: QuerySource, root: Path) -> "sa.URL":
    import sqlalchemy as sa

    try:
        url = sa.make_url(source.database or read_secret(str(source.database_env), "database_env"))
        url.get_dialect()
    except (sa.exc.ArgumentError, ValueError):
        raise _malformed_url() from None
    if url.get_backend_name() != "sqlite" or not url.database:
        return url
    return url.set(database=str(root / url.database))


def _malformed_url() -> DataError:
    return DataError("the database's URL is not like postgresql+psycopg://user:password@host/name")


def _engine(url: "sa.URL", deadline: Deadline) -> "sa.Engine":
    import sqlalchemy as sa

    seconds = ceil(deadline.driver_timeout_s())
    timeouts: dict[str, dict[str, Any]] = {
        "pysqlite": {"timeout": deadline.left_s() / 4},  # short enough for the message to say that it is locked
        **{driver: {"connect_timeout": seconds} for driver in ("psycopg", "psycopg2")},
        **{driver: {"connect_timeout": seconds, "read_timeout": seconds} for driver in ("pymysql", "mysqldb")},
    }
    try:
        return sa.create_engine(url, connect_args=timeouts.get(url.get_driver_name(), {}), poolclass=sa.NullPool)
    except ImportError as error:
        advice = "; for MySQL and MariaDB, pip install PyMySQL, and start the URL with mysql+pymysql://"
        raise DataError(f"the database's driver is not installed: {error}{advice if _is_mysql(url) else ''}") from None
    except (sa.exc.ArgumentError, ValueError):
        raise _malformed_url() from None


def _attempt(url: "sa.URL", statement: "sa.TextClause", deadline: Deadline) -> pd.DataFrame:
    import sqlalchemy as sa

    is_connected = False
    try:
        with _engine(url, deadline).connect() as connection:
            is_connected = True
            _guard(connection, deadline)
            return _rows(connection, statement, deadline)
    except sa.exc.SQLAlchemyError as error:
        if _needs_a_log_file(error, url):
            return _read_at_rest(url, statement, deadline)
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        # Trying a wrong password again would only get the account locked.
        may_pass = _may_pass(error, url) if is_connected else not _REFUSED_LOGIN.search(cause)
        failure = SourceUnavailableError if may_pass else DataError
        raise failure(f"the database said: {_without_secrets(cause, url)}") from None


def _needs_a_log_file(error: Exception, url: "sa.URL") -> bool:
    """Whether a SQLite file that no program is using could not be opened, as in WAL mode in a read-only folder."""
    name = getattr(getattr(error, "orig", None), "sqlite_errorname", "")
    if name not in ("SQLITE_READONLY_DIRECTORY", "SQLITE_CANTOPEN") or "immutable" in url.query:
        return False
    path = Path(str(url.database)).resolve()
    return path.is_file() and not any(Path(f"{path}-{ending}").exists() for ending in ("wal", "journal"))


def _read_at_rest(url: "sa.URL", statement: "sa.TextClause", deadline: Deadline) -> pd.DataFrame:
    """Read a SQLite file with no lock, which needs no file beside it. The rows count only if it stayed unchanged."""
    path = Path(str(url.database))
    before = path.stat()
    unlocked = url.set(database=path.as_uri()).update_query_dict({"immutable": "1", "uri": "true"})
    try:
        return _attempt(unlocked, statement, deadline)
    finally:
        after = path.stat()
        if (before.st_mtime_ns, before.st_size) != (after.st_mtime_ns, after.st_size):
            raise SourceUnavailableError("the database was changed while it was being read")


def _guard(connection: "sa.Connection", deadline: Deadline) -> None:
    database = "mariadb" if getattr(connection.dialect, "is_mariadb", False) else connection.dialect.name
    for guard in _GUARDS.get(database, ()):
        connection.exec_driver_sql(guard.format(seconds=ceil(deadline.driver_timeout_s())))
    if connection.dialect.driver == "pysqlite":
        connection.connection.set_progress_handler(lambda: not deadline.left_s(), _SQLITE_STEPS)


def _rows(connection: "sa.Connection", statement: "sa.TextClause", deadline: Deadline) -> pd.DataFrame:
    result = connection.execution_options(stream_results=True).execute(statement)
    names, pieces, count = list(result.keys()), [], 0
    for rows in result.partitions(50_000):
        count += len(rows)
        limits.check_shape(count, len(names))
        deadline.check()
        pieces.append(pd.DataFrame.from_records(rows, columns=names, coerce_float=True))
    return pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame(columns=names)


def _may_pass(error: Exception, url: "sa.URL") -> bool:
    """Whether a query failed for a lock, a time limit or a lost connection, and not for a fault of its own."""
    import sqlalchemy as sa

    if not isinstance(error, sa.exc.DBAPIError) or error.orig is None:
        return False
    if error.connection_invalidated:
        return True
    if url.get_backend_name() == "sqlite":
        return str(getattr(error.orig, "sqlite_errorname", "")).startswith(_PASSING_IN_SQLITE)
    if _is_mysql(url):
        return next(iter(error.orig.args), None) in _PASSING_IN_MYSQL
    return isinstance(error, sa.exc.OperationalError)


def _is_mysql(url: "sa.URL") -> bool:
    return url.get_backend_name() in ("mysql", "mariadb")


def _without_secrets(text: str, url: "sa.URL") -> str:
    """A driver's message, which may quote the password, or options of the address that hold one."""
    options = [value for values in url.normalized_query.values() for value in values]
    parts = [part.rpartition("=")[2] for option in options for part in option.split(";")]
    for secret in sorted(filter(None, [url.password, *parts]), key=len, reverse=True):
        if secret == url.password or len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text
