"""The log on standard error: lines of text, or one JSON object to a line."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from datetime import UTC, datetime

from sk_dss.serial import to_json

_FIELDS = ("job", "plant", "code", "updated", "unchanged", "failed", "path")
_LEVELS = {"error": logging.ERROR, "warning": logging.WARNING, "info": logging.INFO}

log = logging.getLogger("sk_dss")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        level, message = record.levelname.lower(), super().format(record)
        if not self.as_json:
            return f"{time} {level}: {message}"
        fields = {"time": time, "level": level, "message": message}
        fields |= {name: getattr(record, name) for name in _FIELDS if hasattr(record, name)}
        return to_json({name: _encodable(value) for name, value in fields.items()}).decode()


def _encodable(value: object) -> object:
    """A count as it is, and anything else as valid Unicode, which the name of a file need not be."""
    return value if isinstance(value, int) else str(value).encode(errors="backslashreplace").decode()


class _Remarks(io.TextIOBase):
    """A stream that logs what is printed to it, at the level that the text starts with."""

    encoding = "utf-8"

    def write(self, text: str) -> int:
        level, _, rest = text.partition(": ")
        if text.strip():
            log.log(_LEVELS.get(level.lower(), logging.INFO), (rest if level.lower() in _LEVELS else text).strip())
        return len(text)


@contextmanager
def logging_to_stderr(as_json: bool) -> Iterator[None]:
    """Log our own progress, and others' warnings. In JSON, whatever else is printed there becomes a record too."""
    handler, level = logging.StreamHandler(sys.stderr), log.level
    handler.setFormatter(_Formatter(as_json))
    logging.root.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with redirect_stderr(_Remarks()) if as_json else nullcontext():
            yield
    finally:
        log.setLevel(level)
        logging.root.removeHandler(handler)
