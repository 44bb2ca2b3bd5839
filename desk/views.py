"""A ticket as JSON. Scripts rely on these keys: add, but never rename or remove."""

from typing import Any

from tickets import clock
from tickets.models import Message, Ticket
from tickets.store import Store


def summary(store: Store, ticket: Ticket) -> dict[str, Any]:
    escalation = store.tickets.escalation(ticket) if ticket.status == "escalated" else None
    draft = store.drafts.current(ticket)
    return {
        "id": ticket.id,
        "subject": ticket.subject,
        "customer": ticket.customer or None,
        "status": ticket.status,
        "workers": ticket.workers,
        "confidence": ticket.confidence,
        "escalation": escalation and escalation.model_dump(include={"reason", "detail", "quote", "category"}),
        "draft": draft and draft.model_dump(include={"version", "text", "sources", "warnings"}),
        "created_at": clock.iso(ticket.created_at),
        "due_at": clock.iso(ticket.due_at),
        "priority": ticket.priority.name.lower(),
        "tags": ticket.tags,
        "assignee": ticket.assignee,
        "merged_into": ticket.merged_into,
    }


def whole(store: Store, ticket: Ticket) -> dict[str, Any]:
    return summary(store, ticket) | {"messages": [_message(m) for m in store.messages.conversation(ticket.id)]}


def _message(message: Message) -> dict[str, Any]:
    return {
        "direction": message.direction,
        "from": message.sender or None,
        "date": clock.iso(message.date),
        "automated": message.automated,
        "text": message.text,
        "full_text": message.full_text or message.text,
        "attachments": [attachment.model_dump() for attachment in message.attachments],
    }
