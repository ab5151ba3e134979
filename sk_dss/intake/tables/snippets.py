"""Pieces of a plant's definition, for hints and findings to quote."""

from collections.abc import Mapping, Sequence

import tomlkit


def as_toml(value: str | float | Sequence[str]) -> str:
    """A header, a number or a list of headers, as it is written in a definition."""
    return tomlkit.item(value).as_string()


def as_inline_table(keys: Mapping[str, str | float | Sequence[str]]) -> str:
    """Such as ``{ column = "Q", unit = "L/s" }``, spaced as in the manual."""
    pairs = ", ".join(f"{key} = {as_toml(value)}" for key, value in keys.items())
    return f"{{ {pairs} }}"
