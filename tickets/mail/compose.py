"""Writes a reply that lands in the customer's thread."""

from collections.abc import Sequence
from contextlib import suppress
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, quote

from tickets.mail.conversation import strangers
from tickets.mail.reading import subjects
from tickets.models import Direction, Mail, Message, Ticket
from tickets.settings import DeskSettings
from tickets.util import clock
from tickets.util.text import one_line

_MOST_REFERENCES = 20
_FOLD = "\r\n "


def reply(
    settings: DeskSettings, ticket: Ticket, conversation: list[Message], text: str, *, unattended: bool = False
) -> Mail:
    """`unattended` says that no person approved it."""
    inbox, last = settings.inbox(ticket.inbox), _answered(ticket, conversation)
    references = [reference for reference in (*last.references, last.message_id) if reference]
    return Mail(
        direction=Direction.OUT,
        sender=inbox.address,
        sender_name=inbox.name,
        to=[ticket.customer],
        # Whoever writes to us chooses the other addresses, so only a person may send copies.
        cc=[] if unattended else copied(settings, ticket, conversation),
        subject=f"Re: {subjects.without_prefixes(ticket.subject) or 'Your message'}",
        date=clock.now().replace(microsecond=0),
        text=text,
        message_id=make_msgid(domain=on_the_wire(inbox.address).rpartition("@")[2]),
        references=references[:1] + references[1:][-_MOST_REFERENCES:],
        automated=unattended,
    )


def copied(settings: DeskSettings, ticket: Ticket, conversation: list[Message]) -> list[str]:
    """Who gets the reply besides the customer: everyone on the message that it answers."""
    last = _answered(ticket, conversation)
    others = dict.fromkeys(address.lower() for address in (last.answer_to, *last.to, *last.cc) if address)
    return [address for address in others if address != ticket.customer and not settings.is_ours(address)]


def _answered(ticket: Ticket, conversation: list[Message]) -> Mail:
    unknown = strangers(ticket, conversation)
    theirs = [message for message in conversation if message.from_customer and message.id not in unknown]
    return theirs[-1] if theirs else Mail()


def on_the_wire(address: str) -> str:
    """The address with its domain in ASCII. One that has no such form is left for the server to refuse."""
    local, at, domain = one_line(address).rpartition("@")
    if not domain.isascii():
        import idna

        # Python's own codec is IDNA 2003, which turns straße into strasse: another domain.
        with suppress(UnicodeError):
            domain = idna.encode(domain, uts46=True).decode()
    return local + at + domain


def render(mail: Mail, files: Sequence[bytes] = ()) -> bytes:
    """The same mail always gives the same bytes. `files` are those of `mail.attachments`."""
    # The headers are written here because EmailMessage turns a long Message-ID into encoded words, which breaks the
    # thread, and decodes whatever looks like an encoded word in a subject, line breaks included.
    headers = {
        "From": _person(mail.sender_name, mail.sender),
        "Reply-To": _person(mail.reply_to_name, mail.reply_to),
        "To": f",{_FOLD}".join(map(on_the_wire, mail.to)),
        "Cc": f",{_FOLD}".join(map(on_the_wire, mail.cc)),
        "Subject": _encoded(one_line(mail.subject)),
        "Date": format_datetime(mail.date) if mail.date else "",
        "Message-ID": one_line(mail.message_id),
        "In-Reply-To": one_line(mail.references[-1]) if mail.references else "",
        "References": _FOLD.join(map(one_line, _references(mail))),
        "Auto-Submitted": "auto-replied" if mail.automated else "",
        "X-Auto-Response-Suppress": "All" if mail.automated else "",
    }
    body = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    body.set_content(mail.full_text or mail.text)
    for attachment, data in zip(mail.attachments, files, strict=False):
        kind = attachment.media_type
        is_plain_file = "/" in kind and not kind.startswith(("message/", "multipart/"))
        maintype, _, subtype = (kind if is_plain_file else "application/octet-stream").partition("/")
        body.add_attachment(data, maintype, subtype, filename=attachment.name)
        body.set_boundary("=_desk")  # Neither base64 nor quoted-printable can hold "=_".
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value).encode() + body.as_bytes()


def _references(mail: Mail) -> list[str]:
    """Returns the References of the mail, which for one of ours hold its own Message-ID too.

    Some servers replace the Message-ID, and the answer would then name nothing that we know. The mail that it answers
    stays last, where mail programs look for it.
    """
    if mail.direction is not Direction.OUT or not mail.message_id:
        return mail.references
    return [*mail.references[:-1], mail.message_id, *mail.references[-1:]]


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) < 900


def _encoded(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", header_name="Subject").encode(linesep="\r\n")


def _person(name: str, address: str) -> str:
    name = one_line(name)
    if not name:
        return on_the_wire(address)
    is_bare = name.replace(" ", "").isalnum()
    shown = f'"{quote(name)}"' if _is_plain(name) and not is_bare else _encoded(name)
    return f"{shown} <{on_the_wire(address)}>"
