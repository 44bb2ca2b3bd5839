"""What the desk keeps: tickets, messages, drafts, escalations, approvals and actions.

A model is stored without its defaults, so a default is part of the stored format: never change one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict

from tickets.lifecycle import Status
from tickets.money import Money

DEFAULT_INBOX = "default"
"""The name of the inbox that `[desk]`, `[imap]` and `[smtp]` describe."""


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Direction(StrEnum):
    IN = "in"
    OUT = "out"
    NOTE = "note"
    SIDE = "side"
    """To or from a third party. Neither the customer nor a model ever gets it."""


class Priority(IntEnum):
    LOW = -1
    NORMAL = 0
    HIGH = 1
    URGENT = 2


class Reason(StrEnum):
    SENSITIVE = "sensitive"
    LOW_CONFIDENCE = "low_confidence"
    NOVEL = "novel"
    WORKER_FAILED = "worker_failed"
    REVISIONS_EXHAUSTED = "revisions_exhausted"
    NO_ANSWER = "no_answer"
    ASKED_FOR_HUMAN = "asked_for_human"
    OVER_LIMIT = "over_limit"
    MODEL_ERROR = "model_error"
    BUDGET = "budget"
    LANGUAGE = "language"
    CHECKS_FAILED = "checks_failed"
    ACTION_FAILED = "action_failed"
    OUTCOME_UNKNOWN = "outcome_unknown"
    DELIVERY_FAILED = "delivery_failed"
    TAKEN_OVER = "taken_over"
    OBSERVE = "observe"
    UNKNOWN_SENDER = "unknown_sender"
    UNREADABLE = "unreadable"
    FOLLOW_UP = "follow_up"
    SIDE_ANSWER = "side_answer"


class Attachment(Model):
    name: str
    media_type: str
    size: int


class Mail(Model):
    """One message, whatever it came in: a mail, a row of an export, a private note."""

    direction: Direction = Direction.IN
    sender: str = ""
    sender_name: str = ""
    reply_to: str = ""
    reply_to_name: str = ""
    to: list[str] = []
    cc: list[str] = []
    subject: str = ""
    date: datetime | None = None
    text: str = ""
    """What is new in this message."""
    full_text: str = ""
    """The text with its quoted history; empty when there is none."""
    message_id: str = ""
    references: list[str] = []
    """The Message-IDs that it answers, oldest first."""
    authentication: list[str] = []
    """Its Authentication-Results headers, topmost first. Anyone can write one: check whose it is."""
    automated: bool = False
    bounce: bool = False
    spam: bool = False
    """The mail server marked it as spam."""
    attachments: list[Attachment] = []
    has_html: bool = False
    """A mail of ours that goes as HTML too."""
    forwarded_by: str = ""
    """The colleague who passed this mail on. Its sender is then only what the forwarded text says."""
    by_copy: bool = False
    """A colleague's reply that came to the inbox as a copy, so that only its From says that it is ours."""

    @property
    def answer_to(self) -> str:
        return self.reply_to or self.sender


@dataclass(frozen=True)
class Arrival:
    """What every reader yields: a message, and what its source knows about it."""

    mail: Mail
    raw: bytes | None = None
    """The mail as it arrived. A row has none."""
    files: list[bytes] = field(default_factory=list)
    """The bytes of each of `mail.attachments`."""
    source_id: str = ""
    """A row's id in its file."""
    thread: str = ""
    """The source's own name for the conversation, where it has one."""
    closed: bool = False
    """The conversation is closed in its source."""
    unfinished: bool = False
    """It ends a conversation in which the team spoke last, and which its source still counts as the team's work."""
    waiting: bool = False
    """Its source says that the team has answered, though the answer is not in the file."""
    unreadable: str = ""
    """Why its body could not be read, as when it is encrypted."""
    inbox: str = DEFAULT_INBOX
    """The inbox that it was fetched from, or is imported into."""


class Message(Mail):
    """A stored message."""

    id: int
    ticket_id: int
    date: datetime
    imported: bool = False

    @property
    def from_customer(self) -> bool:
        return self.direction is Direction.IN and not self.automated


class Proposal(Model):
    """An action that a worker asks for. It names no customer: code binds it to the ticket's own."""

    kind: str
    """The name of one of the worker's actions."""
    target: str
    """The id of the evidence that it applies to, such as the charge to refund. Empty if it needs none."""
    amount: str
    """For money, as in "49.00". Empty for anything else, or to refund all that remains."""
    details: str
    """What the action's description asks for; otherwise empty."""


class ConnectorKind(StrEnum):
    """What carries an action out."""

    NONE = ""
    """The action is a task that a person does elsewhere."""
    STRIPE = "stripe"
    MCP = "mcp"


class Action(Model):
    """A proposal that code has checked and made exact."""

    kind: str
    worker: str
    effect: str
    """Exactly what it does, in a sentence."""
    connector: ConnectorKind = ConnectorKind.NONE
    source: str = ""
    """Where the target's facts are read again: a file under records/, or a list in Stripe."""
    target: str = ""
    """The id of a charge or a subscription, or an MCP tool's arguments as JSON."""
    money: Money | None = None

    def is_same(self, other: "Action") -> bool:
        return (self.kind, self.target, self.money) == (other.kind, other.target, other.money)


class EvidenceKind(StrEnum):
    ARTICLE = "article"
    INTERNAL = "internal"
    """A passage of an article that workers may read, and that is never quoted or linked."""
    PROCEDURE = "procedure"
    RECORD = "record"
    STRIPE = "stripe"
    MCP = "mcp"
    ACTION = "action"
    """An earlier action on the same ticket."""
    UNMET = "unmet"
    """Why a procedure that matches the request does not apply."""
    UNAVAILABLE = "unavailable"
    """Says that a file or a connector could not be read."""
    PAST_ACTION = "past_action"
    """An action on another ticket of this customer's."""
    PAST_TICKET = "past_ticket"
    OPERATOR = "operator"
    """What a person said when they asked for a revision."""
    NOTE = "note"
    GUIDANCE = "guidance"
    CALCULATION = "calculation"
    PROPOSED = "proposed"
    """One of the reply's own actions."""
    OUR_REPLY = "reply"
    TODAY = "today"
    INCIDENT = "incident"
    """What a person wrote for all the customers of an open incident."""

    @property
    def is_account_data(self) -> bool:
        return self in (EvidenceKind.RECORD, EvidenceKind.STRIPE, EvidenceKind.MCP)


class Evidence(Model):
    """Something that a look-up found, as it read at the time."""

    id: str
    kind: EvidenceKind
    source: str
    """The path of an article under knowledge/, or the file of a record or procedure."""
    title: str
    text: str
    confident: bool = True
    """False for a passage that is merely the nearest one."""
    chance: float | None = None
    """How likely a passage is to answer the question that it was found for."""
    link: str = ""
    """Where a customer can read the rest of a passage's article."""
    fields: dict[str, str] = {}
    """A record's columns."""
    rests_on: list[str] = []
    """The ids of other evidence: the record that a procedure was filled in from."""
    action: Proposal | None = None
    """What has to be done for a procedure's reply to be true."""


class Item(Model):
    """One line of the checklist: a thing the customer wants, and what became of it."""

    summary: str
    quote: str
    worker: str
    answered: bool
    note: str = ""
    evidence: list[str] = []


class Casework(Model):
    """What the workers found; it stands beside a draft and in an escalation."""

    checklist: list[Item] = []
    evidence: list[Evidence] = []
    request_translation: str = ""
    """The customer's request in the operator's language, if they wrote in another."""


class About(StrEnum):
    """What a warning concerns, which decides whether it outlives an edit of the text."""

    ROUTING = "routing"
    TEXT = "text"
    ACTION = "action"
    STATEMENT = "statement"
    """A deed, promise or figure that nothing backs. Rewording would not make it true, so it outlives an edit."""


@dataclass(frozen=True)
class DraftWarning:
    about: About
    sentence: str


class FollowUp(Model):
    """Something that the customer is still owed once the reply has gone."""

    what: str
    while_it_says: str = ""
    """A stock phrase that defers it. An edit that removes the phrase has dealt with it."""


class DraftFile(Attachment):
    content_id: int


class Envelope(Model):
    """What an operator has chosen for a draft besides its words."""

    to: list[str] = []
    """If empty, the customer."""
    cc: list[str] | None = None
    """If None, everyone on the message that it answers."""
    files: list[DraftFile] = []


class SideThread(Model):
    """Where a mail to a third party stands in their thread, which is not the customer's."""

    subject: str
    references: list[str] = []


class Draft(Casework):
    text: str
    sources: list[str] = []
    warnings: list[str] = []
    """Why a person should read this one with care. Set them through `with_warnings`."""
    warned_about: dict[str, About] = {}
    """What each of those sentences concerns. Drafts of format 5 lack it."""
    actions: list[Action] = []
    """Approved together with the reply, which waits until they are done."""
    follow_ups: list[FollowUp] = []
    translation: str = ""
    """The text in the operator's language, if it is in another."""
    envelope: Envelope = Envelope()
    side: SideThread | None = None
    """Set if this is no reply, but a mail in a side conversation."""

    def unstored(self) -> "Draft":
        """Returns a copy without a version or an author, to be saved as the next one."""
        return Draft.model_validate(self.model_dump(include=set(Draft.model_fields)))

    @property
    def typed_warnings(self) -> list[DraftWarning]:
        # A warning of unknown kind may be about the action, and must then survive an edit.
        unknown = About.ACTION if self.actions else About.TEXT
        return [DraftWarning(self.warned_about.get(sentence, unknown), sentence) for sentence in self.warnings]

    def with_warnings(self, warnings: Iterable[DraftWarning]) -> Self:
        """Returns a copy that has exactly these warnings, each once."""
        kinds = {warning.sentence: warning.about for warning in warnings}
        return self.model_copy(update={"warnings": list(kinds), "warned_about": kinds})

    def warned(self, about: About, *sentences: str) -> Self:
        """Returns a copy that has these warnings too."""
        return self.with_warnings([*self.typed_warnings, *(DraftWarning(about, sentence) for sentence in sentences)])


class StoredDraft(Draft):
    version: int
    author: str


_GRAVITY = {"self_harm": 4, "safety": 3, "security": 2}
_CERTAIN = 0.9


class Escalation(Casework):
    reason: Reason
    detail: str
    quote: str = ""
    """The customer's words that caused it."""
    category: str = ""
    """Which kind of sensitive."""
    certainty: float = 1.0
    """The gate's chance that it is sensitive."""
    tried: list[str] = []
    waits_for: list[str] = []
    """The files and connectors that it lacked. When one is mended, the ticket goes back to the workers."""

    @property
    def severity(self) -> int:
        """Orders the pane: from 2 up it is sensitive, the graver kinds first, and within a kind the certain cases."""
        if self.reason is Reason.SENSITIVE:
            return 2 * _GRAVITY.get(self.category, 1) + (self.certainty >= _CERTAIN)
        promise_at_risk = (Reason.OUTCOME_UNKNOWN, Reason.ACTION_FAILED, Reason.DELIVERY_FAILED, Reason.ASKED_FOR_HUMAN)
        return int(self.reason in promise_at_risk)


class Guidance(Model):
    """What a person told the workers. It lapses when the customer writes again."""

    workers: list[str] = []
    feedback: list[str] = []
    rejected_draft: str = ""
    rejected_evidence: list[str] = []
    revises: int = 0
    """The version of the reviewed draft that the feedback is about, if there was one."""
    answers_escalation: bool = False
    """The feedback was given on an escalation, so a person has read the conversation."""
    rule: str = ""
    """The rule that chose the workers, if no person did."""


@dataclass(frozen=True)
class Ticket:
    id: int
    subject: str
    customer: str
    customer_name: str
    status: Status
    created_at: datetime
    updated_at: datetime
    due_at: datetime
    timer_at: datetime | None
    """When a snoozed ticket wakes, or a waiting one is resolved."""
    workers: list[str]
    confidence: float | None
    reason: Reason | None
    severity: int
    escalation_id: int | None
    guidance_id: int | None
    draft_version: int | None
    last_message_id: int
    """The customer's latest message, which a reply must answer; 0 if there is none."""
    cleared_through: int
    """A person has cleared the escalation triggers of the messages up to this one."""
    owner: str | None
    """The person who took the ticket over. While there is one, the AI keeps out."""
    claim: int
    runner: str | None
    assignee: str | None
    priority: Priority
    tags: list[str]
    merged_into: int | None
    inbox: str = DEFAULT_INBOX
    """The inbox that the customer wrote to, and that replies leave from."""

    @property
    def is_sensitive(self) -> bool:
        """Whether it waits for a person as sensitive, even if it now has another reason too."""
        return self.severity >= 2


@dataclass(frozen=True)
class Claim:
    """The AI's right to write to a ticket. Each claim has a higher number, so a stale one is recognised."""

    ticket_id: int
    number: int


class ApprovalState(StrEnum):
    PENDING = "pending"
    HELD = "held"
    """Released, but waiting for its actions."""
    VOID = "void"
    STARTED = "started"
    SENT = "sent"
    FAILED = "failed"


@dataclass(frozen=True)
class Approval:
    id: int
    ticket_id: int
    version: int
    message_id: int
    """The customer's last message when it was approved."""
    approver: str
    release_at: datetime
    state: ApprovalState
    attempts: int
    runner: str | None


class ActionState(StrEnum):
    TASK = "task"
    """A person has to do it elsewhere."""
    STARTED = "started"
    PENDING = "pending"
    """Accepted by the other side, but not yet confirmed."""
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    """A person has to find out whether it happened."""


@dataclass(frozen=True)
class StoredAction:
    """An action that has begun."""

    id: int
    ticket_id: int
    approval_id: int
    action: Action
    state: ActionState
    key: str
    """Names it to the other side, so that asking twice does it once."""
    leaves: int | None
    """What remains of the charge after this refund, in minor units."""
    started_at: datetime
    attempts: int
    runner: str | None
