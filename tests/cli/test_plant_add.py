import re
import tomllib
from datetime import UTC, datetime, timedelta

import pytest

EXPORT = (
    "Datum;Zulauf (l/s);CSB Zulauf;BHKW Erzeugung (kWh);Wetter\n01.02.2024;10,5;600;90;Sonne\n02.02.2024;11;;95;Regen\n"
)


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "Klärwerk Süd.csv"
    path.write_bytes(EXPORT.encode("cp1252"))
    return path


def test_a_refusal_writes_nothing_and_its_advice_can_be_given_as_an_option(cli, export, tmp_path):
    refused = cli("-C", tmp_path, "plant", "add", export, exit_code=1)
    assert not (tmp_path / "plants").exists()
    advice = re.search(r'date_order = "dmy"', refused.stderr)[0]
    done = cli("-C", tmp_path, "plant", "add", export, "--source", advice)
    assert re.search(r"Zulauf \(l/s\) +flow_m3 +l/s", done.stdout)
    assert re.search(r"Left out:.*Wetter +holds text", done.stdout, re.DOTALL)
    assert "2024-02-01 to 2024-02-02" in done.stderr
    written = tomllib.loads((tmp_path / "plants" / "klarwerk-sud.toml").read_text("utf-8"))
    assert abs(written.pop("added") - datetime.now(UTC)) < timedelta(hours=1)
    assert written == {
        "name": "Klärwerk Süd",
        "generates_power": True,
        "source": [{"path": export.name, "date_order": "dmy", "columns": {}}],
    }


def test_the_definition_reads_the_same_with_its_comments_switched_on(cli, export, tmp_path):
    options = ["--id", "south", "--source", "date_order=dmy", "--column", "cod_in_mg_l={column=3, factor=2}"]
    cli("-C", tmp_path, "plant", "add", export, *options)
    before, path = cli("-C", tmp_path, "check").stdout, tmp_path / "plants" / "south.toml"
    path.write_text(re.sub(r"^# (?=\w+ = )", "", path.read_text("utf-8"), flags=re.MULTILINE), "utf-8")
    assert "\nflow_m3 = " in path.read_text("utf-8")
    assert "times 2" in before
    assert cli("-C", tmp_path, "check").stdout == before


def test_a_definition_is_never_replaced_nor_written_elsewhere(cli, export, tmp_path):
    add = ("-C", tmp_path, "plant", "add", export, "--source", "date_order=dmy")
    cli(*add)
    assert "exists" in cli(*add, exit_code=2).stderr
    assert "cannot be a plant's id" in cli(*add, "--id", "../south", exit_code=2).stderr
