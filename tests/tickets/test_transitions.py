import pytest

from tests.support.acting import CHARGES, approve, carry_out, drafted, proposal, states
from tickets import transitions
from tickets.models import ActionState, ApprovalState
from tickets.operations import acting, review
from tickets.util.errors import Refused


def test_every_state_has_a_row():
    assert (set(transitions.APPROVALS), set(transitions.ACTIONS)) == (set(ApprovalState), set(ActionState))


def test_an_undone_approval_cannot_start(desk):
    approval = review.approve(desk.store, desk.drafted(), "sam")
    review.undo(desk.store, 1, "sam")

    with pytest.raises(Refused, match="Approval 1 is void, so it cannot become started"), desk.store.transaction():
        desk.store.approvals.start(approval.id, "test")


async def test_a_refund_that_was_done_cannot_fail_later_and_so_be_offered_again(desk):
    desk.write("records/charges.csv", CHARGES + "ana@example.org,ch_1,49.00,USD,,no,paid\n")
    await drafted(desk, proposal())
    approve(desk)
    await carry_out(desk.home)
    task, _ = acting.close_task(desk.store, 1, "sam", done=True)

    with pytest.raises(Refused, match="Action 1 is done"):
        acting.settle(desk.store, task, "kim", ActionState.FAILED, "")
    assert states(desk) == ["done"]
