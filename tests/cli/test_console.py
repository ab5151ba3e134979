import re
import sys

import pytest
from click.testing import CliRunner

from sk_dss.cli import main
from sk_dss.cli.common import progress


def test_a_narrow_code_page_escapes_a_table_and_leaves_csv_in_utf_8(tmp_path):
    path = tmp_path / "years.csv"
    path.write_text("plant,flow_m3,energy_kwh,cod_in_mg_l\nŁeba,9e5,4e5,500\nb,8e5,5e5,600\n", encoding="utf-8")

    def printed(style):
        arguments = ["benchmark", str(path), "--format", style]
        return CliRunner("cp1252").invoke(main, arguments, catch_exceptions=False).stdout_bytes

    assert rb"\u0141eba" in printed("table")
    assert "Łeba".encode() in printed("csv")


def test_help_lists_each_command_once_under_its_readers():
    printed = CliRunner().invoke(main, ["--help"]).stdout
    listed = re.findall(r"^  ([a-z][a-z-]+)  ", printed, flags=re.MULTILINE)
    assert sorted(listed) == sorted(main.commands)
    assert printed.index("For operators:") < printed.index("  attention  ") < printed.index("For managers:")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_on_a_terminal_only(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert list(progress("Reading", "plant", "abc")) == ["a", "b", "c"]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert ("Reading" in printed.err and "0/3" in printed.err) == is_terminal
