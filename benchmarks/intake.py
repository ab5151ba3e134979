"""CPU time of reading, beside pandas.read_csv on the same simulated file, and peak memory.

Usage: python benchmarks/intake.py [YEARS of 1-minute data, default 1] [--european]
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from sk_dss import intake
from sk_dss.config.sources import FileSource

TODAY = date(2025, 1, 1)
DAILY = {"flow_m3": 9000, "energy_kwh": 3000, "cod_in_mg_l": 600, "bod_in_mg_l": 280, "nh4_in_mg_l": 40}
DAILY |= {"air_temp_c": 15, "rain_mm": 2}
TAGS = {"Inflow (m3/h)": 400, "Outflow (m3/h)": 390, "Power (kW)": 130, "Aeration (kW)": 70, "Air flow (m3/h)": 3000}
TAGS |= {"Biogas (m3/h)": 60, "DO (mg/L)": 2, "Water temperature (degC)": 14, "pH": 7, "Conductivity (uS/cm)": 1200}


def simulated(times, levels):
    noise = np.random.default_rng(0).lognormal(0, 0.05, (len(times), len(levels)))
    return pd.DataFrame(noise * list(levels.values()), times.rename("date"), list(levels)).round(3)


def cpu(action, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return np.median(times)


def run(path, known):
    sources = [FileSource(path=path.name)]
    fetched = intake.fetch(sources, path.parent, known, TODAY)
    read = intake.ingest(sources, fetched, known, timezone="Europe/Berlin", today=TODAY)
    return {state.key: state for state in read.states}


def as_one_file(table, folder):
    table.to_csv(folder / "all.csv")


def in_long_format(table, folder):
    table.rename_axis(columns="parameter").stack().rename("value").to_csv(folder / "all.csv")


def as_monthly_files(table, folder):
    for month, rows in table.groupby(table.index.to_period("M")):
        rows.to_csv(folder / f"{month}.csv")


def next_day(years, rows_a_day, levels, save):
    step = pd.Timedelta(days=1) / rows_a_day
    table = simulated(
        pd.date_range(end=pd.Timestamp(TODAY) - step, periods=years * 365 * rows_a_day, freq=step), levels
    )
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "*.csv")
        save(table[:-rows_a_day], path.parent)
        known = run(path, {})
        save(table, path.parent)
        first, later = cpu(lambda: run(path, {}), 5), cpu(lambda: run(path, known), 9)
    what = f"{years} years, {rows_a_day} a day, {save.__name__.replace('_', ' ')}"
    print(f"{what}: at first {1000 * first:.1f} ms, one day new {1000 * later:.1f} ms")


def first_run(path):
    """CPU seconds, peak gigabytes and what is then known, in a process of its own."""
    import resource

    known = {}
    seconds = cpu(lambda: known.update(run(path, {})))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return seconds, peak, known


def minutes(path, years, european):
    style = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"} if european else {}
    for number, year in enumerate(range(2025 - years, 2025)):
        times = pd.date_range(f"{year}-01-01", f"{year}-12-31 23:59", freq="min", tz="Europe/Berlin")
        table = simulated(times.tz_localize(None), TAGS)
        table[: -1440 if year == 2024 else None].to_csv(path, mode="a", header=not number, **style)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        ours, peak, known = pool.submit(first_run, path).result()
    theirs = cpu(lambda: pd.read_csv(path, index_col=0, parse_dates=True, **style))
    size = path.stat().st_size / 1e6
    print(f"{years} years x 10 tags ({size:.0f} MB): {ours:.1f} s, {ours / theirs:.1f} times read_csv; {peak:.2f} GB")
    table[-1440:].to_csv(path, mode="a", header=False, **style)
    print(f"The same with one day new: {cpu(lambda: run(path, known)):.2f} s")


if __name__ == "__main__":
    next_day(5, 1, DAILY, as_one_file)
    next_day(20, 1, DAILY, as_one_file)
    next_day(5, 1, DAILY, in_long_format)
    for layout in (as_one_file, in_long_format, as_monthly_files):
        next_day(5, 24, TAGS, layout)
    with tempfile.TemporaryDirectory() as folder:
        numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
        minutes(Path(folder, "minutes.csv"), numbers[0] if numbers else 1, "--european" in sys.argv)
