"""Who spends the CPU time of a run on a Dask cluster: a scheduler and two workers on this machine, with SQLite.

Usage: cluster.py [PLANTS, default 300]. The plants are simulated. Needs Linux.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from subprocess import DEVNULL

import distributed
import psutil
from nation import add_day, make

from sk_dss import Workspace, run
from sk_dss.store import sqlite_url


def start(stack, *arguments):
    options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    process = stack.enter_context(psutil.Popen([sys.executable, "-m", "dask", *arguments, *options], stderr=DEVNULL))
    stack.callback(process.kill)
    return process


def coordinate(root, address):
    """Do a run, and give its CPU seconds. Like the command, it needs a new process to be able to fork its workers."""
    before = time.process_time()
    assert not run(Workspace(root, sqlite_url(root)), cluster=address, workers=2).failed
    return {
        "the coordinating process": time.process_time() - before,
        "its own workers, which rank and write pages": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]),
    }


def seconds(scheduler, workers):
    return {
        "Dask's scheduler": sum(scheduler.cpu_times()[:2]),
        "Dask's workers": sum(sum(worker.cpu_times()[:2]) for worker in workers),
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        root, file = Path(scratch, "fleet"), Path(scratch, "scheduler.json")
        make(root, count)
        scheduler = start(stack, "scheduler", "--port=0", f"--scheduler-file={file}")
        workers = [start(stack, "worker", f"--scheduler-file={file}", "--no-nanny", "--nthreads=1") for _ in range(2)]
        with distributed.Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        for name in ("first run", "next day"):
            before = seconds(scheduler, workers)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                spent = process.submit(coordinate, root, address).result()
            spent |= {part: total - before[part] for part, total in seconds(scheduler, workers).items()}
            print(name)
            for part, own in spent.items():
                print(f"  {own / count * 1e3:6.1f} ms a plant, {own / sum(spent.values()):4.0%}: {part}")
            add_day(root)
