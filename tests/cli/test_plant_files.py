"""A plant with several files: adding, replacing and assessing them, and setting its keys."""

import io
import re
import shlex
import tomllib

import pandas as pd
import pytest

import sk_dss

FILES = {
    "scada.csv": "Date,Q (m3/d),Electricity (kWh)\n2024-02-01,1000,400\n2024-02-02,1200,420\n",
    "lab.csv": "Date,Parameter,Result\n01/02/2024,Organics,600\n02/02/2024,Organics,500\n",
    "all.csv": "Date,Plant,BOD in (mg/l)\n2024-02-01,River Side,300\n2024-02-01,Hill,900\n",
}
FLOW, COD = ("--column", "flow_m3=Q"), ("--column", "cod_in_mg_l=Organics")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def definition(cli, folder):
    cli("plant", "add", "scada.csv", "--id", "r", "--name", "River Side", *FLOW)
    path = folder / "plants" / "r.toml"
    by_hand = "\n# Checked in May\n[pumps.inlet]\nhead_m = 8  # from the drawing\n"
    path.write_text(path.read_text() + by_hand)
    return path


def written(path):
    return tomllib.loads(path.read_text())


def days(cli):
    cli("run")
    return pd.read_csv(io.StringIO(cli("export", "daily", "--format", "csv").stdout))


def pasted(refusal):
    return [word for option in re.findall(r"as an option: (.*)", refusal.stderr) for word in shlex.split(option)]


def test_a_further_file_is_appended_and_shows_its_values(cli, definition):
    before, add = definition.read_text(), ("plant", "add", "lab.csv", "--to", "r", *COD)
    refusal = cli(*add, exit_code=1)
    assert definition.read_text() == before
    shown = cli(*add, *pasted(refusal)).stdout
    assert re.search(r"Organics +cod_in_mg_l .*600; 500 mg/L", shown)
    assert "flow_m3" not in shown
    assert definition.read_text().startswith(before)
    assert days(cli)["pe"].tolist() == [5000, 5000]
    assert "reads lab.csv already" in cli(*add, exit_code=2).stderr


@pytest.mark.parametrize(("text", "cause"), [("", "no rows"), ("Date,X7\n2024-02-01,5\n", "Left out: 'X7'")])
def test_a_further_file_that_adds_nothing_is_refused(cli, definition, folder, text, cause):
    (folder / "new.csv").write_text(text)
    assert cause in cli("plant", "add", "new.csv", "--to", "r", exit_code=1).stderr


def test_a_file_of_several_plants_gives_the_named_one_its_own_rows(cli, definition):
    cli("plant", "add", "all.csv", "--to", "r")
    assert days(cli)["bod_in_mg_l"][0] == 300


def test_a_doubt_about_a_former_source_is_not_offered_as_an_option(cli, definition, folder):
    (folder / "scada.csv").write_text("Date,Q (m3/d)\n01/02/2024,1000\n02/02/2024,1200\n")
    refusal = cli("plant", "add", "all.csv", "--to", "r", exit_code=1)
    assert "scada.csv" in refusal.stderr
    assert "date_order" in refusal.stderr
    assert pasted(refusal) == []


def test_replacing_keeps_the_plant_s_other_keys_its_history_and_a_copy(cli, definition, folder):
    cli("plant", "add", "all.csv", "--to", "r")
    cli("run")
    before = definition.read_text()
    again = ("plant", "add", "scada.csv", "--column", 'flow_m3={column="Q", factor=2}')
    assert "--replace" in cli(*again, "--id", "r", exit_code=2).stderr
    cli(*again, "--to", "r", "--replace")
    assert [source["path"] for source in written(definition)["source"]] == ["scada.csv", "all.csv"]
    assert (folder / "plants" / "r.toml.bak").read_text() == before
    assert days(cli)["flow_m3"].tolist() == [2000, 2400]
    cli(*again, "--id", "r", "--replace")
    now = written(definition)
    assert [source["path"] for source in now.pop("source")] == ["scada.csv"]
    assert now == {key: value for key, value in tomllib.loads(before).items() if key != "source"}
    assert "# from the drawing" in definition.read_text()


def test_a_file_that_cannot_be_read_replaces_nothing(cli, definition):
    before = definition.read_text()
    cli("plant", "add", "lab.csv", "--id", "r", "--replace", exit_code=1)
    assert definition.read_text() == before


@pytest.mark.parametrize("command", [("assess", "--format", "csv"), ("plant", "add", "--name", "River Side")])
def test_a_column_s_option_finds_its_file_and_a_hint_names_its_file(cli, command):
    line = (*command, "scada.csv", "lab.csv", *FLOW, *COD)
    options = pasted(cli(*line, exit_code=1))
    assert options == ["--source", "lab.csv:date_order=dmy"]
    done = cli(*line, *options)
    daily = pd.read_csv(io.StringIO(done.stdout)) if command[0] == "assess" else days(cli)
    assert daily["pe"].tolist() == [5000, 5000]
    assert "unknown file 'lap.csv'" in cli(*line, "--source", "lap.csv:date_order=dmy", exit_code=2).stderr


def test_a_column_that_no_file_has_is_named(cli):
    assert "unknown column 'P'" in cli("assess", "scada.csv", "all.csv", "--column", "flow_m3=P", exit_code=1).stderr


def test_an_entry_that_fits_no_header_needs_its_file(cli):
    refusal = cli("assess", "scada.csv", "all.csv", "--column", 'air_m3={unit="m3/h"}', exit_code=2)
    assert "as in all.csv:air_m3" in refusal.stderr


def test_python_takes_files_and_frames_together(folder):
    lab = pd.DataFrame({"cod_in_mg_l": [600, 500]}, pd.date_range("2024-02-01", periods=2))
    assert sk_dss.assess(["scada.csv", lab], {"columns": {"flow_m3": "Q"}}).daily["pe"].tolist() == [5000, 5000]


def test_one_plant_s_keys_are_set_and_removed(cli, definition):
    cli("plant", "add", "scada.csv", "--id", "other", *FLOW)
    keys = "region=12 tariff_per_kwh=0.21 recipients=a@b.org,c@d.org retired=2026-06-30 pumps.inlet.head_m=9.5"
    cli("plant", "set", "r", *keys.split(), "pumps.lift.head_m=4", 'local_pe={pollutant="cod", grams=110}')
    cli("plant", "set", "r", "retired=")
    plant, other = map(sk_dss.Workspace().plant, ("r", "other"))
    assert (plant.region, plant.tariff_per_kwh, plant.retired, other.region) == ("12", 0.21, None, None)
    assert (plant.recipients, plant.local_pe.grams) == (("a@b.org", "c@d.org"), 110)
    assert {name: pump.head_m for name, pump in plant.pumps.items()} == {"inlet": 9.5, "lift": 4}
    assert "head_m = 9.5  # from the drawing" in definition.read_text()


def test_a_wrong_definition_can_be_mended(cli, definition):
    definition.write_text("capacity_m3_d = -1\n" + definition.read_text())
    cli("plant", "set", "r", "capacity_m3_d=900")
    assert sk_dss.Workspace().plant("r").capacity_m3_d == 900


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("r region=North capacity_m3_d=-1", "capacity_m3_d"),
        ("r regoin=North", "region"),
        ("r tariff_per_kwh=0,21", "decimal point"),
        ("r name=River Side", "in quotes"),
        ("r region = North", "no spaces"),
        ("r region=S\udcfcd", "UTF-8"),
        ("r added=", "is not set"),
        ("r date_order=dmy", "belongs to a source"),
        ("r id=s", "plant rename"),
        ("r s region=North", "unknown plant 's'"),
        ("r", "say what to set"),
        ("region=North", "give a plant's ID"),
    ],
)
def test_a_wrong_key_changes_nothing(cli, definition, words, cause):
    before = definition.read_text()
    assert cause in cli("plant", "set", *words.split(), exit_code=2).stderr
    assert definition.read_text() == before


def test_a_column_is_set_in_the_source_that_has_it_and_comments_stay(cli, definition, folder):
    (folder / "more.csv").write_text("Date,BOD in (mg/l),X7\n2024-02-01,300,600\n2024-02-02,250,500\n")
    assert re.search(r"X7 .*600, 500", cli("plant", "add", "more.csv", "--to", "r").stdout)
    before = definition.read_text()
    assert "say which source" in cli("plant", "set", "r", "cod_in_mg_l=3", exit_code=2).stderr
    assert "unknown column 'X8'" in cli("plant", "set", "r", "more.csv:cod_in_mg_l=X8", exit_code=1).stderr
    assert "apart from other keys" in cli("plant", "set", "r", "cod_in_mg_l=X7", "region=A", exit_code=2).stderr
    assert definition.read_text() == before

    cli("plant", "set", "r", "cod_in_mg_l=X7")
    assert [source["columns"] for source in written(definition)["source"]] == [{"flow_m3": "Q"}, {"cod_in_mg_l": "X7"}]
    assert "# from the drawing" in definition.read_text()
    assert days(cli)["pe"].tolist() == [5000, 5000]
    cli("plant", "set", "r", "cod_in_mg_l=")
    assert written(definition)["source"][1]["columns"] == {}


def test_a_renamed_column_is_joined_to_its_stored_days(cli, definition, folder):
    cli("run")
    (folder / "scada.csv").write_text("Date,Q2 (m3/d),Electricity (kWh)\n2024-02-03,900,380\n")
    cli("plant", "set", "r", 'flow_m3=[{column="Q"}, {column="Q2"}]')
    assert days(cli)["flow_m3"].tolist() == [1000, 1200, 900]


def test_pumps_and_misspelt_headers_are_offered_and_the_offer_can_be_pasted(cli, folder):
    (folder / "p.csv").write_text(
        "Date,Inflow (m3/d),Pump flow 1.1 (m3/d),Pump efficiency 1.1 (kW),Pump speed 1.1 (Hz),Phosphoruss out (mg/l),"
        "Phosphoruss limit (mg/l)\n2024-02-01,1000,1000,2,50,1,2\n"
    )
    told = cli("plant", "add", "p.csv").stderr
    assert "it still needs cod_in_mg_l or bod_in_mg_l, and energy_kwh" in told
    told = cli(*shlex.split(re.search(r"take those columns with: sk-dss (.*)", told)[1])).stderr
    cli(*shlex.split(re.search(r"has its head, as in: sk-dss (.*)", told)[1]))
    assert list(written(folder / "plants" / "p.toml")["source"][0]["columns"]) == [
        "pump_1_1_m3",
        "pump_1_1_kwh",
        "tp_out_mg_l",
    ]
    assert days(cli)["pump_1_1_wh_per_m3_m"].tolist() == pytest.approx([2 * 24 * 1000 / (1000 * 8)])


def test_a_unit_that_is_known_to_be_wrong_in_the_file_gives_no_warning(cli, definition):
    def warns(entry):
        return "says that it is in m3/d" in cli("plant", "set", "r", f'flow_m3={{column="Q", {entry}}}').stderr

    assert warns('unit="m3/h"')
    assert warns('unit="m3/h", instead_of="L/s"')
    assert not warns('unit="m3/h", instead_of="m³/day"')


def test_the_list_has_each_plant_and_why_one_is_broken(cli, definition, folder):
    (folder / "plants" / "s.toml").write_text('name = "S"')
    cli("run", exit_code=3)
    listed = cli("plant", "list").stdout
    assert re.search(r"r +River Side .*2024-02-01 +2024-02-02", listed)
    assert re.search(r"\ns .*\[\[source\]\]", listed)
