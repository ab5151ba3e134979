"""A plant's energy and cost by month: as recorded so far, as forecast from there on, and with its planned actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from sk_dss.accounts import calendar
from sk_dss.accounts.amounts import Amount
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.costs import KWH_PER_M3_NATURAL_GAS, costs, fixed_charges
from sk_dss.accounts.forecast import MEMORY_MONTHS, MOST_AHEAD, Prediction, predict
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.quantities import Quantity, rows_of, sums
from sk_dss.config.plant import Plant
from sk_dss.kpi.ranged import Ranged
from sk_dss.metrics import Z90, Floats
from sk_dss.records import DAY

USED, BOUGHT, COST = "energy_kwh", "energy_bought_kwh", "cost"
_OTHER_PRICES = {  # the quantity, its price, and the factor between their units
    "energy_exported_kwh": ("export_price_per_kwh", -1),
    "natural_gas_kwh": ("natural_gas_price_per_kwh", 1),
    "natural_gas_m3": ("natural_gas_price_per_kwh", KWH_PER_M3_NATURAL_GAS),
    "diesel_l": ("diesel_price_per_l", 1),
    "heat_bought_kwh": ("heat_price_per_kwh", 1),
}


class PlannedSaving(NamedTuple):
    """The ``kwh`` a year that an action is to save or, if it ``is_generation``, to generate.

    Once it is done, its fault has ``lasted`` from one day until the day before another.
    """

    kwh: Ranged
    is_generation: bool
    lasted: tuple[date, date] | None = None


@dataclass(frozen=True)
class Course:
    """One figure over some months: ``so_far`` up to the day ``until``, ``to_come`` after it, and a ``saving`` on that.

    A month that cannot be worked out is NaN. No range reaches below ``least``, such as the cost with nothing bought.
    """

    until: date
    so_far: Prediction
    to_come: Prediction
    saving: Prediction
    least: Floats

    @property
    def whole(self) -> Prediction:
        """Each month's total, with no action."""
        return self.so_far.plus(self.to_come)

    @property
    def with_actions(self) -> Prediction:
        """Each month's total, with the planned actions."""
        return self.whole.plus(self.saving.times(np.full(len(self.saving.values), -1)))


def outlook(
    book: Ledger, plant: Plant, months: Sequence[Period], planned: Sequence[PlannedSaving] = ()
) -> dict[str, Course]:
    """The course of the energy used, the energy bought and the cost.

    Each quantity is forecast from its own months by ``forecast.predict``, and priced at the prices that are set for
    those days. A plant that has invoices and no tariff pays what a kWh cost in its last year. Planned actions are
    taken to work from the first day of the forecast. They save on what is bought, and any rest is exported. An action
    that is done counts in the forecast itself, which learns from the past as it would have been without the fault.

    Parameters
    ----------
    book : Ledger
        The plant's quantities, over the ``months`` and the five years before its last record.
    plant : Plant
        Its prices, and the day on which it retires.
    months : sequence of Period
        Consecutive calendar months, past or to come.
    planned : sequence of PlannedSaving
        Its actions that are planned or done.

    Returns
    -------
    dict of Course
        For those of ``energy_kwh``, ``energy_bought_kwh`` and ``cost`` that the plant's records tell.
    """
    courses: dict[str, Course] = {}
    for name in (USED, BOUGHT):
        if name not in book.quantities or not book.quantities[name].known.any():
            continue
        until = book.dates[book.quantities[name].known][-1].item()
        frame = _Months(book, plant, months, until)
        own = [each for each in planned if name == BOUGHT or not each.is_generation]
        # A plant with no power of its own buys what it uses, and one forecast does for both.
        is_as_used = USED in courses and _is_same(book.quantities[name], book.quantities[USED])
        to_come = courses[USED].to_come if is_as_used else frame.forecast(name, own)
        saving = _saving([each.kwh for each in own if not each.lasted], frame.days_to_come)
        share = np.minimum(to_come.values / np.maximum(saving.values, 1e-9), 1)  # no more is saved than is taken
        so_far = frame.recorded(book.total(name, frame.rows))
        courses[name] = Course(until, so_far, to_come, saving.times(share), np.zeros(len(months)))
        if name == BOUGHT:
            courses[COST] = _cost(frame, to_come, saving, share)
    return courses


def _is_same(one: Quantity, other: Quantity) -> bool:
    return np.array_equal(one.known, other.known) and np.array_equal(one.values, other.values, equal_nan=True)


def monthly_means(quantity: Quantity, dates: np.ndarray, until: date) -> tuple[Floats, Floats]:
    """For the 60 months up to a day: the mean of the known days, and their share of each month."""
    months = calendar.months(until - timedelta(31 * MEMORY_MONTHS), until)[-MEMORY_MONTHS:]
    rows = rows_of(dates, [month.within(month.first, until) for month in months])
    known, total = sums(quantity.known, rows), sums(np.where(quantity.known, quantity.values, 0), rows)
    start = int(np.argmax(known > 0))
    return (total / np.where(known > 0, known, np.nan))[start:], (known / [month.days for month in months])[start:]


@dataclass(frozen=True)
class _Months:
    """Some months, parted at the last day of the records."""

    book: Ledger
    plant: Plant
    months: Sequence[Period]
    until: date

    @cached_property
    def rows(self) -> np.ndarray:
        """The ledger's rows of each month's recorded days."""
        recorded = [month.within(self.plant.commissioned or date.min, self.until) for month in self.months]
        return np.maximum.accumulate(rows_of(self.book.dates, recorded), axis=1)

    @cached_property
    def dates(self) -> np.ndarray:
        return np.arange(np.datetime64(self.months[0].first), np.datetime64(self.months[-1].last) + DAY)

    @cached_property
    def days_to_come(self) -> Floats:
        return self.sum_to_come(np.ones(len(self.dates)))

    def sum_to_come(self, daily: Floats) -> Floats:
        """Each month's sum over its days after the records, as long as the plant operates."""
        dates = self.dates
        counts = (dates > np.datetime64(self.until)) & (dates < np.datetime64(self.plant.retired or date.max))
        return sums(np.where(counts, daily, 0), rows_of(dates, self.months))

    def price(self, key: str) -> Floats:
        """Each month's mean price on its days to come."""
        return self.sum_to_come(self.plant.prices_on(key, self.dates)) / np.maximum(self.days_to_come, 1)

    def recorded(self, amount: Amount) -> Prediction:
        """An amount on ``rows``. It is 0 in the months to come, and before the plant began."""
        began = self.plant.commissioned or date.min
        is_past = np.array([month.within(began, self.until).days > 0 for month in self.months])
        sd = np.nan_to_num(np.where(is_past, amount.doubt, 0)) / Z90
        return Prediction(np.where(is_past, amount.value, 0), np.diag(sd**2))

    def forecast(self, name: str, actions: Sequence[PlannedSaving] = ()) -> Prediction:
        """A quantity's total on each month's days to come, without the faults that some ``actions`` have mended."""
        days, count = self.days_to_come, len(self.months)
        start = int((np.datetime64(self.until, "M") - np.datetime64(self.months[0].first, "M")).astype(int))
        ahead, found = count - 1 - start, None
        if days.any() and ahead <= MOST_AHEAD:
            mended = _without_mended_faults(self.book.quantities[name], self.book.dates, actions)
            found = predict(*monthly_means(mended, self.book.dates, self.until), ahead)
        return found.moved(start, count).times(days) if found else Prediction.exact(np.where(days > 0, np.nan, 0))


def _without_mended_faults(quantity: Quantity, dates: np.ndarray, actions: Sequence[PlannedSaving]) -> Quantity:
    values = quantity.values.copy()
    for each in actions:
        if each.lasted:
            values[slice(*np.searchsorted(dates, np.array(each.lasted, "datetime64[D]")))] -= each.kwh.value / 365
    return replace(quantity, values=np.maximum(values, 0))


def _saving(yearly: Sequence[Ranged], days: Floats) -> Prediction:
    """An action's worth errs the same way in every month, and is taken to do so for all actions."""
    value, sd = sum(each.value for each in yearly), sum(each.high - each.low for each in yearly) / (2 * Z90)
    return Prediction(value * days / 365, np.outer(sd * days / 365, sd * days / 365))


def _cost(frame: _Months, bought: Prediction, saving: Prediction, share: Floats) -> Course:
    """``share`` is the part of the ``saving`` that lowers what is bought. The rest is exported."""
    book, plant = frame.book, frame.plant
    parts: Mapping[str, Amount] = costs(book, plant, frame.rows)[0]
    spent = reduce(Amount.plus, (each for name, each in parts.items() if name != "export_income"))
    net = spent.value - np.nan_to_num(parts["export_income"].value) + 0 * parts["cost_power"].value

    tariff, charges = frame.price("tariff_per_kwh"), frame.sum_to_come(fixed_charges(plant, frame.dates))
    charges, tariff = np.where(np.isnan(tariff), 0, charges), np.where(np.isnan(tariff), _invoiced_price(book), tariff)
    besides = Prediction.exact(charges)
    for name, (key, factor) in _OTHER_PRICES.items():
        is_given_twice = name == "natural_gas_m3" and "natural_gas_kwh" in book.quantities
        if name in book.quantities and not is_given_twice and (price := np.nan_to_num(frame.price(key))).any():
            other = frame.forecast(name).times(factor * price)
            besides = besides.plus(Prediction(np.nan_to_num(other.values), other.covariance))
    export_price = np.nan_to_num(frame.price("export_price_per_kwh"))
    so_far = frame.recorded(Amount.of(net, np.nan_to_num(spent.doubt)))
    unbought = so_far.plus(besides)
    least = unbought.values - Z90 * unbought.sd - (1 - share) * saving.values * export_price
    worth = share * tariff + (1 - share) * export_price
    return Course(frame.until, so_far, bought.times(tariff).plus(besides), saving.times(worth), least)


def _invoiced_price(book: Ledger) -> float:
    """What a kWh cost on the last 365 invoiced days, with all charges; NaN with no invoice."""
    rows = np.flatnonzero(book.invoiced.known & np.isfinite(book.quantities[BOUGHT].values))[-365:]
    kwh = book.quantities[BOUGHT].values[rows].sum()
    return float(book.invoiced.values[rows].sum() / kwh) if kwh else np.nan
