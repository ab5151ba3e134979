"""Spreading work over processes, with a bounded number of tasks in memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from math import ceil
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import loky
from threadpoolctl import threadpool_limits

from sk_dss.findings import SkDssError

T = TypeVar("T")
R = TypeVar("R")

LEAST_WORK_S = {"fork": 0.25, "loky": 1.5}
"""The seconds of work that make one worker worth starting. One that is not forked needs a second for its imports."""

_MOST_WORKERS_ON_WINDOWS = 60
_TASKS_PER_WORKER = 3
_BATCHES_PER_WORKER, _LONGEST_BATCH = 4, 100
_SHORT_BATCHES_PER_WORKER, _ITEMS_AT_WORK, _SHORT_BATCH_S = 12, 40, 0.5
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class WorkerError(SkDssError):
    """The workers were lost."""


@dataclass(frozen=True)
class Pool:
    """Workers, or with no ``executor`` this process alone. ``wait`` gets a task's result."""

    executor: Executor | None = None
    workers: int = 1
    wait: Callable[[Future[Any]], Any] = Future.result

    def batches(self, items: Sequence[T]) -> Iterator[Sequence[T]]:
        """The items in runs that share the cost of a task and of a query. Each worker gets a few."""
        return _in_runs(items, min(ceil(len(items) / self.workers / _BATCHES_PER_WORKER), _LONGEST_BATCH))

    def short_batches(self, items: Sequence[T], item_s: float) -> Iterator[Sequence[T]]:
        """The same for items that take much memory, and about ``item_s`` seconds each.

        Each worker gets many, so that all finish together. With more workers they are shorter, to bound the memory.
        """
        share = min(len(items) // _SHORT_BATCHES_PER_WORKER, _ITEMS_AT_WORK) // self.workers
        return _in_runs(items, min(share, round(_SHORT_BATCH_S / item_s)))

    def map(
        self, function: Callable[[T], R], tasks: Iterable[T], meanwhile: Callable[[], object] = lambda: None
    ) -> Iterator[R]:
        """The results in the tasks' order. Tasks are drawn only as workers are about to need them.

        ``meanwhile`` is called once all tasks are drawn, while the workers do the last of them.
        """
        if self.executor is None:
            yield from map(function, tasks)
            meanwhile()
            return
        running: deque[Future[R]] = deque()
        try:
            for task in tasks:
                running.append(self.executor.submit(function, task))
                if len(running) > _TASKS_PER_WORKER * self.workers:
                    yield self.wait(running.popleft())
            meanwhile()
            while running:
                yield self.wait(running.popleft())
        except BrokenExecutor:
            raise WorkerError(
                "a worker process was killed, perhaps for lack of memory. Nothing stored is lost: "
                "try again, a run with fewer --workers if need be"
            ) from None
        finally:
            for future in running:  # there are some only if the caller has stopped early, as on Ctrl-C
                future.cancel()


def _in_runs(items: Sequence[T], length: int) -> Iterator[Sequence[T]]:
    length = max(length, 1)
    return (items[start : start + length] for start in range(0, len(items), length))


def usable_cores() -> int:
    """The cores that this process may use, which in a container can be far fewer than the machine has."""
    return int(loky.cpu_count())


def workers_worth_starting(most: int, work_s: float) -> int:
    """How many workers, up to ``most``, to use for a job that would take one process about ``work_s`` seconds."""
    return max(1, min(most, int(work_s / LEAST_WORK_S[start_method()])))


def start_method() -> str:
    """Forking spares each worker the imports, but is safe only on Linux, in a process with no other thread."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "loky"


@contextmanager
def local_pool(workers: int, preload: Sequence[str] = ()) -> Iterator[Pool]:
    """A pool on this machine. With one worker, or none, the tasks are done in this process.

    Close the database before entering it: a forked worker must not inherit connections. Workers that are not forked
    import the modules named in ``preload`` while the caller goes on with its own work.
    """
    if sys.platform == "win32":
        workers = min(workers, _MOST_WORKERS_ON_WINDOWS)
    with threadpool_limits(1):
        if workers <= 1:
            yield Pool()
            return
        workers_end, parents_end = multiprocessing.Pipe(duplex=False)
        executor = loky.ProcessPoolExecutor(
            workers,
            context=multiprocessing.get_context(start_method()),
            initializer=_prepare_worker,
            initargs=(workers_end, parents_end, preload),
            env=_ONE_THREAD,
        )
        with workers_end, parents_end, executor:
            executor.submit(os.getpid)  # any first task starts all the workers
            yield Pool(executor, workers)


def use_one_thread() -> None:
    """Keep this process's numerical libraries to one thread each, those loaded later too."""
    os.environ.update(_ONE_THREAD)
    threadpool_limits(1)


def _prepare_worker(pipe_from_parent: Connection, parents_end: Connection, preload: Sequence[str]) -> None:
    parents_end.close()  # so that only the parent holds the pipe open
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends the pool
    threading.Thread(target=_exit_with_parent, args=[pipe_from_parent], daemon=True).start()
    os.environ.setdefault("PYTHONFAULTHANDLER", "0")  # or loky ends a worker whose standard error is no real file
    use_one_thread()
    for module in preload:
        import_module(module)


def _exit_with_parent(pipe_from_parent: Connection) -> None:
    """Nothing is ever sent through the pipe, so the wait ends only when the parent is gone, even if it was killed."""
    with suppress(EOFError, OSError):
        pipe_from_parent.recv_bytes()
    os._exit(1)
