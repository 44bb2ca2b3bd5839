"""Tries the mailbox and the SMTP server, and changes nothing. It blocks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from tickets.mail.settings import ImapSettings, ServerSettings, SmtpSettings
from tickets.mail.transport import access, smtp
from tickets.mail.transport.imap import Mailbox
from tickets.util.errors import DeskError


@dataclass(frozen=True)
class ServerCheck:
    name: str
    state: Literal["ok", "off", "unchecked", "failed"]
    detail: str


def check(incoming: ImapSettings, outgoing: SmtpSettings, desk_folder: Path) -> list[ServerCheck]:
    return [
        _check("IMAP", incoming, desk_folder, partial(_try_imap, incoming), "No server is set, so no mail is fetched."),
        _check(
            "SMTP",
            outgoing,
            desk_folder,
            partial(_try_smtp, outgoing),
            "No server is set, so replies are saved in outbox/.",
        ),
    ]


def _check(
    name: str, settings: ServerSettings, desk_folder: Path, attempt: Callable[[str], None], when_off: str
) -> ServerCheck:
    if not settings.host:
        return ServerCheck(name, "off", when_off)
    try:
        try:
            secret = access.secret(settings, desk_folder)
        except access.ServicesSecret as missing:
            attempt("")
            return ServerCheck(name, "unchecked", f"{settings.host} answers, but the login was not tried. {missing}")
        attempt(secret)
    except DeskError as error:
        return ServerCheck(name, "failed", str(error))
    return ServerCheck(name, "ok", f"{settings.host} " + ("takes the login." if secret else "answers."))


def _try_imap(settings: ImapSettings, secret: str) -> None:
    with closing(Mailbox(settings, secret)) as mailbox:
        if secret:
            mailbox.open()


def _try_smtp(settings: SmtpSettings, secret: str) -> None:
    with smtp.session(settings, secret) as client:
        client.noop()
