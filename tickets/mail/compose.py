"""Writes our mails: a reply, which lands in the customer's thread, and a side mail, which never does."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, quote

from tickets.mail import recipients
from tickets.mail.conversation import last_from_thread
from tickets.mail.html_form import html_form
from tickets.mail.reading import subjects
from tickets.models import Attachment, Direction, Envelope, Mail, Message, SideThread, Ticket
from tickets.settings import DeskSettings
from tickets.util import clock
from tickets.util.text import one_line

_MOST_REFERENCES = 20
_LONGEST_QUOTATION = 10_000
_FOLD = "\r\n "


def reply(
    settings: DeskSettings,
    ticket: Ticket,
    conversation: list[Message],
    text: str,
    envelope: Envelope | None = None,
    *,
    unattended: bool = False,
) -> Mail:
    """`unattended` says that no person approved it."""
    envelope = envelope or Envelope()
    last, people = last_from_thread(ticket, conversation), recipients.of(settings, ticket, conversation, envelope)
    is_first = all(message.direction is Direction.NOTE for message in conversation)
    subject = ticket.subject if is_first else f"Re: {subjects.without_prefixes(ticket.subject) or 'Your message'}"
    mail = _ours(settings, ticket, subject, text, [*last.references, last.message_id], envelope)
    if unattended:
        # Whoever writes to us chooses the other addresses and the words to quote, so only a person may send those on.
        return mail.model_copy(update={"to": [ticket.customer], "cc": [], "automated": True})
    is_quoted = settings.html_replies and last.direction is Direction.IN and last.text
    full_text = f"{text}\n\n{_quotation(last)}" if is_quoted else ""
    return mail.model_copy(update={"to": people.to, "cc": people.cc, "full_text": full_text})


def side_mail(settings: DeskSettings, ticket: Ticket, thread: SideThread, text: str, envelope: Envelope) -> Mail:
    mail = _ours(settings, ticket, thread.subject, text, thread.references, envelope)
    people = recipients.of(settings, ticket, [], envelope)
    return mail.model_copy(update={"direction": Direction.SIDE, "to": people.to, "cc": people.cc})


def _ours(
    settings: DeskSettings, ticket: Ticket, subject: str, text: str, references: list[str], envelope: Envelope
) -> Mail:
    inbox, references = settings.inbox(ticket.inbox), [reference for reference in references if reference]
    return Mail(
        direction=Direction.OUT,
        sender=inbox.address,
        sender_name=inbox.name,
        subject=subject,
        date=clock.now().replace(microsecond=0),
        text=text,
        message_id=make_msgid(domain=on_the_wire(inbox.address).rpartition("@")[2]),
        references=references[:1] + references[1:][-_MOST_REFERENCES:],
        attachments=[Attachment(name=file.name, media_type=file.media_type, size=file.size) for file in envelope.files],
        has_html=settings.html_replies,
    )


def signed(settings: DeskSettings, ticket: Ticket, text: str, operator: str) -> str:
    """Returns the text with the operator's own signature in place of the team's, or else below it."""
    own = settings.signatures.get(operator, "").strip()
    if not own or f"\n{own}\n" in f"\n{text}\n":
        return text
    teams = f"\n{settings.inbox(ticket.inbox).signed_as}"
    return f"{text.removesuffix(teams)}\n{own}" if text.endswith(teams) else f"{text}\n\n{own}"


def writer(mail: Mail) -> str:
    name = one_line(mail.reply_to_name if mail.reply_to else mail.sender_name)
    return f"{name} <{mail.answer_to}>" if name and mail.answer_to else name or mail.answer_to


def written_on(mail: Mail) -> str:
    return f"{(mail.date or clock.now()).astimezone(UTC):%a, %d %b %Y at %H:%M} UTC"


def _quotation(mail: Mail) -> str:
    words = mail.text if len(mail.text) <= _LONGEST_QUOTATION else f"{mail.text[:_LONGEST_QUOTATION]} […]"
    quoted = (f"> {line}".rstrip() for line in words.splitlines())
    return "\n".join([f"On {written_on(mail)}, {writer(mail)} wrote:", *quoted])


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
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    return head.encode() + _body(mail, files).as_bytes()


def _body(mail: Mail, files: Sequence[bytes]) -> EmailMessage:
    body = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    # The boundaries are fixed, so no part may hold one: neither base64 nor quoted-printable can hold "=_".
    body.set_content(mail.full_text or mail.text, cte="quoted-printable" if mail.has_html or files else None)
    if mail.has_html:
        history = mail.full_text.removeprefix(mail.text).strip()
        body.add_alternative(html_form(mail.text, history), subtype="html", cte="quoted-printable")
        body.set_boundary("=_forms")
    for attachment, data in zip(mail.attachments, files, strict=False):
        kind = attachment.media_type
        is_plain_file = "/" in kind and not kind.startswith(("message/", "multipart/"))
        maintype, _, subtype = (kind if is_plain_file else "application/octet-stream").partition("/")
        body.add_attachment(data, maintype, subtype, filename=attachment.name)
        body.set_boundary("=_desk")
    return body


def _references(mail: Mail) -> list[str]:
    """Returns the References of the mail, which for one of ours hold its own Message-ID too.

    Some servers replace the Message-ID, and the answer would then name nothing that we know. The mail that it answers
    stays last, where mail programs look for it.
    """
    if mail.direction not in (Direction.OUT, Direction.SIDE) or not mail.message_id:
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
