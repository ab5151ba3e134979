"""The day, the filter and the order are in the address, and every page and file keeps to them."""

import io
import re
from html import unescape
from urllib.parse import quote, urljoin

import openpyxl
import pytest
from fastapi.testclient import TestClient
from fleets import add_plant, records
from reported import OWN, RISING, SECRET, TODAY, words

import sk_dss
from sk_dss.service import live
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), "http://localhost")


def sheets(response):
    """Each sheet's rows, without the headings."""
    return {sheet.title: list(sheet.values)[1:] for sheet in openpyxl.load_workbook(io.BytesIO(response.content))}


def named(rows):
    return [next(cell for cell in row if cell in (OWN, SECRET, RISING, "billed")) for row in rows]


@pytest.mark.parametrize("path", ["/index.html", f"/plants/{OWN}.html", "/workbook.xlsx"])
def test_a_day_that_cannot_be_shown_gets_a_plain_sentence_and_the_field_for_another(client, path):
    for day, said in (
        ("2026-02-30", "“2026-02-30” is not a day of the calendar."),
        ("0026-01-01", "1 Jan 26 is too early: the records start on 20 Aug 2023."),
        ("2999-01-01", "1 Jan 2999 is in the future."),
    ):
        page = client.get(path, params={"on": day}).text
        assert said in words(page)
        assert 'name="on"' in page


def test_an_address_that_leads_nowhere_leads_back(client):
    for path in ("/nothing", "/plants/nobody.html", "/enter/a/b.html"):
        page = client.get(path)
        assert page.status_code == 404
        assert re.search("There is no .* Go to the fleet", words(page.text))


def test_signing_in_leads_back_to_the_page_and_its_day_but_never_to_another_site(client, workspace):
    def signed_in(page):
        back = unescape(re.search(r'name="next" value="(.*?)"', page.text)[1])
        return client.post("/sign-in", data={"token": token, "next": back})

    token, address = create_token(workspace, "Ann"), f"http://localhost/plants/{quote(RISING)}.html?on=2024-10-01"
    link = re.search(r'href="([^"]*sign-in[^"]*)"', client.get(address).text)[1]
    mistyped = client.post("/sign-in", data={"token": "x", "next": address.removeprefix("http://localhost/")})
    demanded = client.get(address, headers={"X-Forwarded-For": "192.0.2.1"})
    for page in (client.get(urljoin(address, unescape(link))), mistyped, demanded):
        assert signed_in(page).url == address
    for elsewhere in ("//other.example/a.html", "https://other.example/a.html", "\\other.example/a.html", "../a.html"):
        answer = client.post("/sign-in", data={"token": token, "next": elsewhere}, follow_redirects=False)
        assert answer.headers["location"] == "index.html"


def test_the_workbook_has_the_pages_day_filter_and_order(client):
    past = client.get("/workbook.xlsx?on=2024-09-30")
    assert "2024-09-30" in past.headers["content-disposition"]
    cells = [cell for title, rows in sheets(past).items() for row in rows for cell in row]
    assert max(str(cell)[:10] for cell in cells if hasattr(cell, "year")) == "2024-09-30"
    assert sheets(past)["Alerts"] == []
    filtered = sheets(client.get("/workbook.xlsx?filter=secret+vale"))
    assert {plant for title in ("Ranking", "Plants", "Months") for plant in named(filtered[title])} == {SECRET}
    assert "secret vale" in str(filtered["Selection"])
    by_use = sheets(client.get("/workbook.xlsx?sort=-energy_kwh_per_pe_year"))["Ranking"]
    assert named(by_use[:4]) == ["billed", RISING, SECRET, OWN]


def test_a_day_with_a_run_keeps_the_ranking_that_was_reported_then(client, workspace):
    def scores(query):
        return [row for row in sheets(client.get(f"/workbook.xlsx{query}"))["Ranking"] if OWN in row]

    then = scores("")
    add_plant(workspace.root, OWN, records(kwh_per_pe_year=50))
    sk_dss.run(sk_dss.Workspace(workspace.root), OWN, today="2025-01-02")
    assert scores(f"?on={TODAY}") == then != scores("")
    assert "as it was reported" in client.get(f"/?on={TODAY}").text


def test_a_past_day_knows_nothing_of_how_its_alert_went_on_or_who_saw_it(client, workspace):
    table = records(kwh_per_pe_year=35)
    table.loc["2024-08-01":"2024-09-15", "energy_kwh"] *= 1.3
    table.loc["2024-08-21":"2024-09-15", "energy_kwh"] *= 1.25
    add_plant(workspace.root, OWN, table)
    sk_dss.run(workspace, OWN, today=TODAY)
    (opened,) = sk_dss.export(workspace, "alerts", OWN)["opened"]
    sk_dss.acknowledge_alert(workspace, OWN, opened, "Ann")
    assert "back to normal" in client.get(f"/plants/{OWN}.html").text
    for path in ("/", f"/plants/{OWN}.html"):
        page = client.get(path, params={"on": "2024-08-20"}).text
        assert 'data-kind="energy_rise"' in page
        assert not re.search("back to normal|Acknowledged by", page)
        assert 25 <= int(re.search(r"energy use has been (\d+)", words(page))[1]) <= 35
    assert "back to normal" not in str(sheets(client.get("/workbook.xlsx?on=2024-08-20"))["Alerts"])


def test_a_plant_whose_definition_is_moved_away_is_gone_at_once(client, workspace, monkeypatch):
    monkeypatch.setattr(live, "_RECHECK_S", 0)
    (workspace.root / "plants" / f"{OWN}.toml").rename(workspace.root / "elsewhere")
    assert [(row["rank"], row["plant"]) for row in client.get("/api/v1/ranking").json()][:2] == [
        (1, SECRET),
        (2, RISING),
    ]
    for query in ("", f"?on={TODAY}"):
        assert "Another plant" not in client.get(f"/{query}").text
        assert OWN not in str(sheets(client.get(f"/workbook.xlsx{query}")))
    for path in (workspace.root / "plants").iterdir():
        path.unlink()
    assert client.get("/").status_code == 200
