"""At a terminal, `plant add` asks what is ambiguous."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from sk_dss import Workspace
from sk_dss.cli import main, questions

DATES = "Date,Inflow (m3/d)\n01/02/2024,900\n01/03/2024,950\n"
NO_UNIT = "Date,Inflow,Electricity (kWh)\n2024-02-01,10,400\n2024-02-02,11,420\n"
UNKNOWN = "Date,FT101 (m3/d)\n2024-02-01,900\n2024-02-02,950\n"
PLANTS = "Date,Plant,Inflow (m3/d)\n01/02/2024,A,900\n01/02/2024,B,950\n"


@pytest.fixture
def answering(tmp_path, monkeypatch):
    """Add a file with these answers. Gives the outcome, and the first source of each plant."""
    monkeypatch.setattr(questions, "at_terminal", lambda: True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plants").mkdir()

    def add(text, *answers):
        (tmp_path / "a.csv").write_text(text)
        typed = "".join(f"{answer}\n" for answer in answers)
        result = CliRunner().invoke(main, ["plant", "add", "a.csv"], typed, catch_exceptions=False)
        return result, [plant.sources[0] for plant in Workspace().plants.values()]

    return add


def test_a_choice_is_written_into_the_definition_and_no_answer_is_assumed(answering):
    result, [source] = answering(DATES, "", "2")
    assert '2) date_order = "mdy"' in result.stderr
    assert "01/02/2024" in result.stderr
    assert (source.date_order, result.exit_code) == ("mdy", 0)


def test_a_unit_can_be_typed(answering):
    result, [source] = answering(NO_UNIT, "L/s")
    assert source.entry("flow_m3").unit == "L/s"
    assert "864; 950 m3" in result.stdout


def test_a_wrong_answer_is_asked_for_again(answering):
    result, [source] = answering(DATES, "day first", "dmy")
    assert "That does not work" in result.stderr
    assert source.date_order == "dmy"


def test_the_inflow_can_be_named(answering):
    _, [source] = answering(UNKNOWN, "FT101")
    assert source.entry("flow_m3").column == ("FT101",)


def test_a_column_s_position_is_not_taken_for_the_number_of_a_choice(answering):
    rows = "".join(f"2024-02-{day:02},{900 + 37 * day % 11},{5000 + 53 * day % 17}\n" for day in range(1, 9))
    for position in (2, 3):
        result, [source] = answering(rows, position)
        assert "Choose a letter, or type the column" in result.stderr
        assert source.entry("flow_m3").column == (position,)
        Path("plants/a.toml").unlink()


def test_one_answer_serves_all_plants_of_a_file(answering):
    assert [source.date_order for source in answering(PLANTS, "dmy")[1]] == ["dmy", "dmy"]


def test_breaking_off_writes_nothing(answering):
    result, sources = answering(DATES)
    assert (result.exit_code != 0, sources) == (True, [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_real_terminal_is_asked(tmp_path):
    (tmp_path / "a.csv").write_text(DATES)
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"dmy\n")
    command = [sys.executable, "-m", "sk_dss", "-C", tmp_path, "plant", "add", tmp_path / "a.csv"]
    subprocess.run(command, stdin=terminal, stderr=terminal, stdout=subprocess.DEVNULL, check=True, timeout=120)
    for end in (keyboard, terminal):
        os.close(end)
    assert Workspace(tmp_path).plant("a").sources[0].date_order == "dmy"
