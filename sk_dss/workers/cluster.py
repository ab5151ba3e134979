"""A pool of workers on a Dask cluster. They get each task whole, and need neither the workspace nor the database."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

from sk_dss import __version__
from sk_dss.findings import ConfigError
from sk_dss.workers.pool import Pool, WorkerError, use_one_thread

PATIENCE_S = 60.0
"""How long a cluster may be without any worker; product default."""


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """The workers of the Dask scheduler at ``address``. It gives a lost worker's tasks to the others."""
    try:
        import distributed
    except ImportError:
        raise ConfigError("a cluster needs Dask: install sk-dss with the extra 'dask'") from None
    try:
        client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError) as error:
        raise ConfigError(f"the cluster's address should read like tcp://host:8786: {error}") from None
    except OSError as error:
        raise WorkerError(f"the cluster could not be reached: {error}") from None
    try:
        _require_workers(client)
        for worker, release in client.run(_prepare_worker, on_error="return").items():
            if release != __version__ and not isinstance(release, OSError):  # one that has just died does no harm
                raise ConfigError(f"the worker {worker} needs sk-dss {__version__}, but answered: {release}")
        yield Pool(client.get_executor(pure=False), _require_workers(client), partial(_result, client))
    finally:
        client.close()


def _prepare_worker() -> str:
    use_one_thread()
    return __version__


def _require_workers(client: Any) -> int:
    """The number of the workers' threads, once there is any."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            if threads := sum(client.nthreads().values()):
                return int(threads)
        except (OSError, RuntimeError, AttributeError, CancelledError):  # by how far the client has got in closing
            raise WorkerError("the connection to the cluster was lost") from None
        if time.monotonic() > deadline:
            raise WorkerError(f"the cluster has had no worker for {PATIENCE_S:g} seconds")
        time.sleep(0.2)


def _result(client: Any, future: Future[Any]) -> Any:
    """Dask itself would wait for ever on a cluster that has lost all its workers."""
    while not wait([future], timeout=2).done:
        _require_workers(client)
    try:
        return future.result()
    except CancelledError:
        raise WorkerError("the connection to the cluster was lost") from None
    except Exception as error:
        raise WorkerError(f"the cluster could not do a task: {error}") from error
