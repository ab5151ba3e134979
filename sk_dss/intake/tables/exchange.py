"""Reading an exchange file, which is untrusted."""

from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from sk_dss.config.exchange import FORMAT, MOST_BYTES, VERSION, Exchange
from sk_dss.findings import DataError
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.encoding import as_utf8
from sk_dss.intake.tables.formats import about

_HEAD_BYTES = 4096
_MOST_FAULTS = 5
_LONGEST_KEY = 40


class _Heading(BaseModel):
    """What every version of the file has."""

    version: int = Field(default=VERSION, lt=1000)


def is_exchange_file(path: Path) -> bool:
    """Whether a file says, near its start, that it is an exchange file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 has a zero to a letter


def read_exchange(path: Path) -> Exchange:
    """Read an exchange file, and check its form.

    Parameters
    ----------
    path
        A file that ``sk-dss exchange export`` wrote.

    Returns
    -------
    Exchange
        Its content. Whether the plants' figures are plausible is for ``chain.peers`` to say.

    Raises
    ------
    DataError
        The file is too large, of another kind or version, or has a wrong field.
    """
    with about(str(path)):
        try:
            with path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise DataError(f"cannot be read: {error.strerror}") from None
        limits.check(len(content), MOST_BYTES, "bytes")
        if not is_exchange_file(path):
            raise DataError("is not an exchange file, as `sk-dss exchange export` writes them")
        text = as_utf8(content, None)
        try:
            if (version := _Heading.model_validate_json(text).version) > VERSION:
                raise DataError(f"has version {version} of the exchange format: it needs a newer sk-dss")
            return Exchange.model_validate_json(text)
        except ValidationError as error:
            raise DataError(f"is refused: {faults(error)}") from None


def faults(error: ValidationError) -> str:
    """What is wrong, and where. A key may be the stranger's own, so it is cut short and made plain."""
    found = []
    for fault in error.errors(include_input=False)[:_MOST_FAULTS]:
        parts = (str(part + 1) if isinstance(part, int) else ascii(part[:_LONGEST_KEY])[1:-1] for part in fault["loc"])
        found.append(": ".join(filter(None, [".".join(parts), fault["msg"].removeprefix("Value error, ")])))
    return "; ".join(found)
