"""The main screens, as text. After a change that is meant: pytest tests/desk/tui --snapshot-update"""

import time
from datetime import UTC, datetime

import pytest

from tests.support.screen import NARROW, WIDE, operator, worked
from tickets.models import Evidence, Item
from tickets.util import clock

ARTICLE = Evidence(id="a", kind="article", source="checkout.md", title="Checkout hangs", text="Reload the page.")
CASEWORK = {
    "evidence": [ARTICLE],
    "checklist": [
        Item(summary="Checkout froze", quote="it froze", worker="technical", answered=True, evidence=["a"]),
        Item(summary="Charged twice", quote="twice", worker="billing", answered=False, note="No such charge."),
    ],
}
ESCALATION = {"reason": "no_answer", "detail": "Nothing answers the billing part.", "quote": "charged twice"}
SCREENS = {
    "inbox": [],
    "escalation": ["enter"],
    "draft": ["J", "enter"],
    "editor": ["J", "e"],
    "replay": ["h", "j", "j"],
    "overview": ["S"],
}


@pytest.fixture(autouse=True)
def _noon_in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: datetime(2026, 3, 2, 12, tzinfo=UTC))
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["140x45", "80x24"])
@pytest.mark.parametrize("name", SCREENS)
async def test_screen(desk, snapshot, name, size):
    draft = {"text": "Hi Ana,\n\nReload the page.\n\nSupport"} | CASEWORK
    worked(desk, "Checkout froze and I was charged twice.", draft, ESCALATION | CASEWORK, subject="Charged twice")
    worked(desk, "Checkout froze.", draft | {"warnings": ["Routing is only 80% sure."]}, subject="Frozen")
    async with operator(desk, size=size) as sam:
        await sam.press(*SCREENS[name])
        assert sam.screen == snapshot
