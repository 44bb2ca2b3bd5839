"""Triage: closing, snoozing, merging, assigning and labelling, for one ticket or for all that are marked."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.content import Content

from desk.tui import look
from desk.tui.verbs import on_ticket
from desk.tui.widgets.dialogs import Choose, Confirm, Prompt
from desk.views.ticket import Dossier
from tickets.lifecycle import Status
from tickets.models import Priority, Ticket
from tickets.operations import triage
from tickets.store import Store
from tickets.util import clock, when
from tickets.util.errors import Refused
from tickets.util.text import count

if TYPE_CHECKING:
    from desk.tui.screens.workbench import Workbench

GROUP = "Sort"
_MERGE_CHOICES = 30


def _targets(bench: Workbench, dossier: Dossier) -> tuple[list[int], str]:
    """The marked tickets, or else this one; and what to call them."""
    ids = sorted(bench.inbox.marked) or [dossier.ticket.id]
    return ids, f"#{ids[0]}" if len(ids) == 1 else count(len(ids), "ticket")


async def _for_each(bench: Workbench, ids: list[int], change: Callable[[Store, int], object]) -> None:
    """All of them or none."""

    def change_all(store: Store) -> None:
        with store.transaction():
            for ticket_id in ids:
                try:
                    change(store, ticket_id)
                except Refused as error:
                    raise Refused(f"Nothing changed, because of #{ticket_id}. {error}") from error

    await bench.session.write(change_all)
    bench.inbox.marked.clear()


@on_ticket("space", "mark", GROUP)
async def mark(bench: Workbench, dossier: Dossier) -> None:
    """Mark, to close, snooze or assign several at once"""
    bench.inbox.marked ^= {dossier.ticket.id}
    bench.inbox.refresh()
    bench.action_move(1)


@on_ticket("x", "close", GROUP)
async def close(bench: Workbench, dossier: Dossier) -> None:
    """Close without a reply"""
    ids, name = _targets(bench, dossier)
    await _for_each(bench, ids, lambda store, ticket_id: triage.close(store, ticket_id, bench.session.operator))
    bench.move_on(ids, f"Closed {name}.")


@on_ticket("s", "snooze", GROUP)
async def snooze(bench: Workbench, dossier: Dossier) -> None:
    """Snooze until a time or a reply, or wake it now"""
    (ids, name), operator = _targets(bench, dossier), bench.session.operator
    if ids == [dossier.ticket.id] and dossier.ticket.status is Status.SNOOZED:
        await bench.session.write(triage.wake, ids[0], operator)
        bench.move_on(ids, f"Woke {name}.")
    elif typed := await bench.ask(Prompt(f"Snooze {name} until", placeholder="2h, 3d, tomorrow, tue 9, 2027-01-04")):
        until = when.later(typed, clock.now())
        await _for_each(bench, ids, lambda store, ticket_id: triage.snooze(store, ticket_id, operator, until))
        bench.move_on(ids, f"Snoozed {name} until {when.local(until, clock.now())}.")


@on_ticket("at", "assign", GROUP)
async def assign(bench: Workbench, dossier: Dossier) -> None:
    """Assign to yourself or a colleague"""
    (ids, name), operator = _targets(bench, dossier), bench.session.operator
    login = await bench.ask(
        Prompt(f"Assign {name} to", look.text("A login, or nothing to unassign.", look.DIM), operator)
    )
    if login is not None:
        assignee = login.removeprefix("@") or None
        await _for_each(bench, ids, lambda store, ticket_id: triage.assign(store, ticket_id, operator, assignee))
        bench.tell(f"Assigned {name} to {assignee or 'nobody'}.")


@on_ticket("n", "note", GROUP)
async def note(bench: Workbench, dossier: Dossier) -> None:
    """Add a private note, which the customer never sees"""
    if text := await bench.ask(Prompt("Private note")):
        await bench.session.write(triage.add_note, dossier.ticket.id, bench.session.operator, text)


@on_ticket("number_sign", "tags", GROUP)
async def tag(bench: Workbench, dossier: Dossier) -> None:
    """Set the ticket's tags"""
    ticket = dossier.ticket
    typed = await bench.ask(Prompt("Tags", look.text("Separate them with spaces.", look.DIM), " ".join(ticket.tags)))
    if typed is not None:
        tags = typed.replace(",", " ").replace("#", " ").split()
        await bench.session.write(triage.tag, ticket.id, bench.session.operator, tags)


@on_ticket("p", "priority", GROUP)
async def prioritise(bench: Workbench, dossier: Dossier) -> None:
    """Set the priority"""
    levels = sorted(Priority, reverse=True)
    if (index := await bench.ask(Choose("Priority", [look.text(level.name.lower()) for level in levels]))) is not None:
        await bench.session.write(triage.prioritise, dossier.ticket.id, bench.session.operator, levels[index])


def summary(ticket: Ticket) -> Content:
    status = look.text(ticket.status, look.STATUS_COLOURS[ticket.status])
    return look.dotted(look.line(f"#{ticket.id} {ticket.subject or '(no subject)'}", limit=60), status)


@on_ticket("m", "merge", GROUP)
async def merge(bench: Workbench, dossier: Dossier) -> None:
    """Merge into another ticket of the same customer"""
    session, ticket = bench.session, dossier.ticket
    of_customer = session.store.tickets.of_customer(ticket.customer, _MERGE_CHOICES)
    others = [other for other in of_customer if other.id != ticket.id and not other.merged_into]
    if not others:
        raise Refused("This customer has no other ticket to merge into.")
    index = await bench.ask(Choose(f"Merge #{ticket.id} into", [summary(other) for other in others]))
    if index is None:
        return
    survivor = others[index]
    warning = look.text("This cannot be undone. Replies to either thread will reach the survivor.", look.DIM)
    body = look.stack([summary(ticket), look.text("joins", look.DIM), summary(survivor), look.BLANK, warning])
    if await bench.ask(Confirm("Merge", body, "merge")):
        await session.write(triage.merge, ticket.id, survivor.id, session.operator)
        bench.go_to(survivor.id)
        bench.tell(f"Merged #{ticket.id} into #{survivor.id}.")
