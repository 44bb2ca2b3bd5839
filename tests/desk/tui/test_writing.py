import sys
from contextlib import nullcontext

from tests.support.screen import NARROW, operator, worked
from tickets.models import Evidence

NO_ANSWER = {"reason": "no_answer", "detail": "Nothing fits."}


async def test_an_edit_becomes_the_next_draft_with_its_warnings(desk):
    desk.drafted(text="Answer.")
    async with operator(desk) as sam:
        await sam.press("e")
        await sam.type("See http://x.io/y ")
        await sam.press("ctrl+s")
        assert "Draft 2 · by sam" in sam.screen
    assert desk.draft().text == "See http://x.io/y Answer."
    assert "http://x.io/y" in desk.draft().warnings[0]


async def test_saving_without_a_change_makes_no_new_draft(desk):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.press("e", "ctrl+s")
    assert desk.draft().version == 1


async def test_writing_my_own_reply_to_an_escalation(desk):
    worked(desk, "Odd question.", escalation=NO_ANSWER)
    async with operator(desk, size=NARROW) as sam:
        await sam.press("w", "ctrl+s")
        assert "not written anything" in sam.screen
        await sam.type("Yes.")
        assert "Odd question." in sam.screen
        await sam.press("ctrl+s")
        await sam.approve()
    assert desk.draft().text == "Hi Ana,\n\nYes.\n\nBest regards,\nSupport"
    assert desk.ticket().status == "sending"


async def test_unsaved_text_is_there_after_the_app_dies(desk):
    desk.drafted(text="Answer.")
    async with operator(desk) as sam:
        await sam.press("e")
        await sam.type("Half ")
    async with operator(desk, "kim") as kim:
        assert "unsaved edit" not in kim.screen
    async with operator(desk) as sam:
        assert "unsaved edit" in sam.screen
        await sam.press("y")
        assert "Unsaved edit" in sam.screen
        await sam.press("escape", "e", "ctrl+s")
        assert "unsaved edit" not in sam.screen
    assert desk.draft().text == "Half Answer."


async def test_a_message_during_an_edit_shows_a_banner_and_the_text_stays(desk):
    desk.drafted(text="Answer.")
    async with operator(desk) as sam:
        await sam.press("e")
        await sam.type("Mine. ")
        desk.follow_up(1, "Never mind that.")
        await sam.sees("The customer wrote again: Never mind that.")
        await sam.press("ctrl+s")
        assert desk.draft() is None
        assert "Mine. Answer." in sam.screen
        await sam.press("ctrl+s")
    assert desk.draft().text == "Mine. Answer."


async def test_a_message_in_the_undo_window_stops_the_reply_and_keeps_its_text(desk):
    desk.configure("undo_seconds = 600")
    desk.drafted(text="The approved words.")
    async with operator(desk) as sam:
        await sam.press("y")
        desk.follow_up(1, "One more thing.")
        await sam.sees("#1 was not sent, because the customer wrote again")
        await sam.click("Working")
        assert "One more thing." in sam.screen
        await sam.press("e")
        assert "The approved words." in sam.screen


async def test_a_canned_reply_is_filled_in_from_the_customer(desk):
    desk.write("canned/plan.txt", "Hi {name}, you are on {accounts.plan} (#{ticket}). {unknown}")
    desk.write("records/accounts.csv", "email,plan\nana@example.org,Pro\n")
    worked(desk, "Which plan?", escalation=NO_ANSWER)
    async with operator(desk) as sam:
        await sam.press("c", "enter", "ctrl+s")
    assert desk.draft().text == "Hi Ana, you are on Pro (#1). {unknown}"


async def test_one_key_inserts_the_nearest_passage(desk):
    near = Evidence(id="a", kind="article", source="vat.md", title="VAT", text="Add it in Settings.", confident=False)
    worked(desk, "VAT?", escalation=NO_ANSWER | {"evidence": [near]})
    async with operator(desk) as sam:
        await sam.press("I", "ctrl+s")
    assert desk.draft().text == "Hi Ana,\n\nAdd it in Settings.\n\nBest regards,\nSupport"


async def test_the_users_own_editor(desk, monkeypatch, tmp_path):
    desk.drafted(text="Answer.")
    script = tmp_path / "my editor.py"
    script.write_text("import sys; open(sys.argv[2], 'a').write(sys.argv[1])")
    monkeypatch.delenv("VISUAL", raising=False)
    async with operator(desk) as sam:
        monkeypatch.setattr(sam.app, "suspend", nullcontext)  # A headless app has no terminal to hand over.
        monkeypatch.delenv("EDITOR", raising=False)
        await sam.press("E")
        assert "Set EDITOR" in sam.screen
        monkeypatch.setenv("EDITOR", f"{sys.executable} '{script}' More.")
        await sam.press("E")
    assert desk.draft().text == "Answer.\nMore."
    async with operator(desk) as sam:
        assert "More." in sam.screen and "unsaved" not in sam.screen
