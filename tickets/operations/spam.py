"""Parks spam, blocks its sender, and brings back what was not spam after all."""

from tickets import events
from tickets.events import SpamCause
from tickets.lifecycle import Move, Status
from tickets.models import Claim, Escalation, Reason, Ticket
from tickets.operations import steps, work
from tickets.store import Store
from tickets.util.errors import Refused

_WHY = {
    SpamCause.PITCH: "It reads as a sales pitch.",
    SpamCause.SERVER: "The mail server marked it as spam.",
    SpamCause.BLOCKED: "Its sender is blocked.",
    SpamCause.PERSON: "{actor} marked it as spam.",
}


def park(store: Store, claim: Claim, actor: str, cause: SpamCause) -> None:
    """Ends the AI's claim by parking the ticket."""
    with store.transaction():
        steps.change(store, work.held(store, claim), actor, events.MarkedSpam(cause, blocks_sender=False), Move.PARK)


def mark(store: Store, ticket_id: int, actor: str, *, block: bool = False) -> Ticket:
    """Parks the ticket. With `block`, later mail from its sender is parked too."""
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        if block and not ticket.customer:
            raise Refused(f"Ticket {ticket.id} has no sender to block.")
        marked = events.MarkedSpam(SpamCause.PERSON, blocks_sender=block)
        return steps.change(store, ticket, actor, marked, Move.PARK, draft_version=None)


def bring_back(store: Store, ticket_id: int, actor: str) -> Ticket:
    """Gives a parked ticket to the workers, and stops its sender's mail from being parked. The gate still reads it."""
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        if ticket.status is not Status.PARKED:
            raise Refused(f"Ticket {ticket.id} is not parked; its status is {ticket.status}.")
        ticket = steps.change(store, ticket, actor, events.NotSpam(), Move.REWORK)
        if ticket.owner:
            taken = Escalation(reason=Reason.TAKEN_OVER, detail=f"It is not spam, and {ticket.owner} has it.")
            return steps.escalate(store, ticket, actor, taken)
        if not ticket.last_message_id:
            detail = "It is not spam, but it holds only automated mail, which the workers never answer."
            return steps.escalate(store, ticket, actor, Escalation(reason=Reason.NO_ANSWER, detail=detail))
        return ticket


def why_parked(store: Store, ticket: Ticket) -> str | None:
    """Returns the reason as a sentence, or None if the ticket is not parked."""
    if ticket.status is not Status.PARKED:
        return None
    marked = store.journal.latest(ticket.id, events.MarkedSpam.kind)
    if marked is None:
        return "Automated mail is never answered."
    why = _WHY[SpamCause(marked.fields["cause"])].format(actor=marked.actor)
    return f"{why} Its sender was blocked." if marked.fields["blocks_sender"] else why
