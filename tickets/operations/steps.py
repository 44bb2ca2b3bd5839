"""The steps that operations are made of. Each runs inside its caller's transaction, and returns the changed ticket."""

from dataclasses import replace
from typing import Any

from tickets import events, lifecycle
from tickets.events import Content, Event
from tickets.lifecycle import Move, Status
from tickets.models import ApprovalState, Draft, Escalation, Mail, Ticket
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util.errors import Refused

_NOT_ESCALATED = {"reason": None, "severity": 0, "escalation_id": None}
# A ticket that is snoozed or sending keeps its escalation, so that waking or undoing can return to it.
_KEEPS_ESCALATION = (Status.ESCALATED, Status.SNOOZED, Status.SENDING)


def record(store: Store, ticket: Ticket, actor: str, event: Event, move: Move | None = None) -> tuple[Ticket, Entry]:
    """Journals the event and makes the move."""
    if move is None:
        entry = store.journal.append(ticket.id, actor, event)
        return update(store, ticket, updated_at=entry.at), entry
    status = lifecycle.after(ticket.status, move)
    entry = store.journal.append(ticket.id, actor, event, status)
    left_behind = {"timer_at": None, "runner": None} | ({} if status in _KEEPS_ESCALATION else _NOT_ESCALATED)
    return update(store, ticket, status=status, updated_at=entry.at, **left_behind), entry


def change(store: Store, ticket: Ticket, actor: str, event: Event, move: Move | None = None, **columns: Any) -> Ticket:
    """Journals the event, makes the move and sets the columns."""
    ticket, _ = record(store, ticket, actor, event, move)
    return update(store, ticket, **columns) if columns else ticket


def update(store: Store, ticket: Ticket, **columns: Any) -> Ticket:
    store.tickets.update(ticket.id, **columns)
    return replace(ticket, **columns)


def unmerged(store: Store, ticket_id: int) -> Ticket:
    ticket = store.tickets.get(ticket_id)
    if ticket.merged_into:
        raise Refused(f"Ticket {ticket_id} was merged into ticket {ticket.merged_into}.")
    return ticket


def add_message(
    store: Store,
    ticket: Ticket,
    actor: str,
    mail: Mail,
    move: Move | None = None,
    *,
    raw: bytes | None = None,
    files: list[bytes] | None = None,
    imported: bool = False,
    identity: bytes | None = None,
) -> tuple[Ticket, int]:
    """Also returns the message's id."""
    added = events.MessageAdded(
        message_id=store.messages.next_id(),
        direction=mail.direction,
        automated=mail.automated,
        imported=imported,
        mail=Content.of(mail),
        raw=None if raw is None else Content(raw),
        files=[Content(data) for data in files or []],
        fingerprint=identity.hex() if identity else None,
    )
    ticket, entry = record(store, ticket, actor, added, move)
    store.messages.insert(entry, mail)
    return ticket, added.message_id


def add_draft(store: Store, ticket: Ticket, actor: str, draft: Draft, move: Move | None = None) -> Ticket:
    version = store.drafts.next_version(ticket.id)
    ticket, entry = record(store, ticket, actor, events.Drafted(version, Content.of(draft)), move)
    store.drafts.insert(entry)
    return update(store, ticket, draft_version=version)


def escalate(store: Store, ticket: Ticket, actor: str, escalation: Escalation) -> Ticket:
    escalated = events.Escalated(escalation.reason, Content.of(escalation))
    ticket, entry = record(store, ticket, actor, escalated, Move.ESCALATE)
    columns = {"reason": escalation.reason, "severity": escalation.severity}
    return update(store, ticket, escalation_id=entry.content_id("escalation"), **columns)


def back_to_a_person(ticket: Ticket) -> Move:
    """The move that returns a snoozed or sending ticket to the queue it came from."""
    return Move.ESCALATE if ticket.reason else Move.RESTORE


def void_approval(store: Store, ticket: Ticket, actor: str, cause: str) -> Ticket:
    """Stops a reply that has not begun to leave, if there is one."""
    approval = store.approvals.latest(ticket.id) if ticket.status is Status.SENDING else None
    if approval is None or approval.state not in (ApprovalState.PENDING, ApprovalState.HELD):
        return ticket
    store.approvals.set_state(approval.id, ApprovalState.VOID)
    return change(store, ticket, actor, events.ApprovalVoided(approval.id, cause), back_to_a_person(ticket))
