"""A file that has gained rows gives just what reading the whole of it gives."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from sk_dss.intake.history import reading
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.serial import from_json, to_json

SEEDS = range(40)
HEADERS = ["Date", "Flow (m3/d)", "Energy (kWh)", "COD in (mg/L)", "BOD out (mg/L)", "Outflow", "Note"]
ODD_CELLS = ["", "n/a", "-", "<5", "< 0,5", ">900", "1.234", "1,234", "12 mg/L", "-9999", "-700", "inf", "broken", '"7']
DATES = ["%Y-%m-%d", "%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%Y-%m-%d 00:00", "%Y%m%d"]


class Logbook:
    """A file in a layout that is drawn by lot, which grows as such files do, with their mishaps."""

    def __init__(self, seed):
        self.lot = lot = random.Random(seed)
        self.delimiter, self.decimal = lot.choice([",.", ",.", ";,", "\t.", ";."])
        self.dates, self.newline = lot.choice(DATES), lot.choice(["\n", "\r\n"])
        self.digits, self.grouping = lot.choice([1, 2, 3, 14]), "_" * (self.decimal == "," and lot.random() < 0.5)
        self.ends_lines, self.quoted = lot.random() < 0.7, lot.random() < 0.15
        self.encoding = lot.choice(["utf-8", "utf-8", "utf-8-sig", "cp1252", "cp1252", "utf-16"])
        self.hours, self.lag = lot.choice([[None]] * 9 + [[7], range(0, 24, 4)]), lot.choice([0, 1, 1])
        self.is_counter, self.count = lot.random() < 0.2, 0
        self.source = {"path": "records.csv"}
        if self.is_counter:
            self.source["columns"] = {"energy_kwh": {"column": HEADERS[2], "kind": "counter"}}
        self.lines = [*lot.choice([[], ["Kläranlage Süd"]]), self.delimiter.join(HEADERS)]
        self.day = date(2024, 1, 1)
        for _ in range(lot.choice([11, 38, 60, 60, 60, 60])):
            self.add_day(odd=0.003)

    def add_day(self, odd):
        lot = self.lot
        for hour in self.hours:
            self.count = self.count * self.is_counter + lot.uniform(900, 1100)
            results = [lot.uniform(low, 2 * low) if lot.random() < 0.3 else None for low in (400, 5)]
            numbers = [lot.uniform(2000, 3000), self.count, *results, lot.uniform(2000, 3000), None]
            cells = [lot.choice(ODD_CELLS) if lot.random() < odd else self.written(each) for each in numbers]
            cells = [f"{self.day:{self.dates}}" + ("" if hour is None else f" {hour:02}:00"), *cells]
            self.lines.append(self.delimiter.join(f'"{cell}"' if self.quoted else cell for cell in cells))
        self.day += timedelta(1)

    def written(self, number):
        text = "" if number is None else f"{number:{self.grouping}.{self.digits}f}"
        return text.replace(".", self.decimal).replace("_", ".")

    def grow(self):
        lot, mishap = self.lot, self.lot.randrange(40)
        if mishap == 0:
            self.lines.append(self.delimiter.join(lot.choice([HEADERS, [HEADERS[i] for i in (0, 2, 1, 3, 4, 5, 6)]])))
        elif mishap == 1:
            self.lines[len(self.lines) // 2] = self.lines[len(self.lines) // 2].replace("2", "3", 5)
        elif mishap == 2:
            del self.lines[lot.randrange(3, len(self.lines))]
        elif mishap == 3:
            self.lines[-1] += lot.choice(["5", self.delimiter + "5"])
        elif mishap == 4:
            self.lines.append(lot.choice(["", self.delimiter * 6, f"Total{self.delimiter}5"]))
        elif mishap == 5:
            self.dates = lot.choice(DATES)
        elif mishap == 6:
            self.decimal = lot.choice(".,")
        elif mishap < 10:
            self.day += timedelta(lot.choice([-3, -1, 1, 9]))
        for _ in range(lot.choice([0, 1, 1, 1, 3])):
            self.add_day(odd=0.03)
        if mishap == 10:
            self.lines[-1] = self.lines[-1][: lot.randrange(len(self.lines[-1]) + 1)]
        elif mishap == 12:
            self.ends_lines = not self.ends_lines
        elif mishap == 11:
            self.lines[-1] = self.lines[-1].split(self.delimiter)[0] + self.delimiter * 6

    def content(self):
        return (self.newline.join(self.lines) + self.newline * self.ends_lines).encode(self.encoding)

    def today(self):
        return self.day - timedelta(1 - self.lag + (self.lot.random() < 0.05))


@pytest.fixture
def whole_reads(monkeypatch):
    """Has an item for each time that a whole file is parsed."""
    calls, grids_of = [], reading.grids_of
    monkeypatch.setattr(reading, "grids_of", lambda *given: calls.append(1) or grids_of(*given))
    return calls


def attempt(root, source, known, today, only_grown):
    """The intake or the refusal. What was stored has been through JSON."""
    sources = [parse_source(source)]
    [fetched] = intake.fetch(sources, root, known, today)
    try:
        fetched = replace(fetched, only_grown=fetched.only_grown and only_grown)
        read = intake.ingest(sources, [fetched], known, timezone="Europe/Berlin", today=today)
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
    for block, same in zip(one.blocks, other.blocks, strict=True):
        assert block.headings == same.headings
        assert block.has_values_of(same)


def test_reading_only_the_new_rows_gives_what_the_whole_file_does(tmp_path, write, whole_reads):
    short_ways = 0
    for seed in SEEDS:
        book, known, known_whole = Logbook(seed), {}, {}
        for _ in range(6):
            write(book.content())
            today, before = book.today(), len(whole_reads)
            short = attempt(tmp_path, book.source, known, today, only_grown=True)
            short_ways += len(whole_reads) == before and not isinstance(short, str) and bool(short.deliveries)
            assert_same(short, attempt(tmp_path, book.source, known_whole, today, only_grown=False), today)
            book.grow()
    assert short_ways > len(SEEDS) / 2


def table(days, energy=lambda day: 900 + day % 7):
    rows = (f"{date(2024, 1, 1) + timedelta(day)},{2000 + day % 5}.5,{energy(day)}\n" for day in range(days))
    return "date,flow_m3,energy_kwh\n" + "".join(rows)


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
