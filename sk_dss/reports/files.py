"""Writing files so that a reader, or a crash, never meets half of one."""

import time
from pathlib import Path

from sk_dss.findings import ConfigError

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
"""The media type of a workbook."""

_WAITS_S = (0.1, 0.5, 2)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace ``path`` with ``content`` in one step, making its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        _put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _put_in_place(draft: Path, path: Path) -> None:
    """Windows refuses while any program has the file open, as a virus scanner or a web server does for a moment."""
    for wait_s in _WAITS_S:
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(wait_s)
    draft.replace(path)


def write_html(path: Path, page: str) -> None:
    """Write a page where a user wants it. Its name must end in .html, so that a slip replaces no file of results."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"{path}: a page's name must end in .html")
    write_atomically(path, page.encode())


def write_if_changed(path: Path, content: bytes) -> None:
    """Like ``write_atomically``, but a file that already has this content is left untouched."""
    if not (path.exists() and path.read_bytes() == content):
        write_atomically(path, content)
