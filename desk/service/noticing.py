"""The service's watch for incidents."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from agents.case.resources import Resources
from agents.groups.noticing import Noticer
from desk.home import Home
from tickets.store import Store


class IncidentWatch:
    """Works on a thread and a connection of its own. `resources` gives None until the workers have loaded."""

    def __init__(self, home: Home, resources: Callable[[], Resources | None]) -> None:
        self._home = home
        self._resources = resources
        self._thread = ThreadPoolExecutor(1, "noticing")
        self._store: Store | None = None
        self._noticer: Noticer | None = None

    async def notice_due(self) -> int:
        """Returns 0 once there is nothing to read."""
        return await asyncio.wrap_future(self._thread.submit(self._read_due))

    def _read_due(self) -> int:
        resources = self._resources()
        if resources is None:
            return 0
        self._store = self._store or self._home.open()
        self._noticer = self._noticer or Noticer(resources.embed)
        return self._noticer.read_due(self._store)

    def close(self) -> None:
        self._thread.submit(self._close_store)
        self._thread.shutdown()

    def _close_store(self) -> None:
        if self._store:
            self._store.close()
