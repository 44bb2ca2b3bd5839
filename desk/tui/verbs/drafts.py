"""Comparing a draft with the one before, and clearing what a reply leaves owed."""

from desk.tui.screens.dialogs import TextDialog
from desk.tui.text import changes as marked
from desk.tui.verbs.registry import Group, InFooter, on_ticket
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.models import Reason
from tickets.operations import review, triage
from tickets.util.errors import Refused


@on_ticket("=", "changes", Group.READ, footer=InFooter(25, lambda details: bool(details.text_sent_back)))
async def changes(ui: UI, details: TicketDetails) -> None:
    """Show what changed since the draft before"""
    draft = details.draft
    before = draft and ui.session.store.drafts.get(details.ticket.id, draft.version - 1)
    if not (draft and before):
        raise Refused("There is no earlier draft to compare with.")
    title = f"From draft {before.version} to draft {draft.version}"
    await ui.ask(TextDialog(title, marked.side_by_side(before.text, draft.text)))


def _is_owed(details: TicketDetails) -> bool:
    return details.ticket.reason is Reason.FOLLOW_UP and details.draft is None


@on_ticket("F", "clear follow-up", Group.DECIDE, footer=InFooter(20, _is_owed))
async def clear_follow_up(ui: UI, details: TicketDetails) -> None:
    """Say that the customer is owed nothing more"""
    session, ticket, draft = ui.session, details.ticket, details.draft
    if draft and draft.follow_ups:
        await session.write(review.drop_follow_ups, ticket.id, session.operator, version=draft.version)
        ui.tell("Cleared. Check that the reply no longer promises it.")
    elif not _is_owed(details):
        raise Refused(f"Ticket {ticket.id} has no follow-up.")
    elif details.is_customer_last:
        raise Refused(f"The customer has written since. Reply, or close the ticket with {ui.keys['close']}.")
    else:
        await session.write(triage.close, ticket.id, session.operator)
        ui.tickets.move_past([ticket.id])
        ui.tell(f"Nothing more is owed on #{ticket.id}, so it is resolved.")
