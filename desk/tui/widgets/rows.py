"""Turns tickets into the inbox's rows, so that none moves under the cursor."""

from textual.content import Content

from desk.tui.text import style
from desk.tui.widgets.inbox import Row
from tickets.lifecycle import Status
from tickets.models import Reason, Ticket
from tickets.store import Store


def settle(
    store: Store, old: list[Row], cursor: int, fresh: list[Ticket], marked: set[int], show_status: bool
) -> list[Row]:
    """Returns the new rows. Those down to the cursor keep their places, and the rest are sorted afresh.

    A row that has left the queue stays if it is one of those, or is marked: no key acts on a ticket that is not listed.
    """
    known = {row.ticket.id: row for row in old}
    listed = {ticket.id: ticket for ticket in fresh}
    rows = []
    for ticket_id in dict.fromkeys([*list(known)[: cursor + 1], *listed, *sorted(marked)]):
        has_left = ticket_id not in listed
        ticket = store.tickets.get(ticket_id) if has_left else listed[ticket_id]
        row = known.get(ticket_id)
        if row is None or (row.ticket, row.has_left) != (ticket, has_left):
            row = Row(ticket, _label(store, ticket, show_status, has_left), has_left)
        rows.append(row)
    return rows


def _label(store: Store, ticket: Ticket, show_status: bool, has_left: bool) -> Content:
    colour = style.STATUS_COLOURS[ticket.status]
    if has_left or show_status:
        return style.text(f"{'→ ' if has_left else ''}{ticket.status}", colour)
    if ticket.status is Status.ESCALATED and ticket.reason:
        words = style.REASONS[ticket.reason]
        if ticket.reason is Reason.SENSITIVE and (escalation := store.tickets.escalation(ticket)):
            words = escalation.category.replace("_", "-") or words
        return style.line(words, f"bold {style.BAD}" if ticket.is_sensitive else style.CAREFUL)
    workers = "+".join(ticket.workers) if len(ticket.workers) < 3 else f"{len(ticket.workers)} workers"
    label = style.line(workers or ticket.status, colour)
    draft = store.drafts.current(ticket) if ticket.status is Status.REVIEW else None
    return style.text("flagged ", style.CAREFUL) + label if draft and draft.warnings else label
