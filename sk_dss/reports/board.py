"""What the report of a period is made from, and its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from sk_dss.accounts.baseline_year import MOST_UNCERTAINTY
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.change import Change
from sk_dss.chain.actions import Worth
from sk_dss.chain.board import NOW, Board, Figure
from sk_dss.chain.directive import FleetDuties
from sk_dss.config.gases import Factor
from sk_dss.kpi import RANKED_KPI
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports import numbers
from sk_dss.reports.language import N_, _, formatted, month_words

_SMALL_CHANGE_PCT = 5  # product default

CAUSES = {
    "load": N_("Load"),
    "weather": N_("Weather"),
    "efficiency": N_("Efficiency and the rest"),
    "unexplained": N_("Too few records to tell"),
    "own_power": N_("Own generation"),
    "price": N_("Price and charges"),
    "other_energy": N_("Fuel, heat and exports"),
}
SOURCES = {
    "co2e_grid_kg": N_("Bought electricity"),
    "co2e_fuel_kg": N_("Fuel"),
    "co2e_heat_kg": N_("Bought heat"),
    "co2e_n2o_treatment_kg": N_("Nitrous oxide from treatment"),
    "co2e_n2o_discharge_kg": N_("Nitrous oxide from the effluent"),
    "co2e_ch4_treatment_kg": N_("Methane from treatment"),
    "co2e_ch4_discharge_kg": N_("Methane from the effluent"),
    "co2e_ch4_leak_kg": N_("Methane from digester leaks"),
}
COSTS = {
    "cost_power": N_("Bought electricity"),
    "cost_charges": N_("Standing and demand charges"),
    "cost_fuel": N_("Fuel"),
    "cost_heat": N_("Bought heat"),
    "export_income": N_("Income from exports"),
}
NEEDS = {
    "co2e_grid_kg": N_("needs a grid factor, and the power bought"),
    "co2e_heat_kg": N_("needs a factor for heat"),
    "co2e_n2o_treatment_kg": N_("needs samples of the influent's total nitrogen"),
    "co2e_n2o_discharge_kg": N_("needs samples of the effluent's total nitrogen"),
    "co2e_ch4_treatment_kg": N_("needs samples of the influent's BOD or COD"),
    "co2e_ch4_discharge_kg": N_("needs samples of the effluent's BOD or COD"),
    "co2e_ch4_leak_kg": N_("needs a meter of the biogas"),
    "cost_power": N_("needs invoices, or a tariff and the power bought"),
    "cost_charges": N_("needs the billed demand"),
    **dict.fromkeys(("cost_fuel", "cost_heat", "export_income"), N_("needs a price")),
}
"""What a part of a total lacks if it is missing."""


@dataclass(frozen=True)
class Proved:
    """A solution that a plant ``applied``, and whose saving was measured beyond doubt."""

    plant: str
    title: str
    applied: date
    worth: Worth


@dataclass(frozen=True)
class BoardView:
    """A report as of a ``day``. ``absent`` names the plants with no records, and ``factors`` has each other one's.

    ``duties`` is None where the settings leave the directive out, or no plant is in the EU.
    """

    board: Board
    duties: FleetDuties | None
    proved: Sequence[Proved]
    absent: Sequence[str]
    factors: Mapping[str, Mapping[str, Factor]]
    currency: str
    day: date
    is_over: bool


def gap_sentences(view: BoardView) -> list[str]:
    """What the totals of money and gases lack, in English, for the person who issues the report."""
    labels = {name: f"The cost of {label.lower()}" for name, label in COSTS.items()} | {
        "cost_charges": "The demand charge",
        "export_income": "The income from exports",
        "co2e_grid_kg": "The CO2 of bought electricity",
        "co2e_heat_kg": "The CO2 of bought heat",
    }
    count = len(view.board.plants)
    return [
        f"{labels.get(name) or SOURCES[name]} is not known at {lacking} of {count} plants: it {NEEDS[name]}."
        for name, lacking in view.board.lacking.items()
        if name in NEEDS
    ]


def period_words(period: Period) -> str:
    """Such as "2026", "2026/27" for a financial year, or "Nov 2026"."""
    if period.is_month:
        return month_words(period.first)
    return period.label if period.first.month == 1 else f"{period.label}/{(int(period.label) + 1) % 100:02}"


def report_title(period: Period) -> str:
    """The report's name."""
    return _("Energy report {period}", period=period_words(period))


def figure_labels(currency: str) -> dict[str, str]:
    """The name of each main figure, with the unit in which ``amount`` gives it."""
    return {
        "energy_kwh": _("Electricity used, MWh"),
        "energy_bought_kwh": _("Electricity bought, MWh"),
        "cost": _("Cost of energy, {currency}", currency=currency),
        RANKED_KPI: _("kWh per PE and year"),
        "renewable_share_pct": _("Renewable share, %"),
        "co2e_kg": _("Greenhouse gases, t CO₂e"),
    }


def amount(total: Ranged | float | None, name: str = "") -> tuple[str, str]:
    """A total and its range as texts, with kWh as MWh and kg as tonnes. An exact one keeps all its whole digits."""
    if total is None:
        return "", ""
    ranged = total if isinstance(total, Ranged) else Ranged(total, total, total)
    value, low, high = ranged.times(_scale(name))
    if abs(value) >= 1000 and high - low < 1:
        return numbers.rounded(value, 0), ""
    return numbers.figure(value, low, high)


def comparable(total: Ranged | None, name: str) -> tuple[str, str]:
    """Like ``amount``, but with three digits however wide the range is, so that a small change can be seen."""
    value, span = amount(total, name)
    return (numbers.figure(total.value * _scale(name))[0] if total and span else value), span


def _scale(name: str) -> float:
    return 0.001 if name.endswith(("_kwh", "_kg")) else 1


def signed(value: float, spec: str = ".1f") -> str:
    """A change, with its sign unless it rounds to nothing."""
    digits = formatted(abs(value), spec)
    return digits if not digits.strip("0.,") else ("+" if value > 0 else "−") + digits


def cause_words(cause: str, money: float) -> str:
    """A cause of a change in cost. Own generation says which way it went, since more of it lowers the cost."""
    if cause == "own_power":
        return _("Less own generation") if money > 0 else _("More own generation")
    return _("Whole change") if cause == "total" else _(CAUSES[cause])


def change_words(figure: Figure) -> tuple[str, str]:
    """The change on the year before, and its range unless that is too narrow to show."""
    if (change := figure.change_pct) is None:
        return "", ""
    value, low, high = map(signed, change)
    words = _("{change} points", change=value) if figure.name.endswith("_pct") else f"{value} %"
    return words, "" if low == high else _("{low} to {high}", low=low, high=high)


def _clear_change(figure: Figure) -> float | None:
    """The change in per cent that can be claimed, by the same test as in an audit.

    A small change that fails the test is 0. A large one is None, since "about as much" would not be true either. So is
    the change of a total in which not every plant is compared.
    """
    if (change := figure.change_pct) is None or figure.compared < figure.plants:
        return None
    is_clear = (change.high - change.low) / 2 <= MOST_UNCERTAINTY * abs(change.value)
    if not is_clear:
        return 0 if abs(change.value) < _SMALL_CHANGE_PCT else None
    return change.value if abs(change.value) >= 0.05 else 0


def budget_words(figure: Figure) -> str:
    """How a figure stands to its budget or target."""
    if figure.budget is None or figure.now is None:
        return ""
    if figure.status == "unknown":
        return _("incomplete")
    if figure.status == "too_close":
        return _("too close to tell")
    if figure.name.endswith("_pct") or figure.budget <= 0:
        return _("target reached") if figure.status == "met" else _("target missed")
    share = abs(100 * (figure.now.value / figure.budget - 1))
    return _("{share:.1f} % under", share=share) if figure.status == "met" else _("{share:.1f} % over", share=share)


def headline(board: Board) -> str:
    """The electricity used, and how that differs from the year before."""
    used = board.figures[NOW]["energy_kwh"]
    if used.now is None:
        return _("There are no records of electricity for this period")
    mwh, change = amount(used.now, used.name)[0], _clear_change(used)
    if change is None:
        return _("{mwh} MWh of electricity used", mwh=mwh)
    if change == 0:
        return _("{mwh} MWh of electricity used, about as much as a year before", mwh=mwh)
    if change > 0:
        return _("{mwh} MWh of electricity used, {share:.1f} % more than a year before", mwh=mwh, share=change)
    return _("{mwh} MWh of electricity used, {share:.1f} % less than a year before", mwh=mwh, share=-change)


def verdict(view: BoardView) -> list[str]:
    """The few sentences for a reader who reads no more."""
    figures = view.board.figures[NOW]
    sentences = _cost_sentences(figures["cost"], view.currency) + _cause_sentences(view.board.change, view.currency)
    if (share := figures["renewable_share_pct"].now) and share.value > 0:
        sentences.append(_("Own renewable power came to {share:.0f} % of the electricity used.", share=share.value))
    return sentences


def _cause_sentences(change: Change, currency: str) -> list[str]:
    if not any((money := change.money).values()):
        return []
    cause = max(money, key=lambda each: abs(money[each]))
    if cause == "unexplained":
        return []
    if cause == "efficiency" and not change.is_efficiency_clear:
        return [_("No cause of a change stands out from the usual ups and downs.")]
    most = max(abs(money[cause]), abs(sum(money.values())))  # so it is rounded as in the table of causes
    largest = {"cause": cause_words(cause, money[cause]), "amount": signed_amount(money[cause], most)}
    return [_("What moved the cost most: {cause} ({amount} {currency}).", **largest, currency=currency)]


def _cost_sentences(cost: Figure, currency: str) -> list[str]:
    if cost.now is None:
        return []
    money, change = {"cost": amount(cost.now)[0], "currency": currency}, _clear_change(cost)
    if cost.is_short:
        return [_("The known part of the cost is {cost} {currency}.", **money)]
    if not change:
        sentences = [_("Energy cost {cost} {currency}.", **money)]
    elif change > 0:
        sentences = [_("Energy cost {cost} {currency}, {share:.1f} % more than a year before.", **money, share=change)]
    else:
        sentences = [_("Energy cost {cost} {currency}, {share:.1f} % less than a year before.", **money, share=-change)]
    if cost.budget is not None:
        gap = {"gap": numbers.figure(abs(cost.now.value - cost.budget))[0], "currency": currency}
        if cost.status == "met":
            sentences.append(_("That is {gap} {currency} under budget.", **gap))
        elif cost.status == "missed":
            sentences.append(_("That is {gap} {currency} over budget.", **gap))
        else:
            sentences.append(_("That is about the budget."))
    return sentences


def signed_amount(value: float, largest: float) -> str:
    """A change, rounded to the place that leaves the ``largest`` of its column three digits."""
    places = numbers.decimals(largest, largest, largest)
    if not round(value, places):  # a small part is not nothing
        places += 1
    return signed(round(value, places), f",.{max(places, 0)}f")
