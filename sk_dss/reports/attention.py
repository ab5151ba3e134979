"""What needs attention, in words and as a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date, timedelta

import pandas as pd

from sk_dss.chain.attention import Kind, Line
from sk_dss.reports.language import N_, _, formatted, ngettext
from sk_dss.reports.views import FleetView, PlantFacts

_FRESH_DAYS = 2  # records that end yesterday or the day before support an all-clear; product default
_LABELS = {
    Kind.EFFLUENT: N_("Effluent"),
    Kind.ENERGY_DROP: N_("Energy drop"),
    Kind.NOT_UPDATED: N_("Not updated"),
    Kind.METER_SILENT: N_("Gone quiet"),
    Kind.PAST_REWRITTEN: N_("Past rewritten"),
    Kind.ENERGY_RISE: N_("Energy rise"),
    Kind.PERMIT: N_("Permit failed"),
    Kind.SUSPECT_DATA: N_("Suspect data"),
}
_COLUMNS = {"plant": "str", "kind": "str", "since": "datetime64[s]", "message": "str", "urgent": bool}


def kind_words(kind: Kind) -> str:
    """A kind's label, such as "Energy drop"."""
    return _(_LABELS[kind])


def tally(lines: Sequence[Line]) -> str:
    """How many lines there are of each kind, such as "Effluent 12, Energy rise 240"."""
    counts = Counter(line.kind for line in lines)
    return ", ".join(f"{kind_words(kind)} {formatted(count)}" for kind, count in counts.items())


def attention_frame(lines: Sequence[Line]) -> pd.DataFrame:
    """The lines as users get them, in English."""
    rows = [[line.plant, line.kind.value, line.since, str(line.message), line.is_urgent] for line in lines]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def headline(plants: Collection[PlantFacts], day: date) -> str:
    """The day in one sentence. It gives the all-clear only if every active plant has fresh records."""
    active = [plant for plant in plants if plant.active]
    last_days = [plant.last_day for plant in active if plant.last_day]
    if not last_days and not any(plant.error for plant in active):
        if any(plant.attention for plant in active):
            return _("No plant has been assessed yet.")
        return _("There are no records for {day}.", day=day)
    if urgent := sum(any(line.is_urgent for line in plant.attention) for plant in active):
        return ngettext("{count} plant needs attention now.", "{count} plants need attention now.", urgent)
    if others := sum(bool(plant.attention) for plant in active):
        return ngettext(
            "Nothing urgent was found; {count} plant is worth a look.",
            "Nothing urgent was found; {count} plants are worth a look.",
            others,
        )
    if _behind(active, day):
        return _("Nothing was found, but not all records are up to date.")
    return _("Nothing needs attention.")


def blind_spots(plants: Collection[PlantFacts], day: date) -> list[str]:
    """What the list cannot know, for want of records."""
    watched = [plant for plant in plants if plant.active and not plant.silent]
    summaries = [plant.summary for plant in watched if plant.summary]
    sentences = []
    if behind := _behind(watched, day):
        sentences.append(
            ngettext(
                "The records of {count} plant end on {day}.",
                "The records of {count} plants are late; the oldest end on {day}.",
                len(behind),
                day=min(behind),
            )
        )
    verdicts = [each.compliance_summary.code for each in summaries if each.compliance_summary]
    if unsampled := verdicts.count("permit_no_samples"):
        sentences.append(
            ngettext(
                "The effluent of {count} plant is not watched, for want of samples.",
                "The effluent of {count} plants is not watched, for want of samples.",
                unsampled,
            )
        )
    if unmetered := sum(each.last_energy_day is None for each in summaries):
        sentences.append(
            ngettext(
                "The energy of {count} plant is not watched, for want of readings.",
                "The energy of {count} plants is not watched, for want of readings.",
                unmetered,
            )
        )
    return sentences


def age_warning(fleet: FleetView) -> str | None:
    """A sentence for the top of the page if the data is old."""
    if fleet.as_of is None or not fleet.is_old:
        return None
    return ngettext(
        "This data is old: the figures end on {day}, {count} day before this report.",
        "This data is old: the figures end on {day}, {count} days before this report.",
        (fleet.day - fleet.as_of).days,
        day=fleet.as_of,
    )


def _behind(plants: Sequence[PlantFacts], day: date) -> list[date]:
    """The last days of those plants whose records are not fresh."""
    return [plant.last_day for plant in plants if plant.last_day and plant.last_day < day - timedelta(_FRESH_DAYS)]
