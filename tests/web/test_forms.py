"""The page for entering things, sent as a browser sends it."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html import unescape

import pytest
from fastapi.testclient import TestClient
from fleets import END, records
from reported import OWN, SECRET, TODAY, words

import sk_dss
from sk_dss.service import catching_up
from sk_dss.service.status import status
from sk_dss.service.tokens import create_token
from sk_dss.store.lock import run_lock
from sk_dss.web.app import create_app

PAGE = f"/enter/{OWN}.html"
SOLUTION = {"title": "Mend the valve", "text": "It stuck open.", "scenarios": ["energy_rise"]}
REMEDY = "aeration_lower_oxygen"


class Operator(TestClient):
    def __init__(self, workspace, name, only=()):
        super().__init__(create_app(workspace), "http://localhost")
        signed = {"token": create_token(workspace, name, True, only), "next": "enter/s%C3%BCd.html"}
        self.key = re.search(r'name="key" value="(\w+)"', self.post("/sign-in", data=signed).text)[1]

    def submit(self, action, **fields):
        return self.post(PAGE, data={"key": self.key, "action": action, "form": action, **fields})

    def sheet(self, day, more=None, meters="totals", **typed):
        values = {f"value.{name}": text for name, text in typed.items()}
        return self.submit("sheet", day=str(day), meters=meters, **values, **more or {})


def offered(page, name):
    """The values of the fields with this name."""
    return [unescape(value) for value in re.findall(rf'name="{name}"[^>]* value="([^"]*)"', page.text)]


def agreeing(page, variable):
    return {f"answer.{variable}": offered(page, f"answer.{variable}")[-1]}


@pytest.fixture
def ann(workspace):
    return Operator(workspace, "Ann")


def entered(workspace):
    return {(str(row.day.date()), row.variable): row.value for row in sk_dss.list_entries(workspace).itertuples()}


def last_days(workspace, count=1):
    return sk_dss.export(workspace, "daily", OWN).tail(count)


def test_a_sheet_is_saved_whole_and_is_in_the_results_at_once(ann, workspace):
    page = ann.sheet(END, cod_out_mg_l="61,5", bod_out_mg_l="<3", ph_in="7,250", tss_out_mg_l=" ")
    assert "Effluent BOD on 31 Dec 2024: below 3 mg/L." in words(page.text)
    assert entered(workspace) == {
        (str(END), "cod_out_mg_l"): 61.5,
        (str(END), "bod_out_mg_l"): 3,
        (str(END), "ph_in"): 7.25,
    }
    assert last_days(workspace)[["cod_out_mg_l", "bod_out_mg_l"]].to_numpy().tolist() == [[61.5, 1.5]]


def test_a_refusal_saves_nothing_names_each_fault_and_keeps_all_that_was_typed(ann, workspace):
    typed = {
        "cod_out_mg_l": "61,5",
        "bod_out_mg_l": '"7" or <b>',
        "ph_in": "74",
        "tss_out_mg_l": "3 g/L",
        "flow_m3": "<5",
    }
    page = ann.sheet(END, **typed)
    assert page.status_code == 422
    for said in ("is not a result", "at most 14, not 74", "Give the value in mg/L", "no detection limit"):
        assert said in words(page.text)
    assert {name: offered(page, f"value.{name}")[0] for name in typed} == typed
    for day, said in (
        ("0026-01-01", "records start on"),
        ("2024-02-30", "not a day"),
        ("2999-01-01", "future"),
        ("", "Give the day"),
    ):
        page = ann.sheet(day, cod_out_mg_l="61,5")
        assert said in words(page.text)
        assert offered(page, "value.cod_out_mg_l") == ["61,5"]
    assert "nothing to save" in ann.sheet(END).text
    assert entered(workspace) == {}


def test_a_colleagues_result_is_replaced_only_by_an_answer_about_that_very_value(ann, workspace):
    ann.sheet(END, cod_out_mg_l="60")
    bob = Operator(workspace, "Bob")
    asked = bob.sheet(END, cod_out_mg_l="66")
    assert "Ann has already entered Effluent COD for 31 Dec 2024: 60 mg/L." in words(asked.text)
    bob.sheet(END, agreeing(asked, "cod_out_mg_l"), cod_out_mg_l="67")
    assert list(entered(workspace).values()) == [60]
    bob.sheet(END, agreeing(asked, "cod_out_mg_l"), cod_out_mg_l="66")
    assert sk_dss.list_entries(workspace)[["value", "entered_by"]].to_numpy().tolist() == [[66, "Bob"]]


def test_a_value_that_a_source_gave_is_not_replaced_unasked(ann, workspace):
    samples = records(kwh_per_pe_year=35)["cod_in_mg_l"].dropna()
    page = ann.sheet(samples.index[-1].date(), cod_in_mg_l=f"{samples.iloc[-1] + 10:.0f}")
    assert f"records have {samples.iloc[-1]:g} mg/L" in words(page.text)
    assert entered(workspace) == {}
    metered = last_days(workspace)["energy_kwh"].item()
    ann.sheet(END, meters="counters", energy_kwh="0")
    page = ann.sheet(TODAY, meters="counters", energy_kwh=f"{metered + 10:.0f}")
    assert f"records have {metered:g} kWh for 31 Dec 2024" in words(page.text)


def test_a_sheet_is_corrected_moved_and_thinned_out_in_one_step(ann, workspace):
    ann.sheet(END, cod_out_mg_l="60", bod_out_mg_l="<1.1250", tss_out_mg_l="9")
    form = ann.get(PAGE, params={"correct": END})
    kept = {"corrects": offered(form, "corrects")}
    typed = {"cod_out_mg_l": "62", "bod_out_mg_l": offered(form, "value.bod_out_mg_l")[0], "tss_out_mg_l": ""}
    for _ in range(2):
        assert "The sheet is saved" in ann.sheet("2024-12-30", kept, **typed).text
    assert entered(workspace) == {("2024-12-30", "cod_out_mg_l"): 62, ("2024-12-30", "bod_out_mg_l"): 1.125}


def test_a_form_that_is_sent_after_signing_out_is_there_again_after_signing_in(ann, workspace):
    token = ann.cookies["sk_dss_token"]
    for send, kept in (
        (lambda: ann.sheet(END, cod_out_mg_l="<61,5"), 'value="&lt;61,5"'),
        (lambda: ann.submit("share", **SOLUTION), ">It stuck open.</textarea>"),
    ):
        ann.cookies.clear()
        refused = send()
        assert refused.status_code == 401
        page = ann.post("/sign-in", data={"token": token, "next": offered(refused, "next")})
        assert kept in page.text
        assert "Nothing was saved" in page.text
    assert entered(workspace) == {}


def test_an_effluent_sample_over_its_limit_needs_attention_as_soon_as_it_is_entered(ann, workspace):
    yesterday, flow = workspace.today() - timedelta(1), last_days(workspace, 30)["flow_m3"].median()
    assert 'data-kind="effluent"' not in ann.get("/").text
    assert 'data-kind="effluent"' in ann.sheet(yesterday, flow_m3=f"{flow:.0f}", cod_out_mg_l="400").text
    assert 'data-kind="effluent"' in ann.get("/").text


def test_every_entry_can_be_reached(ann, workspace):
    for back in range(70):
        sk_dss.enter(workspace, OWN, END - timedelta(back), {"ph_out": 7})
    newest = ann.get(PAGE)
    older = ann.get(PAGE + re.search(r'(\?until=[\d-]+)#entries">Older', newest.text)[1])
    assert len(set(re.findall(r"correct=([\d-]+)", newest.text + older.text))) == 70


def test_counters_lengthen_the_records_and_a_slip_in_them_is_asked_about(ann, workspace):
    flow, energy = last_days(workspace, 30)[["flow_m3", "energy_kwh"]].median().round()
    first = ann.sheet(TODAY, meters="counters", flow_m3="500000", energy_kwh="90000")
    assert "The count starts" in first.text
    tomorrow = TODAY + timedelta(1)
    asked = words(ann.sheet(tomorrow, meters="counters", flow_m3=f"{500000 + 10 * flow}", energy_kwh="9000").text)
    assert "far from this plant's usual" in asked
    assert "The counter stood higher on 1 Jan 2025, at 90000." in asked
    ann.sheet(tomorrow, meters="counters", flow_m3=f"{500000 + flow}", energy_kwh=f"{90000 + energy}")
    (day,) = last_days(workspace).itertuples()
    assert (day.date.date(), day.flow_m3, day.energy_kwh) == (TODAY, flow, energy)
    assert day.energy_kwh_per_pe_year > 0
    incremental = sk_dss.export(workspace, "daily", OWN)["pe"]
    sk_dss.run(workspace, OWN, rebuild=True, today=tomorrow)
    assert sk_dss.export(workspace, "daily", OWN)["pe"].tolist() == pytest.approx(incremental.tolist(), nan_ok=True)
    ann.submit("withdraw-entry", day=str(tomorrow), variable="flow_m3")
    ann.submit("withdraw-entry", day=str(tomorrow), variable="energy_kwh")
    assert last_days(workspace)["date"].item().date() == END


def test_an_entry_that_does_not_count_says_why(ann, workspace):
    ann.submit("exclude", variable="cod_in_mg_l", first="2024-12-01", last=str(END), reason="Sampler broken")
    for day, why in (
        (END, "excluded: Sampler broken."),
        (TODAY, "records end on 31 Dec 2024"),
        (workspace.today(), "Today is not over"),
    ):
        said = words(ann.sheet(day, cod_in_mg_l="600").text)
        assert re.search(f"600 mg/L. Does not count [^.]*{why}", said)
    assert "today has no total yet" in ann.sheet(workspace.today(), flow_m3="9000").text
    assert not sk_dss.list_entries(workspace)["counts"].any()


def test_a_suspect_period_is_confirmed_or_excluded_and_either_is_taken_back(ann, workspace):
    table = records(kwh_per_pe_year=35)
    table.loc["2024-12-01":, "energy_kwh"] /= 10
    table.to_csv(workspace.root / "data" / f"{OWN}.csv")
    sk_dss.run(workspace, OWN, today=TODAY)
    days = table["energy_kwh"]["2024-12-01":].count()
    spell = {"variable": "energy_kwh", "day": "2024-12-01", "first": "2024-12-01", "last": str(END), "reason": "New CT"}
    for action, suspect, counting in (
        ("confirm", 0, days),
        ("withdraw-confirmation", days, 0),
        ("exclude", 0, 0),
        ("withdraw-exclusion", days, 0),
    ):
        assert [ann.submit(action, **spell).status_code for _ in range(2)] == [200, 200]
        assert len(sk_dss.export(workspace, "suspect", OWN)) == suspect
        assert last_days(workspace, 31)["energy_kwh"].count() == counting


def test_a_double_click_does_it_once_and_says_so_twice(ann, workspace):
    applied = {"solution": REMEDY, "day": "2024-10-01"}
    for action, fields, counts in (
        ("sheet", {"day": str(END), "value.ph_out": "7"}, (1, 0, 0)),
        ("share", SOLUTION, (1, 1, 0)),
        ("apply", applied, (1, 1, 1)),
        ("withdraw-entry", {"day": str(END), "variable": "ph_out"}, (0, 1, 1)),
        ("remove-solution", {"solution": "mend-the-valve"}, (0, 0, 1)),
        ("withdraw-application", applied, (0, 0, 0)),
    ):
        with ThreadPoolExecutor() as clicks:
            pages = [click.result() for click in [clicks.submit(ann.submit, action, **fields) for _ in range(2)]]
        assert [(page.status_code, "Nothing was saved" in page.text) for page in pages] == [(200, False)] * 2
        shared = sum(sk_dss.solution_table(workspace)["source"] == "Ann")
        assert (len(entered(workspace)), shared, len(sk_dss.export(workspace, "applications"))) == counts


def test_an_application_is_corrected_and_neither_a_twin_nor_a_day_before_the_records_is_a_trial(ann, workspace):
    ann.submit("apply", solution=REMEDY, day="2024-10-01")
    for day, why in (("2024-10-02", "would count twice"), ("2004-10-01", "records start on")):
        page = ann.submit("apply", solution=REMEDY, day=day)
        assert why in page.text
        assert f'<option value="{REMEDY}" selected>' in page.text
        assert day in offered(page, "day")
    ann.submit("apply", solution=REMEDY, day="2024-10-02", instead_of="2024-10-01")
    assert list(map(str, sk_dss.export(workspace, "applications")["applied"])) == ["2024-10-02"]


def test_a_solution_is_corrected_by_its_author_and_a_refusal_keeps_its_text(ann, workspace):
    def titles():
        return sk_dss.solution_table(workspace).query("source == 'Ann'")["title"].tolist()

    ann.submit("share", **SOLUTION | {"title": "Mend\tthe valev "})
    assert titles() == ["Mend the valev"]
    for wrong, why in (
        ({"scenarios": []}, "at least one"),
        ({"title": "x" * 201}, "at most 200"),
        ({"title": "\0"}, "cannot be shown"),
    ):
        page = ann.submit("share", **SOLUTION | wrong)
        assert why in page.text
        assert ">It stuck open.</textarea>" in page.text.partition('id="share"')[2]
    bob, key = Operator(workspace, "Bob", [OWN]), {"solution": "mend-the-valev"}
    assert (
        bob.submit("change-solution", **key, **SOLUTION).status_code
        == bob.submit("remove-solution", **key).status_code
        == 403
    )
    ann.submit("change-solution", **key, **SOLUTION)
    sk_dss.apply_solution(workspace, SECRET, key["solution"], "2024-10-01")
    assert "cannot be removed" in ann.submit("remove-solution", **key).text
    assert titles() == ["Mend the valve"]


def test_during_a_run_an_entry_is_saved_and_counts_when_the_run_has_ended(ann, workspace, monkeypatch):
    timers = []
    monkeypatch.setattr(threading.Timer, "start", lambda timer: timers.append(timer))
    monkeypatch.setattr(catching_up, "_RETRY_S", 0)
    monkeypatch.setattr("sk_dss.store.lock._WAIT_S", 0)
    with run_lock(workspace.database):
        assert "not in the figures yet" in ann.sheet(END, cod_out_mg_l="60").text
    timers.pop().run()
    assert last_days(workspace)["cod_out_mg_l"].item() == 60
    assert "not in the figures yet" not in ann.get(PAGE).text


def test_an_entry_hides_neither_a_failed_source_nor_a_daily_run_that_has_stopped(ann, workspace):
    def health():
        found = status(workspace)
        ended = re.search(r"\nsk_dss_last_run_timestamp_seconds (.*)", ann.get("/metrics").text)[1]
        return found.runs["id"].tolist(), found.plants["error"].dropna().tolist(), ended

    (workspace.root / "data" / f"{OWN}.csv").unlink()
    sk_dss.run(workspace, today=TODAY)
    before = health()
    ann.sheet(END, cod_out_mg_l="60")
    assert last_days(workspace)["cod_out_mg_l"].item() == 60
    assert health() == before


def test_a_refusal_is_in_the_readers_language_and_for_programs_in_english(ann):
    ann.headers["Accept-Language"] = "de"
    assert "01.01.2999" in ann.sheet("2999-01-01", ph_in="7").text
    bearer = {"Authorization": f"Bearer {ann.cookies['sk_dss_token']}"}
    refused = ann.post(
        f"/api/v1/plants/{OWN}/entries", json={"day": "2999-01-01", "values": {"ph_in": 7}}, headers=bearer
    )
    assert refused.json()["detail"] == "2999-01-01 is in the future."
