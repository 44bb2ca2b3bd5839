from tests.support.screen import operator, worked
from tickets.store.spam import Standing, standing

STOPPED = {"reason": "sensitive", "category": "harassment", "detail": "It may involve a threat."}


async def test_one_key_says_not_sensitive_and_the_overview_counts_it(desk):
    worked(desk, "You lot are killing it.", escalation=STOPPED)
    async with operator(desk) as sam:
        assert "N not sensitive" in sam.screen
        await sam.press("N", "S")
        await sam.sees("Not sensitive after all: 1")
    assert (desk.ticket().status, desk.ticket().cleared_through) == ("new", 1)


async def test_one_key_parks_and_blocks_and_another_brings_it_back(desk):
    desk.drafted("Cheap backlinks for you.")
    async with operator(desk) as sam:
        await sam.press("$", "down", "enter")
        assert (desk.ticket().status, standing(desk.store, "ana@example.org")) == ("parked", Standing.BLOCKED)
        await sam.press("/")
        await sam.type("status:parked")
        await sam.press("enter")
        await sam.sees("sam marked it as spam. Its sender was blocked.")
        await sam.press("U")
    assert (desk.ticket().status, standing(desk.store, "ana@example.org")) == ("new", Standing.KNOWN)
