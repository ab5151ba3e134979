import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from sk_dss.imputation import METHODS


@pytest.fixture
def filled(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        cli("impute", "fill", tmp_path / "in.csv", "--output", tmp_path / "out.csv", "--method", "linear", *options)
        return (tmp_path / "out.csv").read_text(encoding="utf-8")

    return run


@pytest.fixture
def plant(tmp_path):
    rng = np.random.default_rng(0)
    flow = 1000 + 200 * np.sin(np.arange(150) / 8) + rng.normal(0, 20, 150)
    table = pd.DataFrame({"flow": flow, "<b>cod</b>": 4e5 / flow + rng.normal(0, 5, 150), "noise": rng.random(150)})
    table = table.mask(rng.random(table.shape) < 0.2).set_index(pd.date_range("2024-01-01", periods=150, name="date"))
    table.to_csv(tmp_path / "plant.csv")
    return tmp_path / "plant.csv"


def test_only_the_gaps_change(filled):
    text = (
        "date,site,code,flow,cod,empty\n"
        "2024-01-03,NA,007,0.30000000000000004,<5,\n"
        '2024-01-01,"b, c",008,-0.1,>95,\n'
        "2024-01-02,,009,{},{},\n"
        "soon,d,010,{},{},\n"
    )
    assert filled(text.format("", "", "", "")) == text.format(0.1, 50, 0.1, 50)


def test_a_reading_in_words_is_kept_and_a_remark_is_a_gap(filled):
    text = "day,x\n1,1\n2,about 7\n3,{}\n4,4\n5,{}\n6,6\n7,7\n8,8\n"
    assert filled(text.format("broken", "#DIV/0!")) == text.format(3, 5)


@pytest.mark.parametrize("code", ["-9999", "-9999.0", "-999.99", "-32768"])
def test_a_loggers_code_for_no_reading_is_filled(filled, code):
    text = "day,x\n1,1\n2,2\n3,{}\n4,4\n5,5\n6,6\n"
    assert filled(text.format(code)) == text.format(3)


@pytest.mark.parametrize("reading", ["TNTC", "Not detected", "<LOD", ">max", "trace", "inf"])
def test_a_result_without_a_figure_is_kept_and_each_kind_of_text_is_named(reading, cli, tmp_path):
    text = "day,x\n1,1\n2,{}\n3,{}\n4,4\n5,5\n6,6\n"
    (tmp_path / "in.csv").write_text(text.format(reading, "broken"))
    said = cli("impute", "fill", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--method", "linear").stderr
    assert (tmp_path / "out.csv").read_text() == text.format(reading, 3)
    assert f"kept and not filled: '{reading}'." in said
    assert "counts as a gap: 'broken'." in said


def test_local_times_keep_their_offsets(filled):
    text = "time,x\n2024-03-31T00:00+01:00,0\n2024-03-31T01:00+01:00,{}\n2024-03-31T03:00+02:00,4\n"
    assert filled(text.format("")) == text.format(2)


def test_a_european_export_keeps_its_units(filled):
    text = "Datum;Zulauf;CSB\n;m3/d;mg/L\n13.01.2024;1,5;400\n14.01.2024;;410\n15.01.2024;2,5;\n"
    assert filled(text) == "Datum,Zulauf [m3/d],CSB [mg/L]\n2024-01-13,1.5,400\n2024-01-14,2,410\n2024-01-15,2.5,410\n"


def test_a_unit_is_kept_though_its_letter_is_in_the_header(filled):
    text = "date,Sump level,Blower hours,Depth (m),Air°C\n,m,h,,°C\n2024-01-13,1,2,3,4\n2024-01-14,2,3,4,5\n"
    assert filled(text).splitlines()[0] == "date,Sump level [m],Blower hours [h],Depth (m),Air°C"


@pytest.mark.parametrize("spike", [99_999_999, 9.9e37])
def test_one_spike_does_not_round_the_estimates_away(filled, spike):
    table = pd.read_csv(io.StringIO(filled(f"x,y\n1,{spike}\n2,0.2\n3,\n4,0.5\n5,0.6\n6,0.7\n7,0.8\n")))
    assert table["y"][2] == 0.35


def test_the_largest_float_is_kept_and_not_used(filled):
    """Some databases write it for an overflow."""
    text = "x,y\n1,1\n2,{}\n3,\n4,4\n5,5\n6,6\n"
    for largest in (1.797e308, -1.797e308):
        table = pd.read_csv(io.StringIO(filled(text.format(largest), "--ranges")))
        assert table["y"].tolist() == pytest.approx([1, largest, 3, 4, 5, 6])


def test_a_table_without_times_and_with_a_formula(filled):
    assert filled("name,x\na,1\n=1+1,\nc,3\n", "--mask") == "name,x,x_filled\na,1,0\n'=1+1,2,1\nc,3,0\n"


def test_the_default_with_mask_and_ranges(cli, plant, tmp_path):
    result = cli("impute", "fill", plant, "-o", tmp_path / "out.csv", "--mask", "--ranges")
    before, after = pd.read_csv(plant), pd.read_csv(tmp_path / "out.csv")
    assert after.notna().all(axis=None)
    pd.testing.assert_frame_equal(after[before.columns].mask(before.isna()), before, check_exact=True)
    assert after["flow_filled"].tolist() == before["flow"].isna().tolist()
    assert (after["flow_low"] < after["flow_high"]).tolist() == before["flow"].isna().tolist()
    assert re.findall(r"(\S+) could not be filled well", result.stderr) == ["noise"]


def test_each_table_of_a_multiple_imputation(cli, plant, tmp_path):
    cli("impute", "fill", plant, "-o", tmp_path / "out.csv", "--method", "mice_pmm", "--each")
    totals = pd.read_csv(tmp_path / "out.csv").groupby("imputation")["flow"].agg(["count", "sum"])
    assert totals["count"].tolist() == [150] * 5
    assert totals["sum"].is_unique


@pytest.mark.parametrize(
    ("text", "options", "exit_code", "words"),
    [
        ("a,b\n1,2\n", ["-o", "in.csv"], 2, "would replace"),
        ("a,b\n1,2\n", ["-o", "out.xlsx"], 2, "written as CSV"),
        ("a,b\n1,2\n", ["-o", "out.csv", "--method", "magic"], 2, "Choose from"),
        ("a,a_low\n1,2\n", ["-o", "out.csv", "--ranges"], 1, "already has a column"),
        ("date,note\n2024-01-01,dry\n2024-01-02,wet\n", ["-o", "out.csv"], 1, "no column of numbers"),
    ],
)
def test_refusals_write_nothing(text, options, exit_code, words, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(text)
    assert words in cli("impute", "fill", "in.csv", *options, exit_code=exit_code).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_compare_prints_every_metric_under_every_protocol(cli, plant):
    options = "--method mean --method linear --protocol random --protocol prune --protocol outages --by-variable"
    result = cli("impute", "compare", plant, *options.split(), "--format", "csv")
    scores = pd.read_csv(io.StringIO(result.stdout))
    assert len(scores) == 3 * 2 * 3
    assert scores[["r2_nse", "aae", "raae", "mse", "rmse", "kgess", "pbias", "seconds"]].notna().all(axis=None)


def test_the_report(cli, plant, tmp_path):
    options = "--method kohonen --method kalman --regress <b>cod</b> --regress flow"
    cli("impute", "compare", plant, *options.split(), "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8").partition("</main>")[0]
    assert '<p class="verdict">Use kalman.' in page
    assert "<b>" not in page
    slopes = re.findall(r'<td>flow</td><td class="number">(-0\.\d+)', page)
    assert list(map(float, slopes)) == pytest.approx([-0.41] * 3, abs=0.04)
    gap_map, *charts = map(json.loads, re.findall(r'application/json">(.*?)</script>', page))
    assert np.sum(gap_map["data"][0]["z"]) == 100 * pd.read_csv(plant).isna().sum(axis=None)
    assert len(charts) == 2 * 3 + 2 + 3 + 1  # by variable, correlations, component planes, importance


def test_the_report_shows_the_fills_of_the_same_seed_and_keeps_peaks(cli, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (4100, 2)), columns=["a", "b"])
    table.loc[1001, "a"], table.loc[50:59, "a"] = 99, np.nan
    table.to_csv(tmp_path / "in.csv", index=False)
    options = (tmp_path / "in.csv", "--method", "mice_pmm", "--seed", 5)
    said = cli("impute", "compare", *options, "--report", tmp_path / "page.html").stderr
    cli("impute", "fill", *options, "--output", tmp_path / "out.csv")
    page = (tmp_path / "page.html").read_text(encoding="utf-8").partition("</main>")[0]
    charts = list(map(json.loads, re.findall(r'application/json">(.*?)</script>', page)))
    filled, observed = charts[1]["data"]
    assert filled["y"] == pytest.approx(pd.read_csv(tmp_path / "out.csv")["a"][50:60].tolist(), rel=1e-3)
    assert max(observed["y"]) == 99
    assert "too many to draw" in page
    assert all(chart["layout"][axis]["title"]["text"] for chart in charts for axis in ("xaxis", "yaxis"))
    assert said.splitlines()[-1].startswith("Use mice_pmm. On gaps like this table's own")


def test_a_wrong_regression_is_refused(cli, plant, tmp_path):
    options = ["--regress", "flow", "--regress", "date", "--report", tmp_path / "report.html"]
    assert "predictors from: flow" in cli("impute", "compare", plant, *options, exit_code=2).stderr


def test_methods_are_listed(cli):
    assert [row["method"] for row in json.loads(cli("impute", "methods", "--format", "json").stdout)] == list(METHODS)


@pytest.mark.parametrize(("separator", "mark"), [",.", ";,"])
def test_observed_numbers_keep_every_digit(separator, mark, filled):
    text = "day,meter,long,lab\n1,123456789012.340,123456789133272.8281,<0.50\n2,{},{},{}\n"
    text += "3,123456789014.345,123456789133274.8281,1.50\n4,123456789015.1,123456789133275.8281,2.00\n"
    written = filled(text.format("", "", "").translate(str.maketrans(",.", separator + mark))).splitlines()
    assert [written[row] for row in (0, 1, 3, 4)] == [text.splitlines()[row] for row in (0, 1, 3, 4)]
    assert written[2].split(",")[1::2] == ["123456789013.3425", "1"]


def test_a_time_in_numbers_stays_as_it_was(filled):
    text = "minute,x\n-10,0\n0,{}\n2.5,5\n"
    assert filled(text.format(""), "--time", "minute") == text.format(4)
