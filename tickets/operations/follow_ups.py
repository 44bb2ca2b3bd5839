"""A reply that defers an ask, or promises to come back, keeps its ticket due until a person clears it."""

from tickets import actors
from tickets.models import Draft, Escalation, Reason, Ticket
from tickets.operations import steps
from tickets.store import Store


def keep_due(store: Store, ticket: Ticket, sent: Draft) -> None:
    """Returns the ticket to a person if the reply left something owed. Their next reply, or closing it, clears that."""
    if not sent.follow_ups:
        return
    owed = "; ".join(follow_up.what for follow_up in sent.follow_ups)
    escalation = Escalation(
        reason=Reason.FOLLOW_UP,
        detail=f"Our reply went out, and the customer is still owed: {owed}",
        checklist=sent.checklist,
        evidence=sent.evidence,
        request_translation=sent.request_translation,
    )
    steps.escalate(store, ticket, actors.DESK, escalation)
