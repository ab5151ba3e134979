"""Files that could pass for something that they are not, and small files that would take much time or memory."""

import io
import json
import re
import time
import tracemalloc
from datetime import date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from sk_dss import intake
from sk_dss.findings import DataError
from tests.intake.exports import as_csv, as_workbook

DAYS = [date(2024, 3, day) for day in range(1, 6)]


def codes(read):
    return [finding.code for finding in read.findings]


def table(header, *columns):
    return as_csv([header.split(","), *zip(DAYS, *columns, strict=False)])


def saved(workbook):
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def test_a_percent_format_counts_unless_its_sign_is_mere_text(write):
    sheet = (workbook := openpyxl.Workbook()).active
    for row in (["a", "b", "c", "d"], [0.6] * 4):
        sheet.append(row)
    for cell, code in zip(sheet[2], ("0%", "0.0%", '0.0" %"', "0.0"), strict=True):
        cell.number_format = code
    assert intake.read_table(write(saved(workbook))).frame.iloc[0].tolist() == [60, 60, 0.6, 0.6]


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_each_format_of_workbook_is_read_as_it_is_shown(ending):
    """One workbook that counts from 1904, as LibreOffice saved it. Its third date is a bare number.

    "copied" takes "result" from another sheet, "beside" from its own, and "worked" is half of "share".
    """
    frame = intake.read_table(Path(__file__).parent / "workbooks" / f"shown.{ending}").frame
    assert frame["date"].dt.strftime("%Y-%m-%d").tolist() == [f"2024-03-0{day}" for day in range(1, 5)]
    shown = [[60, 60, 60, 61.23456], [60, 60, 60, 50], [0.6] * 4, [30, 30, 30, 30.61728]]
    np.testing.assert_array_equal(frame[["share", "same", "sign", "worked"]].T, shown)
    np.testing.assert_array_equal(frame[["result", "copied", "beside"]].T, [[30, np.nan, 0, 40]] * 3)


def test_a_zero_from_another_workbook_is_kept(write):
    """The link is turned to the same sheet number in another book, whose blank cells cannot be seen from here."""
    content = (Path(__file__).parent / "workbooks" / "shown.xls").read_bytes()
    content, links = re.subn(rb"(?s)(\xae\x01\x04\x00..)\x01\x04", b"\\1\x00\x00", content)
    assert links == 1
    np.testing.assert_array_equal(intake.read_table(write(content)).frame["copied"], [30, 0, 0, 40])


def test_a_copying_formula_that_excel_has_filled_down_gives_no_zero(write):
    first, later = b'<f t="shared" ref="H2:H5" si="0">G2</f>', b'<f t="shared" si="0"/>'
    content = io.BytesIO()
    with ZipFile(Path(__file__).parent / "workbooks" / "shown.xlsx") as old, ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<f>G\d</f>", later, old.read(name).replace(b"<f>G2</f>", first)))
    np.testing.assert_array_equal(intake.read_table(write(content.getvalue())).frame["beside"], [30, np.nan, 0, 40])


def test_shares_under_a_header_in_per_cent_are_left_out(read):
    found = read(table("date,flow_m3,Methane (%)", [5] * 3, [0.6] * 3))
    assert (list(found.records.days), codes(found)) == (["flow_m3"], ["column_left_out"])


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter"])
def test_formulas_that_were_never_worked_out_are_blank_and_reported(read, writer):
    rows = [["date", "flow_m3", "COD out"], *([day, 5, "=B2*2"] for day in DAYS)]
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    found = read(saved(workbook) if writer == "openpyxl" else as_workbook({"A": rows}))
    assert (list(found.records.days), codes(found)) == (["flow_m3"], ["formulas_without_values"])
    assert "'COD out'" in found.findings[0].message


def test_a_formula_that_copies_an_empty_cell_gives_no_zero(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as workbook:
        sheet, lab = workbook.add_worksheet(), workbook.add_worksheet("Lab 1")
        sheet.write_row(0, 0, ["date", "flow_m3", "COD out"])
        for row, (day, result) in enumerate(zip(DAYS, [30, None, 0], strict=False), 1):
            lab.write(row, 0, result)
            sheet.write_row(row, 0, [day, 5])
            sheet.write_formula(row, 2, f"='Lab 1'!A{row + 1}", None, result or 0)
    np.testing.assert_array_equal(read(content.getvalue()).records.days["cod_out_mg_l"], [30, np.nan, 0])


def test_a_loggers_code_for_no_reading_is_no_number_unless_the_column_is_that_low(write):
    found = intake.read_table(write("a,b\n5,-700\n-9999,-999\n7,3\n"))
    np.testing.assert_array_equal(found.frame.T, [[5, np.nan, 7], [-700, -999, 3]])
    assert "'-9999'" in found.findings[0].message


def test_a_unit_in_one_cell_does_not_convert_the_others(read):
    found = read(table("date,flow_m3,COD in (mg/L)", [5] * 3, [600, "0.7 g/L", 650]))
    np.testing.assert_array_equal(found.records.days["cod_in_mg_l"], [600, np.nan, 650])
    assert "'0.7 g/L'" in found.findings[0].message


def test_a_header_that_changes_is_refused_where_columns_have_only_their_headers(write):
    with pytest.raises(DataError, match="its header changes from 'a, b' to 'b, a'"):
        intake.read_table(write("a,b\n1,2\n3,4\nb,a\n5,6\n"))


def test_a_row_of_other_units_further_down_is_heeded(read):
    rows = [["Date", "Inflow", "Energy"], ["", "m3/d", "kWh"], *([day, 48, 9] for day in DAYS)]
    rows.insert(5, ["", "m3/h", "MWh"])
    assert read(as_csv(rows)).records.days.to_numpy().tolist() == [[48, 9]] * 3 + [[48 * 24, 9000]] * 2


@pytest.mark.parametrize("shift", [2, -2])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_hours_that_are_exported_again_seconds_apart_count_once(read, shift, is_sorted):
    times = pd.date_range("2024-03-01", periods=72, freq="h")
    frame = pd.DataFrame({"time": times.append(times[24:] + pd.Timedelta(seconds=shift)), "Flow (m3)": 10})
    found = read(frame.sort_values("time") if is_sorted else frame)
    np.testing.assert_allclose(found.records.days["flow_m3"], [240] * 3, rtol=1e-3)


@pytest.mark.parametrize("days", [range(1, 8), [1]])
def test_a_delivery_in_the_other_order_of_day_and_month_is_refused(run, write, days):
    past = pd.date_range("2023-01-01", "2024-02-29")
    write("date,flow_m3\n" + "".join(f"{day:%d/%m/%Y},5\n" for day in past))
    run()
    write("date,flow_m3\n" + "".join(f"03/{day:02}/2024,7\n" for day in days))
    with pytest.raises(DataError, match='date_order = "mdy"'):
        run()
    assert run({"path": "records.csv", "date_order": "mdy"}).records.days["flow_m3"].tolist() == [5] * len(past) + [
        7
    ] * len(days)


@pytest.mark.parametrize("header", ["Flow (m3)", "Flow (m3/h)", "counter"])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_the_last_24_hours_each_morning_make_whole_days(run, write, header, zone):
    values = np.random.default_rng(0).integers(50, 150, 24 * 5)
    log = pd.Series(values, pd.date_range("2024-01-01 06:00", periods=len(values), freq="h", tz=zone), name=header)
    written = log.cumsum().shift(fill_value=0) + 9000 if header == "counter" else log
    columns = {"flow_m3": {"column": header, "kind": "counter", "unit": "m3"}} if header == "counter" else {}
    write("date,flow_m3\n2023-12-31,1\n", "before.csv")
    for day in range(5):
        write(written[24 * day : 24 * day + 24].rename_axis("time").to_csv())
        sources = {"path": "before.csv"}, {"path": "records.csv", "columns": columns}
        found = run(*sources, today=date(2024, 1, 2 + day), timezone=zone or "UTC")
    np.testing.assert_allclose(found.records.days["flow_m3"]["2024-01-02":], log.resample("D").sum()[1:-1])


def test_a_days_total_at_24_is_that_days(read):
    assert read("time,flow_m3\n13.03.2024 24:00,5\n14.03.2024 24:00,6\n").records.days.index.day.tolist() == [13, 14]


def test_a_counter_that_is_read_now_before_and_now_after_midnight(read):
    times = [datetime(2024, 3, day) + timedelta(minutes=off) for day, off in ((1, -1), (2, -1), (3, -2), (5, 1))]
    found = read(
        pd.DataFrame({"time": times, "flow_m3": [100, 110, 130, 200]}), columns={"flow_m3": {"kind": "counter"}}
    )
    assert found.records.days["flow_m3"].to_dict() == {pd.Timestamp("2024-03-01"): 10, pd.Timestamp("2024-03-02"): 20}


def test_a_counter_that_is_read_at_the_plants_midnight_and_stamped_in_utc(read):
    text = "time,flow_m3\n2024-02-29T23:00Z,100\n2024-03-01T23:00Z,110\n"
    found = read(text, zone="Europe/Berlin", columns={"flow_m3": {"kind": "counter"}})
    assert found.records.days["flow_m3"].to_dict() == {pd.Timestamp("2024-03-01"): 10}


def test_a_declared_unit_that_contradicts_the_files_is_reported(read):
    text = table("date,Q (MGD)", [2] * 3)
    assert codes(read(text, columns={"flow_m3": {"column": "Q", "unit": "m3/d"}})) == ["unit_overruled"]
    assert codes(read(text, columns={"flow_m3": {"column": "Q", "unit": "Mgal/d"}})) == []


def test_results_that_name_no_side_and_are_too_low_for_sewage(read, write):
    text = table("date,Flow (m3/d),BOD,NH4", [900] * 3, [4, 5, 6], [1] * 3)
    with pytest.raises(DataError, match=r'(?s)bod_out_mg_l = "BOD".*nh4_out_mg_l = "NH4"'):
        read(text)
    assert list(read(text, columns={"bod_in_mg_l": "BOD"}).records.days) == ["flow_m3", "bod_in_mg_l", "nh4_in_mg_l"]
    assert list(read(b"Final effluent\n" + text).records.days) == ["flow_out_m3", "bod_out_mg_l", "nh4_out_mg_l"]
    raw = write(table("date,Flow (m3/d),BOD", [900] * 3, [250] * 3), "Effluent treatment plant.csv")
    assert list(read(raw).records.days) == ["flow_m3", "bod_in_mg_l"]


def test_listed_columns_are_added_if_they_run_side_by_side_and_joined_if_they_take_turns(read):
    listed = {"flow_m3": [{"column": name, "unit": "m3/d"} for name in "AB"]}
    for other, flows, said in (([1, 2, 3], [11, 22, 33], ["columns_listed"]), (["", "", "", 4], [10, 20, 30, 4], [])):
        found = read(table("date,A,B", [10, 20, 30, ""], other), columns=listed)
        assert (found.records.days["flow_m3"].tolist(), codes(found)) == (flows, said)


def test_a_sheet_that_lacks_a_named_column_is_reported(read):
    sheets = {
        str(year): [["Date", tag], *([day.replace(year), 5] for day in DAYS)]
        for year, tag in ((2023, "F1"), (2024, "F2"))
    }
    assert codes(read(as_workbook(sheets), columns={"flow_m3": {"column": "F2", "unit": "m3"}})) == ["history_unmapped"]


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [("Łódź", "cp1250", None), ("Przepływ", "cp1250", None), ("Přítok", "cp1250", None), ("进水量", "gbk", None)]
    + [(text, "cp1252", None) for text in ("Q m³/d", "Nm³h", "Tilløb", "¿Año?", "Coût £")]
    + [("Größe", "utf-8-sig", "utf-8-sig")],
)
def test_code_pages(write, text, encoding, declared):
    assert list(intake.read_table(write(f"{text};x\n1;2\n".encode(encoding)), encoding=declared).frame) == [text, "x"]


@pytest.mark.parametrize(
    ("header", "variable", "expected"),
    [
        ("Air temperature (degree_Fahrenheit)", "air_temp_c", -30 / 1.8),
        ("Outflow (Mm³/d)", "flow_out_m3", 2e6),
        ("Outflow (MG)", "flow_out_m3", 7570.823568),
        ("CODcr in (MG/L)", "cod_in_mg_l", 2),
        ("Energy (kWh/MG)", "energy_kwh", 2000 / 3785.411784),
    ],
)
def test_units_that_resemble_others(read, header, variable, expected):
    assert read(table(f"date,flow_m3,{header}", [1000], [2])).records.days[variable].iloc[0] == pytest.approx(expected)


def stray_cell():
    workbook = openpyxl.Workbook()
    for row in (["date", "flow_m3"], *([day, 5] for day in DAYS)):
        workbook.active.append(row)
    workbook.active["Z1048576"] = "x"
    return saved(workbook)


def own_keys():
    return json.dumps([{"date": "2024-03-01", f"k{number}": 1} for number in range(60_000)])


def parameters(count, years=0):
    rows = ([DAYS[0].replace(2024 - back), f"p{number}", 1] for number in range(count) for back in {0, years})
    return as_csv([["date", "parameter", "value"], *rows])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (stray_cell, "reaches to row 1,048,576 and column 26, but is nearly empty"),
        (own_keys, "more than 2,000 columns"),
        (lambda: parameters(50_000), "more than 2,000 parameters"),
        (
            lambda: as_csv([["date", *range(1999)], *([f"{year}-03-01", *[1] * 1999] for year in (1970, 2024))]),
            "daily values",
        ),
        (lambda: parameters(600, 55), "daily values"),
    ],
)
def test_small_files_that_would_grow_huge_are_refused_first(read, make, cause):
    content, start = make(), time.process_time()
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=cause):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < 10  # tracing makes it several times slower
