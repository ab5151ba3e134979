"""Actions, remedies and stages in words."""

from collections.abc import Sequence

from sk_dss.advice.balance import StageEnergy, meter_to_fit
from sk_dss.advice.losses import GAP
from sk_dss.chain.actions import Action, total
from sk_dss.chain.solutions import TriedSolution
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.language import N_, _, ngettext, pgettext
from sk_dss.reports.numbers import about, with_range
from sk_dss.reports.standing_words import span
from sk_dss.reports.views import PlantView

_BASES = {
    "earlier": N_("Priced against the plant's own earlier level."),
    "twin": N_("Priced against the plant's best twin pump."),
    "benchmark": N_("Priced against the benchmark. Whether that can be reached here takes a visit."),
    "modelled": N_("Modelled, since no meter shows it."),
}
_STAGES = {"aeration": N_("Aeration"), "pumping": N_("Pumping"), "sludge": N_("Sludge line"), "rest": N_("The rest")}
_STAGE_VERDICTS = {
    "modelled": N_("modelled"),
    "low": N_("below the range"),
    "usual": N_("within the range"),
    "high": N_("above the range"),
}
_METER_ADVICE = {
    "aeration": N_("A meter on the blowers would settle most."),
    "pumping": N_("A meter on the inlet pumps would settle most."),
    "sludge": N_("A meter on the sludge line would settle most."),
}


def status_words(status: str) -> str:
    """An action's status."""
    return {
        "open": pgettext("action", "Open"),
        "planned": pgettext("action", "Planned"),
        "done": pgettext("action", "Done"),
        "dismissed": pgettext("action", "Dismissed"),
    }[status]


def basis_words(basis: str) -> str:
    """What an action's worth is priced against."""
    return _(_BASES[basis])


def stage_words(stage: str) -> str:
    """A stage's name."""
    return _(_STAGES[stage])


def stage_verdict_words(verdict: str) -> str:
    """How a stage's meter stands to what it should take."""
    return _(_STAGE_VERDICTS[verdict])


def meter_advice(balance: tuple[StageEnergy, ...]) -> str | None:
    """Which meter to fit next. There is a rest only where the whole plant's consumption is known."""
    if balance and not any(each.stage == "rest" or each.metered is not None for each in balance):
        return _("The plant's electricity bills, or its main meter, would settle most.")
    return _(_METER_ADVICE[stage]) if (stage := meter_to_fit(balance)) else None


def money_line(actions: Sequence[Action], currency: str) -> str:
    """What the actions that wait are worth together, in a sentence: in money, and in kWh where there is no tariff."""
    waiting = [each for each in actions if each.is_waiting]
    money, count = total(waiting, "money"), len(waiting)
    kwh = total((each for each in waiting if each.worth and each.worth.money is None), "kwh")
    if not waiting:
        return _("No action is waiting.")
    if money and kwh:
        return _(
            "{count} actions are worth about {amount} {unit} a year, and {kwh} kWh more where there is no tariff.",
            count=count,
            amount=span(money)[0],
            unit=currency,
            kwh=span(kwh)[0],
        )
    if not (money or kwh):
        return ngettext("{count} action is waiting.", "{count} actions are waiting.", count)
    return ngettext(
        "{count} action is worth about {amount} {unit} a year.",
        "{count} actions are worth about {amount} {unit} a year.",
        count,
        amount=span(money or kwh)[0],
        unit=currency if money else "kWh",
    )


def unknown_cause_line(actions: Sequence[Action], currency: str) -> str:
    """How much of the ``money_line`` is for gaps that no fault explains; empty if none is."""
    gaps = [each for each in actions if each.loss.action == GAP]
    money, kwh = total(gaps, "money"), total(gaps, "kwh")
    if kwh is None:
        return ""
    return _(
        "Of that, {amount} {unit} has no known cause yet, so it may not be reached.",
        amount=span(money or kwh)[0],
        unit=currency if money else "kWh",
    )


def worth_words(action: Action, currency: str) -> str:
    """An action's worth in a sentence: in money where there is a tariff, and else in kWh."""
    if (worth := action.worth) is None:
        return ""
    amount, unit = (worth.money, currency) if worth.money else (worth.kwh, "kWh")
    return _("{amount} {unit} a year.", amount=with_range(*amount), unit=unit)


def returns(action: Action, currency: str) -> str:
    """What an action's cost returns; empty if it has no cost."""
    investment, worth = action.plan.investment, action.proved or action.worth
    if investment is None:
        return ""
    sentences = [_("It costs {cost:,.0f} {currency}.", cost=investment.cost, currency=currency)]
    if worth and worth.payback_years:
        sentences.append(_payback_words(worth.payback_years))
    if worth and worth.net_present_value:
        sentences.append(
            _(
                "Its net present value over {years:g} years at {rate:g} % is {value} {currency}.",
                years=investment.lifetime_years,
                rate=investment.discount_rate_pct,
                value=with_range(*worth.net_present_value),
                currency=currency,
            )
        )
    return " ".join(sentences)


def _payback_words(years: Ranged) -> str:
    is_short = years.high < 1
    value, ends = span(years.times(12) if is_short else years)
    time = f"{value} ({ends})" if ends else value
    if is_short:
        return _("It pays back in {months} months.", months=time)
    return _("It pays back in {years} years.", years=time)


def nothing_to_do(view: PlantView) -> str:
    """Why a plant has no action. It is called sound only as far as its records show."""
    facts = view.facts
    if facts.treats_too_little:
        return _("Mend the treatment first. No way to save energy is suggested until the permit is met.")
    if facts.summary and facts.summary.last_energy_day is None:
        return _("No saving can be looked for until the plant's electricity is known. Its bills are enough.")
    if facts.model is None:
        return _("No saving can be looked for until the plant's load is known. That takes six samples of COD or BOD.")
    if not (view.details and view.details.recent.coverage > 0):
        return _("No action can be suggested: the plant lacks recent days with both energy and a load.")
    if facts.attention or facts.open_alerts:
        return _("See to what needs attention above. No other fault is found in what is measured.")
    return _("No fault that wastes energy is found in what is measured.")


def track_record(solution: TriedSolution) -> str:
    """What a solution has done across the fleet, and at its peers."""
    if not solution.applied:
        return _("Not yet tried in this fleet.")
    here, there = solution.applied - solution.from_peers, solution.from_peers
    ours = ngettext("Applied {count} time in this fleet.", "Applied {count} times in this fleet.", here)
    theirs = ngettext("Applied {count} time at other utilities.", "Applied {count} times at other utilities.", there)
    tried = " ".join(words for words, count in ((ours, here), (theirs, there)) if count)
    if solution.saving_share is None:
        return f"{tried} {_('No saving has been measured yet.')}"
    share, low, high = (100 * end for end in solution.saving_share)
    if low <= 0 <= high:
        return f"{tried} {_('It made no change in energy use beyond doubt.')}"
    size = {"share": about(abs(share)), "low": min(abs(low), abs(high)), "high": max(-low, high)}
    if share > 0:
        effect = _("It saved about {share} % ({low:.0f}–{high:.0f} %) of a plant's energy.", **size)
    else:
        effect = _("It raised a plant's energy use by about {share} % ({low:.0f}–{high:.0f} %).", **size)
    return f"{tried} {effect}"
