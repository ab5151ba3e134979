import numpy as np
import pytest

from sk_dss.chain.inputs import energy_uses
from sk_dss.reports.breakdown import meter_label
from sk_dss.reports.numbers import about, figure


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        ((36.512, 35.93, 37.21), ("36.5", "35.9–37.2")),
        ((52.34, 48.1, 56.9), ("52", "48–57")),
        ((456_826.0, 448_886.0, 464_906.0), ("457,000", "449,000–465,000")),
        ((-52.34, -56.9, -48.1), ("-52", "-57 … -48")),
        ((0.49443,), ("0.494", "")),
        ((0.0, 0.0, 0.0), ("0", "")),
        ((None,), ("", "")),
        ((np.nan, np.nan, np.nan), ("", "")),
    ],
)
def test_a_figure_has_no_more_digits_than_its_range_supports(numbers, texts):
    assert figure(*numbers) == texts


def test_about_keeps_two_digits():
    assert [about(value) for value in (12_345.0, 9.87, 0)] == ["12,000", "9.9", "0"]


def test_shares_compare_meters_on_the_days_that_have_both():
    meters = {
        "energy_kwh": np.array([100, 200, np.nan]),
        "aeration_kwh": np.array([60, 120, 999]),
        "pump_p1_kwh": np.array([np.nan, 20, 999]),
    }
    shares = {meter_label(share.meter): share.percent for share in energy_uses(meters)}
    assert shares == pytest.approx({"Aeration": 60, "Pump p1": 10, "Not metered apart": 30})


def test_without_a_total_the_shares_are_of_what_is_metered():
    meters = {"pump_1_kwh": np.array([30.0]), "pump_2_kwh": np.array([10.0])}
    assert [(meter_label(share.meter), share.percent) for share in energy_uses(meters)] == [
        ("Pump 1", 75),
        ("Pump 2", 25),
    ]


def test_aeration_is_not_counted_again_beside_sub_meters():
    meters = {name: np.array([kwh]) for name, kwh in {"energy_kwh": 10.0, "aeration_kwh": 6.0}.items()}
    meters |= {"submeter_biology_kwh": np.array([7.0]), "submeter_sludge_line_kwh": np.array([3.0])}
    assert [(meter_label(share.meter), share.kwh) for share in energy_uses(meters)] == [
        ("Biology", 7),
        ("Sludge line", 3),
    ]
