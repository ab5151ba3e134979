"""A new plant inherits nothing, and the same plant loses nothing."""

import pytest
from fastapi.testclient import TestClient
from fleets import add_plant, records

import sk_dss
from sk_dss import Workspace
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app

pytestmark = pytest.mark.usefixtures("database_url")

OURS, THEIRS = records("ours", days=300), records("theirs", days=40) * 3


@pytest.fixture
def root(tmp_path):
    add_plant(tmp_path, "p", OURS[:-10])
    sk_dss.run(Workspace(tmp_path))
    return tmp_path


def days(root, plant):
    return len(Workspace(root).records(plant).days)


def status(root, token, plant="p"):
    client = TestClient(create_app(Workspace(root)), "http://localhost", headers={"Authorization": f"Bearer {token}"})
    return client.get(f"/api/v1/plants/{plant}/daily").status_code


@pytest.mark.parametrize("how", ["by command", "by command, with no run between", "by hand"])
def test_another_plant_under_an_old_id_has_neither_its_records_nor_its_tokens(root, cli, how):
    token = create_token(Workspace(root), "former", True, ["p"])
    (root / "plants/p.toml").unlink()
    if "no run" not in how:
        cli("-C", root, "run", exit_code=2)  # there is no plant now
    if how == "by hand":
        add_plant(root, "p", THEIRS)
    else:
        THEIRS.to_csv(root / "P.csv")
        cli("-C", root, "plant", "add", root / "P.csv")
    assert status(root, token) == 404
    assert "`sk-dss plant rename p~1 p`" in cli("-C", root, "run", "--workers", 1).stderr
    assert (status(root, token), days(root, "p")) == (404, 40)
    assert status(root, create_token(Workspace(root), "present", False, ["p"])) == 200
    assert sk_dss.list_deliveries(Workspace(root))["added"].tolist() == [THEIRS.count().sum()]


def test_a_token_made_before_the_new_plants_first_run_is_the_new_plants(root, cli):
    (root / "plants/p.toml").unlink()
    THEIRS.to_csv(root / "P.csv")
    cli("-C", root, "plant", "add", root / "P.csv")
    token = create_token(Workspace(root), "present", False, ["p"])
    assert sk_dss.export(Workspace(root), "daily").empty
    sk_dss.run(Workspace(root))
    assert status(root, token) == 200


@pytest.mark.parametrize("name", ["p", "q"])
def test_a_definition_that_comes_back_or_is_renamed_by_hand_keeps_its_records_and_tokens(root, name):
    token = create_token(Workspace(root), "ours", False, ["p"])
    add_plant(root, "other", THEIRS)
    away = (root / "plants/p.toml").rename(root / "away.toml")
    sk_dss.run(Workspace(root))
    away.rename(root / f"plants/{name}.toml")
    OURS[-30:].to_csv(root / "data/p.csv")
    sk_dss.run(Workspace(root))
    assert (days(root, name), status(root, token, name)) == (300, 200)


@pytest.mark.parametrize("window", [30, 5])
def test_a_backup_from_before_a_renaming_gives_all_history(root, cli, window):
    cli("-C", root, "db", "backup", root / "backup.sqlite")
    cli("-C", root, "plant", "rename", "p", "q")
    cli("-C", root, "db", "restore", root / "backup.sqlite")
    OURS[-window:].to_csv(root / "data/p.csv")
    said = cli("-C", root, "run", "--workers", 1).stderr
    if window == 5:  # it shares no day with the backup, so nothing shows that it is the same plant
        assert "`sk-dss plant rename p q`" in said
        OURS[-2:].to_csv(root / "data/p.csv")
        cli("-C", root, "plant", "rename", "p", "q")
    found = Workspace(root).records("q").days["flow_m3"].dropna()
    assert found.to_dict() == OURS["flow_m3"].drop(OURS.index[-10:-window]).dropna().to_dict()
