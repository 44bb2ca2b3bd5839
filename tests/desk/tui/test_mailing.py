"""Writing first, recipients, files, forwards and splitting, by their keys."""

from tests.support.screen import NARROW, operator
from tickets.lifecycle import Status


async def test_a_new_mail_survives_a_mistyped_address_and_takes_a_file_by_completion(desk, tmp_path):
    (tmp_path / "invoice-march.pdf").write_bytes(b"%PDF")
    async with operator(desk, size=NARROW) as sam:
        await sam.burst("C", *"bo@example", "enter", "enter", *"Invoice", "enter", *"Here it is.", "ctrl+s")
        assert "is not a mail address" in sam.screen
        await sam.burst("tab", "end", *".net", "ctrl+s")
        await sam.burst("+", *"~/inv", "tab", "enter")
        assert "⎘ invoice-march.pdf" in sam.screen
        await sam.burst("-", "enter")
        await sam.approve()
    assert (desk.ticket().customer, desk.ticket().status) == ("bo@example.net", Status.SENDING)
    assert (desk.draft().text, desk.draft().envelope.files) == ("Here it is.\n\nBest regards,\nSupport", [])


async def test_cc_is_in_view_below_a_long_mail_and_can_be_changed(desk):
    desk.drafted("A line.\n" * 60, Cc="cy@example.org")
    async with operator(desk, size=NARROW) as sam:
        await sam.press("enter")
        assert "Cc cy@example.org" in sam.screen
        await sam.burst("W", "tab", *"di@example.org", "enter")
        assert "Cc di@example.org" in sam.screen


async def test_more_recipients_than_fit_are_shown_before_the_approval(desk):
    desk.drafted(Cc=", ".join(f"person{number}@example.org" for number in range(20)))
    async with operator(desk, size=NARROW) as sam:
        await sam.press("enter")
        await sam.approve()
        assert "person19@example.org" in sam.screen
        assert desk.ticket().status is Status.REVIEW


async def test_a_forward_is_edited_and_discarded_and_the_unsaved_reply_is_kept(desk):
    desk.drafted()
    async with operator(desk) as sam:
        await sam.burst("e", *"Dear Ana. ", "escape")
        await sam.burst(">", *"parts@vendor.example", "enter", "enter", *"Yours?", "escape")
        assert "Esc again throws it away" in sam.screen
        await sam.press("ctrl+s")
        assert "To parts@vendor.example" in sam.screen
        await sam.burst("e", *"Hello. ", "ctrl+s")
        assert desk.draft().text.startswith("Hello. Yours?\n\n-----")
        await sam.burst("X", "enter")
        await sam.burst("e", "ctrl+s")
    assert (desk.draft().text, desk.draft().side) == ("Dear Ana. It is under Settings.", None)


async def test_a_message_is_split_off(desk):
    desk.configure('[screen.keys]\nsplit = "Y"\n')
    desk.follow_up(desk.mail("First."), "Second.")
    async with operator(desk) as sam:
        await sam.burst("Y", "enter", *"Another", "enter")
    assert (desk.ticket(2).subject, desk.store.messages.conversation(2)[0].text) == ("Another", "Second.")
