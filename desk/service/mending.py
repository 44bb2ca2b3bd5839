"""Shows a banner for each bad file and each connector that is down, and retries their tickets once they are mended."""

import asyncio
import time
from collections.abc import Callable

from agents.supervisor.loop import Supervisor
from agents.tools.faults import CONNECTORS, Unavailable
from tickets import actors, events
from tickets.lifecycle import Status
from tickets.models import Ticket
from tickets.operations import banners, review
from tickets.store import Store, search

_BANNER = "source:"
_LOOK_AT_FILES_SECONDS = 2
# A connector can pass its check and still fail every look-up, and each retry may cost model calls.
_MOST_RETRIES = 5


class Mender:
    """Files and connectors are two duties, so that a connector that hangs delays nothing about a file."""

    def __init__(self, store: Store, supervisor: Callable[[], Supervisor | None]) -> None:
        self._store = store
        self._supervisor = supervisor
        self._next_look_at_files = 0.0
        self._read_through = store.journal.head()[0]
        self._waiting: dict[int, list[str]] = {}
        """For each escalated ticket that waits for something, what it waits for."""
        for ticket in store.tickets.with_status(Status.ESCALATED):
            self._note(ticket)

    async def check_files(self) -> int:
        """Returns how many tickets it gave back to the workers."""
        if (supervisor := self._supervisor()) is None:
            return 0
        if time.monotonic() >= self._next_look_at_files:
            await asyncio.to_thread(supervisor.resources.refresh_files)
            self._next_look_at_files = time.monotonic() + _LOOK_AT_FILES_SECONDS
        files = {source for source in self._suspects() if not source.startswith(CONNECTORS)}
        return self._settle(files, supervisor.resources.faults)

    async def check_connectors(self) -> int:
        """Returns how many tickets it gave back to the workers."""
        if (supervisor := self._supervisor()) is None:
            return 0
        connectors = {source for source in self._suspects() if source.startswith(CONNECTORS)}
        if connectors:
            await asyncio.to_thread(supervisor.connectors.check_again, connectors)
        return self._settle(connectors, supervisor.connectors.faults)

    def _suspects(self) -> set[str]:
        """Returns every source that has a banner or a waiting ticket, also from before a restart."""
        head = self._store.journal.head()[0]
        for ticket in search.escalated_since(self._store, self._read_through).values():
            self._note(ticket)
        self._read_through = head
        keys = (notice.key for notice in self._store.notices.all())
        return {key.removeprefix(_BANNER) for key in keys if key.startswith(_BANNER)}.union(*self._waiting.values())

    def _note(self, ticket: Ticket) -> None:
        if (escalation := self._store.tickets.escalation(ticket)) and escalation.waits_for:
            self._waiting[ticket.id] = escalation.waits_for

    def _settle(self, suspects: set[str], faults: list[Unavailable]) -> int:
        for fault in faults:
            banners.show(self._store, _BANNER + fault.source, f"{fault} Only the tickets that need it wait.")
        mended = suspects - {fault.source for fault in faults}
        for source in mended:
            banners.show(self._store, _BANNER + source, "")
        retried = 0
        for ticket_id, sources in list(self._waiting.items()):
            if mended.intersection(sources):
                del self._waiting[ticket_id]
                retried += self._retry(ticket_id, mended)
        return retried

    def _retry(self, ticket_id: int, mended: set[str]) -> bool:
        """A ticket that a person has begun to deal with stays with them."""
        store = self._store
        with store.transaction():
            ticket = store.tickets.get(ticket_id)
            escalation, draft = store.tickets.escalation(ticket), store.drafts.current(ticket)
            if ticket.status is not Status.ESCALATED or not escalation or mended.isdisjoint(escalation.waits_for):
                return False
            if ticket.owner or (draft and actors.is_person(draft.author)):
                return False
            retries = [entry for entry in store.journal.entries(ticket_id) if entry.kind == events.Retried.kind]
            if len(retries) >= _MOST_RETRIES:
                return False
            review.retry(store, ticket_id)
        return True
