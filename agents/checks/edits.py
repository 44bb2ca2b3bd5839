"""An operator's edit gets the checks that the AI's draft got, as warnings."""

from agents.checks import reply
from agents.settings import AgentsConfig
from tickets.models import Ticket
from tickets.operations import review
from tickets.store import Store


def save_edit(
    store: Store,
    ticket_id: int,
    actor: str,
    text: str,
    *,
    seen_message: int | None = None,
    afresh: bool = False,
    config: AgentsConfig | None = None,
) -> Ticket:
    """Without the `config`, a link or a number in the team's own signature draws a warning."""
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        draft, conversation = store.drafts.current(ticket), store.messages.conversation(ticket_id)
        evidence = [item for found in (draft, store.tickets.escalation(ticket)) if found for item in found.evidence]
        actions = draft.actions if draft and not afresh else []
        team_words = reply.team_words(config or AgentsConfig(), store.tickets.guidance(ticket))
        warnings = reply.grounding(text, conversation, evidence, actions, team_words)
        return review.edit(store, ticket_id, actor, text, warnings=warnings, seen_message=seen_message, afresh=afresh)
