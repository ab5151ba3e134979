"""Write a small simulated workspace with the installed release, for the tests of upgrading.

Run it with the Python of that release. It writes ``<version>.zip`` beside itself.
"""

import shutil
import tempfile
import threading
from datetime import date
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sk_dss.jobs.access import create_token
from sk_dss.jobs.entries import enter_result

import sk_dss
from sk_dss.simulation import SimulatedPlant, simulate

END, TODAY = date(2024, 12, 31), date(2025, 1, 1)
COLUMNS = ["flow_m3", "energy_kwh", "cod_in_mg_l", "bod_in_mg_l", "cod_out_mg_l", "bod_out_mg_l"]
TABLES = ("daily", "monthly", "revisions", "applications", "alerts")


def records(name, **truth):
    return simulate(SimulatedPlant(id=name, pe=30_000, kwh_per_pe_year=45, **truth), END, 300).records[COLUMNS].round(1)


def write(root, address):
    sound, mended = records("sound", energy_step=0.3, step_days=40), records("mended")
    definitions = {
        "sound": 'path = "data/sound.csv"',
        "mended": 'path = "data/mended.csv"',
        "remote": f'url = "{address}/data/KEY-SECRET"',
        "locked": f'url = "{address}/x;jsessionid=SESSION-SECRET"\ntoken_env = "TOKEN-SECRET"',
    }
    for name, source in definitions.items():
        (root / "plants" / f"{name}.toml").write_text(f"[[source]]\n{source}\n")
    sound.to_csv(root / "data/sound.csv")
    records("remote").tail(40).rename(columns={"flow_m3": "Flow"}).to_csv(root / "data/KEY-SECRET")
    workspace = sk_dss.Workspace(root)
    for flow in (mended["flow_m3"] / 24, mended["flow_m3"]):
        mended.assign(flow_m3=flow).to_csv(root / "data/mended.csv")
        sk_dss.run(workspace, today=TODAY)
    enter_result(workspace, "sound", date(2024, 12, 30), "cod_out_mg_l", 61.5, "Ann")
    solution = sk_dss.add_solution(workspace, "Throttle tank 2", "Half close its valve.", ["over_aerating"])
    sk_dss.apply_solution(workspace, "sound", solution, "2024-11-20")
    sk_dss.run(workspace, today=TODAY)
    (root / "data/KEY-SECRET").unlink()
    (root / "expected").mkdir()
    (root / "expected/token.txt").write_text(create_token(workspace, "Ann", True, ["sound"]))
    sk_dss.reported_ranking(workspace).to_csv(root / "expected/ranking.csv", index=False)
    for table in TABLES:
        sk_dss.export(workspace, table).to_csv(root / f"expected/{table}.csv", index=False)
    with workspace.database.writing() as connection:
        connection.exec_driver_sql("UPDATE run SET host = 'host'")
    workspace.database.close()
    shutil.rmtree(root / "reports")
    for path in root.glob("sk-dss.sqlite.*"):
        path.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sk_dss.init(folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
            threading.Thread(target=server.serve_forever).start()
            try:
                write(Path(folder), f"http://127.0.0.1:{server.server_port}")
            finally:
                server.shutdown()
        shutil.make_archive(str(Path(__file__).with_name(sk_dss.__version__)), "zip", folder)
