"""Tables with a row for each plant, as `plant set` and `benchmark` read them."""

import numpy as np
import pytest

from sk_dss.intake import read_plants


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Tariff (ct)", "24,1"),
        ("Tariff in cents", "24,1"),
        ("Tariff (C$/kWh)", "0,241"),
        ("Price AUD/kWh", "0,241"),
        ("Tariff (Eur/M Wh)", "241"),
        ("Tariff 2024", "0,241"),
        ("Price per kWh", "0,241"),
        ("Price ct/kWh", "24,1"),
        ("Arbeitspreis in ct/kWh", "24,1"),
        ("Energy cost [€/MWh]", "241"),
        ("Unit rate (p per kWh)", "24,1"),
        ("Tariff", "0,241 €"),
        ("Tariff", "£0,241"),
    ],
)
def test_a_tariff_is_for_a_kwh_in_whole_units(write, header, cell):
    plants, findings = read_plants(write(f"Plant;Inflow (m3);{header}\na;1;{cell}\nb;2;{cell}\n"))
    assert (plants["tariff_per_kwh"].tolist(), findings) == ([0.241, 0.241], ())


@pytest.mark.parametrize(
    "header", ["Tariff zone", "Tariff (EUR/PE)", "Gas price (ct/kWh)", "CO2 generated (kg/kWh)", "Energy cost (EUR)"]
)
def test_other_figures_are_not_taken_for_the_tariff(write, header):
    plants, findings = read_plants(write(f"Plant,{header}\na,2\nb,3\n"))
    assert "tariff_per_kwh" not in plants
    assert [finding.code for finding in findings] == (["perhaps_tariff"] if "/kWh" in header else [])


@pytest.mark.parametrize("head", ["Plant,Capacity (PE)", "Plant,Capacity [EW]", "Plant,Capacity (kg/d)"])
def test_a_capacity_that_is_not_a_flow_is_left_out(write, head):
    plants, findings = read_plants(write(f"{head}\na,45000\nb,9000\n"))
    assert "capacity_m3_d" not in plants
    assert [finding.code for finding in findings] == ["unit_unfit"]


def test_of_two_capacities_the_flow_is_taken_in_the_unit_of_its_cells(write):
    plants, _ = read_plants(write("Plant,Capacity (PE),Design flow\na,45000,9 ML/d\nb,9000,2 ML/d\n"))
    np.testing.assert_allclose(plants["capacity_m3_d"], [9000, 2000])


@pytest.mark.parametrize(("head", "rest"), [("Plant,Region,Tariff", ""), ("Plant,Region,Tariff,Capacity", ",500")])
def test_a_word_among_the_first_plants_figures_is_reported_and_costs_no_row(write, head, rest):
    plants, findings = read_plants(write(f"{head}\na,North,tbd{rest}\nb,South,0.2{rest}\nc,South,0.3{rest}\n"))
    assert plants["region"].tolist() == ["North", "South", "South"]
    assert [finding.code for finding in findings] == ["not_a_number"]


def test_a_first_row_with_a_figure_is_data_though_another_cell_could_be_a_header(write):
    plants, _ = read_plants(write("Plant,Capacity,Tariff\na,500,inf\nb,600,0.2\nc,700,0.3\n"))
    assert plants["capacity_m3_d"].tolist() == [500, 600, 700]


@pytest.mark.parametrize("total", [",Total,300", "Total,,300"])
def test_a_total_is_no_plant_wherever_the_names_stand(write, total):
    plants, _ = read_plants(write(f"Region,Plant,Inflow (m3)\nNorth,a,100\nSouth,b,200\n{total}\n"))
    assert plants["plant"].tolist() == ["a", "b"]
