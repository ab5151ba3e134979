import sqlite3
from contextlib import closing
from datetime import date

import pytest

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from sk_dss.intake.sources import files, query, sharing

TODAY = date(2024, 3, 1)
TABLE = """Date,Plant,Point,flow_m3
2024-02-01,Élan,in,100
2024-02-01,007,in,500
2024-02-01,007,bypass,9
2024-02-02,ELAN,in,110
2024-02-02,,in,7
2024-02-02,007,in,510
"""


@pytest.fixture
def calls(monkeypatch):
    """The names of the costly steps, each time that one is taken."""
    taken = []

    def count(module, name):
        step = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: taken.append(name) or step(*args))

    for step in ((files, "read"), (query, "_attempt"), (sharing, "grids_of")):
        count(*step)
    return taken


def read_all(root, sources, known=None):
    shared, read = intake.SharedSources(sources), []
    for source in sources:
        fetched = intake.fetch([source], root, known or {}, TODAY, shared)
        read.append(intake.ingest([source], fetched, known or {}, timezone="UTC", today=TODAY))
    return read


def flows(read):
    return [each.records.days["flow_m3"].dropna().tolist() for each in read]


def of_plants(*plants, **keys):
    return [parse_source(keys | {"where": {"Plant": plant, "Point": "in"}}) for plant in plants]


def test_a_file_is_read_once_and_each_plant_gets_its_own_rows(tmp_path, calls):
    (tmp_path / "all.csv").write_text(TABLE, encoding="utf-8")
    assert flows(read_all(tmp_path, of_plants("elan", "007", path="all.csv"))) == [[100, 110], [500, 510]]
    assert calls == ["read", "grids_of"]


def test_a_query_is_asked_once(tmp_path, calls):
    with closing(sqlite3.connect(tmp_path / "lims.db")) as lims, lims:
        lims.execute("CREATE TABLE t (Date TEXT, Plant TEXT, Point TEXT, flow_m3 REAL)")
        lims.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", [line.split(",") for line in TABLE.splitlines()[1:]])
    sources = of_plants("elan", "007", database="sqlite:///lims.db", query="SELECT * FROM t WHERE Date >= :since")
    assert flows(read_all(tmp_path, sources)) == [[100, 110], [500, 510]]
    assert calls == ["_attempt", "grids_of"]


def test_a_plant_that_is_further_behind_is_asked_for_again():
    sources, asked = of_plants("a", "b", "c", path="all.csv"), []
    shared, days = intake.SharedSources(sources), [date(2024, month, 1) for month in (2, 1, 3)]
    for source, since in zip(sources, days, strict=True):
        shared.delivery(source, since, lambda since=since: asked.append(since) or ("", []))
    assert asked == days[:2]


def test_a_plant_that_the_file_lacks_fails_alone(tmp_path):
    (tmp_path / "all.csv").write_text(TABLE, encoding="utf-8")
    with pytest.raises(DataError, match="no rows of data where Plant is 'nowhere'"):
        read_all(tmp_path, of_plants("007", "nowhere", path="all.csv"))


def test_every_plant_hears_why_the_file_cannot_be_read(tmp_path, calls):
    (tmp_path / "all.csv").write_text(TABLE.replace("Point", "Place"), encoding="utf-8")
    sources = of_plants("elan", "007", path="all.csv")
    shared = intake.SharedSources(sources)
    for source in sources:
        with pytest.raises(DataError, match=r"all\.csv: unknown column 'Point'"):
            intake.fetch([source], tmp_path, {}, TODAY, shared)
    assert calls.count("read") == 1


def test_a_corrected_order_of_dates_moves_the_values(tmp_path):
    (tmp_path / "all.csv").write_text(
        TABLE.replace("2024-02-0", "01/0").replace("/01,", "/01/2024,").replace("/02,", "/02/2024,"), encoding="utf-8"
    )
    before = read_all(tmp_path, of_plants("elan", "007", path="all.csv", date_order="dmy"))
    known = {state.key: state for each in before for state in each.states}
    after = read_all(tmp_path, of_plants("elan", "007", path="all.csv", date_order="mdy"), known)
    assert [each.records.days.index[-1].date() for each in (before[1], after[1])] == [
        date(2024, 2, 1),
        date(2024, 1, 2),
    ]
    assert flows(after) == [[100, 110], [500, 510]]
