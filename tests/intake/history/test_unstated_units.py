from datetime import date

import pandas as pd
import pytest

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake import read_records


def read(columns=None, **values):
    table = pd.DataFrame({"date": ["2024-01-01", "2024-01-02"], **values})
    return read_records(table, source=ReadingOptions(columns=columns or {}), today=date(2024, 2, 1))


@pytest.mark.parametrize(("flow", "unit"), [(2, "m3/s"), (2000, "L/s"), (172.8, "ML/d"), (45.6, "MGD")])
def test_the_unit_that_gives_a_usual_intensity_is_advised(flow, unit):
    with pytest.raises(DataError, match=f'unit = "{unit}"'):  # each is 172,800 m3, at 0.5 kWh per m3
        read(Inflow=flow, energy_kwh=86_400)


@pytest.mark.parametrize(("outflow", "m3", "codes"), [(1.9, 1.9 * 86_400, []), (170_000, 170_000, ["unit_assumed"])])
def test_an_outflow_takes_the_inflows_unit_only_if_their_numbers_agree(outflow, m3, codes):
    done = read({"flow_m3": {"unit": "m3/s"}}, Inflow=2.0, Outflow=outflow)
    assert done.records.days["flow_out_m3"].tolist() == pytest.approx([m3, m3])
    assert [finding.code for finding in done.findings] == codes
