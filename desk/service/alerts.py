"""Runs the user's own command for each new escalation, and each incident that the desk suspects."""

import asyncio
import os
from subprocess import DEVNULL

from desk.home import Home
from desk.service.stopping import GRACE_SECONDS
from tickets.operations import banners
from tickets.store import Store, runners, search

NOTICE = "alerts"
_CURSOR = "alerted_through"
_ALERTING_SERVICE = "alerted_by"
_TIMEOUT_SECONDS = 30


class Alerter:
    """The cursor passes an escalation only after its command has ended, so a restart can repeat one but loses none."""

    def __init__(self, home: Home, store: Store, runner: str) -> None:
        self._command = home.config.desk.on_escalation
        self._store = store
        self._runner = runner
        with store.transaction():
            if not self._command:
                # A command that is set later must not be run for all that happened meanwhile.
                store.meta.delete(_CURSOR)
                store.notices.clear(NOTICE)
            elif store.meta.get(_CURSOR) is None:
                store.meta.set(_CURSOR, str(store.journal.head()[0]))

    async def alert_due(self) -> int:
        """Returns how many times it ran the command."""
        if not self._command or not self._is_in_charge():
            return 0
        with self._store.snapshot():
            head = self._store.journal.head()[0]
            alerts = self._alerts_since(int(self._store.meta.get(_CURSOR) or head))
        for seq in sorted(alerts):
            alerting = asyncio.ensure_future(self._alert(seq, alerts[seq]))
            try:
                await asyncio.shield(alerting)
            except asyncio.CancelledError:
                await asyncio.wait([alerting], timeout=GRACE_SECONDS)
                alerting.cancel()
                await asyncio.wait([alerting])
                raise
        self._move_cursor(head)
        return len(alerts)

    def _alerts_since(self, cursor: int) -> dict[int, dict[str, str]]:
        """Returns the command's variables for each alert, by the event that raised it."""
        alerts = {}
        for seq, ticket in search.escalated_since(self._store, cursor).items():
            alerts[seq] = {"DESK_TICKET": str(ticket.id), "DESK_REASON": str(ticket.reason)}
        for seq, incident_id in self._store.incidents.suspected_since(cursor).items():
            first = self._store.incidents.ticket_ids(incident_id)[0]
            alerts[seq] = {"DESK_TICKET": str(first), "DESK_REASON": "incident", "DESK_INCIDENT": str(incident_id)}
        return alerts

    def _is_in_charge(self) -> bool:
        """Of several services, one alerts for as long as it lives."""
        store = self._store
        if not runners.is_alive(store.locks, store.meta.get(_ALERTING_SERVICE)):
            with store.transaction():
                if not runners.is_alive(store.locks, store.meta.get(_ALERTING_SERVICE)):
                    store.meta.set(_ALERTING_SERVICE, self._runner)
        return store.meta.get(_ALERTING_SERVICE) == self._runner

    def _move_cursor(self, seq: int) -> None:
        if self._store.meta.get(_CURSOR) != str(seq):
            with self._store.transaction():
                self._store.meta.set(_CURSOR, str(seq))

    async def _alert(self, seq: int, variables: dict[str, str]) -> None:
        fault = await self._run_command(os.environ | variables)
        with self._store.transaction():
            banners.show(self._store, NOTICE, f"The on_escalation command {fault}." if fault else "")
            self._move_cursor(seq)

    async def _run_command(self, variables: dict[str, str]) -> str | None:
        """Returns what went wrong, if anything did."""
        try:
            process = await asyncio.create_subprocess_exec(*self._command, env=variables, stdin=DEVNULL, stdout=DEVNULL)
        except OSError as error:
            return f"could not be run: {error.strerror}"
        try:
            status = await asyncio.wait_for(process.wait(), _TIMEOUT_SECONDS)
        except TimeoutError:
            return f"took over {_TIMEOUT_SECONDS} seconds and was stopped"
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return f"exited with status {status}" if status else None
