import io
from datetime import timedelta
from urllib.parse import quote

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from fleets import END, printed
from prometheus_client.parser import text_string_to_metric_families
from reported import FORMULA, OWN, RANKED, RISING, SECRET, TODAY, UNRANKED, words

from sk_dss.daily.job import run
from sk_dss.reports.tables import as_text
from sk_dss.service import live
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app
from sk_dss.workspace.exports import export
from sk_dss.workspace.folder import Workspace


@pytest.fixture
def client(workspace):
    token = create_token(workspace, "Ann", can_write=True)
    return TestClient(create_app(workspace), "http://localhost/api/v1", headers={"Authorization": f"Bearer {token}"})


def csv(response):
    assert response.headers["content-type"].startswith("text/csv")
    return pd.read_csv(io.StringIO(response.text))


@pytest.mark.parametrize("option", [(), ("window", "30"), ("as_of", "2024-09-30"), ("reported", "2025-01-01")])
def test_the_ranking_is_the_commands(client, workspace, cli, option):
    flags = [f"--{option[0].replace('_', '-')}", option[1]] if option else []
    expected = printed(cli("-C", workspace.root, "rank", "--format", "csv", *flags))
    served = csv(client.get("ranking", params=dict([("format", "csv"), option or ("window", 365)])))
    pd.testing.assert_frame_equal(served, expected)


def test_a_name_is_itself_in_json_and_no_formula_in_csv(client):
    assert client.get("ranking").json()[0]["name"] == FORMULA
    assert client.get(f"plants/{OWN}").json()["name"] == FORMULA
    assert f"'{FORMULA}" in csv(client.get("plants?format=csv"))["name"].tolist()


@pytest.mark.parametrize(("table", "limit"), [("daily", 41), ("monthly", 4)])
def test_pages_add_up_to_the_whole_table(client, workspace, table, limit):
    first, last = END - timedelta(45), END - timedelta(1)
    query, rows = f"?from={first}&until={last}&limit={limit}", []
    while query:
        response = client.get(table + query)
        assert 0 < len(response.json()) <= limit
        rows += response.json()
        query = response.links.get("next", {}).get("url")
    expected = export(workspace, table, (), first, last)
    assert int(response.headers["x-total-count"]) == len(expected)
    assert {type(row["model" if table == "daily" else "flow_days"]) for row in rows} <= {int, type(None)}
    assert [row["plant"] for row in rows] == expected["plant"].tolist()
    whole = csv(client.get(f"{table}?from={first}&until={last}&format=csv"))
    pd.testing.assert_frame_equal(whole, pd.read_csv(io.StringIO(as_text(expected, "csv"))))
    assert [row["pe"] or -1 for row in rows] == pytest.approx(expected["pe"].fillna(-1).tolist())


def test_every_documented_reading_answers_for_every_kind_of_plant(client):
    paths = client.get("http://localhost/openapi.json").json()["paths"]
    readings = [path for path, methods in paths.items() if "get" in methods]
    assert {"/api/v1/ranking", "/api/v1/alerts", "/api/v1/solutions", "/api/v1/health", "/metrics"} <= set(readings)
    for path in readings:
        for plant in [*RANKED, *UNRANKED] if "{plant}" in path else [""]:
            response = client.get("http://localhost" + path.format(plant=quote(plant), period=2024))
            no_results = path.endswith(("explanation", "what-if")) and plant in ("miswritten", "unreadable")
            no_results |= path.endswith("audit") and plant in ("miswritten", "unreadable", "unmetered")
            assert response.status_code == (422 if no_results else 200), (path, plant)


def test_an_explanation_leads_to_the_days_score(client):
    (day,) = client.get(f"plants/{OWN}/daily?from=2024-06-03&until=2024-06-03").json()
    explained = client.get(f"plants/{OWN}/explanation?day=2024-06-03").json()
    assert explained["blocks"][0]["score"] == pytest.approx(day["score"])


def test_an_entered_result_counts_at_once_until_it_is_withdrawn(client, workspace):
    def cod():
        (day,) = client.get(f"plants/{OWN}/daily?from={END}").json()
        return day["cod_in_mg_l"], day["cod_in_origin"]

    before = cod()
    for value in (6120, 612):
        result = {"day": str(END), "variable": "cod_in_mg_l", "value": value}
        assert client.post(f"plants/{OWN}/lab-results", json=result).status_code == 201
    assert [(row["value"], row["entered_by"]) for row in client.get("lab-results").json()] == [(612, "Ann")]
    assert cod() == (612, "measured")
    assert client.delete(f"plants/{OWN}/lab-results/{END}/cod_in_mg_l").status_code == 204
    assert cod() == (pytest.approx(before[0]), before[1])


def test_a_wrong_result_is_refused_with_its_cause(client):
    for change, said in (
        ({"day": "2999-01-01"}, "in the future"),
        ({"day": "2004-01-01"}, "records start on"),
        ({"day": "yesterday"}, "day:"),
        ({"variable": "cod"}, "unknown variable"),
        ({"value": 0}, "must be above 0"),
        ({"value": 1e9}, "at most 100,000"),
        ({"value": "NaN"}, "value:"),
    ):
        result = {"day": str(END), "variable": "cod_in_mg_l", "value": 500} | change
        response = client.post(f"plants/{OWN}/lab-results", json=result)
        assert response.status_code == 422
        assert said in response.json()["detail"]
    assert client.get("lab-results").json() == []


def test_a_program_enters_a_sheet_and_replaces_a_value_only_if_it_says_so(client):
    path, sheet = f"plants/{OWN}/entries", {"day": str(END), "values": {"cod_out_mg_l": 1.125, "bod_out_mg_l": "<3"}}
    assert [client.post(path, json=sheet).status_code for _ in range(2)] == [204, 204]
    for values, status in (({"tss_out_mg_l": 8, "cod_out_mg_l": 60}, 409), ({"tss_out_mg_l": "1,250"}, 422), ({}, 422)):
        assert client.post(path, json=sheet | {"values": values}).status_code == status
    assert [(row["value"], row["counts"]) for row in client.get("entries").json()] == [(1.125, True), (3, True)]
    client.post(path, json=sheet | {"values": {"cod_out_mg_l": 60}, "replace": True})
    client.delete(f"{path}/{END}/bod_out_mg_l")
    (day,) = client.get(f"plants/{OWN}/daily?from={END}").json()
    assert (day["cod_out_mg_l"], day["bod_out_mg_l"]) == (60, None)


def test_a_program_takes_back_an_exclusion_an_application_and_a_solution(client):
    def energy():
        return client.get(f"plants/{OWN}/daily?from={END}").json()[0]["energy_kwh"]

    before, period = energy(), {"variable": "energy_kwh", "first": "2024-12-30", "last": str(END), "reason": "Test"}
    client.post(f"plants/{OWN}/exclusions", json=period)
    assert (energy(), client.get("exclusions").json()[0]["excluded_by"]) == (None, "Ann")
    client.delete(f"plants/{OWN}/exclusions/2024-12-30/energy_kwh")
    assert energy() == before > 0

    solution = {"title": "Mend the valev", "text": "It stuck open.", "scenarios": ["energy_rise"]}
    key = client.post("solutions", json=solution).json()["id"]
    client.put(f"solutions/{key}", json=solution | {"title": "Mend the valve"})
    assert {row["id"]: row["title"] for row in client.get("solutions").json()}[key] == "Mend the valve"
    client.post(f"plants/{OWN}/applications", json={"solution": key, "day": "2024-10-01"})
    paths = (f"solutions/{key}", f"plants/{OWN}/applications/2024-10-01/{key}", f"solutions/{key}")
    assert [client.delete(path).status_code for path in paths] == [422, 204, 204]


def test_an_acknowledged_alert_stays_open_but_leaves_the_attention_list(client):
    (alert,) = (each for each in client.get("alerts").json() if each["closed"] is None)
    assert "2024-11-01" < alert["opened"] < "2024-11-20"  # the rise was planted on 2 November
    assert "Energy rise" in client.get("http://localhost/").text
    assert client.post(f"plants/{quote(RISING)}/alerts/{alert['opened']}/acknowledgement").status_code == 204
    assert "Energy rise" not in client.get("http://localhost/").text
    assert client.get("alerts", params={"plant": RISING}).json()[-1]["acknowledged"].endswith("Z")
    assert "Acknowledged by Ann" in client.get(f"http://localhost/plants/{quote(RISING)}.html").text


def test_the_written_page_follows_each_decision_at_once(client, workspace):
    plant, written = f"plants/{quote(RISING)}", workspace.root / "reports" / "plants" / f"{RISING}.html"
    (alert,) = (each for each in client.get("alerts").json() if each["closed"] is None)
    action = client.get("actions", params={"plant": RISING}).json()[0]["action"]
    assert client.patch(f"{plant}/actions/{action}", json={"status": "planned", "owner": "Berta"}).is_success
    assert "Berta" in written.read_text(encoding="utf-8")
    assert client.post(f"{plant}/alerts/{alert['opened']}/acknowledgement").is_success
    assert "Acknowledged by Ann" in written.read_text(encoding="utf-8")


def test_a_period_without_records_names_only_years_that_can_be_reported(workspace):
    path = workspace.root / "plants" / f"{OWN}.toml"
    path.write_text('colour = "blue"\n' + path.read_text(encoding="utf-8"), encoding="utf-8")
    client = TestClient(create_app(Workspace(workspace.root)), "http://localhost/api/v1")
    assert client.get("periods/2024", params={"plant": OWN}).json() == {
        "detail": "No plant has stored records of 2024."
    }
    assert "There are records of 2024" in client.get("periods/1999").json()["detail"]


def test_a_shared_solution_reaches_the_plants_in_its_scenario(client):
    solution = {"title": "Mend the <b>valve</b>", "text": "It stuck open.", "scenarios": ["energy_rise"]}
    key = client.post("solutions", json=solution).json()["id"]
    assert solution["title"] in words(client.get(f"http://localhost/plants/{quote(RISING)}.html").text)
    saving = client.post(f"plants/{SECRET}/applications", json={"solution": key, "day": "2024-12-20"})
    assert "too early" in saving.json()["message"]
    assert {row["id"]: row["applied"] for row in client.get("solutions?scenario=energy_rise").json()}[key] == 1


def test_pages_show_a_past_day_as_it_was(client):
    page = f"http://localhost/plants/{quote(RISING)}.html"
    assert "Energy rise" in client.get(page, params={"on": END}).text
    assert "Energy rise" not in client.get(page, params={"on": "2024-09-30"}).text
    assert "year to 30 Sep 2024" in client.get("http://localhost/?on=2024-09-30").text
    for day in ("1900-01-01", "2023-08-20", "2025-06-01", "2999-01-01"):
        for path in ("", "plants/billed.html", "plants/unsampled.html", "plants/miswritten.html"):
            assert client.get(f"http://localhost/{path}?on={day}").status_code == 200


def test_the_server_follows_runs_and_edits(client, workspace, monkeypatch):
    monkeypatch.setattr(live, "_RECHECK_S", 0)
    assert client.get("ranking").json()[0]["plant"] == OWN
    (workspace.root / "plants" / f"{OWN}.toml").unlink()
    assert client.get(f"plants/{OWN}").status_code == 404
    run(Workspace(workspace.root), today=TODAY)
    assert client.get("ranking").json()[0]["plant"] == SECRET
    (workspace.root / "sk-dss.toml").write_text("a slip")
    assert client.get("ranking").status_code == 200


def test_metrics_are_in_prometheus_format(client):
    families = text_string_to_metric_families(client.get("http://localhost/metrics").text)
    values = {(each.name, each.labels.get("plant")): each.value for family in families for each in family.samples}
    assert values["sk_dss_plant_rank", OWN] == 1
    assert values["sk_dss_plant_open_alerts", RISING] == 1
    assert values["sk_dss_plant_failed", "unreadable"] == 1
    assert values["sk_dss_last_run_timestamp_seconds", None] > 0


def test_either_database_is_served_before_its_first_run_and_after(workspace, database_url):
    fresh = Workspace(workspace.root, database_url)
    client = TestClient(create_app(fresh), "http://localhost")
    assert client.get("/api/v1/ranking").json() == client.get("/api/v1/daily").json() == []
    for path in ("/", f"/plants/{OWN}.html", "/workbook.xlsx", "/metrics", "/api/v1/plants"):
        assert client.get(path).status_code == 200
    run(fresh, [OWN], today=TODAY)
    headers = {"Authorization": f"Bearer {create_token(fresh, 'Ann', True, [OWN])}"}
    result = {"day": str(END), "variable": "cod_in_mg_l", "value": 500}
    assert client.post(f"/api/v1/plants/{OWN}/lab-results", json=result, headers=headers).status_code == 201
    period = {"variable": "energy_kwh", "first": str(END), "last": str(END), "reason": "Test"}
    assert client.post(f"/api/v1/plants/{OWN}/exclusions", json=period, headers=headers).status_code == 204
    (day,) = client.get(f"/api/v1/daily?from={END}", headers=headers).json()
    assert (day["cod_in_mg_l"], day["energy_kwh"]) == (500, None)
    assert "Rank 1 of 1" in words(client.get(f"/plants/{OWN}.html", headers=headers).text)
    assert client.get("/metrics", headers=headers).status_code == 200
    assert client.get("/metrics").status_code == 401
    fresh.database.close()


def test_a_day_before_the_first_run_has_the_faults_that_had_begun_and_no_all_clear(client):
    page = f"http://localhost/plants/{quote(RISING)}.html"
    during, past = (client.get(page, params={"on": day}).text for day in ("2024-12-01", "2024-10-01"))
    assert "Energy use has risen" in during
    assert "No action was on record on that day." in past
