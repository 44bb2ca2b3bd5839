"""Turns tickets into the inbox's rows, so that none moves under the cursor."""

from textual.content import Content

from desk.tui import look
from desk.tui.widgets.inbox import Row
from tickets.lifecycle import Status
from tickets.models import Reason, Ticket
from tickets.store import Store


def settle(store: Store, old: list[Row], cursor: int, fresh: list[Ticket], show_status: bool) -> list[Row]:
    """The rows down to the cursor keep their places, even those that left the queue. The rest are sorted afresh."""
    known = {row.ticket.id: row for row in old}
    listed = {ticket.id: ticket for ticket in fresh}
    rows = []
    for ticket_id in dict.fromkeys([*list(known)[: cursor + 1], *listed]):
        has_left = ticket_id not in listed
        ticket, row = store.tickets.get(ticket_id) if has_left else listed[ticket_id], known.get(ticket_id)
        if row is None or (row.ticket, row.has_left) != (ticket, has_left):
            row = Row(ticket, _label(store, ticket, show_status, has_left), has_left)
        rows.append(row)
    return rows


def _label(store: Store, ticket: Ticket, show_status: bool, has_left: bool) -> Content:
    colour = look.STATUS_COLOURS[ticket.status]
    if has_left or show_status:
        return look.text(f"{'→ ' if has_left else ''}{ticket.status}", colour)
    if ticket.status is Status.ESCALATED and ticket.reason:
        words = look.REASONS[ticket.reason]
        if ticket.reason is Reason.SENSITIVE and (escalation := store.tickets.escalation(ticket)):
            words = escalation.category.replace("_", "-") or words
        return look.line(words, f"bold {look.BAD}" if ticket.severity >= 2 else look.CAREFUL)
    workers = "+".join(ticket.workers) if len(ticket.workers) < 3 else f"{len(ticket.workers)} workers"
    label = look.line(workers or ticket.status, colour)
    draft = store.drafts.current(ticket) if ticket.status is Status.REVIEW else None
    return look.text("flagged ", look.CAREFUL) + label if draft and draft.warnings else label
