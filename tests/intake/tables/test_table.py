import csv
import io
import json
import zipfile
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sk_dss.findings import DataError
from sk_dss.intake import read_table
from sk_dss.intake.tables import limits
from tests.intake.exports import as_workbook

HEADERS = ["Datum", "Zulauf", "CSB Ablauf", "Größe"]
UNITS = ["", "m³/d", "mg/l", "°C"]
DATE_STYLES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d", "%a %d %b %y"]


@st.composite
def tables(draw):
    """Days in any order, one of them past the 12th, and cents of which one proves the decimal mark."""
    first = draw(st.dates(date(1990, 1, 1), date(2030, 1, 1))).replace(day=13)
    offsets = draw(st.permutations(range(draw(st.integers(3, 50)))))
    cell = st.none() | st.integers(-(10**4), 10**9)
    rows = [[first + timedelta(offset), *draw(st.tuples(cell, cell, cell))] for offset in offsets]
    rows[0][1:] = 1250, 7, 123456789
    return rows


@st.composite
def styles(draw):
    decimal = draw(st.sampled_from(".,"))
    return {
        "decimal": decimal,
        "thousands": draw(st.sampled_from(["", " ", "'", "\xa0", "," if decimal == "." else "."])),
        "delimiter": draw(st.sampled_from(",;\t|")),
        "dates": draw(st.sampled_from(DATE_STYLES)),
        "missing": draw(st.sampled_from(["", "?", "n/a", "Bad", "-", "#N/A", "NULL"])),
        "encoding": draw(st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"])),
        "ending": draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        "extras": draw(st.sets(st.sampled_from(["title", "units", "blank", "total", "footnote", "again"]))),
    }


def decorated(rows, extras):
    middle = len(rows) // 2
    return [
        *([["Kläranlage Süd, Betriebstagebuch"], ["Stand:", "2031-02-03"], []] if "title" in extras else []),
        HEADERS,
        *([UNITS] if "units" in extras else []),
        *rows[:middle],
        *([["", "", "", ""], []] if "blank" in extras else []),
        *([HEADERS] if "again" in extras else []),
        *rows[middle:],
        *([["Summe", 5, 6, 7]] if "total" in extras else []),
        *([["* vorläufige Werte, ohne Gewähr"]] if "footnote" in extras else []),
    ]


def as_text(rows, style):
    def number(cents):
        marks = {ord(","): style["thousands"], ord("."): style["decimal"]}
        return style["missing"] if cents is None else f"{cents / 100:,.2f}".translate(marks)

    body = [[day.strftime(style["dates"]), *map(number, cents)] for day, *cents in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=style["delimiter"], lineterminator=style["ending"], quoting=style["quoting"])
    writer.writerows(decorated(body, style["extras"]))
    return text.getvalue().encode(style["encoding"])


def assert_holds(table, rows, extras):
    assert list(table.frame) == HEADERS
    assert table.frame["Datum"].dt.date.tolist() == [row[0] for row in rows]
    np.testing.assert_allclose(table.frame[HEADERS[1:]], np.array([row[1:] for row in rows], float) / 100, rtol=1e-12)
    assert table.units == (dict(zip(HEADERS[1:], UNITS[1:], strict=True)) if "units" in extras else {})
    assert not table.findings


@settings(max_examples=150)
@given(tables(), styles())
def test_any_table_in_any_style_of_text_reads_back_the_same(tmp_path_factory, rows, style):
    path = tmp_path_factory.getbasetemp() / "styled.csv"
    path.write_bytes(as_text(rows, style))
    assert_holds(read_table(path), rows, style["extras"])


@given(tables(), styles())
def test_any_table_in_a_workbook_reads_back_the_same(tmp_path_factory, rows, style):
    body = [[day, *(style["missing"] if each is None else each / 100 for each in cents)] for day, *cents in rows]
    path = tmp_path_factory.getbasetemp() / "styled.xlsx"
    path.write_bytes(as_workbook({"Cover": [["Annual report"]], "Data": decorated(body, style["extras"])}))
    assert_holds(read_table(path), rows, style["extras"])


@settings(max_examples=200)
@given(st.text('0123456789,,;;\n\n\t".-:/ <eaTZ', max_size=80) | st.binary(max_size=40))
def test_nonsense_is_read_or_refused_but_never_crashes(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "nonsense.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    try:
        rows = len(read_table(path).frame)
    except DataError as error:
        rows = str(error).count("nonsense.csv: ")
    assert rows >= 1


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("14 März 2024", "2024-03-14"),
        ("14 de marzo de 2024", "2024-03-14"),
        ("mardi 14 août 2024", "2024-08-14"),
        ("14 mrt 2024", "2024-03-14"),
        ("March 14th 2024", "2024-03-14"),
        ("D-14/3/90", "1990-03-14"),
        ("3/14/2024 1:05 PM", "2024-03-14 13:05"),
        ("3/14/2024 12:05 AM", "2024-03-14 00:05"),
        ("14.03.2024 24:00", "2024-03-15"),
        ("14.3.2024 7.15.00", "2024-03-14 07:15"),
        ("2024-03-04T05:06:07.5", "2024-03-04 05:06:07.5"),
        ("2024-03-04T05:06:07-03:30", "2024-03-04 08:36:07Z"),
        ("2024-03", "2024-03-01"),
    ],
)
def test_spellings_of_dates(write, written, meant):
    assert read_table(write(f"when;x\n{written};1\n")).frame["when"][0] == pd.Timestamp(meant)


@pytest.mark.parametrize(
    ("text", "advice", "hint", "expected"),
    [
        ("d,x\n01/02/2024,1\n01/03/2024,2\n", 'date_order = "dmy"', {"date_order": "mdy"}, pd.Timestamp("2024-01-02")),
        ("d,x\n24-01-15,1\n24-01-16,2\n", 'date_order = "ymd"', {"date_order": "ymd"}, pd.Timestamp("2024-01-15")),
        ("x;y\n1,234;5\n2,345;6\n", 'decimal = ","', {"decimal": ","}, 1.234),
        ("x;y\n1.234;5\n987;6\n", 'decimal = ","', {"decimal": ","}, 1234),
        ('x,y\n"1,234",5\n"2,345",6\n', 'decimal = "."', {"decimal": "."}, 1234),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_line_that_settles_it(write, text, advice, hint, expected):
    with pytest.raises(DataError, match=advice):
        read_table(write(text))
    assert read_table(write(text), **hint).frame.iloc[0, 0] == expected


def test_three_decimals_between_commas_are_decimals(write):
    assert read_table(write("x,y\n1.234,2.345\n3.456,4.567\n")).frame["x"].tolist() == [1.234, 3.456]


def test_another_column_or_a_late_row_proves_the_decimal_mark(write):
    assert read_table(write("x;y\n1.234;0,5\n")).frame["x"][0] == 1234
    assert read_table(write("x;y\n" + "1.234;5\n" * 100 + "1.5;5\n")).frame["x"][0] == 1.234


def test_one_impossible_date_does_not_turn_the_others_round(write):
    table = read_table(write("d;x\n" + "".join(f"{day:02}.02.24;1\n" for day in range(1, 31))))
    assert table.frame["d"][14] == pd.Timestamp("2024-02-15")
    assert "30.02.24" in table.findings[0].message


def test_limits_are_numbers_with_a_flag_and_other_text_is_reported(write):
    table = read_table(write("a,b\n<5,1\n7,> 200\nbroken,3\n8,4\n"))
    np.testing.assert_array_equal(table.frame, [[5, 1], [7, 200], [np.nan, 3], [8, 4]])
    assert table.below_limit.to_dict("list") == {"a": [True, False, False, False]}
    assert table.above_limit.to_dict("list") == {"b": [False, True, False, False]}
    assert "'broken'" in table.findings[0].message


def test_text_columns_keep_their_spelling_and_rows_without_results_stay(write):
    frame = read_table(write("id,x,y\nS1,,\nNA,1,2\n007,2,3\n12,3,4\nS9,,\n"), text=["ID", "absent"]).frame
    assert frame["id"].tolist() == ["S1", "NA", "007", "12", "S9"]


def test_group_headings_and_repeated_headers(write):
    grouped = "Date,Influent,,Effluent,\n,COD,BOD,COD,BOD\n,mg/L,mg/L,mg/L,mg/L\n2024-01-01,1,2,3,4\n"
    assert list(read_table(write(grouped)).frame) == [
        "Date",
        "Influent COD",
        "Influent BOD",
        "Effluent COD",
        "Effluent BOD",
    ]
    assert list(read_table(write("x,x,x\n1,2,3\n")).frame) == ["x", "x (2)", "x (3)"]
    assert list(read_table(write("time,1,2\n2024-01-01,5,6\n2024-01-02,5,6\n")).frame) == ["time", "1", "2"]
    assert read_table(write("2024-01-01,5\n2024-01-02,6\n")).frame["column 2"].tolist() == [5, 6]


def test_a_table_read_in_several_pieces(write, monkeypatch):
    monkeypatch.setattr("sk_dss.intake.tables.delimited._PIECE_CELLS", 1)
    lines = [f"s{row};{row},5" if row != 1500 else "odd;<0,5" for row in range(2500)]
    table = read_table(write("name;x\n" + "\n".join(lines)))
    assert table.frame.iloc[[0, 1500, 2499]].to_numpy().tolist() == [["s0", 0.5], ["odd", 0.5], ["s2499", 2499.5]]
    assert np.flatnonzero(table.below_limit["x"]).tolist() == [1500]


@pytest.mark.parametrize(
    "document",
    [
        [{"t": "2024-01-01", "m": {"x": 1.5}}],
        {"status": "ok", "rows": [["t", "m.x"], ["2024-01-01", "1.5"]]},
        {"t": ["2024-01-01"], "m.x": [1.5]},
    ],
)
def test_shapes_of_json(write, document):
    assert read_table(write(json.dumps(document))).frame.to_dict("list") == {"t": [pd.Timestamp("2024")], "m.x": [1.5]}


def test_sheets_that_are_not_read_are_named(write):
    path = write(as_workbook({"A": [["x", "y"], [1, 2], [3, 4]], "B": [["x", "y"], [5, 6], [7, 8]]}))
    assert "'B'" in read_table(path).findings[0].message
    assert read_table(path, sheet="b").frame["x"][0] == read_table(path, sheet=2).frame["x"][0] == 5
    with pytest.raises(DataError, match="unknown sheet 'C'"):
        read_table(path, sheet="C")


def test_an_open_document_spreadsheet(write):
    names = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table"))
    cell = '<table:table-row><table:table-cell office:value-type="{}" office:{}="{}"/></table:table-row>'
    rows = cell.format("string", "string-value", "x") + cell.format("float", "value", 2.5)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="A">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content {names}>{table}</office:document-content>")
    assert read_table(write(content.getvalue())).frame.to_dict("list") == {"x": [2.5]}


def test_a_declared_encoding(write):
    assert list(read_table(write("流量,x\n1,2\n".encode("gbk")), encoding="gbk").frame) == ["流量", "x"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n", "more cells than the header"),
        ("a,b\n" + "1,2\n" * 50 + "3,4,5\n" + "1,2\n" * 50, "line 52 has 3 cells"),
        ("a,b\n" + "1,2\n" * 50 + '3,"4\n', "quotation mark"),
        ("d,x\n13/01/2024,1\n14/01/2024,1\n01/15/2024,1\n", "'01/15/2024' has another order"),
        ("x\n1 mg/L\n2 g/L\n", "mixes the units"),
        ("<html><body>Sign in</body></html>", "web page"),
        (b"PK\x03\x04 broken", "not a workbook"),
        ('{"a": [1, 2', "not valid JSON: it breaks off"),
        ('[{"a": 1}, {"a": 2}', "not valid JSON: it breaks off"),
        ('[{"a": 1} {"a": 2}]', "not valid JSON: Expecting ',' delimiter: line 1 column 11"),
        ('[{"a": 1}, null]', "item 2 of its list is no object of cells"),
        ('{"day": [1, 2], "flow": [5]}', "differ in length .'day' has 2, 'flow' has 1"),
        ('{"error": "wrong token hush", "status": 401}', "it has only the keys 'error', 'status'.$"),
        (b"\xd0\xcf\x11\xe0 broken", "not a workbook"),
    ],
)
def test_bad_files_are_refused_with_the_cause(write, content, cause):
    with pytest.raises(DataError, match=cause):
        read_table(write(content))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ROWS", "COLUMNS", "CELLS", "WORKBOOK_BYTES"])
def test_each_limit_is_kept(write, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    contents = [as_workbook({"A": [["x", "y", "z"], *[[1, 2, 3]] * 3]})]
    for content in contents if limit == "WORKBOOK_BYTES" else [*contents, "x,y\n1,2\n3,4\n"]:
        with pytest.raises(DataError, match=r"more than 1 .* the limit"):
            read_table(write(content))


def test_three_decimals_stay_decimals_beside_a_limit(write):
    assert read_table(write("x,y\n1.234,1\n<5,2\n")).frame["x"].tolist() == [1.234, 5]


def test_quoted_commas_do_not_make_the_last_row_look_cut_short(write):
    table = read_table(write("x,y\n" + '1,"1,000.5"\n' * 5 + "2,999.5"))
    assert (table.frame["y"].iloc[-1], table.findings) == (999.5, ())


def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b\n−0.3,1\n2.5,2\n", encoding="utf-8")
    assert read_table(path).frame["a"].tolist() == [-0.3, 2.5]


@pytest.mark.parametrize(
    ("written", "meant", "codes"),
    [
        ("(1.23)", -1.23, ["brackets_negative"]),
        ("(1.234,5)", -1234.5, ["brackets_negative"]),
        ("1.23-", -1.23, []),
        ("1 234,5-", -1234.5, []),
        ("12,-", np.nan, ["not_a_number"]),
        ("(1)", np.nan, ["not_a_number"]),
        ("(-12)", np.nan, ["not_a_number"]),
        ("1-2", np.nan, ["not_a_number"]),
        ("ND", np.nan, ["perhaps_undetected"]),
    ],
)
def test_negatives_of_accounts_are_read_and_what_resembles_them_is_reported(write, written, meant, codes):
    table = read_table(write(f"y;x\n1;1\n2;{written}\n3;3\n4;4\n"))
    np.testing.assert_array_equal(table.frame["x"], [1, meant, 3, 4])
    assert [finding.code for finding in table.findings] == codes


def test_a_number_in_brackets_is_no_footnote(write):
    np.testing.assert_array_equal(read_table(write("x,y\n1,1\n2,2\n(2.5),\n(1) by hand,\n")).frame["x"], [1, 2, -2.5])


def test_json_may_have_a_row_on_each_line(write):
    assert read_table(write('{"a": 1}\n{"a": 2}\n')).frame["a"].tolist() == [1, 2]


def test_a_date_in_json_may_be_a_list_of_its_parts(write):
    table = read_table(write('[{"date": [2024, 3, 14], "flow": 1}, {"date": [2024, 3, 15], "flow": 2}]'))
    assert table.frame["date"].dt.day.tolist() == [14, 15]
