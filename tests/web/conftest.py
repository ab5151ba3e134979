import re
import subprocess
import sys

import pytest
from reported import assessed_fleet


@pytest.fixture
def workspace(tmp_path):
    return assessed_fleet(tmp_path)


@pytest.fixture
def address(workspace):
    """That of a real `sk-dss serve`."""
    command = [sys.executable, "-m", "sk_dss", "-C", workspace.root, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.terminate()
