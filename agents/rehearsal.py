"""Runs the real loop on a conversation in a throw-away store, so that nothing is sent, done or changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from agents.supervisor import Supervisor
from tickets import actors, events
from tickets.errors import DeskError
from tickets.events import Content
from tickets.lifecycle import Status
from tickets.models import Arrival, Draft, Escalation, Guidance, Mail, Ticket
from tickets.operations import intake, steps, work
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.store.journal import Entry

_THREAD = "rehearsal"


@dataclass(frozen=True)
class Rehearsal:
    ticket: Ticket
    draft: Draft | None
    escalation: Escalation | None
    entries: list[Entry]
    """The journal. Its chained fields can be read; its content went with the store."""


async def rehearse(
    supervisor: Supervisor, settings: DeskSettings, conversation: Sequence[Mail], workers: Sequence[str] = ()
) -> Rehearsal:
    """The conversation must end with the customer. Naming `workers` skips routing, but never the gate."""
    with TemporaryDirectory(prefix="desk-") as folder, Store(Path(folder) / "desk.db") as store:
        for mail in conversation:
            intake.receive(store, settings, Arrival(mail, thread=_THREAD))
        if workers:
            _choose(store, list(workers))
        claim = work.claim_next(store, _THREAD, supervisor.engine.name)
        if claim is None:
            raise DeskError("There is nothing to answer: the last message is not from a customer.")
        await supervisor.handle(store, claim)
        ticket = store.tickets.get(claim.ticket_id)
        entries = store.journal.entries(ticket.id)
        return Rehearsal(ticket, store.drafts.current(ticket), store.tickets.escalation(ticket), entries)


def _choose(store: Store, workers: list[str]) -> None:
    with store.transaction():
        for ticket in store.tickets.with_status(Status.NEW):
            chosen = events.Rerouted(workers, Content.of(Guidance(workers=workers)))
            ticket, entry = steps.record(store, ticket, actors.DESK, chosen)
            steps.update(store, ticket, guidance_id=entry.content_id("guidance"))
