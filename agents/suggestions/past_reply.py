"""One of the team's past replies, and what of it can be said to another customer."""

import re
from dataclasses import dataclass

from agents.language import entities
from tickets import events
from tickets.mail.conversation import open_request
from tickets.models import Direction, Message, Reason, Ticket
from tickets.store import Store, past_replies
from tickets.store.journal import ERASED

# Letters are told from their content by shape, so that this holds in any language.
_GREETING = re.compile(r"\A[^\n.?!,:]{2,40}(?:, [^\n.?!,:]{1,30})?[,!:]?[ \t]*\n+(?=\s*\S)")
_LONGEST_GREETING_WORDS = 4
_LONGEST_SIGNATURE_WORDS = 7
_MOST_SIGNATURE_LINES = 8
_CLOSING = re.compile(r"--\s*|[^\W\d][\w' ]{1,30},|(?:[^\W\d]+ ){0,2}(?:regards|thanks|wishes|cheers)[.!]?", re.I)
_PHONE = re.compile(r"\+?\d[\d ()-]{7,}\d")


@dataclass(frozen=True)
class PastReply:
    ticket: Ticket
    message: Message
    earlier: list[Message]
    """The conversation before it."""

    @property
    def question(self) -> str:
        return open_request(self.earlier)

    @property
    def source(self) -> str:
        return f"ticket:{self.ticket.id}"


@dataclass(frozen=True)
class Reusable:
    text: str
    """The reply without its greeting and signature, with a placeholder for each of its customer's details."""
    placeholders: list[str]


def read(store: Store, message_id: int) -> PastReply | None:
    """Returns the reply, unless it is erased, automatic, answers no customer, or belongs to a sensitive ticket."""
    ticket = store.tickets.survivor(past_replies.ticket_of(store, message_id))
    incident = store.incidents.of_ticket(ticket.id)
    if incident and incident.reply:
        return None  # What was true during an outage answers nobody later.
    return _at(store, ticket, store.messages.conversation(ticket.id), message_id)


def last_of(store: Store, ticket: Ticket) -> PastReply | None:
    conversation = store.messages.conversation(ticket.id)
    replies = (message for message in reversed(conversation) if message.direction is Direction.OUT)
    return next(filter(None, (_at(store, ticket, conversation, reply.id) for reply in replies)), None)


def _at(store: Store, ticket: Ticket, conversation: list[Message], message_id: int) -> PastReply | None:
    place = [message.id for message in conversation].index(message_id)
    reply, earlier = conversation[place], conversation[:place]
    recipients = {address.lower() for address in (*reply.to, *reply.cc)}
    is_to_others = bool(recipients and ticket.customer) and ticket.customer not in recipients
    if reply.automated or reply.by_copy or is_to_others or reply.text.strip() in ("", f"[{ERASED}]"):
        return None
    if not any(message.from_customer for message in earlier) or was_sensitive(store, ticket):
        return None
    return PastReply(ticket, reply, earlier)


def was_sensitive(store: Store, ticket: Ticket) -> bool:
    escalations = store.journal.entries(ticket.id, events.Escalated.kind)
    return any(entry.fields["reason"] == Reason.SENSITIVE for entry in escalations)


def body_of(letter: str) -> str:
    """Returns a letter without its greeting and its signature."""
    text = letter.strip()
    greeting = _GREETING.match(text)
    if greeting and len(greeting[0].split()) <= _LONGEST_GREETING_WORDS and not greeting[0].strip().endswith(":"):
        text = text[greeting.end() :]
    lines = text.splitlines()
    end = len(lines)
    for number in range(len(lines) - 1, max(len(lines) - _MOST_SIGNATURE_LINES, 1) - 1, -1):
        line = lines[number].strip()
        if len(line.split()) > _LONGEST_SIGNATURE_WORDS:
            break
        if _CLOSING.fullmatch(line) and not lines[number - 1].rstrip().endswith(","):
            end = number
    return "\n".join(lines[:end]).strip()


def reusable(letter: str, ticket: Ticket, conversation: list[Message], keep: str = "") -> Reusable:
    """Returns a reply to this ticket's customer without what is theirs. Whatever `keep` holds too is no secret."""
    theirs = [message for message in conversation if message.direction is Direction.IN]
    said = "\n".join([ticket.customer, *(f"{m.sender} {' '.join(m.cc)}\n{m.subject}\n{m.text}" for m in theirs)])
    text = body_of(letter)
    names = _names(ticket, theirs)
    for name in names:
        # "Hi Ana, you can…" on one line.
        text = re.sub(rf"\A(?:[^\W\d]+,? ){{0,2}}{re.escape(name)}[,!.:]\s+(\S)", lambda m: m[1].upper(), text)

    details = {number: "phone number" for number in _PHONE.findall(text) if number in said and number not in keep}
    not_theirs = {found.written for found in entities.unsupported(text, [said])}
    for found in entities.unsupported(text, [keep]):
        # An id may come from the customer's account rather than from their mail.
        if found.kind == "id" or found.written not in not_theirs:
            details.setdefault(found.written, found.kind)
    details |= dict.fromkeys(names, "name")

    placeholders = []
    for detail in sorted(details, key=len, reverse=True):
        placeholder = f"[{details[detail]}]"
        text, times = re.subn(rf"(?<!\w){re.escape(detail)}(?!\w)", placeholder, text)
        if times and placeholder not in placeholders:
            placeholders.append(placeholder)
    return Reusable(text, placeholders)


def _names(ticket: Ticket, theirs: list[Message]) -> list[str]:
    """Returns the customer's full names and their parts, longest first."""
    whole = {ticket.customer_name, *(message.sender_name for message in theirs)} - {""}
    parts = {part for name in whole for part in re.findall(r"[^\W\d_]{2,}", name)}
    spellings = whole | {part for part in parts if not part.islower()} | {part.title() for part in parts}
    return sorted(spellings, key=len, reverse=True)
