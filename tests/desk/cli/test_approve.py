import asyncio

import pytest

from desk import approving
from desk.service.dispatch import dispatch
from desk.service.sending import Sender
from tickets.models import Reason
from tickets.operations import delivery, review
from tickets.store import runners
from tickets.util.errors import DeskError


async def test_a_reply_that_the_service_sent_first_is_reported_as_gone(desk):
    approval = review.approve(desk.store, desk.drafted(), "sam")
    await Sender(desk.home, desk.store, "service").deliver(approval.id)

    (said,) = await dispatch(desk.home, desk.store, approval)
    assert str(desk.outbox()[0]) in said


async def test_it_waits_to_hear_of_a_reply_that_the_service_is_sending(desk):
    approval = review.approve(desk.store, desk.drafted(), "sam")
    with runners.running(desk.store.locks, runners.SERVICE) as service:
        outgoing = delivery.start(desk.store, desk.config.desk, approval.id, service)
        desk.follow_up(1, "One more thing.")
        assert approving.ending(desk.store, desk.home, approval.id) is None
        asyncio.get_running_loop().call_later(0.2, delivery.finish, desk.store, desk.config.desk, outgoing, "smtp")

        assert await dispatch(desk.home, desk.store, approval) == ["The reply to #1 was mailed."]


async def test_a_reply_that_may_have_left_is_not_called_unsent(desk):
    approval = review.approve(desk.store, desk.drafted(), "sam")
    delivery.start(desk.store, desk.config.desk, approval.id, "service")
    delivery.fail(desk.store, approval, Reason.OUTCOME_UNKNOWN, "It may have left.")

    with pytest.raises(DeskError, match=r"^The reply to #1 is back with a person\. It may have left\.$"):
        await dispatch(desk.home, desk.store, approval)


def test_show_names_everyone_whom_approve_mails(desk):
    desk.drafted(To="support@example.com, bo@example.org", Cc="kim@example.net")

    assert "To: ana@example.org\nCc: bo@example.org, kim@example.net\n" in desk.cli("show", 1).stdout
    assert desk.cli("approve", 1).returncode == 0
    assert desk.store.messages.conversation(1)[-1].cc == ["bo@example.org", "kim@example.net"]
