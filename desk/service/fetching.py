"""Brings new mail into the desk."""

import asyncio
import time

from desk.home import Home
from desk.service import inbox_banners
from desk.service.stopping import GRACE_SECONDS
from tickets.models import DEFAULT_INBOX
from tickets.operations.fetching import Collector, SentFolderFault
from tickets.store import Store
from tickets.store.faults import StoreFault
from tickets.util.errors import DeskError

NOTICE = "imap"
_LONGEST_WAIT_SECONDS = 300


class Fetcher:
    """Fetches one inbox. All its work is done in a thread, on a connection to the database of its own."""

    def __init__(self, home: Home, inbox: str = DEFAULT_INBOX) -> None:
        self._inbox = inbox
        self._home = home
        self._settings = home.config.imap_of(inbox)
        self._collector = Collector(home.config.desk, self._settings, inbox)
        self._round: asyncio.Future[int] | None = None
        self._due_at = 0.0
        self._failures = 0
        self._is_closing = False

    async def fetch_due(self) -> int:
        """Returns how many mails it dealt with."""
        if time.monotonic() < self._due_at:
            return 0
        self._round = asyncio.ensure_future(asyncio.to_thread(self._fetch))
        fetched = await asyncio.shield(self._round)
        if not self._settings.host:
            self._due_at = float("inf")
        elif not fetched:
            # Providers lock an account that keeps failing to log in.
            backed_off = min(self._settings.poll_seconds * 2 ** min(self._failures, 10), _LONGEST_WAIT_SECONDS)
            self._due_at = time.monotonic() + max(self._settings.poll_seconds, backed_off)
        return fetched

    def _fetch(self) -> int:
        with self._home.open() as store:
            try:
                fetched = self._collector.collect(store) if self._settings.host else 0
            except StoreFault:
                raise
            except SentFolderFault as error:
                self._failures = 0
                self._show_fault(store, f"Answers that are sent from other mail programs are not seen. {error}")
                return 0
            except DeskError as error:
                self._failures += 1
                self._show_fault(store, f"No mail is coming in. {error}")
                return 0
            self._failures = 0
            self._show_fault(store, "")
            return fetched

    def _show_fault(self, store: Store, fault: str) -> None:
        if not self._is_closing:  # Closing breaks the connection, which is no fault of the server's.
            inbox_banners.show(store, self._inbox, NOTICE, fault)

    async def aclose(self) -> None:
        self._is_closing = True
        self._collector.interrupt()
        if self._round:
            await asyncio.wait([self._round], timeout=GRACE_SECONDS)
        if self._round is None or self._round.done():
            self._collector.close()
