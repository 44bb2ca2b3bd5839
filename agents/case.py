"""Everything an engine is given about a ticket."""

from collections.abc import Collection
from dataclasses import dataclass, field

from agents.plan import Ask, Finding
from agents.routing.models import Routing
from agents.tools.toolbox import Toolbox
from agents.trail import Trail
from agents.workers import Worker
from tickets.mail.threads import topic
from tickets.models import Direction, Escalation, Evidence, Guidance, Message, Reason, Ticket


class Escalate(Exception):
    """Ends the work on a ticket, from anywhere in the loop. What was found so far goes along."""

    def __init__(self, reason: Reason, detail: str, quote: str = "", category: str = "") -> None:
        super().__init__(detail)
        self.escalation = Escalation(reason=reason, detail=detail, quote=quote, category=category)


@dataclass(frozen=True)
class Case:
    ticket: Ticket
    conversation: list[Message]
    """Private notes included: they inform the work, and must never be quoted."""
    guidance: Guidance
    request: str
    """What the customer has written since our last reply."""
    routing: Routing
    """The local router's reading of the request."""
    workers: dict[str, Worker]
    tools: Toolbox
    trail: Trail

    @property
    def sent(self) -> list[str]:
        """Our replies so far."""
        return [message.text for message in self.conversation if message.direction is Direction.OUT]


@dataclass(frozen=True)
class Assignment:
    """One worker's task, with the obvious look-ups already made."""

    worker: Worker
    asks: list[Ask]
    evidence: dict[int, list[Evidence]]
    """By ask, best first."""
    earlier: dict[str, Finding] = field(default_factory=dict)
    """The findings that this task depends on."""
    feedback: list[str] = field(default_factory=list)
    previous: Finding | None = None
    """Its own finding that was sent back."""
    rejected: Collection[str] = ()
    """The ids of evidence that it may no longer use."""


def own_words(conversation: list[Message]) -> dict[int, str]:
    """What the customer wrote, by message. A subject counts once, however often replies repeat it."""
    seen = {""}
    words = {}
    for message in conversation:
        subject = "" if topic(message.subject) in seen else message.subject
        seen.add(topic(message.subject))
        if message.from_customer:
            words[message.id] = f"{subject}\n\n{message.text}".strip()
    return words


def open_request(conversation: list[Message]) -> str:
    words = own_words(conversation)
    return "\n\n".join(words[message.id] for message in unanswered(conversation))


def unanswered(conversation: list[Message]) -> list[Message]:
    """The customer's messages that no reply covers, or else their last one."""
    still_open = [message for message in conversation[_answered(conversation) :] if message.from_customer]
    return still_open or [message for message in conversation if message.from_customer][-1:]


def _answered(conversation: list[Message]) -> int:
    """How many messages our replies cover. A reply covers none that crossed it, or that was merged in later."""
    covered = 0
    places: dict[str, int] = {}
    for place, message in enumerate(conversation, 1):
        if message.from_customer and message.message_id:
            places[message.message_id] = place
        elif message.direction is Direction.OUT and not (message.automated and message.imported):
            covered = max(covered, places.get(message.references[-1], place) if message.references else place)
    return covered
