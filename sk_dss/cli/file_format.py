"""The options that say how to read a file, as one argument of a command."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sk_dss.config.sources import DateOrder


def pass_file_format(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the values of ``table_options`` as its argument ``file_format``."""

    @wraps(command)
    def with_file_format(
        sheet: str | None, decimal: str | None, date_order: "DateOrder | None", encoding: str | None, **others: object
    ) -> None:
        from sk_dss.lab.file_format import FileFormat

        command(file_format=FileFormat(sheet, decimal, date_order, encoding), **others)

    return with_file_format
