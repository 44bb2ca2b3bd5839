import json
from datetime import timedelta
from email import message_from_bytes, policy

import pytest

from agents.groups.mailing import prepare
from tests.support import outage
from tests.support.messages_api import MessagesApi
from tickets.audit.verify import verify
from tickets.lifecycle import Status
from tickets.mail.attachments import File
from tickets.models import Action, Attachment, Draft, Envelope, FollowUp, Reason
from tickets.operations import envelopes, incident_mail, incidents, review, steps, triage
from tickets.util import clock
from tickets.util.errors import Refused

REPLY = "The dashboard is down, {name}, and we are working on it."
FIXED = "The dashboard is back."
INVOICE = "Also, could you send me a copy of my March invoice?"
LATER = timedelta(minutes=5)


@pytest.fixture
def reports(desk):
    """Four escalated reports in open incident 1."""
    tickets = [outage.report(desk, number) for number in range(4)]
    outage.escalate_all(desk)
    incidents.open_new(desk.store, tickets, "sam")
    return tickets


def joins(desk, number, **options):
    ticket_id = outage.report(desk, number, **options)
    outage.escalate_all(desk)
    incidents.add(desk.store, 1, [ticket_id], "sam")
    return ticket_id


def preview(desk, text=REPLY, **options):
    return prepare(desk.store, desk.config, 1, "sam", text, **{"resolves": False} | options)


def approve(desk, mailing, delay=timedelta()):
    store = desk.store
    return incident_mail.send(store, 1, "sam", mailing.text, mailing.letters, resolves=mailing.resolves, delay=delay)


def mails(desk):
    return [message_from_bytes(path.read_bytes(), policy=policy.default) for path in desk.outbox()]


def left_out(mailing):
    return {ticket.id: why for ticket, why in mailing.left_out}


def test_each_customer_gets_their_own_threaded_mail_and_then_one_update(desk, reports):
    body = desk.write("reply.txt", REPLY)
    seen = desk.cli("incident", "reply", 1, "--body-file", body)
    assert all(outage.address(number) in seen.stdout for number in range(4))
    assert not desk.outbox()

    assert desk.cli("incident", "reply", 1, "--body-file", body, "--yes").returncode == 0
    for number, mail in enumerate(mails(desk)):
        name = outage.NAMES[number].split()[0]
        assert mail.get_content().splitlines()[:3] == [f"Hi {name},", "", REPLY.format(name=name)]
        assert mail["In-Reply-To"] == desk.store.messages.conversation(reports[number])[0].message_id
        assert [other for other in range(4) if outage.address(other) in mail.as_string()] == [number]
        assert [entry.actor for entry in desk.events(reports[number], "approved")] == [
            desk.store.approvals.get(1).approver
        ]
    assert preview(desk).letters == []

    triage.close(desk.store, reports[0], "sam")
    untold = joins(desk, 4)
    assert desk.cli("incident", "resolve", 1, "--body-file", desk.write("fixed.txt", FIXED), "--yes").returncode == 0
    updated = [mail["To"].addresses[0].addr_spec for mail in mails(desk) if FIXED in mail.get_content()]
    assert updated == [outage.address(number) for number in range(4)]
    assert (desk.store.incidents.get(1).state, desk.ticket(untold).status) == ("resolved", "escalated")
    assert not verify(desk.store).damage


def test_whoever_needs_a_person_is_left_out_with_the_reason(desk, reports):
    desk.follow_up(reports[0], "And now my data is gone.", sender=outage.address(0))
    outage.escalate_all(desk)
    review.take_over(desk.store, reports[1], "kim")
    twice = joins(desk, 5, sender=outage.address(2))
    mailing = preview(desk, f"As {outage.NAMES[3]} saw, it is down.")
    assert left_out(mailing) == {
        reports[0]: "the customer wrote since",
        reports[1]: "kim has taken it over",
        twice: f"this customer is told on ticket {reports[2]}",
    }
    assert outage.NAMES[3] in mailing.warnings[0]

    desk.follow_up(reports[2], "One more thing.", sender=outage.address(2))
    assert [approval.ticket_id for approval in approve(desk, mailing, LATER)] == [reports[3]]
    assert approve(desk, mailing, LATER) == []


def test_a_sensitive_ticket_cannot_be_added(desk, reports):
    sensitive = outage.report(desk, 5)
    outage.escalate_all(desk, Reason.SENSITIVE)
    review.take_over(desk.store, sensitive, "sam")
    with pytest.raises(Refused, match="is sensitive"):
        incidents.add(desk.store, 1, [sensitive], "sam")


async def test_another_ask_and_a_proposed_action_stay_open(desk, reports):
    mixed = joins(desk, 4, also=INVOICE)
    task = Action(kind="unlock", worker="account", effect="Unlock the account.")
    with desk.store.transaction():
        steps.add_draft(desk.store, desk.ticket(reports[0]), "ai:x", Draft(text="Unlocked.", actions=[task]))
    approve(desk, preview(desk))
    await desk.run()

    assert len(desk.outbox()) == 5
    assert [desk.ticket(number).status for number in (mixed, *reports[:2])] == ["escalated", "escalated", "waiting"]
    assert "March invoice" in desk.store.messages.conversation(mixed)[-1].text
    assert (desk.draft(mixed), desk.draft(reports[0]).actions) == (None, [task])
    assert not desk.store.actions.of_ticket(reports[0])

    approve(desk, preview(desk, FIXED, resolves=True))
    await desk.run()
    assert (len(desk.outbox()), desk.ticket(mixed).status) == (10, "escalated")
    assert not verify(desk.store).damage


async def test_undo_stops_every_mail_and_puts_each_ticket_back(desk, reports):
    def standing():
        return [(t.status, t.reason, t.timer_at, (d := desk.draft(t.id)) and d.text) for t in map(desk.ticket, reports)]

    review.edit(desk.store, reports[0], "sam", "My own words.")
    triage.snooze(desk.store, reports[1], "sam", clock.now() + timedelta(days=1))
    before = standing()
    approve(desk, preview(desk), LATER)
    with pytest.raises(Refused, match="has yet to leave"):
        approve(desk, preview(desk, FIXED, resolves=True))
    assert incident_mail.undo(desk.store, 1, "sam") == (4, 0)
    assert (standing(), desk.store.incidents.get(1).reply) == (before, "")

    approve(desk, preview(desk))
    await desk.run()
    with pytest.raises(Refused, match="Too late"):
        incident_mail.undo(desk.store, 1, "sam")
    triage.close(desk.store, reports[2], "sam")
    before = standing()
    approve(desk, preview(desk, FIXED, resolves=True), LATER)
    assert incident_mail.undo(desk.store, 1, "sam") == (4, 0)
    assert (standing(), desk.store.incidents.get(1).state, len(desk.outbox())) == (before, "open", 4)
    assert not verify(desk.store).damage


@pytest.mark.parametrize("settings", ["", "[knowledge]\nsearch_model = false\n"])
async def test_a_new_report_gets_the_reply_as_its_draft(desk, reports, settings):
    desk.configure(settings)
    outage.ordinary_mail(desk)
    approve(desk, preview(desk))
    await desk.run()
    plain, mixed = outage.report(desk, 6), outage.report(desk, 7, also=INVOICE)
    other = desk.mail("How do I add a colleague to my team?", subject="Seats", sender="zoe@example.org")
    await desk.run()

    assert desk.ticket(plain).status is Status.REVIEW
    assert desk.draft(plain).text.startswith("Hi Gus,\n\nThe dashboard is down, Gus, and")
    assert "The dashboard is down, Hana, and" in desk.draft(mixed).text
    assert ["invoice" in item.quote for item in desk.draft(mixed).checklist if not item.answered] == [True]
    assert desk.store.incidents.ticket_ids(1) == [*reports, plain, mixed]
    assert desk.json("show", other)["incident"] is None

    review.approve(desk.store, plain, "sam")
    await desk.run()
    update = preview(desk, FIXED, resolves=True)
    assert [letter.ticket.id for letter in update.letters] == [*reports, plain]
    approve(desk, update)
    assert "marked as resolved" in desk.draft(mixed).warnings[-1]


async def test_a_model_is_told_of_the_incident_and_of_no_other_customer(desk, reports, monkeypatch):
    approve(desk, preview(desk))
    await desk.run()
    with MessagesApi() as api:
        api.attach(desk, monkeypatch)
        report = outage.report(desk, 6)
        desk.mail("Where can I find my invoice for March?", subject="Invoice", sender="zoe@example.org")
        await desk.run()
    assert desk.draft(report).text.startswith("Hi Gus,\n\nThe dashboard is down")
    assert "we are working on it" in api.of("billing")[0].text
    sent = json.dumps([call.body for call in api.calls])
    assert not [words for report in outage.REPORTS[:4] for words in report if words in sent]


def drafted(desk, ticket_id, draft):
    with desk.store.transaction():
        steps.add_draft(desk.store, desk.ticket(ticket_id), "ai:supervisor", draft)


async def test_it_goes_only_to_those_whom_the_approver_saw(desk, reports):
    joins(desk, 4, Cc="boss@example.net")
    approve(desk, preview(desk))
    await desk.run()
    assert [mail["Cc"] for mail in mails(desk)] == [None] * 5


def test_taking_it_back_leaves_the_next_reply_its_copies(desk, reports):
    copied = joins(desk, 4, Cc="boss@example.net")
    approve(desk, preview(desk), LATER)
    incident_mail.undo(desk.store, 1, "sam")
    review.edit(desk.store, copied, "sam", "My own words.")
    assert desk.draft(copied).envelope == Envelope()


async def test_it_settles_no_follow_up_and_drops_no_file_that_a_person_attached(desk, reports):
    promised, attached = reports[:2]
    drafted(desk, promised, Draft(text="We will ring you.", follow_ups=[FollowUp(what="A call.")]))
    review.approve(desk.store, promised, "sam")
    await desk.run()
    review.edit(desk.store, attached, "sam", "Here is the log.")
    log = File(Attachment(name="log.txt", media_type="text/plain", size=1), b"x")
    envelopes.change(desk.store, desk.config.desk, attached, "sam", attach=[log])

    approve(desk, preview(desk))
    await desk.run()
    assert (desk.ticket(promised).status, desk.ticket(promised).reason) == ("escalated", Reason.FOLLOW_UP)
    assert [file.name for file in desk.draft(attached).envelope.files] == ["log.txt"]


async def test_a_customer_who_was_told_gets_the_update_after_a_merge(desk, reports):
    duplicate = joins(desk, 4, sender=outage.address(0))
    approve(desk, preview(desk))
    await desk.run()
    outside = desk.mail("Thank you.", subject="Other", sender=outage.address(1))
    triage.close(desk.store, outside, "sam")
    triage.close(desk.store, duplicate, "sam")
    triage.merge(desk.store, reports[0], duplicate, "sam")
    triage.merge(desk.store, reports[1], outside, "sam")

    update = preview(desk, FIXED, resolves=True)
    assert {letter.ticket.id for letter in update.letters} == {duplicate, outside, *reports[2:]}
    assert update.left_out == []
    assert not verify(desk.store).damage


def test_a_draft_of_a_reply_that_was_taken_back_says_so(desk, reports):
    approve(desk, preview(desk), LATER)
    later = joins(desk, 4)
    drafted(desk, later, incident_mail.draft(1, REPLY, REPLY))
    incident_mail.undo(desk.store, 1, "sam")
    assert desk.draft(later).warnings == ["The reply to incident 1 was taken back after this was drafted."]
