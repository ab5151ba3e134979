"""The parts in which browsers differ most, in Firefox. Playwright drives only a Firefox of its own make."""

import shutil

import pytest
from fleets import END
from reported import SECRET
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from sk_dss import list_entries
from sk_dss.service.tokens import create_token

FIREFOX, DRIVER = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
pytestmark = pytest.mark.skipif(not (FIREFOX and DRIVER), reason="firefox and geckodriver are not both on PATH")


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.implicitly_wait(30)
        yield driver


def test_back_and_print_keep_the_filter_and_a_sheet_takes_a_decimal_comma(firefox, workspace, address):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def arrive_at(part):
        WebDriverWait(firefox, 30).until(lambda _: part in firefox.current_url)

    firefox.get(address)
    find("#league [data-column=pe] button").click()
    find("[data-filters=league]").send_keys("secret")
    find("#league tbody a").click()
    arrive_at("plants/")
    find(".chart.js-plotly-plot")
    firefox.back()
    assert find("[data-filters=league]").get_property("value") == "secret"
    assert find("#league [aria-sort]").get_attribute("data-column") == "pe"
    assert firefox.print_page()
    assert [link.text for link in firefox.find_elements(By.CSS_SELECTOR, "#league tbody a")] == ["Hidden Works"]

    firefox.get(f"{address}enter/{SECRET}.html")
    find("header a[href*=sign-in]").click()
    find("[name=token]").send_keys(create_token(workspace, "Ann", can_write=True), Keys.ENTER)
    find("#sheet-day").send_keys(str(END))
    find("#value-cod_out_mg_l").send_keys("61,5", Keys.TAB, "seven", Keys.ENTER)
    wrong = find("[aria-invalid]")
    wrong.clear()
    wrong.send_keys("<7", Keys.ENTER)
    arrive_at("done=")
    assert list_entries(workspace)[["value", "below_limit"]].to_numpy().tolist() == [[61.5, False], [7, True]]
