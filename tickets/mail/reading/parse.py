"""Reads one raw mail."""

from contextlib import suppress

from tickets.mail.reading import automated, body, headers, mime, quotes, spam_marks, subjects
from tickets.mail.reading.mime import Part
from tickets.models import Arrival, Attachment, Mail
from tickets.settings import DeskSettings
from tickets.util.errors import DeskError

_LONGEST_SUBJECT = 1000
_MOST_REFERENCES = 50
_MOST_RECIPIENTS = 200
_SIGNS_OF_MAIL = ("from", "to", "subject", "date", "message-id", "content-type")


def parse(raw: bytes, desk: DeskSettings | None = None) -> Arrival:
    """Raises DeskError for what is not a mail, or is beyond a limit. `desk` says which addresses are ours."""
    if len(raw) > mime.LARGEST_MAIL:
        raise mime.TooLarge
    message, content = body.read(raw)
    if not any(name in message.fields for name in _SIGNS_OF_MAIL):
        raise DeskError("It is not a mail: it has no From, To, Subject or Date header.")
    mail = _from_its_writer(_envelope(message), message, desk)
    bounce = automated.is_bounce(message, mail.subject)
    references = mail.references
    if bounce or message.media_type == "multipart/report":
        references = _thinned(references + automated.returned_ids(message, "\n".join(content.texts)))
        content.forwarded.clear()
    is_reply = bool(references) or subjects.is_reply(mail.subject)
    is_forward = bounce or subjects.is_forward(mail.subject)
    # Part by part, so that a part below one that ends in history is not folded with it.
    new = [quotes.new_text(text, is_reply=is_reply, is_forward=is_forward, envelope=mail) for text in content.texts]
    text, full_text = ("\n\n".join(texts + content.forwarded).strip() for texts in (new, content.texts))
    read = {
        "text": text,
        "full_text": "" if text == full_text else full_text,
        "references": references,
        "automated": bounce or automated.is_automated(message, mail.subject, mail.answer_to, desk),
        "bounce": bounce,
        "spam": spam_marks.is_marked(message),
        "attachments": [attachment for attachment, _ in content.files],
    }
    return Arrival(
        mail.model_copy(update=read), raw, [data for _, data in content.files], unreadable=content.unreadable
    )


def salvage(raw: bytes, name: str = "unreadable.eml") -> Arrival:
    """What can be said of a mail that `parse` refused: its header, if that reads, and its bytes as an attachment."""
    mail = Mail()
    with suppress(DeskError):  # The header is what is wrong with it, as the caller has been told.
        mail = _envelope(mime.head(raw))
    kept = {
        "subject": mail.subject or "Unreadable mail",
        "text": f"[This mail could not be read. What arrived is attached as {name}.]",
        "attachments": [Attachment(name=name, media_type="message/rfc822", size=len(raw))],
    }
    return Arrival(mail.model_copy(update=kept), raw, [raw])


def _envelope(message: Part) -> Mail:
    senders = _people(message, "from")
    sender_name, sender = next(iter(senders or _people(message, "sender")), (_name_alone(message), ""))
    reply_to_name, reply_to = next(iter(_people(message, "reply-to")), ("", ""))
    earlier = [found for name in ("references", "in-reply-to") for found in headers.message_ids(message.get(name))]
    message_id = next(iter(headers.message_ids(message.get("message-id"))), "")
    claimed = " ".join(message.all("from"))
    has_one_sender = len(senders) == len(message.all("from")) == 1 and sender in claimed and claimed.count("<") <= 1
    return Mail(
        sender=sender,
        sender_name=sender_name[:_LONGEST_SUBJECT],
        reply_to=reply_to,
        reply_to_name=reply_to_name[:_LONGEST_SUBJECT] or (sender_name if reply_to and reply_to == sender else ""),
        to=[address for _, address in _people(message, "to")],
        cc=[address for _, address in _people(message, "cc")],
        subject=headers.text(message.get("subject"))[:_LONGEST_SUBJECT],
        date=headers.date(message.get("date")),
        message_id=message_id,
        references=_thinned([found for found in earlier if found != message_id]),
        # With two senders there is no telling which of them the server checked.
        authentication=message.all("authentication-results") if has_one_sender else [],
    )


def _from_its_writer(mail: Mail, message: Part, desk: DeskSettings | None) -> Mail:
    """A support address that is a Google Group puts itself in From when the writer's domain has a strict DMARC."""
    name, writer = next(iter(_people(message, "x-original-from")), ("", ""))
    if not (desk and writer and desk.is_ours(mail.sender)):
        return mail
    # What the receiving server verified is the group, not the writer.
    return mail.model_copy(update={"sender": writer, "sender_name": name[:_LONGEST_SUBJECT], "authentication": []})


def _people(message: Part, name: str) -> list[tuple[str, str]]:
    found = []
    for value in message.all(name):
        # Some programs encode the whole header, address and all.
        found += headers.people(value) or headers.people(headers.text(value))
    return found[:_MOST_RECIPIENTS]


def _name_alone(message: Part) -> str:
    return headers.text(message.get("from")).strip('"<> ')


def _thinned(references: list[str]) -> list[str]:
    """Each once, with the one that it answers last. Of a long thread, the first and the latest."""
    distinct = list(dict.fromkeys(reversed(references)))[::-1]
    return distinct[:1] + distinct[1:][-_MOST_REFERENCES:]
