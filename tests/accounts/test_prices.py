from datetime import date, timedelta

import numpy as np
import pytest
from fleets import add_plant, printed, records

import sk_dss
from sk_dss.config.base import validate
from sk_dss.config.prices import Prices, changed
from sk_dss.findings import ConfigError

JUNE, JULY = date(2024, 6, 30), date(2024, 7, 1)


def tariff(given):
    return validate(Prices, {"tariff_per_kwh": given}, "here")


@pytest.mark.parametrize(
    "steps",
    [
        [{"value": 0.2, "until": JUNE}, {"value": 0.3, "from": JULY}],
        [{"value": 0.3, "from": JULY}, {"value": 0.2, "until": JUNE}],
        [{"value": 0.2}, {"value": 0.3, "from": JULY}],
        [{"value": 0.2, "from": date(2020, 1, 1)}, {"value": 0.3, "from": "2024-07-01"}],
        [{"value": 0.2, "until": JUNE}, {"value": 0.3, "until": date(2025, 1, 1)}],
        [{"value": 0.2, "until": JUNE}, {"value": 0.3}],
    ],
)
def test_steps_take_their_missing_ends_from_their_neighbours(steps):
    days = np.array([JUNE, JULY], "datetime64[D]")
    assert tariff(steps).prices_on("tariff_per_kwh", days).tolist() == [0.2, 0.3]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([{"value": 0.2, "until": JULY}, {"value": 0.3, "from": JULY}], "same days"),
        ([{"value": 0.2}, {"value": 0.3}], "same days"),
        ([{"value": 0.2, "from": JULY, "until": JUNE}], "until is before from"),
        ([{"value": 0.2, "form": JULY}], "the nearest is 'from'"),
        ([], "give a number"),
        (-1, "tariff_per_kwh: Input should be greater"),
    ],
)
def test_a_wrong_price_is_explained(given, words):
    with pytest.raises(ConfigError, match=words):
        tariff(given)


def test_a_plant_has_the_workspace_s_price_on_the_days_without_its_own():
    own = tariff([{"value": 0.3, "from": JULY, "until": JULY}]).inheriting(tariff(0.2))
    assert [own.price_on("tariff_per_kwh", JUNE + timedelta(days)) for days in range(3)] == [0.2, 0.3, 0.2]
    assert tariff(0.1).inheriting(tariff(0.2)).tariff_per_kwh == 0.1


def test_correcting_an_old_price_keeps_the_later_ones():
    steps = changed(tariff([{"value": 0.2}, {"value": 0.3, "from": JULY}]).tariff_per_kwh, 0.25, date(2024, 1, 1))
    assert [(step.value, step.until) for step in steps] == [(0.2, date(2023, 12, 31)), (0.25, JUNE), (0.3, date.max)]


def test_a_new_price_prices_savings_at_once_and_the_past_only_when_asked(cli, tmp_path):
    table = records(kwh_per_pe_year=70, days=366)
    table[["flow_m3", "energy_kwh"]] = table[["flow_m3", "energy_kwh"]].interpolate(limit_direction="both")
    add_plant(tmp_path, "a", table)

    def after(*words):
        cli("-C", tmp_path, "plant", "set", *words)
        cli("-C", tmp_path, "run", "--workers", 1)
        workspace = sk_dss.Workspace(tmp_path)
        cost = printed(cli("-C", tmp_path, "export", "yearly", "--format", "csv")).set_index("year").loc[2024, "cost"]
        daily = sk_dss.export(workspace, "daily")["power_cost_per_day"].sum()
        assert daily == pytest.approx(cost)
        for savings in (sk_dss.rank(workspace), sk_dss.actions(workspace)):
            assert savings["saving_money_per_year"][0] / savings["saving_kwh_per_year"][0] == pytest.approx(0.3)
        return cost

    cli("-C", tmp_path, "plant", "set", "--all", "tariff_per_kwh=0.2")
    assert "tariff_per_kwh = 0.2\n" in (tmp_path / "plants" / "a.toml").read_text()
    energy = table["energy_kwh"]
    assert after("--all", "tariff_per_kwh=0.3") == pytest.approx(0.2 * energy.sum())
    assert after("a", "tariff_per_kwh=0.3", "--from", JULY) == pytest.approx(
        0.2 * energy[:"2024-06-30"].sum() + 0.3 * energy["2024-07-01":].sum()
    )
    assert "--from gives" in cli("-C", tmp_path, "plant", "set", "a", "region=x", "--from", JULY, exit_code=2).stderr


def test_typing_over_a_plain_price_leaves_the_past_too(cli, tmp_path, caplog):
    table = records(days=60)[["flow_m3", "energy_kwh"]].interpolate(limit_direction="both")

    def prices_after(shared, **own):
        (tmp_path / "sk-dss.toml").write_text(f"tariff_per_kwh = {shared}\n")
        for name, price in own.items():
            add_plant(tmp_path, name, table, **({"tariff_per_kwh": price} if price else {}))
        workspace = sk_dss.Workspace(tmp_path)
        sk_dss.run(workspace)
        paid = sk_dss.totals(workspace, "month", first="2024-12-01").set_index("plant")
        today = {key: plant.rates_on(workspace.today()).tariff_per_kwh for key, plant in workspace.plants.items()}
        return (paid["cost"] / paid["energy_kwh"]).round(9).to_dict(), today

    first = {"a b": 0.2, "c": 0.1, "d": 0.1}
    assert prices_after(0.1, **{"a b": 0.2, "c": None, "d": None}) == (first, first)
    assert prices_after(0.15, **{"a b": 0.3, "c": 0.4}) == (first, {"a b": 0.3, "c": 0.4, "d": 0.15})
    assert "a b: tariff_per_kwh is 0.3 from today" in caplog.text
    assert not sk_dss.run(sk_dss.Workspace(tmp_path)).updated
    cli("-C", tmp_path, "plant", "rename", "a b", "a")
    cli("-C", tmp_path, "plant", "set", "c", "tariff_per_kwh=0.5")
    assert prices_after(0.15) == ({"a": 0.2, "c": 0.1, "d": 0.1}, {"a": 0.3, "c": 0.5, "d": 0.15})
    (tmp_path / "price-history.toml").unlink()
    assert prices_after(0.15)[0] == {"a": 0.3, "c": 0.15, "d": 0.15}
