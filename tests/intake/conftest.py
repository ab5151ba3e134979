from datetime import date

import pytest

from sk_dss import intake
from sk_dss.config.sources import parse_source

TODAY = date(2025, 6, 1)


@pytest.fixture
def write(tmp_path):
    def write(content, name="records.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """The intake of one file's text or of a frame, under a source's keys."""

    def read(content, zone="UTC", today=TODAY, **source):
        data = write(content) if isinstance(content, str | bytes) else content
        return intake.read_records(data, source=parse_source(source), timezone=zone, today=today)

    return read


class Runs:
    """One plant's successive runs, with the states that a store would keep between them."""

    def __init__(self, root):
        self.root, self.known, self.changed = root, {}, []

    def __call__(self, *sources, today=TODAY, timezone="UTC"):
        sources = [parse_source(source) for source in sources or [{"path": "records.csv"}]]
        fetched = intake.fetch(sources, self.root, self.known, today)
        self.changed = [each.changed for each in fetched]
        read = intake.ingest(sources, fetched, self.known, timezone=timezone, today=today)
        self.known |= {state.key: state for state in read.states}
        return read


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)
