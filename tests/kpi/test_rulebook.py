import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sk_dss import ConfigError, Plant, kpi
from sk_dss.workspace.folder import load_rulebook

RULEBOOK = load_rulebook()
BLOCK = """
[mine]
title = "Mine"
rules = [{{name = "a", text = "{}"}}, {{name = "b", text = "{}"}}]
[mine.inputs.energy]
kpi = "energy_kwh_per_m3"
direction = "lower is better"
terms = {{good = 0, poor = 1}}
"""


def scheme(pe, **plant):
    return kpi.scheme_for(RULEBOOK, Plant(id="p", name="p", **plant), kpi.Basis("cod", pe, pe / 5))


def load(tmp_path, name, text, benchmarks="published"):
    (tmp_path / "kpi_rules").mkdir()
    (tmp_path / "kpi_rules" / f"{name}.toml").write_text(text)
    return load_rulebook(tmp_path, benchmarks)


def scores(values, pe=1e6, spread=1.0):
    values = np.array(values, dtype=float)
    kpis = {kpi.RANKED_KPI + end: values * f for end, f in zip(kpi.ENDS, (1, 1 / spread, spread), strict=True)}
    return kpi.with_grades(kpis, scheme(pe))


def test_the_score_spans_its_scale_and_is_anchored_on_the_benchmark():
    assert scores([5, 27.5, 34.8, 42.1, 200], pe=150_000)["score"].tolist() == [100, 75, 50, 25, 0]


@given(st.floats(3, 2000), st.floats(1, 3), st.floats(100, 5e6))
def test_more_energy_never_raises_the_score_and_the_range_follows_the_kpis(value, factor, pe):
    graded = scores([value / factor, value, value * factor], pe, factor)
    better, middle, worse = graded["score"]
    assert better >= middle >= worse
    assert (graded["score_low"][1], graded["score_high"][1]) == (worse, better)


def test_benchmarks_are_near_published_figures_and_have_no_cliff():
    def good(pe, name=kpi.RANKED_KPI, **plant):
        return scheme(pe, **plant).indicators[name].benchmark.good

    assert [good(pe) for pe in (632, 4472, 31623, 316228)] == pytest.approx([76, 48, 42, 23], rel=0.35)  # Vaccari 2018
    assert good(149_999) == pytest.approx(good(150_001), abs=0.01)
    assert good(150_000, "aeration_kwh_per_pe_year") == pytest.approx(0.65 * 27.5)
    assert good(50_000, "energy_kwh_per_m3", treatment="nitrification") == pytest.approx(0.424 + 1362 / 10_000)  # ECAM


def test_the_set_by_size_only_is_vaccaris():
    rulebook = load_rulebook(None, "size_only")
    schemes = (kpi.scheme_for(rulebook, Plant(id="p", name="p"), kpi.Basis("cod", pe, 99)) for pe in (100, 4472, 1e5))
    assert [each.indicators[kpi.RANKED_KPI].benchmark.good for each in schemes] == pytest.approx(
        [76, 48, 32.5], abs=0.01
    )


def test_an_own_set_outranks_the_published_one_only_when_chosen(tmp_path):
    text = '[ours]\nset = "ours"\nkpi = "energy_kwh_per_pe_year"\ngood = 30\npoor = 50\nsource = "ours"'
    for rulebook, good in ((load(tmp_path, "benchmarks", text, "ours"), 30), (load_rulebook(tmp_path), 27.5)):
        own = kpi.scheme_for(rulebook, Plant(id="p", name="p"), kpi.Basis("cod", 150_000, 30_000))
        assert own.indicators[kpi.RANKED_KPI].benchmark.good == pytest.approx(good)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("if energy is good then grade is good", "no rule fires when energy is 1"),
        ("if energy is poor then grade is excellent", "a worse value raises the score"),
        ("if energy is por then grade is poor", "unknown term of energy 'por'; the nearest is 'poor'"),
        ("energy poor", "does not read"),
    ],
)
def test_a_faulty_block_is_refused(tmp_path, second, message):
    with pytest.raises(ConfigError, match=f"blocks.toml: mine: .*{message}"):
        load(tmp_path, "blocks", BLOCK.format("if energy is good then grade is good", second))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("energy_kw / pe", "the nearest is 'energy_kwh'"),
        ("__import__('os')", "may only have"),
        ("pe.real", "may only have"),
        ("pe ^ 2", "may only have"),
        ("min(pe)", "takes 2 values"),
        ("pe /", "not a formula"),
    ],
)
def test_a_faulty_formula_is_refused(tmp_path, formula, message):
    with pytest.raises(ConfigError, match=message):
        load(tmp_path, "kpis", f'[mine]\nlabel = "Mine"\nunit = "x"\nformula = "{formula}"')


def test_a_users_kpi_carries_the_range_of_its_inputs(tmp_path):
    rulebook = load(tmp_path, "kpis", '[mine]\nlabel = "Mine"\nunit = "x"\nformula = "max(rain_mm, 2) ** 2 / pe"')
    own = kpi.scheme_for(rulebook, Plant(id="p", name="p"), kpi.Basis("cod"))
    days = {
        "rain_mm": np.array([10.0]),
        "pe": np.array([50.0]),
        "pe_low": np.array([25.0]),
        "pe_high": np.array([100.0]),
    }
    assert [kpi.row_kpis(days, own)["mine" + end][0] for end in kpi.ENDS] == [2, 1, 4]
