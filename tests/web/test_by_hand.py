"""A plant with no file, from its definition to its rank."""

import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from reported import words

import sk_dss
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app


def test_options_for_a_file_are_refused_for_a_plant_without_one(cli, tmp_path):
    cli("-C", tmp_path, "plant", "add", "--by-hand", "--name", "Teich", "--column", "flow_m3=Q", exit_code=2)
    assert not list(tmp_path.glob("plants/*.toml"))


def test_a_plant_is_kept_by_hand_alone(cli, tmp_path):
    cli("-C", tmp_path, "plant", "add", "--by-hand", "--name", "Teich")
    cli("-C", tmp_path, "check")
    cli("-C", tmp_path, "run")
    workspace = sk_dss.Workspace(tmp_path)
    assert "Enter its meter readings" in sk_dss.attention(workspace)["message"].item()
    token = create_token(workspace, "Ann", can_write=True)
    served = TestClient(
        create_app(workspace), base_url="http://localhost", headers={"Authorization": f"Bearer {token}"}
    )
    assert "Save the sheet" in served.post("/sign-in", data={"token": token, "next": "enter/teich.html"}).text

    def counters(days_ago):
        return {"flow_m3": 90_000 - 100 * days_ago, "energy_kwh": 50_000 - 60 * days_ago - days_ago % 3}

    def post(days_ago, values):
        day = workspace.today() - timedelta(days_ago)
        return served.post("/api/v1/plants/teich/entries", json={"day": str(day), "values": values, "counters": True})

    assert post(3000, counters(1)).status_code == 422
    assert post(1, counters(1)).is_success
    cli("-C", tmp_path, "run")
    assert post(0, counters(0)).is_success
    assert sk_dss.export(workspace, "daily")["flow_m3"].tolist() == [100]
    assert re.search(r"records to \d", words((tmp_path / "reports/plants/teich.html").read_text(encoding="utf-8")))

    for days_ago in range(2, 31):  # the book of the last month
        totals = {"flow_m3": 100 + days_ago % 2, "energy_kwh": 60.6 if days_ago % 2 else 60}
        sample = {"cod_in_mg_l": 600} if days_ago % 4 == 0 else {}
        sk_dss.enter(workspace, "teich", workspace.today() - timedelta(days_ago), totals | sample)
    sk_dss.regrade(workspace, "teich")
    by_hand = 365 * 0.6 / (600 / 120)  # kWh/m3 over PE/m3
    assert sk_dss.rank(workspace, window=30)["energy_kwh_per_pe_year"].item() == pytest.approx(by_hand, rel=0.02)
    assert not sk_dss.run(workspace, rebuild=True).failed
    assert served.get("/plants/teich.html", params={"on": workspace.today() - timedelta(5)}).is_success
