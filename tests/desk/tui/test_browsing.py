import pytest
from rich.cells import cell_len

from tests.support.screen import NARROW, WIDE, operator, worked
from tickets.models import Evidence, Item
from tickets.operations import triage

HOSTILE = "[/] [@click=app.quit]x[/] [b]\\[ \x1b]52;c;aGk=\x07 \x1b[2J \x9b31m \u202e"


async def test_rows_do_not_move_under_the_cursor(desk):
    for _ in range(3):
        worked(desk, "Odd.", escalation={"reason": "novel", "detail": "Odd."})
    async with operator(desk) as sam:
        await sam.press("j")
        triage.close(desk.store, 1, "kim")
        worked(desk, "Help.", escalation={"reason": "sensitive", "category": "self_harm", "detail": "Read it now."})
        await sam.sees("self-harm")
        assert (sam.listed, sam.ticket_id) == ([1, 2, 4, 3], 2)
        assert "→ resolved" in sam.screen
        await sam.press("exclamation_mark")
        assert sam.listed == [4, 2, 3]


async def test_a_new_escalation_rings_the_bell(desk, monkeypatch):
    rings = []
    async with operator(desk) as sam:
        monkeypatch.setattr(sam.app, "bell", lambda: rings.append(1))
        desk.drafted()
        await sam.sees("Review 1")
        assert rings == []
        worked(desk, "Odd.", escalation={"reason": "novel", "detail": "Odd."})
        await sam.sees("Escalated 1")
        assert rings == [1]


async def test_search_as_you_type(desk):
    desk.drafted("The printer jams.", subject="Printer"), desk.drafted("My invoice is wrong.", subject="Bill")
    async with operator(desk) as sam:
        await sam.press("slash")
        await sam.type("invo")
        assert sam.listed == [2]
        await sam.type('" [/] AND (')
        assert "No ticket matches" in sam.screen
        await sam.press("escape")
        assert sam.listed == [1, 2]


async def test_marked_tickets_are_assigned_snoozed_and_closed_together(desk):
    for _ in range(5):
        desk.drafted()
    async with operator(desk) as sam:
        await sam.press("space", "space", "at", "enter")
        await sam.press("k", "k", "space", "space", "s")
        await sam.type("2h")
        await sam.press("enter", "space", "space", "x")
        assert sam.listed == [5]
    assert [desk.ticket(n).status for n in range(1, 6)] == ["snoozed", "snoozed", "resolved", "resolved", "review"]
    assert [desk.ticket(n).assignee for n in (1, 2, 3)] == ["sam", "sam", None]


async def test_note_tags_priority_and_merge(desk):
    desk.drafted(subject="First"), desk.drafted("And another thing.", subject="Second")
    async with operator(desk) as sam:
        await sam.press("n", "V", "I", "P", "enter", "number_sign", "b", "u", "g", "enter", "p", "enter")
        assert "private note" in sam.screen
        assert (desk.ticket().tags, desk.ticket().priority.name) == (["bug"], "URGENT")
        await sam.press("j", "m", "enter")
        assert desk.ticket(2).merged_into is None
        await sam.press("enter")
        assert (desk.ticket(2).merged_into, sam.ticket_id) == (1, 1)
        assert "And another thing." in sam.screen


async def test_the_customers_records_and_other_tickets_are_one_key_away(desk):
    desk.write("records/accounts.csv", "email,plan\nana@example.org,Pro\nbo@example.org,Secret\n")
    desk.drafted(subject="First"), desk.drafted(subject="Second")
    async with operator(desk) as sam:
        await sam.press("o")
        assert "plan: Pro" in sam.screen
        assert "Secret" not in sam.screen
        await sam.press("enter")
        assert sam.ticket_id == 2


async def test_quoted_history_and_earlier_messages_are_folded(desk):
    desk.mail("The very first words.")
    for number in range(5):
        desk.follow_up(1, f"More {number}.\n\nOn 2 March 2026, Ana wrote:\n> quoted{number}")
    async with operator(desk, size=(140, 120)) as sam:
        assert "quoted4" not in sam.screen
        assert "very first" not in sam.screen
        await sam.press("z", "Z")
        assert "quoted4" in sam.screen
        assert "very first" in sam.screen


async def test_a_long_queue_loads_as_the_cursor_goes(desk):
    with desk.store.transaction():
        for _ in range(160):
            desk.drafted()
    async with operator(desk) as sam:
        await sam.press(*["pagedown"] * 9)
        assert sam.ticket_id == 160


@pytest.mark.parametrize("size", [WIDE, NARROW])
async def test_customer_text_stays_text_on_every_screen(desk, size):
    evidence = Evidence(id="a", kind="article", source=HOSTILE, title=HOSTILE, text=HOSTILE)
    found = {"evidence": [evidence]}
    found["checklist"] = [Item(summary=HOSTILE, quote=HOSTILE, worker="billing", answered=False, note=HOSTILE)]
    escalation = {"reason": "no_answer", "detail": HOSTILE, "quote": HOSTILE, "tried": [HOSTILE]} | found
    draft = {"text": HOSTILE, "warnings": [HOSTILE]} | found
    worked(desk, HOSTILE, draft, escalation, subject=HOSTILE, sender='"[/] [b]" <ana@example.org>')
    triage.tag(desk.store, 1, "kim", [HOSTILE])
    async with operator(desk, size=size) as sam:
        await sam.click("[@click=app.quit]x")
        for keys in (["enter"], ["i"], ["escape", "o"], ["escape", "h", "j", "j", "j"], ["escape", "e"]):
            await sam.press(*keys)
            assert "[@click=app.quit]" in sam.screen
            assert not set(sam.screen) & set("\x1b\x07\x9b\u202e")
        await sam.press("escape", "S")
        assert sam.app.is_running


async def test_wide_characters_keep_the_columns_aligned(desk):
    for subject in ("订单查询" * 12, "🙂 Cafe\u0301 👩‍💻 " * 9, "Plain"):
        desk.drafted(subject=subject)
    async with operator(desk) as sam:
        assert {cell_len(line) for line in sam.lines} == {140}
        assert len({cell_len(line[: line.index("due ")]) for line in sam.lines if "due " in line}) == 1


async def test_help_palette_and_themes_come_from_the_verbs(desk):
    async with operator(desk) as sam:
        assert "No tickets yet" in sam.screen
        await sam.press("question_mark")
        assert "y  Approve the draft" in sam.screen
        await sam.press("escape")
        await sam.burst("ctrl+p", *"theme")
        await sam.sees("Switch between the light")
        await sam.sees("Approve the draft", gone=True)
        await sam.press("enter")
        assert sam.app.theme == "desk-light"
