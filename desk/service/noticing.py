"""The service's watch for incidents."""

import asyncio
from collections.abc import Callable

from agents.case.resources import Resources
from agents.groups.noticing import Noticer
from desk.home import Home
from tickets.store import Store


class IncidentWatch:
    """`resources` gives None until the workers have loaded, and with them the search model."""

    def __init__(self, home: Home, store: Store, resources: Callable[[], Resources | None]) -> None:
        self._home = home
        self._store = store
        self._resources = resources
        self._noticer: Noticer | None = None

    async def notice_due(self) -> int:
        """Returns 0 once there is nothing to read."""
        if self._noticer is None:
            resources = self._resources()
            if resources is None:
                return 0
            self._noticer = Noticer(resources.embed)
        if not self._noticer.has_work(self._store):
            return 0
        return await asyncio.to_thread(self._read_due, self._noticer)

    def _read_due(self, noticer: Noticer) -> int:
        with self._home.open() as store:
            return noticer.read_due(store)
