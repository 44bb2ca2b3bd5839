from email import message_from_bytes, policy

from desk.tui import workbench
from tests.support.screen import NARROW, operator, worked
from tickets.models import Action
from tickets.money import Money
from tickets.operations import review

HACKED = {"reason": "sensitive", "category": "security", "detail": "It may be an incident.", "quote": "I was hacked"}
REFUND = Action(
    kind="refund", worker="billing", effect="Refund 49.00 USD of ch_1.", source="charges.csv", target="ch_1",
    money=Money(minor=4900, currency="USD"),
)  # fmt: skip


async def test_it_opens_on_the_escalations_with_the_reason_and_the_words(desk):
    desk.drafted()
    worked(desk, "Hello. I was hacked.", escalation=HACKED | {"tried": ["Round 1: nothing found."]})
    async with operator(desk) as sam:
        assert sam.ticket_id == 2
        for words in ("▸Escalated 1", "Review 1", "It may be an incident.", "“I was hacked”", "nothing found"):
            assert words in sam.screen


async def test_one_key_approves_and_opens_the_next_and_the_reply_is_threaded(desk):
    desk.configure("undo_seconds = 0")
    desk.drafted(text="First answer.", Message_ID="<q1@example.org>")
    desk.drafted(text="Second answer.")
    async with operator(desk) as sam:
        await sam.press("y")
        assert (sam.ticket_id, sam.listed) == (2, [2])
        assert "Second answer." in sam.screen
        assert "not mailed" in sam.screen
        await desk.run()
        await sam.sees("The reply to #1 was not mailed")

    (reply,) = [message_from_bytes(path.read_bytes(), policy=policy.default) for path in desk.outbox()]
    assert (reply["To"], reply["In-Reply-To"]) == ("ana@example.org", "<q1@example.org>")
    assert reply.get_content().strip() == "First answer."
    assert desk.events(1, "approved")[0].actor == "sam"


async def test_undo_stops_the_reply_and_returns_to_the_ticket(desk):
    desk.configure("undo_seconds = 600")
    desk.drafted(), desk.drafted()
    async with operator(desk) as sam:
        await sam.press("y", "u")
        assert sam.ticket_id == 1
    await desk.run()
    assert (desk.ticket(1).status, desk.outbox()) == ("review", [])


async def test_a_held_key_approves_only_the_ticket_that_was_read(desk, monkeypatch):
    monkeypatch.setattr(workbench, "READING_SECONDS", 600)
    desk.drafted(), desk.drafted(), desk.drafted()
    async with operator(desk) as sam:
        sam.workbench.view.reading_since = -1000
        await sam.press("y", "y", "y")
        assert "Read it, then press y" in sam.screen
    assert [desk.ticket(n).status for n in (1, 2, 3)] == ["sending", "review", "review"]


async def test_when_narrow_y_first_shows_the_draft(desk):
    desk.drafted(text="The whole answer.")
    async with operator(desk, size=NARROW) as sam:
        assert "The whole answer." not in sam.screen
        await sam.press("y")
        assert "The whole answer." in sam.screen
        assert desk.ticket().status == "review"
        await sam.approve()
    assert desk.ticket().status == "sending"


async def test_a_draft_that_a_colleague_changed_is_not_approved_unseen(desk):
    desk.drafted()
    async with operator(desk) as sam:
        review.edit(desk.store, 1, "kim", "Something else entirely.")
        await sam.press("y")
        assert desk.ticket().status == "review"


async def test_a_lowered_refund_is_approved_only_once_the_reply_agrees(desk):
    worked(desk, "Charged twice.", draft={"text": "I've refunded 49.00 USD.", "actions": [REFUND]})
    async with operator(desk) as sam:
        await sam.press("L", "2", "0", "enter")
        assert "Refund 20.00 USD of ch_1." in sam.screen
        await sam.press("y", "enter")
        assert "The reply says 49.00 USD, but the action is for 20.00 USD" in sam.screen
    assert desk.ticket().status == "review"


async def test_money_needs_its_own_confirmation_and_the_reply_waits_for_the_task(desk):
    desk.configure("undo_seconds = 0")
    desk.write("records/charges.csv", "email,id,amount,currency\nana@example.org,ch_1,49.00,USD\n")
    worked(desk, "Charged twice.", draft={"text": "I've refunded 49.00 USD.", "actions": [REFUND]})
    async with operator(desk) as sam:
        assert "Refund 49.00 USD of ch_1." in sam.screen
        await sam.press("y", "y")
        assert "Confirm 49.00 USD" in sam.screen
        assert desk.ticket().status == "review"
        await sam.press("enter")
        await desk.run()
        await sam.sees("Tasks 1")
        assert desk.outbox() == []

        await sam.click("Tasks")
        await sam.press("d", "enter")
    await desk.run()
    assert len(desk.outbox()) == 1


async def test_a_revision_says_that_the_local_engine_cannot_rewrite(desk):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.press("r")
        assert "cannot rewrite" in sam.screen
        await sam.type("use VAT")
        await sam.press("enter")
    assert desk.ticket().status == "new"
    assert desk.store.tickets.guidance(desk.ticket()).feedback == ["use VAT"]


async def test_reroute(desk):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.press("R", "j", "space", "j", "space", "enter")
    assert desk.store.tickets.guidance(desk.ticket()).workers == ["technical", "account"]


async def test_take_over_and_then_hand_back_and_close_by_mouse(desk):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.press("t")
        assert (desk.ticket().owner, desk.ticket().reason) == ("sam", "taken_over")
        await sam.click("hand back")
        assert (desk.ticket().owner, desk.ticket().status) == (None, "new")
        await sam.click("close")
    assert desk.ticket().status == "resolved"


async def test_a_refusal_is_shown_and_the_app_stays_up(desk):
    worked(desk, "I was hacked.", escalation=HACKED)
    async with operator(desk) as sam:
        await sam.press("y")
        assert "no draft to approve" in sam.screen
        await sam.press("u")
        assert "nothing to undo" in sam.screen


async def test_one_key_pauses_the_desk(desk):
    async with operator(desk) as sam:
        await sam.press("P")
        await sam.sees("Paused by sam")
        await sam.press("P")
        await sam.sees("Paused by sam", gone=True)


async def test_replay_steps_back_and_forth_and_shows_the_diff_and_the_approver(desk):
    desk.drafted(text="Same line.\nOld line.")
    review.edit(desk.store, 1, "kim", "Same line.\nNew line.")
    review.approve(desk.store, 1, "kim")
    async with operator(desk, size=NARROW) as sam:
        await sam.click("Sending")
        await sam.press("h", "j", "j", "j")
        assert "- Old line." in sam.screen
        assert "+ New line." in sam.screen
        assert "kim           Approved draft 2" in sam.screen
        await sam.press("k")
        assert "step 3 of 5" in sam.screen
        await sam.press("escape")
        assert "▸Sending" in sam.screen
