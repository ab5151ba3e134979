"""What a benchmark needs beside a plant's yearly totals: the sewage's strength, and what is demanded of the plant."""

from collections.abc import Sequence

import numpy as np

from sk_dss import kpi
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.quantities import rows_of, sums
from sk_dss.config.plant import Plant
from sk_dss.metrics import Floats
from sk_dss.records import Columns

COLUMNS = (
    *("days", "cod_in_mg_l", "bod_in_mg_l"),
    *("treatment", "removes_nitrogen", "filters", "lift_m", "treats_too_little"),
)
_LEAST_KNOWN = 0.5  # of a year's days, as for a ranking


def circumstances(
    book: Ledger, plant: Plant, basis: kpi.Basis, years: Sequence[Period], treats_too_little: Sequence[bool]
) -> Columns:
    """A plant's circumstances in each of some years.

    Parameters
    ----------
    book : Ledger
        The plant's quantities.
    plant : Plant
        Its definition.
    basis : kpi.Basis
        Tells what is demanded of it today.
    years : sequence of Period
        Within the ledger's span.
    treats_too_little : sequence of bool
        For each year, whether it failed its permit by the count of samples or by the mean.

    Returns
    -------
    dict of numpy.ndarray
        ``plant``, ``period`` and ``COLUMNS``. A concentration is the load over the flow; it is NaN if the load is known
        on under half of the days. Yes and no are 1 and 0, which no spreadsheet translates.
    """
    rows = rows_of(book.dates, years)
    lasting = {"plant": plant.id, "treatment": plant.treatment, "lift_m": basis.lift_m}
    lasting |= {"removes_nitrogen": int(basis.removes_nitrogen), "filters": int(basis.filters)}
    return {name: np.full(len(years), value) for name, value in lasting.items()} | {
        "period": np.array([year.label for year in years], object),
        "days": np.diff(rows)[:, 0],
        "treats_too_little": np.array(treats_too_little, int),
        **{f"{pollutant}_in_mg_l": _mean_mg_l(book, pollutant, rows) for pollutant in kpi.GRAMS_PER_PE},
    }


def _mean_mg_l(book: Ledger, pollutant: str, rows: np.ndarray) -> Floats:
    if (load := book.load(pollutant, "in")) is None:
        return np.full(len(rows), np.nan)
    kg, m3 = (sums(np.where(load.known, each.values, 0), rows) for each in (load, book.quantities["flow_m3"]))
    is_known = (sums(load.known, rows) >= _LEAST_KNOWN * np.diff(rows)[:, 0]) & (m3 > 0)
    return 1000 * kg / np.where(is_known, m3, np.nan)
