"""A ticket as JSON. Scripts rely on these keys: add, but never rename or remove."""

from typing import Any

from agents.suggestions import offers
from tickets.models import Action, ActionState, ConnectorKind, Message, StoredAction, StoredDraft, Ticket
from tickets.operations import acting, envelopes, spam
from tickets.settings import DeskSettings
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
        "draft": _draft(store, ticket, draft) if draft and not draft.side else None,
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


def for_operators(store: Store, settings: DeskSettings, ticket: Ticket, *, is_whole: bool = False) -> dict[str, Any]:
    """Adds what no model may get: side conversations, and suggestions, which were written to other customers."""
    shown = whole(store, ticket) if is_whole else summary(store, ticket)
    if is_whole:
        shown["messages"] = [_message(message) for message in store.messages.conversation(ticket.id, with_side=True)]
    if draft := store.drafts.current(ticket):
        people = envelopes.recipients_of(store, settings, ticket, draft)
        shown["draft"] = _draft(store, ticket, draft) | {"to": people.to, "cc": people.cc, "side": bool(draft.side)}
    return shown | {"suggestions": [suggestion(each) for each in offers.of_ticket(store, ticket)]}


def suggestion(offered: offers.Suggestion) -> dict[str, Any]:
    return {"kind": offered.kind, "source": offered.source, "title": offered.title, "text": offered.text}


def _draft(store: Store, ticket: Ticket, draft: StoredDraft) -> dict[str, Any]:
    return draft.model_dump(include={"version", "text", "sources", "warnings", "translation"}) | {
        "attachments": [file.model_dump(exclude={"content_id"}) for file in draft.envelope.files],
        "follow_ups": [follow_up.what for follow_up in draft.follow_ups],
        "actions": [action(*pair) for pair in acting.progress(store, ticket, draft)],
    }


def _message(message: Message) -> dict[str, Any]:
    return {
        "direction": message.direction,
        "from": message.sender or None,
        "to": message.to,
        "cc": message.cc,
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
