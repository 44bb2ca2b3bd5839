"""Carries out approved actions, each once.

    read the facts again -> check the limits and record the intent, in one transaction -> act -> record the outcome

Wherever the process stops, the next one knows what to do. Before the intent is recorded, nothing has happened, and it
starts afresh. After that, it first asks the other side what became of the action, and runs it again, under the same
key, only if there is no trace of it. What cannot be learnt goes to a person.
"""

import asyncio
from datetime import timedelta
from pathlib import Path

from agents.actions import limits
from agents.actions.limits import OverLimit
from agents.settings import AgentsConfig
from agents.tools.connectors.protocol import ActionResult
from agents.tools.connectors.registry import Connectors
from agents.tools.records.tables import identifier, records_in
from tickets import actors
from tickets.models import (
    Action,
    ActionState,
    Approval,
    ApprovalState,
    ConnectorKind,
    Escalation,
    Evidence,
    Reason,
    StoredAction,
)
from tickets.operations import acting
from tickets.store import Store, runners
from tickets.util import clock
from tickets.util.errors import DeskError

_MOST_ATTEMPTS = 3
_LOOK_AGAIN = timedelta(minutes=1)
_PATIENCE = {ActionState.STARTED: timedelta(minutes=15), ActionState.PENDING: timedelta(days=3)}


class Executor:
    def __init__(self, home: Path, config: AgentsConfig, store: Store, runner: str) -> None:
        self._records = records_in(home / "records")
        self._settings = config.actions
        self._connectors = Connectors(home, config)
        self._store = store
        self._runner = runner

    async def act_due(self, connector: ConnectorKind) -> int:
        """Takes each of this connector's actions one step further, and returns how many steps that was.

        The service calls it for each connector separately, so that a slow one delays only its own actions.
        """
        steps = []
        for begun in self._store.actions.to_check(clock.now()):
            if begun.action.connector == connector:
                steps.append(await self.follow_up(begun.id))
        for approval in self._store.approvals.in_state(ApprovalState.HELD):
            if (action := self._next(approval)) and action.connector == connector:
                steps.append(await self.begin_next(approval.id))
        return sum(steps)

    async def begin_next(self, approval_id: int) -> bool:
        """Begins a held reply's next action. False if there is none, or an earlier one is not yet confirmed."""
        approval = self._store.approvals.get(approval_id)
        if (action := self._next(approval)) is None:
            return False
        customer = self._store.tickets.get(approval.ticket_id).customer
        try:
            record = await asyncio.to_thread(self._read, customer, action)
        except DeskError as error:
            self._refuse(approval, action, error)
            return True
        with self._store.transaction():
            if self._next(approval) != action:
                return False
            try:
                leaves = limits.check_target(self._store, self._settings, customer, action, record)
                limits.check_caps(self._store, self._settings, [action.money] if action.money else [])
            except OverLimit as error:
                self._refuse(approval, action, error)
                return True
            begun = acting.begin(self._store, approval, action, leaves, self._runner)
        if action.connector:
            self._record(begun, await self._run(begun))
        return True

    def _next(self, approval: Approval) -> Action | None:
        if self._store.approvals.get(approval.id).state is not ApprovalState.HELD:
            return None
        action, begun = next(iter(acting.outstanding(self._store, approval)), (None, None))
        return None if begun else action

    def _read(self, customer: str, action: Action) -> Evidence | None:
        if not action.source.lower().endswith(".csv"):
            return self._connectors.of(action).read(customer, action) if action.source or action.connector else None
        rows = self._records.current_table(action.source).of_customer(customer)
        return next((row for row in rows if identifier(row) == action.target), None)

    def _refuse(self, approval: Approval, action: Action, error: DeskError) -> None:
        reason = Reason.OVER_LIMIT if isinstance(error, OverLimit) else Reason.ACTION_FAILED
        with self._store.transaction():
            if self._next(approval) == action:
                refusal = Escalation(reason=reason, detail=f"Not done: {action.effect} {error}")
                acting.stop(self._store, approval.ticket_id, actors.DESK, refusal)

    async def _run(self, begun: StoredAction) -> ActionResult:
        return await asyncio.to_thread(self._connectors.of(begun.action).run, begun.action, begun.key)

    def _find(self, begun: StoredAction) -> ActionResult | None:
        return self._connectors.of(begun.action).find(begun.action, begun.key)

    async def follow_up(self, action_id: int) -> bool:
        """Finds out what became of an action that is not yet confirmed. False if it is not for this process now."""
        if (begun := self._take(action_id)) is None:
            return False
        try:
            outcome = await asyncio.to_thread(self._find, begun) or await self._again(begun)
        except DeskError as error:
            outcome = ActionResult(begun.state, str(error))
        self._record(begun, outcome, _LOOK_AGAIN)
        return True

    def _take(self, action_id: int) -> StoredAction | None:
        """None if a living process has it, or has dealt with it meanwhile."""
        with self._store.transaction():
            begun = next((b for b in self._store.actions.to_check(clock.now()) if b.id == action_id), None)
            if begun is None or (begun.runner != self._runner and runners.is_alive(self._store.locks, begun.runner)):
                return None
            self._store.actions.take(begun.id, self._runner)
            return begun

    async def _again(self, begun: StoredAction) -> ActionResult:
        """The other side has no trace of it. An earlier request may still arrive, so nothing here is `failed`."""
        if begun.state is not ActionState.STARTED or begun.attempts >= _MOST_ATTEMPTS:
            return ActionResult(ActionState.UNKNOWN, "It was never confirmed, and no trace of it was found.")
        customer = self._store.tickets.get(begun.ticket_id).customer
        record = await asyncio.to_thread(self._read, customer, begun.action)
        with self._store.transaction():
            if not acting.held_for(self._store, begun):
                return ActionResult(ActionState.UNKNOWN, "No trace of it was found, and its approval no longer stands.")
            try:
                limits.check_target(self._store, self._settings, customer, begun.action, record, but=begun.id)
            except OverLimit as error:
                return ActionResult(
                    ActionState.UNKNOWN, f"No trace of it was found, but the facts have changed. {error}"
                )
            acting.try_again(self._store, begun)
        outcome = await self._run(begun)
        return ActionResult(ActionState.UNKNOWN, outcome.note) if outcome.state is ActionState.FAILED else outcome

    def _record(self, begun: StoredAction, outcome: ActionResult, wait: timedelta = timedelta()) -> None:
        """The first look after an unclear answer comes at once; later ones come after `wait`."""
        state = outcome.state
        if state in _PATIENCE and state is begun.state and clock.now() - begun.started_at > _PATIENCE[state]:
            acting.settle(self._store, begun, actors.DESK, ActionState.UNKNOWN, outcome.note)
        elif state is begun.state is ActionState.PENDING:
            acting.check_later(self._store, begun, wait)
        else:
            wait = _LOOK_AGAIN if state is ActionState.PENDING else wait
            acting.settle(self._store, begun, actors.DESK, state, outcome.note, wait)
