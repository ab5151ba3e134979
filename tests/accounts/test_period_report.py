import email
import email.policy
import shutil
import socket
import threading
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from aiosmtpd.controller import Controller
from fastapi.testclient import TestClient
from fleets import add_plant
from reported import FORMULA, OWN, SCRIPT, SECRET, assessed_fleet, words

import sk_dss
from sk_dss.accounts.calendar import parse_period
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.board import headline
from sk_dss.service.attempt import perform
from sk_dss.service.schedule import Scheduler
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app
from sk_dss.workspace.audits import read_audit
from sk_dss.workspace.board import read_board

DAYS = pd.date_range("2021-01-01", "2022-12-31", name="date")
LATER = DAYS.year == 2022


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """2022 has 2,000 PE more, air that is 2 degrees colder, 150 kWh a day less waste, and dearer power."""
    root, rng = tmp_path_factory.mktemp("period"), np.random.default_rng(0)
    pe = 20_000 + 2000 * LATER + np.tile(rng.normal(0, 1500, 365), 2)
    air = 10 - 2 * LATER - 8 * np.cos(2 * np.pi * (DAYS.day_of_year - 30) / 365) + np.tile(rng.normal(0, 2, 365), 2)
    flow = rng.normal(4000, 100, 730)
    energy = 1000 + 0.05 * pe - 20 * air - 150 * LATER + rng.normal(0, 20, 730)
    table = pd.DataFrame(
        {"flow_m3": flow, "energy_kwh": energy, "cod_in_mg_l": 120 * pe / flow, "air_temp_c": air}, DAYS
    )
    tariff = [{"value": 0.2}, {"value": 0.25, "from": date(2022, 1, 1)}]
    add_plant(root, "old", table, tariff_per_kwh=tariff, budget={"2022": {"cost": 150_000}})
    add_plant(
        root, "new", table[LATER][["flow_m3", "energy_kwh"]], tariff_per_kwh=0.1, budget={"2022": {"cost": 70_000}}
    )
    sk_dss.run(sk_dss.Workspace(root))
    return root, table["energy_kwh"]


@pytest.fixture
def workspace(planted, tmp_path):
    return sk_dss.Workspace(shutil.copytree(planted[0], tmp_path / "copy"))


def test_a_change_is_parted_into_its_planted_causes(planted, workspace):
    before, now = planted[1]["2021"].sum(), planted[1]["2022"].sum()
    board = read_board(workspace, parse_period(2022), ["new", "old"], True).board
    assert board.change.kwh == pytest.approx({"load": 36_500, "weather": 14_600, "efficiency": -54_750}, rel=0.05)
    assert sum(board.change.kwh.values()) == pytest.approx(now - before)
    assert board.change.money["price"] == pytest.approx(0.05 * now)
    assert sum(board.change.money.values()) == pytest.approx(0.25 * now - 0.2 * before)
    used, cost = (board.figures["now"][name] for name in ("energy_kwh", "cost"))
    assert (used.now.value, used.change_pct.value) == pytest.approx(
        (2 * now, 100 * (now / before - 1))
    )  # a new plant is no rise
    assert (cost.now.value, cost.budget, cost.status) == (pytest.approx(0.35 * now), 220_000, "missed")


def test_a_change_is_claimed_no_more_firmly_than_the_audit_claims_it(tmp_path):
    """Both plants wander by 10 % and lack a third of their days. One has also become a fifth better."""
    rng = np.random.default_rng(1)
    wandering = 1000 + np.convolve(rng.normal(0, 22, 749), np.ones(20), "valid")
    table = pd.DataFrame({"flow_m3": rng.normal(4000, 100, 730)}, DAYS)
    energy = np.where(rng.random(730) < 1 / 3, np.nan, wandering)
    add_plant(tmp_path, "same", table.assign(energy_kwh=energy), tariff_per_kwh=0.2)
    add_plant(tmp_path, "better", table.assign(energy_kwh=energy * (1 - 0.2 * LATER)), tariff_per_kwh=0.2)
    sk_dss.run(workspace := sk_dss.Workspace(tmp_path))
    board = read_board(workspace, parse_period(2022), ["same"], False).board
    change = board.figures["now"]["energy_kwh"].change_pct
    assert change.low < 100 * (wandering[LATER].sum() / wandering[~LATER].sum() - 1) < change.high < change.low + 5
    audited = read_audit(workspace, "same", 2022, 2021).comparison
    assert board.change.margin_kwh / 365 == pytest.approx((audited.excess.high - audited.excess.value) / audited.days)
    same, better = (words(sk_dss.period_report(workspace, 2022, [key]).page.read_text()) for key in ("same", "better"))
    assert "too uncertain to claim a change" in same
    assert "What moved the cost most" not in same
    for margin, claim in ((1.6, "about as much as a year before"), (0.5, "2.5 % less than a year before")):
        totals = {name: Ranged(kwh, kwh - margin, kwh + margin) for name, kwh in (("before", 100), ("alike", 97.5))}
        used = replace(board.figures["now"]["energy_kwh"], **totals)
        assert claim in headline(replace(board, figures={"now": {"energy_kwh": used}}))
    assert "What moved the cost most: Efficiency" in better


def test_a_large_change_that_is_too_uncertain_to_claim_is_not_called_about_as_much(tmp_path):
    """The use fell by 14 %, but bills from the middle of one month to the next leave a month's total in doubt."""
    sources = [{"path": "data/billed.csv"}, {"path": "data/bills.csv"}]
    flow = np.random.default_rng(0).normal(4000, 100, 730)
    add_plant(tmp_path, "billed", pd.DataFrame({"flow_m3": flow}, DAYS), source=sources)
    starts = pd.date_range("2021-01-01", "2022-12-01", freq="MS") + pd.Timedelta(days=15)
    kwh = (starts[1:] - starts[:-1]).days * np.where(starts[:-1].year == 2022, 860, 1000)
    bills = pd.DataFrame({"from": starts[:-1], "to": starts[1:] - pd.Timedelta(days=1), "energy_kwh": kwh})
    bills.to_csv(tmp_path / "data/bills.csv", index=False)
    sk_dss.run(workspace := sk_dss.Workspace(tmp_path))
    board = read_board(workspace, parse_period("2022-06"), ["billed"], False).board
    assert board.figures["now"]["energy_kwh"].change_pct.value == pytest.approx(-14)
    assert headline(board) == "26 MWh of electricity used"


def test_the_last_year_and_month_need_no_number_and_the_command_says_what_is_lacking(cli, workspace, monkeypatch):
    monkeypatch.setattr(sk_dss.Workspace, "today", lambda self: date(2023, 1, 4))
    issued = cli("-C", workspace.root, "report", "period")
    assert "2022.html" in issued.stdout
    assert "The CO2 of bought electricity is not known at 2 of 2 plants: it needs a grid factor" in issued.stderr
    assert sk_dss.period_report(workspace, "last-month").page.name == "2022-12.html"


def test_a_month_has_its_share_of_the_budget_and_its_year_so_far(planted, workspace):
    energy = planted[1]
    figures = read_board(workspace, parse_period("2022-03"), ["old"], False).board.figures
    assert figures["now"]["cost"].budget == pytest.approx(150_000 * energy["2021-03"].sum() / energy["2021"].sum())
    so_far = figures["to_date"]["energy_kwh"]
    assert so_far.now.value == pytest.approx(energy["2022-01":"2022-03"].sum())
    assert so_far.before.value == pytest.approx(energy["2021-01":"2021-03"].sum())


def test_an_issued_report_is_kept_as_issued(cli, planted, workspace):
    def report(*options, **expected):
        return cli("-C", workspace.root, "report", "period", *options, **expected)

    report(2022)
    folder = workspace.root / "reports" / "periods"
    issued = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert f"Energy cost {0.35 * planted[1]['2022'].sum():,.0f} EUR." in words(issued["2022.html"].decode())
    plants = pd.read_excel(folder / "2022.xlsx", "Plants", engine="openpyxl")
    assert plants["Electricity consumed, kWh"].tolist() == pytest.approx([planted[1]["2022"].sum()] * 2)
    cli("-C", workspace.root, "plant", "set", "new", "tariff_per_kwh=0.25", "--from", "2022-01-01")
    assert "kept as it was" in report(2022).stderr
    assert "2022.edition-2.html" in report(2022, "--reissue").stdout
    assert {name: (folder / name).read_bytes() for name in issued} == issued
    assert f"Energy cost {0.5 * planted[1]['2022'].sum():,.0f} EUR." in words(
        (folder / "2022.edition-2.html").read_text()
    )
    assert "no results for the period, and are in no total: new" in words(
        sk_dss.period_report(workspace, 2021).page.read_text()
    )
    assert "Energiebericht 2022" in sk_dss.period_report(workspace, 2022, ["old"], "de").page.read_text()
    assert "No plant has stored records of 1999. There are records of 2022, 2021." in report(1999, exit_code=1).stderr
    assert "neither a year nor a month" in report("../x", exit_code=2).stderr


def test_a_period_that_has_not_ended_gets_a_draft(workspace, monkeypatch):
    monkeypatch.setattr(sk_dss.Workspace, "today", lambda self: date(2022, 7, 1))
    first, second = (sk_dss.period_report(workspace, 2022) for _ in range(2))
    assert (first.page.name, second.is_new) == ("2022.draft.html", True)
    assert "All figures are up to 30 Jun 2022" in words(first.page.read_text())


def test_the_scheduler_issues_and_mails_the_month_and_the_year_once(workspace, monkeypatch):
    inbox, clock = [], SimpleNamespace(now=None)

    async def take(server, session, envelope):
        inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def tick(*moment):
        clock.now = datetime(*moment, tzinfo=UTC)
        Scheduler(workspace.root, perform, threading.Event(), lambda: clock.now).tick()
        return [message["Subject"] for message in inbox if message["To"] == "board@example.org"]

    monkeypatch.setattr(sk_dss.Workspace, "today", lambda self: clock.now.date())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (workspace.root / "sk-dss.toml").write_text(
        f'[mail]\nhost = "127.0.0.1"\nport = {port}\nsecurity = "none"\nsender = "dss@example.org"\n'
        'report_recipients = ["board@example.org"]\n'
    )
    (workspace.root / "scheduler").mkdir()
    (workspace.root / "scheduler" / "schedule.toml").write_text("run.at = []\nretrain.at = []\nbackup.at = []\n")
    with ExitStack() as stack:
        server = Controller(SimpleNamespace(handle_DATA=take), "127.0.0.1", port)
        server.start()
        stack.callback(server.stop)
        assert tick(2023, 1, 5, 7) == []
        assert tick(2023, 1, 5, 9) == ["SK-DSS: Energy report Dec 2022", "SK-DSS: Energy report 2022"]
        sk_dss.run(sk_dss.Workspace(workspace.root))
        assert len(tick(2023, 1, 6, 9)) == len(tick(2023, 2, 6, 9)) == 2  # January has no records
    attached = {part.get_filename(): part.get_payload(decode=True) for part in inbox[1].iter_attachments()}
    assert attached == {
        name: (workspace.root / "reports" / "periods" / name).read_bytes() for name in ("2022.html", "2022.xlsx")
    }


def test_a_token_s_accounts_hold_its_own_plants_alone(tmp_path):
    workspace = assessed_fleet(tmp_path)
    (tmp_path / "sk-dss.toml").write_text("tariff_per_kwh = 0.2\n[budget.2024]\ncost = 7_654_321\n")
    workspace.reread()
    issued = sk_dss.period_report(workspace, 2024)
    assert SCRIPT not in issued.page.read_text()
    assert FORMULA in pd.read_excel(issued.workbook, "Plants", engine="openpyxl")["name"].tolist()
    everything = TestClient(create_app(workspace), "http://localhost")
    assert {"Hidden", "7,654,321", "2024.html"} <= set(words(everything.get("/accounts.html").text).split())
    assert everything.get("/periods/2024.html").content == issued.page.read_bytes()

    token = create_token(workspace, "own", only=[OWN])
    own = TestClient(create_app(workspace), "http://localhost", headers={"Authorization": f"Bearer {token}"})
    for address in ("/accounts.html", "/api/v1/periods/2024", "/api/v1/directive", "/api/v1/totals?by=region"):
        answer = own.get(address)
        assert answer.status_code == 200
        assert [each for each in ("Hidden", SECRET, "Secret Vale", "654") if each in words(answer.text).split()] == []
    assert own.get("/periods/2024.html").status_code == own.get(f"/accounts.html?plant={SECRET}").status_code == 404
    used = sk_dss.totals(workspace, only=[OWN], first="2024-01-01")["energy_kwh"][0]
    assert own.get("/api/v1/totals?by=fleet&from=2024-01-01").json()[0]["energy_kwh"] == pytest.approx(used)
    figures = own.get("/api/v1/periods/2024").json()["figures"]
    assert (figures[0]["value"], figures[2]["budget"]) == (pytest.approx(used), None)
    assert {step["plants"] for step in own.get("/api/v1/directive/milestones").json()} == {1}
    assert own.get("/accounts.xlsx?period=2024-06").content.startswith(b"PK")
    assert own.get("/accounts.html?period=soon").status_code == 422
