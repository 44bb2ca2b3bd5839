"""A person's revision, for an engine that can rewrite: the work goes on from the draft, and is not begun again."""

from agents.case.case import Case
from agents.case.work_state import WorkState
from tickets.models import About
from tickets.store import Store


def resume(store: Store, case: Case, state: WorkState) -> bool:
    """Takes up the draft that was sent back, with its asks, evidence and actions. False if there is none to take up."""
    # A later draft may have been sent since, and its actions done.
    is_latest = case.guidance.revises == store.drafts.next_version(case.ticket.id) - 1
    draft = store.drafts.get(case.ticket.id, case.guidance.revises) if is_latest else None
    if draft is None or not draft.checklist or any(item.worker not in case.workers for item in draft.checklist):
        return False
    case.tools.keep([evidence for evidence in draft.evidence if evidence.id not in case.tools.seen])
    state.resume(draft, case.ticket.confidence or 0)
    for warning in draft.typed_warnings:
        # The new text is checked afresh. The routing and the actions are those of the old draft.
        if warning.about in (About.ROUTING, About.ACTION):
            case.warnings.add(warning.about, warning.sentence)
    return True
