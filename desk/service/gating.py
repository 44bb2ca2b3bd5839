"""Has the gate read the mail that never reaches the workers."""

import asyncio

from agents.supervisor.gate import Gate
from tickets.operations import held_mail
from tickets.store import Store

_CURSOR = "held_mail_through"
_EVENTS_A_ROUND = 2000
_EVENTS_BEFORE_THE_FIRST_START = 10_000


class HeldMailReader:
    """Follows the journal from a stored cursor, so that a restart neither misses a mail nor reads it again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        first = max(store.journal.head()[0] - _EVENTS_BEFORE_THE_FIRST_START, 0)
        self._through = int(store.meta.get(_CURSOR) or first)

    async def read_due(self, gate: Gate) -> bool:
        """Does one round, and returns whether more is due."""
        store, head = self._store, self._store.journal.head()[0]
        through = min(self._through + _EVENTS_A_ROUND, head)
        tickets = store.tickets.set_aside_between(self._through, through)
        unread = [ticket for ticket in tickets if held_mail.is_unread(store, ticket)]
        for ticket in unread:
            if alarm := await asyncio.to_thread(gate.sensitive, ticket, store.messages.conversation(ticket.id)):
                held_mail.raise_alarm(store, ticket, alarm)
        if unread or through < head:
            with store.transaction():
                store.meta.set(_CURSOR, str(through))
        self._through = through
        return through < head
