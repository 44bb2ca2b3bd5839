"""Writes to one claimed ticket's journal, and reads back what earlier claims left there."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tickets import actors, events
from tickets.events import Event
from tickets.models import Claim
from tickets.operations import work
from tickets.store import Store
from tickets.store.journal import Entry


@dataclass(frozen=True)
class CaseJournal:
    store: Store
    claim: Claim

    def record(self, role: str, event: Event) -> None:
        """Raises ClaimLost once a person or a new message has taken the ticket."""
        work.append(self.store, self.claim, actors.ai(role), event)

    @cached_property
    def unattended_calls(self) -> list[Mapping[str, Any]]:
        """The fields of each model call since a person last asked for more. The caller adds this claim's own."""
        milestones = (events.Approved, events.HandedBack, events.Retried, events.RevisionRequested, events.Rerouted)
        return [entry.fields for entry in self._earlier_calls(*milestones)]

    @cached_property
    def interrupted_calls(self) -> list[Entry]:
        """The model calls of earlier claims that never handed anything in."""
        return self._earlier_calls(events.Drafted, events.Escalated, events.Erased)

    def _earlier_calls(self, *milestones: type[Event]) -> list[Entry]:
        """Those after the last event of any of these kinds. Read them before this claim's first call."""
        kinds, calls = {milestone.kind for milestone in milestones}, []
        for entry in self.store.journal.entries(self.claim.ticket_id) if self.claim.number > 1 else []:
            if entry.kind == events.ModelCalled.kind:
                calls.append(entry)
            elif entry.kind in kinds:
                calls.clear()
        return calls
