"""A plant's standing in words: its verdict, and the figures in it."""

from sk_dss.chain import PeriodResult, Standing
from sk_dss.findings import Message
from sk_dss.kpi import ENDS, RANKED_KPI
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.language import N_, _, ngettext, pgettext, term
from sk_dss.reports.numbers import figure, with_range
from sk_dss.reports.sentences import translated
from sk_dss.reports.views import PlantFacts

_ENERGY_BASES = {
    "meter": N_("It is that of the main meter."),
    "balance": N_("It is what was bought and generated, less what was exported."),
    "bought": N_("It is what was bought, which stands for all that the plant uses."),
    "submeters": N_("It is the sum of the sub-meters."),
    "bills": N_("It is that of the bills."),
}


def span(value: Ranged | None) -> tuple[str, str]:
    """A value and its range, as texts. A range with no upper end is written as in "3.1–"."""
    if value and value.high == float("inf"):
        return figure(value.value)[0], f"{figure(value.low)[0]}–"
    return figure(*value) if value else ("", "")


def ranged(standing: Standing, name: str) -> tuple[str, str]:
    """One of a standing's figures and its range, as texts."""
    return figure(*(getattr(standing, name + end, None) for end in ENDS))


def points(score: float, low: float, high: float) -> tuple[str, str]:
    """A score and its range in whole points, since finer ones mean nothing."""
    lower, upper = f"{low:.0f}", f"{high:.0f}"
    return f"{score:.0f}", "" if lower == upper else f"{lower}–{upper}"


def score_words(standing: Standing) -> tuple[str, str]:
    """A ranked plant's score and its range."""
    return points(*(getattr(standing, f"score{end}") for end in ENDS))


def permit_words(status: str | None) -> str:
    """A permit's verdict in a word."""
    words = {"met": pgettext("permit", "met"), "failed": pgettext("permit", "failed")}
    return words.get(status or "", pgettext("permit", "untested"))


def pollutant_words(name: str) -> str:
    """Such as "COD" for cod."""
    return translated(Message("pollutant", {"name": name}))


def energy_basis_words(basis: str | None) -> str:
    """A sentence on what a plant's consumption rests on."""
    return _(_ENERGY_BASES[basis]) if basis in _ENERGY_BASES else ""


def caveats(plant: PlantFacts) -> list[str]:
    """What qualifies a plant's figures in the ranking."""
    row, warnings = plant.year, len(plant.warnings)
    holds = {
        _("provisional model"): row.model_status == "provisional",
        _("from bills"): row.energy_basis == "bills",
        _("from sub-meters"): row.energy_basis == "submeters",
        ngettext("{count} warning", "{count} warnings", warnings): warnings > 0,
    }
    return [words for words, is_true in holds.items() if is_true]


def verdict(plant: PlantFacts, last_year: PeriodResult | None) -> str:
    """How the plant stands among plants like it."""
    year, month = plant.year, plant.month
    if not year.rank:
        return " ".join(_why_unranked(year, last_year))
    sentences = [
        _(
            "Over the year it used {use} kWh per PE. For plants like it {good:.0f} is good and {poor:.0f} is poor, "
            "so its grade is: {grade}.",
            use=ranged(year, RANKED_KPI)[0],
            good=year.benchmark_good,
            poor=year.benchmark_poor,
            grade=term(str(year.grade)),
        )
    ]
    if year.compliance == "failed":
        sentences.append(_("That grade is for energy alone: one sample was high enough to fail the permit."))
    if year.percentile is not None:
        sentences.append(_("About {percent:.0f} % of like plants use less.", percent=year.percentile))
    if place := plant.among_peers:
        sentences.append(
            _(
                "Plants of other utilities that do better against their benchmark: {part} of {whole}.",
                part=place.better,
                whole=place.peers,
            )
        )
    if year.outside_fit:
        sentences.append(_("The benchmark was fitted on few plants like this one, so it is less sure here."))
    if year.energy_basis == "bought":
        sentences.append(_("What it bought stands for all that it uses."))
    if month.rank and month.grade != year.grade:
        use, grade = ranged(month, RANKED_KPI)[0], term(str(month.grade))
        sentences.append(_("The last 30 days, at {use}, have the grade: {grade}.", use=use, grade=grade))
    return " ".join(sentences)


def _why_unranked(year: Standing, last_year: PeriodResult | None) -> list[str]:
    sentences = [
        _("It is not ranked ({reason}).", reason=translated(year.reason) if year.reason else _("not assessed yet"))
    ]
    if use := Ranged.of(year, RANKED_KPI):
        sentences.append(
            _("Over the year it used {use} kWh per PE. Mend the treatment before saving energy.", use=with_range(*use))
        )
    if year.last_score is not None:
        sentences.append(
            _("Its last score was {score:.0f}, on {day}.", score=year.last_score, day=year.last_score_date)
        )
    if last_year and RANKED_KPI in last_year.kpis:
        figures = {"use": with_range(*last_year.kpis[RANKED_KPI]), "pe": with_range(*last_year.kpis["pe"])}
        sentences.append(_("In the year to that day it used {use} kWh per PE, at a load of {pe} PE.", **figures))
    return sentences
