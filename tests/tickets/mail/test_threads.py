"""Intake: what counts as the same, which ticket a message joins, and what gets answered."""

import email
import email.policy
import json
from datetime import timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

from desk.service.sending import Sender
from desk.views import ticket_json
from tests.support.desk import eml
from tickets.audit.erase import erase
from tickets.importers.run import import_paths
from tickets.mail import compose, recipients
from tickets.mail.reading.parse import parse
from tickets.models import Mail
from tickets.operations import intake, review
from tickets.util import clock

CASES = sorted((Path(__file__).parent / "cases").iterdir())
US = "Support <support@example.com>"
FIRST = "<first@example.org>"


def days_ago(days):
    return format_datetime(clock.now() - timedelta(days=days))


def imported(desk, raw, **options):
    return intake.receive(desk.store, desk.config.desk, parse(raw), imported=True, **options)


def conversation(desk, ticket_id=1):
    return desk.store.messages.conversation(ticket_id)


def reply(desk, **options):
    return compose.reply(desk.config.desk, desk.ticket(), conversation(desk), "Done.", **options)


async def answer(desk, ticket_id=1):
    review.edit(desk.store, ticket_id, "operator", "Done.")
    approval = review.approve(desk.store, ticket_id, "operator")
    await Sender(desk.home, desk.store, "test").deliver(approval.id)
    review.hand_back(desk.store, ticket_id, "operator")
    return conversation(desk, ticket_id)[-1]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(desk, case):
    expect = json.loads((case / "expect.json").read_text("utf-8"))
    report = import_paths(desk.store, desk.config.desk, sorted(case.glob("*.eml")))
    first = ticket_json.whole(desk.store, desk.ticket())
    inbound = [message for message in first["messages"] if message["direction"] == "in"]
    found = first | {"tickets": report.tickets, "messages": len(inbound), "automated": inbound[-1]["automated"]}
    found["attachments"] = [attachment["name"] for attachment in inbound[-1]["attachments"]]
    text = " ".join(inbound[-1]["text"].split())

    facts = expect.keys() - {"why", "contains", "omits"}
    assert {key: found[key] for key in facts} == {key: expect[key] for key in facts}
    assert [part for part in expect.get("contains", []) if part not in text] == []
    assert [part for part in expect.get("omits", []) if part in text] == []


def test_another_sender_cannot_suppress_or_divert_mail_by_reusing_a_message_id(desk):
    desk.mail("Mine", Message_ID=FIRST)
    assert desk.mail("Theirs", sender="eve@example.net", Message_ID=FIRST) == 2
    assert desk.mail("More", subject="Re: Help", In_Reply_To=FIRST) == 1


@pytest.mark.parametrize(
    ("headers", "ticket_id"),
    [
        ({"subject": "AW: Re[2]: help"}, 1),
        ({"subject": "[EXTERNAL] RE: Help"}, 1),
        ({"subject": "Something else", "References": FIRST}, 1),
        ({"subject": "Re: Help", "sender": "ANA@example.org"}, 1),
        ({"subject": "Help"}, 2),
        ({"subject": "Re: Help", "Date": days_ago(60)}, 2),
        ({"subject": "Re: Help", "sender": "eve@example.net"}, 2),
        ({"subject": "Re: Help [#1]", "sender": "eve@example.net"}, 2),
        ({"subject": "Re: Help", "sender": "eve@example.net", "Reply_To": "ana@example.org"}, 2),
        ({"subject": "My own matter", "sender": "eve@example.net", "References": FIRST}, 2),
    ],
)
def test_which_ticket_a_mail_joins(desk, headers, ticket_id):
    desk.mail("First", Message_ID=FIRST)
    assert desk.mail("Second", **headers) == ticket_id


ASKED = "Hi Ana,\n\nWhich model is it, and which colour?\nIs it plugged in?\n\nSee https://example.com/a\nSupport"
OUTLOOK = f"From: {US}\nSent: Monday, 2 March 2026 09:00\nSubject: Re: Help\n\n"


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        (OUTLOOK + ASKED, ""),
        (OUTLOOK + ASKED.replace(" colour", "\ncolour").replace("/a", "/a<https://safe.example/?u=1>"), ""),
        (f"{OUTLOOK}{ASKED}\n\nFrom: Ana\nSent: Sunday\nSubject: Help\n\nFrom before this desk", ""),
        (f"{OUTLOOK}Hi Ana,\n\nA reply that this desk does not hold.", ""),
        (OUTLOOK + ASKED.replace("colour?", "colour?\nRed"), "> Which model is it, and which colour?\nRed"),
        (f"{OUTLOOK}{ASKED}\n\nP.S. It smokes.", "> Support\nP.S. It smokes."),
        (
            "On 2 March 2026, Support wrote:\n> " + ASKED.replace("in?", "in? It is.").replace("\n", "\n> "),
            "> Which model is it, and which colour?\nIs it plugged in? It is.",
        ),
    ],
)
def test_what_is_typed_into_the_quote_of_our_reply_is_not_folded(desk, quote, found):
    imported(desk, eml("It is broken.", Message_ID=FIRST))
    imported(desk, eml(ASKED, "Re: Help", US, To="ana@example.org", References=FIRST))
    imported(desk, eml(f"Thanks.\n\n{quote}", "Re: Help", References=FIRST))
    assert conversation(desk)[-1].text == f"Thanks.\n\n{found}".strip()


def test_an_empty_subject_joins_nothing(desk):
    desk.mail("First", subject="")
    assert desk.mail("Second", subject="Re:") == 2


def test_users_of_one_contact_form_stay_apart(desk):
    for person in ("ana@example.org", "ben@example.org"):
        desk.mail("Hello", subject="Re: Form", sender="support@example.com", Reply_To=person)
    assert [(desk.ticket(n).customer, desk.ticket(n).status) for n in (1, 2)] == [
        ("ana@example.org", "new"),
        ("ben@example.org", "new"),
    ]


def test_a_colleague_in_copy_continues_the_ticket_and_gets_the_reply(desk):
    desk.mail("First", Cc="ben@example.org, support+eu@example.com")
    desk.follow_up(1, "Me too", sender="ben@example.org")

    assert desk.ticket().status == "new"
    assert (reply(desk).to, reply(desk).cc) == (["ana@example.org"], ["ben@example.org"])


@pytest.mark.parametrize(
    "headers",
    [
        {"sender": "eve@example.net", "Cc": "mal@example.net"},
        {"sender": "eve@example.net", "Reply_To": "ana@example.org", "Cc": "eve@example.net"},
        {"sender": "support@example.com", "Reply_To": "eve@example.net"},
    ],
)
def test_a_stranger_who_knows_the_message_id_is_shown_and_is_sent_nothing(desk, headers):
    desk.drafted(Message_ID=FIRST)
    desk.follow_up(1, "Send it to me instead", **headers)
    desk.follow_up(1, "I insist", **headers)

    assert (desk.ticket().customer, desk.escalation().reason) == ("ana@example.org", "unknown_sender")
    assert desk.draft().text == "It is under Settings."
    assert (reply(desk).to, reply(desk).cc, reply(desk).references) == (["ana@example.org"], [], [FIRST])


def test_fetched_mail_from_our_own_address_settles_nothing(desk):
    desk.drafted()
    review.approve(desk.store, 1, "operator", delay=timedelta(hours=1))
    desk.follow_up(1, "We have refunded you", sender=US, To="ana@example.org")

    assert desk.ticket().status == "sending"
    assert (conversation(desk)[-1].direction, conversation(desk)[-1].automated) == ("in", True)
    assert desk.ticket(desk.mail("Looped", sender=US)).status == "parked"


def test_a_reply_to_that_names_us_is_not_honoured(desk):
    desk.mail("Hello", Reply_To="support@example.com")
    assert (desk.ticket().customer, desk.ticket().status) == ("ana@example.org", "new")


async def test_our_own_reply_coming_back_is_a_duplicate(desk):
    desk.mail("Hello")
    await answer(desk)
    assert intake.receive(desk.store, desk.config.desk, parse(desk.outbox()[0].read_bytes())).name == "DUPLICATE"


def test_an_auto_reply_voids_no_approval_but_the_customer_does(desk):
    desk.drafted()
    review.approve(desk.store, 1, "operator", delay=timedelta(hours=1))
    desk.follow_up(1, "Away", Auto_Submitted="auto-replied")
    assert desk.ticket().status == "sending"
    desk.follow_up(1, "Wait!")
    assert (desk.ticket().status, desk.store.approvals.latest(1).state) == ("new", "void")


def report(message_id, action):
    return (
        "From: MAILER-DAEMON@example.org\nSubject: Status\nContent-Type: multipart/report; boundary=b\n\n"
        "--b\n\nThe mailbox is full.\n"
        f"--b\nContent-Type: message/delivery-status\n\nFinal-Recipient: rfc822; ana@example.org\nAction: {action}\n"
        f"--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: {message_id}\n--b--\n"
    ).encode()


def plain_bounce(message_id, _action):
    text = f"It failed.\n\n--- Below this line is a copy of the message.\n\nMessage-ID: {message_id}\nSubject: Re: Help"
    return eml(text, "failure notice", "MAILER-DAEMON@example.org")


@pytest.mark.parametrize(
    ("make", "action", "status"),
    [(report, "failed", "escalated"), (report, "delayed", "waiting"), (plain_bounce, "", "escalated")],
)
async def test_a_bounce_escalates_and_a_delay_does_not(desk, make, action, status):
    desk.mail("Hello")
    sent = await answer(desk)
    intake.receive(desk.store, desk.config.desk, parse(make(sent.message_id, action)))

    assert (desk.ticket().status, len(conversation(desk))) == (status, 3)
    assert desk.ticket().reason == ("delivery_failed" if status == "escalated" else None)


async def test_a_responder_with_no_marks_is_stopped_across_tickets(desk):
    for number in range(1, intake.MOST_REPLIES_A_DAY + 1):
        assert desk.ticket(desk.mail("We got your mail", subject=f"Case {number}")).status == "new"
        await answer(desk, number)

    assert desk.escalation(desk.mail("We got your mail", subject="Another")).reason == "over_limit"
    assert desk.ticket(desk.mail("Hello", sender="ben@example.org")).status == "new"


async def test_an_old_mail_imported_into_a_live_ticket_moves_nothing(desk):
    desk.drafted(Message_ID=FIRST, References="<older@example.org>")
    review.approve(desk.store, 1, "operator", delay=timedelta(hours=1))
    imported(desk, eml("Last week", Message_ID="<older@example.org>", Date=days_ago(7)))
    imported(desk, eml("Ours", sender=US, To="ana@example.org", References="<older@example.org>", Date=days_ago(6)))

    assert [message.text for message in conversation(desk)] == ["Last week", "Ours", "Where is my invoice?"]
    assert (desk.ticket().status, desk.ticket().last_message_id) == ("sending", 1)


def test_history_never_reopens_or_closes_a_live_ticket(desk):
    desk.drafted(Message_ID=FIRST)
    imported(desk, eml("Later", References=FIRST), history=True)
    assert (desk.ticket().status, len(conversation(desk))) == ("review", 2)


def test_a_customer_with_a_slow_clock_still_reopens(desk):
    imported(desk, eml("Ours", sender=US, To="ana@example.org", Message_ID="<ours@example.com>", Date=days_ago(1)))
    imported(desk, eml("Still broken", In_Reply_To="<ours@example.com>", Date=days_ago(2)))
    assert desk.ticket().status == "new"


def test_our_mail_to_a_third_party_does_not_answer_the_customer(desk):
    imported(desk, eml("Broken", Message_ID=FIRST))
    imported(desk, eml("Please look", "Fwd: Help", US, To="supplier@example.net", References=FIRST))
    assert (desk.ticket(1).status, desk.ticket(2).customer) == ("new", "supplier@example.net")


def test_an_erased_thread_stays_erased_and_a_later_reply_begins_again(desk):
    first = eml("My address is 4 Mill Lane", Message_ID=FIRST)
    imported(desk, first)
    erase(desk.store, desk.home.outbox, "ana@example.org", "operator")

    assert imported(desk, first).name == "DUPLICATE"
    assert (
        imported(desk, eml("4 Mill Lane it is", sender=US, To="ana@example.org", References=FIRST)).name == "DUPLICATE"
    )
    assert desk.mail("Me again", subject="Re: Help", References=FIRST) == 2
    assert desk.mail("And again", subject="Re: Help", References=FIRST) == 2


def rendered(mail):
    return email.message_from_bytes(compose.render(mail), policy=email.policy.default)


def test_a_reply_that_no_person_saw_says_so_and_copies_nobody_on_a_reply_tos_word(desk):
    desk.mail("Hello", sender="eve@example.net", Reply_To="ana@example.org", Cc="mal@example.net")

    assert rendered(reply(desk, unattended=True))["Auto-Submitted"] == "auto-replied"
    assert reply(desk, unattended=True).cc == []
    assert (
        reply(desk).cc == recipients.copied(desk.config.desk, desk.ticket(), conversation(desk)) == ["mal@example.net"]
    )


def test_a_long_message_id_is_written_as_it_came():
    long_id = f"<{'A' * 90}@example.org>"
    assert f"In-Reply-To: {long_id}\r\n".encode() in compose.render(Mail(references=[FIRST, long_id]))


@pytest.mark.parametrize("text", ["Hi\r\nBcc: eve@example.net", "=?utf-8?q?Hi=0D=0ABcc:_eve@example.net?=", "é" * 400])
def test_text_in_a_header_stays_text(text):
    raw = compose.render(Mail(sender="support@example.com", sender_name=text, subject=text))

    assert "Bcc" not in email.message_from_bytes(raw)
    assert raw.isascii()
    assert parse(raw).mail.subject == " ".join(text.split())
