"""What a released version stored opens whole. `released/write.py` made the workspace, with 0.2.0 itself."""

import shutil
from contextlib import closing
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa
from mishaps import copy_as_released

import sk_dss
from sk_dss.intake import source_keys
from sk_dss.service.tokens import access_of
from sk_dss.store import plants, schema
from sk_dss.store.database import Database

TODAY = date(2025, 1, 1)


@pytest.fixture
def root(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "released" / "0.2.0.zip", tmp_path)
    return tmp_path


@pytest.fixture
def workspace(root, database_url):
    """The released database as it was, on either kind of server."""
    copy_as_released(root / "sk-dss.sqlite", database_url)
    return sk_dss.Workspace(root)


def assert_as_released(root, name, table):
    expected = pd.read_csv(root / "expected" / f"{name}.csv")
    table[list(expected)].to_csv(root / "found.csv", index=False)
    assert len(expected)
    pd.testing.assert_frame_equal(pd.read_csv(root / "found.csv"), expected)


def test_every_result_entry_model_and_token_is_there(root, workspace):
    for name in ("daily", "monthly", "revisions", "applications", "alerts"):
        assert_as_released(root, name, sk_dss.export(workspace, name))
    assert_as_released(root, "ranking", sk_dss.reported_ranking(workspace))
    assert workspace.records("sound").days.loc["2024-12-30", "cod_out_mg_l"] == 61.5
    assert len(workspace.records("remote").days) == 40
    assert sk_dss.load_model(workspace, "sound").pollutants == ("cod", "bod")
    assert "throttle-tank-2" in sk_dss.solution_table(workspace)["id"].tolist()
    assert access_of(workspace, (root / "expected/token.txt").read_text()).plants == {"sound"}


def test_the_next_run_keeps_a_sound_model_and_replaces_one_from_wrong_records(workspace):
    before = sk_dss.reported_ranking(workspace).set_index("plant")["long_run_pe"]
    result = sk_dss.run(workspace, ["sound", "mended"], today=TODAY)
    after = sk_dss.reported_ranking(workspace).set_index("plant")["long_run_pe"]
    assert (result.failed, result.new_models) == ({}, {"mended": 2})
    assert after["sound"] == before["sound"]
    assert after["mended"] == pytest.approx(24 * before["mended"])


def test_stored_secrets_are_taken_out_and_the_source_keeps_its_history(root, workspace):
    assert b"KEY-SECRET" in (root / "sk-dss.sqlite").read_bytes()
    with workspace.database.reading() as connection:
        rows = [connection.execute(table.select()).all() for table in schema.metadata.sorted_tables]
        stored = plants.read_sources(connection, "remote")
    assert "SECRET" not in repr([[tuple(row) for row in table] for table in rows])
    assert list(stored) == source_keys(workspace.plant("remote").sources)


def test_a_backup_of_the_first_release_has_all_its_columns(root, cli):
    with closing(Database.at(root / "sk-dss.sqlite")) as database, database.writing() as connection:
        for column in ("daily_extra", "monthly_extra"):
            connection.execute(sa.text(f"ALTER TABLE plant DROP COLUMN {column}"))
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '0001'"))
    cli("-C", root, "db", "restore", (root / "sk-dss.sqlite").rename(root / "backup.sqlite"))
    found = sk_dss.export(sk_dss.Workspace(root), "daily").dropna(axis=1, how="all")
    expected = pd.read_csv(root / "expected/daily.csv").dropna(axis=1, how="all")
    assert "consumption_score_low" in expected
    pd.testing.assert_frame_equal(
        found[list(expected.select_dtypes(float))].astype(float), expected.select_dtypes(float)
    )
