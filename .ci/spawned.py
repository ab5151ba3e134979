"""The sk-dss command, with two workers that are spawned as on Windows and macOS, however small the fleet."""

import resource

from sk_dss.cli import main
from sk_dss.workers import pool

if __name__ == "__main__":
    pool.start_method, pool.usable_cores, pool.LEAST_WORK_S["loky"] = lambda: "loky", lambda: 2, 0.001
    if exit_code := main(standalone_mode=False):
        raise SystemExit(exit_code)
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime > 1, "no worker was spawned"
