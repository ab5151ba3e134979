"""A file's doubts come in one message, and its hints work when they are pasted."""

import re
import tomllib
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sk_dss.findings import DataError
from tests.intake import exports
from tests.intake.exports import as_csv

QUIRKS = (
    *("ambiguous dates", "two dates", "unknown inflow", "inflow with no unit", "counter", "two CODs", "bare effluent"),
    *("two plants", "row ids", "hours", "other unit", "optional twice"),
)


def export(days, quirks):
    """The days as a table with these quirks. Every row has what the first choice of each hint takes it to have."""
    if "hours" in quirks:
        days = (
            days.resample("h").ffill().reindex(pd.date_range(days.index[0], periods=24 * len(days), freq="h")).ffill()
        )
    share = 24 if "hours" in quirks else 1
    columns = {"Date": days.index.strftime("%m/%d/%Y" if "ambiguous dates" in quirks else "%Y-%m-%d")}
    if "two dates" in quirks:
        columns["Sampling date"] = (days.index + pd.Timedelta(days=40)).strftime("%Y-%m-%d")
    if "hours" in quirks:
        columns["Start Time"] = days.index.strftime("%H:%M")
    name = "FT 101" if "unknown inflow" in quirks else "Inflow"
    if "inflow with no unit" in quirks:
        columns[name] = days["flow_m3"] / share
    else:
        unit, m3 = ("MGD", exports.GALLON_M3 * 1e6) if "other unit" in quirks else ("m3/d", 1)
        columns[f"{name} ({unit})"] = days["flow_m3"] / m3
    energy = days["energy_kwh"] / share
    columns["Energy (kWh)"] = energy.cumsum() - energy + 9e5 if "counter" in quirks else energy
    if "bare effluent" in quirks:
        columns["COD"] = days["cod_out_mg_l"]
    else:
        columns |= {"COD in": days["cod_in_mg_l"], "COD out": days["cod_out_mg_l"]}
        columns |= {"Raw COD": 1.0} if "two CODs" in quirks else {}
    frame = pd.DataFrame(columns | ({"pH": 7.1, "pH value": 7.9} if "optional twice" in quirks else {}))
    if "two plants" in quirks:
        frame = pd.concat([frame.assign(Works="Alder"), frame.assign(Works="Birch", **{"Energy (kWh)": 1.0})])
    if "row ids" in quirks:
        frame.insert(0, "Record", [f"r{number}" for number in range(len(frame))])
    return frame.to_csv(index=False)


def pasted(error, choose=lambda hint: hint.value):
    """The source's keys, from a line for each hint, as the error's own text has it."""
    lines = {"[[source]]": [], "[source.columns]": []}
    for doubt in error.doubts:
        line = f"{doubt.hint.key} = {choose(doubt.hint)}"
        assert line in str(error)
        lines[doubt.hint.table].append(line)
    return tomllib.loads("\n".join(line for table, own in lines.items() for line in [table, *own]))["source"][0]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 99), st.sets(st.sampled_from(QUIRKS), min_size=1, max_size=6))
def test_the_hints_of_one_message_give_all_the_true_values(read, seed, quirks):
    is_short = "ambiguous dates" in quirks or "hours" in quirks
    if is_short and "hours" not in quirks:
        quirks -= {"counter"}  # so few days cannot show one
    days = exports.plant_days(seed, date(2024, 3, 1), 5 if is_short else 30)
    text, keys = export(days, quirks), {}
    try:
        read(text)
    except DataError as error:
        keys = pasted(error)
    expected = days.drop(columns="cod_in_mg_l") if "bare effluent" in quirks else days
    found = read(text, **keys).records.days
    np.testing.assert_allclose(found[list(expected)][:-1], expected[:-1])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.sampled_from(QUIRKS), min_size=1, max_size=4), st.randoms())
def test_any_choice_of_a_hint_settles_its_doubt(read, quirks, chance):
    text, problems = export(exports.plant_days(0, date(2024, 3, 1), 4), quirks), set()
    try:
        read(text)
    except DataError as error:
        problems = {doubt.problem for doubt in error.doubts}
        keys = pasted(error, lambda hint: chance.choice([hint.value, *hint.alternatives]))
    try:
        left = set() if not problems or len(read(text, **keys).records.days) else problems
    except DataError as error:
        left = {doubt.problem for doubt in error.doubts}
    assert not problems & left


@pytest.mark.parametrize(
    ("content", "given", "flows"),
    [
        ('{"a": [], "data": {"rows": [{"date": "2024-03-01", "flow_m3": 5}]}, "b": [1]}', {}, [5]),
        ('{"data": [{"date": "2024-03-01", "flow_m3": 5}]}', {"records": "rows"}, [5]),
        ("n,flow_m3\n45352,5\n45353,6\n", {}, [5, 6]),
        ("date;flow_m3\n13.03.2024;5\n", {"date_order": "mdy"}, [5]),
        ("date;flow_m3\n2024-03-01;1.234\n", {}, [1.234]),
        ("date,flow_m3,é\n2024-03-01,5,1\n".encode("cp1252"), {"encoding": "utf-8"}, [5]),
        ("date,Q (m3/h)\n2024-03-01,5\n", {"columns": {"flow_m3": {"column": "Q", "unit": "kWh"}}}, [120]),
        ("date,Q (ML/d)\n2024-03-01,5\n", {"columns": {"flow_m3": {"column": "Q", "factor": 1000}}}, [5000]),
        ("date,Outflow (m3/d),energy_kwh\n2024-03-01,900,400\n", {}, [900]),
        ("date,Flow,energy_kwh\n2024-03-01,0.1,4000\n", {}, [8640]),
        (
            "date,Region,Site,flow_m3\n2024-03-01,N,A,5\n2024-03-01,N,B,6\n2024-03-01,S,A,7\n",
            {"where": {"Region": "N"}},
            [5],
        ),
        ("date,What,Limit,Found\n2024-03-01,Flow (m3/d),9,5\n2024-03-01,COD,9,600\n", {}, [5]),
        ("date,Meter,Reading (m3)\n2024-03-01,FT1,5\n2024-03-01,FT2,4\n", {}, [5]),
    ],
)
def test_each_other_hint_works_when_pasted(read, content, given, flows):
    with pytest.raises(DataError) as raised:
        read(content, **given)
    assert read(content, **(given | pasted(raised.value))).records.days["flow_m3"].tolist() == pytest.approx(flows)


def test_a_hint_keeps_what_the_entry_had(read):
    rows = [[f"2024-03-0{day} {hour}:00", 1, 2, 7] for day in (1, 2) for hour in range(24)]
    entries = [
        {"column": ["A", "B"], "until": date(2024, 3, 1)},
        {"column": "C", "unit": "m3", "from": date(2024, 3, 2)},
    ]
    text = as_csv([["time", "A", "B", "C"], *rows])
    with pytest.raises(DataError) as raised:
        read(text, columns={"flow_m3": entries})
    assert read(text, **pasted(raised.value)).records.days["flow_m3"].tolist() == [72, 168]


def test_the_doubts_of_all_sources_come_together_with_samples(run, write):
    write("date,flow_m3,COD,COD\n01/02/2024,5,600,700\n02/02/2024,5,610,710\n")
    write("date;Energy (kWh)\n2024-02-01;1,234\n", "meter.csv")
    with pytest.raises(DataError) as raised:
        run({"path": "records.csv"}, {"path": "meter.csv"})
    doubts = raised.value.doubts
    keys = [("records.csv", "date_order"), ("meter.csv", "decimal"), ("records.csv", "cod_in_mg_l")]
    assert [(doubt.source, doubt.hint.key) for doubt in doubts] == keys
    assert doubts[2].samples == ("COD: 600, 610", "COD: 700, 710")


def test_doubt_about_a_column_that_no_grade_needs_leaves_it_out_unless_it_is_named(read):
    counts = np.random.default_rng(0).uniform(80, 120, 30).cumsum()
    frame = pd.DataFrame({"flow_m3": 5.0, "Biogas (m3)": counts}, pd.date_range("2024", periods=30))
    found = read(frame)
    assert list(found.records.days) == ["flow_m3"]
    line = re.search(r"biogas_m3 = \{.*?\}", found.findings[0].message)[0]
    np.testing.assert_allclose(read(frame, columns=tomllib.loads(line)).records.days["biogas_m3"][:-1], np.diff(counts))
    with pytest.raises(DataError, match="keeps rising"):
        read(frame, columns={"biogas_m3": "Biogas"})
