import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest
from mishaps import TODAY, die, results, small_fleet, until

from sk_dss.daily.job import run
from sk_dss.findings import ConfigError
from sk_dss.store import sqlite_url
from sk_dss.workers import cluster
from sk_dss.workers.pool import WorkerError, local_pool, workers_worth_starting
from sk_dss.workspace.folder import Workspace

NAMES = tuple("aBcDeFgHi")


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    root = small_fleet(tmp_path_factory.mktemp("alone"), NAMES)
    run(Workspace(root), today=TODAY)
    return results(sqlite_url(root))


@pytest.mark.parametrize("method", ["loky", *["fork"] * (sys.platform == "linux")])
def test_several_workers_give_the_numbers_of_one(alone, tmp_path, monkeypatch, method):
    monkeypatch.setattr("sk_dss.workers.pool.start_method", lambda: method)
    monkeypatch.setattr("sk_dss.workers.pool.LEAST_WORK_S", {method: 0.001})  # or so few plants would get no workers
    assert run(Workspace(small_fleet(tmp_path, NAMES)), workers=2, today=TODAY).exit_code == 0
    assert results(sqlite_url(tmp_path)) == alone


def test_workers_do_a_run_whose_log_is_json(tmp_path):
    """Standard error is then no real file. A process of its own has no other thread, so on Linux it forks."""
    eager = "from sk_dss.workers import pool; pool.LEAST_WORK_S = {'fork': 0.001, 'loky': 0.001}"
    command = [sys.executable, "-c", f"{eager}; from sk_dss.cli import main; main()", "--log-format", "json"]
    ended = subprocess.run([*command, "-C", small_fleet(tmp_path), "run", "--workers", "2"], capture_output=True)
    assert ended.returncode == 0, ended.stderr


def test_few_tasks_are_held_at_once_and_a_killed_worker_is_explained():
    drawn = []
    with local_pool(2) as pool:
        for done, result in enumerate(pool.map(abs, (drawn.append(n) or -n for n in range(100)))):
            assert result == done
            assert len(drawn) - done <= 7
        if sys.platform != "win32":
            with pytest.raises(WorkerError, match="lack of memory"):
                list(pool.map(die, range(20)))


@pytest.fixture
def dask(tmp_path_factory):
    """A scheduler and two workers on loopback, each a process in an empty folder of its own."""
    distributed = pytest.importorskip("distributed")

    def start(*args):
        folder = tmp_path_factory.mktemp("dask")
        command = [sys.executable, "-m", "dask", *args, "--host=127.0.0.1", "--no-dashboard"]
        command.append("--dashboard-address=127.0.0.1:0")
        settings = {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=os.environ | settings))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        file = tmp_path_factory.mktemp("dask") / "scheduler.json"
        scheduler = start("scheduler", "--port=0", f"--scheduler-file={file}")
        options = f"--scheduler-file={file}", "--no-nanny", "--nthreads=1", "--memory-limit=0"
        workers = [start("worker", *options, f"--name={number}") for number in range(2)]
        until(lambda: file.exists() and file.read_text().rstrip().endswith("\n}"))
        address = json.loads(file.read_text())["address"]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        until(lambda: len(client.nthreads()) == 2)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers, client=client)


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed_and_fails_clearly_without_any(
    alone, dask, tmp_path, monkeypatch
):
    def kill_a_busy_worker(plant):
        if all(worker.poll() is None for worker in dask.workers):
            names = dask.client.scheduler_info()["workers"]
            busiest = max(dask.client.processing().items(), key=lambda each: len(each[1]))[0]
            victim = dask.workers[int(names[busiest]["name"])]
            victim.kill()
            victim.wait()

    workspace = Workspace(small_fleet(tmp_path, NAMES))
    assert run(workspace, cluster=dask.address, today=TODAY, progress=kill_a_busy_worker).exit_code == 0
    assert [worker.poll() is None for worker in dask.workers].count(True) == 1
    assert results(sqlite_url(tmp_path)) == alone

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "__version__", "99.0")
        with pytest.raises(ConfigError, match=r"needs sk-dss 99\.0"):
            run(workspace, cluster=dask.address, today=TODAY)

    monkeypatch.setattr(cluster, "PATIENCE_S", 0.1)
    with cluster.cluster_pool(dask.address) as pool:
        for worker in dask.workers:
            worker.kill()
            worker.wait()
        with pytest.raises(WorkerError, match="no worker"):
            list(pool.map(abs, [1]))
        dask.client.close()
        dask.scheduler.kill()
        with pytest.raises(WorkerError, match="was lost"):
            list(pool.map(abs, [1]))


@pytest.mark.parametrize(("most", "work_s", "expected"), [(8, 0, 1), (8, 2, 1), (8, 6, 4), (8, 600, 8), (1, 600, 1)])
def test_a_small_job_gets_no_workers(most, work_s, expected, monkeypatch):
    monkeypatch.setattr("sk_dss.workers.pool.start_method", lambda: "loky")
    assert workers_worth_starting(most, work_s) == expected


def test_each_worker_computes_in_one_thread():
    def threads(_):
        import sklearn.ensemble  # noqa: F401
        import threadpoolctl

        return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

    with local_pool(2) as pool:
        assert list(pool.map(threads, [0])) == [{1}]


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import threading, time\n"
        "threading.Thread(target=time.sleep, args=[60], daemon=True).start()  # so that workers are not forked\n"
        "from sk_dss.workers.pool import local_pool\nwith local_pool(2) as pool: print(list(pool.map(abs, [-1, -2])))\n"
    )
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (ended.stdout, ended.stderr) == ("[1, 2]\n", "")


BUSY_PARENT = """
import itertools, os, signal, sys, threading, time
from sk_dss.workers.pool import local_pool

if sys.argv[1] == "threads":
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with local_pool(2) as pool:
        for worker in pool.map(lambda _: time.sleep(0.05) or os.getpid(), itertools.count()):
            print(worker, flush=True)
except KeyboardInterrupt:
    pass
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("ending", ["killed", "ctrl-c"])
@pytest.mark.parametrize("parent_has", ["threads", "no threads"])
def test_no_worker_outlives_its_parent(ending, parent_has):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT, parent_has], start_new_session=True, **pipes) as parent:
        workers = set()
        while len(workers) < 2:
            workers.add(int(parent.stdout.readline()))
        if ending == "killed":
            parent.kill()
        else:
            os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
            assert (parent.communicate()[1], parent.returncode) == ("", 0)
        until(lambda: all(map(has_ended, workers)))
