"""Settling the doubts about a command's files: by questions at a terminal, and otherwise by naming the options."""

import sys
from collections.abc import Callable
from itertools import count
from string import ascii_lowercase
from typing import Any, TypeVar

import click

from sk_dss.cli.common import tell, toml_value
from sk_dss.cli.reading_options import as_option
from sk_dss.findings import DataError, Doubt, Hint, SkDssError

Result = TypeVar("Result")
Scope = Callable[[Doubt], str | None]
"""Gives what goes before the key of a doubt's option, or None if no option can settle it."""

_PLACEHOLDERS = ("HEADER", "UNIT")


def at_terminal() -> bool:
    """Whether a person can see a question and answer it."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def with_options(error: DataError, scope: Scope) -> DataError:
    """The error, with the option that settles each of its doubts."""
    lines = []
    for doubt in error.doubts:
        prefix = scope(doubt)
        lines.append(as_option(doubt.problem, doubt.hint, prefix) if doubt.hint and prefix is not None else str(doubt))
    return type(error)("\n".join(lines))


def settled(attempt: Callable[[dict[str, Any]], Result], keys: dict[str, Any], scope: Scope) -> Result:
    """What ``attempt`` gives with the ``[[source]]`` keys, once the user has added what its doubts ask for.

    If an answer that was typed leads to an error, the same questions are asked again.
    """
    questions: tuple[Doubt, ...] = ()
    answered, was_typed = keys, False
    while True:
        try:
            return attempt(answered)
        except SkDssError as error:
            doubts = error.doubts if isinstance(error, DataError) else ()
            if at_terminal() and doubts and all(scope(doubt) is not None for doubt in doubts):
                keys, questions = answered, doubts
            elif was_typed:
                tell(f"\nThat does not work: {error}")
            elif isinstance(error, DataError):
                raise with_options(error, scope) from None
            else:
                raise
        answered, was_typed = _with_answers(keys, questions, scope)


def _with_answers(keys: dict[str, Any], doubts: tuple[Doubt, ...], scope: Scope) -> tuple[dict[str, Any], bool]:
    """The keys with an answer to each doubt, and whether any answer was typed rather than chosen."""
    keys, was_typed, asked = keys | {"columns": dict(keys.get("columns", {}))}, False, set()
    for doubt in doubts:
        if (hint := doubt.hint) is None or (key := f"{scope(doubt)}{hint.key}") in asked:
            continue
        asked.add(key)
        table = keys if hint.table == "[[source]]" else keys["columns"]
        table[key], is_typed = _ask(doubt, hint)
        was_typed |= is_typed
    return keys, was_typed


def _ask(doubt: Doubt, hint: Hint) -> tuple[Any, bool]:
    """The value for the hint's key, and whether it was typed. There is no default, which would be a guess."""
    texts = (hint.value, *hint.alternatives)
    values = [toml_value(text) for text in texts]
    part = _part_in_question(values)
    # Where an answer may be the position of a column, a choice must not look like one.
    by_letter = any(isinstance(value.get(part) if isinstance(value, dict) else value, int) for value in values)
    offered = [text for text in texts if not any(f'"{word}"' in text for word in _PLACEHOLDERS)]
    choices = dict(zip(ascii_lowercase if by_letter else map(str, count(1)), offered, strict=False))
    tell(f"\n{doubt.problem}")
    for line in doubt.samples:
        tell(f"    {line}")
    for label, text in choices.items():
        tell(f"  {label}) {hint.key} = {text}")
    wanted = f"the {part}" if part else f"a value for {hint.key}"
    question = f"Choose a {'letter' if by_letter else 'number'}, or type {wanted}" if choices else f"Type {wanted}"
    answer = click.prompt(question, err=True).strip()
    if answer in choices:
        return toml_value(choices[answer]), False
    typed = toml_value(answer)
    if part is None or isinstance(typed, dict | list):
        return typed, True
    others = {} if part == "column" else values[0]  # a suggested unit was that of the suggested column
    return others | {part: typed}, True


def _part_in_question(values: list[Any]) -> str | None:
    """Of hints such as ``{ column = "Q", unit = "L/s" }``, the key that a bare answer is for.

    It is the first that is left open or in which they differ, and else the last.
    """
    if not all(isinstance(value, dict) and value for value in values):
        return None
    first = values[0]
    is_open = (
        key for key in first if first[key] in _PLACEHOLDERS or any(each.get(key) != first[key] for each in values)
    )
    return str(next(is_open, list(first)[-1]))
