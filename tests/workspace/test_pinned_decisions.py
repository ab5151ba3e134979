"""Decisions that the documentation states, through the public names only."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from fleets import END, add_plant, records

import sk_dss


def ranking(root, window, **plants):
    for name, table in plants.items():
        add_plant(root, name, table)
    workspace = sk_dss.Workspace(root)
    assert not sk_dss.run(workspace).failed
    return sk_dss.rank(workspace, window).set_index("plant")


def test_a_result_below_the_detection_limit_counts_as_half_of_that_limit():
    table = pd.DataFrame(
        {"flow_m3": 10_000, "energy_kwh": 5000, "bod_in_mg_l": 250, "bod_out_mg_l": ["<5", "5", "<10"]},
        pd.date_range("2024-01-01", periods=3, name="date"),
    )
    # Of 250 mg/L, 2.5 mg/L is 1 % and 5 mg/L is 2 %.
    assert sk_dss.assess(table).daily["bod_removal_pct"].tolist() == pytest.approx([99, 98, 98])


def test_a_plant_is_ranked_only_with_energy_on_half_of_the_windows_days(tmp_path):
    def without_energy_on(days):
        table = records(days=200)
        table[["flow_m3", "energy_kwh"]] = table[["flow_m3", "energy_kwh"]].interpolate()
        table.loc[table.index[-1 - days : -1], "energy_kwh"] = np.nan
        return table

    table = ranking(tmp_path, 100, half=without_energy_on(50), less=without_energy_on(51))
    assert table["coverage"].to_dict() == pytest.approx({"half": 0.5, "less": 0.49})
    assert table["rank"].notna().to_dict() == {"half": True, "less": False}


@pytest.mark.parametrize(("days_behind", "expected"), [((0, 10, 20), 10), ((0, 5, 10, 20), 5)])
def test_a_ranking_is_of_the_latest_day_that_half_of_the_plants_have_reached(tmp_path, days_behind, expected):
    plants = {f"behind-{days}": records(days=120).iloc[: 120 - days] for days in days_behind}
    table = ranking(tmp_path, 60, **plants)
    assert set(pd.to_datetime(table["as_of"]).dt.date) == {END - timedelta(expected)}
