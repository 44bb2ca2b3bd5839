"""Keeps the help centre's search up to date, in the background: its articles, and what approvals have taught it."""

import asyncio
import time

from agents.case.resources import Resources
from agents.suggestions import learning
from desk.home import Home
from tickets.store import Store, lessons

_SECONDS_BETWEEN_LOOKS = 2
_WAIT_SECONDS = 0.2


class Indexer:
    def __init__(self, home: Home, store: Store, resources: Resources) -> None:
        self._home = home
        self._store = store
        self._resources = resources
        self._running: asyncio.Task[None] | None = None
        self._next_look = 0.0
        self._learnt: object = None

    async def catch_up(self) -> bool:
        """Returns whether search is up to date. If that takes more than a moment, the work goes on meanwhile."""
        if self._running is None:
            state = lessons.state(self._store)
            if state == self._learnt and time.monotonic() < self._next_look:
                return True
            self._running = asyncio.create_task(asyncio.to_thread(self._update, has_lessons=state != self._learnt))
            self._learnt = state
        done, _ = await asyncio.wait([self._running], timeout=_WAIT_SECONDS)
        if not done:
            return False
        self._running, self._next_look = None, time.monotonic() + _SECONDS_BETWEEN_LOOKS
        done.pop().result()
        return True

    def _update(self, *, has_lessons: bool) -> None:
        help_centre, embed = self._resources.help_centre, self._resources.embed
        if has_lessons and embed:
            with self._home.open() as store:
                help_centre.examples = learning.examples(store, embed)
        help_centre.refresh()

    def close(self) -> None:
        if self._running:
            self._running.cancel()
