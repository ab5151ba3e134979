"""The package as a script or an editor meets it."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from fleets import add_plant, records

import sk_dss
from sk_dss.workspace.arguments import as_day


@pytest.mark.parametrize("package", [sk_dss, sk_dss.imputation])
def test_every_public_name_loads_and_has_help(package):
    assert len(package.__all__) > 10
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


def test_an_open_workspace_runs_the_plants_added_to_it(tmp_path):
    workspace = sk_dss.init(tmp_path)
    assert workspace.plants == {}
    records(days=60).to_csv(tmp_path / "North Works.csv")
    sk_dss.add_plant(workspace, str(tmp_path / "North Works.csv"))
    assert sk_dss.run(workspace).updated == workspace.chosen("north-works") == ["north-works"]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda workspace, table: sk_dss.add_plant(workspace, table), "save the DataFrame"),
        (lambda workspace, table: sk_dss.list_models(workspace, ["a"]), "not by a list"),
        (lambda workspace, table: sk_dss.assess(table["flow_m3"]), "not a Series"),
        (lambda workspace, table: sk_dss.assess(table, plant="a"), "plant: "),
        (lambda workspace, table: as_day("03/04/2024"), "not a date"),
        (lambda workspace, table: as_day(pd.NaT), "not a date"),
    ],
)
def test_a_mistake_is_explained(tmp_path, mistake, words):
    with pytest.raises(sk_dss.SkDssError, match=words):
        mistake(sk_dss.init(tmp_path), records(days=60))


@pytest.mark.parametrize("day", ["2024-03-14", pd.Timestamp("2024-03-14 00:30+09:00"), np.datetime64("2024-03-14")])
def test_a_day_may_be_text_or_a_time(day):
    assert as_day(day) == date(2024, 3, 14)


def test_an_id_needs_no_list_and_a_day_may_be_text(tmp_path):
    table = records(days=200)
    add_plant(tmp_path, "north", table)
    workspace, day = sk_dss.Workspace(tmp_path), f"{table.index[150]:%Y-%m-%d}"
    assert sk_dss.run(workspace, "north").updated == ["north"]
    assert len(sk_dss.export(workspace, "daily", "north", first=day)) == 50
    assert str(sk_dss.rank(workspace, 30, day)["as_of"][0]).startswith(day)


def test_the_estimator_refuses_a_frame_that_skips_days():
    with pytest.raises(sk_dss.DataError, match="every day"):
        sk_dss.estimation.train(records(days=200).iloc[::2], sk_dss.Settings().estimation)
