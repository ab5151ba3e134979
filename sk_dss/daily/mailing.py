"""Sending each reader the day's summary and every new alert, once."""

import logging
import smtplib
import ssl
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.message import EmailMessage
from functools import partial

import tenacity

from sk_dss.reports import mail
from sk_dss.reports.views import FleetView
from sk_dss.store.mail import forget_summaries, mark_sent, read_sent
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_FIRST_PAUSE_S = 1.0
_REFUSALS = (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError, smtplib.SMTPNotSupportedError, ValueError)


@dataclass(frozen=True)
class _Letter:
    topic: str
    recipient: str
    compose: Callable[[], EmailMessage]


def send_due(workspace: Workspace, fleet: FleetView) -> None:
    """Send what has not been sent. A failure is logged, and what is left goes with the next run."""
    with workspace.database.writing() as connection:
        forget_summaries(connection, fleet.day)
        sent = read_sent(connection)
    letters = _letters(workspace, fleet)
    due = deque(letter for letter in letters if (letter.topic, letter.recipient.lower()) not in sent)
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
        host = workspace.settings.mail.host
        log.warning("No mail could be sent through %s (%s). The next run tries again.", host, error)


def _may_pass(error: BaseException) -> bool:
    """Whether a failure is of the kind that a moment's wait can cure."""
    if isinstance(error, smtplib.SMTPResponseException):
        return error.smtp_code < 500
    return isinstance(error, OSError) and not isinstance(error, (ssl.SSLError, smtplib.SMTPNotSupportedError))


def _readers(workspace: Workspace, fleet: FleetView) -> dict[str, Access]:
    """Each address once, however it is capitalised, with the plants that it hears of."""
    settings = workspace.settings.mail
    spelling = {address.lower(): address for address in settings.recipients}
    own: dict[str, set[str]] = defaultdict(set)
    for key, plant in fleet.plants.items():
        for address in plant.definition.recipients if plant.definition and plant.active else ():
            own[spelling.setdefault(address.lower(), address)].add(key)
    readers = {address: Access(plants=frozenset(keys)) for address, keys in own.items()}
    return readers | {spelling[address.lower()]: EVERYTHING for address in settings.recipients}


def _letters(workspace: Workspace, fleet: FleetView) -> Iterator[_Letter]:
    settings = workspace.settings.mail

    def summary(access: Access) -> EmailMessage:
        own = {key: access.facts(plant) for key, plant in fleet.plants.items() if access.sees(key)}
        return mail.summary_message(replace(fleet, plants=own), settings)

    alerts = [(plant, alert) for plant in fleet.plants.values() if plant.active for alert in plant.open_alerts]
    for address, access in _readers(workspace, fleet).items():
        for plant, alert in alerts:
            if access.sees(plant.id) and not alert.acknowledged:
                yield _Letter(f"alert {alert.id}", address, partial(mail.alert_message, plant, alert, settings))
        yield _Letter(f"summary {fleet.day}", address, partial(summary, access))


def _deliver(workspace: Workspace, due: deque[_Letter]) -> None:
    """Empty the queue, recording each letter as soon as the server has taken it."""
    settings = workspace.settings.mail
    with mail.connected(settings) as server:
        while due:
            letter = due[0]
            try:
                mail.send(server, letter.compose(), str(settings.sender), letter.recipient, letter.topic)
            except _REFUSALS as error:
                log.warning("Mail to %s was refused (%s). The next run tries again.", letter.recipient, error)
            else:
                with workspace.database.writing() as connection:
                    mark_sent(connection, letter.topic, letter.recipient, datetime.now(UTC))
            due.popleft()
