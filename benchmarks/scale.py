"""How a run's time and memory grow with the fleet, and a day's work with the length of the history.

Usage: scale.py [PLANTS, default 1000]. The plants are simulated. A next day is the median of five. Needs Linux.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import psutil

import sk_dss
from sk_dss.simulation import random_plants, simulate

USUAL = ["flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l", "air_temp_c", "rain_mm"]


NEXT_DAYS = 5


def write_plants(root, count, years):
    """Returns each file's last lines, which are yet to be added."""
    spare = {}
    for plant in random_plants(count, 0):
        records = simulate(plant, date(2025, 12, 20), 365 * years).records
        lines, path = records[USUAL].round(2).to_csv().splitlines(keepends=True), root / f"data/{plant.id}.csv"
        path.write_text("".join(lines[:-NEXT_DAYS]))
        (root / f"plants/{plant.id}.toml").write_text(f'[[source]]\npath = "data/{plant.id}.csv"')
        spare[path] = lines[-NEXT_DAYS:]
    return spare


def next_day(root, spare):
    for path, lines in spare.items():
        with path.open("a") as records:
            records.write(lines.pop(0))
    return run(root)


def run(root):
    """Seconds, and the peak MB of the command and its workers together, with shared pages counted once."""
    environment = {name: value for name, value in os.environ.items() if name != "SK_DSS_DATABASE_URL"}
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "sk_dss", "-C", root, "run"]
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while True:
            try:
                if child.wait(0.25):
                    sys.exit("the run failed")
                return time.perf_counter() - start, peak / 2**20
            except psutil.TimeoutExpired:
                peak = max(peak, memory(child))


def memory(process):
    try:
        return sum(each.memory_full_info().pss for each in [process, *process.children()])
    except psutil.NoSuchProcess:
        return 0


if __name__ == "__main__":
    most, baseline = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, {}
    for count, years in ((most // 10, 5), (most, 5), (most // 10, 20)):
        with tempfile.TemporaryDirectory() as scratch:
            root = sk_dss.init(Path(scratch)).root
            spare = write_plants(root, count, years)
            first, later = run(root), statistics.median(next_day(root, spare) for _ in range(NEXT_DAYS))
            for name, (seconds, megabytes) in (("first run", first), ("next day", later)):
                ratio = seconds / baseline.setdefault(name, seconds)
                print(
                    f"{count:5} plants, {years:2} y, {name:9}: {seconds:6.1f} s ({ratio:5.2f} x), {megabytes:4.0f} MB"
                )
