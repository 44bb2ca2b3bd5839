"""The agents' pen: it writes to one claimed ticket's journal."""

from dataclasses import dataclass

from tickets import actors
from tickets.events import Event
from tickets.models import Claim
from tickets.operations import work
from tickets.store import Store


@dataclass(frozen=True)
class Trail:
    store: Store
    claim: Claim

    def record(self, role: str, event: Event) -> None:
        """Raises ClaimLost once a person or a new message has taken the ticket."""
        work.append(self.store, self.claim, actors.ai(role), event)
