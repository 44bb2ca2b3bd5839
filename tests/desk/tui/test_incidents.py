from tests.support import outage
from tests.support.screen import NARROW, operator
from tickets.operations import incidents


def suspected(desk, reports):
    desk.configure("[knowledge]\nsearch_model = false\n")
    tickets = [outage.report(desk, number) for number in range(reports)]
    outage.escalate_all(desk)
    incidents.suspect(desk.store, [desk.ticket(ticket_id) for ticket_id in tickets])
    return tickets


def statuses(desk, tickets):
    return {desk.ticket(ticket_id).status for ticket_id in tickets}


async def test_fifty_reports_take_four_keys_to_answer_and_one_to_undo(desk):
    tickets = suspected(desk, 50)
    async with operator(desk) as sam:
        assert "Possible incident, 50 reports" in sam.screen
        await sam.press("O", "r")
        await sam.type("It is down.")
        await sam.press("ctrl+s")
        assert "Hi Ana," in sam.screen
        assert outage.address(1) in sam.screen
        assert statuses(desk, tickets) == {"escalated"}
        await sam.press("enter")
        assert (statuses(desk, tickets), desk.store.incidents.get(1).state) == ({"sending"}, "open")

        await sam.press("escape", "u")
        assert statuses(desk, tickets) == {"escalated"}
        await sam.press("O", "r")
        assert "It is down." in sam.screen


async def test_a_person_trims_names_and_resolves_an_incident(desk):
    tickets = suspected(desk, 5)
    async with operator(desk, size=NARROW) as sam:
        await sam.press("O", "j", "x", "c", "t")
        await sam.type("[b]Down")
        await sam.press("enter", "R")
        await sam.type("Back.")
        await sam.press("escape", "escape")
        assert "Incident, 4 reports: [b]Down" in sam.screen

        await sam.press("O", "R", "ctrl+s")
        assert "0 mails, 4 left out" in sam.screen
        await sam.press("A", "enter")
        assert [desk.ticket(number).status for number in tickets] == ["sending", "escalated", *["sending"] * 3]
        assert "Back." in desk.draft(tickets[0]).text
        await sam.press("u")
        assert desk.store.incidents.get(1).state == "open"


async def test_dismissing_ends_the_banner_and_marked_rows_open_an_incident(desk):
    tickets = suspected(desk, 5)
    async with operator(desk) as sam:
        await sam.press("O", "d", "enter")
        await sam.sees("Possible incident", gone=True)
        await sam.press("space", "space", "G", "enter")
        assert "Incident 2" in sam.screen
        assert desk.store.incidents.ticket_ids(2) == tickets[:2]
        await sam.press("j", "enter")
        assert sam.ticket_id == tickets[1]
    assert [found["id"] for found in desk.json("list", "incident:2")] == [tickets[1], tickets[0]]
