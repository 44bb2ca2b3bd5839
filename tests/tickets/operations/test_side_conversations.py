"""A side conversation never reaches the customer or a model, and never counts as our reply."""

import pytest

from agents.suggestions import past_reply
from desk.export import export
from desk.views import ticket_json
from tests.support.desk import eml
from tests.tickets.operations.test_writing import send
from tickets.audit import erase
from tickets.audit.narrate import narrate
from tickets.audit.replay import without_side_conversations
from tickets.lifecycle import Status
from tickets.mail.reading.parse import parse
from tickets.models import Direction, Reason
from tickets.operations import composing, envelopes, forwarding, intake, review, triage
from tickets.store import crosscheck
from tickets.util.errors import Refused

VENDOR = "parts@vendor.example"


def forward(desk, note="Our profit is thin.", to=VENDOR):
    return forwarding.forward(desk.store, desk.config.desk, 1, "sam", to=[to], note=note)


def vendor_answers(desk, mail, text="It costs us 3 euros.", **headers):
    headers = headers or {"In_Reply_To": mail["Message-ID"]}
    return desk.mail(text, subject=f"Re: {mail['Subject']}", sender=VENDOR, **headers)


async def test_a_forward_has_the_mail_but_no_note_and_leaves_the_ticket_as_it_was(desk):
    desk.drafted("My lid broke.", Cc="cy@example.org", Message_ID="<first@example.org>")
    triage.add_note(desk.store, 1, "sam", "She is difficult.")
    assert forward(desk).status is Status.REVIEW
    mail = await send(desk)

    assert (mail["To"], mail["Cc"], mail["Subject"]) == (VENDOR, None, "Fwd: Help [#1]")
    assert "My lid broke." in mail.get_content()
    assert [words for words in ("difficult", "first@example.org") if words in str(mail)] == []
    assert (desk.ticket().status, desk.draft().text, desk.draft().side) == (
        Status.REVIEW,
        "It is under Settings.",
        None,
    )
    assert desk.draft().author == "ai:supervisor"
    assert (desk.events(kind="sent"), past_reply.last_of(desk.store, desk.ticket())) == ([], None)


@pytest.mark.parametrize("headers", [{}, {"X_Mailer": "one that drops References"}])
async def test_the_answer_comes_before_a_person_and_reaches_neither_customer_nor_model(desk, headers):
    desk.configure("html_replies = true\n")
    desk.drafted("My lid broke.")
    forward(desk)
    forwarded = await send(desk)
    assert vendor_answers(desk, forwarded, **headers) == 1
    await desk.run()
    assert (desk.ticket().status, desk.ticket().reason) == (Status.ESCALATED, Reason.SIDE_ANSWER)

    forward(desk, "Our profit cannot bear that.")
    shown = ticket_json.for_operators(desk.store, desk.config.desk, desk.ticket(), is_whole=True)
    assert [message["direction"] for message in shown["messages"]] == ["in", "side", "side"]
    for_models = [
        desk.store.messages.conversation(1),
        ticket_json.whole(desk.store, desk.ticket()),
        narrate(without_side_conversations(desk.events())),
    ]
    assert "My lid broke." not in (second := str(await send(desk)))
    assert forwarded["Message-ID"] in second or headers
    for text in (str(for_models), str(await send(desk))):
        assert [words for words in ("profit", "3 euros", VENDOR, forwarded["Message-ID"]) if words in text] == []


@pytest.mark.parametrize(
    "put", [lambda desk: review.take_over(desk.store, 1, "sam"), lambda desk: triage.close(desk.store, 1, "sam")]
)
@pytest.mark.parametrize("is_sent", [True, False])
async def test_the_ticket_returns_to_its_queue_whether_the_forward_is_sent_or_discarded(desk, put, is_sent):
    desk.mail("My lid broke.")
    before = put(desk)
    forward(desk)
    if is_sent:
        review.approve(desk.store, 1, "sam")
        review.undo(desk.store, 1, "sam")
        await send(desk)
    else:
        forwarding.discard(desk.store, 1, "sam")
    assert (desk.ticket().status, desk.ticket().reason, desk.draft()) == (before.status, before.reason, None)
    assert list(crosscheck.disagreements(desk.store)) == []


@pytest.mark.parametrize(("history", "status"), [(False, Status.ESCALATED), (True, Status.REVIEW)])
async def test_an_imported_answer_is_news_unless_it_is_history(desk, history, status):
    desk.drafted()
    forward(desk)
    answer = eml("It costs us 3 euros.", "Re: Lid", VENDOR, In_Reply_To=(await send(desk))["Message-ID"])
    intake.receive(desk.store, desk.config.desk, parse(answer), imported=True, history=history)
    assert (desk.ticket().status, len(desk.store.messages.conversation(1, with_side=True))) == (status, 3)


def test_a_side_mail_and_a_reply_cannot_be_mixed_up(desk):
    desk.drafted()
    with pytest.raises(Refused, match="never gets a side conversation"):
        forward(desk, to="Ana@example.org")
    forward(desk)
    with pytest.raises(Refused, match="never gets a side conversation"):
        envelopes.change(desk.store, desk.config.desk, 1, "sam", cc=["ana@example.org"])
    with pytest.raises(Refused, match="approve or discard it first"):
        review.edit(desk.store, 1, "kim", "Dear Ana,")
    desk.follow_up(1, "Any news?")
    review.edit(desk.store, 1, "kim", "Dear Ana,")
    assert (desk.draft().envelope.to, desk.draft().side) == ([], None)


async def test_it_is_exported_and_erased_with_its_ticket(desk, tmp_path):
    desk.drafted()
    forward(desk)
    forwarded = await send(desk)
    vendor_answers(desk, forwarded)
    assert export(desk.store, tmp_path / "all.mbox") == (1, 3)
    erase.erase(desk.store, desk.home.outbox, "ana@example.org", "sam")
    vendor_answers(desk, forwarded, "About ana@example.org: 3 euros.")
    assert b"3 euros" not in desk.home.database.read_bytes()
    assert [each.direction for each in desk.store.messages.conversation(1, with_side=True)].count(Direction.SIDE) == 2
    assert desk.outbox() == []


def test_a_merge_drops_no_unsent_side_mail_or_first_mail(desk):
    desk.drafted("My lid broke.")
    other = desk.drafted("And my cup.", subject="Cup")
    forward(desk)
    first = composing.compose(desk.store, desk.config.desk, "sam", to=["ana@example.org"], subject="Hi", text="Hi.")
    for unsent, why in [(1, "side mail that waits"), (first.id, "has not been sent")]:
        for pair in [(unsent, other), (other, unsent)]:
            with pytest.raises(Refused, match=why):
                triage.merge(desk.store, *pair, "sam")
