"""An operator's edit gets the checks that the AI's draft got, as warnings."""

from agents import checks
from tickets.models import Ticket
from tickets.operations import review
from tickets.store import Store


def save_edit(
    store: Store, ticket_id: int, actor: str, text: str, *, seen_message: int | None = None, afresh: bool = False
) -> Ticket:
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        found = store.drafts.current(ticket) or store.tickets.escalation(ticket)
        warnings = checks.grounding(text, store.messages.conversation(ticket_id), found.evidence if found else [])
        return review.edit(store, ticket_id, actor, text, warnings=warnings, seen_message=seen_message, afresh=afresh)
