"""Keeps the supervisor busy: claims new tickets, as many at once as the settings allow."""

import asyncio
import logging
import sys
import time
from typing import Self

from agents.case.resources import Resources
from agents.engines.choose import make_engine
from agents.supervisor.loop import Supervisor
from desk.home import Home
from desk.service.background import BackgroundLoop
from desk.service.gating import HeldMailReader
from desk.service.indexing import Indexer
from desk.service.rules import RuleKeeper
from tickets.lifecycle import Status
from tickets.models import Claim, Ticket
from tickets.operations import banners, work
from tickets.store import Store
from tickets.util.errors import DeskError

log = logging.getLogger(__name__)

_WAIT_SECONDS = 0.2
_RELOAD_SECONDS = 3
_MOST_WAITING, _GATED_AT_ONCE = 10_000, 20


class Drafter:
    """Works on tickets with an event loop and a connection of its own, so that no other duty waits for one."""

    _store: Store
    _indexer: Indexer
    _rules: RuleKeeper
    _held_mail: HeldMailReader

    def __init__(self, home: Home, runner: str) -> None:
        self._home = home
        self._background = BackgroundLoop("drafting")
        self._runner = runner
        self._working: set[asyncio.Task[None]] = set()
        self.supervisor: Supervisor | None = None
        self.resources: Resources | None = None
        """None until the workers have loaded."""
        self._gated: dict[int, Ticket] = {}
        """The tickets that passed the gate while the index was being made, as they were then."""
        self._is_closing = False
        self._next_load = 0.0
        self.fault: DeskError | None = None
        """Why the workers cannot start. Mail still comes in and goes out meanwhile."""

    async def __aenter__(self) -> Self:
        await self._background.run(self._open())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_closing = True
        await self._background.run(self._close())
        self._background.close()

    async def draft_due(self) -> int:
        """Fills the free places with new tickets, waits a moment for one to finish, and returns how many it has."""
        return await self._background.run(self._draft_due())

    async def _open(self) -> None:
        self._store = self._home.open()
        self._rules = RuleKeeper(self._home, self._store)
        self._held_mail = HeldMailReader(self._store)

    async def _draft_due(self) -> int:
        if self._rules.apply_due():
            return 1
        if self.supervisor is None and time.monotonic() >= self._next_load:
            await self._load()
        has_more_held_mail = self.supervisor is not None and await self._held_mail.read_due(self.supervisor.gate)
        if self.supervisor and not await self._indexer.catch_up():
            await self._gate_new_tickets(self.supervisor)
            return 1
        while self.supervisor and len(self._working) < self._home.config.supervisor.concurrency:
            claim = self._claim_next(self.supervisor.engine.name)
            if claim is None:
                break
            self._working.add(asyncio.create_task(self._handle(self.supervisor, claim)))
        busy = len(self._working)
        if busy:
            done, _ = await asyncio.wait(self._working, timeout=_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            self._working -= done
            for task in done:
                task.result()
        return busy + has_more_held_mail

    async def _gate_new_tickets(self, supervisor: Supervisor) -> None:
        """Escalates those of the next few new tickets that the gate stops. The others wait for the index."""
        waiting = self._store.tickets.with_status(Status.NEW, _MOST_WAITING)
        unread = [ticket for ticket in waiting if self._gated.get(ticket.id) != ticket]
        for ticket in unread[:_GATED_AT_ONCE]:
            self._gated[ticket.id] = ticket
            is_stopped = await asyncio.to_thread(
                supervisor.gate.stops, ticket, self._store.messages.conversation(ticket.id)
            )
            if is_stopped and (
                claim := work.claim_if_unchanged(self._store, ticket, self._runner, supervisor.engine.name)
            ):
                await self._handle(supervisor, claim)

    def _claim_next(self, engine: str) -> Claim | None:
        """Claims in the transaction that applies the rules, so that no ticket reaches the workers before them."""
        if not self._store.tickets.with_status(Status.NEW, 1):
            return None
        with self._store.transaction():
            return None if self._rules.apply_due() else work.claim_next(self._store, self._runner, engine)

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
            loop.call_soon_threadsafe(self._show_progress, line)

        try:
            resources = await asyncio.to_thread(Resources, self._home.path, config, report)
            engine = await asyncio.to_thread(make_engine, config, resources)
        except DeskError as error:
            self.fault, self._next_load = error, time.monotonic() + _RELOAD_SECONDS
        else:
            self.fault, self.supervisor = None, Supervisor(engine, resources, config)
            self.resources, self._indexer = resources, Indexer(self._home, self._store, resources)
        banners.show(self._store, "workers", f"The workers cannot start. {self.fault}" if self.fault else "")

    def _show_progress(self, line: str) -> None:
        if self._is_closing:
            return
        has_a_bar = line.endswith("%") and sys.stderr.isatty()
        if line and not has_a_bar:
            log.info(line)
        banners.show(self._store, "search", line, is_fault=False)

    async def _close(self) -> None:
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        if self.supervisor:
            self._indexer.close()
            await self.supervisor.engine.close()
        self._store.close()
