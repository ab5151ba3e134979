"""What needs a person: the lines of the morning's list, and their order. All figures here are product defaults."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum
from typing import cast

from sk_dss.advice.case import Loss
from sk_dss.advice.losses import RISE_SCENARIO
from sk_dss.chain.actions import title_of
from sk_dss.chain.incidents import AERATION
from sk_dss.chain.results import LoggedAlert, PlantSummary
from sk_dss.findings import Finding, Message

_NEWS_DAYS = 60  # an older line is a standing matter, and comes after the news
_OUTDATED_DAYS = 45  # records that ended this long ago say nothing about today
_DOUBT_DAYS = 14  # for which a doubt about a few values is told
_LAB_DOUBT_DAYS = 30  # longer, since results come late
_LOST_COLUMN_DAYS = 30
_LONG_SPELL_DAYS = 14  # a suspect spell this long weighs on the year's figures, and is told for the year
_DEAD_METER_DAYS = 3
_CAUSE_DAYS, _CAUSE_SHARE = 30, 0.5  # a fault that began this near a rise, and costs this much of it, is its cause
_YEAR = 365
_MOST_NOTES = 3

_MAIN_METERS = ("flow_m3", "energy_kwh", "energy_bought_kwh", *AERATION)
_BROKEN_DELIVERY = ("source_empty", "source_cut_short", "row_cut_short", "column_blank")
_DOUBTS = ("impossible_value", "flow_imbalance")
_EFFLUENT_CHECKS = {
    **dict.fromkeys(["cod", "bod"], "check_organic"),
    **dict.fromkeys(["tn", "tin"], "check_nitrogen"),
    "tss": "check_solids",
    "nh4": "check_ammonium",
    "tp": "check_phosphorus",
}


class Kind(StrEnum):
    """The kinds of line, the gravest first."""

    EFFLUENT = "effluent"
    ENERGY_DROP = "energy_drop"
    NOT_UPDATED = "not_updated"
    METER_SILENT = "meter_silent"
    PAST_REWRITTEN = "past_rewritten"
    ENERGY_RISE = "energy_rise"
    PERMIT = "permit"
    SUSPECT_DATA = "suspect_data"


@dataclass(frozen=True)
class Line:
    """Something at a plant that needs a person. The ``notes`` say what is amiss, and ``check`` says what to do.

    One that ``is_urgent`` needs someone today. ``since`` is None only for a plant that has no records. A plant has at
    most one line of each kind.
    """

    plant: str
    kind: Kind
    since: date | None
    is_urgent: bool
    notes: tuple[Message, ...]
    check: Message

    @property
    def message(self) -> Message:
        """The notes and the check as one text."""
        return Message("sentences", {"parts": [*self.notes, self.check]})

    @property
    def error(self) -> str | None:
        """Why the plant's run failed, in English, if the line tells that."""
        return next((str(note.values["error"]) for note in self.notes if note.code == "run_failed_for_plant"), None)

    def without_error(self) -> "Line":
        """The line for a reader who may not see why the plant's run failed."""
        return replace(self, notes=(Message("error_withheld"),)) if self.error else self


@dataclass(frozen=True)
class Situation:
    """What is known of an active plant. It ``is_silent`` if its records have stopped.

    ``suspects`` are the findings about values that are set aside, and that nobody has confirmed. ``faults`` are
    those behind its actions.
    """

    plant: str
    summary: PlantSummary | None
    error: str | None
    is_silent: bool
    findings: Sequence[Finding]
    suspects: Sequence[Finding]
    alerts: Sequence[LoggedAlert]
    faults: Sequence[Loss] = ()
    is_by_hand: bool = False

    def coded(self, *codes: str) -> list[Finding]:
        """The findings with one of these codes."""
        return [finding for finding in self.findings if finding.code in codes]


def plant_lines(known: Situation, day: date) -> list[Line]:
    """What needs a person at one plant on a ``day``, the most urgent first."""
    lines = [_not_updated(known, day)]
    if summary := known.summary:
        age = (day - summary.last_day).days
        lines.append(_line(known, Kind.PAST_REWRITTEN, known.coded("past_rewritten"), Message("check_delivery")))
        is_outdated = known.is_silent and age > _OUTDATED_DAYS
        lines.append(_energy_rise(known, is_outdated))
        if not is_outdated:
            lines += [
                _effluent(known),
                _line(known, Kind.ENERGY_DROP, known.coded("abrupt_fall"), Message("check_blowers")),
                _gone_quiet(known),
                _suspect_data(known, summary.last_day),
            ]
        if summary.compliance == "failed" and age <= _YEAR:
            lines = _with_failed_permit(known, summary, lines)
    return in_order(filter(None, lines), day)


def in_order(lines: Iterable[Line], day: date) -> list[Line]:
    """Urgent lines first, and among them the news before standing matters; then by kind, and the newest first."""
    kinds = list(Kind)

    def place(line: Line) -> tuple[bool, bool, int, int, str]:
        age = (day - (line.since or day)).days
        return not line.is_urgent, line.is_urgent and age > _NEWS_DAYS, kinds.index(line.kind), age, line.plant

    return sorted(lines, key=place)


def _line(known: Situation, kind: Kind, findings: Sequence[Finding], check: Message) -> Line | None:
    """The line that tells some findings, if there are any. It is urgent if one is an error."""
    if not findings:
        return None
    findings = sorted(findings, key=lambda finding: finding.severity != "error")
    gravest = [finding for finding in findings if finding.severity == findings[0].severity]
    since = min((finding.start for finding in gravest if finding.start), default=_first_day_missing(known))
    notes: list[Message] = [*findings[:_MOST_NOTES]]
    if more := len(findings[_MOST_NOTES:]):
        notes.append(Message("more_of_this_kind", {"count": more}))
    return Line(known.plant, kind, since, findings[0].severity == "error", tuple(notes), check)


def _first_day_missing(known: Situation) -> date | None:
    return known.summary.last_day + timedelta(1) if known.summary else None


def _not_updated(known: Situation, day: date) -> Line | None:
    def line(note: Message, check: Message) -> Line:
        return Line(known.plant, Kind.NOT_UPDATED, _first_day_missing(known), True, (note,), check)

    if known.error:
        return line(Message("run_failed_for_plant", {"error": known.error}), Message("check_cause"))
    if known.summary is None:
        return line(Message("not_assessed_yet"), Message("check_entries" if known.is_by_hand else "check_run"))
    broken = [replace(finding, severity="error") for finding in known.coded(*_BROKEN_DELIVERY)]
    if known.is_silent:
        broken.insert(0, Finding("records_stopped", {"last": known.summary.last_day}, "error"))
    check = "check_entries" if known.is_by_hand else "check_export" if broken else "check_columns"
    if known.is_silent and (day - known.summary.last_day).days > _YEAR:
        check = "check_retired"
    lost = _by_source(list(_lost_columns(known, known.summary.last_day)))
    return _line(known, Kind.NOT_UPDATED, [*broken, *lost], Message(check))


def _by_source(lost: Sequence[Finding]) -> Iterator[Finding]:
    """One finding for all that a source has lost. It has the severity, variable and start of the gravest and newest."""
    for source in dict.fromkeys(str(each.values.get("source", "")) for each in lost):
        own = [each for each in lost if each.values.get("source", "") == source]
        leading = max(own, key=lambda each: (each.severity == "error", each.start or date.min))
        variables = [each.variable for each in own]
        yield replace(leading, code="columns_lost", values={"source": source, "variables": variables})


def _lost_columns(known: Situation, last_day: date) -> Iterator[Finding]:
    """A lost main meter or effluent result is urgent. Any other column is told for a month."""
    for finding in known.coded("column_missing"):
        if finding.start is None:  # the source never had it
            continue
        if finding.variable in _MAIN_METERS or str(finding.variable).endswith("_out_mg_l"):
            yield replace(finding, severity="error")
        elif (last_day - finding.start).days <= _LOST_COLUMN_DAYS:
            yield finding


def _effluent(known: Situation) -> Line | None:
    """What to check depends on the pollutant. Where samples fail all year, another one would tell nothing."""
    over = known.coded("effluent_over_limit")
    failing = [str(finding.variable).partition("_")[0] for finding in over if not finding.values["passed_on"]]
    if known.summary and known.summary.treats_too_little:
        overloads = [_likely_cause(each) for each in known.faults if each.scenario == "hydraulic_overload"]
        checks = overloads or [Message("check_permit")]
    elif failing:
        codes = dict.fromkeys(_EFFLUENT_CHECKS[pollutant] for pollutant in failing)
        checks = [*map(Message, codes), Message("check_effluent")]
    else:
        checks = [Message("check_effluent_passed")]
    return _line(known, Kind.EFFLUENT, over, Message("sentences", {"parts": checks}))


def _gone_quiet(known: Situation) -> Line | None:
    """A column that a source has lost is told as that."""
    lost = {finding.variable for finding in _lost_columns(known, known.summary.last_day)} if known.summary else ()
    quiet = [finding for finding in known.coded("gone_quiet") if finding.variable not in lost]
    reporters = sorted({str(finding.values["reporter"]) for finding in quiet}, reverse=True)
    checks = [Message(f"check_{reporter}") for reporter in reporters]
    return _line(known, Kind.METER_SILENT, quiet, Message("sentences", {"parts": checks}))


def _energy_rise(known: Situation, is_outdated: bool) -> Line | None:
    """An open alert takes the place of the abrupt rise that led to it. Once acknowledged, it needs nobody.

    A further abrupt rise since it opened is news all the same.
    """
    alert = next((alert for alert in known.alerts if alert.closed is None), None)
    abrupt = [] if is_outdated else known.coded("abrupt_rise")
    rise = next((each for each in abrupt if alert is None or (each.start or date.min) > alert.opened), None)
    note: Message
    if rise and rise.start:
        note, since = rise, rise.start
        extra_kwh_d = cast(float, rise.values["level"]) - cast(float, rise.values["usual"])
    elif alert and not alert.acknowledged:
        note, since, extra_kwh_d = alert.note, alert.start, cast(float, alert.note.values.get("kwh_per_day", 0))
    else:
        return None
    causes = (
        _likely_cause(each)
        for each in known.faults
        if each.since and abs((each.since - since).days) <= _CAUSE_DAYS
        if each.kwh and each.kwh.value > _CAUSE_SHARE * _YEAR * extra_kwh_d
        if not each.is_generation and each.scenario != RISE_SCENARIO
    )
    return Line(known.plant, Kind.ENERGY_RISE, since, True, (note,), next(causes, Message("check_rise")))


def _likely_cause(fault: Loss) -> Message:
    return Message("likely_cause", {"fault": title_of(fault), "evidence": fault.evidence})


def _suspect_data(known: Situation, last_day: date) -> Line | None:
    """It is urgent while a main meter counts nowhere, unless another line says so."""
    is_told = any(finding.severity == "error" for finding in known.coded("abrupt_fall", "abrupt_rise"))
    quiet_since = {finding.variable: finding.start for finding in known.coded("gone_quiet")}
    doubts = known.coded("implausible_intensity")
    for finding in [*known.suspects, *known.coded(*_DOUBTS)]:
        if not (finding.start and finding.end) or finding.end >= (quiet_since.get(finding.variable) or date.max):
            continue
        length, age = (finding.end - finding.start).days + 1, (last_day - finding.end).days
        is_sampled = str(finding.variable).endswith("_mg_l")
        is_main_meter = finding.variable in _MAIN_METERS
        is_set_aside = finding.code not in _DOUBTS
        is_weighty = is_set_aside and length >= _LONG_SPELL_DAYS and (is_main_meter or is_sampled)
        if is_set_aside and is_main_meter and age == 0 and length >= _DEAD_METER_DAYS and not is_told:
            doubts.append(replace(finding, severity="error"))
        elif age <= (_YEAR if is_weighty else _LAB_DOUBT_DAYS if is_sampled else _DOUBT_DAYS):
            doubts.append(finding)
    doubts.sort(key=lambda finding: finding.end or date.max, reverse=True)
    return _line(known, Kind.SUSPECT_DATA, doubts, Message("check_values"))


def _with_failed_permit(known: Situation, summary: PlantSummary, lines: list[Line | None]) -> list[Line | None]:
    """The effluent's line says that the permit is failed. Without one, the permit has a line that is not urgent."""
    if effluent := next((line for line in lines if line and line.kind == Kind.EFFLUENT), None):
        failed = replace(effluent, notes=(*effluent.notes, Message("permit_is_failed")))
        return [failed if line is effluent else line for line in lines]
    notes = (summary.compliance_summary or Message("permit_is_failed"),)
    since = min((finding.start for finding in known.coded("permit_failing") if finding.start), default=None)
    return [*lines, Line(known.plant, Kind.PERMIT, since, False, notes, Message("check_permit"))]
