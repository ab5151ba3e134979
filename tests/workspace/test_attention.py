"""One list behind the command, the pages, status, the metrics and the API."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from fleets import add_plant, printed
from reported import words
from steady import steady

import sk_dss
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app

TODAY = datetime.now(UTC).date()
EXPECTED = [
    ("spill", "effluent", 8, True),
    ("blowers", "energy_drop", 7, True),
    ("meter", "meter_silent", 45, True),
    ("failed", "permit", 106, False),
    ("typo", "suspect_data", 2, False),
    ("blowers", "suspect_data", 7, False),
]


def ago(days):
    return TODAY - timedelta(days)


def calm_days(last=1):
    days = steady(200).set_axis(pd.date_range(end=ago(last), periods=200, name="date"))
    return days.assign(cod_out_mg_l=pd.Series(40.0, days.index[::-7]))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("attention")
    fleet = {name: calm_days() for name in ("calm", "spill", "blowers", "meter", "failed", "typo")}
    fleet["spill"].loc[str(ago(8)) :, "cod_out_mg_l"] *= 230 / 40
    fleet["blowers"].loc[str(ago(7)) :, "energy_kwh"] *= 0.4
    fleet["meter"] = fleet["meter"].astype({"energy_kwh": object})
    fleet["meter"].loc[str(ago(45)) :, "energy_kwh"] = "#REF!"
    fleet["failed"].loc[str(ago(106)), "cod_out_mg_l"] = 400
    fleet["typo"].loc[str(ago(2)), "cod_in_mg_l"] *= 10
    for name, days in fleet.items():
        add_plant(root, name, days)
    workspace = sk_dss.Workspace(root)
    sk_dss.run(workspace)
    workspace.database.close()
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "workspace")


def lines(root, **options):
    table = sk_dss.attention(sk_dss.Workspace(root), **options)
    return [(row.plant, row.kind, (TODAY - row.since.date()).days, row.urgent) for row in table.itertuples()]


def client(root):
    return TestClient(create_app(sk_dss.Workspace(root)), base_url="http://localhost")


def kinds_on(page):
    return re.findall(r'data-kind="(\w+)"', page)


def test_every_reader_gets_the_same_list(cli, root):
    assert lines(root) == EXPECTED
    pairs = [[plant, kind] for plant, kind, *_ in EXPECTED]
    shown, served = printed(cli("-C", root, "attention", "--format", "csv")), client(root)
    assert list(shown)[:4] == ["plant", "kind", "since", "message"]
    status = json.loads(cli("-C", root, "status", "--format", "json", exit_code=3).stdout)
    for rows in (shown.to_dict("records"), served.get("/api/v1/attention").json(), status["attention"]):
        assert [[row["plant"], row["kind"]] for row in rows] == pairs
    assert [each["message"].split(":")[0] for each in status["problems"]] == ["blowers", "meter", "spill"]
    assert 'sk_dss_plant_attention{kind="effluent",plant="spill",urgent="true"} 1' in served.get("/metrics").text
    assert kinds_on((root / "reports/index.html").read_text(encoding="utf-8")) == [kind for _, kind in pairs]
    assert kinds_on(served.get("/plants/blowers.html").text) == ["energy_drop", "suspect_data"]
    assert "URGENT spill: effluent" in cli("-C", root, "attention").stdout


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: "", "empty|no rows"),
        (lambda text: text.partition("\n")[0], "no rows"),
        (lambda text: "".join(text.splitlines(keepends=True)[:100]), "cut short"),
        (lambda text: text[: text.index("\n", len(text) // 2) + 14], "cut short"),
        (lambda text: re.sub(r"(?m),[^,\n]*(,[^,\n]*)$", r"\1", text), "no longer gives: Electricity consumed"),
    ],
    ids=["emptied", "header only", "cut at a row", "cut in a row", "without energy"],
)
def test_a_damaged_file_is_not_updated_until_it_is_mended(cli, root, damage, said):
    path = root / "data/calm.csv"
    whole = path.read_text()
    path.write_text(damage(whole))
    sk_dss.run(sk_dss.Workspace(root), "calm")
    (line,) = sk_dss.attention(sk_dss.Workspace(root), "calm").itertuples()
    assert (line.kind, line.urgent, bool(re.search(said, line.message))) == ("not_updated", True, True)
    assert "calm" in cli("-C", root, "status", exit_code=3).stderr
    path.write_text(whole)
    sk_dss.run(sk_dss.Workspace(root), "calm")
    assert lines(root, only="calm") == []


def test_a_file_of_corrections_is_not_taken_for_a_cut_one(root):
    (calm_days()[50:53] * 1.02).to_csv(root / "data/calm.csv")
    sk_dss.run(sk_dss.Workspace(root), "calm")
    assert lines(root, only="calm") == []


def test_a_past_day_is_judged_on_the_records_up_to_it(root):
    assert lines(root, on=ago(8)) == [EXPECTED[0], EXPECTED[2], EXPECTED[3]]
    assert lines(root, on=ago(100)) == [("failed", "effluent", 106, True)]
    assert lines(root, on=ago(120)) == []
    page = client(root).get("/", params={"on": ago(8)}).text
    assert kinds_on(page) == ["effluent", "meter_silent", "permit"]
    assert "1 failed; the permit allows" in words(page)
    with pytest.raises(sk_dss.ConfigError, match="future"):
        lines(root, on=ago(-2))


def test_a_confirmed_value_leaves_the_list_at_once(root):
    sk_dss.confirm(sk_dss.Workspace(root), "typo", "cod_in_mg_l", ago(2))
    assert lines(root, only="typo") == []


def test_there_is_no_all_clear_without_records(cli, root, tmp_path):
    before = words(client(root).get("/", params={"on": ago(300)}).text)
    assert "too early" in before
    assert "There are no records for" in cli("-C", root, "attention", "--on", ago(300)).stderr
    assert not re.search(r"Nothing needs|Permits met \d", before)
    young = tmp_path / "young"
    add_plant(young, "late", calm_days(last=5).drop(columns="cod_out_mg_l"))
    assert "No plant has been assessed yet" in client(young).get("/").text
    assert printed(cli("-C", young, "attention", "--format", "csv"))["kind"].tolist() == ["not_updated"]
    cli("-C", young, "run")
    said = cli("-C", young, "attention").stderr
    assert "not all records are up to date" in said
    assert "effluent of 1 plant is not watched" in said
    assert cli("-C", root, "attention", "--plant", "calm").stderr == "Nothing needs attention.\n"


def test_no_urgent_line_and_no_failed_permit_is_folded(root):
    for number in range(12):
        (root / f"plants/new{number}.toml").write_text('[[source]]\npath = "data/none.csv"')
    page = client(root).get("/").text
    in_sight = kinds_on(re.sub(r"(?s)<details.*?</details>", "", page))
    assert (in_sight.count("not_updated"), in_sight.count("permit")) == (12, 1)


def test_news_comes_before_a_standing_failure(root):
    days = calm_days()
    add_plant(root, "chronic", days.assign(cod_out_mg_l=np.where(days["cod_out_mg_l"] > 0, 200, np.nan)))
    sk_dss.run(sk_dss.Workspace(root), "chronic")
    assert [plant for plant, *_, is_urgent in lines(root) if is_urgent] == ["spill", "blowers", "meter", "chronic"]


def test_a_token_hears_only_of_its_plants_and_not_why_a_source_failed(root):
    (root / "data/calm.csv").unlink()
    workspace = sk_dss.Workspace(root)
    sk_dss.run(workspace, "calm")
    headers = {"Authorization": f"Bearer {create_token(workspace, 'own', only=['calm'])}"}
    for path in ("/api/v1/attention", "/", "/plants/calm.html"):
        text = client(root).get(path, headers=headers).text
        assert "whoever runs SK-DSS" in text
        assert not any(closed in text for closed in ("calm.csv", "spill", "230 mg/L"))


def test_a_token_is_not_shown_the_servers_files_when_its_plants_definition_is_wrong(root):
    token = create_token(sk_dss.Workspace(root), "own", only=["calm"], can_write=True)
    (root / "plants/calm.toml").write_text("secret_key = 1")
    served, headers = client(root), {"Authorization": f"Bearer {token}"}
    paths = [path for path, verbs in served.app.openapi()["paths"].items() if "get" in verbs]
    paths += ["/", "/plants/calm.html", "/enter/calm.html", "/audits/calm.html", "/forecast.html", "/accounts.html"]
    answers = [served.get(path.format(plant="calm", period=2020) + "?plant=calm", headers=headers) for path in paths]
    sheet = {"day": str(TODAY), "values": {"cod_in_mg_l": 500}}
    answers.append(served.post("/api/v1/plants/calm/entries", json=sheet, headers=headers))
    assert answers[-1].status_code == 422
    assert [each.url.path for each in answers if "calm.toml" in each.text or "secret_key" in each.text] == []


def test_an_effluent_result_of_today_raises_its_line_before_the_days_flow_has_come(root):
    workspace = sk_dss.Workspace(root)
    sk_dss.enter(workspace, "calm", TODAY, {"cod_out_mg_l": 230})
    sk_dss.regrade(workspace, "calm")
    assert lines(root, only="calm") == [("calm", "effluent", 0, True)]
    assert "30 samples, 1 failed" in sk_dss.attention(workspace, "calm")["message"][0]  # 29 weekly ones, and this
    assert sk_dss.export(workspace, "daily", "calm")["date"].max().date() == ago(1)
    sk_dss.exclude(workspace, "calm", "cod_out_mg_l", TODAY, TODAY, "A dirty bottle")
    sk_dss.regrade(workspace, "calm")
    assert lines(root, only="calm") == []


def test_a_plant_has_no_score_from_the_month_in_which_it_treats_too_little(root):
    days, workspace = calm_days(), sk_dss.Workspace(root)
    days.loc[str(ago(70)) :, "cod_out_mg_l"] *= 5
    days.to_csv(root / "data/calm.csv")
    sk_dss.run(workspace, "calm")
    months, daily = (sk_dss.export(workspace, table, "calm") for table in ("monthly", "daily"))
    assert months["score"].isna().tolist() == (months["compliance"] == "failed").tolist()
    assert (daily["score"].iloc[[0, -1]].isna().tolist(), daily["pe"].isna().any()) == ([False, True], False)
    assert "fails its permit" in daily["not_graded"].iloc[-1]
    assert sk_dss.export(workspace, "monthly", "failed")["score"].notna().all()  # one sample over the ceiling


def test_what_to_check_depends_on_the_pollutant(root):
    days = calm_days().assign(tss_out_mg_l=10.0)
    days.loc[str(ago(1)), "tss_out_mg_l"] = 60
    days.to_csv(root / "data/calm.csv")
    sk_dss.run(workspace := sk_dss.Workspace(root), "calm")
    solids, cod = (sk_dss.attention(workspace, plant)["message"][0] for plant in ("calm", "spill"))
    assert ("sludge blanket" in solids, "oxygen" in solids, "oxygen" in cod) == (True, False, True)


def test_a_rise_names_its_cause_only_where_a_fault_explains_it(assessed_demo, tmp_path):
    table = sk_dss.attention(sk_dss.Workspace(shutil.copytree(assessed_demo, tmp_path / "demo")))
    said = table.set_index(["plant", "kind"])["message"]
    assert "The likely cause: More air than the tank needs" in said["dunmere", "energy_rise"]
    assert "Check what changed then" in said["ivy-cross", "energy_rise"]
    assert "The likely cause: More water than" in said["birch-hollow", "effluent"]


def test_a_further_rise_is_told_although_the_alert_was_acknowledged(tmp_path):
    days = steady(400).set_axis(pd.date_range(end=ago(1), periods=400, name="date"))
    days.loc[str(ago(100)) :, "energy_kwh"] *= 1.2
    add_plant(tmp_path, "a", days[:-3])
    sk_dss.run(workspace := sk_dss.Workspace(tmp_path))
    sk_dss.acknowledge_alert(workspace, "a", sk_dss.export(workspace, "alerts")["opened"].item())
    assert lines(tmp_path) == []
    days.loc[str(ago(3)) :, "energy_kwh"] *= 1.7
    add_plant(tmp_path, "a", days)
    sk_dss.run(workspace)
    assert lines(tmp_path) == [("a", "energy_rise", 3, True)]


def test_a_german_list_has_no_english_error_but_the_plants_page_keeps_it(root):
    (root / "data/calm.csv").unlink()
    sk_dss.run(sk_dss.Workspace(root), "calm")
    served, german = client(root), {"Accept-Language": "de"}
    assert "no such file" not in served.get("/", headers=german).text
    assert re.search(r'<p lang="en">[^<]*no such file', served.get("/plants/calm.html", headers=german).text)
