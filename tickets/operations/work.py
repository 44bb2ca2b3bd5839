"""The AI's side: claim a ticket, append to its journal, and hand in a draft or an escalation."""

from tickets import actors, events
from tickets.errors import ClaimLost
from tickets.lifecycle import Move, Status
from tickets.models import Claim, Draft, Escalation, Ticket
from tickets.operations import steps
from tickets.store import Store, runners


def claim_next(store: Store, runner: str, engine: str) -> Claim | None:
    if not store.tickets.with_status(Status.NEW, 1):
        return None
    with store.transaction():
        for ticket in store.tickets.with_status(Status.NEW, 1):
            number = ticket.claim + 1
            claimed = events.Claimed(number, engine)
            steps.change(store, ticket, actors.DESK, claimed, Move.CLAIM, claim=number, runner=runner)
            return Claim(ticket.id, number)
    return None


def held(store: Store, claim: Claim) -> Ticket:
    ticket = store.tickets.get(claim.ticket_id)
    if ticket.status is not Status.WORKING or ticket.claim != claim.number:
        raise ClaimLost
    return ticket


def append(store: Store, claim: Claim, actor: str, event: events.Event) -> None:
    with store.transaction():
        ticket = held(store, claim)
        if isinstance(event, events.Planned):
            steps.change(store, ticket, actor, event, workers=event.workers, confidence=event.confidence)
        else:
            steps.change(store, ticket, actor, event)


def hand_in(store: Store, claim: Claim, actor: str, draft: Draft | None, escalation: Escalation | None) -> None:
    """Ends the claim with a draft for review, or with an escalation and any partial draft."""
    with store.transaction():
        ticket = held(store, claim)
        if draft:
            ticket = steps.add_draft(store, ticket, actor, draft, None if escalation else Move.DRAFT)
        if escalation:
            steps.escalate(store, ticket, actor, escalation)


def release_abandoned(store: Store) -> None:
    """Puts back the tickets that a process was working on when it stopped."""
    for seen in store.tickets.with_status(Status.WORKING):
        if runners.is_alive(store.locks, seen.runner):
            continue
        with store.transaction():
            ticket = store.tickets.get(seen.id)
            if ticket.status is Status.WORKING and ticket.claim == seen.claim:
                steps.change(store, ticket, actors.DESK, events.Released(), Move.RELEASE)
