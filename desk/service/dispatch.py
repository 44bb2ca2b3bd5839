"""Sees one approved reply through from the command line: its actions first, and then the mail."""

import asyncio

from agents.actions.executor import Executor
from desk import approving
from desk.home import Home
from desk.service.sending import Delivery, Sender, SendResult
from desk.views import ticket_json
from tickets.models import ActionState, Approval, ApprovalState
from tickets.operations import acting
from tickets.store import Store, runners
from tickets.util.errors import DeskError

_WAIT_SECONDS = 60
_POLL_SECONDS = 0.1


async def dispatch(home: Home, store: Store, approval: Approval) -> list[str]:
    """Returns what happened, a sentence a line. Raises DeskError if the reply went back to a person."""
    if home.distrust:
        return [f"Approved, and left for the service (`desk run`) to send. {home.distrust}"]
    with runners.running(store.locks, "approve") as runner:
        sender = Sender(home, store, runner, store.tickets.get(approval.ticket_id).inbox)
        delivery = await sender.deliver(approval.id)
        if store.approvals.get(approval.id).state is ApprovalState.HELD:
            await _act(Executor(home.path, home.config, store, runner), store, approval)
            delivery = await sender.deliver(approval.id)
    await _wait_for_other_sender(store, approval)
    with store.snapshot():
        ending = approving.ending(store, home, approval.id)
        if ending and ending.has_failed:
            raise DeskError(ending.sentence)
        own = [begun for begun in store.actions.of_ticket(approval.ticket_id) if begun.approval_id == approval.id]
        lines = [ticket_json.action_line(begun.action, begun) for begun in own]
        if delivery.outcome in (SendResult.MAILED, SendResult.SAVED):
            return [*lines, delivery.detail]
        return [*lines, ending.sentence if ending else _why_waiting(store, approval, delivery)]


async def _wait_for_other_sender(store: Store, approval: Approval) -> None:
    """A running service may have taken the reply first."""
    for _ in range(round(_WAIT_SECONDS / _POLL_SECONDS)):
        now = store.approvals.get(approval.id)
        if now.state is not ApprovalState.STARTED or not runners.is_alive(store.locks, now.runner):
            return
        await asyncio.sleep(_POLL_SECONDS)


def _why_waiting(store: Store, approval: Approval, delivery: Delivery) -> str:
    state = store.approvals.get(approval.id).state
    if state is ApprovalState.STARTED:
        return f"Another process began to send the reply; `desk show {approval.ticket_id}` will tell how that ended."
    if state is ApprovalState.HELD:
        for _, begun in acting.outstanding(store, approval)[:1]:
            if begun and begun.state is ActionState.TASK:
                return f"The reply waits. Do the task, then run `desk task {begun.id} --done`."
        return "The reply waits until the action is confirmed; `desk run` sees to that."
    if delivery.outcome is SendResult.SKIPPED:
        return "Approved, and left for the service (`desk run`) to send."
    return delivery.detail


async def _act(executor: Executor, store: Store, approval: Approval) -> None:
    """A running service has the secrets, which this process may lack, so the actions are left to it."""
    for _ in range(round(_WAIT_SECONDS / _POLL_SECONDS)):
        waiting = acting.outstanding(store, approval)
        if not waiting or store.approvals.get(approval.id).state is not ApprovalState.HELD:
            return
        if (begun := waiting[0][1]) and begun.state is not ActionState.STARTED:
            return
        if runners.any_alive(store.locks, runners.SERVICE):
            await asyncio.sleep(_POLL_SECONDS)
        elif not await (executor.follow_up(begun.id) if begun else executor.begin_next(approval.id)):
            return
