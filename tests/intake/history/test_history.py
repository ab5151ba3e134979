import json
import pickle
import tomllib
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError, SourceUnavailableError
from sk_dss.records import Revision

FILE = {"path": "records.csv"}


def days(first, *values, header="date,flow_m3"):
    return header + "\n" + "".join(f"2024-01-{first + row:02},{value}\n" for row, value in enumerate(values))


def flows(read):
    return read.records.days["flow_m3"].tolist()


def codes(read):
    return [finding.code for finding in read.findings]


def test_an_unchanged_source_is_not_stored_again(run, write):
    write(days(1, 5, 6))
    first, second = run(), run()
    assert (run.changed, second.states) == ([False], ())
    pd.testing.assert_frame_equal(first.records.days, second.records.days)


def test_a_correction_replaces_the_value_and_is_recorded(run, write):
    write(days(1, 5, 6))
    run()
    write(days(1, 5, 60, 7))
    read = run()
    assert flows(read) == [5, 60, 7]
    assert read.revisions == (Revision("records.csv", "flow_m3", date(2024, 1, 2), 6, 60),)


@pytest.mark.parametrize(
    ("later", "code"),
    [
        ("", "source_empty"),
        ("date,flow_m3,ph_in\n", "source_empty"),
        ("date,flow_m3,ph_in\n2024-01-04,8000,7\n", None),
        ("date,flow_m3,ph_in\n2024-01-03,,7\n2024-01-04,Bad,7\n", "column_blank"),
        ("date,flow_m3,ph_in\n2024-01-04,offline,7\n", "column_blank"),
        ("date,ph_in\n2024-01-03,7\n2024-01-04,7\n", "column_missing"),
        ("date,flow_m3,ph_in\n2024-01-01,5000,7\n2024-01-02,6000,7\n2024-01-03,7000,7\n2024-01-04,80", "row_cut_short"),
    ],
)
def test_a_source_that_shrinks_deletes_nothing(run, write, later, code):
    write(days(1, "5000,7", "6000,7", "7000,7", "8000,7", header="date,flow_m3,ph_in"))
    run()
    write(later)
    read = run()
    assert (flows(read), read.revisions, codes(read)) == ([5000, 6000, 7000, 8000], (), [code] if code else [])


def test_a_corrected_mapping_reaches_days_that_the_source_no_longer_holds(run, write):
    for first in (1, 3):
        write(days(first, "1,7", "2,8", header="date,Q,x"))
        run(FILE)
    read = run(FILE | {"columns": {"flow_m3": {"unit": "ML/d"}, "ph_in": "x"}})
    np.testing.assert_allclose(read.records.days, [[1000, 7], [2000, 8]] * 2)
    assert (run.changed, read.revisions) == ([True], ())


def test_a_corrected_order_of_dates_leaves_nothing_on_the_wrong_days(run, write):
    write("date,flow_m3\n01/02/2024,1\n02/02/2024,2\n03/02/2024,3\n")
    run(FILE | {"date_order": "mdy"})
    assert flows(run(FILE | {"date_order": "dmy"})) == [1, 2, 3]


def test_a_changed_time_zone_moves_the_days(run, write):
    times = pd.date_range("2024-01-01", periods=72, freq="h", tz="UTC")
    write(pd.DataFrame({"timestamp": times, "flow_m3": times.day}).to_csv(index=False))
    assert flows(run()) == [24, 48, 72]
    assert flows(run(timezone="Etc/GMT-6")) == [6 * 1 + 18 * 2, 6 * 2 + 18 * 3]


def test_what_a_source_has_proven_settles_later_doubts(run, write):
    write("date;flow_m3\n31.01.2024;1.000,5\n")
    run()
    write("date;flow_m3\n01.02.2024;1.200\n")
    assert flows(run()) == [1000.5, 1200]


def test_monthly_files_prove_things_for_each_other_and_may_differ_in_layout(run, write):
    write("date,flow_m3\n01/02/2024,3\n", "data/02.csv")
    write("Flow (m3/d),Datum\n1,30/01/2024\n2,31/01/2024\n", "data/99.csv")
    write("lock", "data/~$02.csv")
    assert flows(run({"path": "data/*.csv"})) == [1, 2, 3]


def test_a_position_does_not_reach_back_into_another_layout(run, write):
    write(days(1, "5,99", header="date,A,B"))
    run(FILE | {"columns": {"flow_m3": 2}})
    write(days(2, "99,6", header="date,B,A"))
    assert flows(run(FILE | {"columns": {"flow_m3": 3}})) == [5, 6]


def test_a_renamed_column_is_reported_and_can_be_joined(run, write):
    write(days(1, 5, header="date,A"))
    run(FILE | {"columns": {"flow_m3": "A"}})
    write(days(2, 6, header="date,B"))
    assert "column_missing" in codes(run(FILE | {"columns": {"flow_m3": "A"}}))
    assert "history_unmapped" in codes(run(FILE | {"columns": {"flow_m3": "B"}}))
    assert flows(run(FILE | {"columns": {"flow_m3": [{"column": "A"}, {"column": "B"}]}})) == [5, 6]


def test_a_new_path_keeps_the_earlier_days_until_they_are_forgotten(run, write):
    write(days(1, 1, 2, 99, 99), "old.csv")
    write(days(3, 3, "", 5))
    run({"path": "old.csv"})
    read = run(FILE)
    np.testing.assert_array_equal(flows(read), [1, 2, 3, np.nan, 5])
    assert 'forget = ["old.csv"]' in read.findings[0].message
    assert flows(run(FILE | {"forget": ["old.csv"]}))[0] == 3
    np.testing.assert_array_equal(flows(run(FILE | {"name": "old.csv"})), [1, 2, 3, np.nan, 5])


def test_another_plants_rows_are_not_kept_in_use(run, write):
    write("plant,date,flow_m3\nA,2024-01-01,1\nB,2024-01-02,2\n")
    run(FILE | {"where": {"plant": "A"}})
    read = run(FILE | {"where": {"plant": "B"}})
    assert (flows(read), codes(read)) == ([2], ["former_source"])


def test_the_source_listed_last_counts_and_reordering_loses_nothing(run, write):
    write(days(1, 1, 2))
    write(days(2, 20, 30), "other.csv")
    read = run(FILE, {"path": "other.csv"})
    assert (flows(read), codes(read)) == ([1, 20, 30], ["sources_disagree"])
    write("")
    assert flows(run({"path": "other.csv"}, FILE)) == [1, 2, 30]


def test_records_are_rebuilt_from_stored_states_alone(run, write):
    write(days(1, "5,<3,x", "6,bad value,y", "7,4,z", header="date,flow_m3,BOD out,Remark"))
    first = run()
    known = {key: replace(state, details=json.loads(json.dumps(state.details))) for key, state in run.known.items()}
    again = intake.ingest([parse_source(FILE)], [], known, timezone="UTC", today=date(2024, 1, 3))
    pd.testing.assert_frame_equal(again.records.days, first.records.days[:2])
    assert (again.findings, again.columns) == (first.findings, first.columns)
    assert codes(again) == ["not_a_number"]


def test_a_state_of_another_format_is_refused(run, write):
    write(days(1, 5))
    run()
    run.known["records.csv"].details["format"] += 1
    with pytest.raises(DataError, match="newer version"):
        run()


def test_what_is_fetched_can_be_sent_to_a_worker(write):
    fetched = intake.fetch([parse_source(FILE)], write(days(1, 5)).parent, {}, date(2025, 1, 1))
    assert pickle.loads(pickle.dumps(fetched)) == fetched


def test_a_missing_file_may_come_later(run):
    with pytest.raises(SourceUnavailableError, match="no such file"):
        run()


def test_a_recognised_column_that_is_renamed_is_reported_with_the_entry_that_joins_it(run, write):
    write(days(1, "5,2", header="date,flow_m3,Energy (kWh)"))
    run()
    write(days(1, "5,2", "6,3", header="date,flow_m3,EM1"))
    [finding] = run().findings
    assert (finding.code, finding.variable, finding.start) == ("column_missing", "energy_kwh", date(2024, 1, 2))
    entry = tomllib.loads(finding.message[finding.message.index("energy_kwh = ") :].rstrip("."))
    joined = run(FILE | {"columns": entry})
    assert joined.records.days["energy_kwh"].tolist() == [2, 3]
    assert "column_missing" not in codes(joined)


@pytest.mark.parametrize(
    ("header", "found"), [("Strom (kWh)", []), ("Energy (kWh)", []), ("ph_in", ["column_missing"])]
)
def test_a_variable_is_missed_only_if_no_header_gives_it_any_more(run, write, header, found):
    write(days(1, "5,2", header="date,flow_m3,Energy (kWh)"))
    run()
    write(days(2, "3,6", header=f"date,{header},flow_m3"))
    assert codes(run()) == found


def test_a_row_that_is_cut_short_is_left_out_though_it_starts_with_a_name(run, write):
    write("plant,date,flow_m3,ph_in\n" + "".join(f"A,2024-01-0{day},5000,7\n" for day in (1, 2, 3)) + "A,2024-01-04,50")
    read = run()
    assert (flows(read), codes(read)) == ([5000] * 3, ["row_cut_short"])


@pytest.mark.parametrize("days", [5, 60])
def test_a_cut_within_the_last_cell_shows_in_a_file_that_used_to_end_its_lines(run, write, days):
    whole = "date,flow_m3\n" + "".join(f"{day:%Y-%m-%d},5000.5\n" for day in pd.date_range("2024", periods=days))
    write(whole)
    run()
    later = f"{pd.Timestamp('2024') + pd.Timedelta(days=days):%Y-%m-%d},"
    for cut in ("6", "61"):
        write(whole + later + cut)
        read = run()
        assert (flows(read), codes(read)) == ([5000.5] * days, ["row_cut_short"])
    write(whole + later + "6100.5")
    assert flows(run())[-1] == 6100.5
    write(whole + later + "61")  # its writer is now known to leave the last line open
    assert flows(run())[-1] == 61


@pytest.mark.parametrize(
    ("header", "row", "last", "is_whole"),
    [
        ("flow_m3,date", "5000,{}", "5000,2024-01-16", True),
        ("flow_m3,date", "5000,{}", "5000,2024-01-1", False),
        ("date,flow_m3,Remarks", "{},5000,", "2024-01-16,5000,Pump 2 repaired", True),
        ("date,flow_m3,cod_in_mg_l", "{},5000,", "2024-01-16,5000,64", False),
    ],
)
def test_a_typed_row_with_no_line_end_counts_unless_its_last_cell_may_be_cut(run, write, header, row, last, is_whole):
    before = "\n".join([header, *(row.format(f"2024-01-{day:02}") for day in range(1, 16)), ""])
    write(before)
    run()
    write(before + last)
    read = run()
    assert (flows(read), codes(read)) == (([5000] * 16, []) if is_whole else ([5000] * 15, ["row_cut_short"]))
