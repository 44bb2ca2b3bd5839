"""Erasure and verification reach the copies that the desk makes of a mail: forwards, splits and acknowledgements."""

from email import message_from_bytes, policy

from tests.support.desk import eml
from tickets.audit.erase import erase
from tickets.audit.verify import verify
from tickets.mail.reading.parse import parse
from tickets.mail.transport import outbox
from tickets.models import Direction
from tickets.operations import delivery, forwarding, intake, review, splitting, triage

CY = "cy@example.org"


def test_a_forward_keeps_neither_the_words_nor_the_files_of_someone_who_was_copied_in(desk):
    desk.drafted("My lid broke.", Cc=CY, Message_ID="<first@example.org>")
    raw = eml("I cut my thumb on it.", "Re: Help", CY, In_Reply_To="<first@example.org>")
    mail = message_from_bytes(raw, policy=policy.default)
    mail.add_attachment(b"a-photo-of-a-thumb", "image", "png", filename="photo.png")
    intake.receive(desk.store, desk.config.desk, parse(mail.as_bytes()))
    forwarding.forward(desk.store, desk.config.desk, 1, "sam", to=["parts@vendor.example"], note="Is this known?")
    outgoing = delivery.start(desk.store, desk.config.desk, review.approve(desk.store, 1, "sam").id, "test")
    delivery.finish(desk.store, desk.config.desk, outgoing, "smtp")

    erase(desk.store, desk.home.outbox, CY, "sam")
    assert b"thumb" not in desk.store.path.read_bytes()
    first, *_, last = desk.store.messages.conversation(1, with_side=True)
    assert (first.text, last.direction, last.text) == ("My lid broke.", Direction.SIDE, "Is this known?")
    assert not verify(desk.store).damage


def test_an_acknowledgement_goes_though_its_address_is_spelt_for_the_wire(desk):
    desk.mail("Hello.", sender="ana@xn--mller-kva.example")
    outbox.put_acknowledgement(desk.home.outbox, 1, b"To: ana@in-another-spelling.example\r\n\r\nWe have it.")
    outbox.put_acknowledgement(desk.home.outbox, 2, b"To: ben@example.org\r\n\r\nWe have it.")
    erase(desk.store, desk.home.outbox, desk.ticket().customer, "sam")
    assert [path.name[:6] for path in desk.outbox()] == ["000002"]


def test_a_message_can_be_split_off_after_two_merges(desk):
    for subject in ("One", "Two", "Three"):
        desk.mail("Hello.", subject=subject)
    triage.merge(desk.store, 3, 2, "sam")
    triage.merge(desk.store, 2, 1, "sam")
    splitting.split(desk.store, desk.config.desk, 1, "sam", desk.ticket().last_message_id)
    assert not verify(desk.store).damage
