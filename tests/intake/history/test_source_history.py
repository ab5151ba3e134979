import pickle
from dataclasses import replace

import pytest

from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.serial import from_json, to_json

TABLE = "date,flow_m3,Note\n2024-01-01,100,fine\n2024-01-02,pending,fine\n2024-01-03,120,fine\n2099-01-01,1,\n"


def test_findings_come_back_from_the_store_as_codes_and_values(run, write):
    write(TABLE)
    first = run()
    run.known = {key: replace(state, details=from_json(to_json(state.details))) for key, state in run.known.items()}
    assert {finding.code for finding in first.findings} == {"future_date", "not_a_number"}
    assert run().findings == first.findings


def test_a_history_that_holds_sentences_is_continued(run, write):
    write(TABLE)
    run()
    details = run.known["records.csv"].details
    details["source"] = {"path": "records.csv", "timeout_s": 5}
    details["findings"] = [["source_empty", "As it was said.", "warning"]]
    details["blocks"][0] |= {
        "shape": '["", ["date", null], ["flow_m3", "m3"], ["Note", null]]',
        "headings": [
            ["date", None, 1, "holds the date", ""],
            ["flow_m3", "m3", 2, "", "As it was remarked."],
            ["Note", None, 3, "holds text", ""],
        ],
    }
    stored = run()
    assert [finding.message for finding in stored.findings] == ["As it was said.", "As it was remarked."]
    assert [(each.variable, each.note) for each in stored.columns] == [
        ("date", ""),
        ("flow_m3", ""),
        ("", "holds text"),
    ]

    write("date,flow_m3,Note\n2024-01-04,130,fine\n")
    assert run().records.days["flow_m3"].dropna().tolist() == [100, 120, 130]
    assert len(SourceHistory.from_state(run.known["records.csv"]).blocks) == 1


def test_a_file_is_read_again_for_a_key_that_states_its_default_but_not_for_a_longer_timeout(run, write):
    hours = (f"2024-01-{1 + hour // 24:02} {hour % 24:02}:00,{1 + hour // 24}\n" for hour in range(72))
    write("End time,Flow (m3/h)\n" + "".join(hours))
    source = {"path": "records.csv", "columns": {"date": "End time"}}
    assert run(source).records.days["flow_m3"].iloc[0] == 23 * 1 + 2
    run(source | {"timeout_s": 90})
    assert run.changed == [False]
    assert run(source | {"stamp": "start"}).records.days["flow_m3"].tolist() == [24, 48, 72]


def test_where_a_source_is_is_never_stored():
    source = parse_source({"url": "https://example.org/hush", "token_env": "hush", "forget": ["hush"], "sheet": 2})
    assert SourceHistory(source, "UTC").to_state("key", "").details["source"] == {"sheet": 2}


def test_a_columns_problem_keeps_its_hint_also_from_a_worker(read):
    with pytest.raises(DataError) as raised:
        read("date;flow_m3\n2024-01-01;1,234\n")
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error).endswith('shows which. Under [[source]], write decimal = "." or decimal = ","')
    assert (error.hint.table, error.hint.key, error.hint.value) == ("[[source]]", "decimal", '"."')
