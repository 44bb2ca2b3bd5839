"""One operator's connection to the desk. Nothing here lets the event loop wait for a lock."""

import asyncio
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from desk.home import Home
from tickets.store import Store, runners
from tickets.store.faults import explained

if TYPE_CHECKING:
    from agents.suggestions.look_up import LookUp

P = ParamSpec("P")
T = TypeVar("T")

_ROLE = "screen"


class Session:
    def __init__(self, home: Home, operator: str) -> None:
        self.home = home
        self.config = home.config
        self.operator = operator
        self.mails = any(home.config.smtp_of(inbox).host for inbox in home.config.desk.inboxes)
        self._cleanup = ExitStack()
        self.store = self._cleanup.enter_context(home.open())
        """For quick reads on the event loop; in WAL mode a reader waits for nobody."""
        self._runner = self._cleanup.enter_context(runners.running(self.store.locks, _ROLE))
        self._threads = threading.local()
        # One thread each, so that writes keep their order and a slow search never holds one up.
        self._writer, self._reader = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    async def write(self, operation: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._in(self._writer, lambda store: operation(store, *args, **kwargs))

    async def read(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For reads that may be slow."""
        return await self._in(self._reader, lambda store: query(store, *args, **kwargs))

    async def _in(self, thread: ThreadPoolExecutor, job: Callable[[Store], T]) -> T:
        def run() -> T:
            if not hasattr(self._threads, "store"):
                self._threads.store = self.home.open()
            with explained(self.home.database):
                return job(self._threads.store)

        return await asyncio.get_running_loop().run_in_executor(thread, run)

    def announce_viewing(self, ticket_id: int | None) -> None:
        runners.announce(self.store.locks, self._runner, f"{ticket_id} {self.operator}" if ticket_id else "")

    def colleagues(self) -> dict[int, list[str]]:
        """Who else has each ticket in front of them."""
        present = defaultdict(list)
        for runner, text in sorted(runners.announcements(self.store.locks, _ROLE).items()):
            ticket_id, _, operator = text.partition(" ")
            if runner != self._runner and ticket_id.isdecimal():
                present[int(ticket_id)].append(operator)
        return dict(present)

    @cached_property
    def look_up(self) -> "LookUp":
        """It loads the search model, so use it only inside `read`."""
        from agents.suggestions.look_up import LookUp

        return LookUp(self.home.path, self.config, may_index=False)

    @cached_property
    def scratch(self) -> Path:
        """A private folder for what other programs must open. It goes when the session ends."""
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="desk-")))

    def close(self) -> None:
        for thread in (self._writer, self._reader):
            thread.submit(self._close_own_store).result()
            thread.shutdown()
        self._cleanup.close()

    def _close_own_store(self) -> None:
        if hasattr(self._threads, "store"):
            self._threads.store.close()
