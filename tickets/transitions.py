"""Every way an approval's or an action's state can change, as two tables. The store refuses any other."""

from collections.abc import Mapping
from typing import TypeVar

from tickets.models import ActionState, ApprovalState
from tickets.util.errors import Refused

State = TypeVar("State", ApprovalState, ActionState)

APPROVALS: dict[ApprovalState, set[ApprovalState]] = {
    ApprovalState.PENDING: {ApprovalState.HELD, ApprovalState.STARTED, ApprovalState.VOID},
    ApprovalState.HELD: {ApprovalState.PENDING, ApprovalState.VOID},
    # Back to pending only when the mail certainly did not leave.
    ApprovalState.STARTED: {ApprovalState.SENT, ApprovalState.FAILED, ApprovalState.PENDING},
    ApprovalState.SENT: set(),
    ApprovalState.FAILED: set(),
    ApprovalState.VOID: set(),
}

_SETTLED = {ActionState.DONE, ActionState.FAILED}
ACTIONS: dict[ActionState, set[ActionState]] = {
    ActionState.TASK: _SETTLED,
    # An action stays started or pending each time that a look at the other side tells nothing new.
    ActionState.STARTED: {ActionState.STARTED, ActionState.PENDING, ActionState.UNKNOWN, *_SETTLED},
    ActionState.PENDING: {ActionState.PENDING, ActionState.UNKNOWN, *_SETTLED},
    ActionState.UNKNOWN: _SETTLED,
    ActionState.DONE: set(),
    ActionState.FAILED: set(),
}


def check(table: Mapping[State, set[State]], what: str, before: State, after: State) -> None:
    """Raises Refused unless the table allows the change."""
    if after not in table[before]:
        raise Refused(f"{what} is {before}, so it cannot become {after}.")
