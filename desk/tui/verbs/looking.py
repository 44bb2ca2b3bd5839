"""Looking closer at a ticket, and at the desk as a whole."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agents.engines import outage
from desk.tui import look, panes
from desk.tui.verbs import on_desk, on_ticket
from desk.tui.verbs.sorting import summary
from desk.tui.widgets.dialogs import Choose, Reader
from desk.views.ticket import Dossier
from tickets.operations import pausing
from tickets.util.errors import Refused
from tickets.util.text import count

if TYPE_CHECKING:
    from desk.tui.screens.workbench import Workbench

GROUP, DESK = "Look", "Desk"
_EARLIER_MESSAGES = 20
_OTHER_TICKETS = 50


@on_ticket("i", "evidence", GROUP, while_writing=True)
async def evidence(bench: Workbench, dossier: Dossier) -> None:
    """Read the evidence in full"""
    if not dossier.casework.evidence:
        raise Refused("The workers have no evidence for this ticket.")
    await bench.ask(Reader("Evidence", panes.evidence(dossier.casework.evidence)))


@on_ticket("h", "replay", GROUP)
async def history(bench: Workbench, dossier: Dossier) -> None:
    """Replay the ticket, step by step"""
    from desk.tui.screens.replay import ReplayScreen
    from tickets.audit.narrate import narrate
    from tickets.audit.replay import replay

    steps = await bench.session.read(lambda store: narrate(replay(store, dossier.ticket.id)))
    await bench.ask(ReplayScreen(dossier.ticket, steps))


@on_ticket("z", "quotes", GROUP, while_writing=True)
async def quotes(bench: Workbench, dossier: Dossier) -> None:
    """Show or fold the quoted history"""
    bench.view.unfolded = not bench.view.unfolded


@on_ticket("Z", "earlier", GROUP, while_writing=True)
async def earlier(bench: Workbench, dossier: Dossier) -> None:
    """Show earlier messages of a long thread"""
    bench.view.most_messages += _EARLIER_MESSAGES


@on_ticket("o", "customer", GROUP)
async def customer(bench: Workbench, dossier: Dossier) -> None:
    """The customer's other tickets and records"""
    from agents.tools.records.tables import Records

    session, ticket = bench.session, dossier.ticket
    if not ticket.customer:
        raise Refused("This ticket has no sender.")
    records = Records(session.home.path / "records")
    await session.read(lambda _: records.refresh())
    rows = [row for table in records.tables.values() for row in table.of_customer(ticket.customer)[:5]]
    known = [look.dotted(look.line(row.source, "bold"), look.line(row.text)) for row in rows]
    body = look.stack(known) or look.text("There is no record of this customer in records/.", look.DIM)
    tickets = session.store.tickets.of_customer(ticket.customer, _OTHER_TICKETS)
    if (index := await bench.ask(Choose(ticket.customer, [summary(other) for other in tickets], body))) is not None:
        bench.go_to(tickets[index].id)


@on_ticket("v", "attachments", GROUP)
async def attachment(bench: Workbench, dossier: Dossier) -> None:
    """Open an attachment"""
    from desk.tui.opening import open_attachment

    conversation = await bench.session.read(lambda store: store.messages.conversation(dossier.ticket.id))
    found = [(message, index) for message in conversation for index in range(len(message.attachments))]
    if not found:
        raise Refused("This ticket has no attachments.")
    files = [message.attachments[index] for message, index in found]
    options = [look.dotted(look.line(f.name), look.line(f"{f.media_type}, {f.size:,} bytes", look.DIM)) for f in files]
    if (choice := await bench.ask(Choose("Attachments", options))) is not None:
        bench.tell(await bench.session.read(open_attachment, *found[choice], bench.session.scratch))


@on_desk("S", "overview", DESK)
async def overview(bench: Workbench) -> None:
    """Volume, backlog, escalations, cost, open questions"""
    from desk.stats.overview import overview as figures
    from desk.tui.screens.overview import OverviewScreen

    if ticket_id := await bench.ask(OverviewScreen(await bench.session.read(figures, bench.session.config))):
        bench.go_to(ticket_id)


@on_desk("P", "pause", DESK)
async def pause(bench: Workbench) -> None:
    """Pause all that happens without a person, or resume"""
    session = bench.session
    if pausing.paused_by(session.store):
        await session.write(pausing.resume, session.operator)
        bench.tell("Resumed.")
    else:
        await session.write(pausing.pause, session.operator)


@on_desk("ctrl+r", "retry held", DESK)
async def retry(bench: Workbench) -> None:
    """Retry the tickets that a model outage held"""
    retried = await bench.session.write(outage.retry_held, bench.session.operator)
    bench.tell(f"Retrying {count(len(retried), 'ticket')}." if retried else "No ticket is held.")


@on_desk("L", "sent alone", DESK)
async def alone(bench: Workbench) -> None:
    """List what the desk sent without a person"""
    bench.search_for("is:alone")


@on_desk("", "theme", DESK, while_writing=True)
async def theme(bench: Workbench) -> None:
    """Switch between the light and the dark theme"""
    bench.app.theme = look.THEMES["light" if bench.app.current_theme.dark else "dark"].name
