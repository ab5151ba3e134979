from datetime import date

import numpy as np
import pandas as pd
import pytest
from fleets import add_plant, printed

import sk_dss
from sk_dss.accounts.directive import next_audit
from sk_dss.config.base import load_rules
from sk_dss.config.directive import Obligation


@pytest.mark.parametrize(
    ("pe", "last", "due"),
    [
        (9_999, None, None),
        (10_000, None, date(2032, 12, 31)),
        (100_000, None, date(2028, 12, 31)),
        (100_000, date(2020, 5, 1), date(2028, 12, 31)),
        (100_000, date(2028, 2, 29), date(2032, 2, 29)),
    ],
)
def test_when_an_audit_is_due(pe, last, due):
    audit = next_audit(load_rules(Obligation, "directive", None).values(), pe, last)
    assert (audit and audit.due) == due


def test_the_fleet_against_the_directive(cli, tmp_path):
    days, rng = pd.date_range("2024-01-01", "2024-12-31", name="date"), np.random.default_rng(0)
    wobble, sampled = rng.uniform(0.97, 1.03, 366), np.where(np.arange(366) % 7 == 0, 1, np.nan)
    for name, pe, used, made in (
        ("large", 200_000, 3000, 1500),
        ("medium", 50_000, 1000, 0),
        ("small", 5000, 300, 300),
    ):
        table = {"flow_m3": 2000, "energy_kwh": used} | ({"energy_generated_kwh": made} if made else {})
        samples = {"tn_in_mg_l": 40, "tn_out_mg_l": 9, "tp_in_mg_l": 8, "tp_out_mg_l": 0.4}
        table |= {key: value * sampled for key, value in samples.items()}
        add_plant(tmp_path, name, pd.DataFrame(table, days).mul(wobble, axis=0), legal_pe=pe)
    cli("-C", tmp_path, "run", "--workers", 1)
    plants = printed(cli("-C", tmp_path, "directive", "--format", "csv")).set_index("plant")
    assert plants["nutrient_limits"].fillna("").to_dict() == {
        "large": "failed",
        "medium": "met",
        "small": "",
    }  # 8 or 10
    assert plants["audit_known"].dropna().tolist() == ["not checked against the text"] * 2
    steps = sk_dss.directive(sk_dss.Workspace(tmp_path)).milestones
    assert steps["renewable_share_pct"].tolist() == pytest.approx([100 * 1500 / 4000] * 4)
    assert steps["short_kwh_per_year"].tolist() == pytest.approx(np.array([0, 100, 1300, 2500]) * wobble[1:].sum())
    assert "large: " in cli("-C", tmp_path, "directive").stdout

    cli("-C", tmp_path, "plant", "set", "large", "timezone=Australia/Melbourne")
    workspace = sk_dss.Workspace(tmp_path)
    outside = sk_dss.directive(workspace)
    assert outside.plants.dropna(subset="audit_due")["plant"].tolist() == ["medium"]
    assert outside.milestones["renewable_share_pct"].tolist() == [0] * 4
    assert "EU directive," not in sk_dss.write_audit(workspace, "large").read_text()
    assert "Next audit by" not in sk_dss.period_report(workspace, 2024, ["large"]).page.read_text()
    cli("-C", tmp_path, "plant", "set", "large", "timezone=Europe/Oslo", "in_eu=true")
    assert "Next audit by" in sk_dss.period_report(sk_dss.Workspace(tmp_path), 2024).page.read_text()

    (tmp_path / "kpi_rules").mkdir()
    own = (
        '[audit_large]\nby = 2027-06-30\nfrom_pe = 40_000\naudit_every_years = 4\nknown = "checked"\nsource = "our law"'
    )
    (tmp_path / "kpi_rules" / "directive.toml").write_text(own)
    medium = sk_dss.directive(sk_dss.Workspace(tmp_path), ["medium"]).plants.iloc[0]
    assert (medium["audit_due"].date(), medium["audit_known"]) == (date(2027, 6, 30), "checked")
