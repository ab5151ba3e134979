"""Expected values are worked by hand from the scores of Resolución 2115 de 2007, or are the official ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sk_dss.config.indices import load_index
from sk_dss.lab.sample_files import SampleFile
from sk_dss.lab.wqi import irca_table
from sk_dss.water_quality import Samples, class_of, irca, irca_estimate, means
from sk_dss.water_quality.samples import judge

IRCA = load_index("irca")
SCORED = {name: rule for name, rule in IRCA.criteria.items() if not rule.decisive}


def one(**results):
    return irca(Samples(pd.DataFrame([results])), IRCA).iloc[0]


def test_the_scores_add_up_to_100():
    assert sum(rule.weight for rule in SCORED.values()) == 100


def test_only_what_was_analysed_counts():
    result = one(turbidity=5, ph=7, e_coli=0, iron=0.4, colour=np.nan)
    assert result["irca"] == pytest.approx(100 * (15 + 1.5) / (15 + 1.5 + 25 + 1.5))
    assert (result["risk"], result["failing"]) == ("high", "turbidity; iron")
    assert result[["irca_lowest", "irca_highest", "analysed_pct"]].tolist() == pytest.approx([16.5, 73.5, 43])


def test_a_result_on_its_limit_passes():
    assert one(turbidity=2, ph=6.5, free_chlorine=2, nitrite=0.1, lead=0.01)["irca"] == 0


@pytest.mark.parametrize("results", [{"lead": 0.011, "ph": 7}, {"giardia": 1}])
def test_a_poison_or_parasite_makes_water_unfit(results):
    assert one(**results)[["irca", "irca_lowest", "irca_highest", "risk"]].tolist() == [100, 100, 100, "unfit"]


def test_a_sample_without_scored_results_has_no_index():
    assert one(lead=0.0)[["irca", "risk"]].isna().all()


@pytest.mark.parametrize(
    ("name", "sign", "value", "verdict"),
    [
        ("e_coli", "<", 1, "passes"),
        ("e_coli", "<", 1.8, "passes"),
        ("e_coli", ">", 0, "fails"),
        ("nitrite", "<", 0.1, "passes"),
        ("nitrite", "<", 0.5, "doubtful"),
        ("turbidity", ">", 2, "fails"),
        ("turbidity", ">", 1, "doubtful"),
        ("free_chlorine", "<", 0.3, "fails"),
        ("free_chlorine", "<", 0.5, "doubtful"),
    ],
)
def test_results_beyond_a_detection_limit(name, sign, value, verdict):
    marks = {"below" if sign == "<" else "above": pd.DataFrame({name: [True]})}
    samples = Samples(pd.DataFrame({name: [value]}), **marks)
    verdicts = judge(samples, IRCA.criteria)
    assert (verdicts.failing[name][0], verdicts.doubtful[name][0]) == (verdict == "fails", verdict == "doubtful")
    assert (irca(samples, IRCA)["irca_highest"][0] == pytest.approx(100)) == (verdict != "passes")


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=22, max_size=22))
def test_the_bounds_hold_the_index_of_the_whole_sample(cells):
    whole = {name: rule.max + fails for (name, rule), (fails, _) in zip(SCORED.items(), cells, strict=True)}
    part = one(**{name: np.nan if hide else whole[name] for name, (_, hide) in zip(whole, cells, strict=True)})
    assert part["irca_lowest"] - 1e-9 <= one(**whole)["irca"] <= part["irca_highest"] + 1e-9


def test_risk_levels_at_their_edges():
    values = [0, 5.066, 5.1, 14.089, 14.098, 35.03, 35.105, 75, 80, 80.1]
    expected = ["none", "none", "low", "low", "medium", "medium", "high", "high", "high", "unfit"]
    assert list(class_of(values, IRCA.classes)) == expected


def test_the_estimate_recovers_a_planted_link():
    dirty = np.arange(60) % 3 == 0
    values = pd.DataFrame({"total_coliforms": 40.0 * dirty, "e_coli": 9.0 * dirty, "ph": 7.0})
    values.loc[[0, 1], "e_coli"] = np.nan
    values.loc[2] = np.nan
    result = irca_estimate(Samples(values), IRCA)
    expected = [100 * 40 / 41.5, 0, np.nan, 100 * 40 / 41.5]
    assert result["irca_estimate"][:4].tolist() == pytest.approx(expected, abs=3, nan_ok=True)
    assert result["estimated"][:4].tolist() == ["e_coli", "e_coli", "", ""]


def test_means_keep_namesakes_and_years_apart():
    context = pd.DataFrame({"department": list("AABAA"), "municipality": "San José"})
    context["date"] = pd.to_datetime(["2024-01-05", "2024-01-20", "2024-01-05", "2025-01-05", "2024-01-21"])
    samples = Samples(pd.DataFrame({"turbidity": [1, 5, 5, 1, np.nan]}), context=context)
    table = means(irca(samples, IRCA), samples, IRCA.classes, ["site", "month"])
    assert table[["department", "month", "samples", "irca", "risk"]].to_numpy().tolist() == [
        ["A", "2024-01", 2, 50, "high"],
        ["A", "2025-01", 1, 0, "none"],
        ["B", "2024-01", 1, 100, "unfit"],
    ]


def test_single_samples_match_sivicap(real_data):
    path = real_data / "raw/irca-sivicap-2015/sivicap2015_completo.csv"
    official, outcome = pd.read_csv(path), irca_table(SampleFile(path))
    single = official["TOTAL MUESTRAS"] == 1
    assert single.sum() == 7
    assert outcome.table["irca"][single].tolist() == pytest.approx(official["IRCA PROMEDIO"][single].tolist(), abs=0.01)
    assert "rows_are_means" in [finding.code for finding in outcome.findings]


def test_risk_levels_match_the_official_table(real_data):
    table = pd.read_csv(real_data / "raw/irca-municipal/calidad_agua_colombia.csv", na_values="ND")
    spanish = ["Sin riesgo", "Riesgo bajo", "Riesgo medio", "Riesgo alto", "Inviable sanitariamente"]
    for zone in ("", "urbano", "rural"):
        rows = table[[f"IRCA{zone}", f"Nivel de riesgo {zone}".strip()]].dropna()
        assert list(class_of(rows.iloc[:, 0], IRCA.classes).rename_categories(spanish)) == rows.iloc[:, 1].tolist()
