import subprocess
import sys

import pytest
from fleets import add_plant, records

from sk_dss import Settings, Workspace
from sk_dss.config.base import shipped


def test_init_writes_the_defaults_and_keeps_what_exists(tmp_path, cli):
    cli("init", tmp_path)
    settings = tmp_path / "sk-dss.toml"
    lines = (shipped("plants") / "settings.toml").read_text().splitlines()
    assert Workspace(tmp_path).settings == Settings()
    settings.write_text(edited := "\n".join(['currency = "DKK"', *lines]))
    cli("-C", tmp_path, "init")
    assert settings.read_text() == edited
    assert "plant add" in cli("-C", tmp_path, "run", exit_code=2).stderr


def test_check_shows_how_columns_are_understood_and_stores_nothing(tmp_path, cli):
    add_plant(tmp_path, "a", records(days=40).rename(columns={"cod_in_mg_l": "Zulauf CSB"}))
    line = next(line for line in cli("-C", tmp_path, "check").stdout.splitlines() if "Zulauf CSB" in line)
    assert "cod_in_mg_l" in line
    assert not (tmp_path / "sk-dss.sqlite").exists()


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("plants/a.toml", 'nmae = "A"', "unknown key 'nmae'; the nearest is 'name'"),
        ("plants/a.toml", '[[source]]\npaht = "x"', "source.1: unknown key 'paht'; the nearest is 'path'"),
        ("plants/a.toml", '[[source]]\npath = "x"\ncolumns.flow = "Q"', "the nearest is 'flow_m3'"),
        ("plants/a.toml", 'capacity_m3_d = -1\n[[source]]\npath = "x"', "capacity_m3_d: Input should be greater"),
        ("plants/a.toml", 'permit = "ue"\n[[source]]\npath = "x"', "permit: unknown permit 'ue'"),
        ("plants/a.toml", "name = A", "line 1"),
        ("sk-dss.toml", "[tolerance]\nflo = 0.1", "tolerance: unknown key 'flo'; the nearest is 'flow'"),
        ("sk-dss.toml", 'timezone = "Europe/Berln"', "the nearest is 'Europe/Berlin'"),
    ],
)
def test_a_wrong_key_names_the_file_the_key_and_the_nearest(tmp_path, cli, file, text, words):
    add_plant(tmp_path, "a", records(days=40))
    (tmp_path / file).write_text(text)
    message = cli("-C", tmp_path, "check", exit_code=2).stderr
    assert str(tmp_path / file) in message
    assert words in message


def test_the_demo_stays_out_of_the_environments_database(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("SK_DSS_DATABASE_URL", f"sqlite:///{tmp_path / 'real.sqlite'}")
    output = cli("demo", tmp_path / "demo").stdout
    assert "simulated" in output
    assert (tmp_path / "demo/reports/index.html").exists()
    assert not (tmp_path / "real.sqlite").exists()


def test_help_imports_nothing_heavy():
    script = "import sys, sk_dss.cli; print({'numpy', 'pydantic', 'sqlalchemy'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "set()\n"
    )


def test_rules_can_be_checked_and_plotted_without_a_workspace(tmp_path, cli):
    assert "pump_wearing" in cli("-C", tmp_path, "rules", "check").stdout
    cli("-C", tmp_path, "rules", "plot", "aeration")
    assert "over-aerating at low load" in (tmp_path / "reports/rules.html").read_text(encoding="utf-8")
