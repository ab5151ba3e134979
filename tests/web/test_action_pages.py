"""What the pages say of actions, and the form that plans one."""

import re
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from reported import RISING, SECRET, words

import sk_dss
from sk_dss.advice.economics import Investment
from sk_dss.chain.actions import Plan, Worth
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.action_words import money_line, returns
from sk_dss.reports.filtering import actions_in_order
from sk_dss.service.live import Live
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app
from sk_dss.workspace.access import EVERYTHING


@pytest.fixture
def action(workspace):
    return Live(workspace).fleet(EVERYTHING).actions[0]


def worth(kwh, money=None):
    return Worth(Ranged(kwh, kwh, kwh), money and Ranged(money, money, money), None, None, None)


def test_a_plant_with_no_tariff_neither_hides_the_money_nor_sorts_among_it(action):
    large, untariffed = replace(action, worth=worth(900_000, 180_000)), replace(action, worth=worth(500_000))
    small = replace(action, worth=worth(10_000, 2_000))
    assert money_line([large, untariffed, small], "EUR") == (
        "3 actions are worth about 182,000 EUR a year, and 500,000 kWh more where there is no tariff."
    )
    assert money_line([untariffed], "EUR") == "1 action is worth about 500,000 kWh a year."
    assert actions_in_order([large, untariffed, small], "worth") == [small, untariffed, large]


def test_a_short_payback_is_in_months(action):
    quick = replace(worth(1), payback_years=Ranged(0.25, 0.2, 0.5))
    said = returns(replace(action, plan=Plan(investment=Investment(9_000)), worth=quick), "EUR")
    assert "It pays back in 3.0 (2.4–6.0) months." in said


def test_a_loss_keeps_its_minus_signs_apart_from_its_range(action):
    losing = replace(worth(1), net_present_value=Ranged(-5_700, -15_600, -1_100))
    said = returns(replace(action, plan=Plan(investment=Investment(9_000)), worth=losing), "EUR")
    assert "-5,700 (-15,600 … -1,100) EUR" in said


def test_an_unclear_cost_keeps_the_form_and_a_done_action_says_that_its_fault_still_shows(workspace):
    client, page = TestClient(create_app(workspace), "http://localhost"), f"/enter/{SECRET}.html"
    signed = client.post("/sign-in", data={"token": create_token(workspace, "Ann", True), "next": page[1:]})
    key = re.search(r'name="key" value="(\w+)"', signed.text)[1]
    form = {"key": key, "action": "plan", "form": "plan-gap", "fault": "gap", "status": "done", "owner": "Jörg"}
    refused = client.post(page, data=form | {"cost": "45.000"})
    assert "is not a clear number" in words(refused.text)
    assert all(f'value="{typed}"' in refused.text for typed in ("45.000", "Jörg"))
    assert sk_dss.actions(workspace, status="done").empty
    client.post(page, data=form | {"done_on": "2024-12-01"})
    for path in ("/actions.html", f"/plants/{SECRET}.html"):
        assert "The records still show the fault" in words(client.get(path).text)


def test_a_token_for_one_plant_sees_only_its_actions_and_a_past_day_gives_no_all_clear(workspace):
    client = TestClient(create_app(workspace), "http://localhost")
    client.headers["Authorization"] = f"Bearer {create_token(workspace, 'Ann', False, [RISING])}"
    for path in ("/", "/actions.html"):
        page = client.get(path).text
        assert "3 actions are worth" in words(page)
        assert not re.search("hidden.works|secret vale|billed", page, re.IGNORECASE)
        assert "No action was on record on that day." in words(client.get(path, params={"on": "2024-10-01"}).text)


def test_a_long_list_starts_with_the_count_of_each_kind(workspace):
    page = (workspace.root / "reports/index.html").read_text(encoding="utf-8")
    assert "Not updated · 3 Energy rise · 1" in words(page)
    assert re.findall(r'href="#(first-\w+)"', page) == re.findall(r'id="(first-\w+)"', page)
