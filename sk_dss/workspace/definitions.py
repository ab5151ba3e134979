"""Writing and editing the text of a plant's definition. An edit leaves all else as its author wrote it."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from sk_dss import intake
from sk_dss.findings import ConfigError

_FIRST_TABLE = re.compile(r"(?m)(?:^[ \t]*(?:#.*)?\n)*^[ \t]*\[")
_UNDECODED = re.compile("[\\ud800-\\udfff]")  # what Python makes of bytes in an argument that it cannot decode


def with_values(written: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """A definition's content with these keys, such as ``region`` or ``pumps.inlet.head_m``. None removes a key."""
    content = tomllib.loads(tomlkit.dumps(written))
    _assign(content, keys, lambda value: value)
    return content


def with_keys(path: Path, text: str, keys: Mapping[str, Any]) -> str:
    """The text of the definition at ``path``, with the keys of ``with_values``."""
    wanted = with_values(tomllib.loads(text), keys)
    # tomlkit would put a new key between the first table and the comments that lead to it, so it gets the head alone,
    # unless the key is in a table.
    first_table = _FIRST_TABLE.search(text)
    for end in (first_table.start() if first_table else len(text), len(text)):
        with suppress(ValueError, KeyError):  # wrong syntax, or a source that is not in the head
            document = tomlkit.parse(text[:end])
            _assign(document, keys, lambda value: tomlkit.value(inline(value)))
            if tomllib.loads(edited := document.as_string() + text[end:]) == wanted:
                return edited
    raise _by_hand(path, ", ".join(keys))


def with_sources(path: Path, text: str, sources: Sequence[int | str]) -> str:
    """The text with these sources: each is the position of one that it has, from 0, or the text of a new one."""
    written = tomllib.loads(text)
    old = written.get("source", [])
    wanted = [old[each] if isinstance(each, int) else tomllib.loads(each)["source"][0] for each in sources]
    with suppress(ValueError, TypeError):
        if list(sources[: len(old)]) == list(range(len(old))):
            head, added = text, [str(each) for each in sources[len(old) :]]
        else:
            document = tomlkit.parse(text)
            tables = document.pop("source")
            head = document.as_string()
            added = [f"[[source]]\n{tables[each].as_string()}" if isinstance(each, int) else each for each in sources]
        edited = "\n\n".join(part.strip("\n") for part in (head, *added)) + "\n"
        if tomllib.loads(edited) == written | {"source": wanted}:
            return edited
    raise _by_hand(path, "the sources")


def source_text(table: Mapping[str, Any], columns: Sequence[intake.ColumnReading]) -> str:
    """A source as TOML, with comments on what the headers gave, in the form in which to overrule it."""
    declared = table.get("columns", {})
    lines = ["[[source]]"]
    lines += [f"{key} = {inline(value)}" for key, value in table.items() if key != "columns"]
    lines += ["", "[source.columns]", *(f"{key} = {inline(value)}" for key, value in declared.items())]
    if recognised := [each for each in columns if each.variable not in ("", "date", *declared)]:
        lines.append("# Recognised by their headers. To change one, remove its # and edit it.")
    for each in recognised:
        entry = {"column": each.column} | ({"unit": each.unit} if each.unit else {})
        lines.append(f"# {each.variable} = {inline(entry)}")
    if left_out := [each for each in columns if not each.variable]:
        lines.append('# Left out. To use one, give its variable a line here, like nh4_in_mg_l = "HEADER".')
        lines += [f"#   {inline(each.column)}: {' '.join(each.note.split())}" for each in left_out]
    return "\n".join(lines) + "\n"


def assignment(key: str, value: Any) -> str:
    """A key and its value as one line of TOML."""
    return f"{tomlkit.key(key).as_string()} = {inline(value)}"


def inline(value: Any) -> str:
    """A TOML value on one line, spaced as in the manual."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(assignment(key, item) for key, item in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str) and _UNDECODED.search(value):
        raise ConfigError(f"{value!a} has letters that this system's locale cannot read; choose a UTF-8 locale")
    return str(tomlkit.item(value).as_string())


def _assign(document: Any, keys: Mapping[str, Any], as_item: Callable[[Any], Any]) -> None:
    """Set or remove keys in place. A table on the way to a key is made if it is not there."""
    for dotted, value in keys.items():
        *way, key = dotted.split(".")
        table, new = document, value
        if way[:1] == ["source"]:  # as in source.0.columns.flow_m3
            table, way = table["source"][int(way[1])], way[2:]
        while way and isinstance(table.get(way[0]), Mapping):
            table = table[way.pop(0)]
        if value is None:
            if not way:
                table.pop(key, None)
            continue
        while way:
            key, new = way.pop(), {key: new}
        table[key] = as_item(new)


def _by_hand(path: Path, what: str) -> ConfigError:
    return ConfigError(f"{path}: {what} cannot be set without disturbing the rest; edit this file by hand")
