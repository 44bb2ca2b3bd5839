"""The start of an article for a group of unanswered questions, from what the team replied to them."""

from dataclasses import dataclass

from agents.language.words import overlap
from agents.suggestions import past_reply, saving
from agents.suggestions.past_reply import Reusable
from tickets.models import Ticket
from tickets.store import Store
from tickets.util.text import one_line

_TICKETS_READ = 200
_MOST_REPLIES = 3
# A reply adds nothing when this share of its word pairs is in those already taken.
_REPETITION = 0.6


@dataclass(frozen=True)
class ArticleStart:
    title: str
    body: Reusable
    """Empty if the team has answered none of the tickets."""
    tickets: list[Ticket]


def article_start(store: Store, question: str, ticket_ids: list[int]) -> ArticleStart:
    """Returns the latest few different replies, each without its customer's details. `ticket_ids` are newest first."""
    tickets = [store.tickets.get(ticket_id) for ticket_id in ticket_ids[:_TICKETS_READ]]
    title, texts, placeholders = question, list[str](), list[str]()
    for ticket in tickets:
        conversation = store.messages.conversation(ticket.id)
        if any(question[:40] in one_line(f"{message.subject} {message.text}") for message in conversation):
            title = past_reply.reusable(title, ticket, conversation).text or title
        if len(texts) < _MOST_REPLIES and past_reply.last_of(store, ticket):
            reply = saving.proposed_text(store, ticket)
            if overlap(reply.text, " ".join(texts)) < _REPETITION:
                texts.append(reply.text)
                placeholders += reply.placeholders
    return ArticleStart(title, Reusable("\n\n".join(texts), list(dict.fromkeys(placeholders))), tickets)
