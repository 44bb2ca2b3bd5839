"""Spam: parking it, blocking its sender, and bringing a ticket back."""

from functools import partial

from desk.tui.screens.dialogs import Choose
from desk.tui.text import style
from desk.tui.verbs.registry import Group, InFooter, on_marked
from desk.tui.verbs.sorting import change_each, name_of
from desk.tui.verbs.ui import UI
from tickets.lifecycle import Status
from tickets.models import Reason, Ticket
from tickets.operations import spam
from tickets.util.text import count


@on_marked("$", "spam", Group.SORT, footer=InFooter(45, lambda details: details.ticket.reason is Reason.NOVEL))
async def mark_spam(ui: UI, tickets: list[Ticket]) -> None:
    """Park as spam, and perhaps block the sender"""
    senders = sorted({ticket.customer for ticket in tickets})
    options = [style.text("Park it")]
    if all(senders):
        blocked = senders[0] if len(senders) == 1 else count(len(senders), "sender")
        options.append(style.line(f"Park it, and block {blocked}"))
    stopped = [ticket for ticket in tickets if ticket.is_sensitive]
    caution = style.text(f"The gate stopped {name_of(stopped)} as sensitive.", style.BAD) if stopped else None
    choice = await ui.ask(Choose(f"Spam: {name_of(tickets)}", options, caution))
    if choice is not None:
        await change_each(ui, tickets, partial(spam.mark, block=choice == 1))
        ui.tickets.move_past({ticket.id for ticket in tickets})
        ui.tell(f"Parked {name_of(tickets)}. {ui.keys['not_spam']} in the Parked queue brings it back.")


@on_marked("U", "not spam", Group.SORT, footer=InFooter(10, lambda details: details.ticket.status is Status.PARKED))
async def not_spam(ui: UI, tickets: list[Ticket]) -> None:
    """Not spam: bring it back, and unblock the sender"""
    await change_each(ui, tickets, spam.bring_back)
    ui.tickets.move_past({ticket.id for ticket in tickets})
    ui.tell(f"Brought {name_of(tickets)} back.")
