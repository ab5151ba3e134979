"""Composing mail, in the current language."""

from collections.abc import Callable, Mapping, Sequence
from email.message import EmailMessage
from email.policy import SMTP
from html import escape

from sk_dss.accounts.calendar import Period
from sk_dss.chain.attention import Line
from sk_dss.config.reporting import MailSettings
from sk_dss.reports.attention import headline, kind_words
from sk_dss.reports.board import report_title
from sk_dss.reports.files import XLSX
from sk_dss.reports.language import _, current_language, day_words, ngettext
from sk_dss.reports.pages import summary
from sk_dss.reports.rendering import render
from sk_dss.reports.views import FleetView, plant_link

_MOST_LINES = 40  # mail programs cut off longer messages


def summary_message(fleet: FleetView, settings: MailSettings) -> EmailMessage:
    """The day's summary."""
    subject = f"{day_words(fleet.day)}. {headline(fleet.plants.values(), fleet.day)}"
    return _message(subject, lambda style: summary(fleet, _dashboard(settings), _MOST_LINES, style))


def urgent_message(fleet: FleetView, opened: Sequence[Line], settings: MailSettings) -> EmailMessage:
    """The news that some urgent lines have opened. Its subject names the first."""
    first = {"kind": kind_words(opened[0].kind), "plant": fleet.plants[opened[0].plant].name}
    subject = _("Urgent: {kind} at {plant}", **first)
    if more := len(opened) - 1:
        subject = ngettext(
            "Urgent: {kind} at {plant}, and {count} more", "Urgent: {kind} at {plant}, and {count} more", more, **first
        )
    context = {"fleet": fleet, "opened": opened, "subject": subject, "most": _MOST_LINES, "link": plant_link}
    return _message(subject, lambda style: render(f"urgent.{style}", dashboard=_dashboard(settings), **context))


def report_message(period: Period, files: Mapping[str, bytes]) -> EmailMessage:
    """An issued report, with its page and its workbook attached."""
    text = _("The report is attached: a page to read or print, and a workbook with all its figures.")
    message = _message(report_title(period), lambda style: text if style == "txt" else f"<p>{escape(text)}</p>")
    for name, content in files.items():
        maintype, subtype = ("text/html" if name.endswith(".html") else XLSX).split("/")
        message.add_attachment(content, maintype, subtype, filename=name)
    return message


def _dashboard(settings: MailSettings) -> str | None:
    return settings.dashboard and settings.dashboard.rstrip("/")


def _message(subject: str, body: Callable[[str], str]) -> EmailMessage:
    """A message whose ``body`` comes in the styles txt and html."""
    message = EmailMessage(SMTP.clone(cte_type="7bit"))  # smtplib does not ask whether a server takes 8 bits
    # "=?" opens encoded text, which the library would decode, line breaks and all.
    message["Subject"] = " ".join(f"SK-DSS: {subject}".split()).replace("=?", "= ?")
    message.set_content(body("txt"))
    message.add_alternative(body("html"), subtype="html")
    message["Content-Language"] = current_language()
    return message
