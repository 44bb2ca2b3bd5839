import re

import pytest

from desk.tui.keys import load_keymap
from tests.support.screen import NARROW, operator, worked
from tickets.operations import triage
from tickets.util.errors import DeskError


def test_no_default_key_has_two_meanings_and_a_has_none(desk):
    keys = [key for keys in load_keymap(desk.home).keys.values() for key in keys]
    assert sorted(keys) == sorted(set(keys))
    assert "a" not in keys


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('aprove = "Y"', "aprove: there is no such command; did you mean approve?"),
        ('close = "y"', 'close: y is also the key of approve. Give that another, or none with approve = "".'),
        ('close = "number_sign"', 'close: "number_sign" is not a key'),
        ('close = "#"', "close: # is also the key of tag"),
        ('close = "Ctrl-X"', 'close: "Ctrl-X" is not a key'),
        ('close = "ctrl+q"', "close: ctrl+q is kept for quitting"),
        ('close = "ctrl+m"', "close: a terminal cannot tell ctrl+m from enter"),
        ('save = "§"', "save: it needs a key that the editor does not use"),
        ('save = "ctrl+k"', "save: it needs a key that the editor does not use"),
    ],
)
def test_a_key_that_cannot_work_is_refused_with_its_line(desk, line, complaint):
    desk.configure(f"[screen.keys]\n{line}\n")
    with pytest.raises(DeskError, match=re.escape(f"desk.toml, line 4: screen.keys.{complaint}")):
        load_keymap(desk.home)


async def test_remapped_keys_work_and_are_the_ones_shown(desk):
    desk.configure(
        'undo_seconds = 600\n[screen.keys]\napprove = "x"\nclose = "y a"\nundo = "["\ntheme = ","\npause = ""\n'
    )
    desk.drafted(), desk.drafted()
    async with operator(desk) as sam:
        assert "x approve" in sam.lines[-1]
        await sam.press("a", "P", ",", "x")
        assert "[ takes it back" in sam.screen
        assert sam.app.theme == "desk-light"
        assert "Paused" not in sam.screen
        await sam.press("?")
        assert "x  Approve the draft" in sam.screen
        await sam.burst("escape", "ctrl+p", *"undo")
        assert "Undo  ([)" in sam.screen
        assert [desk.ticket(n).status for n in (1, 2)] == ["resolved", "sending"]
        await sam.press("enter")
    assert desk.ticket(2).status == "review"


async def test_every_sorting_key_acts_on_the_marked_rows_and_its_dialog_names_them(desk):
    desk.drafted(subject="First"), desk.drafted(subject="Second"), desk.drafted(subject="Third")
    triage.tag(desk.store, 1, "kim", ["old", "own"]), triage.tag(desk.store, 2, "kim", ["old"])
    mark_two = ["k", "k", "space", "space"]
    async with operator(desk, size=NARROW) as sam:
        await sam.burst(*mark_two, "#")
        assert "2 marked tickets · #1 #2" in sam.screen
        await sam.burst(*"new", "enter", *mark_two, "p", "enter", *mark_two, "n", "!", "enter", "n")
        assert "#3 Third · ana@example.org" in sam.screen
        assert [desk.ticket(n).tags for n in (1, 2, 3)] == [["new", "own"], ["new"], []]
        assert [desk.ticket(n).priority.name for n in (1, 2, 3)] == ["URGENT", "URGENT", "NORMAL"]
        assert [desk.store.messages.conversation(n)[-1].text == "!" for n in (1, 2, 3)] == [True, True, False]
        await sam.burst("escape", *mark_two, "m", "enter", "enter")
    assert [desk.ticket(n).merged_into for n in (1, 2, 3)] == [3, 3, None]


async def test_a_narrow_escalation_does_not_repeat_the_mail(desk):
    mail = "Do you sell gift vouchers for pottery classes?"
    worked(desk, f"Hi,\n\n{mail}\n\nAna", escalation={"reason": "novel", "detail": "Odd.", "quote": mail})
    async with operator(desk, size=NARROW) as sam:
        await sam.press("enter")
        assert sam.screen.count("gift vouchers") == 1


async def test_the_first_queue_is_a_setting(desk):
    desk.configure('[screen]\nfirst_queue = "review"\n')
    worked(desk, "Odd.", escalation={"reason": "novel", "detail": "Odd."}), desk.drafted()
    async with operator(desk) as sam:
        assert sam.ticket_id == 2
