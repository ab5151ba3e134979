"""How a long calculation lets its caller show progress."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Takes the list of a calculation's steps and yields them in turn, as ``tqdm`` does. ``iter`` shows nothing."""
