"""The suggestions of a ticket, as they are shown. Reading them loads no model."""

from dataclasses import dataclass
from typing import Literal

from agents.suggestions import past_reply
from agents.suggestions.past_reply import PastReply
from tickets.lifecycle import Status
from tickets.mail.conversation import own_words
from tickets.models import Evidence, EvidenceKind, Reason, Ticket
from tickets.store import Store, suggestions

OF_EACH_KIND = 3


@dataclass(frozen=True)
class Suggestion:
    source: str
    """An article's path under knowledge/, or `ticket:ID`."""
    title: str
    text: str
    passage: Evidence | None = None
    """None for a past reply."""
    placeholders: tuple[str, ...] = ()
    """What stands in a past reply for the other customer's details."""

    @property
    def kind(self) -> Literal["article", "reply"]:
        return "article" if self.passage else "reply"

    @property
    def is_internal(self) -> bool:
        return self.passage is not None and self.passage.kind is EvidenceKind.INTERNAL


def of_passage(passage: Evidence) -> Suggestion:
    return Suggestion(passage.source, passage.title, passage.text, passage)


def of_reply(store: Store, ticket: Ticket | None, reply: PastReply) -> Suggestion:
    """Returns the past reply as it could be said on this ticket."""
    said_here = "\n".join(own_words(store.messages.conversation(ticket.id)).values()) if ticket else ""
    records = past_reply.account_records(store, reply.ticket)
    reusable = past_reply.reusable(reply.message.text, reply.ticket, reply.earlier, records, keep=said_here)
    title = reply.ticket.subject or "(no subject)"
    return Suggestion(reply.source, title, reusable.text, placeholders=tuple(reusable.placeholders))


def of_ticket(store: Store, ticket: Ticket) -> list[Suggestion]:
    """Returns the articles and then the past replies, each best first. A sensitive ticket has none."""
    if ticket.status not in (Status.REVIEW, Status.ESCALATED) or _is_sensitive(store, ticket):
        return []
    offered = suggestions.get(store, ticket)
    replies = filter(None, (past_reply.read(store, message_id) for message_id in offered.replies))
    return [*map(of_passage, offered.articles), *(of_reply(store, ticket, reply) for reply in replies)]


def _is_sensitive(store: Store, ticket: Ticket) -> bool:
    if ticket.reason is Reason.TAKEN_OVER and not ticket.is_sensitive:
        return ticket.cleared_through < ticket.last_message_id and past_reply.was_sensitive(store, ticket.id)
    return ticket.is_sensitive
