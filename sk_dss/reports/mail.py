"""Composing mail, and handing it to an SMTP server."""

import os
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from hashlib import sha256

from sk_dss.advice import Alert
from sk_dss.config.reporting import MailSettings
from sk_dss.reports import wording
from sk_dss.reports.pages import summary
from sk_dss.reports.views import FleetView, PlantFacts, plant_link

PASSWORD_VARIABLE = "SK_DSS_SMTP_PASSWORD"
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TIMEOUT_S = 20
_MOST_LINES = 40  # mail programs cut off longer messages


def _dashboard(settings: MailSettings) -> str | None:
    return settings.dashboard and settings.dashboard.rstrip("/")


def _message(subject: str, text: str) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))  # smtplib does not ask whether a server takes 8 bits
    # "=?" opens encoded text, which the library would decode, line breaks and all.
    message["Subject"] = " ".join(f"SK-DSS: {subject}".split()).replace("=?", "= ?")
    message.set_content(text)
    return message


def summary_message(fleet: FleetView, settings: MailSettings) -> EmailMessage:
    """The day's summary, as text and as HTML."""
    text, page = (summary(fleet, _dashboard(settings), _MOST_LINES, style) for style in ("txt", "html"))
    message = _message(f"{wording.day_words(fleet.day)}. {wording.headline(fleet, wording.concerns(fleet))}", text)
    message.add_alternative(page, subtype="html")
    return message


def alert_message(plant: PlantFacts, alert: Alert, settings: MailSettings) -> EmailMessage:
    """The news that a plant's energy use has risen."""
    lines = [f"{plant.name}: {alert.message}", *map(wording.scenario_words, plant.scenarios)]
    if plant.definition and plant.definition.simulated:
        lines.append("This plant is simulated.")
    if dashboard := _dashboard(settings):
        lines.append(f"{dashboard}/{plant_link(plant.id)}")
    return _message(f"energy use is up {100 * alert.rise:.0f} % at {plant.name}", "\n\n".join(lines))


@contextmanager
def connected(settings: MailSettings) -> Iterator[smtplib.SMTP]:
    """A session with the server. Its certificate is checked, and one that offers no TLS is sent nothing."""
    address, context = (str(settings.host), settings.port or _PORTS[settings.security]), ssl.create_default_context()
    if settings.security == "tls":
        server: smtplib.SMTP = smtplib.SMTP_SSL(*address, timeout=_TIMEOUT_S, context=context)
    else:
        server = smtplib.SMTP(*address, timeout=_TIMEOUT_S)
    with closing(server):
        if settings.security == "starttls":
            server.starttls(context=context)
        if settings.username:
            password = os.environ.get(PASSWORD_VARIABLE, "")
            if not (password and (settings.username + password).isascii()):
                raise smtplib.SMTPNotSupportedError(f"{PASSWORD_VARIABLE} must hold the password, in ASCII")
            server.login(settings.username, password)
        yield server
        with suppress(OSError):
            server.quit()


def send(server: smtplib.SMTP, message: EmailMessage, sender: str, recipient: str, topic: str) -> None:
    """Send a message to one reader. Its id comes from the topic, so that a mail program can drop a second copy."""
    identity = sha256(f"{topic} {recipient} {message['Subject']}".encode()).hexdigest()[:32]
    headers = {"From": sender, "To": recipient, "Date": formatdate(), "Auto-Submitted": "auto-generated"}
    for name, value in (headers | {"Message-ID": f"<{identity}@{sender.partition('@')[2]}>"}).items():
        del message[name]
        message[name] = value
    server.send_message(message, sender, [recipient])
