"""The journal of one claimed ticket. It is all of the database that an engine or a tool can reach."""

from tickets import actors
from tickets.events import Event
from tickets.models import Claim, StoredAction
from tickets.operations import work
from tickets.store import Store


class CaseJournal:
    def __init__(self, store: Store, claim: Claim) -> None:
        self._store = store
        self._claim = claim

    def record(self, role: str, *events: Event) -> None:
        """Appends the events together. Raises ClaimLost once a person or a new message has taken the ticket."""
        with self._store.transaction():
            for event in events:
                work.append(self._store, self._claim, actors.ai(role), event)

    def earlier_actions(self) -> list[StoredAction]:
        return self._store.actions.of_ticket(self._claim.ticket_id)
