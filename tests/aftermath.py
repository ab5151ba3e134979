"""What a workspace holds at one moment, in parts that must each be written whole or not at all."""

import re
import shutil
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from sk_dss.store import schema
from sk_dss.store.database import Database

_INCIDENTAL_COLUMNS = {"run", "updated_run", "entries_key"}  # the last is a digest of times too
_INCIDENTAL_TEXT = re.compile(rb"sk-dss plant page \w+|added = \S+")  # a run's number, and a time


@dataclass(frozen=True)
class Holdings:
    """Digests of the ``stored`` rows by their owner, of the ``files`` by their path, and of the rows of ``backups``.

    ``drafts`` are the hidden files and folders.
    """

    stored: dict[str, dict[str, str]]
    files: dict[str, str]
    backups: list[dict[str, dict[str, str]]]
    drafts: list[str]


def holdings(root, url):
    """SQLite files are read from copies, so that the next command meets them just as the accident left them."""
    files, backups, drafts = {}, [], []
    for path in sorted(root.rglob("*")):
        name = str(path.relative_to(root))
        if re.search(r"(^|[/\\])\.", name):
            drafts.append(name)
        elif path.suffix == ".sqlite" and name != "sk-dss.sqlite":
            backups.append(_stored_in_file(path))
        elif path.is_file() and not name.startswith("sk-dss.sqlite"):
            files[name] = sha256(_INCIDENTAL_TEXT.sub(b"", path.read_bytes())).hexdigest()
    database = Database(url)
    return Holdings(_stored_in_file(database.path) if database.path else _stored(database), files, backups, drafts)


def _stored_in_file(path):
    with TemporaryDirectory() as folder:
        for each in path.parent.glob(f"{path.name}*"):
            shutil.copy(each, folder)
        copy = Database.at(Path(folder, path.name))
        with copy.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA quick_check").all() == [("ok",)], f"{path.name} is damaged"
        return _stored(copy)


def _stored(database):
    """By owner and table. The log of runs is left out, and so is a plant that has no more than its id."""
    rows = defaultdict(lambda: defaultdict(list))
    with closing(database), database.reading() as connection:
        for table in set(sa.inspect(connection).get_table_names()) - {"run"}:
            found = connection.exec_driver_sql(f'SELECT * FROM "{table}"')
            names = list(found.keys())
            kept = [position for position, name in enumerate(names) if not _is_incidental(table, name)]
            for row in found:
                rows[_owner(table, row)][table].append(repr([row[position] for position in kept]))
            rows["tables"][table] = names
    return {
        owner: {table: sha256(repr(sorted(own)).encode()).hexdigest() for table, own in tables.items()}
        for owner, tables in rows.items()
        if tables.keys() != {"plant"}
    }


def _owner(table, row):
    """A plant's ranks, and its gap to the benchmark, are worked out for the whole fleet at once."""
    if table == "ranking" or (table == "action" and row.action == "gap"):
        return "ranking"
    if table == "plant":
        return f"plant {row.id}"
    return f"plant {row.plant}" if "plant" in row._fields else "workspace"


def _is_incidental(table, name):
    """Times and serial numbers differ from one try to the next."""
    column = schema.metadata.tables[table].c.get(name) if table in schema.metadata.tables else None
    if column is None:
        return False
    return (
        name in _INCIDENTAL_COLUMNS
        or isinstance(column.type, schema.Moment)
        or column is column.table.autoincrement_column
    )
