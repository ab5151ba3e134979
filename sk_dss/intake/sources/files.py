"""Reading a source that is a file, or the files that match a glob."""

import glob
from functools import partial
from pathlib import Path

from sk_dss.config.sources import FileSource
from sk_dss.findings import SourceUnavailableError
from sk_dss.intake.sources.content import RawParts, Request
from sk_dss.intake.sources.deadline import MissedDeadlineError
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.formats import about

_SHARE_DEPTH = 3  # files are taken to be on one server if their paths begin alike, as with /mnt/scada


def place(source: FileSource) -> str:
    """The path or the glob, as it is written."""
    return source.path


def read(source: FileSource, _name: str, request: Request) -> RawParts:
    """Each file's bytes under its own name, in order of name, without the lock files of spreadsheet programs.

    A network share that hangs does so in any call, so all of them are within the deadline.
    """
    share = str(Path(*(request.root / source.path).parent.parts[:_SHARE_DEPTH]))
    try:
        with request.servers.asking(share, source.timeout_s) as deadline:
            return deadline.run(partial(_read_files, source.path, request.root))
    except MissedDeadlineError as error:
        raise SourceUnavailableError(f"{source.path}: {error}") from None


def _read_files(pattern: str, root: Path) -> RawParts:
    names = [pattern]
    if not (root / pattern).is_file():
        matches = sorted(glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207 (it may be absolute)
        names = [name for name in matches if (root / name).is_file() and not Path(name).name.startswith("~$")]
    if not names:
        raise SourceUnavailableError(f"{pattern}: there is no such file in {root.resolve()}")
    try:
        with about(pattern):
            limits.check(sum((root / name).stat().st_size for name in names), limits.FILE_BYTES, "bytes")
        return [(name, (root / name).read_bytes()) for name in names]
    except OSError as error:  # on Windows, a file that another program has open looks like one that is forbidden
        name = Path(error.filename).name if error.filename and names != [pattern] else pattern
        raise SourceUnavailableError(f"{name}: cannot be read: {error.strerror}") from None
