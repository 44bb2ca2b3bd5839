"""`desk run`: all of the desk's slow work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from agents.engines.choose import make_engine
from agents.library import Library
from agents.supervisor import Supervisor
from desk.home import Home
from desk.postman import Postman
from tickets import clock
from tickets.operations import triage, work
from tickets.store import Store, runners

log = logging.getLogger(__name__)

ROLE = "service"
_IDLE_SECONDS = 0.2

Duty = Callable[[], Awaitable[int]]
"""Does whatever is due, and returns how many things that was."""


class Service:
    def __init__(self, home: Home, store: Store, runner: str) -> None:
        self._home = home
        self._store = store
        self._runner = runner
        self._postman = Postman(home, store, runner)
        self._working: set[asyncio.Task[None]] = set()
        self._supervisor: Supervisor | None = None

    def _duties(self) -> list[Duty]:
        """In the order that a ticket passes through them."""
        return [self._keep_time, self._work, self._postman.deliver_due]

    async def run_once(self) -> None:
        while sum([await duty() for duty in self._duties()]):
            pass

    async def run_forever(self) -> None:
        """Each duty has a loop of its own, so that a slow one holds up no other."""
        await asyncio.gather(*map(_repeat, self._duties()))

    async def _keep_time(self) -> int:
        work.release_abandoned(self._store)
        triage.fire_timers(self._store, clock.now())
        return 0

    async def _work(self) -> int:
        """Fills the free places with new tickets, then waits a moment for one to finish."""
        supervisor = self._supervisor or await self._load()
        while len(self._working) < self._home.config.supervisor.concurrency:
            claim = work.claim_next(self._store, self._runner, supervisor.engine.name)
            if claim is None:
                break
            self._working.add(asyncio.create_task(supervisor.handle(self._store, claim)))
        busy = len(self._working)
        if busy:
            done, _ = await asyncio.wait(self._working, timeout=_IDLE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            self._working -= done
            for task in done:
                task.result()
        return busy

    async def _load(self) -> Supervisor:
        loop, config = asyncio.get_running_loop(), self._home.config

        def report(line: str) -> None:
            loop.call_soon_threadsafe(self._post_progress, line)

        library = await asyncio.to_thread(Library, self._home.path, config, report)
        engine = await asyncio.to_thread(make_engine, config, library)
        self._supervisor = Supervisor(engine, library, config)
        return self._supervisor

    def _post_progress(self, line: str) -> None:
        with self._store.transaction():
            if line:
                log.info(line)
                self._store.notices.post("search", line)
            else:
                self._store.notices.clear("search")

    async def aclose(self) -> None:
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        if self._supervisor:
            await self._supervisor.engine.close()


async def _repeat(duty: Duty) -> None:
    while True:
        await asyncio.sleep(0 if await duty() else _IDLE_SECONDS)


async def serve(home: Home, *, once: bool) -> None:
    """Runs until nothing is due, or until cancelled. Either way no ticket is left `working`."""
    with home.open() as store:
        with runners.running(store.locks, ROLE) as runner, suppress(asyncio.CancelledError):
            async with aclosing(Service(home, store, runner)) as service:
                await (service.run_once() if once else service.run_forever())
        work.release_abandoned(store)
