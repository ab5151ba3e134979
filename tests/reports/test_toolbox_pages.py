"""The pages of the backtest, the rule blocks and the e-nose."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from sk_dss import enose
from sk_dss.estimation.backtesting import MEAN, RECIPE, Backtest, _scores
from sk_dss.lab.enose import explore_samples, train_model
from sk_dss.reports.backtest import write_backtest
from sk_dss.workspace.rules import plot_rules


def read(path):
    page = path.read_text(encoding="utf-8").partition("</main>")[0]
    return page, list(map(json.loads, re.findall(r'application/json">(.*?)</script>', page)))


def planted(samples, misses):
    """A backtest of weekly samples of 500 mg/L, which each method misses with the given standard deviation."""
    rng = np.random.default_rng(0)
    known = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=samples, freq="7D")})
    known = known.assign(pollutant="cod", trial=0, flow_m3=1000.0, measured=500.0)
    parts = [
        known.assign(method=method, estimated=rng.normal(500, miss, samples))
        for method, miss in zip(["default", RECIPE, MEAN], misses, strict=True)
    ]
    days = pd.concat(parts, ignore_index=True).eval("low = estimated - 50").eval("high = estimated + 50")
    return Backtest(_scores(days), days, "default", "")


@pytest.mark.parametrize(
    ("samples", "misses", "said", "unsaid"),
    [
        (100, (20, 60, 100), ["are better than the plain mean of the samples, and better than"], "Do not rely"),
        (100, (100, 30, 100), ["not clearly better", "and worse than", "Do not rely", "range held only"], "chance"),
        (12, (20, 22, 22), ["not clearly better", "level with", "With only 12 samples"], "range held only"),
    ],
)
def test_a_backtest_opens_with_a_verdict(samples, misses, said, unsaid, tmp_path):
    write_backtest(tmp_path / "page.html", "A", planted(samples, misses))
    page, (_, over_time) = read(tmp_path / "page.html")
    verdict = re.search(r'</h1>\s*<p class="verdict">(.*?)</p>', page)[1]
    assert [words for words in said if words not in verdict] == []
    assert unsaid not in verdict
    assert {trace["mode"] for trace in over_time["data"]} == {"markers"}


def test_every_axis_of_the_rules_is_in_words(tmp_path):
    _, charts = read(plot_rules(tmp_path))
    titles = {chart["layout"][axis]["title"]["text"] for chart in charts for axis in ("xaxis", "yaxis")}
    assert "Score, 0 to 100 (best)" in titles
    assert [title for title in titles if "_" in title or not re.search(r", |<br>", title)] == []


def test_no_table_has_a_heading_from_the_code(tmp_path):
    data = enose.measurements(enose.simulate_readings(4))
    explore_samples(data, tmp_path / "explore.html")
    train_model(data, tmp_path / "model", tmp_path / "train.html", method="forest", hold_out=None, trees=5, seed=0)
    for path in (tmp_path / "explore.html", tmp_path / "train.html", plot_rules(tmp_path)):
        headings = set(re.findall(r"<th\b[^>]*>(.*?)</th>", read(path)[0])) - set(data.context["label"])
        assert headings
        assert [heading for heading in headings if "_" in heading or heading[0].islower()] == []
