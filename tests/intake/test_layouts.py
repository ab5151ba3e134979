"""Known records, written in each layout, read back the same."""

import tomllib
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sk_dss
from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from tests.intake import exports
from tests.intake.exports import as_csv, as_workbook

CASES = Path(__file__).with_name("cases")
FLOW = "date,flow_m3\n2024-03-01,5000\n"
seeds = st.integers(0, 2**16)
first_days = st.dates(date(2001, 1, 1), date(2024, 1, 1)).map(lambda day: day.replace(day=13))
few = settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def meter(run, write):
    """The intake of a meter's file, beside an inflow."""

    def meter(content, timezone="UTC", **source):
        run.known = {}
        write(FLOW)
        write(content, "meter")
        return run({"path": "records.csv"}, {"path": "meter"} | source, timezone=timezone)

    return meter


def warnings(read):
    return [finding.code for finding in read.findings if finding.severity != "info"]


@pytest.mark.parametrize("layout", exports.METERS)
@few
@given(seeds, first_days, st.integers(2, 4), st.sampled_from([15, 30, 60]))
def test_a_meters_readings_in_any_layout_give_their_daily_totals(meter, layout, seed, first, days, minutes):
    kwh = exports.meter_readings(seed, first, days, minutes)
    read, columns = meter(layout(kwh)), exports.METERS[layout]
    found, expected = read.records.days.drop(columns="flow_m3").dropna(how="all"), kwh.resample("D").sum()
    assert (list(found), list(found.index)) == (list(columns), list(expected.index))
    np.testing.assert_allclose(found, expected[list(columns.values())], atol=0.01)
    assert not warnings(read)


@pytest.mark.parametrize("layout", exports.BOOKS)
@few
@given(seeds, first_days, st.integers(35, 70))
def test_a_plants_days_in_any_layout_read_back_the_same(read, layout, seed, first, days):
    expected = exports.plant_days(seed, first, days)
    found = read(layout(expected))
    assert (set(found.records.days), list(found.records.days.index)) == (set(expected), list(expected.index))
    np.testing.assert_allclose(found.records.days[list(expected)], expected)
    assert warnings(found) == (["dates_swapped"] if layout is exports.half_swapped_dates else [])


@pytest.mark.parametrize(
    "case", tomllib.loads((CASES / "cases.toml").read_text("utf-8"))["case"], ids=lambda c: c["file"]
)
def test_the_sample_files_give_their_values(run, write, case):
    write(FLOW)
    (day, variable, value), keys = case["expect"], tomllib.loads(case.get("source", ""))
    sources = [*([{"path": "records.csv"}] if case.get("meter") else []), {"path": str(CASES / case["file"])} | keys]
    if case["file"].startswith("two-plants"):
        with pytest.raises(DataError, match="the sheets 'North' and 'South' give different values"):
            run(*sources)
        return
    days = run(*sources).records.days
    derived = {  # as the chain goes on to do
        "energy_kwh": days.filter(regex="energy_bought|aeration|submeter").sum(axis=1),
        "pe": days.get("bod_in_mg_l", np.nan),
    }
    found = days.assign(**{name: derived[name] for name in derived if name not in days})[variable].get(day, np.nan)
    assert found == pytest.approx(np.nan if value == "none" else value, rel=1e-3, nan_ok=True)


@pytest.mark.parametrize(("first", "hours"), [("2024-03-30", 23), ("2024-10-26", 25)])
def test_registers_on_days_when_clocks_change(meter, first, hours):
    times = pd.date_range(first, periods=48 + hours, freq="h", tz="Europe/Brussels")
    rows = ([f"{time:%Y-%m-%d %H:%M}", register, 1, "kWh"] for time in times for register in ("Peak", "Off-peak"))
    read = meter(as_csv([["Start", "Register", "Quantity", "Unit"], *rows]), timezone="Europe/Brussels")
    assert read.records.days["energy_bought_kwh"].dropna().tolist() == [48, 2 * hours, 48]


def test_registers_in_several_units_and_spellings_are_added_up(meter):
    rows = [["Peak", 7, "kWh"], ["Shoulder", 2, "KWH."], ["Off-peak", 4000, "Wh"], ["Reactive", 9, "kWh"]]
    read = meter(as_csv([["Date", "Register", "Value", "Unit"], *(["2024-03-01", *row] for row in rows)]))
    assert read.records.days["energy_bought_kwh"].tolist() == [13]


def test_a_register_that_is_not_known_is_reported(meter):
    across = "Date,Day (kWh),Night (kWh),Evening (kWh)\n2024-03-01,7,4,1\n"
    down = "Date,Register,kWh,Unit\n" + "".join(f"2024-03-01,{name},1,kWh\n" for name in ("Day", "Night", "Evening"))
    assert warnings(meter(across)) == warnings(meter(down)) == ["registers_left_out"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Status,Flow (m3/d),COD\n2024-03-01,Final,5,600\n",
        "Date,Status,Parameter,Value,Unit\n2024-03-01,Final,Flow,5,m3/d\n2024-03-01,Final,COD,600,mg/L\n",
        "Date,Day,Flow (m3/d),COD\n20240301,5,5,600\n",
        "Effluent report\nDate,Flow (m3/d),COD in,NH4\n2024-03-01,5,600,\n",
        "Date,Start time,End time,Flow (m3/d),COD\n2024-03-01,2024-02-29 08:00,2024-03-01 08:00,5,600\n",
    ],
)
def test_plain_tables_that_resemble_a_layout_are_left_as_they_are(read, text):
    assert read(text).records.days.to_dict("index") == {pd.Timestamp("2024-03-01"): {"flow_m3": 5, "cod_in_mg_l": 600}}


def test_a_25th_hour_across_counts_on_its_day_alone(meter):
    rows = [[f"2024-10-{day}", *[2] * 24, last] for day, last in ((26, ""), (27, 2), (28, 0))]
    read = meter(
        as_csv([["Date", *(f"HE{hour}" for hour in range(1, 26))], *rows]), columns={"energy_kwh": {"unit": "kWh"}}
    )
    np.testing.assert_allclose(read.records.days["energy_kwh"].dropna(), [48, 50, 48])


def test_numbered_machines_are_no_intervals_or_registers(read):
    header = ["Date", "flow_m3", *(f"Mixer {n} (kWh)" for n in range(1, 25)), "P1 (kWh)", "P2 (kWh)"]
    assert list(read(as_csv([header, ["2024-03-01", *[5] * 27]])).records.days) == ["flow_m3"]


def test_a_definition_that_names_the_registers_is_followed(meter):
    content = "Date,Day (kWh),Night (kWh)\n2024-03-01,7,4\n"
    assert meter(content).records.days["energy_bought_kwh"].tolist() == [11]
    assert meter(content, columns={"aeration_kwh": "Day"}).records.days.iloc[0].tolist() == [5000, 7]


def test_a_nem12_day_that_lacks_data_is_missing_and_not_zero(meter):
    lines = exports.nem12(exports.meter_readings(0, "2024-03-01", 3, 30)).decode().splitlines()[:5]
    lines[2], lines[3] = lines[2][:100], lines[3].replace(",A,", ",N,")
    read = meter("\n".join(lines))
    assert read.records.days["energy_bought_kwh"].notna().tolist() == [False, False, True]
    assert warnings(read) == ["days_cut_short"]


@pytest.mark.parametrize(
    ("line", "old", "new", "cause"),
    [
        (1, "200,", "250,", "line 3, a 300 record comes before any 200 record"),
        (1, ",30,", ",0,", "line 2, a 200 record needs its interval in minutes"),
        (1, ",30,", ",60,", "line 3, this 300 record has 48 values, but .* makes 24 a day"),
        (1, ",30,", ",15,", "line 3, this 300 record has 48 values, but .* makes 96 a day"),
        (3, "20240302", "2/3/2024", "line 4, a 300 record needs a date such as 20240314"),
        (3, "20240302", "99991231", "line 4, a 300 record needs a date such as 20240314"),
        (3, ",A,", ",,", "line 4, a 300 record needs a quality flag"),
        (3, ",A,,,,", ",V,,,,\n400,1,49,A,,", "line 5, a 400 record needs its first and its last interval"),
    ],
)
def test_a_faulty_nem12_file_is_refused_with_the_line_and_the_cause(meter, line, old, new, cause):
    lines = exports.nem12(exports.meter_readings(0, "2024-03-01", 3, 30)).decode().splitlines()[:5]
    lines[line] = lines[line].replace(old, new, 1)
    with pytest.raises(DataError, match=cause):
        meter("\n".join(lines))


def test_the_events_of_a_nem12_day_that_breaks_off_leave_the_day_before_alone(meter):
    lines = exports.nem12(exports.meter_readings(0, "2024-03-01", 3, 30)).decode().splitlines()[:5]
    lines[3] = lines[3][:100] + "\n400,1,48,N"
    read = meter("\n".join(line.rstrip(",") for line in lines))
    assert read.records.days["energy_bought_kwh"].notna().tolist() == [True, False, True]


def test_green_button_months_are_bills(meter):
    kwh = pd.DataFrame({"bought": 310.0, "exported": 0.0}, pd.DatetimeIndex(["2024-01-01 08:00", "2024-02-01 08:00"]))
    content = exports.green_button_xml(kwh).replace(b"<duration>0<", b"<duration>2505600<")
    bills = [(bill.start, bill.end, bill.value) for bill in meter(content).records.bills if bill.value]
    assert bills[1] == (date(2024, 2, 1), date(2024, 2, 29), 310)


def test_a_file_for_each_month(run, write):
    for name, flow in (("MOR 2024-01", 1), ("MOR February 2024", 2)):
        write(f"Day,flow_m3\n28,{flow}\n29,{flow}\n30,\n", f"{name}.csv")
    flows = run({"path": "MOR*.csv"}).records.days["flow_m3"].dropna()
    assert flows.to_dict() == {pd.Timestamp(2024, month, day): month for month in (1, 2) for day in (28, 29)}


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"Data": []}, "nothing names their year"),
        ({"March 2024": [["February 2024"]]}, "give different months"),
        ({"December": [["2024"]], "January": [["2024"]]}, "nothing says that its year is another"),
    ],
)
def test_day_numbers_whose_month_is_in_doubt_are_refused(read, sheets, cause):
    with pytest.raises(DataError, match=cause):
        read(as_workbook({name: [*title, ["Day", "flow_m3"], [1, 5], [2, 6]] for name, title in sheets.items()}))


def test_a_sheet_for_each_plant_but_not_for_each_year_or_side(write):
    def plants(*names, first=lambda number: "2024-01-01"):
        tables = (exports.plant_days(number, first(number), 5) for number in range(len(names)))
        sheets = ([["Date", *exports.HEADERS], *([d.date(), *row] for d, *row in each.itertuples())] for each in tables)
        path = write(as_workbook(dict(zip(names, sheets, strict=True))))
        return [(each.name, each.sheet) for each in intake.plants_in(path, parse_source({}))]

    assert plants("North", "South") == [("North", "North"), ("South", "South")]
    assert plants("Old", "New", first=lambda number: f"202{number}-01-01") == []
    assert plants("Influent", "Effluent") == []


def test_echos_monthly_means(read):
    found = read(exports.ECHO)
    days = found.records.days
    np.testing.assert_allclose(days["flow_m3"], [2e6 * exports.GALLON_M3] * 29)
    means = {
        "bod_in_mg_l": 250,
        "bod_out_mg_l": 2,
        "bod_out_mg_l_below_limit": 1,
        "tss_out_mg_l": 7,
        "nh4_out_mg_l": 0.5,
    }
    assert days.drop(columns="flow_m3").dropna().to_dict("index") == {pd.Timestamp("2024-02-29"): means}
    assert [finding.code for finding in found.findings] == ["monthly_means"]


def test_a_result_that_was_not_detected_is_below_its_limit(read):
    text = "Date,Location,Parameter,Qual,Result,MDL,Units\n2024-03-01,EFF-001,BOD,ND,,2,mg/L\n"
    assert read(text).records.days.iloc[0].to_dict() == {"bod_out_mg_l": 2, "bod_out_mg_l_below_limit": 1}


def test_a_plant_with_effluent_samples_alone_has_its_permit_checked(tmp_path):
    (tmp_path / "plants").mkdir()
    for name, bod in (("good", 8), ("bad", 80)):
        samples = pd.DataFrame(
            {"BOD out": bod, "COD out": 60, "TSS out": 9}, pd.date_range("2024", periods=52, freq="W")
        )
        samples.to_csv(tmp_path / f"{name}.csv")
        definition = f'name = "{name}"\npermit = "eu"\nlegal_pe = 5000\n[[source]]\npath = "{name}.csv"\n'
        (tmp_path / "plants" / f"{name}.toml").write_text(definition)
    workspace = sk_dss.Workspace(tmp_path)
    sk_dss.run(workspace)
    assert sk_dss.explain(workspace, "bad") is not None
    assert sk_dss.rank(workspace).set_index("plant")["compliance"].to_dict() == {"good": "met", "bad": "failed"}
