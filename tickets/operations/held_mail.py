"""Mail on a ticket that stays with a person. No worker gets it, but the pane must still show that it is sensitive."""

from datetime import timedelta

from tickets import actors
from tickets.models import Escalation, Reason, Ticket
from tickets.operations import steps
from tickets.operations.triage import UNSETTLED
from tickets.store import Store
from tickets.util import clock

_HELD = [*UNSETTLED, Reason.TAKEN_OVER, Reason.UNKNOWN_SENDER]
# Nothing records that a harmless mail was read, so each start of the service reads this far back again.
_RECENT = timedelta(days=1)


def to_read(store: Store, after_message: int) -> list[Ticket]:
    """Returns the held tickets, not yet marked as sensitive, on which the customer has written since that message."""
    return store.tickets.escalated_with_new_mail(_HELD, after_message, clock.now() - _RECENT)


def raise_alarm(store: Store, ticket_id: int, alarm: Escalation) -> None:
    """Sorts the ticket with the sensitive ones and quotes the cause. Its reason stays, as that is still to settle."""
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        held = store.tickets.escalation(ticket)
        if held is None or ticket not in to_read(store, ticket.last_message_id - 1):
            return  # A person has dealt with it meanwhile.
        detail = f"{alarm.detail} {held.detail.removeprefix(alarm.detail).strip()}"
        raised = held.model_copy(update={"detail": detail, "quote": alarm.quote})
        steps.update(store, steps.escalate(store, ticket, actors.DESK, raised), severity=alarm.severity)
