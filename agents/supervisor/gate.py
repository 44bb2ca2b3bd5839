"""The first step: the local router reads the customer's words, and stops what no model should see."""

import asyncio

from agents.case.case import Escalate, Warnings
from agents.case.journal import CaseJournal
from agents.case.judgements import Concern
from agents.case.resources import Resources
from agents.routing.models import Routing
from agents.settings import AgentsConfig
from agents.supervisor import policy
from tickets import events
from tickets.events import Content
from tickets.mail.conversation import open_request, own_words
from tickets.models import Message, Reason, Ticket
from tickets.util.text import one_line

_CATEGORIES = {
    "security": "It may report a security incident or a vulnerability.",
    "legal": "It may be a legal threat or a formal complaint.",
    "harassment": "It may involve harassment or a threat.",
    "privacy": "It may be a request about personal data, with a legal deadline.",
    "self_harm": "Someone may be at risk of harming themselves. Read it now.",
}


class Gate:
    def __init__(self, resources: Resources, config: AgentsConfig) -> None:
        self._resources = resources
        self._config = config

    async def admit(
        self, ticket: Ticket, conversation: list[Message], journal: CaseJournal, warnings: Warnings
    ) -> Routing:
        """Returns the router's reading of the request, or raises Escalate for a message that no person has cleared."""
        routing, alarms = await asyncio.to_thread(self._read, conversation, ticket.cleared_through)
        dials = self._config.model_dump(mode="json", include={"supervisor", "workers", "actions"})
        journal.record("gate", events.Gated(not alarms, Content.of(routing), Content.of(dials, shared=True)))
        if alarms:
            raise max(alarms, key=lambda alarm: alarm.escalation.severity)
        return routing

    def stops(self, ticket: Ticket, conversation: list[Message]) -> bool:
        """Returns whether `admit` would raise. It blocks, and needs none of the desk's files."""
        return bool(self._alarms(own_words(conversation), ticket.cleared_through))

    def _alarms(self, words: dict[int, str], cleared_through: int) -> list[Escalate]:
        alarms = []
        for message_id, text in words.items():
            if message_id > cleared_through and (alarm := _alarm(self._resources.router.route(text))):
                alarms.append(alarm)
        return alarms

    def _read(self, conversation: list[Message], cleared_through: int) -> tuple[Routing, list[Escalate]]:
        router, words = self._resources.router, own_words(conversation)
        alarms = self._alarms(words, cleared_through)
        if not alarms:
            # Only now, so that a mistake in one of the desk's files cannot hide an alarm.
            self._resources.refresh()
        routing = router.route(open_request(conversation))
        if len(words) > 1 and routing.confidence <= self._config.supervisor.unsure:
            # "It still happens" has no topic of its own; the rest of the conversation gives it one.
            routing = router.route("\n\n".join(words.values()))
        return routing, alarms


def _alarm(routing: Routing) -> Escalate | None:
    """Returns what stops this message, if anything does."""
    if flag := routing.sensitive:
        detail = _CATEGORIES.get(flag.category, f"It matches this desk's sensitive category {flag.category}.")
        return Escalate(Reason.SENSITIVE, detail, one_line(flag.quote, 400), flag.category)
    if routing.wants_human:
        return policy.concern(Concern.ASKED_FOR_HUMAN, routing.wants_human)
    return None
