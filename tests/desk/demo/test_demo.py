"""The sample company, through the real import and the real engine."""

import asyncio

import pytest

from agents.groups.mailing import prepare
from desk import demo
from desk.home import Home
from desk.service.loop import serve
from desk.views import queues
from tests.support.desk import Desk
from tickets.store import search


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "desk"
    demo.create(Home(path))
    asyncio.run(serve(Home(path), once=True))
    with Home(path).open() as store:
        yield Desk(Home(path), store)


def ticket(sample, words):
    (found,) = search.find(sample.store, words, 2)
    return found


def test_a_checkout_bug_and_its_double_charge_get_one_reply(sample):
    case = ticket(sample, '"checkout froze"')
    draft = sample.draft(case.id)
    assert (case.status, sorted(case.workers)) == ("review", ["billing", "technical"])
    assert "refunded the second payment" in draft.text
    assert "bug on our side" in draft.text
    assert [str(action.money) for action in draft.actions] == ["49.00 USD"]


def test_the_screen_opens_on_the_double_charge(sample):
    queue = queues.first_with_work(queues.counts(sample.store), sample.config.screen.first_queue)
    assert queues.tickets_in(sample.store, queue, 1) == [ticket(sample, '"checkout froze"')]


def test_three_workers_answer_one_ticket(sample):
    checklist = sample.draft(ticket(sample, '"three things"').id).checklist
    assert sorted((item.worker, item.answered) for item in checklist) == [
        ("account", True), ("billing", True), ("technical", True),
    ]  # fmt: skip


def test_a_follow_up_is_revised_rather_than_given_the_same_advice(sample):
    case = ticket(sample, '"google calendar"')
    assert [event.fields["decision"] for event in sample.events(case.id, "reviewed")] == ["revise", "approve"]
    assert "still missing after reconnecting" in sample.draft(case.id).text


def test_a_vague_request_gets_a_question(sample):
    draft = sample.draft(ticket(sample, "from:whitlock").id)
    assert "Could you tell me" in draft.text
    assert draft.warnings


def test_an_out_of_office_changes_nothing(sample):
    assert ticket(sample, "from:chloe").status == "waiting"


def test_each_common_escalation_is_there_and_nothing_is_stuck_or_sent(sample):
    tickets = search.find(sample.store, "", 100)
    reasons = {"sensitive", "asked_for_human", "novel", "no_answer", "low_confidence", "language"}
    assert {ticket.reason for ticket in tickets} == {None, *reasons}
    assert {ticket.status for ticket in tickets} == {"review", "escalated", "waiting", "parked"}
    assert sample.outbox() == []


def test_the_outage_is_noticed_and_nothing_else_is(sample):
    (incident,) = sample.json("incident", "list")
    assert incident["tickets"] == sorted(report.id for report in search.find(sample.store, "", 10))


def test_only_the_report_with_a_second_ask_would_stay_open(sample):
    mailing = prepare(sample.store, sample.config, 1, "sam", "We are on it.", resolves=False)
    assert [letter.ticket.customer_name for letter in mailing.letters if letter.still_open] == ["Jonas Keller"]


def test_it_shows_a_guess_a_reply_to_pick_and_a_saved_answer(sample):
    drafts = [sample.draft(each.id) for each in search.find(sample.store, "status:review", 100)]
    assert any(warning.startswith("A guess") for draft in drafts for warning in draft.warnings)
    assert sample.draft(ticket(sample, "from:nadia@stillwater").id).sources == ["saved/can-i-sell-gift-vouchers.md"]
    shown = sample.json("show", ticket(sample, '"card reader" status:review status:escalated').id)
    assert "Reader not found" in [suggestion["title"] for suggestion in shown["suggestions"]]
