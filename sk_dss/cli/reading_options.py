"""The options that say how to read a file, and errors that name the option which would settle them."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING

import click

from sk_dss.cli.common import pairs_option, together
from sk_dss.findings import DataError, Hint

if TYPE_CHECKING:
    from sk_dss.config.sources import DateOrder


@contextmanager
def _hints_as_options(reword: Callable[[str, Hint], str]) -> Iterator[None]:
    """An error's hint is a line of a plant's definition; a command that has none says which option gives it."""
    try:
        yield
    except DataError as error:
        lines = (reword(doubt.problem, doubt.hint) if doubt.hint else doubt.problem for doubt in error.doubts)
        raise type(error)("\n".join(lines)) from None


def as_option(problem: str, hint: Hint, prefix: str = "") -> str:
    """The error, followed by the --source or --column option that gives its hint, for the file in ``prefix``."""
    message = f"{problem} {hint.advice()}"
    if hint.table is None:
        return message
    option = "--source" if hint.table == "[[source]]" else "--column"
    is_plain_word = re.fullmatch(r'"([.,]|[a-zA-Z][\w.]*)"', hint.value)  # which needs no quoting in any shell
    value = hint.value.strip('"') if is_plain_word else hint.value
    return (
        f"{message}\nGive this command such a line as an option: {option} {shlex.quote(f'{prefix}{hint.key}={value}')}"
    )


def _as_flags(problem: str, hint: Hint) -> str:
    """The error, with its hint as an option such as --date-order."""
    flag = {"date_order": "--date-order", "decimal": "--decimal", "encoding": "--encoding"}.get(hint.key)
    hint = replace(hint, table=None)
    return f"{problem} {hint.advice(flag + ' {value}') if flag else hint.advice()}"


source_options = together(
    pairs_option("--column", "columns", "Map a column as in a source: flow_m3=Q, or 'flow_m3={unit=\"MGD\"}'."),
    pairs_option("--source", "source", "Set a key of the source, such as sheet=2 or date_order=dmy."),
    _hints_as_options(as_option),
)
table_options = together(
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="For dates such as 01/02/2024."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, for numbers such as 1,234."),
    click.option("--sheet", help="The workbook's sheet."),
    click.option("--encoding", help="The file's encoding, if it is misread."),
    _hints_as_options(_as_flags),
)
lab_table_options = together(
    table_options,
    pairs_option("--column", "columns", "Say which header holds what, such as site=Punto; can be repeated."),
)


def pass_file_format(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the values of ``table_options`` as its argument ``file_format``."""

    @wraps(command)
    def with_file_format(
        sheet: str | None, decimal: str | None, date_order: "DateOrder | None", encoding: str | None, **others: object
    ) -> None:
        from sk_dss.lab.file_format import FileFormat

        command(file_format=FileFormat(sheet, decimal, date_order, encoding), **others)

    return with_file_format
