"""The page on which a plant's operators enter things: what it shows, and its forms as they were filled in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from sk_dss import glossary
from sk_dss.chain.actions import Action
from sk_dss.chain.entry_checks import quoted
from sk_dss.chain.solutions import TriedSolution
from sk_dss.findings import Message
from sk_dss.records import Entry, ExcludedSpell
from sk_dss.reports.language import formatted, term
from sk_dss.reports.rendering import render
from sk_dss.reports.sentences import label
from sk_dss.reports.views import PlantFacts, Visit, entry_link, plant_link

_USUAL = {f"{name}_{side}_mg_l" for name in ("cod", "bod", "tss", "nh4", "tn", "tp") for side in ("in", "out")}
_USUAL |= {"ph_in", "ph_out", "water_temp_c"}  # every sheet has these, beside what its plant measures
_DAYS_A_PAGE = 60


def as_typed(entry: Entry) -> str:
    """An entry as it stands in a field. Three decimals get a fourth, or they could be read as thousands."""
    decimals = len(f"{entry.value:.12g}".partition(".")[2])
    digits = formatted(entry.value, ".4f" if decimals == 3 else ".12g")
    return f"<{digits}" if entry.below_limit else digits


def fingerprint(entry: Entry) -> str:
    """Stands for an entry in a form, so that an answer about one value is never taken for one about another."""
    return f"{entry.day} {entry.variable} {entry.value!r} {entry.below_limit:d}{entry.counter:d}"


def insisting(entry: Entry) -> str:
    """The answer that an entry is to be saved in spite of the doubts about it."""
    return f"sure {fingerprint(entry)}"


@dataclass(frozen=True)
class Question:
    """The ``doubts`` about a field. With two ``meanings`` its author must choose one, and with one insist on it."""

    doubts: Sequence[Message]
    meanings: Sequence[Entry]

    def is_answered(self, answers: Collection[str]) -> bool:
        return len(self.meanings) == 1 and insisting(self.meanings[0]) in answers


@dataclass(frozen=True)
class Sheet:
    """A day's form, with the text ``typed`` for each variable.

    It ``corrects`` the stored entries with these fingerprints. ``answers`` are those given to earlier ``questions``.
    ``refusals`` are by field, and under "" for the whole sheet.
    """

    day: str
    typed: Mapping[str, str] = field(default_factory=dict)
    counters: bool = True
    corrects: frozenset[str] = frozenset()
    answers: frozenset[str] = frozenset()
    refusals: Mapping[str, Exception] = field(default_factory=dict)
    questions: Mapping[str, Question] = field(default_factory=dict)


@dataclass(frozen=True)
class Refused:
    """One of the smaller forms, known by its ``id``, with all that was ``typed`` into it and the ``error``."""

    id: str
    typed: Mapping[str, Sequence[str]]
    error: Exception


@dataclass(frozen=True)
class EntryLine:
    """An entry, whether it ``counts``, and what there is to say about that."""

    entry: Entry
    counts: bool
    note: Message | None


@dataclass(frozen=True)
class EntryView:
    """All that a plant's page for entering shows.

    ``measured`` names the variables that the plant reports. ``own_solutions`` are those that the reader may change, and
    ``scenarios`` those that a solution can be for. ``is_counted`` is false while the figures lag behind the entries.
    """

    facts: PlantFacts
    today: date
    lines: Sequence[EntryLine]
    exclusions: Sequence[ExcludedSpell]
    measured: Sequence[str]
    solutions: Sequence[TriedSolution]
    own_solutions: Sequence[TriedSolution]
    scenarios: Mapping[str, str]
    is_counted: bool
    currency: str


def entry_page(
    view: EntryView,
    visit: Visit,
    sheet: Sheet,
    refused: Refused | None = None,
    saved: date | None = None,
    until: date | None = None,
) -> str:
    """The page, with the entries of the last days ``until`` one. It repeats those of a day that was just ``saved``."""
    days = sorted({line.entry.day for line in view.lines if line.entry.day <= (until or date.max)}, reverse=True)
    shown: dict[date, list[EntryLine]] = {day: [] for day in days[:_DAYS_A_PAGE]}
    for line in view.lines:
        shown.get(line.entry.day, []).append(line)
    offered = dict.fromkeys([*view.measured, *_USUAL, *sheet.typed])
    in_order = [*(name for name in glossary.VARIABLES if name in offered), *offered]
    fields = [name for name in dict.fromkeys(in_order) if glossary.lookup(name)]
    meters = [name for name in fields if name.endswith(("_kwh", "_m3"))]
    influent = [name for name in fields if "_in_" in f"{name}_" or name == "water_temp_c"]
    effluent = [name for name in fields if "_out_" in f"{name}_" and name not in meters]
    others = [name for name in fields if name in sheet.typed and name not in (*meters, *influent, *effluent)]
    return render(
        "enter.html",
        root="../",
        here="../" + entry_link(view.facts.id),
        report="../" + plant_link(view.facts.id),
        visit=visit,
        view=view,
        plant=view.facts,
        actions=_one_for_each_stage(view.facts.actions(view.solutions)),
        currency=view.currency,
        sheet=sheet,
        refused=refused,
        has_days=False,
        titles={each.id: term(each.title) for each in view.solutions},
        variables=[(name, label(name)) for name in view.measured],
        influent=influent,
        effluent=effluent,
        meters=meters + others,
        saved=[line for line in view.lines if line.entry.day == saved],
        days=shown,
        older=days[_DAYS_A_PAGE] if len(days) > _DAYS_A_PAGE else None,
        until=until,
        quoted=quoted,
        fingerprint=fingerprint,
        insisting=insisting,
    )


def _one_for_each_stage(actions: Sequence[Action]) -> list[Action]:
    """A form names its action by the stage. So of a stage's present and former faults, only the first gets one."""
    first: dict[str, Action] = {}
    for action in actions:
        first.setdefault(action.loss.action, action)
    return list(first.values())
