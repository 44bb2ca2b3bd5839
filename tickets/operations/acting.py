"""An action happens once: its intent is recorded, the caller acts, and the outcome is recorded.

The reply is held meanwhile. An action outlives its approval: if the customer writes again, the approval is void, but
what was begun is still followed to its end, and a later draft with the same action finds it done.
"""

import secrets
from datetime import timedelta

from tickets import actors, events, money
from tickets.events import Content
from tickets.models import (
    Action,
    ActionState,
    Approval,
    ApprovalState,
    Draft,
    Escalation,
    Reason,
    StoredAction,
    Ticket,
)
from tickets.money import Money
from tickets.operations import steps
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import Refused


def is_untold(store: Store, begun: StoredAction) -> bool:
    """Whether no reply has gone to the customer since the action began."""
    owners = {begun.ticket_id, store.tickets.survivor(begun.ticket_id).id}
    return not any(store.approvals.sent_since(ticket_id, begun.approval_id) for ticket_id in owners)


def progress(store: Store, ticket: Ticket, draft: Draft) -> list[tuple[Action, StoredAction | None]]:
    """Each of the draft's actions, with its record if it has already begun.

    The same money never moves twice on one ticket. Any other action can be asked for again (a second password reset,
    say) once the customer has been told of the first.
    """
    if not draft.actions:
        return []
    standing = [
        begun
        for begun in store.actions.of_ticket(ticket.id)
        if begun.state is not ActionState.FAILED
        and (begun.action.money or begun.state is not ActionState.DONE or is_untold(store, begun))
    ]
    return [(action, next((b for b in standing if b.action.is_same(action)), None)) for action in draft.actions]


def to_confirm(store: Store, ticket: Ticket, draft: Draft) -> Money | None:
    """The money that approving this draft would move."""
    return money.total(action.money for action, begun in progress(store, ticket, draft) if begun is None)


def outstanding(store: Store, approval: Approval) -> list[tuple[Action, StoredAction | None]]:
    """The actions that the reply still waits for, in order."""
    draft = store.drafts.get(approval.ticket_id, approval.version)
    pairs = progress(store, store.tickets.get(approval.ticket_id), draft) if draft else []
    return [(action, begun) for action, begun in pairs if begun is None or begun.state is not ActionState.DONE]


def held_for(store: Store, begun: StoredAction) -> Approval | None:
    """The approval that waits for this action, if one still does."""
    approval = store.approvals.latest(store.tickets.survivor(begun.ticket_id).id)
    if approval is None or approval.state not in (ApprovalState.PENDING, ApprovalState.HELD):
        return None
    return approval if any(other and other.id == begun.id for _, other in outstanding(store, approval)) else None


def begin(store: Store, approval: Approval, action: Action, leaves: int | None, runner: str) -> StoredAction:
    """Records the intent. Call it in the transaction that checked the limits, and act only after that commits."""
    ticket = store.tickets.get(approval.ticket_id)
    started = events.ActionStarted(
        action_id=store.actions.next_id(),
        approval_id=approval.id,
        name=action.kind,
        state=ActionState.STARTED if action.connector else ActionState.TASK,
        amount=action.money.minor if action.money else None,
        currency=action.money.currency if action.money else None,
        leaves=leaves,
        key=f"desk-{secrets.token_hex(16)}",
        action=Content.of(action),
    )
    _, entry = steps.record(store, ticket, actors.DESK, started)
    store.actions.insert(entry, ticket.customer, action, runner if action.connector else None)
    return store.actions.of_ticket(ticket.id)[-1]


def try_again(store: Store, begun: StoredAction) -> None:
    with store.transaction():
        store.actions.count_attempt(begun.id)
        steps.change(store, store.tickets.get(begun.ticket_id), actors.DESK, events.ActionRetried(begun.id))


def check_later(store: Store, begun: StoredAction, wait: timedelta) -> None:
    with store.transaction():
        store.actions.set_state(begun.id, begun.state, clock.now() + wait)


def settle(
    store: Store, begun: StoredAction, actor: str, state: ActionState, note: str, wait: timedelta = timedelta()
) -> None:
    """Records what became of the action, and frees the reply or gives it to a person accordingly."""
    with store.transaction():
        approval = held_for(store, begun)
        store.actions.set_state(begun.id, state, clock.now() + wait)
        settled = events.ActionSettled(begun.id, state, Content.of(note))
        steps.change(store, store.tickets.get(begun.ticket_id), actor, settled)
        if (
            state is ActionState.DONE
            and approval
            and approval.state is ApprovalState.HELD
            and not outstanding(store, approval)
        ):
            free(store, approval)
        elif state in (ActionState.FAILED, ActionState.UNKNOWN) and (approval or not actors.is_person(actor)):
            stop(store, begun.ticket_id, actor, _bad_news(begun.action, state, note))


def _bad_news(action: Action, state: ActionState, note: str) -> Escalation:
    if state is ActionState.FAILED:
        return Escalation(reason=Reason.ACTION_FAILED, detail=f"Not done: {action.effect} {note}".strip())
    detail = f"This may or may not have happened: {action.effect} {note} Find out, then tick the task off or fail it."
    return Escalation(reason=Reason.OUTCOME_UNKNOWN, detail=detail)


def free(store: Store, approval: Approval) -> None:
    """Every action is confirmed, so the reply joins the outgoing mail."""
    store.approvals.set_state(approval.id, ApprovalState.PENDING)
    steps.change(store, store.tickets.get(approval.ticket_id), actors.DESK, events.ReplyFreed(approval.id))


def stop(store: Store, ticket_id: int, actor: str, escalation: Escalation) -> None:
    """Gives the ticket to a person, with its reply unsent."""
    with store.transaction():
        ticket = steps.void_approval(store, store.tickets.survivor(ticket_id), actor, "action")
        steps.escalate(store, ticket, actor, escalation)


def close_task(
    store: Store, task_id: int, actor: str, *, done: bool, note: str = ""
) -> tuple[StoredAction, Approval | None]:
    """A person says that a task was done elsewhere, or that it was not and will not be.

    Returns the task, and the approval that waited for it.
    """
    with store.transaction():
        task = next((task for task in store.actions.tasks() if task.id == task_id), None)
        if task is None:
            raise Refused(f"There is no open task {task_id}.")
        approval = held_for(store, task)
        said = note.strip() or ("" if done else f"{actor} marked it as failed.")
        settle(store, task, actor, ActionState.DONE if done else ActionState.FAILED, said)
        return task, approval
