"""One of the team's past replies, and what of it can be said to another customer."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.suggestions import details
from agents.suggestions.letter_body import body_of, greeted
from tickets import events
from tickets.mail.conversation import open_request
from tickets.models import Direction, Message, Reason, Ticket
from tickets.store import Store, past_replies
from tickets.store.journal import ERASED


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
    if not any(message.from_customer for message in earlier):
        return None
    with_those_merged = {ticket.id, *(message.ticket_id for message in conversation)}
    if any(was_sensitive(store, ticket_id) for ticket_id in with_those_merged):
        return None
    return PastReply(ticket, reply, earlier)


def was_sensitive(store: Store, ticket_id: int) -> bool:
    escalations = store.journal.entries(ticket_id, events.Escalated.kind)
    return any(entry.fields["reason"] == Reason.SENSITIVE for entry in escalations)


def reusable(
    letter: str, ticket: Ticket, conversation: list[Message], records: Sequence[str] = (), keep: str = ""
) -> Reusable:
    """Returns a reply to this ticket's customer without what is theirs. Whatever `keep` holds too is no secret."""
    names = details.names(ticket, conversation, greeted(letter))
    text = details.without_address(body_of(letter), names)
    theirs = details.personal(text, ticket, conversation, list(records), keep) | dict.fromkeys(names, "name")
    return Reusable(*details.replaced(text, theirs))


def account_records(store: Store, ticket: Ticket) -> list[str]:
    """Returns what the workers looked up about the customer. A date or an amount from there is theirs too."""
    drafts = (store.drafts.get(ticket.id, version) for version in range(1, store.drafts.next_version(ticket.id)))
    return [each.text for draft in drafts if draft for each in draft.evidence if each.kind.is_account_data]
