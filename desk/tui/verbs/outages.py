"""Seeing an incident, and making one from marked tickets."""

from desk.tui.screens.dialogs import Choose
from desk.tui.text import style
from desk.tui.verbs.registry import Group, InFooter, on_desk, on_marked
from desk.tui.verbs.sorting import name_of
from desk.tui.verbs.ui import UI
from desk.views import incident as view
from tickets.models import Ticket
from tickets.operations import incidents
from tickets.util.errors import Refused
from tickets.util.text import count


def _option(summary: view.Summary) -> str:
    return f"Incident {summary.id}, {summary.state}, {count(len(summary.tickets), 'ticket')}: {summary.title}"


async def _show(ui: UI, incident_id: int) -> None:
    from desk.tui.verbs._incident_screen import IncidentScreen

    details = await ui.session.read(view.details, incident_id, ui.session.operator)
    if ticket_id := await ui.ask(IncidentScreen(ui, details)):
        ui.go_to(ticket_id)


@on_desk("O", "incident", Group.DESK, footer=InFooter(15, lambda details: details.incident is not None))
async def incident(ui: UI) -> None:
    """See an outage's reports, and answer them all at once"""
    current = await ui.session.read(view.summaries, view.CURRENT)
    if len(current) == 1:
        await _show(ui, current[0].id)
    else:
        await _choose(ui, current or await ui.session.read(view.summaries, view.LISTED))


@on_desk("", "all incidents", Group.DESK)
async def all_incidents(ui: UI) -> None:
    """List the incidents, resolved ones too"""
    await _choose(ui, await ui.session.read(view.summaries, view.LISTED))


async def _choose(ui: UI, oldest_first: list[view.Summary]) -> None:
    if not oldest_first:
        raise Refused(f"There is no incident. {ui.keys['group']} opens one from the marked tickets.")
    choices = oldest_first[::-1]
    index = await ui.ask(Choose("Incidents", [style.line(_option(each)) for each in choices]))
    if index is not None:
        await _show(ui, choices[index].id)


@on_marked("G", "to incident", Group.SORT)
async def group(ui: UI, tickets: list[Ticket]) -> None:
    """Add to an incident, or open a new one"""
    session, ticket_ids = ui.session, [ticket.id for ticket in tickets]
    current = (await session.read(view.summaries, view.CURRENT))[::-1]
    options = [*map(_option, current), "Open a new incident"]
    index = await ui.ask(Choose("Put in an incident", [style.line(option) for option in options]))
    if index is None:
        return
    if index < len(current):
        await session.write(incidents.add, current[index].id, ticket_ids, session.operator)
        ui.tickets.unmark()
        ui.tell(f"Added {name_of(tickets)} to incident {current[index].id}.")
    else:
        opened = await session.write(incidents.open_new, ticket_ids, session.operator)
        ui.tickets.unmark()
        await _show(ui, opened.id)
