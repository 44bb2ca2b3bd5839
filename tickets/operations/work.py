"""The AI's side: claim a ticket, append to its journal, and hand in a draft or an escalation."""

from itertools import takewhile

from tickets import actors, events, money
from tickets.lifecycle import Move, Status
from tickets.models import About, Claim, Draft, Envelope, Escalation, Reason, Ticket
from tickets.operations import pausing, review, steps
from tickets.store import Store, runners
from tickets.util.errors import ClaimLost

_MOST_RELEASES = 5


def claim_next(store: Store, runner: str, engine: str) -> Claim | None:
    if not store.tickets.with_status(Status.NEW, 1):
        return None
    with store.transaction():
        for ticket in store.tickets.with_status(Status.NEW, 1):
            return claim_if_unchanged(store, ticket, runner, engine)
    return None


def claim_if_unchanged(store: Store, ticket: Ticket, runner: str, engine: str) -> Claim | None:
    """Claims a new ticket, unless it has changed since it was read."""
    with store.transaction():
        if store.tickets.get(ticket.id) != ticket:
            return None
        number = ticket.claim + 1
        claimed = events.Claimed(number, engine)
        steps.change(store, ticket, actors.DESK, claimed, Move.CLAIM, claim=number, runner=runner)
        return Claim(ticket.id, number)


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
            if (envelope := store.drafts.unsent_envelope(ticket.id)) != Envelope():
                kept = "It keeps the recipients and files that a person set on an earlier draft."
                draft = draft.model_copy(update={"envelope": envelope}).warned(About.ROUTING, kept)
            ticket = steps.add_draft(store, ticket, actor, draft, None if escalation else Move.DRAFT)
        if escalation:
            steps.escalate(store, ticket, actor, escalation)


def send_alone(store: Store, claim: Claim, actor: str, draft: Draft) -> None:
    """Ends the claim with a draft that the AI approves itself, unless the desk is paused."""
    with store.transaction():
        if person := pausing.paused_by(store):
            paused = draft.warned(About.ROUTING, f"Not sent alone: {person} had paused the desk.")
            hand_in(store, claim, actor, paused, None)
            return
        hand_in(store, claim, actor, draft, None)
        if store.drafts.unsent_envelope(claim.ticket_id) != Envelope():
            return  # Only a person sends files, or writes to anyone but the customer.
        version, due = store.tickets.get(claim.ticket_id).draft_version, money.total(a.money for a in draft.actions)
        review.approve(store, claim.ticket_id, actor, version=version, amount=due.number if due else None)


def release_abandoned(store: Store) -> None:
    """Puts back the tickets that a process was working on when it stopped."""
    for seen in store.tickets.with_status(Status.WORKING):
        if runners.is_alive(store.locks, seen.runner):
            continue
        with store.transaction():
            ticket = store.tickets.get(seen.id)
            if ticket.status is Status.WORKING and ticket.claim == seen.claim:
                _release(store, ticket)


def _release(store: Store, ticket: Ticket) -> None:
    """A ticket that brings the process down would otherwise be first in line for ever."""
    moves = (entry.kind for entry in reversed(store.journal.entries(ticket.id)) if entry.status)
    in_a_row = list(takewhile({events.Claimed.kind, events.Released.kind}.__contains__, moves))
    if in_a_row.count(events.Claimed.kind) < _MOST_RELEASES:
        steps.change(store, ticket, actors.DESK, events.Released(), Move.RELEASE)
    else:
        detail = f"The service stopped {_MOST_RELEASES} times in a row while it was working on this ticket."
        steps.escalate(store, ticket, actors.DESK, Escalation(reason=Reason.WORKER_FAILED, detail=detail))
