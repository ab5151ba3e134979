import numpy as np
import pytest

from sk_dss.accounts.budgets import fleet_budget, phased, status
from sk_dss.config.planning import Budget
from sk_dss.kpi.ranged import Ranged

MONTHS = np.arange("2028-01", "2029-01", dtype="datetime64[M]")


def test_the_fleet_adds_only_what_every_plant_has_and_its_own_figure_wins():
    plants = [Budget(energy_kwh=10, cost=1, energy_bought_kwh=0), Budget(energy_kwh=20, energy_bought_kwh=5)]
    assert fleet_budget(None, plants) == Budget(energy_kwh=30, energy_bought_kwh=5)
    assert fleet_budget(Budget(energy_kwh=25), plants) == Budget(energy_kwh=25, energy_bought_kwh=5)
    assert fleet_budget(None, [*plants, None]) == fleet_budget(None, []) == Budget()


def test_a_budget_follows_last_years_months_unless_one_is_unknown():
    last_year = np.array([3.0] + [1] * 11)
    assert phased(140, MONTHS, last_year)[:2] == pytest.approx([30, 10])
    last_year[5] = np.nan
    assert phased(366, MONTHS, last_year)[:2] == pytest.approx([31, 29])


@pytest.mark.parametrize(
    ("limit", "running", "over", "as_floor"),
    [
        (111, "on_track", "met", "off_track"),
        (105, "at_risk", "too_close", "off_track"),
        (95, "off_track", "too_close", "at_risk"),
        (89, "off_track", "missed", "on_track"),
    ],
)
def test_the_status_allows_for_the_range(limit, running, over, as_floor):
    outlook = Ranged(100, 90, 110)
    assert status(outlook, limit) == running
    assert status(outlook, limit, is_over=True) == over
    assert status(outlook, limit, at_least=True) == as_floor
