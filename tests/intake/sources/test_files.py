import errno
import threading
from pathlib import Path

import pytest

from sk_dss.findings import SourceUnavailableError


def test_a_file_that_another_program_has_locked_is_worth_another_try(run, write, monkeypatch):
    def as_on_windows(path):
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    write("date,flow_m3\n2024-03-01,5\n")
    monkeypatch.setattr(Path, "read_bytes", as_on_windows)
    with pytest.raises(SourceUnavailableError, match=r"records\.csv: cannot be read: Permission denied"):
        run({"path": "*.csv"})


def test_a_share_that_hangs_fails_at_the_deadline(run, write, monkeypatch):
    answers = threading.Event()
    write("date,flow_m3\n2024-03-01,5\n")
    monkeypatch.setattr(Path, "read_bytes", lambda _: answers.wait(30))
    with pytest.raises(SourceUnavailableError, match=r"records\.csv: no whole answer came within timeout_s = 0\.05"):
        run({"path": "records.csv", "timeout_s": 0.05})
    answers.set()
