"""The journal's events. docs/reference/audit.md describes how they are stored.

A field is chained for ever, so it may hold only ids, numbers and enum values; the journal refuses anything else.
Text goes in a `Content` field, which can be erased. The name of a class, in snake case, is its stored `kind`:
never rename one.
"""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import ClassVar, Self

from pydantic import BaseModel

from tickets.models import ActionState, Direction, Priority, Reason


@dataclass(frozen=True)
class Content:
    data: bytes
    is_json: bool = False
    shared: bool = False
    """Holds nothing of any customer's (a prompt, say), so tickets may share it and erasure leaves it."""

    @classmethod
    def of(cls, value: object, *, shared: bool = False) -> Self:
        if isinstance(value, BaseModel):
            return cls(value.model_dump_json(exclude_defaults=True).encode(), True, shared)
        return cls(json.dumps(value, ensure_ascii=False, default=_dump).encode(), True, shared)


def _dump(value: BaseModel) -> object:
    return value.model_dump(mode="json", exclude_defaults=True)


class Event:
    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.kind = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


# Mail


@dataclass(frozen=True)
class MessageAdded(Event):
    message_id: int
    direction: Direction
    automated: bool
    imported: bool
    mail: Content
    raw: Content | None
    files: list[Content]
    fingerprint: str | None = None
    """The keyed hash by which a second copy is recognised. None for what was written at this desk."""


@dataclass(frozen=True)
class Addressed(Event):
    """Names the customer of a ticket that we began, unless that is the first recipient of the mail that opened it."""

    customer: Content


@dataclass(frozen=True)
class Filed(Event):
    """The ticket belongs to this inbox from now on. One without such an event belongs to the default inbox."""

    inbox: str


@dataclass(frozen=True)
class RuleApplied(Event):
    """A rule matched. The tags, assignee and priority that it sets follow as events of their own."""

    rule: Content
    guidance: Content | None
    """Holds the workers that it routes to."""


# The AI's work


@dataclass(frozen=True)
class Claimed(Event):
    claim: int
    engine: str


@dataclass(frozen=True)
class Released(Event):
    """The process that held the claim stopped."""


@dataclass(frozen=True)
class Gated(Event):
    passed: bool
    routing: Content
    settings: Content


@dataclass(frozen=True)
class Planned(Event):
    workers: list[str]
    confidence: float
    plan: Content


@dataclass(frozen=True)
class LookedUp(Event):
    tool: str
    query: Content
    found: list[Content]


@dataclass(frozen=True)
class ModelCalled(Event):
    model: str
    prompt_version: str
    request: list[Content]
    """The request's parts, each stored once however many requests hold it."""
    response: Content
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_micros: int | None
    """Millionths of a US dollar; None when the model's price is unknown."""


@dataclass(frozen=True)
class Found(Event):
    round: int
    finding: Content


@dataclass(frozen=True)
class WorkerFailed(Event):
    round: int
    error: Content


@dataclass(frozen=True)
class Reviewed(Event):
    round: int
    decision: str
    verdict: Content


@dataclass(frozen=True)
class Checked(Event):
    round: int
    passed: bool
    problems: Content


@dataclass(frozen=True)
class CrossChecked(Event):
    """The independent check of a reply that a model wrote."""

    passed: bool
    problems: Content
    statements: Content | None = None
    """What the checker found stated, with the sources that it named. Events of format 5 lack it."""


@dataclass(frozen=True)
class Drafted(Event):
    version: int
    draft: Content


@dataclass(frozen=True)
class Escalated(Event):
    reason: Reason
    escalation: Content


# What people do


@dataclass(frozen=True)
class Composed(Event):
    """A person opened the ticket, to write first."""

    subject: Content


@dataclass(frozen=True)
class Attached(Event):
    """A draft names the file by the id of its data."""

    file: Content
    data: Content


@dataclass(frozen=True)
class SideMailBegun(Event):
    """The next drafts are of a mail to a third party. The fields are what is put back afterwards."""

    was: str
    earlier_version: int | None
    escalation_id: int | None
    timer: float | None


@dataclass(frozen=True)
class SideMailEnded(Event):
    """That mail has gone, or was discarded."""


@dataclass(frozen=True)
class Split(Event):
    """The message has left ticket `source`, and a copy of it opens ticket `into`. Both tickets have this event."""

    message_id: int
    source: int
    into: int


@dataclass(frozen=True)
class Approved(Event):
    approval_id: int
    version: int
    message_id: int
    release_at: datetime


@dataclass(frozen=True)
class ApprovalVoided(Event):
    approval_id: int
    cause: str
    """`undo`, `new_message`, `taken_over`, `paused`, or `action` when one could not be confirmed."""


@dataclass(frozen=True)
class RevisionRequested(Event):
    guidance: Content


@dataclass(frozen=True)
class Rerouted(Event):
    workers: list[str]
    guidance: Content


@dataclass(frozen=True)
class HandedBack(Event):
    pass


@dataclass(frozen=True)
class NotSensitive(Event):
    """A person says that the ticket was stopped as sensitive by mistake. A hand-back follows."""


class SpamCause(StrEnum):
    PITCH = "pitch"
    SERVER = "server"
    BLOCKED = "blocked"
    PERSON = "person"


@dataclass(frozen=True)
class MarkedSpam(Event):
    cause: SpamCause
    blocks_sender: bool


@dataclass(frozen=True)
class NotSpam(Event):
    """Also lifts a block on the sender."""


@dataclass(frozen=True)
class Retried(Event):
    pass


@dataclass(frozen=True)
class Closed(Event):
    pass


@dataclass(frozen=True)
class Snoozed(Event):
    until: datetime


@dataclass(frozen=True)
class Woke(Event):
    pass


@dataclass(frozen=True)
class Merged(Event):
    source: int
    into: int


@dataclass(frozen=True)
class Assigned(Event):
    assignee: Content


@dataclass(frozen=True)
class Tagged(Event):
    tags: Content


@dataclass(frozen=True)
class Prioritised(Event):
    priority: Priority


@dataclass(frozen=True)
class Erased(Event):
    content: list[int]
    """The ids of the content that was deleted."""
    whole: bool
    """False when the ticket is another customer's, and lost only what held the erased person's words or address."""
    subjects: list[str] = field(default_factory=list)
    """`ID:HASH` for each action whose content went: the keyed hash that keeps it from being done again."""


@dataclass(frozen=True)
class Redacted(Event):
    """A message that named an erased person goes on as this copy, without them."""

    message_id: int
    mail: Content


@dataclass(frozen=True)
class Paused(Event):
    """Belongs to no ticket."""


@dataclass(frozen=True)
class Resumed(Event):
    """Belongs to no ticket."""


# Actions


@dataclass(frozen=True)
class ReplyHeld(Event):
    approval_id: int


@dataclass(frozen=True)
class ActionStarted(Event):
    action_id: int
    approval_id: int
    name: str
    state: ActionState
    """`task` if a person is to do it, else `started`."""
    amount: int | None
    """Minor units."""
    currency: str | None
    leaves: int | None
    key: str
    action: Content


@dataclass(frozen=True)
class ActionRetried(Event):
    """The other side had no trace of it, so it was asked again under the same key."""

    action_id: int


@dataclass(frozen=True)
class ActionSettled(Event):
    action_id: int
    state: ActionState
    note: Content


@dataclass(frozen=True)
class ReplyFreed(Event):
    approval_id: int


# Incidents


@dataclass(frozen=True)
class IncidentChanged(Event):
    """Belongs to no ticket. The first one makes the incident."""

    incident_id: int
    state: str


@dataclass(frozen=True)
class IncidentNamed(Event):
    """Belongs to no ticket."""

    incident_id: int
    title: Content


@dataclass(frozen=True)
class IncidentAnswered(Event):
    """Belongs to no ticket. A person approved one text for many customers."""

    incident_id: int
    resolves: bool
    text: Content
    approvals: list[int]
    earlier_reply_id: int | None
    """The content that was the incident's reply until now."""


@dataclass(frozen=True)
class IncidentUndone(Event):
    """Belongs to no ticket. The latest answer was taken back."""

    incident_id: int
    reply_id: int | None
    """The content that is the incident's reply from now on."""


@dataclass(frozen=True)
class JoinedIncident(Event):
    incident_id: int
    message_id: int


@dataclass(frozen=True)
class LeftIncident(Event):
    incident_id: int


@dataclass(frozen=True)
class IncidentLetter(Event):
    """Draft `version` is this customer's copy of an incident's mail. The rest is what an undo restores."""

    incident_id: int
    version: int
    still_open: Content | None
    was: str
    earlier_version: int | None
    timer: float | None


@dataclass(frozen=True)
class IncidentLetterWithdrawn(Event):
    incident_id: int


# Delivery


@dataclass(frozen=True)
class AcknowledgementStarted(Event):
    mail: Content


@dataclass(frozen=True)
class Acknowledged(Event):
    via: str


@dataclass(frozen=True)
class AcknowledgementFailed(Event):
    error: Content


@dataclass(frozen=True)
class SendStarted(Event):
    approval_id: int
    mail: Content


@dataclass(frozen=True)
class SendPostponed(Event):
    approval_id: int
    until: datetime
    error: Content


@dataclass(frozen=True)
class Sent(Event):
    approval_id: int
    version: int
    via: str


@dataclass(frozen=True)
class SideMailSent(Event):
    """Not `Sent`, since the customer has had no reply by it."""

    approval_id: int
    version: int
    via: str
