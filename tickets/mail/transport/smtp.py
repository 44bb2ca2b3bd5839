"""Hands a reply to an SMTP server, and says truthfully what became of it. Everything here blocks."""

import re
import smtplib
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from tickets.mail import compose
from tickets.mail.settings import SmtpSettings
from tickets.mail.transport import access
from tickets.models import Mail
from tickets.util.errors import DeskError

# Enhanced status codes (RFC 3463) with which Gmail and Microsoft 365 refuse an account, though in answer to one mail.
_ACCOUNT_STATUSES = {
    "5.4.5": "it has reached its sending limit",
    "5.1.90": "it has reached its sending limit",
    "5.7.232": "it has reached its sending limit",
    "5.7.233": "it has reached its sending limit",
    "5.2.252": "it may not send as the support address",
    "5.7.60": "it may not send as the support address",
    "5.1.8": "it is blocked from sending",
    "5.7.705": "it is blocked from sending",
    "5.7.708": "it is blocked from sending",
}
# Microsoft also reports these under the catch-all status 5.2.0.
_ACCOUNT_ERROR_NAMES = {
    "SendAsDenied": "it may not send as the support address",
    "SubmissionQuotaExceeded": "it has reached its sending limit",
}
_LOGIN_REQUIRED = 530


class NotSent(DeskError):
    """The mail certainly did not leave."""

    def __init__(self, text: str, *, for_good: bool = False, is_the_servers: bool = True) -> None:
        super().__init__(text)
        self.for_good = for_good
        self.is_the_servers = is_the_servers
        """The fault would stop any mail, and the text holds nothing of this one."""


class AccountRefused(NotSent):
    """The server refuses the account itself, and will refuse every mail until that is mended or its limit resets."""


class MaybeSent(DeskError):
    """The connection broke after the mail was handed over, and before the server said that it had it."""


class Handover:
    """Lets another thread call a mail off, up to the moment at which the server is given its text."""

    def __init__(self) -> None:
        self._decided = threading.Lock()

    def begin(self) -> bool:
        """False if the mail was called off."""
        return self._decided.acquire(blocking=False)

    def call_off(self) -> bool:
        """False if it is too late."""
        return self._decided.acquire(blocking=False)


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
        refusal = AccountRefused if error.smtp_code >= 500 else NotSent
        raise refusal(f"{server} refused {refused}: {words}.") from None
    except (OSError, UnicodeError) as error:
        raise NotSent(f"{server} {access.trouble(settings, error, secret)}.") from None


def _log_in(client: smtplib.SMTP, settings: SmtpSettings, secret: str) -> None:
    # Not `client.login`, which takes only ASCII, and tries a wrong password once for each mechanism.
    if settings.auth != "password":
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


def _account_fault(code: int, said: str) -> str | None:
    """What is wrong with the account, as a clause, if that is why a recipient or a mail was refused."""
    if code == _LOGIN_REQUIRED:
        return "it has to log in"
    if (status := re.match(r"5\.\d+\.\d+", said)) and status[0] in _ACCOUNT_STATUSES:
        return f"{_ACCOUNT_STATUSES[status[0]]} ({status[0]})"
    return next((f"{fault} ({name})" for name, fault in _ACCOUNT_ERROR_NAMES.items() if name in said), None)


def _in_ascii(mail: Mail, raw: bytes) -> tuple[Mail, bytes, list[str]]:
    """The mail without the copies that only a server with SMTPUTF8 can take, and a sentence for each of those."""
    left_out = [address for address in mail.cc if not compose.on_the_wire(address).isascii()]
    copies = [address for address in mail.cc if address not in left_out]
    header = f"Cc: {', '.join(map(compose.on_the_wire, copies))}\r\n".replace(", ", ",\r\n ") if copies else ""
    head, blank_line, body = raw.partition(b"\r\n\r\n")
    head = re.sub(rb"(?m)^Cc:.*\n(?: .*\n)*", lambda _: header.encode(), head)
    why = "has letters beyond ASCII, which the SMTP server does not take"
    if not head.isascii():
        raise NotSent(f"An address {why}.", for_good=True, is_the_servers=False)
    sentences = [f"No copy went to {address}: it {why}." for address in left_out]
    return mail.model_copy(update={"cc": copies}), head + blank_line + body, sentences


def send(settings: SmtpSettings, secret: str, mail: Mail, raw: bytes, handover: Handover) -> list[str]:
    """Returns a sentence for each Cc that got no copy. If the customer's address is refused, nobody gets the mail."""
    sender = compose.on_the_wire(mail.sender)

    def refusal(what: str, code: int, words: bytes) -> NotSent:
        said = access.said(settings, words, secret)
        if fault := _account_fault(code, said):
            # Not in the server's own words, which may name the customer: this goes into a banner.
            return AccountRefused(f"The SMTP server {settings.host} refused the account: {fault}.")
        return NotSent(f"The SMTP server refused {what}: {code} {said}.", for_good=code >= 500, is_the_servers=False)

    with session(settings, secret, sender.rpartition("@")[2]) as client:
        refused: list[str] = []
        if not raw.isascii() and not client.has_extn("smtputf8"):
            mail, raw, refused = _in_ascii(mail, raw)
        code, words = client.mail(sender, [] if raw.isascii() else ["SMTPUTF8"])
        if code != 250:
            raise smtplib.SMTPResponseException(code, words)
        for address in (*mail.to, *mail.cc):
            code, words = client.docmd("RCPT", f"TO:<{compose.on_the_wire(address)}>")
            if code not in (250, 251):
                if address in mail.to or code == 421:
                    raise refusal(address, code, words)
                refused.append(str(refusal(f"the copy to {address}", code, words)))
        if not handover.begin():
            raise NotSent("The reply was called off.")
        try:
            code, words = client.data(raw)
        except smtplib.SMTPDataError as error:
            code, words = error.smtp_code, error.smtp_error if isinstance(error.smtp_error, bytes) else b""
        except OSError:
            code = -1
        if not 200 <= code < 600:
            raise MaybeSent("The connection to the SMTP server broke just as the reply was handed over.")
        if code >= 300:
            raise refusal("the reply", code, words)
    return refused
