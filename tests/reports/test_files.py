import sys
import threading

import pytest

from sk_dss.reports.files import write_atomically


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
def test_a_page_is_replaced_although_another_program_is_just_reading_it(tmp_path):
    page = tmp_path / "index.html"
    page.write_bytes(b"old")
    threading.Timer(0.3, page.open("rb").close).start()
    write_atomically(page, b"new")
    assert page.read_bytes() == b"new"
