"""Chromium reads the written pages from disk, and the served ones from a real `sk-dss serve`."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from fleets import END, records
from playwright.sync_api import expect, sync_playwright
from reported import FORMULA, OWN, RISING, SCRIPT, TODAY, assessed_fleet

from sk_dss.daily.job import run
from sk_dss.reports.pages import fleet_page
from sk_dss.service.live import Live
from sk_dss.service.tokens import create_token
from sk_dss.workspace.access import EVERYTHING
from sk_dss.workspace.exports import export

pytestmark = pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def workspace(tmp_path):
    return assessed_fleet(tmp_path)


@pytest.fixture
def page(browser):
    """A page on which any console error, dialog or request to another host fails the test."""
    page, troubles = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: (troubles.append(route.request), route.abort())
    )
    yield page
    page.close()
    assert troubles == []


@pytest.fixture
def address(workspace):
    command = [sys.executable, "-m", "sk_dss", "-C", workspace.root, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.terminate()


def test_written_pages_work_from_disk_and_a_name_stays_text_in_a_chart(page, workspace):
    page.goto((workspace.root / "reports/index.html").as_uri())
    expect(page.get_by_text("no run has renewed it since")).to_be_visible()
    page.locator(".chart").scroll_into_view_if_needed()
    point = page.locator(".scatterlayer .point").nth(2)
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(SCRIPT)
    point.click(force=True)
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".chart.js-plotly-plot")).to_have_count(7)
    page.set_viewport_size({"width": 375, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")


def test_a_ranking_of_a_thousand_plants_sorts_and_filters(page, workspace):
    fleet = Live(workspace).fleet(EVERYTHING)
    model = fleet.plants[OWN]
    rows = [replace(model.year, plant=f"p{n}", rank=n, pe=1000.0 * n) for n in range(1, 1001)]
    plants = {row.plant: replace(model, id=row.plant, name=f"Works {row.rank}", year=row) for row in rows}
    path = workspace.root / "reports/index.html"
    path.write_text(fleet_page(replace(fleet, plants=plants, ranking=rows)), encoding="utf-8")
    page.goto(path.as_uri())
    names = page.locator("#league tbody a")
    expect(names).to_have_count(50)
    page.get_by_role("button", name="Size, PE").click()
    expect(names.first).to_have_text("Works 1000")
    page.get_by_label("Filter the ranking").fill("P77")
    expect(names).to_have_text([f"Works {n}" for n in (*range(779, 769, -1), 77)])
    page.get_by_label("Filter the ranking").fill("")
    page.get_by_role("button", name="Show all").click()
    expect(names).to_have_count(1000)


def sign_in(page, workspace, address):
    page.goto(address)
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(create_token(workspace, "Ann", can_write=True))
    page.get_by_role("button", name="Sign in").click()


def type_result(page, variable, keys):
    page.get_by_label("Day of the sample").fill(str(END))
    page.get_by_label("Quantity").select_option(variable)
    page.get_by_label("Result", exact=True).press_sequentially(keys)
    page.get_by_role("button", name="Save result").click()


def entries(workspace, plant):
    entered = Live(workspace).plant(EVERYTHING, plant).facts.entries
    return {each.variable: (each.value, each.below_limit, each.confirmed) for each in entered}


def test_an_operator_goes_from_the_fleet_to_a_plant_and_types_lab_results(page, workspace, address):
    sign_in(page, workspace, address)
    expect(page.locator("#league tbody a").first).to_have_text(FORMULA)
    page.locator("#league").get_by_role("link", name=SCRIPT).click()
    type_result(page, "cod_in_mg_l", "612,5")
    expect(page.get_by_role("status")).to_contain_text("saved: Influent COD on 31 Dec 2024, 612.5 mg/L.")
    type_result(page, "bod_out_mg_l", "<3")
    expect(page.get_by_role("status")).to_contain_text("Effluent BOD on 31 Dec 2024, below 3 mg/L.")
    expect(page.locator("#enter tbody")).to_contain_text("<3 mg/L")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_text("Acknowledged by Ann")).to_be_visible()
    assert entries(workspace, RISING) == {"cod_in_mg_l": (612.5, False, False), "bod_out_mg_l": (3, True, False)}
    run(workspace, [RISING], today=TODAY)
    assert export(workspace, "daily", [RISING])["bod_out_mg_l"].iloc[-1] == 1.5


def test_the_form_asks_about_a_result_that_is_unclear_or_far_from_the_usual(page, workspace, address):
    sign_in(page, workspace, address)
    page.locator("#league").get_by_role("link", name=FORMULA).click()
    type_result(page, "bod_in_mg_l", "3125")
    expect(page.get_by_role("alert")).to_contain_text("3125 mg/L is far from this plant's usual")
    assert entries(workspace, OWN) == {}
    page.get_by_label("Influent BOD on").fill("312,5")
    page.get_by_role("button", name="Save corrected result").click()
    type_result(page, "cod_in_mg_l", "6,125")
    page.get_by_role("button", name="I mean 6125 mg/L").click()
    page.get_by_role("button", name="6125 mg/L is right").click()
    expect(page.get_by_role("status")).to_contain_text("6125 mg/L")
    assert entries(workspace, OWN) == {"bod_in_mg_l": (312.5, False, False), "cod_in_mg_l": (6125, False, True)}
    run(workspace, [OWN], today=TODAY)
    assert export(workspace, "daily", [OWN])["cod_in_mg_l"].iloc[-1] == 6125


def test_an_operator_sees_suspect_values_and_confirms_them(page, workspace, address):
    table = records(kwh_per_pe_year=35)
    table.loc["2024-12-01":, "energy_kwh"] /= 3
    table.to_csv(workspace.root / "data" / f"{OWN}.csv")
    run(workspace, [OWN], today=TODAY)
    sign_in(page, workspace, address)
    page.locator("#league").get_by_role("link", name=FORMULA).click()
    expect(page.locator("#suspect")).to_contain_text("from 2024-12-01 to 2024-12-31, against a usual")
    page.get_by_role("button", name="Confirm as true").click()
    expect(page.get_by_role("status")).to_contain_text("The values are confirmed")
    run(workspace, [OWN], today=TODAY)
    assert export(workspace, "suspect", [OWN]).empty
    page.reload()
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_role("status")).to_contain_text("taken back")
    run(workspace, [OWN], today=TODAY)
    assert len(export(workspace, "suspect", [OWN])) == table["energy_kwh"]["2024-12-01":].count()
