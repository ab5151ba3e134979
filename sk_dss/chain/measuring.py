"""From a plant's records to the values that the methods take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from sk_dss import kpi, quality
from sk_dss.chain import entering
from sk_dss.config.plant import Plant
from sk_dss.estimation.history import History
from sk_dss.findings import DataError, Finding
from sk_dss.glossary import BELOW_LIMIT
from sk_dss.records import NOTHING_ENTERED, Bill, Columns, Entered, Records, Suspect, Verdicts, as_columns


@dataclass(frozen=True)
class Measurements:
    """A plant's records as the methods take them: consumption derived, and results below a limit at half of it.

    Where two meters disagree, ``values`` also has the ends of the flow's or the energy's range. ``energy_basis`` says
    for each day what its consumption rests on, and ``energy_meters`` names those variables. ``derived`` names the ones
    in ``values`` that no source gave.
    """

    dates: np.ndarray
    values: Columns
    bills: tuple[Bill, ...]
    suspects: tuple[Suspect, ...]
    energy_basis: np.ndarray | None
    energy_meters: tuple[str, ...]
    derived: tuple[str, ...]

    def frame(self) -> pd.DataFrame:
        """The values as a frame."""
        dates = pd.DatetimeIndex(self.dates.astype("datetime64[s]"), name="date")
        return pd.DataFrame(np.array(list(self.values.values())).T, dates, list(self.values), copy=False)

    def history(self, **replaced: np.ndarray) -> History:
        """The values as the estimator takes them, with any ``replaced`` columns."""
        start = self.dates[0].item().toordinal()
        return History(start, start + len(self.dates), self.values | replaced)

    def last_energy_day(self) -> date | None:
        """The last day whose consumption is known, by meter or by bill."""
        metered = self.dates[~np.isnan(self.values["energy_kwh"])][-1:].tolist() if "energy_kwh" in self.values else []
        return max([*metered, *(bill.end for bill in self.bills if bill.variable == "energy_kwh")], default=None)


def cleaned(
    records: Records, plant: Plant, entered: Entered = NOTHING_ENTERED, earlier: Mapping[str, Verdicts] | None = None
) -> tuple[Records, list[Finding]]:
    """The records after the quality checks, and what those found. An entered result outranks every source's."""
    joined = entering.with_entries(records, entered.results)
    return quality.clean(joined, entering.exclusions(plant, entered), entering.confirmations(plant, entered), earlier)


def measurements(records: Records, plant: Plant) -> Measurements:
    """Cleaned records, ready for the methods. A result below its detection limit counts as half that limit."""
    columns = as_columns(records.days)
    values = {
        name: np.where(columns[name + BELOW_LIMIT] == 1, column / 2, column)
        if name + BELOW_LIMIT in columns
        else column
        for name, column in columns.items()
        if not name.endswith(BELOW_LIMIT) and not np.isnan(column).all()
    }
    if "flow_m3" not in values:
        if not any(name.endswith("_out_mg_l") for name in values):
            raise DataError("no finished day has an inflow (flow_m3), and nothing can be assessed without it")
        values["flow_m3"] = np.full(len(records.days), np.nan)  # the permit can be checked all the same
    given = set(values)
    dates = records.days.index.to_numpy().astype("datetime64[D]")
    values |= kpi.solar_power(values, dates, records.bills) | _total_nitrogen(values)
    generates = kpi.generates_power(plant, values, records.bills)
    consumed = kpi.consumption(values, generates, plant.stage_meters)
    bills = kpi.billed_consumption(records.bills, dates, values, generates)
    values |= consumed.columns
    derived = tuple(name for name in values if name not in given)
    for name, witness in (("flow_m3", values.get("flow_out_m3")), ("energy_kwh", consumed.witness)):
        if witness is not None:
            witness = np.where(_is_confirmed(plant, name, dates), np.nan, witness)
            values[f"{name}_low"], values[f"{name}_high"] = quality.holding_both(values[name], witness)
    return Measurements(dates, values, bills, records.suspects, consumed.basis, consumed.meters, derived)


def _total_nitrogen(values: Columns) -> Columns:
    """Total nitrogen, on each side on which Kjeldahl nitrogen is measured and completes it."""
    nothing = np.full(len(values["flow_m3"]), np.nan)
    totals = {
        f"tn_{side}_mg_l": kpi.total_nitrogen(lambda name: values.get(name, nothing), side)
        for side in ("in", "out")
        if f"tkn_{side}_mg_l" in values
    }
    return {name: total for name, total in totals.items() if not np.isnan(total).all()}


def _is_confirmed(plant: Plant, variable: str, dates: np.ndarray) -> np.ndarray:
    """The days on which the definition says that a meter is right, whatever another one reads."""
    confirmed = np.zeros(len(dates), bool)
    for period in plant.confirm:
        if period.covers(variable):
            confirmed |= (dates >= np.datetime64(period.start)) & (dates <= np.datetime64(period.until))
    return confirmed


def guessed_units(measured: Measurements, assumed: Sequence[str]) -> list[str]:
    """The variables whose unit was ``assumed``, and the consumption if it rests on one of them."""
    inherits = not set(assumed).isdisjoint(measured.energy_meters)
    return sorted({*assumed, "energy_kwh"} if inherits else assumed)
