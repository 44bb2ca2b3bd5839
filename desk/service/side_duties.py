"""Keeps a fault in a duty that can wait from ending the service, as it would again at every start."""

import time
from collections.abc import Awaitable, Callable

from tickets.operations import banners
from tickets.store import Store
from tickets.store.faults import DATABASE_FAULTS

Duty = Callable[[], Awaitable[int]]
"""Does whatever is due, and returns how many things that was. What blocks goes through `asyncio.to_thread`."""

_BANNER = "duty:"
_PAUSE_SECONDS = 60


class SideDuties:
    """Not for drafting, acting or sending: what those leave half done is taken up only once their process has ended."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.first_fault: Exception | None = None
        for notice in store.notices.all():
            if notice.key.startswith(_BANNER):
                banners.show(store, notice.key, "")

    def guarded(self, name: str, duty: Duty) -> Duty:
        """Returns a duty that, after a fault, shows a banner and pauses. `name` begins the banner's sentence."""
        retry_at: float | None = None

        async def run() -> int:
            nonlocal retry_at
            if retry_at is not None and time.monotonic() < retry_at:
                return 0
            try:
                done = await duty()
            except DATABASE_FAULTS:
                raise
            except Exception as error:
                self.first_fault, retry_at = self.first_fault or error, time.monotonic() + _PAUSE_SECONDS
                # Only the kind: an error's text may quote a mail, and a banner is out of an erasure's reach.
                fault = f"{name} has stopped, through a fault in desk ({type(error).__name__})."
                banners.show(self._store, _BANNER + name, f"{fault} It is tried again each minute.")
                return 0
            if retry_at is not None:
                retry_at = None
                banners.show(self._store, _BANNER + name, "")
            return done

        return run
