"""Pieces of a plant's definition, for hints and findings to quote."""

from collections.abc import Mapping, Sequence

import tomlkit

from sk_dss.findings import Hint


def as_toml(value: object) -> str:
    """A value as it is written in a definition: on one line, and spaced as in the manual."""
    if isinstance(value, Mapping):
        pairs = (f"{tomlkit.key(key).as_string()} = {as_toml(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    return str(tomlkit.item(value).as_string())


def source_hint(key: str, choices: Sequence[object], wording: str = "{write} {line}") -> Hint:
    """The hint to give a key of ``[[source]]`` one of these values, of which the likeliest is the first."""
    first, *others = map(as_toml, choices)
    return Hint("[[source]]", key, first, wording, tuple(others))


def columns_hint(key: str, choices: Sequence[object], wording: str = "{write} {line}") -> Hint:
    """The same for a key of ``[source.columns]``."""
    first, *others = map(as_toml, choices)
    return Hint("[source.columns]", key, first, wording, tuple(others))
