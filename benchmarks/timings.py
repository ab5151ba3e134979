"""Wall time and peak memory of every command, public function and endpoint, on a small and a ten times larger input.

Usage: timings.py [PLANTS in the small fleet, default 10]

All inputs are simulated. The fleets have five years of records; a third of their plants meter their stages too. A
command's figures are those of its largest process, start-up included. A function runs in a fork of this process, and
its memory is what it adds to it. Commands that read no input are timed once.
Needs Linux. `schedule` only starts these commands, and `serving.py` times `serve`.
"""

import multiprocessing
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn.ensemble  # noqa: F401 (so that no function is charged for the import)
from fastapi.testclient import TestClient

import sk_dss
from sk_dss import enose
from sk_dss.simulation import SimulatedPlant, simulate
from sk_dss.web.app import create_app
from sk_dss.workspace.folder import today_in

END = today_in("UTC") - timedelta(1)
APPLIED, SPIKE = END - timedelta(200), END - timedelta(20)
YEAR = END.year - 1
WITHOUT_INPUT = ["--help", "init empty", "rules check", "rules plot", "impute methods", "enose example example.csv"]
WITHOUT_INPUT += ["demo demo"]
COMMANDS = f"""check
run
NEXT DAY
run
plant set --all tariff_per_kwh=0.2
run --rebuild
retrain
rank
rank --as-of each --window 30
export daily --plant p0 --format csv
export daily --format csv
export daily --format json
export daily
export monthly --format csv
export findings
explain p0
status
attention
attention --on {APPLIED}
confirm p0 energy_kwh {SPIKE}
actions
actions set p0 blowers --status planned
stages
what-if p0 --oxygen 1.5
export yearly
forecast
budget set {YEAR} --energy 1e8
budget --year {YEAR}
directive
report period {YEAR}
report audit p0
baseline p2 {YEAR}
exchange export shared.json
deliveries list
deliveries undo {{last_delivery}}
models list
models show p0
models compare p0 1 1
models activate p0 1
backtest p0
solutions add Title --text Text --scenario energy_high
solutions apply title p0 {APPLIED}
solutions list
report pages
report workbook
tokens create writer --write
tokens list
tokens revoke writer
db backup saved.sqlite
db restore saved.sqlite
db upgrade
db copy
plant list
plant rename p1 renamed
plant add long.csv
-C together plant add all.csv
-C together run
-C together exchange import shared.json --name other
-C together rank --peers
-C together exchange list
-C together exchange remove other
assess long.csv --format csv
benchmark yearly.csv --format csv
impute fill long.csv --output filled.csv
impute compare long.csv --method auto --method knn --method kalman --repeats 1
wqi irca samples.csv --format csv
wqi weighted samples.csv --format csv
wqi ccme samples.csv
wqi effluent p0
enose features nose.csv
enose explore nose.csv
enose train nose.csv
enose classify nose.csv
enose recalibrate nose.csv --output recalibrated.model""".splitlines()
FUNCTIONS = {
    "check": lambda workspace: list(sk_dss.check(workspace)),
    "run": sk_dss.run,
    "rank": sk_dss.rank,
    "reported_ranking": sk_dss.reported_ranking,
    "export daily": lambda workspace: sk_dss.export(workspace, "daily"),
    "explain": lambda workspace: sk_dss.explain(workspace, "p0"),
    "attention": sk_dss.attention,
    "actions": sk_dss.actions,
    "what_if": lambda workspace: sk_dss.what_if(workspace, "p0", oxygen_mg_l=1.5),
    "totals": sk_dss.totals,
    "forecast": sk_dss.forecast,
    "directive": sk_dss.directive,
    "audit": lambda workspace: sk_dss.audit(workspace, "p0"),
    "enter": lambda workspace: sk_dss.enter(workspace, "p0", APPLIED, {"cod_in_mg_l": 612}),
    "regrade": lambda workspace: sk_dss.regrade(workspace, "p0"),
    "list_models": sk_dss.list_models,
    "load_model": lambda workspace: sk_dss.load_model(workspace, "p0"),
    "activate_model": lambda workspace: sk_dss.activate_model(workspace, "p0", 1),
    "backtest": lambda workspace: sk_dss.backtest(workspace, "p0"),
    "add_solution": lambda workspace: sk_dss.add_solution(workspace, "Other", "Text", ["energy_high"]),
    "apply_solution": lambda workspace: sk_dss.apply_solution(workspace, "p0", "other", APPLIED),
    "solution_table": sk_dss.solution_table,
    "add_plant": lambda workspace: sk_dss.add_plant(workspace, workspace.root / "long.csv", plant_id="again"),
    "assess": lambda workspace: sk_dss.assess(workspace.root / "long.csv"),
    "benchmark": lambda workspace: sk_dss.benchmark(workspace.root / "yearly.csv"),
}
PAGES = ["/", "/actions.html", "/plants/p0.html", "/enter/p0.html", "/audits/p0.html", "/workbook.xlsx"]
PAGES += ["/attention.html", "/lists/league.js", "/forecast.html", "/accounts.html", f"/accounts.xlsx?period={YEAR}"]
PAGES += [f"/?on={APPLIED}", f"/plants/p0.html?on={SPIKE}", f"/workbook.xlsx?on={APPLIED}"]
PLANT, SOLUTION = "/api/v1/plants/p0", {"title": "Third", "text": "Text", "scenarios": ["energy_high"]}
WRITES = [
    ("POST", f"{PLANT}/lab-results", {"day": str(END), "variable": "cod_in_mg_l", "value": 612}),
    ("DELETE", f"{PLANT}/lab-results/{END}/cod_in_mg_l", None),
    ("POST", f"{PLANT}/entries", {"day": str(END), "values": {"cod_in_mg_l": 612, "bod_out_mg_l": "<3"}}),
    ("DELETE", f"{PLANT}/entries/{END}/bod_out_mg_l", None),
    ("DELETE", f"{PLANT}/confirmations/{SPIKE}/energy_kwh", None),
    ("POST", f"{PLANT}/confirmations", {"variable": "energy_kwh", "day": str(SPIKE)}),
    ("POST", f"{PLANT}/exclusions", {"variable": "energy_kwh", "first": str(SPIKE), "last": str(END), "reason": "Off"}),
    ("DELETE", f"{PLANT}/exclusions/{SPIKE}/energy_kwh", None),
    ("PATCH", f"{PLANT}/actions/blowers", {"status": "done"}),
    ("PATCH", f"/api/v1/budgets/{YEAR}", {"energy_kwh": 9e7}),
    ("POST", "/api/v1/solutions", SOLUTION),
    ("PUT", "/api/v1/solutions/third", SOLUTION),
    ("POST", f"{PLANT}/applications", {"solution": "third", "day": str(APPLIED)}),
    ("DELETE", f"{PLANT}/applications/{APPLIED}/third", None),
    ("DELETE", "/api/v1/solutions/third", None),
]

# A child's peak memory starts at its parent's, so commands are started from a small process.
LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def write_fleet(root, count):
    """Write all but the last day, and return each file's last line. The first plant has a fault and a suspect value."""
    sk_dss.init(root)
    sk_dss.init(root / "together")
    last_lines = {}
    for number, pe in enumerate(np.geomspace(1e3, 5e5, count)):
        stages = ("aeration", "submeters") if number % 3 == 0 else ()
        fault = "blower_inefficient" if number == 0 else None
        plant = SimulatedPlant(id=f"p{number}", pe=pe, kwh_per_pe_year=35 + number % 40, equipment=stages, fault=fault)
        records, path = simulate(plant, END, 1826).records.round(2), root / f"data/p{number}.csv"
        if fault:
            records.loc[str(SPIKE), "energy_kwh"] *= 10
        records[:-1].to_csv(path)
        last_lines[path] = records[-1:].to_csv(header=False)
        (root / f"plants/p{number}.toml").write_text(f'[[source]]\npath = "data/p{number}.csv"')
    return last_lines


def write_files(root, scale):
    """For each step of the scale: 2 years of one plant, 500 yearly rows, 10,000 water samples, 30 e-nose samples.

    The fleet's records are also put together in one file.
    """
    fleet = {path.stem: pd.read_csv(path, index_col=0) for path in sorted(root.glob("data/*.csv"))}
    pd.concat(fleet, names=["plant"]).to_csv(root / "all.csv")
    random = np.random.default_rng(scale)
    plant = SimulatedPlant(id="long", pe=4e4, kwh_per_pe_year=45)
    simulate(plant, END, 730 * scale).records.round(2).to_csv(root / "long.csv")
    yearly = pd.DataFrame(
        random.lognormal([15, 14, 6.3], 0.3, (500 * scale, 3)).round(), columns=["flow_m3", "energy_kwh", "cod_in_mg_l"]
    )
    yearly.rename_axis("plant").to_csv(root / "yearly.csv")
    typical = {"turbidity": 1.5, "pH": 7.4, "free chlorine": 0.8, "nitrates": 6, "phosphates": 0.3, "E. coli": 0.3}
    samples = pd.DataFrame(
        random.lognormal(np.log(list(typical.values())), 0.2, (10_000 * scale, 6)), columns=list(typical)
    )
    samples.round(1).to_csv(root / "samples.csv", index=False)
    enose.simulate_readings(6 * scale, seed=scale).to_csv(root / "nose.csv", index=False)


def time_command(root, line):
    environment = {name: value for name, value in os.environ.items() if name != "SK_DSS_DATABASE_URL"}
    if line == "db copy":
        environment["SK_DSS_DATABASE_URL"] = "sqlite:///copy.sqlite"
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "sk_dss", *shlex.split(line)]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{line}: {done.stderr[-2000:]}")
    return tuple(map(float, done.stdout.split()))


def measured(action):
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    action()
    return time.perf_counter() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def time_function(root, name):
    return measured(lambda: FUNCTIONS[name](sk_dss.Workspace(root, f"sqlite:///{root}/sk-dss.sqlite")))


def time_endpoints(root):
    """Every GET that the API describes and the pages, each on its first call, and the writes."""
    token = subprocess.check_output(
        [sys.executable, "-m", "sk_dss", "-C", root, "tokens", "create", "api", "--write"], text=True
    )
    app = create_app(sk_dss.Workspace(root, f"sqlite:///{root}/sk-dss.sqlite"))
    client = TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {token.strip()}"})
    gets = [path.format(plant="p0", period=YEAR) for path, verbs in app.openapi()["paths"].items() if "get" in verbs]
    requests = [("GET", path, None) for path in [*gets, *PAGES]] + WRITES
    return {
        f"{verb} {path}": measured(lambda v=verb, p=path, b=body: client.request(v, p, json=b).raise_for_status())
        for verb, path, body in requests
    }


def forked(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def time_all(root, count, scale):
    last_lines = write_fleet(root, count * scale)
    write_files(root, scale)
    times = {f"sk-dss {line}": time_command(root, line) for line in WITHOUT_INPUT if scale == 1}
    for line in COMMANDS:
        if line == "NEXT DAY":
            for path, last_line in last_lines.items():
                path.write_text(path.read_text() + last_line)
        else:
            name = f"sk-dss {line}" + (", the next day" if f"sk-dss {line}" in times else "")
            times[name] = time_command(root, line.format(last_delivery=2 * count * scale))
    times |= {f"sk_dss.{name}": forked(time_function, root, name) for name in FUNCTIONS}
    return pd.DataFrame(times | forked(time_endpoints, root), ["s", "MB"]).T


if __name__ == "__main__":
    plants, tables = int(sys.argv[1]) if len(sys.argv) > 1 else 10, {}
    for size, factor in (("small", 1), ("large", 10)):
        with tempfile.TemporaryDirectory() as scratch:
            tables[size] = time_all(Path(scratch), plants, factor)
    table = pd.concat(tables, axis=1)
    table["growth", "times"] = table["large", "s"] / table["small", "s"]
    print(table.round(2).to_string())
