"""Saved searches as queues, and inboxes on the screen."""

import pytest

from desk.views import saved_queues
from tests.support.screen import NARROW, operator
from tickets.models import Priority
from tickets.operations import triage
from tickets.util.errors import Refused


async def from_palette(person, words):
    await person.press("ctrl+p")
    await person.type(words)
    await person.sees(words[:1].upper() + words[1:])
    await person.press("enter")


def three_about_printers(desk):
    for subject in ("One", "Two", "Three"):
        desk.drafted("The printer jams.", subject=subject)
    desk.drafted("My invoice is wrong.", subject="Bill")
    triage.prioritise(desk.store, 2, "kim", Priority.HIGH)
    triage.close(desk.store, 3, "kim")


async def test_a_search_is_saved_worked_through_and_deleted(desk):
    three_about_printers(desk)
    async with operator(desk) as sam:
        await sam.press("slash")
        await sam.type("printer")
        await sam.press("enter")
        await from_palette(sam, "save as queue")
        await sam.type("Printers")
        await sam.press("enter")
        await sam.sees("▸Printers 2")
        assert sam.listed == [2, 1]
        await sam.burst("!", "K", "x")
        await sam.sees("▸Printers 1")
        assert (sam.listed, desk.ticket(2).status) == ([1], "resolved")
        await from_palette(sam, "delete queue")
        await sam.press("enter")
        await sam.sees("Printers 1", gone=True)
    assert saved_queues.load(desk.home) == []


async def test_many_queues_leave_the_current_one_in_view_on_a_small_screen(desk):
    desk.drafted()
    for number in range(14):
        desk.write(f"queues/Team {number:02}.txt", "invoice")
    async with operator(desk, size=NARROW) as sam:
        await sam.press("!", "K")
        await sam.sees("▸Team 13 1")


def test_the_command_line_has_the_same_queues(desk):
    three_about_printers(desk)
    assert desk.cli("queue", "Printers", "--save", "printer").returncode == 0
    desk.write("queues/Done.txt", "\ufeffprinter status:resolved\r\n")
    desk.write("queues/Typo.txt", "form:ana")
    assert [(queue["name"], queue["tickets"]) for queue in desk.json("queue")] == [
        ("Done", 1),
        ("Printers", 2),
        ("Typo", 0),
    ]
    assert [ticket["id"] for ticket in desk.json("queue", "printers")] == [2, 1]
    assert "form: is not a filter" in desk.cli("queue", "typo").stderr


def test_me_is_whoever_looks(desk):
    triage.assign(desk.store, desk.drafted(), "kim", "sam")
    mine = saved_queues.save(desk.home, "Mine", "assignee:me")
    assert [len(saved_queues.tickets_in(desk.store, mine, who, 10)) for who in ("sam", "kim")] == [1, 0]


@pytest.mark.parametrize("name", ["../desk", "review", "", ".hidden"])
def test_a_name_is_a_plain_one_of_its_own(desk, name):
    with pytest.raises(Refused):
        saved_queues.save(desk.home, name, "printer")


async def test_the_inbox_is_shown_and_a_ticket_can_be_moved(desk):
    desk.configure('[inboxes.shop]\naddress = "hello@shop.example"')
    desk.drafted(To="hello@shop.example")
    async with operator(desk) as sam:
        assert "via hello@shop.example" in sam.screen
        await from_palette(sam, "move to inbox")
        await sam.press("enter")
        await sam.sees("via support@example.com")
    assert desk.ticket().inbox == "default"
