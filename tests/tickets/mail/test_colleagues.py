"""Colleagues who forward to the desk or answer from another mail program, and the Sent folder."""

import pytest

from tests.support.desk import eml
from tests.support.mail import SECRET, dovecot, smtp_server
from tickets.lifecycle import Status
from tickets.mail.reading.parse import parse
from tickets.models import ApprovalState, Direction, Reason
from tickets.operations import intake, review
from tickets.store import crosscheck

KIM = "Kim Dale <kim@example.com>"
ALIASES = 'aliases = ["kim@example.com"]\n'
FORWARDS = {
    "gmail": "---------- Forwarded message ---------\nFrom: Rosa Pinto <rosa@example.org>\n"
    "Date: Mon, 9 Mar 2026 at 16:02\nSubject: Charged twice\nTo: <kim@example.com>\n\nRefund one, please.",
    "outlook": "________________________________\nVon: Rosa Pinto <rosa@example.org<mailto:rosa@example.org>>\n"
    "Gesendet: Montag, 9. März 2026 16:02\nAn: Kim Dale\nBetreff: Charged twice\n\nRefund one, please.",
    "apple": "Begin forwarded message:\n\n> From: Rosa Pinto <rosa@example.org>\n> Subject: Charged twice\n"
    "> Date: 9 March 2026 at 16:02:00 GMT\n> To: kim@example.com\n> \n> Refund one, please.",
}


@pytest.fixture(autouse=True)
def _kim_is_a_colleague(desk):
    desk.configure(ALIASES)


@pytest.mark.parametrize("program", FORWARDS)
def test_a_forwarded_mail_becomes_its_writers_ticket_once(desk, program):
    raw = eml(f"She is a pain.\n\n{FORWARDS[program]}", "Fwd: Charged twice", KIM)
    for _ in range(2):
        intake.receive(desk.store, desk.config.desk, parse(raw, desk.config.desk))
    ticket = desk.ticket()
    assert (ticket.customer, ticket.customer_name, ticket.subject) == (
        "rosa@example.org",
        "Rosa Pinto",
        "Charged twice",
    )
    said = [(each.direction, each.text) for each in desk.store.messages.conversation(1, with_side=True)]
    assert said == [(Direction.IN, "Refund one, please."), (Direction.SIDE, "She is a pain.")]
    assert (ticket.status, list(crosscheck.disagreements(desk.store))) == (Status.NEW, [])


def test_a_forward_that_names_no_customer_goes_to_a_person_and_a_customers_stays_theirs(desk):
    desk.mail("From: Rosa Pinto\nSent: Monday\nSubject: Hi\n\nHello.", subject="FW: Hi", sender=KIM)
    desk.mail(FORWARDS["gmail"], subject="Fwd: Charged twice")
    assert (desk.ticket(1).reason, desk.ticket(2).customer) == (Reason.UNKNOWN_SENDER, "ana@example.org")


def test_an_answer_by_copy_is_our_reply_and_stops_the_approved_draft(desk):
    desk.drafted()
    approval = review.approve(desk.store, 1, "sam")
    desk.follow_up(1, "Sent to your accountant.", sender=KIM, To="ana@example.org", Cc="support@example.com")
    assert (desk.ticket().status, desk.draft()) == (Status.WAITING, None)
    assert desk.store.approvals.get(approval.id).state is ApprovalState.VOID
    assert desk.store.messages.conversation(1)[-1].by_copy


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"In_Reply_To": "<first@example.org>", "Authentication_Results": "mx.example.com; dmarc=fail"},
        {"In_Reply_To": "<first@example.org>", "Auto_Submitted": "auto-replied"},
        {"In_Reply_To": "<first@example.org>", "To": "parts@vendor.example"},
    ],
)
def test_a_copy_that_is_no_proven_answer_to_the_customer_leaves_the_draft(desk, headers):
    desk.drafted(Message_ID="<first@example.org>")
    desk.mail("Done.", subject="Re: Help", sender=KIM, **{"To": "ana@example.org"} | headers)
    assert (desk.ticket().status, desk.draft().version) == (Status.REVIEW, 1)


async def test_the_sent_folder_gets_each_reply_once_and_shows_colleagues_answers(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    with dovecot() as imap, smtp_server(tmp_path) as smtp, imap.client("desk") as client:
        desk.configure(ALIASES + imap.settings("desk", sent_folder="Sent") + smtp.settings())
        desk.drafted()
        desk.drafted(subject="Other", Message_ID="<other@example.org>")
        review.approve(desk.store, 1, "sam")
        await desk.run()
        assert client.select_folder("Sent")[b"EXISTS"] == 1

        to_ana = {"sender": "support@example.com", "To": "ana@example.org"}
        client.append("Sent", eml("Done.", "Re: Other", In_Reply_To="<other@example.org>", **to_ana))
        client.append("Sent", eml("Lunch?", "Friday", **to_ana))
        await desk.run()
        assert [len(desk.store.messages.conversation(ticket_id)) for ticket_id in (1, 2, 3)] == [2, 2, 0]
        assert (desk.ticket(2).status, desk.draft(2)) == (Status.WAITING, None)
        assert client.select_folder("Sent")[b"EXISTS"] == 3

        desk.configure(imap.settings("desk", sent_folder="Snet") + smtp.settings())
        await desk.run()
        assert any('set sent_folder = "Sent"' in notice.text for notice in desk.store.notices.all())
