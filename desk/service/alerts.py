"""Runs the user's own command for each new escalation."""

import asyncio
import os
from subprocess import DEVNULL

from desk.home import Home
from tickets.models import Ticket
from tickets.store import Store, search

_CURSOR = "alerted_through"
_TIMEOUT_SECONDS = 30


class Alerts:
    def __init__(self, home: Home, store: Store) -> None:
        self._command = home.config.desk.on_escalation
        self._store = store
        with store.transaction():
            if not self._command:
                # A command that is set later must not be run for all that happened meanwhile.
                store.meta.delete(_CURSOR)
                store.notices.clear("alerts")
            elif store.meta.get(_CURSOR) is None:
                store.meta.set(_CURSOR, str(store.journal.head()[0]))

    async def raise_due(self) -> int:
        tickets = self._take_new() if self._command else []
        for ticket in tickets:
            fault = await self._run(ticket)
            with self._store.transaction():
                if fault:
                    self._store.notices.post("alerts", f"The on_escalation command {fault}.", is_fault=True)
                else:
                    self._store.notices.clear("alerts")
        return len(tickets)

    def _take_new(self) -> list[Ticket]:
        """The cursor moves in the same transaction, so of several services only one gets each ticket."""
        store = self._store
        head = str(store.journal.head()[0])
        if store.meta.get(_CURSOR) == head:
            return []
        with store.transaction():
            tickets = search.escalated_since(store, int(store.meta.get(_CURSOR) or head))
            store.meta.set(_CURSOR, str(store.journal.head()[0]))
        return tickets

    async def _run(self, ticket: Ticket) -> str | None:
        """What went wrong, if anything did."""
        variables = os.environ | {"DESK_TICKET": str(ticket.id), "DESK_REASON": str(ticket.reason)}
        try:
            process = await asyncio.create_subprocess_exec(*self._command, env=variables, stdin=DEVNULL, stdout=DEVNULL)
        except OSError as error:
            return f"could not be run: {error.strerror}"
        try:
            status = await asyncio.wait_for(process.wait(), _TIMEOUT_SECONDS)
        except TimeoutError:
            process.kill()
            await process.wait()
            return f"took over {_TIMEOUT_SECONDS} seconds and was stopped"
        return f"exited with status {status}" if status else None
