"""Applies the desk's rules to a ticket. No rule undoes what a person did."""

from collections.abc import Mapping

from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.models import Direction, Guidance, Priority, Ticket
from tickets.operations import steps, triage
from tickets.operations.rules import Rule
from tickets.store import Store, search


def apply(store: Store, ticket_id: int, rules: Mapping[str, Rule]) -> None:
    """Applies each rule that matches, in order, so that a later one sees an earlier one's tags."""
    with store.transaction():
        if store.tickets.get(ticket_id).merged_into:
            return
        for name, rule in rules.items():
            if search.among(store, rule.when, [ticket_id]):
                _apply_one(store, store.tickets.get(ticket_id), name, rule)


def _apply_one(store: Store, ticket: Ticket, name: str, rule: Rule) -> None:
    """A rule labels a ticket once. It routes or parks each new message, since a new message undoes both."""
    earlier = store.journal.entries(ticket.id, events.RuleApplied.kind)
    is_first = name not in [store.journal.resolve(entry.fields["rule"]) for entry in earlier]
    labels = is_first and bool(rule.tag or rule.assign or rule.priority)
    parks = rule.park and ticket.status is Status.NEW and not _is_being_handled(store, ticket)
    routes = bool(rule.route) and ticket.status is Status.NEW and ticket.guidance_id is None
    if not (labels or parks or routes):
        return
    guidance = Content.of(Guidance(workers=rule.route, rule=name)) if routes else None
    applied = events.RuleApplied(Content.of(name), guidance)
    ticket, entry = steps.record(store, ticket, actors.RULES, applied, Move.PARK if parks else None)
    if routes:
        ticket = steps.update(store, ticket, guidance_id=entry.content_id("guidance"))
    if labels:
        _label(store, ticket, rule)


def _is_being_handled(store: Store, ticket: Ticket) -> bool:
    """Whether a person has acted on the ticket, or the customer has had a reply."""
    if any(actors.is_person(entry.actor) for entry in store.journal.entries(ticket.id)):
        return True
    return any(message.direction is Direction.OUT for message in store.messages.conversation(ticket.id))


def _label(store: Store, ticket: Ticket, rule: Rule) -> None:
    """Of several rules, the first assignee and the highest priority stand."""
    if not set(rule.tag) <= set(ticket.tags):
        triage.tag(store, ticket.id, actors.RULES, [*ticket.tags, *rule.tag])
    if rule.assign and not store.journal.latest(ticket.id, events.Assigned.kind):
        triage.assign(store, ticket.id, actors.RULES, rule.assign.removeprefix("@"))
    if rule.priority:
        wanted, set_by = Priority[rule.priority.upper()], store.journal.latest(ticket.id, events.Prioritised.kind)
        if set_by is None or (not actors.is_person(set_by.actor) and wanted > ticket.priority):
            triage.prioritise(store, ticket.id, actors.RULES, wanted)
