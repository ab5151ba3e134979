"""Chromium reads the written pages from disk, and the served ones from a real `sk-dss serve`."""

import io
import re
import shutil
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from fleets import END, records
from playwright.sync_api import expect, sync_playwright
from reported import OWN, RISING, SCRIPT, TODAY

from sk_dss import actions, add_solution, apply_solution, enter, run
from sk_dss.chain.attention import Kind, Line
from sk_dss.daily.publish import _write_fleet
from sk_dss.findings import Message
from sk_dss.reports.filtering import labels, matching
from sk_dss.reports.lists import Choice, league
from sk_dss.reports.pages import fleet_page
from sk_dss.reports.views import Visit, entry_link, plant_link
from sk_dss.service.live import Live
from sk_dss.service.tokens import create_token
from sk_dss.workspace.access import EVERYTHING
from sk_dss.workspace.exports import export

pytestmark = pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)

TOO_WIDE = """[...document.querySelectorAll("body *:not(.scroll, .scroll *, svg *, select, input)")]
  .filter((each) => each.getBoundingClientRect().left + each.scrollWidth > innerWidth + 1)
  .map((each) => each.outerHTML.slice(0, 100)).slice(-3)"""
CUT_OFF = """[...document.querySelectorAll(".scroll:not([tabindex])")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.innerText.slice(0, 40))"""
NAMES, FILTER, BY_SIZE = "#league tbody a", "[data-filters=league]", "#league [data-column=pe] button"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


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


def test_written_pages_work_from_disk_and_a_name_stays_text_in_a_chart(page, workspace):
    page.goto((workspace.root / "reports/index.html").as_uri())
    expect(page.get_by_text("no run has renewed it since")).to_be_visible()
    page.locator(".chart").scroll_into_view_if_needed()
    point = page.locator(".scatterlayer .point").nth(2)
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(SCRIPT)
    point.click(force=True)
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".chart.js-plotly-plot")).to_have_count(8)
    page.set_viewport_size({"width": 375, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")


def listed_fleet(workspace, rows):
    """A fleet like the workspace's, with other names and figures in its ranking."""
    fleet = Live(workspace).fleet(EVERYTHING)
    model = fleet.plants[OWN]
    rows = [replace(model.year, plant=f"p{rank}", rank=rank, **row) for rank, row in enumerate(rows, 1)]
    plants = {row.plant: replace(model, id=row.plant, name=row.name, year=row, attention=()) for row in rows}
    return replace(fleet, plants=plants, ranking=rows)


def open_written(page, workspace, fleet):
    _write_fleet(workspace.root / "reports", fleet, keep_days=1)
    page.goto((workspace.root / "reports/index.html").as_uri())


def test_a_ranking_of_a_thousand_plants_sorts_filters_and_prints_what_it_says(page, workspace):
    open_written(
        page, workspace, listed_fleet(workspace, ({"name": f"Works {n}", "pe": 1e3 * n} for n in range(1, 1001)))
    )
    names = page.locator(NAMES)
    expect(names).to_have_count(50)
    page.locator(BY_SIZE).click()
    expect(names.first).to_have_text("Works 1000")
    page.locator(FILTER).fill("works 77")
    page.reload()
    expect(names).to_have_text(["Works 77"])
    page.emulate_media(media="print")
    expect(page.get_by_text("Filtered by “works 77”: 1 of 1,000 plants.")).to_be_visible()
    page.emulate_media(media="screen")
    page.locator(FILTER).fill("")
    expect(names).to_have_count(50)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(names).to_have_count(1000)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.get_by_role("button", name="Show all").click()
    expect(names.nth(50)).to_be_focused()


@pytest.fixture
def nation(workspace):
    """1,200 plants in 12 regions. The aeration has stopped at every third, and one has a name that is markup."""
    names = {77: SCRIPT + "'&"}
    rows = ({"name": names.get(n, f"Works {n}"), "pe": 1e3 * n, "region": f"Region {n % 12}"} for n in range(1, 1201))
    fleet = listed_fleet(workspace, rows)
    for key in list(fleet.plants)[2::3]:
        line = Line(key, Kind.ENERGY_DROP, END, True, (Message("permit_is_failed"),), Message("check_blowers"))
        fleet.plants[key] = replace(fleet.plants[key], attention=[line])
    return fleet


def search_and_page(page):
    names = page.locator(NAMES)
    expect(page.get_by_text("1–50 of 1,200 plants")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(names.first).to_have_text("Works 51")
    expect(names.nth(26)).to_have_text(SCRIPT + "'&")
    page.locator(FILTER).fill("region 5")
    expect(page.get_by_text("1–50 of 100 plants")).to_be_visible()
    page.locator(BY_SIZE).click()
    expect(names.first).to_have_text("Works 1193")
    page.get_by_role("button", name="Next").click()
    page.reload()
    expect(names.last).to_have_text("Works 5")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()


def test_a_large_fleets_written_page_is_small_and_reaches_every_plant_and_every_urgent_line(page, workspace, nation):
    open_written(page, workspace, nation)
    assert (workspace.root / "reports/index.html").stat().st_size < 300_000
    search_and_page(page)
    page.get_by_role("link", name="Energy drop · 400").click()
    expect(page.get_by_text("1–50 of 400 lines")).to_be_visible()
    page.get_by_label("Filter the list").fill("works 999")
    expect(page.locator("#attention tbody a")).to_have_text(["Works 999"])


def test_a_server_sends_a_large_fleets_rows_a_page_at_a_time(page, address, nation):
    visit, sizes = Visit(None, TODAY), []

    def send_rows(route):
        asked = dict(parse_qsl(urlsplit(route.request.url).query))
        script = league(nation, visit).script(
            Choice(asked.get("filter", ""), asked.get("sort", ""), int(asked["page"]))
        )
        sizes.append(len(script))
        route.fulfill(body=script, content_type="text/javascript; charset=utf-8")

    page.route("**/lists/league.js*", send_rows)
    page.route("**/index.html*", lambda route: route.fulfill(body=fleet_page(nation, visit), content_type="text/html"))
    page.goto(address + "index.html")
    search_and_page(page)
    assert max(sizes) < 100_000


def test_the_filter_picks_the_same_plants_on_the_page_and_for_the_workbook(page, workspace):
    plants = [
        ("Saint-Étienne", "Region 1", "good"),
        ("Fairview 1", "Region 10", "good"),
        ("Großbach", "Region 2", "fair"),
        ("Works 1", "Region 2", "very poor"),
        ("Northgate", "North", "poor"),
    ]
    fleet = listed_fleet(workspace, (dict(zip(("name", "region", "grade"), row, strict=True)) for row in plants))
    open_written(page, workspace, fleet)
    for text, ranks in {
        "Region 1": [1],
        "fair": [3],
        "fairv": [2],
        "etienne": [1],
        "ETI": [1],
        "grossbach": [3],
        "poor": [5],
        "region 2 poor": [4],
        "view": [],
        " ": [1, 2, 3, 4, 5],
    }.items():
        page.locator(FILTER).fill(text)
        expect(page.locator(NAMES)).to_have_text([plants[rank - 1][0] for rank in ranks])
        assert [row.rank for row in matching(fleet.ranking, text, labels)] == ranks


def test_day_order_and_filter_survive_back_the_links_and_signing_in(page, workspace, address):
    def is_as_left():
        expect(page.locator(FILTER)).to_have_value("secret")
        expect(page.locator(NAMES)).to_have_text(["Hidden Works"])
        expect(page.locator("#league [data-column=pe]")).to_have_attribute("aria-sort", "descending")
        expect(page.locator("[name=on]")).to_have_value("2024-10-01")

    page.goto(address)
    page.locator(BY_SIZE).click()
    page.locator(FILTER).fill("secret")
    page.locator("[name=on]").fill("2024-10-01")
    page.locator("form.when button").click()
    page.wait_for_url("**on=2024-10-01**")
    is_as_left()
    for way_back in (page.go_back, page.locator("a.brand").click):
        page.locator(NAMES).click()
        expect(page.locator("h1")).to_have_text("Hidden Works")
        page.wait_for_load_state()
        way_back()
        is_as_left()
    sign_in(page, workspace)
    is_as_left()
    excel = page.locator("a[href*='workbook.xlsx']").first.get_attribute("href")
    assert dict(parse_qsl(urlsplit(excel).query)) == {"on": "2024-10-01", "sort": "-pe", "filter": "secret"}


def sign_in(page, workspace):
    page.locator("header").get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(create_token(workspace, "Ann", can_write=True))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.wait_for_load_state()


def entries(workspace, plant):
    entered = Live(workspace).facts(EVERYTHING, plant).entries
    return {each.variable: (each.value, each.below_limit, each.confirmed) for each in entered}


def tab_to(page, field):
    for _ in range(60):
        if field.evaluate("field => field === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {field}")


def test_an_operator_fills_in_a_sheet_with_the_keyboard_alone_and_answers_its_questions(page, workspace, address):
    page.goto(address + plant_link(OWN))
    sign_in(page, workspace)
    page.locator("a[href*='enter/']").first.press("Enter")
    for label, keys in (
        ("Day of the samples", "12312024"),
        ("Influent COD", "6,125"),
        ("Influent BOD", "3125"),
        ("Effluent BOD", "<3"),
    ):
        tab_to(page, page.get_by_label(label))
        page.keyboard.type(keys)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Influent COD")).to_be_focused()
    expect(page.get_by_label("Influent BOD")).to_have_accessible_description(re.compile("far from this plant's usual"))
    assert entries(workspace, OWN) == {}
    page.get_by_label("I mean 6125 mg/L").press("Space")
    page.get_by_label("Influent BOD").fill("312,5")
    page.keyboard.press("Enter")
    page.get_by_label("Save it all the same: 6125 mg/L").press("Space")
    page.keyboard.press("Enter")
    expect(page.locator("#effect")).to_contain_text("Influent BOD on 31 Dec 2024: 312.5 mg/L.")
    assert entries(workspace, OWN) == {
        "cod_in_mg_l": (6125, False, True),
        "bod_in_mg_l": (312.5, False, False),
        "bod_out_mg_l": (3, True, False),
    }
    assert export(workspace, "daily", [OWN])["cod_in_mg_l"].iloc[-1] == 6125
    page.get_by_role("button", name="Withdraw").first.dblclick()
    expect(page.get_by_role("status")).to_have_text("The entry is withdrawn.")
    assert len(entries(workspace, OWN)) == 2


def test_the_actions_keep_their_own_filter_and_order_and_a_plan_takes_a_decimal_comma(page, workspace, address):
    page.goto(address + "actions.html?filter=secret")
    sign_in(page, workspace)
    names = page.locator("#actions tbody a")
    expect(names).to_have_count(5)
    page.get_by_label("Filter the actions").fill("above benchmark")
    page.locator("[data-column=worth] button").click()
    expect(names).to_have_text(["Hidden Works", SCRIPT, "billed"], ignore_case=True)
    expect(page.get_by_text("3 of 5 actions")).to_be_visible()
    excel = page.request.get(page.get_by_role("link", name="Excel").get_attribute("href"))
    in_book = [row[0] for row in openpyxl.load_workbook(io.BytesIO(excel.body()))["Where to act"].values]
    assert in_book[1:] == names.all_inner_texts()

    page.locator("a.brand").click()
    expect(page.locator(NAMES)).to_have_text(["Hidden Works"])
    page.go_back()
    expect(names).to_have_count(3)

    names.first.press("Enter")
    page.get_by_role("link", name="Plan it, or mark it done").press("Enter")
    tab_to(page, page.get_by_label("Cost, EUR"))
    page.keyboard.type("4500,5")
    page.get_by_label("Status").select_option("planned")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.locator("#effect")).to_contain_text("Planned It costs 4,500 EUR.")
    assert actions(workspace, status="planned")["cost"].tolist() == [4500.5]


def test_pages_fit_a_phone_and_pass_an_accessibility_check(page, workspace, address):
    def check():
        page.wait_for_load_state()
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        assert page.evaluate(TOO_WIDE) == [], page.url
        found = Axe().run(page).response["violations"]
        assert {each["id"]: [node["html"] for node in each["nodes"]] for each in found} == {}, page.url

    table = records(kwh_per_pe_year=35)
    table.loc["2024-12-01":, "energy_kwh"] /= 10
    table.to_csv(workspace.root / "data" / f"{OWN}.csv")
    run(workspace, [OWN], today=TODAY)
    enter(workspace, OWN, END, {"cod_out_mg_l": 60})
    apply_solution(workspace, OWN, add_solution(workspace, "Mend it", "It stuck.", ["energy_rise"]), END)
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("sign-in", "", "actions.html", plant_link(RISING)):
        page.goto(address + path)
        check()
    sign_in(page, workspace)
    page.goto(address + entry_link(OWN))
    page.get_by_label("Day of the samples").fill(str(END))
    page.get_by_label("Effluent COD").first.fill("1,250")
    page.get_by_role("button", name="Save the sheet").click()
    expect(page.get_by_role("alert")).to_be_visible()
    check()


def test_a_reader_chooses_german_and_its_long_words_fit_a_phone(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(address + plant_link(RISING) + "?on=2024-08-31")
    page.get_by_role("button", name="Deutsch").click()
    expect(page.get_by_text("Dies ist der 31.08.2024")).to_be_visible()
    expect(page.locator(".xtick", has_text=re.compile("Mär|Mai|Okt|Dez")).first).to_be_attached()
    for path in (plant_link(RISING), "", "actions.html", entry_link(OWN)):
        page.goto(address + path)
        assert page.evaluate("[document.documentElement.lang, document.documentElement.scrollWidth]") == ["de", 390]
        assert page.evaluate(CUT_OFF) == [], path
