"""Making sure that a command's output takes the place of no data file."""

from collections.abc import Iterable
from contextlib import suppress
from glob import glob
from pathlib import Path

from sk_dss.config.base import read_toml
from sk_dss.findings import ConfigError


def refuse_to_replace(output: Path, inputs: Iterable[Path] = (), root: Path | None = None) -> None:
    """Raise a ConfigError if ``output`` is one of the ``inputs``, or a file that a plant reads.

    The plants are those of the workspace at ``root``, and of any workspace in which the output lies.
    """
    if not output.exists():
        return
    folders = [*([root] if root else []), *output.resolve().parents]
    sources = (file for folder in folders for file in _source_files(folder))
    if any(file.exists() and output.samefile(file) for files in (inputs, sources) for file in files):
        raise ConfigError(f"Writing to {output} would replace the measured values. Choose another name.")


def _source_files(root: Path) -> Iterable[Path]:
    """Definitions are read as plain TOML, so that one with a mistake in it still protects its files."""
    for definition in root.glob("plants/*.toml"):
        with suppress(ConfigError, TypeError, AttributeError):
            for source in read_toml(definition).get("source", ()):
                if pattern := source.get("path"):
                    yield root / pattern
                    yield from (root / name for name in glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
