"""What the readers of Help Scout and Intercom share: a conversation as turns, and those as mail."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from tickets.importers import conversations, fields
from tickets.mail.reading import quotes
from tickets.models import Arrival, Direction, Mail
from tickets.util.errors import DeskError
from tickets.util.text import one_line

_MARKUP = re.compile(r"</[a-z][a-z0-9]*>|<(?:br|img|p)\b[^<>@]*>|&(?:[a-z]{2,8}|#[0-9]+);", re.I)
_CHAT_SUBJECT = 60


@dataclass(frozen=True)
class Turn:
    direction: Direction
    name: str
    address: str
    date: datetime | None
    text: str
    to: list[str] = field(default_factory=list)
    cc: list[str] = field(default_factory=list)
    is_by_a_bot: bool = False


def plain(body: object, attachments: list[str]) -> str:
    """Returns a body as text, with a line for each attachment. Both desks give HTML without its outer tags, or text."""
    written = fields.text(body, "body")
    written = fields.message_text(f"<div>{written}</div>" if _MARKUP.search(written) else written)
    return "\n".join([written, *attachments]).strip()


def as_arrivals(ticket_id: str, subject: str, customer: str, status: str, turns: list[Turn]) -> list[Arrival]:
    """Returns one ticket's messages. `turns` are oldest first, and `customer` is an address, or empty."""
    # A turn without text is an event, such as an assignment; but a first mail may say it all in its subject.
    turns = [turn for place, turn in enumerate(turns) if turn.text or (subject and place == 0)]
    if not turns:
        raise DeskError("It holds no message.")
    opening = next((turn for turn in turns if turn.direction is Direction.IN), turns[0])
    title = subject or one_line(opening.text[:1000], _CHAT_SUBJECT)
    said: list[conversations.MailAndFiles] = []
    for turn in turns:
        is_first, is_inbound = not said, turn.direction is Direction.IN
        new = quotes.new_text(turn.text, is_reply=not is_first)
        sender = turn.address or (customer if is_inbound else "")
        is_a_machines = is_inbound and fields.is_automated(turn.name, sender, subject if is_first else "")
        mail = Mail(
            direction=turn.direction,
            sender=sender,
            sender_name=turn.name,
            # The team may have changed the customer, as it does when a colleague forwarded the mail.
            reply_to=customer if is_first and is_inbound and sender.lower() != customer.lower() else "",
            to=turn.to if is_inbound or not customer else [customer],
            cc=turn.cc,
            subject=title,
            date=turn.date,
            text=new,
            full_text="" if new == turn.text else turn.text,
            automated=turn.is_by_a_bot or is_a_machines,
        )
        said.append((mail, []))
    return conversations.as_arrivals(ticket_id, said, status)
