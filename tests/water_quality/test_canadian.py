import numpy as np
import pandas as pd
import pytest

from sk_dss.config.indices import Criterion
from sk_dss.config.permits import Limit
from sk_dss.water_quality import Samples, ccme, effluent_samples


def test_the_manuals_example_gives_88():
    """The CCME manual: 10 variables, 103 tests, and two failures each of phosphorus and lead."""
    limits = {f"other_{n}": Criterion(max=1) for n in range(8)} | {
        "tp": Criterion(max=0.05),
        "pb": Criterion(max=0.004),
    }
    values = pd.DataFrame(0.001, range(12), list(limits))
    values.loc[:1, ["tp", "pb"]] = [[0.058, 0.0094], [0.108, 0.0051]]
    values.iloc[:9, 0] = values.iloc[:8, 1] = np.nan
    result = ccme(Samples(values), limits).iloc[0]
    assert result[["variables", "tests", "class", "failing"]].tolist() == [10, 103, "good", "tp; pb"]
    assert result[["scope", "frequency", "amplitude"]].tolist() == pytest.approx([20, 3.9, 2.8], abs=0.05)
    assert round(result["ccme"]) == 88


@pytest.mark.parametrize(
    ("limit", "value", "excursion"),
    [(Criterion(min=5), 2, 1.5), (Criterion(min=5, max=9), 18, 1), (Criterion(max=0), 3, 3), (Criterion(min=5), 0, 99)],
)
def test_excursions(limit, value, excursion):
    result = ccme(Samples(pd.DataFrame({"x": [value]})), {"x": limit}).iloc[0]
    assert result["amplitude"] == pytest.approx(excursion / (0.01 * excursion + 0.01))
    assert pd.isna(result["class"])
    assert "indicative" in result["note"]


def test_groups_are_judged_apart():
    values = pd.DataFrame(0.5, range(9), list("abcd"))
    values.loc[4, "a"], values.loc[8] = 2, np.nan
    samples = Samples(values, context=pd.DataFrame({"site": list("xxxxyyyyz")}))
    table = ccme(samples, dict.fromkeys("abcd", Criterion(max=1)), ["site"])
    expected = 100 - np.sqrt(25**2 + 6.25**2 + (100 / 17) ** 2) / 1.732
    assert table["ccme"].tolist() == pytest.approx([100, expected, np.nan], nan_ok=True)


def test_effluent_passes_by_removal_even_over_the_ceiling():
    days = pd.DataFrame(
        {
            "cod_in_mg_l": [np.nan, 800, 2000, 500, 500],
            "cod_out_mg_l": [150, 150, 300, 150, np.nan],
            "cod_out_mg_l_below_limit": [np.nan, np.nan, np.nan, 1, np.nan],
        },
        pd.date_range("2024-01-01", periods=5),
    )
    samples, _ = effluent_samples(days, (Limit(pollutant="cod", mg_l=125, removal_pct=75, ceiling_mg_l=250),))
    assert samples.values["cod"].tolist() == pytest.approx([150 / 125, 150 / 200, 300 / 500, 75 / 125])


@pytest.mark.parametrize(("outflow", "allowed"), [(800, 187.5), (10, 150)])
def test_a_wrong_outflow_meter_does_not_pass_for_removal(outflow, allowed):
    day = {"flow_m3": 1000, "flow_out_m3": outflow, "cod_in_mg_l": 600, "cod_out_mg_l": 200}
    days = pd.DataFrame(day, pd.date_range("2024-01-01", periods=1), dtype=float)
    samples, _ = effluent_samples(days, (Limit(pollutant="cod", mg_l=125, removal_pct=75),))
    assert samples.values["cod"].tolist() == pytest.approx([200 / allowed])
