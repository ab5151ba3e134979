from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss import intake
from sk_dss.advice import compliance, each_sample
from sk_dss.advice.effluent import allowed_failures
from sk_dss.config.base import load_rules
from sk_dss.config.permits import Permit
from sk_dss.findings import ConfigError

END = date(2023, 12, 31)
EU, SENSITIVE = (load_rules(Permit, "permits", None)[name] for name in ("eu", "eu_sensitive"))


def year(**samples):
    """Records of 2023 with twelve samples, 30 days apart; a list gives the first few, and the rest are clean."""
    clean = {"bod_out_mg_l": 10, "cod_out_mg_l": 50}
    days = pd.DataFrame({"flow_m3": 1000.0}, index=pd.date_range("2023-01-01", END, name="date"))
    for name, values in (clean | samples).items():
        padded = values + [clean.get(name, np.nan)] * (12 - len(values)) if isinstance(values, list) else values
        days[name] = pd.Series(padded, index=days.index[:360:30], dtype=float)
    return days


def own(tmp_path, limit):
    (tmp_path / "kpi_rules").mkdir()
    (tmp_path / "kpi_rules/permits.toml").write_text(f'[own]\ntitle = "Ours"\nsource = "Licence"\nlimit = [{limit}]')
    return load_rules(Permit, "permits", tmp_path)["own"]


@pytest.mark.parametrize(
    ("samples", "allowed"), [(4, 1), (7, 1), (8, 2), (16, 2), (17, 3), (52, 5), (351, 25), (365, 25)]
)
def test_the_directives_table(samples, allowed):
    assert allowed_failures(samples) == allowed


@pytest.mark.parametrize(
    ("samples", "status"),
    [
        ({}, "met"),
        ({"bod_out_mg_l": 25}, "met"),
        ({"bod_out_mg_l": [30, 50]}, "met"),
        ({"bod_out_mg_l": [30, 30, 30]}, "failed"),
        ({"bod_out_mg_l": [51]}, "failed"),
        ({"bod_out_mg_l": 30, "bod_in_mg_l": 100}, "met"),
        ({"bod_out_mg_l": 30, "bod_in_mg_l": 99}, "failed"),
        ({"bod_out_mg_l": 30, "bod_in_mg_l": 0}, "failed"),
        ({"bod_out_mg_l": 30, "bod_in_mg_l": 95, "flow_out_m3": 900}, "met"),
        ({"bod_out_mg_l": 30, "bod_in_mg_l": 95, "flow_out_m3": 0.0116}, "failed"),
        ({"bod_out_mg_l": 30, "bod_out_mg_l_below_limit": 1}, "met"),
        ({"tss_out_mg_l": 40}, "failed"),
        ({"cod_out_mg_l": np.nan}, "unknown"),
        ({"cod_out_mg_l": [50] * 3 + [np.nan] * 9}, "unknown"),
        ({"cod_out_mg_l": [251] + [np.nan] * 11}, "failed"),
        ({"cod_out_mg_l": np.nan, "bod_out_mg_l": 30}, "failed"),
    ],
)
def test_the_directives_test(samples, status):
    assert compliance(year(**samples), EU, END, 5000).status == status


def test_a_failure_gives_its_figures():
    result = compliance(year(bod_out_mg_l=[30, 30, 30], bod_in_mg_l=60), EU, END, 5000)
    assert "BOD failed in 3 of 12 samples, where the permit allows 2" in result.summary
    bod = result.parameters[0]
    assert (bod.mean_mg_l, bod.removal_pct) == pytest.approx((15, 75))


def test_only_the_year_to_the_end_counts():
    days = year(bod_out_mg_l=[60])
    assert compliance(days, EU, END).status == "failed"
    assert compliance(days, EU, date(2024, 1, 1)).status == "met"
    assert "no effluent samples" in compliance(days, EU, date(2022, 12, 31)).summary


@pytest.mark.parametrize(
    ("pe", "phosphorus", "status"),
    [
        (9_000, 3, "met"),
        (10_000, 3, "failed"),
        (100_000, 1.5, "met"),
        (100_001, 1.5, "failed"),
        (200_000, [3, 0.2, 0.2, 0.2], "met"),
        (200_000, [3], "unknown"),
        (None, 0.1, "unknown"),
    ],
)
def test_nutrient_limits_are_yearly_means_that_depend_on_size(pe, phosphorus, status):
    any_number = SENSITIVE.model_copy(update={"samples_due": ()})
    assert compliance(year(tp_out_mg_l=phosphorus, tn_out_mg_l=5), any_number, END, pe).status == status


def test_a_yearly_removal_is_weighted_by_flow():
    days = year(tp_out_mg_l=[3] * 12, tp_in_mg_l=[70] + [10] * 11, tn_out_mg_l=5)
    assert compliance(days, SENSITIVE, END, 20_000).status == "met"  # 36 of 180 left
    days.loc["2023-01-01", "flow_m3"] = 500
    assert compliance(days, SENSITIVE, END, 20_000).status == "failed"  # 34.5 of 145 left


def test_legal_pe_is_the_mean_of_the_highest_week():
    days = year(bod_in_mg_l=120)
    days.loc[["2023-03-06", "2023-03-12", "2023-03-13"], "bod_in_mg_l"] = [240, 480, 300]  # Monday, Sunday, Monday
    assert compliance(days, EU, END).legal_pe == pytest.approx(360 * 1000 / 60)
    assert compliance(year(), EU, END).legal_pe is None
    assert compliance(year(cod_in_mg_l=[600, 240]), EU, END).legal_pe == pytest.approx(600 * 1000 / 120)


def test_the_legal_pe_selects_the_limits_unless_the_permit_states_a_size():
    days = year(bod_in_mg_l=[1200] + [440] * 11, tn_out_mg_l=40, tp_out_mg_l=6)  # a mean of 8,389 PE
    verdict = compliance(days, SENSITIVE, END)
    assert (verdict.legal_pe, verdict.status) == (20_000, "failed")
    assert compliance(days, SENSITIVE, END, 8_000).status == "met"


@pytest.mark.parametrize(
    ("pe", "samples", "status"),
    [(9_999, 4, "met"), (10_000, 11, "unknown"), (10_000, 12, "met"), (49_999, 12, "met"), (50_000, 12, "unknown")],
)
def test_larger_plants_owe_more_samples(pe, samples, status):
    assert compliance(year(cod_out_mg_l=[50] * samples + [np.nan] * (12 - samples)), EU, END, pe).status == status


@pytest.mark.parametrize(("influent", "status"), [(600, "met"), (150, "failed")])
def test_the_ceiling_binds_only_a_sample_that_fails(influent, status):
    assert compliance(year(bod_in_mg_l=[influent], bod_out_mg_l=[55]), EU, END, 5000).status == status


@pytest.mark.parametrize("times", [("", ""), (" 08:00", " 16:00")])
@pytest.mark.parametrize("results", [(400, 60), (60, 400)])
def test_each_sample_of_a_day_is_tested(tmp_path, times, results):
    rows = [f"{day.date()}{times[0]},1000,10,50" for day in pd.date_range("2023-01-01", periods=12, freq="30D")]
    rows += [f"2023-12-20{time},1000,10,{cod}" for time, cod in zip(times, results, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(["date,Flow (m3/d),BOD out,COD out", *rows]))
    records = intake.read_records(tmp_path / "a.csv", today=date(2024, 1, 1)).records
    bod, cod = compliance(each_sample(records), EU, END, 5000).parameters
    assert (cod.status, cod.samples, cod.failing, bod.status) == ("failed", 14, 1, "met")


@pytest.mark.parametrize(("inorganic", "status"), [(9, "unknown"), (16, "failed")])
def test_german_nges_can_show_a_breach_of_total_nitrogen_but_no_compliance(inorganic, status):
    table = year(tp_out_mg_l=1, tn_out_mg_l=inorganic).rename(columns={"tn_out_mg_l": "Nges Ablauf (mg/l)"})
    days = intake.read_records(table, today=date(2024, 1, 1)).records.days
    verdict = compliance(days, SENSITIVE, END, 20_000)
    assert verdict.status == status
    assert "inorganic" in verdict.summary


def test_a_plants_own_permit(tmp_path):
    permit = own(tmp_path, '{ pollutant = "nh4", mg_l = 5, test = "every" }')
    assert compliance(year(nh4_out_mg_l=[1, 1, 1, 5]), permit, END).status == "met"
    assert compliance(year(nh4_out_mg_l=[1, 1, 1, 6]), permit, END).status == "failed"


def test_a_limit_on_removal_alone_needs_influent_samples(tmp_path):
    permit = own(tmp_path, '{ pollutant = "cod", removal_pct = 80 }')
    assert compliance(year(), permit, END).status == "unknown"
    assert compliance(year(cod_in_mg_l=250), permit, END).status == "met"
    assert compliance(year(cod_in_mg_l=240), permit, END).status == "failed"


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ('{ pollutant = "cod" }', "give mg_l"),
        ('{ pollutant = "cod", removal_pct = 0.75 }', "removal_pct"),
        ('{ pollutant = "cod", mg_l = 90, ceiling_mg_l = 80 }', "must not be below"),
        ('{ pollutant = "cod", mg_l = 90 }, { pollutant = "cod", mg_l = 80 }', "two limits on cod"),
    ],
)
def test_a_wrong_permit_is_refused(tmp_path, limit, message):
    with pytest.raises(ConfigError, match=message):
        own(tmp_path, limit)
