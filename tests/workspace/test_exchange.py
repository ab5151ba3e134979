"""Three utilities of seven simulated plants each pass files round."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from fleets import END, add_plant, printed, records

import sk_dss
from sk_dss.config import exchange as limits
from sk_dss.daily.renaming import rename_plant
from sk_dss.reports.action_words import track_record
from sk_dss.reports.language import in_language
from sk_dss.reports.pages import fleet_page, plant_page
from sk_dss.service.live import Live
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.solutions import read_solutions

USE = "energy_kwh_per_pe_year"
PLANTED = {"north": range(24, 31), "south": range(36, 50, 2), "west": range(60, 95, 5)}  # kWh/PE/y
SAVED = {"north": 0.10, "south": 0.20, "west": 0.30}
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def assessed(tmp_path_factory):
    """Each utility's last plant replaced its blowers in the summer, and then used less by the share in SAVED."""
    folder = tmp_path_factory.mktemp("utilities")
    for utility, uses in PLANTED.items():
        for number, use in enumerate(uses):
            table = records(f"{utility}{number}", use, days=731)
            table.loc["2024-08-01":, "energy_kwh"] *= 1 - SAVED[utility] * (number == 6)
            add_plant(folder / utility, f"{utility}{number}", table, region="Rivendell", tariff_per_kwh=0.2)
        workspace = sk_dss.Workspace(folder / utility)
        sk_dss.run(workspace, today=END)
        sk_dss.apply_solution(workspace, f"{utility}6", "blower_replace", "2024-08-01")
        sk_dss.export_exchange(workspace, folder / f"{utility}.json")
        workspace.database.close()
    return folder


@pytest.fixture
def folder(assessed, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(assessed, tmp_path / "utilities"))
    return tmp_path / "utilities"


@pytest.fixture
def north(folder):
    return sk_dss.Workspace("north")


def take(workspace, *utilities):
    return [sk_dss.import_exchange(workspace, f"{each}.json", each) for each in utilities]


def blowers(workspace):
    return sk_dss.solution_table(workspace).set_index("id").loc["blower_replace"]


def edited(folder, change, name="south"):
    content = json.loads((folder / f"{name}.json").read_text())
    change(content)
    (folder / "edited.json").write_text(json.dumps(content))
    return "edited.json"


def test_each_utility_sees_all_plants_as_if_one_held_all_records(folder, cli):
    for utility in PLANTED:
        for name in ("plants", "data"):
            shutil.copytree(folder / utility / name, folder / "all" / name, dirs_exist_ok=True)
    sk_dss.run(together := sk_dss.Workspace("all"), today=END)
    truth = sk_dss.rank(together, as_of=END)
    for utility in PLANTED:
        for other in PLANTED.keys() - {utility}:
            cli("-C", utility, "exchange", "import", f"{other}.json")
        seen = printed(cli("-C", utility, "rank", "--peers", "--format", "csv"))
        assert (len(seen), seen["peer"].sum()) == (21, 14)
        assert np.sort(seen["score"]) == pytest.approx(np.sort(truth["score"]), abs=1.5)  # the figures are rounded
        ours = seen[~seen["peer"]].set_index("plant")["rank"]
        assert (ours - truth.set_index("plant")["rank"][ours.index]).abs().max() <= 1
        assert seen.loc[seen["peer"], ["saving_kwh_per_year", "saving_money_per_year", "name"]].isna().all(axis=None)


def test_peers_are_in_none_of_our_own_results(north):
    def ours():
        return sk_dss.rank(north), sk_dss.export(north, "monthly"), sk_dss.actions(north).filter(like="saving")

    before = ours()
    take(north, "south", "west")
    sk_dss.run(north, today=END)
    for then, now in zip(before, ours(), strict=True):
        pd.testing.assert_frame_equal(then, now)


def test_savings_are_pooled_and_nothing_counts_twice_when_files_go_round(north):
    south = sk_dss.Workspace("south")
    take(south, "north", "west")
    sk_dss.export_exchange(south, "south.json")
    take(north, "south", "west", "south")
    pooled = blowers(north)
    assert (pooled["applied"], pooled["claimed"], pooled["from_peers"]) == (3, 3, 2)
    assert pooled["saving_share"] == pytest.approx(np.mean(list(SAVED.values())), abs=0.02)
    assert sk_dss.list_senders(north)["plants"].tolist() == [7, 7]
    with pytest.raises(sk_dss.DataError, match="own file"):
        take(north, "north")


def test_a_file_under_another_senders_code_is_refused(folder, north):
    take(north, "south")
    for name in ("south", "north"):
        with pytest.raises(sk_dss.DataError, match="count twice"):
            sk_dss.import_exchange(north, edited(folder, lambda file: file.update(sender="a" * 12), name))


def test_a_newer_file_replaces_an_older_one_and_a_sender_can_be_removed(north, cli):
    alone = blowers(north)
    take(north, "south")
    cli("-C", "south", "exchange", "export", "newer.json", "--plant", "south0", "--plant", "south1")
    assert "in place of edition 1" in cli("-C", "north", "exchange", "import", "newer.json").stderr
    assert "Nothing has changed" in cli("-C", "north", "exchange", "import", "south.json").stderr
    senders = printed(cli("-C", "north", "exchange", "list", "--format", "csv"))
    assert senders[["name", "edition", "plants", "savings"]].to_numpy().tolist() == [["south", 2, 2, 0]]
    take(north, "west")
    with pytest.raises(sk_dss.ConfigError, match="another sender is called"):
        sk_dss.import_exchange(north, "newer.json", "west")
    assert "the nearest is 'west'" in cli("-C", "north", "exchange", "remove", "wets", exit_code=2).stderr
    cli("-C", "north", "exchange", "remove", "west")
    cli("-C", "north", "exchange", "remove", sk_dss.list_senders(north)["sender"][0])
    pd.testing.assert_series_equal(blowers(north), alone)
    assert "no peers yet" in cli("-C", "north", "rank", "--peers", exit_code=2).stderr


def test_the_fleets_quartiles_take_in_peers_and_lapse_without_them(folder, north):
    published = sk_dss.rank(north).set_index("plant")["benchmark_good"]
    take(north, "south", "west")
    everyone = sk_dss.rank(north, peers=True)
    best_quarter = np.percentile(everyone[USE] / everyone["benchmark_good"], 25)
    (folder / "north" / "sk-dss.toml").write_text('benchmarks = "fleet"')
    north.reread()

    def marks():
        sk_dss.run(north, today=END)
        return (sk_dss.reported_ranking(north).set_index("plant")["benchmark_good"] / published).tolist()

    assert abs(best_quarter - 1) > 0.05
    assert marks() == pytest.approx([best_quarter] * 7, rel=1e-4)
    sk_dss.remove_sender(north, "west")  # which leaves 14 plants, of the 20 that quartiles need
    assert marks() == pytest.approx([1] * 7)


def test_the_file_names_nothing_and_the_command_shows_all_of_it(folder, north, cli):
    secret = sk_dss.add_solution(north, "Ask Frodo", "He knows the valves.", ["energy_high"])
    sk_dss.apply_solution(north, "north6", secret, "2024-08-01")
    result = cli("-C", "north", "exchange", "export", "north.json")
    text = (folder / "north.json").read_text()
    assert not re.search(r"north|rivendell|frodo|valves|\d{4}-\d\d-\d\d", text, re.IGNORECASE)
    content, shown = json.loads(text), result.stdout.replace(",", "").split()
    assert (len(content["plants"]), len(content["savings"])) == (14, 1)
    for value in (value for row in content["plants"] + content["savings"] for value in row.values()):
        assert (f"{value:g}" if isinstance(value, float) else str(value)) in shown
    assert all(row["flow_m3_d"] == float(f"{row['flow_m3_d']:.2g}") for row in content["plants"])
    assert "can be known by its size" in result.stderr
    assert f"--solution {secret}" in result.stderr


def test_pseudonyms_last_through_a_rebuild_and_a_new_id_and_do_not_follow_from_the_plant(folder, north):
    first = sk_dss.export_exchange(north, "north.json")
    rename_plant(north, "north0", "renamed")
    north.reread()
    sk_dss.run(north, rebuild=True, today=END)
    again = sk_dss.export_exchange(north, "north.json")
    assert (again.sender, again.pseudonyms["renamed"]) == (first.sender, first.pseudonyms["north0"])
    pd.testing.assert_frame_equal(again.plants, first.plants)
    for name in ("plants", "data"):
        shutil.copytree(folder / "north" / name, folder / "twin" / name)
    sk_dss.run(twin := sk_dss.Workspace("twin"), "north1", today=END)
    assert sk_dss.export_exchange(twin, "twin.json").pseudonyms["north1"] != first.pseudonyms["north1"]


def test_a_plant_that_is_not_shared_stays_out_of_every_file(north, cli):
    cli("-C", north.root, "plant", "set", "north0", "shared=false")
    for only in ((), ("north0", "north1")):
        sent = sk_dss.export_exchange(sk_dss.Workspace(north.root), "north.json", only)
        assert sent.left_out == {"north0": "its definition says shared = false"}
        assert sent.plants["pseudonym"].nunique() == len(only or north.plants) - 1


def test_a_plant_that_treats_too_little_is_nobodys_peer(assessed_demo, tmp_path):
    demo = sk_dss.Workspace(shutil.copytree(assessed_demo, tmp_path / "demo"))
    sent = sk_dss.export_exchange(demo, tmp_path / "demo.json")
    assert list(sent.left_out) == ["birch-hollow"]
    assert "fails its permit" in sent.left_out["birch-hollow"]
    assert sent.plants["pseudonym"].nunique() == len(demo.plants) - 1
    # Lift and demanded treatment travel too, or the marks would differ by a tenth and more.
    at_home = sk_dss.rank(demo).set_index("plant")["benchmark_good"]
    abroad = sk_dss.benchmark(tmp_path / "demo.json").ranking.set_index("plant")["benchmark_good"]
    for plant, pseudonym in sent.pseudonyms.items():
        assert abroad[f"peer-{pseudonym}"] == pytest.approx(at_home[plant], rel=0.025)


def test_a_shared_solution_is_tried_elsewhere_and_its_result_comes_home(north):
    south = sk_dss.Workspace("south")
    ours = sk_dss.add_solution(north, f"Mend {SCRIPT}", f"=1+1 {SCRIPT}", ["energy_high"])
    theirs = sk_dss.export_exchange(north, "north.json", solutions=ours).solutions["id"][0]
    take(south, "north")
    sk_dss.withdraw_application(south, "south6", "blower_replace", "2024-08-01")  # or it would share the saving
    sk_dss.apply_solution(south, "south6", theirs, "2024-08-01")
    page = plant_page(Live(south).plant(EVERYTHING, "south5"))
    assert "Mend &lt;script&gt;" in page
    assert "another utility, and not checked here" in page
    assert SCRIPT not in page
    assert sk_dss.export_exchange(south, "south.json").solutions.empty
    take(north, "south")
    at_home = sk_dss.solution_table(north).set_index("id").loc[ours]
    assert (at_home["from_peers"], at_home["saving_share"]) == (1, pytest.approx(SAVED["south"], abs=0.03))
    sk_dss.remove_sender(south, "north")
    assert sk_dss.solution_table(south).set_index("id").loc[theirs, "applied"] == 1


def test_pages_place_each_plant_among_the_peers_in_the_readers_language(folder):
    south = sk_dss.Workspace("south")
    take(south, "north", "west")
    sk_dss.run(south, today=END)
    everyone = sk_dss.rank(south, peers=True)
    ahead = everyone["peer"].cumsum()[everyone["plant"] == "south3"].item()
    assert 5 <= ahead <= 9  # north's plants use less, and west's more
    written = (folder / "south/reports/plants/south3.html").read_text(encoding="utf-8")
    assert f"better against their benchmark: {ahead} of 14" in written
    assert "Applied 2 times at other utilities" in track_record(read_solutions(south)[0])
    live = Live(south)
    assert '"other utilities"' in fleet_page(live.fleet(EVERYTHING))
    assert '"other utilities"' not in fleet_page(live.fleet(Access(plants=frozenset(["south3"]))))
    with in_language("de"):
        assert f"{ahead} von 14" in fleet_page(live.fleet(EVERYTHING))


def test_benchmark_ranks_an_exchange_file_by_year(folder, cli):
    for year in (2023, 2024):
        at_home = sk_dss.rank(sk_dss.Workspace("west"), as_of=f"{year}-12-31")
        ranking = printed(cli("benchmark", "west.json", "--year", year, "--format", "csv"))
        assert sorted(ranking[USE]) == pytest.approx(sorted(at_home[USE]), abs=0.05)
    assert "it has 2023, 2024" in cli("benchmark", "west.json", "--year", 2020, exit_code=1).stderr


def plant(**fields):
    return lambda file: file["plants"][0].update(fields)


def solution(**fields):
    usual = {"title": "A", "text": "B", "scenarios": ["energy_high"]}
    return lambda file: file["solutions"].append({"id": f"{file['sender']}-{'0' * 12}"} | usual | fields)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.update(version=2, more=1), "needs a newer sk-dss"),
        (lambda file: file.update(format="other"), "not an exchange file"),
        (lambda file: file.update(sender=SCRIPT), "sender: String should match"),
        (lambda file: file.update(plants=[]), "at least 1"),
        (
            lambda file: file.update(plants=[file["plants"][0] | {"pseudonym": f"{n:012}"} for n in range(30_001)]),
            "30,000",
        ),
        (lambda file: file["plants"].append(file["plants"][0]), "is there twice"),
        (lambda file: file["savings"][0].update(share=3), "savings.1.share"),
        (lambda file: file["savings"][0].update(share_low=0.9), "must hold the value"),
        (plant(**{USE + end: 0.5 for end in ("", "_low", "_high")}), "0.5 kWh/PE/y is implausible"),
        (plant(energy_kwh_per_pe_year=float("nan")), "finite"),
        (plant(energy_kwh_per_pe_year_low=500), "must hold the value"),
        (plant(flow_m3_d=1e12), "plants.1.flow_m3_d"),
        (plant(flow_m3_d="5"), "valid number"),
        (plant(cod_in_mg_l=5), "5 mg/L of COD is implausible"),
        (plant(lift_m=400), "400 m of lift is implausible"),
        (plant(year=2199), "2199 has not ended"),
        (plant(treatment=SCRIPT), "plants.1.treatment"),
        (plant(**{"\x1b[2J" * 500: 1}), r"\\x1b\[2J"),
        (solution(title="\x1b[2J"), "U\\+001B"),
        (solution(text="safe \u202e efasnu"), "U\\+202E"),
        (solution(text="x" * 5001), "at most 5000"),
        (solution(id="blower_replace"), "solutions.1.id"),
        (solution(id=f"{'a' * 12}-{'0' * 12}"), "another sender's"),
    ],
)
def test_a_wrong_file_is_refused_whole_and_the_earlier_one_stays(folder, north, change, cause):
    take(north, "south")
    before = sk_dss.list_senders(north)
    with pytest.raises(sk_dss.DataError, match=cause) as refusal:
        sk_dss.import_exchange(north, edited(folder, change))
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 300
    pd.testing.assert_frame_equal(sk_dss.list_senders(north), before)


def test_a_file_that_is_cut_short_too_deep_or_too_large_is_refused(folder, north, cli):
    start = b'{"format": "sk-dss exchange", "plants": '
    whole = (folder / "south.json").read_bytes()
    files = {
        "Invalid JSON": whole[:-40],
        "recursion": start + b"[" * 100_000,
        "limit": whole.ljust(limits.MOST_BYTES + 1),
    }
    for cause, content in files.items():
        (folder / "wrong.json").write_bytes(content)
        assert cause in cli("-C", "north", "exchange", "import", "wrong.json", exit_code=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_again_is_read(folder, north, encoding):
    (folder / "saved.txt").write_text((folder / "south.json").read_text(), encoding=encoding, newline="\r\n")
    assert sk_dss.import_exchange(north, "saved.txt").plants == 7


def test_an_export_replaces_no_other_file(folder, north):
    with pytest.raises(sk_dss.ConfigError, match="not an exchange file"):
        sk_dss.export_exchange(north, "north/data/north0.csv")


def test_both_databases_keep_peers_and_codes(assessed, database_url, tmp_path):
    add_plant(tmp_path, "east", records("east", 33))
    sk_dss.run(east := sk_dss.Workspace(tmp_path), today=END)
    for name in ("north", "west", "north"):
        sk_dss.import_exchange(east, assessed / f"{name}.json", name)
    first, second = (sk_dss.export_exchange(east, tmp_path / "east.json") for _ in range(2))
    assert (second.sender, second.pseudonyms, second.edition) == (first.sender, first.pseudonyms, 2)
    assert (sk_dss.rank(east, peers=True)["peer"].sum(), blowers(east)["from_peers"]) == (14, 2)
    sk_dss.remove_sender(east, "north")
    assert sk_dss.list_senders(east)["name"].tolist() == ["west"]
    east.database.close()
