"""`benchmark` on what `export yearly` writes."""

import shutil

import pandas as pd
import pytest
from fleets import add_plant, printed, records

import sk_dss

USE = "energy_kwh_per_pe_year"


def test_the_export_is_ranked_as_the_workspace_ranks_that_year(assessed_demo, tmp_path, cli):
    demo = sk_dss.Workspace(shutil.copytree(assessed_demo, tmp_path / "demo"))
    year = demo.today().year - 1
    (tmp_path / "yearly.csv").write_text(cli("-C", demo.root, "export", "yearly", "--format", "csv").stdout)
    ranked = printed(cli("benchmark", tmp_path / "yearly.csv", "--year", year, "--format", "csv")).set_index("plant")
    at_home = sk_dss.rank(demo, as_of=f"{year}-12-31").set_index("plant").loc[ranked.index]
    assert len(ranked) == len(demo.plants)
    assert ranked[USE].tolist() == pytest.approx(at_home[USE].tolist(), rel=0.02)
    assert ranked["benchmark_good"].tolist() == pytest.approx(at_home["benchmark_good"].tolist(), rel=0.07)
    assert ranked["reason"].dropna().to_dict() == at_home["reason"].dropna().to_dict() != {}


@pytest.fixture(scope="module")
def totals(tmp_path_factory):
    """One plant's records end in February 2024, and the other began work in May of that year."""
    root = tmp_path_factory.mktemp("parts")
    add_plant(root, "ended", records("ended", 40, days=731)[:"2024-02-10"])
    add_plant(root, "new", records("new", 60)["2024-05-01":], commissioned=pd.Timestamp("2024-05-01").date())
    sk_dss.run(workspace := sk_dss.Workspace(root))
    return sk_dss.export(workspace, "yearly")


def test_each_plant_is_ranked_by_its_newest_year_with_enough_days(totals):
    ranked = sk_dss.benchmark(totals).ranking.set_index(["plant", "year"])
    assert ranked[USE].to_dict() == pytest.approx({("ended", 2023): 40, ("new", 2024): 60}, rel=0.07)
    assert ranked["pe"].tolist() == pytest.approx([30_000] * 2, rel=0.1)
    in_2024 = sk_dss.benchmark(totals, year=2024).ranking.set_index("plant")
    assert in_2024["rank"].isna().to_dict() == {"new": False, "ended": True}


def test_headers_may_have_been_tidied(totals):
    tidied = totals.rename(columns=lambda name: name.replace("_", " ").title())
    pd.testing.assert_frame_equal(sk_dss.benchmark(tidied).ranking, sk_dss.benchmark(totals).ranking)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: pd.concat([table, table]), "several rows for 2023"),
        (lambda table: table.drop(columns="lift_m"), "lacks lift_m"),
        (lambda table: table.assign(days=0), "from 1 to 366 days"),
        (lambda table: table.assign(filters=None), "under filters"),
    ],
)
def test_a_damaged_export_is_explained(totals, change, cause):
    with pytest.raises(sk_dss.DataError, match=cause):
        sk_dss.benchmark(change(totals))
