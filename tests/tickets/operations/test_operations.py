from datetime import timedelta

import pytest

from tickets import lifecycle
from tickets.lifecycle import Move, Status
from tickets.models import Arrival, Mail, Reason
from tickets.operations import intake, review, triage, work
from tickets.store import runners
from tickets.util import clock
from tickets.util.errors import DeskError, Refused

SOON = timedelta(hours=1)


def test_every_status_can_be_reached_and_left():
    moves = lifecycle.TRANSITIONS.values()
    assert {target for _, target in moves} == set(Status)
    assert all(any(status in sources and target != status for sources, target in moves) for status in Status)


def test_a_move_that_the_table_lacks_names_the_status_and_the_move():
    with pytest.raises(Refused, match="status is waiting, so it cannot be approved"):
        lifecycle.after(Status.WAITING, Move.APPROVE)


def test_a_refused_operation_leaves_no_trace(desk):
    desk.mail("Hello?")
    head = desk.store.journal.head()
    with pytest.raises(Refused):
        triage.snooze(desk.store, 1, "sam", clock.now() + SOON)
    assert (desk.store.journal.head(), desk.ticket().timer_at) == (head, None)


@pytest.mark.parametrize("ticket_id", [0, -1, 2, 10**30])
def test_a_ticket_that_does_not_exist(desk, ticket_id):
    desk.mail("Hello?")
    with pytest.raises(DeskError, match="There is no ticket"):
        desk.ticket(ticket_id)


def test_an_approval_names_one_version(desk):
    desk.drafted()
    review.edit(desk.store, 1, "kim", "Newer.")
    with pytest.raises(Refused, match="now version 2, not 1"):
        review.approve(desk.store, 1, "sam", version=1)


def test_a_ticket_with_no_sender_has_nobody_to_mail(desk):
    intake.receive(desk.store, desk.config.desk, Arrival(Mail(text="Who am I?")))
    review.edit(desk.store, 1, "sam", "Nobody knows.")
    with pytest.raises(Refused, match="nobody to mail"):
        review.approve(desk.store, 1, "sam")


async def test_nothing_leaves_before_the_release_time(desk):
    review.approve(desk.store, desk.drafted(), "sam", delay=SOON)
    await desk.run()
    assert (desk.ticket().status, desk.outbox()) == ("sending", [])


async def test_undo_is_too_late_once_the_reply_has_left(desk):
    review.approve(desk.store, desk.drafted(), "sam")
    await desk.run()
    with pytest.raises(Refused, match="Too late"):
        review.undo(desk.store, 1, "sam")


async def test_a_taken_ticket_stays_with_its_person_until_handed_back(desk):
    review.take_over(desk.store, desk.drafted(), "sam")
    review.approve(desk.store, 1, "sam")
    await desk.run()
    desk.follow_up(1, "One more thing.")
    assert desk.ticket().reason is Reason.TAKEN_OVER
    assert work.claim_next(desk.store, "test", "scripted") is None

    review.hand_back(desk.store, 1, "sam")
    assert work.claim_next(desk.store, "test", "scripted").ticket_id == 1


def test_a_snoozed_ticket_wakes_into_the_queue_it_came_from(desk):
    review.take_over(desk.store, desk.drafted(), "sam")
    for ticket_id in (1, desk.drafted()):
        triage.snooze(desk.store, ticket_id, "sam", clock.now() + SOON)
    triage.fire_timers(desk.store, clock.now())
    assert desk.store.tickets.counts()[Status.SNOOZED] == 2

    triage.fire_timers(desk.store, clock.now() + 2 * SOON)
    assert [desk.ticket(n).status for n in (1, 2)] == ["escalated", "review"]


def test_a_reply_wakes_a_snoozed_ticket(desk):
    triage.snooze(desk.store, desk.drafted(), "sam", clock.now() + SOON)
    desk.follow_up(1, "Any news?")
    assert (desk.ticket().status, desk.ticket().timer_at) == ("new", None)


async def test_a_silent_customers_ticket_is_resolved(desk):
    review.approve(desk.store, desk.drafted(), "sam")
    await desk.run()
    triage.fire_timers(desk.store, clock.now() + timedelta(days=6))
    assert desk.ticket().status == "waiting"
    triage.fire_timers(desk.store, clock.now() + timedelta(days=8))
    assert desk.ticket().status == "resolved"


def test_replies_to_either_thread_reach_the_survivor_of_a_merge(desk):
    desk.drafted(subject="One", Message_ID="<1@example.org>"), desk.drafted(subject="Two", Message_ID="<2@example.org>")
    triage.merge(desk.store, 2, 1, "sam")
    assert (desk.ticket(2).status, desk.ticket(2).merged_into, desk.draft(1)) == ("resolved", 1, None)
    assert [desk.mail("More.", In_Reply_To=f"<{n}@example.org>") for n in (1, 2)] == [1, 1]
    assert len(desk.store.messages.conversation(1)) == 4


def test_merging_in_a_closed_ticket_with_a_newer_message_voids_the_draft(desk):
    desk.drafted()
    triage.close(desk.store, desk.mail("Do not refund after all.", subject="Wait"), "sam")
    triage.merge(desk.store, 2, 1, "sam")
    assert (desk.ticket(1).status, desk.draft(1)) == ("new", None)


def test_two_customers_tickets_cannot_be_merged(desk):
    desk.drafted(), desk.drafted(sender="bo@example.org")
    with pytest.raises(Refused, match="one customer"):
        triage.merge(desk.store, 2, 1, "sam")


def test_only_a_dead_processs_claim_is_released(desk):
    desk.mail("Hello?")
    with runners.running(desk.store.locks, runners.SERVICE) as runner:
        work.claim_next(desk.store, runner, "scripted")
        work.release_abandoned(desk.store)
        assert desk.ticket().status == "working"
    work.release_abandoned(desk.store)
    assert desk.ticket().status == "new"
