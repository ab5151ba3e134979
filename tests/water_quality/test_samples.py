import pandas as pd
import pytest

from sk_dss.config.indices import load_index
from sk_dss.findings import DataError
from sk_dss.water_quality import Samples, ccme, irca, weighted_index

INDICES = {
    "irca": lambda samples: irca(samples, load_index("irca")),
    "ccme": lambda samples: ccme(samples, load_index("irca").criteria),
    "weighted": lambda samples: weighted_index(samples, load_index("river")),
}


@pytest.mark.parametrize("index", INDICES)
@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({"pH": [5.0]}, "unknown characteristic 'pH'; the nearest is 'ph'"),
        ({"ph": ["<1"]}, "ph must hold numbers"),
        ({"ph": [-999]}, "ph must hold numbers"),
    ],
)
def test_results_that_would_be_passed_over_or_misjudged_are_refused(index, results, message):
    with pytest.raises(DataError, match=message):
        INDICES[index](Samples(pd.DataFrame(results)))


@pytest.mark.parametrize("index", INDICES)
def test_a_bare_frame_is_told_what_to_become(index):
    with pytest.raises(DataError, match=r"Samples\(frame\)"):
        INDICES[index](pd.DataFrame({"ph": [7.0]}))


def test_context_is_taken_row_for_row_whatever_its_index():
    dates = pd.to_datetime(["2024-01-05", "2024-02-05"])
    samples = Samples(pd.DataFrame({"ph": [7.0, 5.0]}, dates), context=pd.DataFrame({"date": dates}))
    table = ccme(samples, load_index("irca").criteria, "month")
    assert table[["month", "frequency"]].to_numpy().tolist() == [["2024-01", 0], ["2024-02", 100]]
