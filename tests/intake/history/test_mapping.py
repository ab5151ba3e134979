import io
import re
import tomllib
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss.findings import DataError
from sk_dss.intake import read_plants
from sk_dss.records import Bill


def column(intake, name="flow_m3"):
    return intake.records.days[name].tolist()


def codes(intake):
    return [finding.code for finding in intake.findings]


def advised(error):
    """The first line of TOML that a refusal suggests."""
    return tomllib.loads(re.search(r"\w+ = (\{.*?\}|\"[^\"]*\"|\d+)", str(error.value))[0])


@pytest.mark.parametrize(
    "headers",
    [
        "Date,Influent flow,Electricity use,Influent COD,BOD5 effluent",
        " DATE , FLOW M3,energy-kwh,CODin,bod_out_mg_l",
        "Datum,Zulaufmenge,Stromverbrauch,CSB Zulauf,BSB5 im Ablauf",
        "Fecha,Caudal de entrada,Consumo eléctrico,DQO afluente,DBO5 salida",
        "Date,Débit entrée,Consommation électrique,DCO brute,DBO5 sortie",
        "Datum,Debiet,Elektriciteitsverbruik,CZV influent,BZV effluent",
    ],
)
def test_headers_in_five_languages(read, headers):
    days = read(f"{headers}\n2024-01-01,1000,400,600,5\n").records.days
    assert days.iloc[0].to_dict() == {"flow_m3": 1000, "energy_kwh": 400, "cod_in_mg_l": 600, "bod_out_mg_l": 5}


@pytest.mark.parametrize("header", ["HSW-COD", "COD limit", "COD (filtered)", "COD removal", "COD (kg/d)", "Max flow"])
def test_a_header_that_means_something_else_is_left_out(read, header):
    intake = read(f"date,flow_m3,{header}\n2024-01-01,1000,9\n")
    assert list(intake.records.days) == ["flow_m3"]
    assert (intake.columns[-1].column, intake.columns[-1].variable) == (header, "")
    assert codes(intake) == (["unit_unfit"] if "kg" in header else [])


@pytest.mark.parametrize(
    ("header", "variable", "expected"),
    [  # From the definitions: a US gallon is 3.785411784 L, a foot 0.3048 m, an inch 25.4 mm.
        ("Outflow (m³/s)", "flow_out_m3", 2 * 86_400),
        ("Outflow [L/s]", "flow_out_m3", 2 * 86.4),
        ("Outflow in m3/h", "flow_out_m3", 48),
        ("Outflow ML/d", "flow_out_m3", 2000),
        ("outflow_MGD", "flow_out_m3", 2 * 3785.411784),
        ("Outflow (1000 m3/d)", "flow_out_m3", 2000),
        ("Biogas (cfm)", "biogas_m3", 2 * 0.3048**3 * 1440),
        ("Energy (MWh)", "energy_kwh", 2000),
        ("Power, kW", "energy_kwh", 48),
        ("Air temperature (°F)", "air_temp_c", -30 / 1.8),
        ("COD (g/L)", "cod_in_mg_l", 2000),
        ("Conductivity (mS/cm)", "conductivity_in_us_cm", 2000),
        ("Rain (in)", "rain_mm", 50.8),
    ],
)
def test_units_in_headers(read, header, variable, expected):
    assert column(read(f'date,flow_m3,"{header}"\n2024-01-01,1000,2\n'), variable) == [pytest.approx(expected)]


def test_a_declared_unit_outranks_the_header(read):
    assert column(read("date,Flow (m3/h)\n2024-01-01,5\n", columns={"flow_m3": {"unit": "m3/d"}})) == [5]


@pytest.mark.parametrize("unit", ["kWh", "furlongs of beer", "m3/(", "9**9**9", "m3/0"])
def test_a_unit_that_does_not_fit_is_refused(read, unit):
    with pytest.raises(DataError, match="cannot be converted to m3"):
        read("date,Q\n2024-01-01,5\n", columns={"flow_m3": {"column": "Q", "unit": unit}})


def test_a_factor_that_repeats_the_headers_unit_is_refused(read):
    with pytest.raises(DataError, match="would do so again"):
        read("date,flow_m3,P (MWh)\n2024-01-01,5,1\n", columns={"energy_kwh": {"column": "P", "factor": 1000}})


def test_an_unstated_unit_is_reported_or_if_evidently_wrong_refused(read):
    assert codes(read("date,Flow,energy_kwh\n2024-01-01,9000,3000\n")) == ["unit_assumed"]
    with pytest.raises(DataError, match="no unit is stated for flow_m3"):
        read("date,Flow,energy_kwh\n2024-01-01,0.1,3000\n")


@pytest.mark.parametrize("headers", ["COD in,CSB Zulauf", "COD,COD"])
def test_two_columns_for_one_variable_are_refused_until_the_advice_is_taken(read, headers):
    text = f"date,flow_m3,{headers}\n2024-01-01,1000,600,40\n"
    with pytest.raises(DataError, match="could be cod_in_mg_l") as error:
        read(text)
    assert column(read(text, columns=advised(error)), "cod_in_mg_l") == [600]
    assert column(read(text, ignore=[3]), "cod_in_mg_l") == [40]


def test_a_misspelt_column_is_refused_with_the_nearest(read):
    with pytest.raises(DataError, match="unknown column 'powr'; the nearest is 'power'"):
        read("date,flow_m3,power\n2024-01-01,1,2\n", columns={"energy_kwh": "powr"})


def test_sums_are_missing_when_a_term_is(read):
    intake = read("date,A,B\n2024-01-01,1,2\n2024-01-02,1,\n2024-01-03,3,4\n", columns={"flow_m3": ["A", 3]})
    np.testing.assert_array_equal(column(intake), [3, np.nan, 7])


def test_a_meter_swap(read):
    entries = [{"column": "Q", "until": date(2024, 1, 1)}, {"column": "Q", "from": date(2024, 1, 2), "factor": 10}]
    assert column(read("date,Q\n2024-01-01,500\n2024-01-02,51\n", columns={"flow_m3": entries})) == [500, 510]


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,Day,flow_m3\n2024,3,4,7\n",
        "Tag,Monat,Jahr,flow_m3\n4,März,24,7\n",
        "date,flow_m3\n20240304,7\n",
        "date,flow_m3\n45355,7\n",
        ",flow_m3\n2024-03-04,7\n",
        "date,time,flow_m3\n2024-03-04,08:30,7\n",
        "date,flow_m3\n2024-03-04T00:00:00+10:00,7\n",
    ],
)
def test_ways_of_giving_the_date(read, text):
    assert read(text).records.days["flow_m3"].to_dict() == {pd.Timestamp("2024-03-04"): 7}


def test_a_frame_with_dates_in_its_index(read):
    frame = pd.DataFrame(
        {"flow_m3": pd.array([1, None, 3], "Int64")}, pd.date_range("2024", periods=3, tz="Asia/Tokyo")
    )
    days = read(frame).records.days
    assert days.index[0] == pd.Timestamp("2024")
    np.testing.assert_array_equal(days["flow_m3"], [1, np.nan, 3])


def test_rows_without_a_date_are_left_out_and_only_the_suspect_ones_reported(read):
    assert not read("date,flow_m3\n2024-01-01,1\nTotal,1\n").findings
    intake = read("date,flow_m3\n2024-01-01,1\n2024-02-31,2\n0224-01-02,3\n")
    assert column(intake) == [1]
    assert "2 of the rows" in intake.findings[0].message


def test_the_span_of_dates_is_limited(read):
    with pytest.raises(DataError, match=r"from 1955-01-01 to 2024-01-01, and the limit is 60 years"):
        read("date,flow_m3\n1955-01-01,1\n2024-01-01,1\n")


def test_the_last_of_two_rows_counts_and_a_conflict_is_reported(read):
    intake = read("date,flow_m3,COD\n2024-01-01,5,600\n2024-01-02,6,\n2024-01-01,5,650\n2024-01-01,,\n")
    assert intake.records.days.iloc[0].tolist() == [5, 650]
    assert [(each.code, each.variable) for each in intake.findings] == [("conflicting_duplicates", "cod_in_mg_l")]


def test_a_result_below_its_limit_keeps_the_limit(read):
    days = read("date,flow_m3,BOD out\n2024-01-01,5,<3\n2024-01-02,5,4\n").records.days
    np.testing.assert_array_equal(days[["bod_out_mg_l", "bod_out_mg_l_below_limit"]], [[3, 1], [4, np.nan]])


LONG = """Site;Sampled;Point;Parameter;Result;Unit
007;2024-01-01;Influent;Flow;10;L/s
007;2024-01-01;Influent;COD;600;mg/L
007;2024-01-01;Effluent;COD;<15;mg/L
007;2024-01-02;Influent;COD;0,7;g/L
7;2024-01-01;Influent;Flow;99;L/s
"""


def test_long_format_of_several_plants(read):
    with pytest.raises(DataError, match="different 'Site'") as error:
        read(LONG)
    days = read(LONG, **advised(error)).records.days
    assert list(days) == ["flow_m3", "cod_in_mg_l", "cod_out_mg_l", "cod_out_mg_l_below_limit"]
    np.testing.assert_allclose(days, [[864, 600, 15, 1], [np.nan, 700, np.nan, np.nan]])


def test_long_format_with_declared_columns(read):
    columns = {"parameter": "k", "value": "v", "flow_m3": {"column": "FIT-101", "unit": "m3/d"}, "ph_in": "AIT-7"}
    intake = read("date,k,v\n2024-01-01,FIT-101,5\n2024-01-01,other,6\n", columns=columns)
    assert (column(intake), codes(intake)) == ([5], ["column_missing"])


def test_rows_chosen_as_effluent_are_not_taken_for_influent(run, write):
    write("date,Point,Flow (m3/d),COD\n2024-01-01,Influent,10,600\n2024-01-01,Effluent,9,40\n")
    intake = run(*({"path": "records.csv", "where": {"Point": point}} for point in ("influent", "effluent")))
    assert intake.records.days.iloc[0].to_dict() == {
        "flow_m3": 10,
        "flow_out_m3": 9,
        "cod_in_mg_l": 600,
        "cod_out_mg_l": 40,
    }


def test_all_sheets_of_a_workbook(read):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as workbook:
        for name, first in (("2023", "2023-12-30"), ("2024", "2024-01-01"), ("Ablauf", "2024-01-01")):
            pd.DataFrame({"Datum": pd.date_range(first, periods=2), "Q (m3/d)": [1, 2]}).to_excel(
                workbook, sheet_name=name, index=False
            )
        pd.DataFrame({"limit": [1, 2], "value": [3, 4]}).to_excel(workbook, sheet_name="Notes", index=False)
    intake = read(content.getvalue(), sheet="*")
    np.testing.assert_array_equal(
        intake.records.days[["flow_m3", "flow_out_m3"]].T, [[1, 2, 1, 2], [np.nan, np.nan, 1, 2]]
    )
    assert codes(intake) == ["sheets_left_out"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("from,to,energy_kwh\n2024-01-01,2024-01-31,310\n2024-02-01,2024-02-29,290\n", None),
        ("from,to,energy_kwh\n2024-01-01,2024-01-31,310\n2024-01-31,2024-02-29,290\n", None),
        ("date,energy_kwh\n2024-01-31,310\n2024-02-29,290\n", None),
        ("month,energy_kwh\nJan 2024,310\nFeb 2024,290\n", "month"),
        ("year,month,energy_kwh\n2024,1,310\n2024,2,290\n", "month"),
        ("date,energy_kwh\n2023-12-31,999\n2024-01-31,310\n2024-02-29,290\n", "bill"),
        ("date,energy_kwh\n2024-01-01,1000\n2024-02-01,1310\n2024-03-01,1600\n", "counter"),
    ],
)
def test_bills_give_no_daily_values(run, write, text, kind):
    write("date,flow_m3\n2024-01-01,5\n")
    write(text, "bills.csv")
    records = run({"path": "records.csv"}, {"path": "bills.csv", "columns": {"energy_kwh": {"kind": kind}}}).records
    assert list(records.days) == ["flow_m3"]
    assert records.bills == (
        Bill("energy_kwh", date(2024, 1, 1), date(2024, 1, 31), 310),
        Bill("energy_kwh", date(2024, 2, 1), date(2024, 2, 29), 290),
    )


@pytest.mark.parametrize("every", [7, 30])
def test_rare_electricity_values_are_not_taken_for_single_days(read, every):
    frame = pd.DataFrame({"flow_m3": 1000.0}, pd.date_range("2024-01-10", periods=100))
    with pytest.raises(DataError, match=f"only every {every} days"):
        read(frame.assign(energy_kwh=frame["flow_m3"][::every]))


def test_a_table_of_plants(write):
    path = write(
        "Plant;Region;Inflow (m3/d);Strom (MWh);COD;Size\nNA;North;100;12,5;<50;2\n"
        "007;;200;30;600;3\nTotal;;300;42,5;;\n"
    )
    plants, _ = read_plants(path, {"capacity_m3_d": {"column": "Size", "unit": "ML/d"}})
    assert plants["plant"].tolist() == ["NA", "007"]
    assert plants["region"].isna().tolist() == [False, True]
    numbers = plants[["capacity_m3_d", "flow_m3", "energy_kwh", "cod_in_mg_l"]]
    np.testing.assert_allclose(numbers, [[2000, 36_500, 12_500, 25], [3000, 73_000, 30_000, 600]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plant,flow_m3\na,1\na,2\n", "several rows"),
        ("plant,flow_m3\na,1\n,2\n", "row 2"),
        ("x,flow_m3\n1,1\n", "names the plants"),
    ],
)
def test_a_table_of_plants_needs_one_id_each(write, text, cause):
    with pytest.raises(DataError, match=cause):
        read_plants(write(text))


@pytest.mark.parametrize(
    "head",
    [
        "Works,Riverside,Operator,Smith\nDate,Inflow,Influent COD,Effluent BOD",
        "Riverside,,Monthly report\nDate,Inflow,Influent COD,Effluent BOD",
        ",Influent,,Effluent\nDate,Flow,COD,BOD",
        "Date,Flow,COD,BOD\n,in,in,out",
        "Date,Inflow,Influent COD,Effluent BOD\n,FIT101,LAB1,LAB2\n,m3/d,mg/l O2,mg/l",
        "Date,Inflow,Influent COD,Effluent BOD\nMin,1,2,3\nMax,9,9,9",
    ],
)
def test_titles_groups_and_tags_around_the_header(read, head):
    days = read(f"{head}\n2024-01-01,1000,600,5\n2024-01-02,1000,600,5\n2024-01-03,1000,600,5\n").records.days
    assert days.mean().to_dict() == {"flow_m3": 1000, "cod_in_mg_l": 600, "bod_out_mg_l": 5}


def test_a_log_that_states_each_date_once(read):
    rows = (f"{'' if hour else day},{hour}:00,10\n" for day in ("13/01/2024", "14/01/2024") for hour in range(24))
    assert column(read("Date,Time,Flow (m3)\n" + "".join(rows) + ",,480\n")) == [240, 240]
