"""Finds what the desk decided on past tickets, and what would be different now."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from agents.evaluation.trial import FAULTS, Trial, TrialResult
from tickets import events
from tickets.models import Draft, Escalation, Model, Reason, Ticket
from tickets.store import Store, search
from tickets.store.journal import Entry

_SUPERVISORS = (events.Drafted.kind, events.Escalated.kind)


@dataclass(frozen=True)
class Past:
    ticket: Ticket
    trial: Trial
    """The conversation as it stood then."""
    outcome: TrialResult


class Difference(Model):
    ticket: int
    subject: str
    change: str
    was: TrialResult
    now: TrialResult


def past_decisions(store: Store, limit: int) -> list[Past]:
    """Of the newest tickets on which the workers decided something by themselves."""
    with store.snapshot():
        return list(islice(filter(None, (_past(store, ticket) for ticket in _newest_first(store))), limit))


def _newest_first(store: Store) -> Iterator[Ticket]:
    for newest in search.find(store, "", 1):
        yield from map(store.tickets.get, range(newest.id, 0, -1))


def _unaided_runs(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Each claim's events. A run that a person steered would differ for that reason alone."""
    run: list[Entry] | None = None
    is_steered = False
    for entry in entries:
        if entry.kind in (events.Rerouted.kind, events.HandedBack.kind):
            break
        if entry.kind == events.RevisionRequested.kind:
            is_steered = True
        elif entry.kind == events.MessageAdded.kind and entry.status:
            is_steered = False
        if entry.kind == events.Claimed.kind:
            yield from [run] if run else []
            run = None if is_steered else [entry]
        elif run is not None and entry.actor.startswith("ai:"):
            run.append(entry)
    yield from [run] if run else []


def _past(store: Store, ticket: Ticket) -> Past | None:
    entries = store.journal.entries(ticket.id)
    if ticket.merged_into or any(entry.kind == events.Erased.kind for entry in entries):
        return None
    for run in reversed(list(_unaided_runs(entries))):
        last = {entry.kind: entry for entry in run}
        if last.keys().isdisjoint(_SUPERVISORS):
            continue
        planned, drafted, escalated = (last.get(kind) for kind in (events.Planned.kind, *_SUPERVISORS))
        outcome = TrialResult.of(
            planned.fields["workers"] if planned else [],
            planned.fields["confidence"] if planned else None,
            Draft.model_validate(store.journal.resolve(drafted.fields["draft"])) if drafted else None,
            Escalation.model_validate(store.journal.resolve(escalated.fields["escalation"])) if escalated else None,
            alone=events.Approved.kind in last,
        )
        conversation = [m for m in store.messages.conversation(ticket.id) if store.messages.seq(m.id) < run[0].seq]
        return Past(ticket, Trial(conversation), outcome)
    return None


def _change(was: TrialResult, now: TrialResult) -> tuple[int, str] | None:
    """How much it matters, and what it is."""
    was_judged = was.escalate is not None and was.escalate not in FAULTS
    changes = {
        "lost escalation": was_judged and not now.escalate,
        "no longer sensitive": was.escalate is Reason.SENSITIVE and now.escalate is not Reason.SENSITIVE,
        "would go out alone": now.alone and not was.alone,
        "new escalation": not was.escalate and now.escalate is not None,
        "no longer fails": was.escalate in FAULTS and not now.escalate,
        "other actions": sorted(was.actions) != sorted(now.actions),
        "other reason": was.escalate != now.escalate,
        "other workers": was.workers != now.workers,
        "other sources": set(was.sources) != set(now.sources),
        "would need a person": was.alone and not now.alone,
    }
    return next(((rank, name) for rank, (name, applies) in enumerate(changes.items()) if applies), None)


def differences(pasts: list[Past], outcomes: list[TrialResult]) -> list[Difference]:
    """Lost escalations first, and of those the sensitive ones."""
    pairs = zip(pasts, outcomes, strict=True)
    changed = [(change, past, now) for past, now in pairs if (change := _change(past.outcome, now))]
    changed.sort(key=lambda each: (each[0][0], each[1].outcome.escalate is not Reason.SENSITIVE))
    return [
        Difference(ticket=past.ticket.id, subject=past.ticket.subject, change=name, was=past.outcome, now=now)
        for (_, name), past, now in changed
    ]
