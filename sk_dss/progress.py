"""How a long calculation lets its caller show progress."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[list[Any]], Iterable[Any]]
"""Takes the list of a calculation's steps and yields them in turn, as ``tqdm`` does. ``iter`` shows nothing."""
