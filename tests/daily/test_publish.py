import io
import json
import re
from datetime import datetime, timedelta

import openpyxl
import pandas as pd
import pytest
from fleets import printed
from reported import FORMULA, OWN, RANKED, RISING, SCRIPT, SECRET, TODAY, UNRANKED, assessed_fleet, words

from sk_dss.daily import job as daily
from sk_dss.daily.publish import publish
from sk_dss.reports.workbook import as_workbook
from sk_dss.workers.pool import Pool, local_pool
from sk_dss.workspace.folder import Workspace


@pytest.fixture
def root(tmp_path):
    assessed_fleet(tmp_path)
    return tmp_path


def run(root, later=0):
    return daily.run(Workspace(root), today=TODAY + timedelta(later))


def page(root, plant=None):
    return (root / "reports" / (f"plants/{plant}.html" if plant else "index.html")).read_text(encoding="utf-8")


def files(root):
    paths = (path for path in (root / "reports").rglob("*") if path.is_file())
    return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}


def scale_energy(root, plant, factor):
    path = root / "data" / f"{plant}.csv"
    table = pd.read_csv(path)
    table.assign(energy_kwh=table["energy_kwh"] * factor).to_csv(path, index=False)


def test_the_fleet_page_starts_with_what_needs_attention_and_gives_each_reason(root):
    text = words(page(root))
    order = ["4 plants need attention now", "Not updated", "unmetered No record has", f"{SCRIPT} Since", "Ranking"]
    places = [text.index(each, text.index("Fleet report")) for each in order]
    assert places == sorted(places)
    for reason in ("miswritten its definition is wrong", "unmetered no energy data", "unsampled no influent COD"):
        assert reason in text
    assert "1 simulated plant" in text
    assert "provisional model" in text
    assert "This data is old" not in text
    assert SCRIPT not in page(root)


def test_every_plant_has_a_page_that_says_how_it_stands(root):
    assert {path.stem for path in (root / "reports/plants").iterdir()} == {*RANKED, *UNRANKED}
    for plant, said in {
        OWN: "Simulated data Provisional load model",
        RISING: "Find what changed when the rise began",
        "billed": "It is that of the bills",
        "miswritten": "unknown key 'colour'",
        "unreadable": "missing.csv",
        "unmetered": "No record has arrived since 1 Dec 2024",
        "unsampled": "There is no load model",
    }.items():
        assert said in words(page(root, plant))
        assert not re.search(r"\b(None|nan|NaN)\b", words(page(root, plant)))


def test_a_chart_tells_the_labs_samples_from_the_estimates(root):
    figure = re.search(r'aria-label="Influent COD"><script[^>]*>(.*?)</script>', page(root, OWN))[1]
    band, estimates, samples = json.loads(figure)["data"]
    lab = pd.read_csv(root / "data" / f"{OWN}.csv", index_col="date")["cod_in_mg_l"][band["x0"] :].dropna()
    assert dict(zip(samples["x"], samples["y"], strict=True)) == pytest.approx(lab.to_dict(), abs=0.1)
    assert (samples["mode"], estimates["mode"]) == ("markers", "lines")
    assert all(low <= y <= high for low, y, high in zip(band["low"], estimates["y"], band["high"], strict=True) if y)


def test_a_diagnosis_comes_with_a_chart_of_the_kpi_behind_it(root):
    assert "running half empty" in page(root, RISING)
    figure = re.search(r'aria-label="Use of hydraulic capacity"><script[^>]*>(.*?)</script>', page(root, RISING))[1]
    measured = json.loads(figure)["data"][-1]
    flow = pd.read_csv(root / "data" / f"{RISING}.csv", index_col="date")["flow_m3"]
    assert measured["y"] == pytest.approx((100 * flow[measured["x"]] / 30_000).tolist(), abs=0.01)
    assert "Behind the diagnosis" not in page(root, OWN)


def test_a_second_run_touches_no_file_and_workers_write_the_same_pages(root):
    run(root)  # the errors name files, and the copy's are elsewhere
    before = files(root)
    run(root)
    assert files(root) == before
    for path in (root / "reports").glob("plants/*"):
        path.unlink()
    with local_pool(2) as pool:
        publish(Workspace(root), pool, TODAY)
    assert {name: data for name, (_, data) in files(root).items()} == {name: data for name, (_, data) in before.items()}


def test_pages_catch_up_after_a_run_that_died_before_writing_them(root, monkeypatch):
    assert "Rank 2 of 4" in words(page(root, SECRET))
    untouched = files(root)["billed.html"]
    scale_energy(root, OWN, 1.7)
    with monkeypatch.context() as patch:
        patch.setattr(daily, "publish", lambda *_: None)
        run(root)
    assert not run(root).updated
    assert "Rank 2 of 4" in words(page(root, OWN))
    assert "Rank 1 of 4" in words(page(root, SECRET))
    assert files(root)["billed.html"] == untouched


def test_moves_are_counted_from_an_earlier_days_report(root):
    scale_energy(root, OWN, 1.7)
    run(root, later=1)
    assert re.search(r"Moves are since 1 Jan 2025.*Hidden Works.*▲ 1.*=1\+1.*▼ 1", words(page(root)))


def test_a_removed_plants_page_goes_but_other_files_stay(root):
    (root / "plants" / f"{SECRET}.toml").unlink()
    (root / "reports/plants/notes.html").write_text("ours")
    run(root)
    assert f"{SECRET}.html" not in files(root)
    assert "notes.html" in files(root)
    assert "Hidden Works" not in page(root)


def test_old_data_is_said_first_and_old_summaries_are_pruned(root):
    (root / "sk-dss.toml").write_text("reports.keep_days = 10")
    for later in (1, 10):
        publish(Workspace(root), Pool(), TODAY + timedelta(later))
    assert sorted(path.stem for path in root.glob("reports/summaries/*")) == ["2025-01-02", "2025-01-11"]
    text = words(page(root))
    assert text.index("the figures end on 31 Dec 2024, 11 days before") < text.index("Fleet report")


def test_a_fleet_with_no_ranked_plant_has_its_pages(root, cli):
    for plant in RANKED:
        (root / "plants" / f"{plant}.toml").unlink()
    run(root)
    cli("-C", root, "report", "pages")
    assert "No plant can be ranked yet" in page(root)


def test_the_workbook_has_real_dates_and_numbers_and_names_stay_text(root, cli):
    cli("-C", root, "report", "workbook", "--days-from", "2024-12-30")
    book = openpyxl.load_workbook(root / "reports/results.xlsx")
    first = dict(zip(*(book["Ranking"][row] for row in (1, 2)), strict=True))
    first = {header.value: cell for header, cell in first.items()}
    assert (first["name"].value, first["name"].data_type) == (FORMULA, "s")
    assert first["as_of"].value == datetime(2024, 12, 31)
    reported = printed(cli("-C", root, "rank", "--format", "csv"))
    assert first["score"].value == pytest.approx(reported["score"][0])
    assert {row[1] for row in list(book["Days"].values)[1:]} == {datetime(2024, 12, 30), datetime(2024, 12, 31)}
    assert isinstance(book["Months"]["B2"].value, datetime)


def test_no_text_becomes_a_formula_or_a_link():
    texts = ["=1+1", "{=1+1}", "https://example.org", "007"]
    sheet = openpyxl.load_workbook(io.BytesIO(as_workbook({"a": pd.DataFrame({"text": texts})})))["a"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]] == [(t, "s", None) for t in texts]
