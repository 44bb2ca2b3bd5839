"""Reading more of a ticket: its evidence, its history and its customer."""

from desk.tui.screens.dialogs import Choose, TextDialog
from desk.tui.text import panes, style
from desk.tui.verbs.registry import Group, InFooter, on_ticket
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.util.errors import Refused

_EARLIER_MESSAGES = 20
_OTHER_TICKETS = 50


@on_ticket("i", "evidence", Group.READ, while_writing=True)
async def evidence(ui: UI, details: TicketDetails) -> None:
    """Read the evidence in full"""
    if not details.casework.evidence:
        raise Refused("The workers have no evidence for this ticket.")
    await ui.ask(TextDialog("Evidence", panes.evidence(details.casework.evidence)))


@on_ticket("h", "replay", Group.READ, footer=InFooter(70))
async def replay(ui: UI, details: TicketDetails) -> None:
    """Replay the ticket, step by step"""
    from desk.tui.screens.replay import ReplayScreen
    from tickets.audit.narrate import narrate
    from tickets.audit.replay import replay as entries_of

    steps = await ui.session.read(lambda store: narrate(entries_of(store, details.ticket.id)))
    await ui.ask(ReplayScreen(details.ticket, steps))


@on_ticket("z", "quotes", Group.READ, while_writing=True)
async def quotes(ui: UI, details: TicketDetails) -> None:
    """Show or fold the quoted history"""
    ui.view.unfolded = not ui.view.unfolded


@on_ticket("Z", "earlier", Group.READ, while_writing=True)
async def earlier(ui: UI, details: TicketDetails) -> None:
    """Show earlier messages of a long thread"""
    ui.view.most_messages += _EARLIER_MESSAGES


@on_ticket("o", "customer", Group.READ)
async def customer(ui: UI, details: TicketDetails) -> None:
    """The customer's other tickets and records"""
    from agents.tools.records.tables import records_in

    session, ticket = ui.session, details.ticket
    if not ticket.customer:
        raise Refused("This ticket has no sender.")
    records = records_in(session.home.path / "records")
    await session.read(lambda _: records.refresh())
    rows = [row for table in records.tables.values() for row in table.of_customer(ticket.customer)[:5]]
    known = [style.dotted(style.line(row.source, "bold"), style.line(row.text)) for row in rows]
    known += [style.text(str(fault), style.DIM) for fault in records.faults]
    body = style.stack(known) or style.text("There is no record of this customer in records/.", style.DIM)
    tickets = session.store.tickets.of_customer(ticket.customer, _OTHER_TICKETS)
    if (index := await ui.ask(Choose("Customer", [panes.summary(other) for other in tickets], body))) is not None:
        ui.go_to(tickets[index].id)
