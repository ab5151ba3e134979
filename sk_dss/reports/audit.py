"""The page of an energy audit."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from sk_dss import __version__, glossary
from sk_dss.accounts.baseline_year import MONTHS_NEEDED, MOST_BIAS, MOST_CV_RMSE, MOST_UNCERTAINTY
from sk_dss.advice.losses import GAP
from sk_dss.chain.audit import Audit
from sk_dss.kpi import RANKED_KPI
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports import action_words, breakdown, planning_charts
from sk_dss.reports.action_words import money_line, unknown_cause_line
from sk_dss.reports.audit_tables import audit_tables
from sk_dss.reports.directive import how_known
from sk_dss.reports.forecast import amount
from sk_dss.reports.language import N_, _, formatted
from sk_dss.reports.numbers import with_range
from sk_dss.reports.rendering import render
from sk_dss.reports.sentences import label, number, unit
from sk_dss.reports.standing_words import span
from sk_dss.reports.views import Visit, plant_link

PAYBACK_YEARS = 5  # for the cost that an action without one could bear; product default
_MOST_FINDINGS = 12

_NODES = {
    "bought": N_("Bought"),
    "engines": N_("From engines"),
    "solar": N_("From solar panels"),
    "unknown_source": N_("Source unknown"),
    "electricity": N_("Electricity"),
    "exported": N_("Exported"),
    "unaccounted": N_("Not accounted for"),
    "used": N_("Used"),
    "gas": N_("Digester gas"),
    "heat_and_losses": N_("Heat, flare and losses"),
}
_TOTALS = {
    "energy_kwh": N_("Electricity used"),
    "energy_bought_kwh": N_("Bought"),
    "energy_generated_kwh": N_("From engines"),
    "energy_solar_kwh": N_("From solar panels"),
    "energy_exported_kwh": N_("Exported"),
    "fuel_kwh": N_("Natural gas and diesel"),
    "heat_kwh": N_("Heat used"),
    "heat_bought_kwh": N_("Heat bought"),
}


def audit_page(audit: Audit, currency: str, today: date, visit: Visit | None = None) -> str:
    """The audit as a file that needs no other or, with a ``visit``, as a served page."""
    tables, base = audit_tables(audit), audit.baseline.year
    labels = {name: _(text) for name, text in _NODES.items()}
    labels |= {each.stage: action_words.stage_words(each.stage) for each in audit.stages}
    charts = {"flows": planning_charts.flow_diagram(audit.flows, labels, is_exact=audit.account["coverage"] == 1)}
    if audit.months:
        charts["months"] = planning_charts.expected_and_used(audit.months, base.first, base.last)
        charts["sum"] = planning_charts.cumulative_sum(audit.months, base.first, base.last)
    months = tables.months.assign(day=pd.to_datetime(tables.months.get("month", pd.Series())).dt.date)
    return render(
        "audit.html",
        root="../",
        visit=visit,
        has_days=False,
        link=plant_link,
        audit=audit,
        plant=audit.stored.plant,
        summary=audit.stored.summary,
        other_years=audit.recorded_years,
        today=today,
        version=__version__,
        currency=currency,
        conclusions=list(_conclusions(audit, currency)),
        benchmark=audit.scheme.indicators[RANKED_KPI].benchmark,
        years=tables.years["year"].tolist(),
        year_rows=list(_year_rows(tables.years, currency)),
        total=lambda name, per=1: _in_full(amount(audit.account, name, per)),
        charts=charts,
        meter_label=breakdown.meter_label,
        meter_names=lambda meters: ", ".join(map(breakdown.meter_label, meters)),
        meter_advice=action_words.meter_advice(audit.stages),
        coefficients=list(tables.coefficients.itertuples()),
        driver_words=_driver_words,
        limits={"months": MONTHS_NEEDED, "cv_rmse": MOST_CV_RMSE, "bias": MOST_BIAS, "doubt": MOST_UNCERTAINTY},
        months=list(months[months["day"] >= audit.year.first].itertuples()) if audit.months else [],
        against_baseline=_against_baseline(audit),
        gap=GAP,
        how_known=how_known,
        payback_years=PAYBACK_YEARS,
        guessed=[label(name) for name in audit.stored.summary.guessed if glossary.lookup(name)],
        most_findings=_MOST_FINDINGS,
    )


def _year_rows(years: pd.DataFrame, currency: str) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """A label, a unit and each year's figure, for the figures that any of the years has."""
    rows = [(name, _(text), "MWh", 1000) for name, text in _TOTALS.items()]
    rows += [
        ("cost", _("Cost of energy"), currency, 1),
        ("renewable_share_pct", _("Own renewable share"), "%", 1),
        ("co2e_grid_kg", _("CO₂ of the bought power"), "t", 1000),
        ("flow_m3", label("flow_m3"), _("1,000 m³"), 1000),
        ("pe", _("Load"), _("PE"), 1),
        (RANKED_KPI, _("Energy per load"), _("kWh/PE/y"), 1),
        ("energy_kwh_per_m3", _("Energy per flow"), "kWh/m³", 1),
    ]
    for name, text, measure, per in rows:
        if (years[name].fillna(0) != 0).any():
            yield text, measure, [_in_full(amount(row, name, per)) for _index, row in years.iterrows()]
    yield _("Days with known energy"), "%", [(formatted(100 * each, ".0f"), "") for each in years["coverage"]]


def _in_full(total: Ranged | None) -> tuple[str, str]:
    """A total that is exact keeps its digits, so that it can be checked against the bills."""
    return (number(total.value), "") if total and total.low == total.high else span(total)


def _driver_words(name: str) -> tuple[str, str]:
    """What a driver of the baseline is called, and its unit."""
    if name == "pe":
        return _("Load"), _("PE")
    if name == "flow_m3":
        return label(name), "m³/d"
    return (_("Season"), "") if name == "season" else (label(name), unit(name))


def _conclusions(audit: Audit, currency: str) -> Iterator[str]:
    """What an auditor should know first."""
    benchmark, use = audit.scheme.indicators[RANKED_KPI].benchmark, audit.kpis.get(RANKED_KPI)
    if audit.account["coverage"] < 0.9:
        share = 100 * audit.account["coverage"]
        yield _("Energy is known on {share:.0f} % of the days. The totals estimate the others.", share=share)
    if audit.compliance and audit.compliance.treats_too_little:
        yield _("The effluent failed its permit. Less treatment takes less energy, so a low use is no merit.")
    if benchmark and use:
        values = {
            "use": with_range(*use),
            "good": formatted(benchmark.good, ".1f"),
            "poor": formatted(benchmark.poor, ".1f"),
        }
        yield _("The plant used {use} kWh/PE/y. For a plant like it, {good} is good and {poor} is poor.", **values)
    for each in audit.stages:
        if each.verdict == "high":
            yield _(
                "{stage}: the meters show {metered} kWh a day, above the expected {expected}.",
                stage=action_words.stage_words(each.stage),
                metered=with_range(*each.kwh_d),
                expected=with_range(*each.expected),
            )
    if audit.stages and all(each.metered is None for each in audit.stages):
        yield _("No stage has a meter of its own, so the split of the energy is modelled.")
    yield _against_baseline(audit)
    yield " ".join(words(audit.actions, currency) for words in (money_line, unknown_cause_line)).strip()


def _against_baseline(audit: Audit) -> str:
    fit, found, year = audit.baseline.fit, audit.comparison, audit.baseline.year.label
    if fit is None:
        return _("{year} has too few readings for a baseline.", year=year)
    if not fit.is_accepted:
        return _("The baseline {year} fails its tests, so no change in efficiency is claimed.", year=year)
    if year == audit.year.label:
        return _("{year} passes as a baseline. Later years can be compared with it.", year=year)
    if found is None:
        return _("The year lacks the records that the baseline {year} needs.", year=year)
    share = found.excess.times(100 / found.expected)
    values = {"year": year, "share": abs(share.value), "margin": share.high - share.value}
    if share.value > 0:
        size = _("The plant used {share:.1f} ± {margin:.1f} % more than the baseline {year} expects.", **values)
    else:
        size = _("The plant used {share:.1f} ± {margin:.1f} % less than the baseline {year} expects.", **values)
    return size if found.is_clear else f"{size} {_('That is too uncertain to claim a change.')}"
