"""Hands a reply to an SMTP server, and says truthfully what became of it. Everything here blocks."""

import smtplib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from tickets.mail import compose
from tickets.mail.settings import SmtpSettings
from tickets.mail.transport import access
from tickets.models import Mail
from tickets.util.errors import DeskError


class NotSent(DeskError):
    """The mail certainly did not leave."""

    def __init__(self, text: str, *, for_good: bool = False, is_the_servers: bool = True) -> None:
        super().__init__(text)
        self.for_good = for_good
        self.is_the_servers = is_the_servers
        """The fault would stop any mail, and the text holds nothing of this one."""


class MaybeSent(DeskError):
    """The connection broke after the mail was handed over, and before the server said that it had it."""


@contextmanager
def session(settings: SmtpSettings, secret: str, domain: str | None = None) -> Iterator[smtplib.SMTP]:
    """A connection, logged in unless the secret is empty."""
    security, port = settings.endpoint
    server = f"The SMTP server {settings.host}:{port}"
    try:
        context = access.tls(settings)
    except DeskError as error:
        raise NotSent(str(error)) from error
    timeout = access.TIMEOUT_SECONDS
    try:
        with closing(
            smtplib.SMTP_SSL(settings.host, port, domain, timeout=timeout, context=context)
            if security == "tls"
            else smtplib.SMTP(settings.host, port, domain, timeout=timeout)
        ) as client:
            if security == "starttls":
                client.starttls(context=context)
            client.ehlo_or_helo_if_needed()
            if secret:
                _log_in(client, settings, secret)
            yield client
            with suppress(OSError):  # The work is done; a rude goodbye changes nothing.
                client.quit()
    except smtplib.SMTPResponseException as error:
        refused = "the login" if isinstance(error, smtplib.SMTPAuthenticationError) else "us"
        words = f"{error.smtp_code} {access.said(settings, error.smtp_error, secret)}"
        raise NotSent(f"{server} refused {refused}: {words}.", for_good=error.smtp_code >= 500) from None
    except (OSError, UnicodeError) as error:
        raise NotSent(f"{server} {access.trouble(settings, error, secret)}.") from None


def _log_in(client: smtplib.SMTP, settings: SmtpSettings, secret: str) -> None:
    # Not `client.login`, which takes only ASCII, and tries a wrong password once for each mechanism.
    if settings.auth == "xoauth2":
        code, words = client.docmd("AUTH", f"XOAUTH2 {access.in_base64(access.sasl(settings, secret))}")
        if code == 334:  # A refusal's details; an empty line fetches the refusal itself.
            code, words = client.docmd("")
    elif "PLAIN" in client.esmtp_features.get("auth", "").upper().split():
        code, words = client.docmd("AUTH", f"PLAIN {access.in_base64(access.sasl(settings, secret))}")
    else:
        code, words = client.docmd("AUTH", "LOGIN")
        for answer in (settings.username, secret):
            if code == 334:
                code, words = client.docmd(access.in_base64(answer))
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, words)


def send(settings: SmtpSettings, secret: str, mail: Mail, raw: bytes) -> list[str]:
    """Returns a sentence for each Cc that was refused. If the customer's address is, nobody gets the mail."""
    sender = compose.on_the_wire(mail.sender)

    def refusal(what: str, code: int, words: bytes) -> NotSent:
        text = f"The SMTP server refused {what}: {code} {access.said(settings, words, secret)}."
        return NotSent(text, for_good=code >= 500, is_the_servers=False)

    with session(settings, secret, sender.rpartition("@")[2]) as client:
        if not raw.isascii() and not client.has_extn("smtputf8"):
            text = "An address has letters beyond ASCII, which the SMTP server does not take."
            raise NotSent(text, for_good=True, is_the_servers=False)
        code, words = client.mail(sender, [] if raw.isascii() else ["SMTPUTF8"])
        if code != 250:
            raise smtplib.SMTPResponseException(code, words)
        refused = []
        for address in (*mail.to, *mail.cc):
            code, words = client.docmd("RCPT", f"TO:<{compose.on_the_wire(address)}>")
            if code not in (250, 251):
                if address in mail.to or code == 421:
                    raise refusal(address, code, words)
                refused.append(str(refusal(f"the copy to {address}", code, words)))
        try:
            code, words = client.data(raw)
        except smtplib.SMTPDataError as error:
            code, words = error.smtp_code, str(error.smtp_error).encode()
        except OSError:
            code = -1
        if not 200 <= code < 600:
            raise MaybeSent("The connection to the SMTP server broke just as the reply was handed over.")
        if code >= 300:
            raise refusal("the reply", code, words)
    return refused
