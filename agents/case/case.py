"""Everything an engine is given about a ticket."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agents.case.journal import CaseJournal
from agents.case.judgements import Ask, Finding
from agents.case.meter import Meter
from agents.case.toolbox import Kit, Toolbox
from agents.routing.models import Routing
from agents.workers import Worker
from tickets.models import About, Direction, DraftWarning, Escalation, Evidence, Guidance, Message, Reason, Ticket


class Escalate(Exception):
    """Ends the work on a ticket, from anywhere in the loop. What was found so far goes along."""

    def __init__(
        self, reason: Reason, detail: str, quote: str = "", category: str = "", certainty: float = 1.0
    ) -> None:
        super().__init__(detail)
        self.escalation = Escalation(reason=reason, detail=detail, quote=quote, category=category, certainty=certainty)


class Warnings:
    """Collects why a person should read this ticket's draft with care. Every step of the work adds to it."""

    def __init__(self) -> None:
        self._raised: set[DraftWarning] = set()
        self._routing_doubts: set[DraftWarning] = set()

    def add(self, about: About, *sentences: str) -> None:
        self._raised.update(DraftWarning(about, sentence) for sentence in sentences)

    def doubt_routing(self, *sentences: str) -> None:
        """Adds warnings that say only that these may be the wrong workers."""
        self._routing_doubts.update(DraftWarning(About.ROUTING, sentence) for sentence in sentences)

    def drop_routing_doubts(self) -> None:
        """For a reply that would be the same whichever worker gave it."""
        self._routing_doubts.clear()

    def all(self) -> list[DraftWarning]:
        """Returns them in a fixed order, whichever worker finished first."""
        return sorted(
            self._raised | self._routing_doubts,
            key=lambda warning: (list(About).index(warning.about), warning.sentence),
        )


@dataclass(frozen=True)
class AttachedFile:
    message_id: int
    index: int
    """Its place among the message's attachments."""
    media_type: str
    data: bytes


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
    journal: CaseJournal
    meter: Meter
    warnings: Warnings
    company_guidance: str = ""
    """The text of guidance.md."""
    files: Sequence[AttachedFile] = ()
    """The customer's images and PDFs that a model may be sent."""
    teams: Mapping[str, Worker] = field(default_factory=dict)
    team: Worker | None = None
    """The team whose lead has the case. None while the supervisor has it."""
    team_asks: Sequence[Ask] = ()

    def led_by(self, team: str, asks: Sequence[Ask]) -> "Case":
        """Returns the case as that team's lead has it."""
        request = "\n\n".join(ask.quote for ask in asks)
        return replace(self, team=self.teams[team], team_asks=asks, request=request)

    def role(self, name: str) -> str:
        """Returns what the journal calls the planner or the reviewer at this level: `commerce/reviewer`."""
        return f"{self.team.role}/{name}" if self.team else name

    @property
    def everyone(self) -> dict[str, Worker]:
        """The workers and the teams below this level, at any depth."""
        below = {**self.workers, **self.teams}
        return {name: each for name, each in below.items() if not self.team or self.team.name in each.teams}

    @property
    def team_workers(self) -> list[str]:
        return [name for name in self.everyone if name in self.workers]

    def report_of(self, name: str) -> str:
        """Returns who answers to this level for that worker or team: itself, or the team directly below that has it."""
        line = [*self.everyone[name].teams, name]
        return line[len(self.team.teams) + 1 if self.team else 0]

    open_incidents: Sequence[Evidence] = ()
    """For a language model to weigh against every ask."""
    incident_answers: Mapping[int, Evidence] = field(default_factory=dict)
    """By ask: the reply of the incident that it reports."""

    @property
    def is_cleared(self) -> bool:
        """Whether a person has read the whole conversation and wants it answered, whatever it would trigger."""
        return self.ticket.cleared_through >= self.ticket.last_message_id

    @property
    def sent(self) -> list[str]:
        """Our replies so far."""
        return [message.text for message in self.conversation if message.direction is Direction.OUT]


@dataclass(frozen=True)
class Assignment:
    """One worker's task, with the obvious look-ups already made."""

    worker: Worker
    kit: Kit
    asks: list[Ask]
    evidence: dict[int, list[Evidence]]
    """By ask, best first."""
    planned: list[Ask]
    """All of the plan's asks, other workers' too."""
    earlier: dict[str, Finding] = field(default_factory=dict)
    """The findings that this task depends on."""
    feedback: list[str] = field(default_factory=list)
    previous: Finding | None = None
    """Its own finding that was sent back."""
    rejected: Collection[str] = ()
    """The ids of evidence that it may no longer use."""
