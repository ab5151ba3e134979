"""A period's report as tables, and as a workbook in the current language."""

import pandas as pd

from sk_dss.accounts.totals import TOTALS
from sk_dss.chain.board import NOW
from sk_dss.glossary import lookup
from sk_dss.kpi.ranged import as_cells, with_ends
from sk_dss.reports import board as words
from sk_dss.reports.board import BoardView
from sk_dss.reports.directive import duty_frame, milestone_frame
from sk_dss.reports.headings import heading, with_end
from sk_dss.reports.language import _, term
from sk_dss.reports.sentences import translated
from sk_dss.reports.standing_words import permit_words
from sk_dss.reports.workbook import as_workbook


def figure_frame(view: BoardView) -> pd.DataFrame:
    """The main figures of the period and of its year so far, in the units that their names give."""
    return pd.DataFrame(
        {"figure": each.name, "first_day": view.board.scope.spans[role].first, "last_day": view.board.scope.period.last}
        | as_cells(value=each.now)
        | {"plants": each.plants, "is_short": each.is_short, "year_before": each.before and each.before.value}
        | as_cells(change_pct=each.change_pct)
        | {"plants_compared": each.compared, "budget": each.budget}
        | {"budget_status": None if each.budget is None else each.status}
        for role, figures in view.board.figures.items()
        for each in figures.values()
    )


def change_frame(view: BoardView) -> pd.DataFrame:
    """Each plant's change on the year before, by cause."""
    rows = [
        (each.plant.id, cause, each.change.kwh.get(cause), each.change.money.get(cause))
        for each in view.board.plants
        for cause in words.CAUSES
        if each.change and (cause in each.change.kwh or cause in each.change.money)
    ]
    return pd.DataFrame(rows, columns=["plant", "cause", "change_kwh", "change_money"])


def saving_frame(view: BoardView) -> pd.DataFrame:
    """The savings that were proved."""
    columns = ["name", "solution", "applied", *with_ends("saved_kwh_per_year", "saving_money_per_year")]
    rows = [
        {"name": each.plant, "solution": each.title, "applied": each.applied}
        | as_cells(saved_kwh_per_year=each.worth.kwh, saving_money_per_year=each.worth.money)
        for each in view.proved
    ]
    return pd.DataFrame(rows, columns=columns)


def _plant_frame(view: BoardView) -> pd.DataFrame:
    own = pd.DataFrame(
        {"plant": each.plant.id, "name": each.plant.name, "region": each.plant.region}
        | as_cells(energy_kwh_per_pe_year=each.kwh_per_pe.get(NOW))
        for each in view.board.plants
    )
    return own.join(view.board.by_plant.drop(columns="plants"), on="plant")


def _factor_frame(view: BoardView) -> pd.DataFrame:
    """Each factor that is in use, and the number of plants that use it."""
    rows = [
        (name, factor.value, *factor.ends, factor.unit, factor.source)
        for factors in view.factors.values()
        for name, factor in factors.items()
        if not name.endswith(("_lagoon", "_water"))  # these are only there to be chosen
    ]
    names = ["factor", "value", "value_low", "value_high", "unit", "source"]
    return pd.DataFrame(rows, columns=names).groupby(names, sort=False).size().reset_index(name="plants")


def board_workbook(view: BoardView) -> bytes:
    """The report's figures for Excel, with every plant."""
    labels = _labels(view.currency)

    def label(column: str) -> str:
        stem, _mark, end = column.rpartition("_")
        if end in ("low", "high") and stem in labels:
            return with_end(labels[stem], f"_{end}")
        return labels.get(column) or heading(column, {})

    def with_totals(frame: pd.DataFrame) -> pd.DataFrame:
        lacking = frame["missing"].map(lambda names: "; ".join(map(label, names.split())), na_action="ignore")
        empty = with_ends(*(name for name in TOTALS if frame[name].isna().all()))
        return frame.assign(missing=lacking).drop(columns=empty)

    figures, changes, savings = figure_frame(view), change_frame(view), saving_frame(view)
    verdicts = [words.budget_words(each) or None for role in view.board.figures.values() for each in role.values()]
    sheets = {
        _("Main figures"): figures.assign(figure=figures["figure"].map(label), budget_status=verdicts),
        _("Plants"): with_totals(_plant_frame(view)),
        _("Months"): with_totals(view.board.by_month.rename_axis("month").reset_index()),
        _("Causes of change"): changes.assign(cause=[_(words.CAUSES[cause]) for cause in changes["cause"]]),
        _("Proved savings"): savings.assign(solution=savings["solution"].map(term)),
        _("Factors"): _factor_frame(view),
    }
    if view.duties:
        duties = duty_frame(view.duties, translated)
        verdicts_on_limits = duties["nutrient_limits"].map(permit_words, na_action="ignore")
        sheets[_("Milestones")] = milestone_frame(view.duties, translated)
        sheets[_("Audits and limits")] = duties.assign(nutrient_limits=verdicts_on_limits).drop(columns="in_eu")
    return as_workbook({title: frame.rename(columns=label) for title, frame in sheets.items()})


def _labels(currency: str) -> dict[str, str]:
    """The headings of the columns that other workbooks do not have, or have only by their names."""
    metered = {name: term(known.label) + f", {known.unit}" for name in TOTALS if (known := lookup(name))}
    sources = {name: f"{_(text)}, kg CO₂e" for name, text in words.SOURCES.items()}
    costs = {name: f"{_(text)}, {currency}" for name, text in words.COSTS.items()}
    main = {name: text for name, text in words.figure_labels(currency).items() if not name.endswith(("_kwh", "_kg"))}
    others = {
        "co2e_kg": _("Greenhouse gases, kg CO₂e"),
        "co2e_n2o_kg": "N₂O, kg CO₂e",
        "co2e_ch4_kg": "CH₄, kg CO₂e",
        "fuel_kwh": f"{_('Fuel')}, kWh",
        "figure": _("Figure"),
        "value": _("Value"),
        "plants": _("Plants"),
        "is_short": _("Incomplete"),
        "year_before": _("Year before"),
        "change_pct": _("Change, % or points"),
        "plants_compared": _("Plants compared"),
        "budget": _("Budget"),
        "budget_status": _("Against budget"),
        "parted_bills": _("Bills parted"),
        "submetered_days": _("Days by sub-meters"),
        "missing": _("Not known"),
        "cause": _("Cause"),
        "change_kwh": f"{_('Change')}, kWh",
        "change_money": f"{_('Change')}, {currency}",
        "solution": _("Remedy"),
        "applied": _("Done on"),
        "saved_kwh_per_year": _("Saved, kWh/y"),
        "saving_money_per_year": _("Worth, {currency}/y", currency=currency),
        "by": _("By"),
        "from_pe": _("Plants from, PE"),
        "target_pct": _("Target, %"),
        "short_kwh_per_year": _("Short by, kWh/y"),
        "plants_unknown": _("Plants with an unknown share"),
        "known": _("How it is known"),
        "audit_known": _("How it is known"),
        "source": _("Source"),
        "legal_pe": _("Size, PE"),
        "audit_due": _("Next audit by"),
        "nutrient_limits": _("New limits on N and P"),
        "nutrient_summary": _("Evidence"),
        "recast_limits_from": _("Limits hold from"),
        "factor": _("Factor"),
        "unit": _("Unit"),
    }
    return metered | sources | costs | main | others
