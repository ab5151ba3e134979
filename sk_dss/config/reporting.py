"""Settings for the reports and the mail. Every default here is a product default."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sk_dss.config.base import Model
from sk_dss.config.plant import Address


class ReportSettings(Model):
    """``keep_days`` is how long the dated summaries are kept. A period's report covers the EU's ``directive``."""

    keep_days: int = Field(default=400, ge=1, le=100_000)
    directive: bool = True


class OAuthSettings(Model):
    """An application that signs in with a token, in place of a password. The default ``scope`` is Microsoft 365's.

    Its secret comes from SK_DSS_SMTP_CLIENT_SECRET.
    """

    token_url: str = Field(pattern=r"^https://\S+$")
    client_id: str
    scope: str = "https://outlook.office365.com/.default"


class MailSettings(Model):
    """The SMTP server, and who gets the whole fleet's mail. Without a ``host`` nothing is sent.

    The password comes from SK_DSS_SMTP_PASSWORD, unless there is ``oauth``. ``dashboard`` is the address at which
    readers reach the pages. The monthly report goes to ``report_recipients``, or else to the ``recipients``.
    """

    host: str | None = None
    port: int | None = Field(default=None, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = Field(default=None, pattern=r"^[ -~]+$")
    oauth: OAuthSettings | None = None
    sender: Address | None = None
    recipients: tuple[Address, ...] = ()
    report_recipients: tuple[Address, ...] | None = None
    dashboard: str | None = Field(default=None, pattern=r"^https?://\S+$")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.host or self.recipients or self.report_recipients) and not (self.host and self.sender):
            raise ValueError("sending mail needs both host and sender")
        if self.oauth and not self.username:
            raise ValueError("oauth needs the mailbox's address as username")
        if self.username and self.security == "none":
            raise ValueError('a password is never sent in the clear: set security to "starttls" or "tls"')
        return self
