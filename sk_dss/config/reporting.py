"""Settings for the reports and the mail. Every default here is a product default."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sk_dss.config.base import Model
from sk_dss.config.plant import Address


class ReportSettings(Model):
    """The written reports."""

    keep_days: int = Field(default=400, ge=1, le=100_000)
    """How long the dated summaries are kept."""
    directive: bool = True
    """Whether the board's report and the audits cover the recast EU directive."""


class OAuthSettings(Model):
    """An application that signs in with a token. Its secret comes from ``SK_DSS_SMTP_CLIENT_SECRET``."""

    token_url: str = Field(pattern=r"^https://\S+$")
    """The https address that gives out tokens."""
    client_id: str
    """The application's id."""
    scope: str = "https://outlook.office365.com/.default"
    """What the token is for. The default is Microsoft 365's."""


class MailSettings(Model):
    """The SMTP server, and who gets the whole fleet's mail."""

    host: str | None = None
    """The server. Without one, nothing is sent."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """By default 587 for ``starttls``, 465 for ``tls`` and 25 for ``none``."""
    security: Literal["starttls", "tls", "none"] = "starttls"
    """With ``starttls``, a server that offers no TLS is sent nothing. ``none`` cannot go with a ``username``."""
    username: str | None = Field(default=None, pattern=r"^[ -~]+$")
    """Its password comes from ``SK_DSS_SMTP_PASSWORD``."""
    oauth: OAuthSettings | None = None
    """Signs in with a token, in place of a password."""
    sender: Address | None = None
    """The address that the mail comes from."""
    recipients: tuple[Address, ...] = ()
    """They get the summary and the urgent lines of the whole fleet."""
    report_recipients: tuple[Address, ...] | None = None
    """They get the monthly report. By default the ``recipients`` do."""
    dashboard: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The address at which readers reach the pages. The mail then links to them."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.host or self.recipients or self.report_recipients) and not (self.host and self.sender):
            raise ValueError("sending mail needs both host and sender")
        if self.oauth and not self.username:
            raise ValueError("oauth needs the mailbox's address as username")
        if self.username and self.security == "none":
            raise ValueError('a password is never sent in the clear: set security to "starttls" or "tls"')
        return self
