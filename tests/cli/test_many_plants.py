"""A fleet is connected, described and priced with no step for each plant. All plants here are simulated."""

import tomllib

import pandas as pd
import pytest
from fleets import add_plant, printed, records

from sk_dss.cli.common import tell_by_kind
from sk_dss.findings import Finding
from sk_dss.workspace.folder import Workspace

DAYS = "Date,Inflow (m3/d)\n2024-01-01,{0}\n2024-01-02,{0}\n"


def flows(cli, root):
    cli("-C", root, "run", "--workers", 1)
    return printed(cli("-C", root, "export", "daily", "--format", "csv")).groupby("plant")["flow_m3"].sum().to_dict()


def test_a_folder_gives_a_plant_for_each_file_and_later_takes_up_only_new_ones(cli, tmp_path):
    folder = tmp_path / "exports"
    folder.mkdir()
    for name, text in {"Ash Mill.csv": DAYS.format(100), "Con.csv": DAYS.format(200), "bad.csv": "a,b\n1,2\n"}.items():
        (folder / name).write_text(text)
    for stray in ("~$Ash Mill.xlsx", "notes.pdf"):
        (folder / stray).write_text("x")
    first = cli("-C", tmp_path, "plant", "add", folder, exit_code=3).stderr
    assert "Error: bad:" in first
    assert "2 added, 0 there already, 1 failed" in first
    cli("-C", tmp_path, "plant", "rename", "ash-mill", "Ash Mill")
    (folder / "bad.csv").write_text(DAYS.format(300))
    assert "1 added, 2 there already, 0 failed" in cli("-C", tmp_path, "plant", "add", folder).stderr
    assert flows(cli, tmp_path) == {"Ash Mill": 200, "con-plant": 400, "bad": 600}


def test_files_of_the_same_name_are_never_merged(cli, tmp_path):
    for region in ("north", "south"):
        (tmp_path / region).mkdir()
        (tmp_path / region / "export.csv").write_text(DAYS.format(100))
    assert "exists" in cli("-C", tmp_path, "plant", "add", tmp_path / "north", tmp_path / "south", exit_code=3).stderr
    assert len(Workspace(tmp_path).plant("export").sources) == 1


def test_files_of_all_plants_give_each_its_own_rows_and_region(cli, tmp_path):
    meters, lab = tmp_path / "meters.csv", tmp_path / "lab.csv"
    meters.write_text(
        "Date,Plant,Region,Inflow (m3/d)\n2024-01-01,Rain,North,100\n2024-01-01,007,South,500\n2024-01-01,Total,,600\n"
        "2024-01-02,RAIN,North,110\n2024-01-02,007,South,510\n"
    )
    lab.write_text("Date,Site,COD influent (mg/l)\n2024-01-01,Rain,400\n2024-01-01,007,700\n")
    assert "Left out" not in cli("-C", tmp_path, "plant", "add", meters, lab).stdout
    assert flows(cli, tmp_path) == {"007": 1010, "rain": 210}
    workspace = Workspace(tmp_path)
    assert {key: plant.region for key, plant in workspace.plants.items()} == {"007": "South", "rain": "North"}
    assert workspace.records("007").days["cod_in_mg_l"].iloc[0] == 700


def test_sampling_points_are_not_plants_and_an_unusual_column_can_be_named(cli, tmp_path):
    path = tmp_path / "works.csv"
    rows = "2024-01-01,Influent,Flow,100,m3/d\n2024-01-01,Influent,COD,500,mg/L\n2024-01-01,Effluent,COD,40,mg/L\n"
    path.write_text("Date,Site,Parameter,Value,Unit\n" + rows)
    cli("-C", tmp_path, "plant", "add", path)
    path = tmp_path / "assets.csv"
    path.write_text("Date,Asset,Inflow (m3/d)\n2024-01-01,A,10\n2024-01-01,B,20\n")
    cli("-C", tmp_path, "plant", "add", path, "--column", "plant=Asset")
    assert flows(cli, tmp_path) == {"a": 10, "b": 20, "works": 100}


@pytest.mark.parametrize(("key", "exit_code"), [("Ash Mill", 0), ("a.b_c", 0), ("a.", 2), ("NUL", 2), ("../a", 2)])
def test_adding_and_renaming_allow_the_same_ids(cli, tmp_path, key, exit_code):
    (path := tmp_path / "first.csv").write_text(DAYS.format(100))
    cli("-C", tmp_path / "one", "plant", "add", path, "--id", key, exit_code=exit_code)
    cli("-C", tmp_path / "two", "plant", "add", path)
    cli("-C", tmp_path / "two", "plant", "rename", "first", key, exit_code=exit_code)


def test_a_table_describes_the_plants_and_leaves_the_rest_of_their_files(cli, tmp_path):
    (tmp_path / "plants").mkdir()
    source = '\n# the meters\n[[source]]\nname = "meters"\npath = "a.csv"\n'
    ash, oak = tmp_path / "plants" / "p1.toml", tmp_path / "plants" / "oak.toml"
    ash.write_text('# mine\nname = "Ash Mill"\nregion = "old"\n' + source)
    oak.write_text('region = "kept"\n' + source)
    table = tmp_path / "plants.csv"
    table.write_text("Plant,Region,Tariff (ct/kWh)\nASH MILL,North,25\noak,,\nElm,South,30\n")
    done = cli("-C", tmp_path, "plant", "set", table, "--all", "tariff_per_kwh=0.1", exit_code=3)
    assert "unknown plant 'Elm'" in done.stderr
    assert ash.read_text() == '# mine\nname = "Ash Mill"\nregion = "North"\ntariff_per_kwh = 0.25\n' + source
    assert oak.read_text() == 'region = "kept"\ntariff_per_kwh = 0.1\n' + source
    table.write_text("Plant,Region,Treatment\noak,West,Filtration\np1,West,magic\n")
    cli("-C", tmp_path, "plant", "set", table, exit_code=2)
    assert tomllib.loads(oak.read_text())["region"] == "kept"


@pytest.mark.parametrize(
    ("header", "price", "options"),
    [
        ("Tariff", 0.25, []),
        ("tariff_per_kwh", 0.25, []),
        ("Strompreis (ct/kWh)", 25, []),
        ("Price (p/kWh)", 25, []),
        ("Price (GBP/kWh)", 0.25, []),
        ("Electricity price (EUR/MWh)", 250, []),
        ("Paid", 0.25, ["--column", "tariff_per_kwh=Paid"]),
    ],
)
def test_yearly_savings_are_priced_by_the_table_or_else_by_the_option(cli, tmp_path, header, price, options):
    path = tmp_path / "yearly.csv"
    path.write_text(
        f"plant,flow_m3,energy_kwh,cod_in_mg_l,{header}\na,730000,900000,600,{price}\nb,730000,800000,600,\n"
    )
    command = ("benchmark", path, "--tariff", 0.1, "--by-saving", *options)
    table = printed(cli(*command, "--format", "csv"))
    above_target = pd.Series([900_000, 800_000]) - 10_000 * table["target_kwh_per_pe_year"]  # 2,000 m3 x 600 / 120 PE
    assert table["saving_money_per_year"].tolist() == pytest.approx((above_target * [0.25, 0.1]).tolist())
    heading, _, row = cli(*command, "--top", 1).stdout.splitlines()
    assert "worth a year" in heading
    assert " a " in row


def test_a_plant_with_a_certain_saving_but_no_fault_is_listed_with_what_to_try(cli, tmp_path):
    # At 30,000 PE the published "good" is about 43 kWh/PE/y, and "poor" twice that.
    add_plant(tmp_path, "above", records("above", 56), tariff_per_kwh=0.2)
    add_plant(tmp_path, "below", records("below", 30))
    cli("-C", tmp_path, "run", "--workers", 1)
    assert printed(cli("-C", tmp_path, "export", "scenarios", "--format", "csv")).empty
    assert "Blowers on a timer" in cli("-C", tmp_path, "solutions", "list", "--plant", "above").stdout
    assert not cli("-C", tmp_path, "solutions", "list", "--plant", "below").stdout
    page = (tmp_path / "reports" / "index.html").read_text("utf-8")
    section = page[page.index('id="act"') : page.index('id="ranking"')]
    assert "Worth, EUR/y" in section
    assert "above.html" in section
    assert "below.html" not in section


def test_solutions_need_no_workspace(cli, tmp_path):
    assert "Blowers on a timer" in cli("-C", tmp_path, "solutions", "list", "--scenario", "energy_high").stdout
    assert not list(tmp_path.iterdir())


def test_a_finding_that_many_plants_share_does_not_hide_a_rare_one(capsys):
    findings = {f"p{number}": [Finding("common", {"text": "Usual."}, "info")] for number in range(100)}
    tell_by_kind(findings | {"last": [Finding("rare", {"text": "Unusual."}, "info")]}, "see all")
    assert capsys.readouterr().err.splitlines() == [
        "info: p0 (and likewise 99 more plants): Usual.",
        "info: last: Unusual.",
        "... and 99 more new findings: see all.",
    ]


def test_a_folder_of_one_file_can_be_added_again(cli, tmp_path):
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "ash.csv").write_text(DAYS.format(100))
    cli("-C", tmp_path, "plant", "add", tmp_path / "exports")
    assert "0 added, 1 there already" in cli("-C", tmp_path, "plant", "add", tmp_path / "exports").stderr


def test_a_key_that_is_set_keeps_its_comment_and_may_have_spanned_lines(cli, tmp_path):
    (tmp_path / "plants").mkdir()
    path, source = tmp_path / "plants" / "ash.toml", '\n[[source]]\npath = "a.csv"\n'
    path.write_text('region = "old"  # by river\nrecipients = [\n  "a@b.org",\n]' + source)
    cli("-C", tmp_path, "plant", "set", "--all", "region=North", "--all", 'recipients=["c@d.org"]')
    assert path.read_text() == 'region = "North"  # by river\nrecipients = ["c@d.org"]' + source


def test_one_all_holds_for_the_keys_that_follow_it(cli, tmp_path):
    (tmp_path / "plants").mkdir()
    (path := tmp_path / "plants" / "ash.toml").write_text('[[source]]\npath = "a.csv"\n')
    cli("-C", tmp_path, "plant", "set", "--all", "region=North", "capacity_m3_d=900")
    assert tomllib.loads(path.read_text()) == {"region": "North", "capacity_m3_d": 900, "source": [{"path": "a.csv"}]}


def test_plants_that_are_named_only_on_their_first_rows_are_not_cut_to_those(cli, tmp_path):
    rows = "".join(f"{name if day == 1 else ''},2024-01-0{day},100\n" for name in "AB" for day in (1, 2, 3))
    (path := tmp_path / "all.csv").write_text("Plant,Date,Inflow (m3/d)\n" + rows)
    assert "on every row" in cli("-C", tmp_path, "plant", "add", path, exit_code=1).stderr
