"""How quickly `sk-dss serve` answers for a large fleet, at rest and while a run is writing.

Usage: python benchmarks/serving.py [PLANTS, default 1000]

One simulated plant with two years of records is assessed, and its stored results are copied to the others, which
spares training a model for each. The run in the second half is `run --rebuild`, which rewrites every plant's days.
The health check, which does next to nothing, shows how much of each time is the machine's and HTTP's.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import httpx
import numpy as np
import sqlalchemy as sa

from sk_dss.daily.job import run
from sk_dss.simulation import SimulatedPlant, simulate
from sk_dss.store import schema, sqlite_url
from sk_dss.workspace.folder import Workspace

END = date(2025, 12, 31)
REQUESTS = 100
COPIED = (schema.plant, schema.source, schema.model, schema.daily, schema.monthly, schema.finding)


def build(root: Path, count: int) -> None:
    definition = 'name = "Simulated"\nsimulated = true\n[[source]]\npath = "records.csv"\n'
    (root / "plants").mkdir()
    (root / "plants" / "p0.toml").write_text(definition)
    plant = SimulatedPlant(id="p0", pe=30_000, kwh_per_pe_year=50)
    simulate(plant, END, 730).records.round(2).to_csv(root / "records.csv")
    workspace = Workspace(root, sqlite_url(root))
    run(workspace)
    with workspace.database.writing() as connection:
        for copy in (f"p{number}" for number in range(1, count)):
            (root / "plants" / f"{copy}.toml").write_text(definition)
            for table in COPIED:
                key = table.c.id if table is schema.plant else table.c.plant
                others = [column for column in table.c if column.name not in ("id", "plant")]
                rows = sa.select(sa.literal(copy), *others).where(key == "p0")
                connection.execute(table.insert().from_select([key, *others], rows))
    run(Workspace(root, sqlite_url(root)))


@contextmanager
def started(root: Path, *arguments: str) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-m", "sk_dss", "-C", str(root), *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "SK_DSS_DATABASE_URL"}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def measure(client: httpx.Client, count: int, state: str) -> None:
    paths = {
        "health check": "/api/v1/health",
        "ranking": "/api/v1/ranking",
        "attention": "/api/v1/attention",
        "actions": "/api/v1/actions",
        "a plant's year": f"/api/v1/plants/p{{}}/daily?from={END - timedelta(364)}",
        "a plant's page": "/plants/p{}.html",
    }
    times: dict[str, list[float]] = {name: [] for name in paths}
    for plant in np.random.default_rng(0).integers(count, size=REQUESTS):
        for name, path in paths.items():
            start = time.perf_counter()
            client.get(path.format(plant)).raise_for_status()
            times[name].append(1000 * (time.perf_counter() - start))
    floor = np.median(times["health check"])
    for name, each in times.items():
        median, slow = np.percentile(each, [50, 95])
        print(f"{state:13} {name:15} median {median:5.1f} ms ({median / floor:4.1f} x health), 95 % {slow:5.1f} ms")


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        build(root, count)
        with started(root, "serve", "--port", "0") as server:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                measure(client, count, "at rest")
                with started(root, "run", "--rebuild") as writer:
                    log = root / "sk-dss.sqlite-wal"
                    before = log.stat().st_mtime
                    while log.stat().st_mtime == before and writer.poll() is None:
                        time.sleep(0.1)
                    measure(client, count, "during a run")
                    if writer.poll() is not None:
                        print("The run ended before the requests did: use more plants.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
