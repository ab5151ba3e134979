"""Total nitrogen, for laboratories that report its parts."""

from collections.abc import Callable

import numpy as np

from sk_dss.metrics import Floats


def total_nitrogen(measured: Callable[[str], Floats], side: str) -> Floats:
    """Total nitrogen as it was measured, or else as Kjeldahl nitrogen + nitrate + nitrite.

    Parameters
    ----------
    measured : callable
        Gives a variable's samples by the glossary's name, in mg/L of N, with NaN for what was not measured.
    side : {"in", "out"}
        The influent or the effluent.

    Returns
    -------
    numpy.ndarray
        In mg/L. The effluent's sum is NaN unless the sample has both Kjeldahl nitrogen and nitrate.

    Notes
    -----
    Raw sewage holds hardly any nitrate, and effluent little nitrite. These count as 0 where they were not measured,
    which is a product default.
    """
    if side == "in":
        oxidised = np.nan_to_num(measured("no3_in_mg_l"))
    else:
        oxidised = measured("no3_out_mg_l") + np.nan_to_num(measured("no2_out_mg_l"))
    total = measured(f"tn_{side}_mg_l")
    return np.where(np.isnan(total), measured(f"tkn_{side}_mg_l") + oxidised, total)
