"""The brake. While the desk is paused, nothing is sent or done that a person has not approved."""

from collections.abc import Callable

from tickets import actors, events
from tickets.models import ApprovalState, Ticket
from tickets.operations import steps
from tickets.store import Store

_KEY = "paused_by"


def paused_by(store: Store) -> str | None:
    return store.meta.get(_KEY)


def pause(store: Store, actor: str) -> int:
    """Returns how many replies it stopped on their way out."""
    with store.transaction():
        if not paused_by(store):
            store.meta.set(_KEY, actor)
            store.journal.append(None, actor, events.Paused())
            store.notices.post("paused", f"Paused by {actor}: nothing is sent or done without a person's approval.")
        return recall(store, actor, lambda _: True)


def recall(store: Store, actor: str, is_wanted_back: Callable[[Ticket], bool]) -> int:
    """Puts replies that no person approved, and that have not left, back in review. Returns how many."""
    with store.transaction():
        waiting = store.approvals.in_state(ApprovalState.PENDING) + store.approvals.in_state(ApprovalState.HELD)
        alone = [store.tickets.get(each.ticket_id) for each in waiting if not actors.is_person(each.approver)]
        recalled = list(filter(is_wanted_back, alone))
        for ticket in recalled:
            steps.void_approval(store, ticket, actor, "paused")
        return len(recalled)


def resume(store: Store, actor: str) -> None:
    """Drafts made during the pause stay with a person."""
    with store.transaction():
        if paused_by(store):
            store.meta.delete(_KEY)
            store.journal.append(None, actor, events.Resumed())
            store.notices.clear("paused")
