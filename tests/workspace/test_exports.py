import io
import json
from datetime import date, timedelta

import pandas as pd
import pytest
from fleets import END, add_plant, records

import sk_dss
from sk_dss.workspace import streaming
from sk_dss.workspace.tables import series_slice

ALWAYS = (date.min, date.max)
PLANTS = ["a", "b, c", "c", "d"]


def assessed_fleet(root):
    """Only the last plant has TSS, and only on its first day. The plant "e" has no file."""
    for name in PLANTS:
        table = records(name, days=70)
        if name == "d":
            table.loc[table.index[0], "tss_in_mg_l"] = 321.5
        add_plant(root, name, table)
    add_plant(root, "e", table)
    (root / "data/e.csv").unlink()
    workspace = sk_dss.Workspace(root)
    assert list(sk_dss.run(workspace).failed) == ["e"]
    return workspace


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return assessed_fleet(tmp_path_factory.mktemp("fleet"))


@pytest.fixture(autouse=True)
def _a_piece_for_each_plant(monkeypatch):
    monkeypatch.setattr(streaming, "_PIECE_ROWS", 1)
    monkeypatch.setattr(streaming, "_PIECE_S", 10)  # so that so few pieces are worth the workers


def text(workspace, table, style, span=ALWAYS, workers=1):
    return b"".join(streaming.series_text(workspace, table, (), span, style, workers)).decode()


@pytest.mark.parametrize(("table", "period"), [("daily", "date"), ("monthly", "month")])
def test_pieces_add_up_to_the_table_that_pandas_would_write(workspace, table, period):
    expected = pd.read_csv(io.StringIO(sk_dss.export(workspace, table).to_csv(index=False)))
    assert expected["plant"].unique().tolist() == PLANTS
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(text(workspace, table, "csv"))), expected, check_dtype=False, rtol=1e-9, atol=0
    )
    objects = pd.DataFrame(json.loads(text(workspace, table, "json")))
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(objects.to_csv(index=False))), expected, check_dtype=False, rtol=1e-9
    )
    lines = text(workspace, table, "table").splitlines()
    assert [line.split("  ")[0] for line in lines if expected[period].iloc[-1] in line] == PLANTS


def test_workers_write_the_same(workspace):
    assert text(workspace, "daily", "csv", workers=2) == text(workspace, "daily", "csv")


def test_the_header_has_every_plants_columns_whatever_the_span(workspace):
    whole, week = (
        pd.read_csv(io.StringIO(text(workspace, "daily", "csv", span))) for span in (ALWAYS, (END - timedelta(6), END))
    )
    assert whole.set_index("plant")["tss_in_mg_l"].dropna().to_dict() == {"d": 321.5}
    assert (len(week), list(week)) == (7 * len(PLANTS), list(whole))


@pytest.mark.parametrize("table", ["daily", "monthly"])
def test_a_span_with_no_rows_gives_an_empty_table(workspace, table):
    span = END + timedelta(1), date.max
    assert text(workspace, table, "json", span) == "[]\n"
    assert text(workspace, table, "csv", span) == ",".join(sk_dss.export(workspace, table)) + "\n"
    assert text(workspace, table, "table", span).startswith("plant")


@pytest.mark.parametrize("table", ["daily", "monthly"])
def test_a_row_that_was_deleted_by_hand_is_a_gap_and_moves_no_other(tmp_path, table):
    add_plant(tmp_path, "a", records(days=100))
    workspace, period = sk_dss.Workspace(tmp_path), "date" if table == "daily" else "month"
    sk_dss.run(workspace)
    before = sk_dss.export(workspace, table).set_index(period)["energy_kwh_per_m3"]
    gone = before.index[[0, 2, -1]]
    with workspace.database.writing() as connection:
        for each in gone:
            connection.exec_driver_sql(f"DELETE FROM {table} WHERE {period} = '{str(each)[:10]}'")
    after = sk_dss.export(workspace, table).set_index(period)["energy_kwh_per_m3"]
    pd.testing.assert_series_equal(after.dropna(), before.drop(gone).dropna())
    streamed = json.loads(text(workspace, table, "json", (date.min, date.max)))
    assert [row[period] for row in streamed] == [str(each)[:10] for each in after.index]


def test_a_span_that_starts_after_the_last_day_still_has_that_month(tmp_path):
    add_plant(tmp_path, "a", records(days=70)[:"2024-12-10"])
    workspace, span = sk_dss.Workspace(tmp_path), (date(2024, 12, 20), date.max)
    sk_dss.run(workspace)
    assert sk_dss.export(workspace, "monthly", (), *span)["month"].tolist() == ["2024-12"]
    assert [row["month"] for row in json.loads(text(workspace, "monthly", "json", span))] == ["2024-12"]
    assert series_slice(workspace, "monthly", ["a"], span, 0, 9).cells["month"] == ["2024-12"]


def test_a_relative_address_means_each_folders_own_database(tmp_path, monkeypatch):
    for folder, kwh in (("north", 30), ("south", 60)):
        add_plant(tmp_path / folder, "a", records(kwh_per_pe_year=kwh, days=200))
        monkeypatch.chdir(tmp_path / folder)
        workspace = sk_dss.Workspace(".", "sqlite:///results.sqlite")
        sk_dss.run(workspace)
        assert sk_dss.reported_ranking(workspace)["energy_kwh_per_pe_year"][0] == pytest.approx(kwh, rel=0.2)
