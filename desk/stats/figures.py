"""The shape of the figures. `desk stats --json` prints these fields: add, but never rename or remove."""

from dataclasses import dataclass
from datetime import date

from agents.settings.supervisor import Autonomy
from tickets.lifecycle import Status
from tickets.models import Reason
from tickets.store.stats import Usage


@dataclass(frozen=True)
class Day:
    date: date
    opened: int
    replies: int
    backlog: int
    """At the end of the day; for today, now."""
    cost_micros: int | None


@dataclass(frozen=True)
class Backlog:
    tickets: int
    overdue: int
    by_status: dict[Status, int]


@dataclass(frozen=True)
class FirstReply:
    answered: int
    within_target: int
    still_waiting: int
    target_seconds: float
    median_seconds: float | None
    p90_seconds: float | None


@dataclass(frozen=True)
class WorkerRecord:
    worker: str
    autonomy: Autonomy
    judged: int
    """The sample size: unedited + edited + rejected."""
    unedited: int
    edited: int
    rejected: int
    sent_alone: int
    """No person judged these, so they are no evidence either way."""
    share: float | None
    lower_bound: float
    supports_act_alone: bool
    still_needed: int
    """Further unedited drafts in a row until it does."""


@dataclass(frozen=True)
class Resolution:
    closed: int
    alone: int
    reopened: int
    share_alone: float | None


@dataclass(frozen=True)
class Revisions:
    by_reviewer: int
    by_checks: int
    by_people: int
    reroutes: int


@dataclass(frozen=True)
class Spend:
    total: Usage
    by_model: dict[str, Usage]
    tickets: int
    """Those that called a model."""
    cost_micros_per_ticket: int | None


@dataclass(frozen=True)
class Question:
    text: str
    """The customer's own words: make them inert before showing them."""
    tickets: list[int]
    """Newest first."""


@dataclass(frozen=True)
class Topic:
    title: str
    """A customer's own words: make them inert before showing them."""
    count: int
    drafted: int
    """How many of its tickets got a draft from the AI."""
    trend: int
    """Its tickets in the later half of the window, less those in the earlier half."""
    days: list[int]
    tickets: list[int]
    """Newest first."""


@dataclass(frozen=True)
class Topics:
    groups: list[Topic]
    """The largest, largest first."""
    other: int
    """Tickets in none of those."""
    ungrouped: int
    """Tickets that were not compared: sensitive or erased ones, and those that the service has not read."""
    by_words_alone: bool
    """The search model is off, so the groups are rougher."""


@dataclass(frozen=True)
class Operator:
    name: str
    replies: int
    unedited: int
    """Those of the replies that were the AI's draft as it stood."""
    closed: int
    median_first_reply_seconds: float | None


@dataclass(frozen=True)
class Share:
    """The tickets with one tag, or in one inbox."""

    name: str
    opened: int
    answered: int
    backlog: int
    unedited: int
    median_first_reply_seconds: float | None


@dataclass(frozen=True)
class Week:
    start: date
    """Its Monday. The window may cut the first and the last week short."""
    tickets: int
    unedited: int
    """Those of the tickets that were answered with the AI's draft as it stood."""
    share: float | None


@dataclass(frozen=True)
class Overview:
    days: list[Day]
    """Oldest first, ending with today."""
    opened: int
    replies: int
    backlog: Backlog
    first_reply: FirstReply
    escalations: dict[Reason, int]
    """Commonest first."""
    not_sensitive: int
    """Of those escalated as sensitive, the ones that a person said were not."""
    spam: int
    """Parked, and in no other figure of tickets."""
    workers: list[WorkerRecord]
    resolution: Resolution
    revisions: Revisions
    spend: Spend
    unanswered: list[Question]
    """Most asked first, then newest."""
    topics: Topics
    operators: list[Operator]
    tags: list[Share]
    inboxes: list[Share]
    weeks: list[Week]
