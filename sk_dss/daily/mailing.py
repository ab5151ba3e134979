"""Sending each reader the day's summary, every urgent line when it opens, and issued reports. Each is sent once."""

import logging
import smtplib
import ssl
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.message import EmailMessage
from functools import partial
from pathlib import Path
from textwrap import shorten

import tenacity

from sk_dss.accounts.calendar import Period
from sk_dss.chain.attention import Kind, Line
from sk_dss.findings import Finding
from sk_dss.reports import mail, smtp
from sk_dss.reports.language import in_language
from sk_dss.reports.views import FleetView
from sk_dss.store.mail import forget_all_but, mark_sent, read_sent
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace

log = logging.getLogger(__name__)

_REPORT = "report "
_ATTEMPTS = 3
_LONGEST_LIST = 500  # characters, of addresses in the log
_FIRST_PAUSE_S = 2.0
_LASTING = (ssl.SSLError, smtplib.SMTPNotSupportedError, smtp.LoginError, smtp.UnansweredError)


@dataclass(frozen=True)
class _Reader:
    address: str
    access: Access
    language: str


@dataclass(frozen=True)
class _Letter:
    """A message that is due. Once it is sent, its reader has heard of the ``topics``.

    Its ``identity`` is the same for a second copy, and differs for a line that has opened anew.
    """

    reader: _Reader
    topics: tuple[str, ...]
    identity: str
    compose: Callable[[], EmailMessage]


def send_due(workspace: Workspace, fleet: FleetView) -> None:
    """Send what has not been sent. A failure is logged, and what is left goes with the next run."""
    open_topics = {topic for line in fleet.attention for topic in _topics(fleet, line)}
    with workspace.database.writing() as connection:
        reports = {topic for topic, _ in read_sent(connection) if topic.startswith(_REPORT)}
        # So a line that opens again is news again.
        forget_all_but(connection, {_summary_topic(fleet), *open_topics, *reports})
        sent = read_sent(connection)
    due = [letter for reader in _readers(workspace, fleet) for letter in _letters(workspace, fleet, reader, sent)]
    _try_to_deliver(workspace, due)


def report_readers(workspace: Workspace, period: Period) -> list[str]:
    """The addresses that are yet to get a period's report."""
    settings = workspace.settings.mail
    addresses = settings.recipients if settings.report_recipients is None else settings.report_recipients
    with workspace.database.reading() as connection:
        sent = read_sent(connection) if addresses else set()
    distinct = {address.lower(): address for address in addresses}
    return [address for key, address in distinct.items() if (_REPORT + period.label, key) not in sent]


def send_report(workspace: Workspace, period: Period, files: Sequence[Path]) -> bool:
    """Send a report's files to those who do not have them, and say whether all now do. A failure is logged."""
    topic, language = _REPORT + period.label, workspace.settings.language
    compose = partial(mail.report_message, period, {path.name: path.read_bytes() for path in files})
    readers = (_Reader(address, EVERYTHING, language) for address in report_readers(workspace, period))
    _try_to_deliver(workspace, [_Letter(reader, (topic,), topic, compose) for reader in readers])
    return not report_readers(workspace, period)


def _try_to_deliver(workspace: Workspace, due: list[_Letter]) -> None:
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_exponential(_FIRST_PAUSE_S),
        reraise=True,
    )
    try:
        if due:
            retrying(_deliver, workspace, due)
    except (OSError, UnicodeError) as error:
        readers = shorten(", ".join(dict.fromkeys(letter.reader.address for letter in due)), _LONGEST_LIST)
        host = workspace.settings.mail.host
        log.warning("Mail to %s could not be sent through %s (%s). The next run tries again.", readers, host, error)


def _may_pass(error: BaseException) -> bool:
    """Whether a failure is of the kind that a moment's wait can cure."""
    if isinstance(error, smtplib.SMTPResponseException):
        return error.smtp_code < 500
    return isinstance(error, OSError) and not isinstance(error, _LASTING)


def _summary_topic(fleet: FleetView) -> str:
    return f"summary {fleet.day}"


def _topics(fleet: FleetView, line: Line) -> list[str]:
    """What an urgent line tells, in keys that stay the same while it is open. A second dead meter is a new topic."""
    if not line.is_urgent:
        return []
    alerts = fleet.plants[line.plant].open_alerts
    if line.kind == Kind.ENERGY_RISE and alerts and line.since == alerts[0].start:
        return [f"alert {alerts[0].id}"]
    variables = {note.variable for note in line.notes if isinstance(note, Finding) and note.severity == "error"}
    return sorted(f"{line.kind} {variable or 'all'} {line.plant}" for variable in variables or {None})


def _readers(workspace: Workspace, fleet: FleetView) -> list[_Reader]:
    """Each address once, however it is capitalised. A plant's own readers get its language, if their plants agree."""
    settings = workspace.settings
    readers = {address.lower(): _Reader(address, EVERYTHING, settings.language) for address in settings.mail.recipients}
    spelling: dict[str, str] = {}
    languages: dict[str, dict[str, str]] = defaultdict(dict)
    for plant in fleet.plants.values():
        if plant.definition and plant.active:
            for address in plant.definition.recipients:
                languages[spelling.setdefault(address.lower(), address)][plant.id] = plant.definition.language
    for address, by_plant in languages.items():
        language, *others = set(by_plant.values())
        own = _Reader(address, Access(plants=frozenset(by_plant)), settings.language if others else language)
        readers.setdefault(address.lower(), own)
    return list(readers.values())


def _letters(
    workspace: Workspace, fleet: FleetView, reader: _Reader, sent: Collection[tuple[str, str]]
) -> Iterator[_Letter]:
    """All lines that have opened share one letter, so that a failed server does not send one for each plant."""
    settings, access = workspace.settings.mail, reader.access
    with in_language(reader.language):  # of the sentence that stands for an error which the reader may not see
        plants = {key: access.facts(fleet.plants[key]) for key in sorted(access.plants or ())}
    rows = sorted((plant.year for plant in plants.values() if plant.year.rank), key=lambda row: row.rank or 0)
    own = fleet if access.plants is None else replace(fleet, plants=plants, ranking=rows)

    def unsent(topics: list[str]) -> list[str]:
        return [topic for topic in topics if (topic, reader.address.lower()) not in sent]

    if opened := [line for line in own.attention if unsent(_topics(own, line))]:
        topics = tuple(topic for line in opened for topic in unsent(_topics(own, line)))
        identity = repr([(line.plant, line.kind.value, str(line.since)) for line in opened] + list(topics))
        yield _Letter(reader, topics, identity, partial(mail.urgent_message, own, opened, settings))
    for topic in unsent([_summary_topic(fleet)]):
        yield _Letter(reader, (topic,), topic, partial(mail.summary_message, own, settings))


def _deliver(workspace: Workspace, due: list[_Letter]) -> None:
    """Send each letter, and take it off the list. One that is put off stays, and holds up no other."""
    put_off = None
    with smtp.connected(workspace.settings.mail) as server:
        for letter in list(due):
            try:
                _send(workspace, server, letter)
            except (smtp.RefusedError, ValueError) as error:
                if _may_pass(error):
                    put_off = error
                    continue
                log.warning("Mail to %s was refused (%s). The next run tries again.", letter.reader.address, error)
            due.remove(letter)
    if put_off:
        raise put_off


def _send(workspace: Workspace, server: smtplib.SMTP, letter: _Letter) -> None:
    """A letter is recorded as soon as the server has taken it."""
    address, now = letter.reader.address, datetime.now(UTC)
    with in_language(letter.reader.language):
        message = letter.compose()
    smtp.send(server, message, str(workspace.settings.mail.sender), address, letter.identity)
    with workspace.database.writing() as connection:
        mark_sent(connection, letter.topics, address, now)
