"""Handing mail to an SMTP server."""

import os
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate
from hashlib import sha256

from sk_dss.config.reporting import MailSettings, OAuthSettings

PASSWORD_VARIABLE = "SK_DSS_SMTP_PASSWORD"
CLIENT_SECRET_VARIABLE = "SK_DSS_SMTP_CLIENT_SECRET"
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TIMEOUT_S = 20
_ACCEPTANCE_TIMEOUT_S = 600  # a server may scan a message before it answers, and giving up would send it twice


class RefusedError(smtplib.SMTPResponseException):
    """The server turned down one message, and may take others."""


class UnansweredError(smtplib.SMTPException):
    """The server did not say whether it took a message."""


class LoginError(smtplib.SMTPException):
    """There is no password or token with which to sign in."""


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
        server.ehlo_or_helo_if_needed()
        if settings.oauth:
            answer = f"user={settings.username}\x01auth=Bearer {_access_token(settings.oauth)}\x01\x01"
            # A challenge tells of a failure, and wants an empty answer.
            server.auth("XOAUTH2", lambda challenge=None: answer if challenge is None else "")
        elif settings.username:
            server.login(settings.username, _secret(PASSWORD_VARIABLE))
        yield server
        with suppress(OSError):
            server.quit()


def send(server: smtplib.SMTP, message: EmailMessage, sender: str, recipient: str, key: str) -> None:
    """Send a message to one reader. Its id comes from the key, so that a mail program can drop a second copy.

    Raises
    ------
    RefusedError
        The server refused the reader or the message.
    UnansweredError
        The connection was lost once the message was on its way.
    """
    identity = sha256(f"{key} {recipient} {message['Subject']}".encode()).hexdigest()[:32]
    headers = {"From": sender, "To": recipient, "Date": formatdate(), "Auto-Submitted": "auto-generated"}
    for name, value in (headers | {"Message-ID": f"<{identity}@{sender.partition('@')[2]}>"}).items():
        del message[name]
        message[name] = value
    if not _is_accepted(answer := server.mail(sender)):
        raise smtplib.SMTPSenderRefused(*answer, sender)
    if _is_accepted(answer := server.rcpt(recipient)):
        answer = _hand_over(server, message)
    if not _is_accepted(answer):
        server.rset()
        raise RefusedError(*answer)


def _is_accepted(answer: tuple[int, bytes]) -> bool:
    return answer[0] // 100 == 2


def _hand_over(server: smtplib.SMTP, message: EmailMessage) -> tuple[int, bytes]:
    connection = server.sock
    assert connection is not None
    connection.settimeout(_ACCEPTANCE_TIMEOUT_S)
    try:
        answer = server.data(message.as_bytes())
    except smtplib.SMTPDataError as error:
        answer = error.smtp_code, b"no message is wanted"
    except smtplib.SMTPServerDisconnected as error:
        raise UnansweredError(f"the server did not say whether it took a message: {error}") from None
    connection.settimeout(_TIMEOUT_S)
    return answer


def _secret(variable: str) -> str:
    if not (secret := os.environ.get(variable, "")) or not secret.isascii():
        raise LoginError(f"{variable} must be set, in ASCII")
    return secret


def _access_token(oauth: OAuthSettings) -> str:
    """A token by OAuth 2.0's grant of client credentials. No error quotes the answer, which may hold a secret."""
    import httpx

    form = {"grant_type": "client_credentials", "client_id": oauth.client_id, "scope": oauth.scope}
    form["client_secret"] = _secret(CLIENT_SECRET_VARIABLE)
    try:
        response = httpx.post(oauth.token_url, data=form, timeout=_TIMEOUT_S, verify=ssl.create_default_context())
    except (httpx.HTTPError, httpx.InvalidURL, ImportError) as error:  # the last, for a SOCKS proxy
        raise ConnectionError(f"token_url could not be reached: {type(error).__name__}") from None
    if response.is_server_error:
        raise ConnectionError(f"token_url answered {response.status_code}")
    with suppress(ValueError, KeyError, TypeError):
        return str(response.json()["access_token"])
    raise LoginError(
        f"token_url answered {response.status_code} and gave no token; check it, client_id, and whether the secret in "
        f"{CLIENT_SECRET_VARIABLE} has expired"
    )
