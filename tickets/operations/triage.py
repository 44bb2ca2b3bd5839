"""Sorting tickets without answering them: close, note, snooze, merge, assign, tag, prioritise."""

from collections.abc import Iterable
from datetime import datetime

from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.models import Direction, Escalation, Mail, Priority, Reason, Ticket
from tickets.operations import filing, incidents, steps
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import Refused

_OPEN = (Status.NEW, Status.WORKING, Status.REVIEW, Status.ESCALATED, Status.SNOOZED)
UNSETTLED = {Reason.OUTCOME_UNKNOWN, Reason.ACTION_FAILED, Reason.DELIVERY_FAILED, Reason.FOLLOW_UP, Reason.SIDE_ANSWER}
"""A mail or an action went wrong, something is still owed, or a third party has answered: a person's to settle."""


def close(store: Store, ticket_id: int, actor: str) -> Ticket:
    with store.transaction():
        return steps.change(store, steps.unmerged(store, ticket_id), actor, events.Closed(), Move.CLOSE)


def add_note(store: Store, ticket_id: int, actor: str, text: str) -> Ticket:
    if not text.strip():
        raise Refused("The note is empty.")
    note = Mail(direction=Direction.NOTE, sender_name=actor, text=text.strip())
    with store.transaction():
        return steps.add_message(store, steps.unmerged(store, ticket_id), actor, note)[0]


def snooze(store: Store, ticket_id: int, actor: str, until: datetime) -> Ticket:
    if until <= clock.now():
        raise Refused("That time has already passed.")
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        return steps.change(store, ticket, actor, events.Snoozed(until), Move.SNOOZE, timer_at=until)


def wake(store: Store, ticket_id: int, actor: str) -> Ticket:
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        if ticket.status is not Status.SNOOZED:
            raise Refused(f"Ticket {ticket.id} is not snoozed.")
        return steps.change(store, ticket, actor, events.Woke(), steps.back_to_a_person(ticket))


def fire_timers(store: Store, now: datetime) -> None:
    """Wakes snoozed tickets, and resolves those whose customer has stayed silent."""
    if not store.tickets.timers_due(now):
        return
    with store.transaction():
        for ticket in store.tickets.timers_due(now):
            (wake if ticket.status is Status.SNOOZED else close)(store, ticket.id, actors.DESK)


def merge(store: Store, ticket_id: int, into_id: int, actor: str) -> Ticket:
    """Joins a ticket's conversation to another of the same customer, and returns the survivor."""
    with store.transaction():
        source, survivor = steps.unmerged(store, ticket_id), steps.unmerged(store, into_id)
        if source.id == survivor.id:
            raise Refused("A ticket cannot be merged into itself.")
        if not source.customer or source.customer != survivor.customer:
            raise Refused("Only one customer's tickets can be merged, or one would be sent the other's mail.")
        if Status.SENDING in (source.status, survivor.status):
            raise Refused("A reply is being sent; undo it or wait for it, then merge.")
        if {source.reason, survivor.reason} & UNSETTLED:
            raise Refused(
                "One of these tickets has a failed mail, a failed action, a follow-up or a third party's answer;"
                " settle that first, then merge."
            )
        for ticket in (source, survivor):
            _refuse_if_a_mail_is_unsent(store, ticket)
        incidents.carry_over(store, source, survivor, actor)
        survivor = _inherit_triage(store, source, survivor, actor)
        if source.last_message_id > survivor.last_message_id:
            survivor = filing.file(store, survivor, actor, source.inbox)  # A reply answers the latest message.
        merged = events.Merged(source.id, survivor.id)
        closing = None if source.status is Status.RESOLVED else Move.CLOSE
        steps.change(store, source, actor, merged, closing, merged_into=survivor.id, draft_version=None)
        latest = max(source.last_message_id, survivor.last_message_id)
        has_news = latest > survivor.last_message_id and survivor.status in _OPEN
        if source.status not in _OPEN and not has_news:
            return steps.change(store, survivor, actor, merged, last_message_id=latest)
        # The survivor gains an unanswered message: its draft is stale, and the gate has to see that message.
        cleared = min(source.cleared_through, survivor.cleared_through)
        columns = {"last_message_id": latest, "draft_version": None, "cleared_through": cleared, "guidance_id": None}
        survivor = steps.change(store, survivor, actor, merged, Move.REOPEN, **columns)
        if owner := survivor.owner or source.owner:
            taken = Escalation(reason=Reason.TAKEN_OVER, detail=f"Ticket {source.id} was merged in; {owner} has it.")
            return steps.update(store, steps.escalate(store, survivor, actor, taken), owner=owner)
        return survivor


def _refuse_if_a_mail_is_unsent(store: Store, ticket: Ticket) -> None:
    """A merge would drop that mail, and have the workers answer again what was answered."""
    if (draft := store.drafts.current(ticket)) and draft.side:
        raise Refused(f"Ticket {ticket.id} has a side mail that waits; approve or discard it, then merge.")
    if has_unsent_first_mail(store, ticket):
        raise Refused(f"The first mail of ticket {ticket.id} has not been sent, so it has no conversation to merge.")


def has_unsent_first_mail(store: Store, ticket: Ticket) -> bool:
    if store.journal.latest(ticket.id, events.Composed.kind) is None:
        return False
    return all(message.direction is Direction.NOTE for message in store.messages.conversation(ticket.id))


def _inherit_triage(store: Store, source: Ticket, survivor: Ticket, actor: str) -> Ticket:
    """Gives the survivor all tags, an assignee if it has none, the higher priority and the earlier due time."""
    if not set(source.tags) <= set(survivor.tags):
        survivor = tag(store, survivor.id, actor, [*survivor.tags, *source.tags])
    if source.assignee and not survivor.assignee:
        survivor = assign(store, survivor.id, actor, source.assignee)
    if source.priority > survivor.priority:
        survivor = prioritise(store, survivor.id, actor, source.priority)
    # The due time of a ticket that has had its answer was met, and binds nobody.
    owed = [ticket.due_at for ticket in (source, survivor) if ticket.status in _OPEN]
    return steps.update(store, survivor, due_at=min(owed, default=survivor.due_at))


def assign(store: Store, ticket_id: int, actor: str, assignee: str | None) -> Ticket:
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        return steps.change(store, ticket, actor, events.Assigned(Content.of(assignee)), assignee=assignee)


def tag(store: Store, ticket_id: int, actor: str, tags: Iterable[str]) -> Ticket:
    """Replaces the ticket's tags."""
    tidy = sorted({name.lower() for name in tags})
    with store.transaction():
        return steps.change(store, steps.unmerged(store, ticket_id), actor, events.Tagged(Content.of(tidy)), tags=tidy)


def prioritise(store: Store, ticket_id: int, actor: str, priority: Priority) -> Ticket:
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        return steps.change(store, ticket, actor, events.Prioritised(priority), priority=priority)
