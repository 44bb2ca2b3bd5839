"""Triage: closing, snoozing, merging, assigning and labelling, for one ticket or for all that are marked."""

from collections.abc import Callable

from desk.tui.screens.dialogs import Choose, Confirm, Prompt
from desk.tui.text import panes, style
from desk.tui.verbs.registry import Group, InFooter, on_marked, on_ticket
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.lifecycle import Status
from tickets.models import Priority, Ticket
from tickets.operations import triage
from tickets.store import Store
from tickets.util import clock, when
from tickets.util.errors import Refused
from tickets.util.text import count

_MERGE_CHOICES = 30


def name_of(tickets: list[Ticket]) -> str:
    return f"#{tickets[0].id}" if len(tickets) == 1 else count(len(tickets), "ticket")


async def change_each(ui: UI, tickets: list[Ticket], operation: Callable[..., object], *arguments: object) -> None:
    """Calls `operation(store, ticket_id, operator, *arguments)` for all of the tickets or for none, and unmarks."""

    def change_all(store: Store) -> None:
        with store.transaction():
            for ticket in tickets:
                try:
                    operation(store, ticket.id, ui.session.operator, *arguments)
                except Refused as error:
                    if len(tickets) == 1:
                        raise
                    raise Refused(f"Nothing changed, because of #{ticket.id}. {error}") from error

    await ui.session.write(change_all)
    ui.tickets.unmark()


def _move_on(ui: UI, tickets: list[Ticket], news: str) -> None:
    ui.tickets.move_past({ticket.id for ticket in tickets})
    ui.tell(news)


@on_ticket("space", "mark", Group.SORT)
async def mark(ui: UI, details: TicketDetails) -> None:
    """Mark, to sort several tickets at once"""
    ui.tickets.toggle_mark(details.ticket.id)


def _can_close(details: TicketDetails) -> bool:
    return details.ticket.status not in (Status.SENDING, Status.RESOLVED)


@on_marked("x", "close", Group.SORT, footer=InFooter(60, _can_close))
async def close(ui: UI, tickets: list[Ticket]) -> None:
    """Close without a reply"""
    await change_each(ui, tickets, triage.close)
    _move_on(ui, tickets, f"Closed {name_of(tickets)}.")


@on_marked("s", "snooze", Group.SORT, footer=InFooter(10, lambda details: details.ticket.status is Status.SNOOZED))
async def snooze(ui: UI, tickets: list[Ticket]) -> None:
    """Snooze until a time or a reply, or wake it now"""
    if all(ticket.status is Status.SNOOZED for ticket in tickets):
        await change_each(ui, tickets, triage.wake)
        _move_on(ui, tickets, f"Woke {name_of(tickets)}.")
    elif typed := await ui.ask(
        Prompt(f"Snooze {name_of(tickets)} until", placeholder="2h, 3d, tomorrow, tue 9, 2027-01-04")
    ):
        until = when.later(typed, clock.now())
        await change_each(ui, tickets, triage.snooze, until)
        _move_on(ui, tickets, f"Snoozed {name_of(tickets)} until {when.local(until, clock.now())}.")


@on_marked("@", "assign", Group.SORT)
async def assign(ui: UI, tickets: list[Ticket]) -> None:
    """Assign to yourself or a colleague"""
    advice = style.text("A login, or nothing to unassign.", style.DIM)
    login = await ui.ask(Prompt(f"Assign {name_of(tickets)} to", advice, ui.session.operator))
    if login is not None:
        assignee = login.removeprefix("@") or None
        await change_each(ui, tickets, triage.assign, assignee)
        ui.tell(f"Assigned {name_of(tickets)} to {assignee or 'nobody'}.")


@on_marked("#", "tags", Group.SORT)
async def tag(ui: UI, tickets: list[Ticket]) -> None:
    """Set the tags"""
    shared = set.intersection(*(set(ticket.tags) for ticket in tickets))
    advice = "Separate them with spaces."
    if len(tickets) > 1:
        advice += " Tags that only some of these tickets have are kept."
    typed = await ui.ask(Prompt("Tags", style.text(advice, style.DIM), " ".join(sorted(shared))))
    if typed is None:
        return
    wanted = set(typed.replace(",", " ").replace("#", " ").split())

    def replace_shared(store: Store, ticket_id: int, operator: str) -> None:
        own = set(store.tickets.get(ticket_id).tags) - shared
        triage.tag(store, ticket_id, operator, own | wanted)

    await change_each(ui, tickets, replace_shared)
    ui.tell(f"Set the tags of {name_of(tickets)}.")


@on_marked("p", "priority", Group.SORT)
async def priority(ui: UI, tickets: list[Ticket]) -> None:
    """Set the priority"""
    levels = sorted(Priority, reverse=True)
    index = await ui.ask(Choose("Priority", [style.text(level.name.lower()) for level in levels]))
    if index is not None:
        await change_each(ui, tickets, triage.prioritise, levels[index])
        ui.tell(f"Gave {name_of(tickets)} {levels[index].name.lower()} priority.")


@on_marked("n", "note", Group.SORT, footer=InFooter(80))
async def note(ui: UI, tickets: list[Ticket]) -> None:
    """Add a private note, which the customer never sees"""
    if text := await ui.ask(Prompt("Private note")):
        await change_each(ui, tickets, triage.add_note, text)
        ui.tell(f"Added a note to {name_of(tickets)}.")


@on_marked("m", "merge", Group.SORT)
async def merge(ui: UI, tickets: list[Ticket]) -> None:
    """Merge into another ticket of the same customer"""
    if len({ticket.customer for ticket in tickets}) > 1:
        raise Refused("Only one customer's tickets can be merged.")
    of_customer = ui.session.store.tickets.of_customer(tickets[0].customer, _MERGE_CHOICES)
    choices = [other for other in of_customer if not other.merged_into]
    if len(tickets) == 1:
        choices = [other for other in choices if other.id != tickets[0].id]
    if not choices:
        raise Refused("This customer has no other ticket to merge into.")
    index = await ui.ask(Choose(f"Merge {name_of(tickets)} into", [panes.summary(other) for other in choices]))
    if index is None:
        return
    survivor = choices[index]
    joining = [ticket for ticket in tickets if ticket.id != survivor.id]
    warning = style.text("This cannot be undone. Replies to any of the threads will reach the survivor.", style.DIM)
    body = style.stack([style.text("into ", style.DIM) + panes.summary(survivor), warning], gap=1)

    def join(store: Store, ticket_id: int, operator: str) -> None:
        triage.merge(store, ticket_id, survivor.id, operator)

    if await ui.ask(Confirm(f"Merge {name_of(joining)}", body, "merge")):
        await change_each(ui, joining, join)
        ui.go_to(survivor.id)
        ui.tell(f"Merged {name_of(joining)} into #{survivor.id}.")
