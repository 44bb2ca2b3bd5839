"""The agents' pen: it writes to one claimed ticket's journal, and reads back what earlier claims left there."""

from dataclasses import dataclass, field
from functools import cached_property

from tickets import actors, events
from tickets.events import Event
from tickets.models import Claim
from tickets.operations import work
from tickets.store import Store
from tickets.store.journal import Entry


@dataclass(frozen=True)
class Trail:
    store: Store
    claim: Claim
    warnings: set[str] = field(default_factory=set)
    """What a person should know about how the work went."""

    def record(self, role: str, event: Event) -> None:
        """Raises ClaimLost once a person or a new message has taken the ticket."""
        work.append(self.store, self.claim, actors.ai(role), event)

    def calls_since(self, *milestones: type[Event]) -> list[Entry]:
        """The ticket's model calls after the last event of any of these kinds."""
        kinds, calls = {milestone.kind for milestone in milestones}, []
        for entry in self.store.journal.entries(self.claim.ticket_id):
            if entry.kind == events.ModelCalled.kind:
                calls.append(entry)
            elif entry.kind in kinds:
                calls.clear()
        return calls

    @cached_property
    def interrupted_calls(self) -> list[Entry]:
        """The calls of earlier claims that never handed anything in. Read it before this claim's first call."""
        return self.calls_since(events.Drafted, events.Escalated, events.Erased) if self.claim.number > 1 else []
