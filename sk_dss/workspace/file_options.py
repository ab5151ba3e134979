"""Sharing a command's ``[[source]]`` keys among its files, and telling which file a doubt is about.

A key such as ``lab.csv:date_order`` is for that file alone, and outranks the same key without a file.
"""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from sk_dss import intake
from sk_dss.config.base import unknown
from sk_dss.config.sources import parse_source
from sk_dss.findings import ConfigError, Doubt, SkDssError

Tables: TypeAlias = Mapping[str, Path | pd.DataFrame]
"""Files or frames, by the names that messages give them."""

Keys: TypeAlias = dict[str, Any]


def keys_by_table(tables: Tables, keys: Mapping[str, Any], *, of_one_plant: bool) -> dict[str, Keys]:
    """Each table's keys. Among the tables ``of_one_plant``, a column's entry goes to those that have the column."""
    columns = keys.get("columns", {})
    if not isinstance(columns, Mapping):
        raise ConfigError('columns must be a table, such as {flow_m3 = "Q"}')
    general, own = _parted({key: value for key, value in keys.items() if key != "columns"}, tables)
    general_columns, own_columns = _parted(columns, tables)
    common = parse_source(general | {"columns": general_columns})
    entries = dict.fromkeys(tables, general_columns)
    if of_one_plant and len(tables) > 1 and general_columns:
        held = {name: _held(tables[name], general | own[name] | {"columns": general_columns}) for name in tables}
        nowhere = general_columns.keys() - set().union(*held.values())  # left in, so that reading says what is wrong
        if unplaced := sorted(key for key in nowhere if not common.entry(key).column):
            example = f"{Path(list(tables)[-1]).name}:{unplaced[0]}"
            raise ConfigError(f"no header means {unplaced[0]}; say which file it is for, as in {example}")
        entries = {
            name: {key: entry for key, entry in general_columns.items() if key in held[name] | nowhere}
            for name in tables
        }
    merged = {name: general | own[name] | {"columns": entries[name] | own_columns[name]} for name in tables}
    return {name: {key: value for key, value in each.items() if value != {}} for name, each in merged.items()}


def scope_of(doubt: Doubt, tables: Tables, has_other_sources: bool = False) -> str | None:
    """What to put before the key of a doubt's hint: a file's name and a colon, or nothing if it is for all ``tables``.

    It is None if no key can settle the doubt: it has no hint, or it is about one of the plant's other sources.
    """
    if doubt.hint is None or doubt.hint.table is None:
        return None
    for name in tables:
        if doubt.problem.startswith((f"{name}: ", f"{name}, sheet ")):
            short = Path(name).name
            return "" if len(tables) == 1 else f"{short if _called(short, tables) == [name] else name}:"
    if not has_other_sources:
        return ""
    entry = tomllib.loads(f"{doubt.hint.key} = {doubt.hint.value}")
    is_ours = doubt.hint.table == "[source.columns]" and any(
        _held(each, {"columns": entry}) for each in tables.values()
    )
    return "" if is_ours else None


def _parted(keys: Mapping[str, Any], tables: Tables) -> tuple[Keys, dict[str, Keys]]:
    """The keys that are for all tables, and each table's own."""
    general: Keys = {}
    own: dict[str, Keys] = {name: {} for name in tables}
    for written, value in keys.items():
        file, _, key = written.rpartition(":")
        if not file:
            general[key] = value
        elif not (names := _called(file, tables)):
            raise ConfigError(f"{written}: {unknown('file', file, [Path(name).name for name in tables])}")
        else:
            for name in names:
                own[name][key.strip()] = value
    return general, own


def _called(file: str, tables: Tables) -> list[str]:
    """The tables whose path ends in ``file``."""
    parts = Path(file).parts
    return [name for name in tables if Path(name).parts[-len(parts) :] == parts]


def _held(table: Path | pd.DataFrame, keys: Keys) -> set[str]:
    """The entries under ``columns`` that the table has the columns for; none if it cannot be read."""
    with suppress(SkDssError):  # reading it will say so
        return intake.columns_in(table, parse_source(keys))
    return set()
