"""The first step: the local router reads the customer's words, and stops spam and what no model should see."""

import asyncio

from agents.case.case import Escalate, Warnings
from agents.case.journal import CaseJournal
from agents.case.judgements import Concern
from agents.case.resources import Resources
from agents.routing.models import Routing
from agents.settings import AgentsConfig
from agents.supervisor import policy
from tickets import events
from tickets.events import Content, SpamCause
from tickets.mail.conversation import open_request, own_words, unanswered
from tickets.models import About, Direction, Escalation, Message, Reason, Ticket
from tickets.store.spam import Standing
from tickets.util.text import one_line

_CATEGORIES = {
    "security": "It may report a security incident or a vulnerability.",
    "legal": "It may be a legal threat or a formal complaint.",
    "harassment": "It may involve harassment or a threat.",
    "privacy": "It may be a request about personal data, with a legal deadline.",
    "self_harm": "Someone may be at risk of harming themselves. Read it now.",
    "safety": "Someone may be hurt or in danger. Read it now.",
}


class Spam(Exception):
    """Ends the work on a ticket that is to be parked."""

    def __init__(self, cause: SpamCause) -> None:
        super().__init__(cause)
        self.cause = cause


class Gate:
    def __init__(self, resources: Resources, config: AgentsConfig) -> None:
        self._resources = resources
        self._config = config

    async def admit(
        self, ticket: Ticket, conversation: list[Message], sender: Standing, journal: CaseJournal, warnings: Warnings
    ) -> Routing:
        """Returns the router's reading of the request. Raises Escalate or Spam for a message not yet cleared."""
        uncleared = await asyncio.to_thread(self._route_each, conversation, ticket.cleared_through)
        alarms = [alarm for routing in uncleared.values() if (alarm := _alarm(routing))]
        if not alarms:
            # Only now, so that a mistake in one of the desk's files cannot hide an alarm.
            await asyncio.to_thread(self._resources.refresh)
        routing = await asyncio.to_thread(self._route_request, conversation)
        spam = self._spam(ticket, conversation, sender, list(uncleared.values()))
        dials = self._config.model_dump(mode="json", include={"supervisor", "workers", "actions"})
        passed = not alarms and not spam
        journal.record("gate", events.Gated(passed, Content.of(routing), Content.of(dials, shared=True)))
        if spam:
            raise Spam(spam)
        if alarms:
            raise max(alarms, key=lambda alarm: alarm.escalation.severity)
        for message in unanswered(conversation):
            if message.id in uncleared:
                _warn(warnings, message, uncleared[message.id])
        return routing

    def stops(self, ticket: Ticket, conversation: list[Message]) -> bool:
        """Returns whether `admit` would escalate. It blocks, and needs none of the desk's files."""
        return any(map(_alarm, self._route_each(conversation, ticket.cleared_through).values()))

    def sensitive(self, ticket: Ticket, conversation: list[Message]) -> Escalation | None:
        """Returns the gravest alarm in the mail that still awaits our answer. It blocks."""
        waiting = {message.id for message in unanswered(conversation)}
        routings = self._route_each(conversation, max(ticket.cleared_through, min(waiting, default=0) - 1))
        alarms = [alarm.escalation for routing in routings.values() if routing.sensitive and (alarm := _alarm(routing))]
        return max(alarms, key=lambda alarm: alarm.severity, default=None)

    def _route_each(self, conversation: list[Message], cleared_through: int) -> dict[int, Routing]:
        """Returns the reading of each of the customer's messages that no person has cleared."""
        route, words = self._resources.router.route, own_words(conversation)
        return {message_id: route(text) for message_id, text in words.items() if message_id > cleared_through}

    def _route_request(self, conversation: list[Message]) -> Routing:
        route, words = self._resources.router.route, own_words(conversation)
        routing = route(open_request(conversation))
        if len(words) > 1 and routing.confidence <= self._config.supervisor.unsure and not routing.foreign:
            # "It still happens" has no topic of its own; the rest of the conversation gives it one.
            return route("\n\n".join(words.values()))
        return routing

    def _spam(
        self, ticket: Ticket, conversation: list[Message], sender: Standing, uncleared: list[Routing]
    ) -> SpamCause | None:
        """Returns why the ticket is to be parked. What may be sensitive never is, whoever sent it."""
        if not uncleared or any(routing.sensitive or routing.maybe_sensitive for routing in uncleared):
            return None
        if sender is Standing.BLOCKED:
            return SpamCause.BLOCKED
        was_handled = ticket.cleared_through or any(message.direction is not Direction.IN for message in conversation)
        if was_handled or sender is Standing.KNOWN or any(routing.may_hide_something for routing in uncleared):
            return None
        if all(message.spam for message in conversation if message.from_customer):
            return SpamCause.SERVER
        if all(routing.pitch for routing in uncleared) and not self._is_in_records(ticket.customer):
            return SpamCause.PITCH
        return None

    def _is_in_records(self, customer: str) -> bool:
        return any(table.of_customer(customer) for table in self._resources.records.tables.values())


def _alarm(routing: Routing) -> Escalate | None:
    """Returns what stops this message, if anything does."""
    if flag := routing.sensitive:
        detail = _CATEGORIES.get(flag.category, f"It matches this desk's sensitive category {flag.category}.")
        return Escalate(Reason.SENSITIVE, detail, one_line(flag.quote, 400), flag.category, flag.chance)
    if routing.wants_human:
        return policy.concern(Concern.ASKED_FOR_HUMAN, routing.wants_human)
    return None


def _warn(warnings: Warnings, message: Message, routing: Routing) -> None:
    """Says what the gate let through without being sure of it. A draft with a warning never leaves alone."""
    if flag := routing.maybe_sensitive:
        category = flag.category.replace("_", "-")
        warnings.add(About.TEXT, f"This may be sensitive ({category}): “{one_line(flag.quote, 200)}”")
    if routing.partly_read:
        warnings.add(About.TEXT, "The gate passed over part of this mail: a pasted log, or the middle of a long text.")
    if routing.foreign:
        how = "cannot read this language" if routing.unfamiliar else "reads this language less well than English"
        warnings.add(About.ROUTING, f"The gate {how}, so see for yourself that it is not sensitive.")
    if message.spam:
        warnings.add(About.TEXT, "The mail server marked this mail as spam.")
