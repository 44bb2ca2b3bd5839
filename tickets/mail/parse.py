"""Reads one raw mail."""

import re
from datetime import UTC, datetime
from email import message_from_bytes
from email.header import decode_header
from email.message import Message as Part
from email.utils import getaddresses, parsedate_to_datetime

from tickets.errors import DeskError
from tickets.mail import charsets, history
from tickets.models import Arrival, Attachment, Mail


def parse(raw: bytes) -> Arrival:
    message = message_from_bytes(raw)
    if not any(name in message for name in ("From", "To", "Subject", "Date")):
        raise DeskError("It is not a mail: it has no From, To, Subject or Date header.")
    leaves = [part for part in message.walk() if not part.is_multipart()]
    attached = [part for part in leaves if part.get_filename() or part.get_content_maintype() != "text"]
    full_text = _body([part for part in leaves if part not in attached])
    text = history.new_text(full_text)
    sender_name, sender = next(iter(_addresses(message, "From")), ("", ""))
    reply_to_name, reply_to = next(iter(_addresses(message, "Reply-To")), ("", ""))
    bounce = message.get_content_type() == "multipart/report"
    files = [_payload(part) for part in attached]
    mail = Mail(
        sender=sender,
        sender_name=sender_name,
        reply_to=reply_to,
        reply_to_name=reply_to_name,
        to=[address for _, address in _addresses(message, "To")],
        cc=[address for _, address in _addresses(message, "Cc")],
        subject=_decoded(message.get("Subject", "")),
        date=_date(message),
        text=text,
        full_text="" if text == full_text else full_text,
        message_id=next(iter(_ids(message, "Message-ID")), ""),
        references=list(dict.fromkeys(_ids(message, "References") + _ids(message, "In-Reply-To"))),
        authentication=[_decoded(value) for value in message.get_all("Authentication-Results", [])],
        automated=bounce or _is_automated(message),
        bounce=bounce,
        attachments=[
            Attachment(name=_decoded(part.get_filename("unnamed")), media_type=part.get_content_type(), size=len(data))
            for part, data in zip(attached, files, strict=True)
        ],
    )
    return Arrival(mail, raw, files)


def _payload(part: Part) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _body(parts: list[Part]) -> str:
    plain = [part for part in parts if part.get_content_subtype() != "html"]
    texts = [charsets.decode(_payload(part), part.get_content_charset()) for part in plain or parts]
    if not plain:
        from inscriptis import get_text

        texts = [get_text(html) for html in texts]
    return "\n\n".join(texts).replace("\r\n", "\n").strip()


def _decoded(header: str) -> str:
    pieces = decode_header(header)
    return " ".join("".join(p if isinstance(p, str) else charsets.decode(p, label) for p, label in pieces).split())


def _addresses(message: Part, name: str) -> list[tuple[str, str]]:
    pairs = getaddresses([str(value) for value in message.get_all(name, [])])
    return [(_decoded(person), address) for person, address in pairs if "@" in address]


def _ids(message: Part, name: str) -> list[str]:
    return re.findall(r"<[!-;=?-~]+>", str(message.get(name, "")))


def _date(message: Part) -> datetime | None:
    try:
        date = parsedate_to_datetime(str(message.get("Date", "")))
    except (ValueError, OverflowError):
        return None  # It gets the time of its arrival.
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _is_automated(message: Part) -> bool:
    return (
        str(message.get("Auto-Submitted", "no")).lower() != "no"
        or str(message.get("Precedence", "")).lower() in ("bulk", "junk", "list", "auto_reply")
        or any(name in message for name in ("X-Autoreply", "X-Autorespond"))
    )
