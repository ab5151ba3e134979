"""A source that has gained rows or files gives just what reading the whole of it gives."""

from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from sk_dss.intake.history import ingestion
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.tables import delimited
from sk_dss.serial import from_json, to_json
from tests.intake.exports import as_workbook
from tests.intake.logbook import KINDS, ZONE, Logbook

SEEDS = range(10)


@pytest.fixture
def whole_reads(monkeypatch):
    """Has an item for each time that all of a source is read."""
    calls, extended = [], ingestion.extended
    monkeypatch.setattr(ingestion, "extended", lambda *given: calls.append(1) or extended(*given))
    return calls


def attempt(root, source, known, today, only_grown):
    """The intake or the refusal. What was stored has been through JSON."""
    sources = [parse_source(source)]
    [fetched] = intake.fetch(sources, root, known, today)
    try:
        fetched = replace(fetched, only_grown=fetched.only_grown and only_grown)
        read = intake.ingest(sources, [fetched], known, timezone=ZONE, today=today)
    except DataError as error:
        return str(error)
    known |= {each.key: replace(each, details=from_json(to_json(each.details))) for each in read.states}
    return read


def assert_same(short, whole, today):
    if isinstance(whole, str) or isinstance(short, str):
        assert short == whole
        return
    pd.testing.assert_frame_equal(short.records.days, whole.records.days, check_exact=True)
    assert (short.records.bills, short.records.samples) == (whole.records.bills, whole.records.samples)
    for name in ("findings", "columns", "revisions", "guessed"):
        assert getattr(short, name) == getattr(whole, name)
    assert [replace(each, changes=b"") for each in short.deliveries] == [
        replace(each, changes=b"") for each in whole.deliveries
    ]
    for one, other in zip(short.states, whole.states, strict=True):
        assert_same_history(one, other)
        if short.deliveries:
            undone = (intake.undo_delivery(r.states[0], r.deliveries[0].changes, today)[0] for r in (short, whole))
            assert_same_history(*undone)


def assert_same_history(*states):
    one, other = (SourceHistory.from_state(each) for each in states)
    for name in ("findings", "date_order", "decimal", "pending", "ends_lines"):
        assert getattr(one, name) == getattr(other, name)
    open_rows = (sorted(each.open_rows, key=lambda block: block.headings[0].header) for each in (one, other))
    for block, same in [*zip(one.blocks, other.blocks, strict=True), *zip(*open_rows, strict=True)]:
        assert [each.identity for each in block.headings] == [each.identity for each in same.headings]
        assert block.has_values_of(same)
    assert [block.headings for block in one.blocks] == [block.headings for block in other.blocks]


def count_short_ways(book, folder, whole_reads, runs=6):
    """Run day after day both ways, with the same results."""
    short_ways, known, known_whole = 0, {}, {}
    for _ in range(runs):
        book.save(folder)
        today, before = book.today(), len(whole_reads)
        short = attempt(folder, book.source, known, today, only_grown=True)
        short_ways += len(whole_reads) == before and not isinstance(short, str) and bool(short.deliveries)
        assert_same(short, attempt(folder, book.source, known_whole, today, only_grown=False), today)
        book.grow()
    return short_ways


@pytest.mark.parametrize("kind", KINDS)
def test_reading_only_what_is_new_gives_what_reading_everything_does(tmp_path, whole_reads, kind):
    short_ways = sum(count_short_ways(Logbook(kind, seed), tmp_path / str(seed), whole_reads) for seed in SEEDS)
    assert short_ways > len(SEEDS) / 2


def log(first, days, start=0, skipped=(), second=lambda hour: 5 + hour % 3):
    """Rows by the hour, on a clock that never changes."""
    times = pd.date_range(first, periods=24 * days + start, freq="h")
    rows = (
        f"{time},{400 + hour * 7 % 11}.5,{second(hour)}\n"
        for hour, time in enumerate(times)
        if hour >= start and hour not in skipped
    )
    return "Time stamp,Flow (m3/h),Pump 1\n" + "".join(rows)


def results(*rows):
    flows = (f"{date(2024, 1, 1) + timedelta(day)},Flow (m3/d),{2000 + day % 5}.5\n" for day in range(60))
    return "Date,Parameter,Value\n2024-01-05,BOD in (mg/L),250\n" + "".join([*flows, *rows])


def rising_late(hour):
    """Falls often enough for 20 days not to seem a counter, but not for 21."""
    return 1000 + hour - 9 * min(hour, 98)


def returning(hour):
    return "" if 100 < hour < 480 else hour % 5


def grown_log(first="2024-05-01", **how):
    return log(first, 20, **how), log(first, 21, **how)


TWENTY_DAYS = log("2024-05-01", 20)
AUTUMN = log("2024-03-25", 216)  # to the last hour before 27 October, and with the hour that 31 March lacks
GROWTH = {
    "a log": (*grown_log(), True),
    "a short gap": (*grown_log(skipped=range(482, 490)), True),
    "a steady counter": (*grown_log(second=lambda hour: 5000 + hour), True),
    "a counter's reset": (*grown_log(second=lambda hour: (5000 + hour) % 5490), False),
    "a column that stays still for days": (*grown_log(second=lambda hour: hour % 2 * (hour < 200)), True),
    "a column that comes to seem a counter": (*grown_log(second=rising_late), False),
    "a column that has ended": (*grown_log(second=lambda hour: hour % 5 if hour < 100 else ""), True),
    "a column that comes back": (*grown_log(second=returning), False),
    "a column that becomes a log": (*grown_log(second=lambda hour: "" if hour < 480 else hour % 5), False),
    "closing times": (*grown_log(start=1), True),
    "closing times that stop at noon": (*grown_log(start=1, skipped=range(493, 600)), False),
    "a logger that shows itself to ignore summer time": (*grown_log("2024-03-11"), False),
    "one that is known to": (*grown_log("2024-03-13"), True),
    "one that keeps summer time": (*grown_log("2024-03-11", skipped=[482]), True),
    "an hour that comes twice": (AUTUMN, AUTUMN + "2024-10-27 02:00:00,400.5,5\n" * 2, False),
    "a row twice": (TWENTY_DAYS, TWENTY_DAYS + "2024-05-02 04:00:00,1.5,1\n", False),
    "a row of the year 0": (TWENTY_DAYS, TWENTY_DAYS + "0000-01-01 00:00:00,400.5,5\n", False),
    "a blank row of the year 9999": (TWENTY_DAYS, TWENTY_DAYS + "9999-12-31 23:00:00,,\n", False),
    "a late result": (results(), results("2024-02-10,BOD in (mg/L),<300\n"), True),
    "a second result": (results(), results("2024-01-05,BOD in (mg/L),300\n"), False),
    "a new parameter": (results(), results("2024-03-01,COD in (mg/L),600\n"), False),
}


@pytest.mark.parametrize("name", GROWTH)
def test_what_is_read_alone(tmp_path, write, whole_reads, name):
    (before, after, is_alone), known, source = GROWTH[name], {}, {"path": "records.csv"}
    today = date.fromisoformat(max(line for line in after.splitlines() if line.startswith("2024"))[:10]) + timedelta(1)
    write(before)
    attempt(tmp_path, source, known, today, only_grown=True)
    write(after)
    short = attempt(tmp_path, source, dict(known), today, only_grown=True)
    assert len(whole_reads) == (1 if is_alone else 2)
    assert not isinstance(short, str)
    assert_same(short, attempt(tmp_path, source, known, today, only_grown=False), today)


def test_of_monthly_workbooks_only_the_newest_is_read_until_an_older_one_changes(run, write, whole_reads):
    def save(month, days, flow=2000):
        rows = [[date(2024, month, day), flow + day] for day in range(1, days + 1)]
        write(as_workbook({"Records": [["Date", "Flow (m3/d)"], *rows]}), f"2024-{month:02}.xlsx")

    save(1, 31)
    for month, days in ((2, 28), (2, 29), (3, 1)):
        save(month, days)
        read = run({"path": "*.xlsx"})
    assert (len(whole_reads), read.records.days["flow_m3"].iloc[-3:].tolist()) == (1, [2028, 2029, 2001])
    save(1, 31, flow=2001)
    assert len(run({"path": "*.xlsx"}).revisions) == 31


def test_a_long_table_that_is_parsed_in_pieces_is_read_alone_too(run, write, whole_reads, monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_CELLS", 3_000)
    rows = [f"{day:%Y-%m-%d},Flow (m3/d),2000.5\n" for day in pd.date_range("2020-01-01", periods=1_500)]
    for count in (1_499, 1_500):
        write("Date,Parameter,Value\n" + "".join(rows[:count]))
        read = run()
    assert (len(whole_reads), len(read.records.days)) == (1, 1_500)


def test_a_log_whose_files_gain_a_column_is_read_whole(run, write, whole_reads):
    write(log("2024-05-01", 20), "a.csv")
    for days in (20, 21):
        write(log("2024-05-21", days).replace("\n", ",1\n").replace("1,1\n", "1,Pump 2\n", 1), "b.csv")
        read = run({"path": "*.csv"}, today=date(2024, 6, 11))
    assert (len(whole_reads), read.records.days["flow_m3"].count()) == (2, 41)


def table(days, energy=lambda day: 900 + day % 7):
    rows = (f"{date(2024, 1, 1) + timedelta(day)},{2000 + day % 5}.5,{energy(day)}\n" for day in range(days))
    return "date,flow_m3,energy_kwh\n" + "".join(rows)


def test_of_yearly_text_files_only_the_newest_is_read_on_every_day(run, write, whole_reads):
    write(table(366), "2024.csv")
    for days in range(45, 49):
        write(table(days).replace("2024-", "2025-"), "2025.csv")
        read = run({"path": "*.csv"})
    assert (len(whole_reads), read.records.days["flow_m3"].count()) == (1, 366 + 48)


def test_a_new_day_is_read_alone_and_a_correction_with_the_whole_file(run, write, whole_reads):
    for days in (60, 61, 63):
        write(table(days))
        read = run()
    assert len(whole_reads) == 1
    assert read.records.days.iloc[-1].tolist() == [2002.5, 906]
    assert (read.deliveries[0].first_day, read.deliveries[0].added) == (date(2024, 3, 2), 4)

    write(table(64).replace("01-02,2001.5", "01-02,2100.5"))
    assert [(each.day, each.new) for each in run().revisions] == [(date(2024, 1, 2), 2100.5)]


def test_a_new_row_that_changes_how_a_column_is_mapped_revises_its_past(run, write, whole_reads):
    """Methane that was never above 1 is left out. With one true reading the column is used, and all of it is new."""
    shares = table(60, lambda _: 0.6).replace("energy_kwh", "Methane")
    write(shares)
    run()
    write(shares + "2024-03-01,2000,61\n")
    assert (run().deliveries[0].added, len(whole_reads)) == (62, 1)


def test_rows_that_were_undone_come_back_with_the_next_delivery_but_not_when_read_afresh(run, write, tmp_path):
    write(table(60))
    run()
    write(table(61))
    today, sources = date(2025, 1, 1), [parse_source({"path": "records.csv"})]
    changes = run().deliveries[0].changes
    run.known["records.csv"], _ = intake.undo_delivery(run.known["records.csv"], changes, today)
    fetched = intake.fetch(sources, tmp_path, run.known, today)
    assert len(intake.ingest(sources, fetched, run.known, timezone="UTC", today=today, afresh=True).records.days) == 60
    write(table(62))
    assert run().records.days["flow_m3"].count() == 62


def test_a_rebuild_reads_the_whole_file(run, write, tmp_path, whole_reads):
    write(table(60))
    run()
    today, sources = date(2025, 1, 1), [parse_source({"path": "records.csv"})]
    fetched = intake.fetch(sources, tmp_path, run.known, today)
    assert not intake.ingest(sources, fetched, run.known, timezone="UTC", today=today, afresh=True).deliveries
    assert len(whole_reads) == 2
