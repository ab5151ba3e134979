"""A query as its author wrote it for their own database tool, made ready for SQLAlchemy."""

import re

from sk_dss.findings import DataError

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_FLAGS = re.IGNORECASE | re.DOTALL
# The habits of SQL Server's users: a semicolon before WITH, and a setting that the connection makes anyway.
_PRELUDE = re.compile(rf"(?:\s|;|{_COMMENT}|set\s+nocount\s+on\b)*+", _FLAGS)
_READS = re.compile(rf"(?:\s|\(|{_COMMENT})*+(?:select|with)\b", _FLAGS)
_COLONS = re.compile(
    rf"""(?P<since>':since'|(?<![:\w\\]):since\b)(?P<cast>::)?|'[^']*'|"[^"]*"|{_COMMENT}|\\?:""", re.DOTALL
)


def prepared(query: str) -> str:
    """The text for ``sqlalchemy.text``, in which ``:since`` is the only parameter and other colons are text."""
    query = _PRELUDE.sub("", query, count=1).rstrip().rstrip(";")
    if not _READS.match(query):
        raise DataError("the query must start with SELECT or WITH")
    return _COLONS.sub(_with_plain_colons, query)


def _with_plain_colons(match: re.Match[str]) -> str:
    if match["since"]:
        return r"(:since)\:\:" if match["cast"] else ":since"
    return re.sub(r"\\?:", r"\\:", match[0])
