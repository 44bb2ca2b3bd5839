"""Drives the real app by its keys and reads what is on the screen."""

import asyncio
from contextlib import asynccontextmanager, closing

from textual import events
from textual.keys import _character_to_key, key_to_character
from textual.widgets import Footer

from desk.session import Session
from desk.tui.app import DeskApp
from tickets import actors
from tickets.models import Draft, Escalation
from tickets.operations import work

WIDE, NARROW = (140, 45), (80, 24)


class Operator:
    def __init__(self, pilot):
        self.pilot, self.app, self.workbench = pilot, pilot.app, pilot.app.workbench

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self.lines)

    @property
    def ticket_id(self):
        return self.workbench.view.details and self.workbench.view.details.ticket.id

    @property
    def listed(self):
        return [row.ticket.id for row in self.workbench.tickets.inbox.rows]

    async def settle(self):
        """Waits until all input has had its effect, and that is drawn."""
        async with asyncio.timeout(60):
            handled = asyncio.Event()
            if self.app.call_later(handled.set):
                await handled.wait()
                await self.app.input.drain()
                # Textual's footer is built a frame after the rest.
                await self.app.input.drain()
                while any(not self._is_drawn(footer) for footer in self.app.screen.query(Footer)):
                    await self.app.input.drain()

    @staticmethod
    def _is_drawn(footer):
        return footer.children and footer.children[0].size

    async def burst(self, *keys):
        """All the keys arrive at once, as in one packet."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(key)))
        await self.settle()

    async def press(self, *keys):
        for key in keys:
            await self.burst(key)

    async def type(self, text):
        await self.burst(*text)

    async def approve(self):
        """Presses y after long enough to have read the draft."""
        self.workbench.view.reading_since = 0.0
        await self.press("y")

    async def click(self, words):
        y, line = next((y, line) for y, line in enumerate(self.lines) if words in line)
        x = line.index(words)
        for kind in (events.MouseDown, events.MouseUp):
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await self.settle()

    async def sees(self, words, *, gone=False):
        """Waits for the screen to catch up with the database by itself."""
        for _ in range(800):
            if (words in self.screen) != gone:
                return
            await asyncio.sleep(0.05)
        raise AssertionError(f"{words!r} is {'still' if gone else 'not'} on the screen:\n{self.screen}")


@asynccontextmanager
async def operator(desk, name="sam", size=WIDE, service=None):
    with closing(Session(desk.home, name)) as session:
        async with DeskApp(session, service).run_test(size=size, notifications=True) as pilot:
            person = Operator(pilot)
            await person.settle()
            yield person


def worked(desk, body, draft=None, escalation=None, **headers):
    """A ticket as the supervisor leaves it. The draft and the escalation are given as their fields."""
    ticket_id = desk.mail(body, **headers)
    claim = work.claim_next(desk.store, "test", "scripted")
    ends = (draft and Draft(**draft), escalation and Escalation(**escalation))
    work.hand_in(desk.store, claim, actors.ai("supervisor"), *ends)
    return ticket_id
