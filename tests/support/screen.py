"""Drives the real app by its keys and reads what is on the screen."""

import asyncio
from contextlib import asynccontextmanager, closing

from desk.tui.app import DeskApp
from desk.tui.session import Session
from tickets import actors
from tickets.models import Draft, Escalation
from tickets.operations import work

WIDE, NARROW = (140, 45), (80, 24)


class Operator:
    def __init__(self, pilot):
        self.pilot, self.app, self.bench = pilot, pilot.app, pilot.app.bench

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self.lines)

    @property
    def ticket_id(self):
        return self.bench.view.dossier and self.bench.view.dossier.ticket.id

    @property
    def listed(self):
        return [row.ticket.id for row in self.bench.inbox.rows]

    async def settle(self):
        """Until every verb has finished, or is waiting on a dialog."""
        async with asyncio.timeout(30):
            while True:
                await self.pilot.pause()
                waiting_on_dialogs = len(self.app.screen_stack) - 1
                if sum(not worker.is_finished for worker in self.app.workers) <= waiting_on_dialogs:
                    return await self.pilot.pause()

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def approve(self):
        """Presses y after long enough to have read the draft."""
        self.bench.approve_pressed_at = self.bench.view.changed_at = 0.0
        await self.press("y")

    async def click(self, words):
        y, line = next((y, line) for y, line in enumerate(self.lines) if words in line)
        await self.pilot.click(offset=(line.index(words), y))
        await self.settle()

    async def sees(self, words, *, gone=False):
        """Waits for the screen to catch up with the database by itself."""
        for _ in range(2400):
            if (words in self.screen) != gone:
                return
            await self.pilot.pause(0.05)
        raise AssertionError(f"{words!r} is {'still' if gone else 'not'} on the screen:\n{self.screen}")


@asynccontextmanager
async def operator(desk, name="sam", size=WIDE, service=None):
    with closing(Session(desk.home, name)) as session:
        async with DeskApp(session, service).run_test(size=size) as pilot:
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
