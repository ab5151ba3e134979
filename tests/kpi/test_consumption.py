"""What counts as a plant's consumption, and what may rest on a guessed unit."""

import numpy as np
import pandas as pd
import pytest
from fleets import add_plant, records

import sk_dss
from sk_dss.kpi.stages import stage_meters

RANDOM = np.random.default_rng(0)
AIR, MIXERS, SLUDGE, INLET, P1, P2 = (kwh * RANDOM.uniform(0.8, 1.2, 120) for kwh in (2000, 300, 2600, 500, 200, 150))


@pytest.mark.parametrize(
    ("meters", "total"),
    [
        ({"aeration": AIR, "submeter_sludge": SLUDGE, "submeter_inlet": INLET}, AIR + SLUDGE + INLET),
        ({"aeration": AIR, "submeter_3": AIR, "submeter_inlet": INLET}, AIR + INLET),
        ({"aeration": AIR, "submeter_3": AIR + MIXERS, "submeter_inlet": INLET}, AIR + MIXERS + INLET),
        ({"aeration": AIR, "submeter_biology": AIR + SLUDGE, "submeter_inlet": INLET}, AIR + SLUDGE + INLET),
        ({"aeration": AIR + P1, "submeter_a": AIR, "submeter_b": P1, "submeter_c": INLET}, AIR + P1 + INLET),
        ({"pump_1": P1, "pump_2": P2, "aeration": AIR, "submeter_sludge": SLUDGE}, P1 + P2 + AIR + SLUDGE),
        ({"pump_1": P1, "pump_2": P2, "submeter_x": P1 + P2, "submeter_sludge": SLUDGE}, P1 + P2 + SLUDGE),
        ({"aeration": AIR, "pump_1": P1}, 0),
    ],
)
def test_each_stage_counts_once(meters, total):
    columns = {f"{name}_kwh": values for name, values in meters.items()}
    np.testing.assert_allclose(np.sum([columns[name] for name in stage_meters(columns)], axis=0), total)


def test_a_definition_can_name_the_stages():
    table = records(days=120).drop(columns="energy_kwh").assign(aeration_kwh=AIR, submeter_a_kwh=SLUDGE)
    named = sk_dss.Plant(id="a", name="a", stage_meters=["submeter_a_kwh"])
    np.testing.assert_allclose(sk_dss.assess(table).daily["energy_kwh"], AIR + SLUDGE)
    np.testing.assert_allclose(sk_dss.assess(table, plant=named).daily["energy_kwh"], SLUDGE)


def test_bought_power_beside_a_digester_is_not_ranked_until_the_user_says_and_is_then_called_bought(tmp_path, cli):
    table = records().rename(columns={"energy_kwh": "energy_bought_kwh"}).assign(biogas_m3=np.resize(AIR / 3, 500))
    add_plant(tmp_path, "doubt", table)
    add_plant(tmp_path, "said", table, generates_power=False)
    add_plant(tmp_path, "metered", records())
    workspace = sk_dss.Workspace(tmp_path)
    assert "generates_power = false" in [f.message for f in sk_dss.run(workspace).findings["doubt"]][-1]
    ranks = sk_dss.rank(workspace).set_index("plant")
    assert ranks["energy_basis"].dropna().to_dict() == {"metered": "meter", "said": "bought"}
    assert pd.isna(ranks.loc["doubt", "rank"])
    assert "on bought power" in cli("-C", tmp_path, "rank").stdout
    page = (tmp_path / "reports/plants/said.html").read_text("utf-8")
    assert ("Electricity bought" in page, "Electricity consumed" in page) == (True, False)
    origins = sk_dss.explain(workspace, "metered", window=30).inputs.set_index("variable")["origin"]
    assert origins["energy_bought_kwh"].endswith("days derived")


@pytest.mark.parametrize(("header", "diagnosed"), [("Biogas (m3/d)", True), ("Biogas", False)])
def test_no_diagnosis_rests_on_a_guessed_unit(tmp_path, header, diagnosed):
    gas = np.resize(AIR / 8, 500)  # 8 L per PE and day
    gas[-3] /= 10
    add_plant(tmp_path, "a", records().assign(**{header: gas}))
    workspace = sk_dss.Workspace(tmp_path)
    [withheld] = [each for each in sk_dss.run(workspace).findings["a"] if each.code == "kpi_withheld"]
    assert ("low_gas_yield" in sk_dss.export(workspace, "scenarios")["scenario"].tolist()) == diagnosed
    assert withheld.message.endswith("Check biogas_m3." if diagnosed else "Check the unit of biogas_m3.")
    reason = sk_dss.explain(workspace, "a", window=30).blocks.set_index("block").loc["biogas", "not_graded"]
    assert pd.isna(reason) if diagnosed else reason == "no stated unit for biogas_m3"
