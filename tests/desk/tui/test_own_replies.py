"""A reply that an operator wrote afresh never gains a draft's action."""

from tests.support.screen import operator, worked
from tickets import actors
from tickets.models import Action, Draft
from tickets.money import Money
from tickets.operations import review, work

REFUND = Action(
    kind="refund", worker="billing", effect="Refund 49.00 USD of ch_1.", source="charges.csv", target="ch_1",
    money=Money(minor=4900, currency="USD"),
)  # fmt: skip
REFUNDING = {"text": "I've refunded 49.00 USD.", "actions": [REFUND]}


def draft_a_refund(desk):
    claim = work.claim_next(desk.store, "test", "scripted")
    work.hand_in(desk.store, claim, actors.ai("supervisor"), Draft(**REFUNDING), None)


async def test_when_it_is_resumed_in_a_later_session_while_an_edit_keeps_the_action(desk):
    worked(desk, "Charged twice.", REFUNDING), worked(desk, "Me too.", REFUNDING)
    async with operator(desk) as sam:
        await sam.burst("w", *"No.", "escape", "j", "e", *"Yes. ")
    async with operator(desk) as sam:
        await sam.burst("e", "ctrl+s", "j", "e", "ctrl+s")
    assert "No." in desk.draft(1).text
    assert desk.draft(1).actions == []
    assert (desk.draft(2).text, desk.draft(2).actions) == ("Yes. I've refunded 49.00 USD.", [REFUND])


async def test_when_a_draft_arrives_while_it_is_unsaved(desk):
    desk.mail("Charged twice.")
    async with operator(desk) as sam:
        await sam.burst("e", *"No.", "escape")
        draft_a_refund(desk)
        await sam.sees("Refund 49.00 USD")
        await sam.burst("e", "ctrl+s")
    assert "No." in desk.draft().text
    assert desk.draft().actions == []


async def test_when_it_is_brought_back_after_a_new_message_stopped_it(desk):
    desk.drafted(text="No.")
    review.approve(desk.store, 1, "sam")
    desk.follow_up(1, "Please?")
    draft_a_refund(desk)
    async with operator(desk) as sam:
        await sam.burst("e", "ctrl+s")
    assert (desk.draft().text, desk.draft().actions) == ("No.", [])
