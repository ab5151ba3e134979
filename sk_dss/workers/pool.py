"""Spreading work over processes, with a bounded number of tasks in memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from sk_dss.findings import SkDssError

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS_ON_WINDOWS = 61


class WorkerError(SkDssError):
    """The workers were lost."""


@dataclass(frozen=True)
class Pool:
    """Workers, or with no ``executor`` this process alone. ``wait`` gets a task's result."""

    executor: Executor | None = None
    workers: int = 1
    wait: Callable[[Future[Any]], Any] = Future.result

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """The results in the tasks' order. Tasks are drawn only as workers are about to need them."""
        if self.executor is None:
            yield from map(function, tasks)
            return
        running: deque[Future[R]] = deque()
        try:
            for task in tasks:
                running.append(self.executor.submit(function, task))
                if len(running) > 3 * self.workers:
                    yield self.wait(running.popleft())
            while running:
                yield self.wait(running.popleft())
        except BrokenExecutor:
            raise WorkerError(
                "a worker process was killed, perhaps for lack of memory. Nothing stored is lost: "
                "try again, a run with fewer --workers if need be"
            ) from None


def usable_cores() -> int:
    """The cores that this process may use, which in a container can be far fewer than the machine has."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is no quota, or it reads "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_bytes().split())
        cores = min(cores, -(-quota // period))
    return cores


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    """A pool on this machine. Enter it before opening the database: a forked worker must not inherit connections."""
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    with threadpool_limits(1):
        if workers <= 1:
            yield Pool()
            return
        # Forking spares each worker the imports, but is safe only on Linux, in a process with no other thread.
        forkable = sys.platform == "linux" and len(sys._current_frames()) == 1  # threading knows only its own
        context = multiprocessing.get_context("fork" if forkable else "spawn")
        executor = ProcessPoolExecutor(workers, context, _prepare_worker)
        try:
            if executor.submit(int).exception():  # which starts the workers now
                raise WorkerError('no worker could start: a script must call this under if __name__ == "__main__":')
            yield Pool(executor, workers)
        finally:
            executor.shutdown(cancel_futures=True)


def use_one_thread() -> None:
    """Keep this process's numerical libraries to one thread each, those loaded later too."""
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    threadpool_limits(1)


def _prepare_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive a parent that is killed."""

    def exit_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    use_one_thread()
    threading.Thread(target=exit_with_parent, daemon=True).start()
