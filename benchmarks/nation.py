"""A nation's fleet: simulated plants with five years of records each, on the database of SK_DSS_DATABASE_URL.

    nation.py make FOLDER [PLANTS]    write the workspace, by default of 25,000 plants, up to four days ago
    nation.py run FOLDER [OPTION...]  do `sk-dss run`, and print its time, its peak memory and the database's size
    nation.py add-day FOLDER          append the next day to every plant's file; there are three such days
    nation.py read FOLDER             measure the fleet's pages, the ranking's endpoint and the mail
    nation.py ranks FOLDER            count how often the true rank lies inside the reported range

A plant takes about 1.4 MB of disk. Needs Linux, and Chromium to read.
"""

import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import httpx
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright
from rank_ranges import against_truth, true_position
from scale import USUAL, memory

import sk_dss
from sk_dss.reports.mail import summary_message, urgent_message
from sk_dss.service.live import Live
from sk_dss.simulation import random_plants, simulate
from sk_dss.workspace.access import EVERYTHING

SPARE_DAYS = 3
EFFLUENT = ["cod_out_mg_l", "bod_out_mg_l", "tss_out_mg_l"]


def simulations(count, end):
    """One plant in 100 breaks its permit, and one in 50 uses more energy of late."""
    for number, plant in enumerate(random_plants(count)):
        troubles = {"breaks_permit": number % 100 == 0, "energy_step": 0.3 * (number % 50 == 1), "step_days": 40}
        yield plant, simulate(plant.model_copy(update=troubles), end, 1826 + SPARE_DAYS)


def make(folder, count=25_000):
    """One plant in 20 reports its effluent."""
    workspace, spare = sk_dss.init(folder), {}
    root, yesterday = workspace.root, workspace.today() - timedelta(1)
    (root / "sk-dss.toml").write_text("tariff_per_kwh = 0.2\n")
    for number, (plant, simulation) in enumerate(simulations(int(count), yesterday)):
        lines = simulation.records[USUAL + EFFLUENT * (number % 20 == 0)].round(2).to_csv().splitlines(keepends=True)
        spare[plant.id] = lines[-SPARE_DAYS:]
        (root / f"data/{plant.id}.csv").write_text("".join(lines[:-SPARE_DAYS]))
        (root / f"plants/{plant.id}.toml").write_text(
            f'name = "Works {number + 1}"\nregion = "Region {number % 40 + 1}"\nsimulated = true\n\n'
            f'[[source]]\npath = "data/{plant.id}.csv"\n'
        )
    (root / "spare-days.json").write_text(json.dumps(spare))


def add_day(folder):
    spare = json.loads((folder / "spare-days.json").read_text())
    if not all(spare.values()):
        sys.exit("there is no day left to add")
    for plant, lines in spare.items():
        with (folder / f"data/{plant}.csv").open("a") as records:
            records.write(lines.pop(0))
    (folder / "spare-days.json").write_text(json.dumps(spare))


def run(folder, *options):
    """The memory is that of the command and its workers together, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "sk_dss", "-C", folder, "run", *options]) as child:
        while child.poll() is None:
            peak = max(peak, memory(child))
            time.sleep(0.5)
    seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"exit code {child.returncode}, {seconds:.0f} s, of CPU {used.ru_utime + used.ru_stime:.0f} s")
    print(f"peak memory {peak / 1e6:.0f} MB, database {database_bytes(folder) / 1e9:.2f} GB")


def database_bytes(folder):
    database = sk_dss.Workspace(folder).database
    if database.path:
        return database.path.stat().st_size
    with database.reading() as connection:
        return connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar()


def ranks(folder):
    workspace, spare = sk_dss.Workspace(folder), json.loads((folder / "spare-days.json").read_text())
    last_line = [*(folder / "data/plant-0001.csv").read_text().splitlines(), *spare["plant-0001"]][-1]
    tables = {window: sk_dss.reported_ranking(workspace, window).set_index("plant") for window in (365, 30)}
    day, true = tables[365]["as_of"].max(), {window: {} for window in tables}
    for plant, simulation in simulations(len(spare), date.fromisoformat(last_line[:10])):
        for window, positions in true.items():
            positions[plant.id] = true_position(simulation.truth, day, window, workspace.rulebook)
    for window, table in tables.items():
        judged = against_truth(table.assign(true_position=pd.Series(true[window])).dropna(subset="rank"))
        print(f"{window} days: the true rank is inside {judged['inside'].mean():.1%} of {len(judged)} ranges,", end=" ")
        print(f"which span {judged['span'].mean():.1%} of the fleet")


def read(folder):
    workspace = sk_dss.Workspace(folder)
    for path in sorted([*folder.glob("reports/*.html"), *folder.glob("reports/lists/*.js")]):
        print(f"{path.relative_to(folder)}: {path.stat().st_size / 1e6:.2f} MB")
    last_name = list(workspace.plants.values())[-1].name
    browse("written", (folder / "reports/index.html").as_uri(), last_name)
    serve(folder, last_name)
    fleet = Live(workspace).fleet(EVERYTHING)
    urgent = [line for line in fleet.attention if line.is_urgent]
    settings = workspace.settings.mail.model_copy(update={"dashboard": "https://sk-dss.example"})
    for message in [summary_message(fleet, settings), *([urgent_message(fleet, urgent, settings)] if urgent else [])]:
        html, text = (message.get_body([style]).get_content() for style in ("html", "plain"))
        print(message["Subject"], f"{len(html.encode()) / 1e3:.0f} kB of HTML, {len(text.splitlines())} lines of text")


def serve(folder, last_name):
    command, start = [sys.executable, "-m", "sk_dss", "-C", folder, "serve", "--port", "0"], time.perf_counter()
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
                client.get("api/v1/ranking?limit=1").raise_for_status()
                client.get("index.html").raise_for_status()
                print(f"the server has read the fleet {time.perf_counter() - start:.0f} s after its start")
                pages = [f"api/v1/ranking?limit=100&offset={offset}" for offset in range(0, 25_000, 250)]
                for paths in (pages, ["index.html"] * 5, ["actions.html"] * 5, ["attention.html"] * 5):
                    times = sorted(client.get(path).raise_for_status().elapsed.total_seconds() * 1e3 for path in paths)
                    print(f"{paths[0]}: median {statistics.median(times):.0f} ms, at most {times[-1]:.0f} ms")
            browse("served", address, last_name)
            print(f"the server takes {memory(server) / 1e6:.0f} MB")
        finally:
            server.terminate()


def browse(kind, address, name):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        start = time.perf_counter()
        page.goto(address, wait_until="commit")
        page.locator("#ranking .more").wait_for(state="attached")
        usable = time.perf_counter()
        page.wait_for_load_state()
        loaded = time.perf_counter()
        page.locator("[data-filters=league]").fill(name)
        page.locator("#ranking .filtered", has_text=name).wait_for()
        print(
            f"{kind} page: usable after {usable - start:.2f} s, with its charts' script after {loaded - start:.2f} s;",
            end=" ",
        )
        print(f"the first search takes {time.perf_counter() - loaded:.2f} s")


if __name__ == "__main__":
    steps = {"make": make, "run": run, "add-day": add_day, "read": read, "ranks": ranks}
    if len(sys.argv) < 3 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](Path(sys.argv[2]).resolve(), *sys.argv[3:])
