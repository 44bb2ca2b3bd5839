"""Keeps the supervisor busy: claims new tickets, as many at once as the settings allow."""

import asyncio
import logging
import sys
import time

from agents.case.resources import Resources
from agents.engines.choose import make_engine
from agents.supervisor.loop import Supervisor
from desk.home import Home
from tickets.models import Claim
from tickets.operations import work
from tickets.store import Store
from tickets.util.errors import DeskError

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.2
_RELOAD_SECONDS = 3


class Office:
    def __init__(self, home: Home, store: Store, runner: str) -> None:
        self._home = home
        self._store = store
        self._runner = runner
        self._working: set[asyncio.Task[None]] = set()
        self._supervisor: Supervisor | None = None
        self._is_closing = False
        self._next_load = 0.0
        self.fault: DeskError | None = None
        """Why the workers cannot start. Mail still comes in and goes out meanwhile."""

    async def work(self) -> int:
        """Fills the free places with new tickets, waits a moment for one to finish, and returns how many it has."""
        if self._supervisor is None and time.monotonic() >= self._next_load:
            await self._load()
        while self._supervisor and len(self._working) < self._home.config.supervisor.concurrency:
            claim = work.claim_next(self._store, self._runner, self._supervisor.engine.name)
            if claim is None:
                break
            self._working.add(asyncio.create_task(self._handle(self._supervisor, claim)))
        busy = len(self._working)
        if busy:
            done, _ = await asyncio.wait(self._working, timeout=_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            self._working -= done
            for task in done:
                task.result()
        return busy

    async def _handle(self, supervisor: Supervisor, claim: Claim) -> None:
        await supervisor.handle(self._store, claim)
        # Only the number and the outcome: a log is out of an erasure's reach.
        ticket = self._store.tickets.get(claim.ticket_id)
        log.info("Ticket %d: %s", ticket.id, ", ".join(filter(None, [ticket.status, ticket.reason])))

    async def _load(self) -> None:
        loop, config = asyncio.get_running_loop(), self._home.config

        def report(line: str) -> None:
            if self._is_closing:
                raise asyncio.CancelledError  # The only way to stop a thread that has minutes of indexing left.
            loop.call_soon_threadsafe(self._post_progress, line)

        try:
            resources = await asyncio.to_thread(Resources, self._home.path, config, report)
            engine = await asyncio.to_thread(make_engine, config, resources)
        except DeskError as error:
            self.fault, self._next_load = error, time.monotonic() + _RELOAD_SECONDS
        else:
            self.fault, self._supervisor = None, Supervisor(engine, resources, config)
        self._post("workers", f"The workers cannot start. {self.fault}" if self.fault else "", is_fault=True)

    def _post_progress(self, line: str) -> None:
        if not self._is_closing:
            self._post("search", line, is_fault=False)

    def _post(self, key: str, text: str, *, is_fault: bool) -> None:
        standing = next((notice.text for notice in self._store.notices.all() if notice.key == key), "")
        has_a_bar = text.endswith("%") and sys.stderr.isatty()
        if text and not has_a_bar and not is_fault:
            log.info(text)
        with self._store.transaction():
            if text:
                self._store.notices.post(key, text, is_fault=is_fault)
            elif standing:
                self._store.notices.clear(key)

    async def aclose(self) -> None:
        self._is_closing = True
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        if self._supervisor:
            await self._supervisor.engine.close()
