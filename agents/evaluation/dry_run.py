"""Runs the real loop in a throw-away store, so that nothing is sent, done or changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from agents.supervisor.loop import Supervisor
from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Status
from tickets.models import Arrival, Draft, Escalation, Guidance, Mail, Ticket
from tickets.operations import intake, steps, work
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util.errors import DeskError


@dataclass(frozen=True)
class Rehearsal:
    ticket: Ticket
    draft: Draft | None
    escalation: Escalation | None
    entries: list[Entry]
    """The journal. Its chained fields can be read; its content goes with the store."""


@dataclass(frozen=True)
class ScratchDesk:
    """No service watches its store, so even a reply that is approved there never leaves."""

    store: Store
    supervisor: Supervisor
    settings: DeskSettings

    async def rehearse(self, conversation: Sequence[Mail], workers: Sequence[str] = ()) -> Rehearsal:
        """The conversation must end with the customer. Naming `workers` skips routing, but never the gate."""
        store, thread = self.store, uuid4().hex
        with store.transaction():
            for number, mail in enumerate(conversation):
                # Each rehearsal is a ticket of its own, whatever its mails say that they answer.
                unlinked = mail.model_copy(update={"message_id": "", "references": []})
                intake.receive(store, self.settings, Arrival(unlinked, source_id=f"{thread}-{number}", thread=thread))
            if workers:
                self._choose(list(workers))
            claim = work.claim_next(store, "rehearsal", self.supervisor.engine.name)
        if claim is None:
            raise DeskError("There is nothing to answer: the last message is not from a customer.")
        await self.supervisor.handle(store, claim)
        ticket = store.tickets.get(claim.ticket_id)
        entries = store.journal.entries(ticket.id)
        return Rehearsal(ticket, store.drafts.current(ticket), store.tickets.escalation(ticket), entries)

    def _choose(self, workers: list[str]) -> None:
        for waiting in self.store.tickets.with_status(Status.NEW):
            chosen = events.Rerouted(workers, Content.of(Guidance(workers=workers)))
            ticket, entry = steps.record(self.store, waiting, actors.DESK, chosen)
            steps.update(self.store, ticket, guidance_id=entry.content_id("guidance"))


@contextmanager
def scratch_store() -> Iterator[Store]:
    with TemporaryDirectory(prefix="desk-") as folder, Store(Path(folder) / "desk.db") as store:
        yield store


async def rehearse(
    supervisor: Supervisor, settings: DeskSettings, conversation: Sequence[Mail], workers: Sequence[str] = ()
) -> Rehearsal:
    """One conversation, on a stage of its own."""
    with scratch_store() as store:
        return await ScratchDesk(store, supervisor, settings).rehearse(conversation, workers)
