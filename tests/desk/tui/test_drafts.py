from desk.tui.text import changes
from tests.support.screen import operator
from tickets import actors
from tickets.models import Draft, FollowUp
from tickets.operations import review, work

OWED = [FollowUp(what="Gift vouchers")]


def hand_in(desk, **draft):
    work.hand_in(desk.store, work.claim_next(desk.store, "test", "test"), actors.ai("supervisor"), Draft(**draft), None)


async def test_a_revision_shows_its_changes_and_foreign_mail_its_translations(desk):
    desk.drafted("Wo ist meine Rechnung?", "Sie steht unter [b]Konto.")
    review.request_revision(desk.store, 1, "sam", "Warmer")
    hand_in(desk, text="Sie steht gern unter [b]Konto.", translation="It is there.", request_translation="Where is it?")
    async with operator(desk) as sam:
        assert all(words in sam.screen for words in ("gern unter [b]Konto.", "It is there.", "Where is it?"))
        await sam.press("=")
        assert "Sie steht {+gern+} unter" in sam.screen


def test_only_the_words_that_changed_are_marked():
    before, after = "We regret the incident. It is in the post.", "So sorry. It is in the post."
    assert changes.side_by_side(before, after).plain == "[-We regret the incident.-] {+So sorry.+} It is in the post."


def test_marking_changes_never_alters_the_new_text():
    after = "Hi,\n\n返金しました。 Sorry  again!\n"
    for before in ("", "Hi, 返金します。", "word " * 2000):
        assert changes.with_additions(before, after).plain == after


async def test_one_key_clears_a_follow_up_before_or_after_sending(desk):
    for subject in ("Sent", "Unsent"):
        desk.mail("Do you sell vouchers?", subject=subject)
        hand_in(desk, text="I will find out.", follow_ups=OWED)
    review.approve(desk.store, 1, "sam")
    await desk.run()
    async with operator(desk) as sam:
        assert "still owed: Gift vouchers" in sam.screen
        await sam.press("F")
    async with operator(desk) as sam:
        assert "Gift vouchers" in sam.screen
        await sam.press("F")
    assert (desk.ticket(1).status, desk.draft(2).follow_ups) == ("resolved", [])
