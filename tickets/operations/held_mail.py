"""Mail that no worker gets, since its ticket stays with a person or a rule parked it. The gate must still read it."""

from tickets import actors, events
from tickets.lifecycle import Status
from tickets.models import Direction, Escalation, Ticket
from tickets.operations import steps
from tickets.store import Store


def is_unread(store: Store, ticket: Ticket) -> bool:
    """Returns whether the customer wrote last, and neither the gate nor a person has judged that mail."""
    if ticket.is_sensitive or ticket.last_message_id <= ticket.cleared_through:
        return False
    if ticket.status is not Status.ESCALATED and not _was_parked_by_a_rule(store, ticket):
        return False
    gated = store.journal.latest(ticket.id, events.Gated.kind)
    if gated and gated.seq > store.messages.seq(ticket.last_message_id):
        return False
    later = [message for message in store.messages.conversation(ticket.id) if message.id > ticket.last_message_id]
    return not any(message.direction is Direction.OUT for message in later)


def _was_parked_by_a_rule(store: Store, ticket: Ticket) -> bool:
    if ticket.status is not Status.PARKED:
        return False
    return [entry.actor for entry in store.journal.entries(ticket.id) if entry.status][-1] == actors.RULES


def raise_alarm(store: Store, ticket: Ticket, alarm: Escalation) -> None:
    """Escalates the ticket as sensitive. If it was with a person, its reason stays, as that is still to settle."""
    with store.transaction():
        if store.tickets.get(ticket.id) != ticket:
            return  # That change is in the journal, so the ticket is read again.
        held = store.tickets.escalation(ticket)
        ticket = steps.escalate(store, ticket, actors.DESK, alarm)
        if held:
            detail = f"{alarm.detail} {held.detail.removeprefix(alarm.detail).strip()}"
            both = held.model_copy(update={"detail": detail, "quote": alarm.quote, "category": alarm.category})
            steps.update(store, steps.escalate(store, ticket, actors.DESK, both), severity=alarm.severity)
