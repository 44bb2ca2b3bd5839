"""The acknowledgement goes once, and only to a person who has just written."""

from datetime import timedelta
from email import message_from_bytes

import pytest

from desk.service.acknowledging import Acknowledger
from tests.support.desk import eml
from tests.support.mail import SECRET, smtp_server
from tickets import events
from tickets.audit import erase
from tickets.events import Content
from tickets.mail.conversation import open_request
from tickets.mail.reading.parse import parse
from tickets.models import Draft, Escalation, Reason
from tickets.operations import intake, pausing, review, splitting, work
from tickets.util import clock

ON = 'acknowledgement = "We have your mail, as ticket {ticket}."\n'


@pytest.fixture
def desk(desk):
    desk.configure(ON)
    return desk


def work_on_all(desk, reason=None, **routing):
    while claim := work.claim_next(desk.store, "test", "scripted"):
        gated = events.Gated(reason is not Reason.SENSITIVE, Content.of({"scores": {}, **routing}), Content.of({}))
        work.append(desk.store, claim, "ai:gate", gated)
        escalation = reason and Escalation(reason=reason, detail="Why.")
        work.hand_in(desk.store, claim, "ai:supervisor", Draft(text="A draft."), escalation)


async def acknowledge(desk, inbox="default"):
    """As a service that has just started would."""
    return await Acknowledger(desk.home, desk.store, inbox).acknowledge_due()


async def test_it_goes_once_to_the_sender_alone_and_answers_nothing(desk):
    desk.mail("Where is my invoice?", Cc="bo@example.org")
    assert await acknowledge(desk) == 0
    work_on_all(desk)
    assert [await acknowledge(desk), await acknowledge(desk)] == [1, 0]
    (sent,) = [message_from_bytes(path.read_bytes()) for path in desk.outbox()]
    assert (sent["To"], sent["Cc"], sent["Auto-Submitted"]) == ("ana@example.org", None, "auto-replied")
    assert sent.get_payload().split() == ["We", "have", "your", "mail,", "as", "ticket", "1.", "Support"]
    assert (desk.ticket().status, desk.draft().text) == ("review", "A draft.")

    assert desk.mail("It is March's.", subject="Changed", In_Reply_To=sent["Message-ID"]) == 1
    assert "Where is my invoice?" in open_request(desk.store.messages.conversation(1))
    desk.mail("Another matter.", subject="Other")
    work_on_all(desk)
    assert await acknowledge(desk) == 0
    erase.erase(desk.store, desk.home.outbox, "ana@example.org", "kim")
    assert desk.outbox() == []


@pytest.mark.parametrize("doubt", [{"maybe_sensitive": {"category": "self_harm", "quote": "Hi"}}, {"unfamiliar": True}])
async def test_none_goes_to_mail_that_may_be_sensitive(desk, doubt):
    desk.mail("Hi")
    work_on_all(desk, **doubt)
    assert await acknowledge(desk) == 0


@pytest.mark.parametrize(
    "case",
    [
        "off",
        "machine",
        "spam",
        "imported",
        "sensitive",
        "novel",
        "reply-to",
        "approved",
        "paused",
        "late",
        "other inbox",
    ],
)
async def test_who_gets_none(desk, case, monkeypatch):
    desk.configure("" if case == "off" else f'{ON}[inboxes.shop]\naddress = "shop@example.com"')
    headers = {
        "machine": {"Auto_Submitted": "auto-generated"},
        "spam": {"X_Spam_Flag": "YES"},
        "reply-to": {"Reply_To": "victim@example.net"},
        "other inbox": {"To": "shop@example.com"},
    }
    intake.receive(desk.store, desk.config.desk, parse(eml("Hi", **headers.get(case, {}))), imported=case == "imported")
    if case == "late":
        later = clock.now() + timedelta(hours=2)
        monkeypatch.setattr(clock, "now", lambda: later)
    work_on_all(desk, Reason(case) if case in ("sensitive", "novel") else None)
    if case == "approved":
        review.approve(desk.store, 1, "kim")
    if case == "paused":
        pausing.pause(desk.store, "kim")
    assert [await acknowledge(desk), await acknowledge(desk, "shop"), desk.outbox()] == [0, 0, []]


async def test_a_refused_one_is_recorded_and_never_repeated(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("MAIL_SECRET", SECRET)
    with smtp_server(tmp_path) as server:
        desk.configure(ON + server.settings())
        server.refusals["ana@example.org"] = "450 Try later"
        desk.mail("Hello")
        desk.mail("Hello", sender="bo@example.org")
        work_on_all(desk, Reason.NO_ANSWER)
        assert [await acknowledge(desk), await acknowledge(desk)] == [2, 0]
    assert [envelope.rcpt_tos for envelope in server.received] == [["bo@example.org"]]
    assert "450 Try later" in desk.events(1, "acknowledgement_failed")[0].fields["error"]


async def test_a_ticket_that_an_operator_split_off_gets_none(desk):
    desk.mail("Where is my invoice?", Cc="bo@example.org")
    desk.follow_up(1, "And mine?", sender="bo@example.org")
    splitting.split(desk.store, desk.config.desk, 1, "sam", desk.ticket().last_message_id)
    work_on_all(desk)
    await acknowledge(desk)
    assert [path for path in desk.outbox() if b"To: bo@" in path.read_bytes()] == []
