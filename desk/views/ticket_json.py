"""A ticket as JSON. Scripts rely on these keys: add, but never rename or remove."""

from typing import Any

from agents.suggestions import offers
from tickets.models import Action, ActionState, ConnectorKind, Message, StoredAction, StoredDraft, Ticket
from tickets.operations import acting, spam
from tickets.store import Store
from tickets.util import clock

_BY = {
    ConnectorKind.NONE: "For you to do, once approved",
    ConnectorKind.STRIPE: "Through Stripe, once approved",
    ConnectorKind.MCP: "Once approved",
}
_STATES = {
    ActionState.TASK: "Task {id}, for you to do",
    ActionState.STARTED: "Begun, not yet confirmed",
    ActionState.PENDING: "Accepted, not yet confirmed",
    ActionState.DONE: "Done, and never repeated",
    ActionState.FAILED: "Failed",
    ActionState.UNKNOWN: "Task {id}, find out if this happened",
}


def summary(store: Store, ticket: Ticket) -> dict[str, Any]:
    escalation = store.tickets.escalation(ticket) if ticket.status == "escalated" else None
    draft, incident = store.drafts.current(ticket), store.incidents.of_ticket(ticket.id)
    return {
        "id": ticket.id,
        "subject": ticket.subject,
        "customer": ticket.customer or None,
        "status": ticket.status,
        "inbox": ticket.inbox,
        "incident": incident and incident.id,
        "workers": ticket.workers,
        "confidence": ticket.confidence,
        "escalation": escalation and escalation.model_dump(include={"reason", "detail", "quote", "category"}),
        "draft": draft and _draft(store, ticket, draft),
        "parked": spam.why_parked(store, ticket),
        "created_at": clock.iso(ticket.created_at),
        "due_at": clock.iso(ticket.due_at),
        "priority": ticket.priority.name.lower(),
        "tags": ticket.tags,
        "assignee": ticket.assignee,
        "merged_into": ticket.merged_into,
    }


def whole(store: Store, ticket: Ticket) -> dict[str, Any]:
    return summary(store, ticket) | {
        "messages": [_message(message) for message in store.messages.conversation(ticket.id)],
        "actions": [action(begun.action, begun) for begun in store.actions.of_ticket(ticket.id)],
    }


def with_suggestions(store: Store, ticket: Ticket, shown: dict[str, Any]) -> dict[str, Any]:
    """Only for operators: a suggested reply was written to another customer, so no model or export may get it."""
    suggestions = [suggestion(each) for each in offers.of_ticket(store, ticket)]
    return shown | {"suggestions": suggestions}


def suggestion(offered: offers.Suggestion) -> dict[str, Any]:
    return {"kind": offered.kind, "source": offered.source, "title": offered.title, "text": offered.text}


def _draft(store: Store, ticket: Ticket, draft: StoredDraft) -> dict[str, Any]:
    return draft.model_dump(include={"version", "text", "sources", "warnings", "translation"}) | {
        "follow_ups": [follow_up.what for follow_up in draft.follow_ups],
        "actions": [action(*pair) for pair in acting.progress(store, ticket, draft)],
    }


def _message(message: Message) -> dict[str, Any]:
    return {
        "direction": message.direction,
        "from": message.sender or None,
        "date": clock.iso(message.date),
        "automated": message.automated or message.spam,
        "text": message.text,
        "full_text": message.full_text or message.text,
        "attachments": [attachment.model_dump() for attachment in message.attachments],
    }


def action(planned: Action, begun: StoredAction | None) -> dict[str, Any]:
    """`amount` is in minor units. `id` is what `desk task` takes, and is null until the action begins."""
    return planned.model_dump(include={"kind", "worker", "effect"}) | {
        "id": begun and begun.id,
        "state": begun.state if begun else "proposed",
        "connector": planned.connector or None,
        "amount": planned.money and planned.money.minor,
        "currency": planned.money and planned.money.currency,
    }


def action_line(planned: Action, begun: StoredAction | None) -> str:
    if begun is None:
        return f"{_BY[planned.connector]}: {planned.effect}"
    return f"{_STATES[begun.state].format(id=begun.id)}: {planned.effect}"
