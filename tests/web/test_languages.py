"""Which language the served pages, the written pages and the workbook are in, and what stays English."""

import io
import re

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from reported import OWN, RISING, SECRET, TODAY, assessed_fleet

from sk_dss.daily.job import run
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app
from sk_dss.web.languages import browser_language
from sk_dss.workspace.folder import Workspace

GERMAN = {"Accept-Language": "de-DE,de;q=0.9,en;q=0.8"}


@pytest.fixture
def workspace(tmp_path):
    return assessed_fleet(tmp_path)


def client_of(workspace):
    return TestClient(create_app(workspace), "http://localhost")


def language_of(page):
    return re.search(r'<html lang="(\w+)"', page)[1]


def with_language(path, language):
    path.write_text(f'language = "{language}"\n' + (path.read_text("utf-8") if path.exists() else ""), "utf-8")


def sheets(content):
    return pd.read_excel(io.BytesIO(content), sheet_name=None, engine="openpyxl")


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("de-CH,de;q=0.9,en;q=0.8", "de"),
        ("it, en;q=0.5, FR-be;q=0.7", "fr"),
        ("es-419, en", "es"),
        ("de;q=0, it", None),
        ("de;q=much, ;;, *", None),
        ("", None),
    ],
)
def test_the_browsers_wish(header, language):
    assert browser_language(header) == language


def test_the_readers_choice_outranks_the_browser_and_that_the_workspace(workspace):
    with_language(workspace.root / "sk-dss.toml", "es")
    client = client_of(Workspace(workspace.root))
    assert language_of(client.get("/", headers={"Accept-Language": "it"}).text) == "es"
    assert language_of(client.get("/", headers=GERMAN).text) == "de"
    assert language_of(client.get("/plants/none.html", headers=GERMAN).text) == "de"

    page = f"http://localhost/plants/{SECRET}.html?on=2024-09-30"
    chosen = client.post("/language", data={"language": "fr"}, headers=GERMAN | {"Referer": page})
    assert (chosen.url, language_of(chosen.text)) == (page, "fr")
    assert "30 sept. 2024" in chosen.text
    assert client.post("/language", data={"language": "../x"}).status_code == 422
    assert language_of(client.get("/", headers=GERMAN).text) == "fr"


@pytest.mark.parametrize("path", ["ranking", "ranking?format=csv", "attention", f"plants/{OWN}/explanation"])
def test_the_api_stays_english(workspace, path):
    client = client_of(workspace)
    english, asked_in_german = (client.get(f"/api/v1/{path}", headers=headers) for headers in ({}, GERMAN))
    assert english.status_code == 200
    assert asked_in_german.text == english.text


def test_a_reader_who_may_not_see_why_a_plant_failed_is_told_so_in_their_language(workspace):
    token = create_token(workspace, "Ann", only=["unreadable"])
    page = client_of(workspace).get("/", headers=GERMAN | {"Authorization": f"Bearer {token}"}).text
    assert "Ihre Daten konnten nicht gelesen werden" in page


def test_written_pages_follow_their_plant_and_else_the_workspace(workspace):
    root = workspace.root
    with_language(root / "sk-dss.toml", "de")
    with_language(root / "plants" / f"{OWN}.toml", "fr")
    run(Workspace(root), today=TODAY)
    pages = ["index", f"summaries/{TODAY}", f"plants/{SECRET}", "plants/miswritten", f"plants/{OWN}"]
    written = [language_of((root / "reports" / f"{page}.html").read_text("utf-8")) for page in pages]
    assert written == ["de", "de", "de", "de", "fr"]


def test_an_unknown_language_is_refused_with_those_that_there_are(workspace, cli):
    with_language(workspace.root / "sk-dss.toml", "Deutsch")
    assert "'en', 'de', 'fr' or 'es'" in cli("-C", workspace.root, "rank", exit_code=2).stderr


def test_the_workbook_has_the_readers_headings_and_messages_over_the_same_figures(workspace):
    client = client_of(workspace)
    english, german = (sheets(client.get("/workbook.xlsx", headers=headers).content) for headers in ({}, GERMAN))
    assert [table.shape for table in german.values()] == [table.shape for table in english.values()]
    ranking = german["Rangliste"]
    assert ranking["Stromverbrauch je EW, kWh/(EW·a), obere Grenze"].equals(
        english["Ranking"]["energy_kwh_per_pe_year_high"]
    )
    assert ranking.set_index("Anlage")["Grund"]["unmetered"] == "keine Energiedaten"
    verdicts = dict(zip(english["Ranking"]["compliance"], ranking["Bescheid"], strict=True))
    assert verdicts["unknown"] == "ungeprüft"
    assert german["Alarme"].set_index("Anlage")["Meldung"][RISING].startswith("Etwa seit dem")
    findings = german["Befunde"].set_index(["Anlage", "Code"])["Meldung"].to_dict()
    assert findings["unmetered", "energy_missing"].startswith("Es gibt keine Energiedaten")


@pytest.mark.parametrize("language", ["de", "fr", "es"])
def test_a_workbook_may_replace_one_in_another_language(workspace, cli, language):
    path = workspace.root / "reports" / "results.xlsx"
    path.write_bytes(client_of(workspace).get("/workbook.xlsx", headers={"Accept-Language": language}).content)
    assert "Ranking" not in sheets(path.read_bytes())
    cli("-C", workspace.root, "report", "workbook")
    assert "Ranking" in sheets(path.read_bytes())
