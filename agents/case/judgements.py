"""What the engines hand to the loop: a plan, findings and verdicts. And what makes a plan fit to run."""

from collections.abc import Collection
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter

from pydantic import Field

from tickets.models import Model, Proposal


class Ask(Model):
    id: int
    summary: str
    """One thing the customer wants, in a few words."""
    quote: str
    """The customer's own words for it, copied exactly."""


class Task(Model):
    worker: str
    asks: list[int]
    """The ids of the asks that it covers."""
    depends_on: list[str] = []
    """The workers whose findings it needs first."""


class Concern(StrEnum):
    NONE = "none"
    SENSITIVE = "sensitive"
    NOVEL = "novel"
    ASKED_FOR_HUMAN = "asked_for_human"
    LANGUAGE = "language"


class Plan(Model):
    asks: list[Ask]
    tasks: list[Task]
    confidence: float = Field(ge=0, le=1)
    """The chance that these are exactly the right workers."""
    reason: str
    """One short sentence."""
    concern: Concern = Concern.NONE
    """Why a person should have this ticket instead, if one should."""
    concern_quote: str = ""
    """The customer's words that raise the concern."""
    clarifying_question: str = ""
    """What to ask the customer, only if the request is too vague to act on."""
    translation: str = ""
    """The customer's unanswered messages in the operator's language. Empty if they are in it already."""

    @property
    def workers(self) -> list[str]:
        return [task.worker for task in self.tasks]


class Answer(Model):
    ask: int
    answered: bool
    """False means "cannot answer"."""
    text: str
    """The answer for the customer, or else why there is none."""
    evidence: list[str] = []
    """The ids of the evidence that it rests on."""


class Calculation(Model):
    expression: str
    """Numbers from the evidence, with + - * / and brackets: "99.00 / 3". Or a date and days: "2026-03-02 + 7"."""
    result: str
    """With its unit, as in "33.00 USD", or a date as "2026-03-09"."""


class Finding(Model):
    answers: list[Answer]
    actions: list[Proposal] = []
    """What has to be done for the answers to be true. The reply waits until it is."""
    calculations: list[Calculation] = []
    """One for each figure that was worked out and not copied."""


class Decision(StrEnum):
    APPROVE = "approve"
    REVISE = "revise"
    ESCALATE = "escalate"


class Revision(Model):
    worker: str
    feedback: str
    """What exactly is wrong or missing."""
    rejected_evidence: list[str] = []
    """The ids of evidence that does not apply."""


class MissedAsk(Model):
    worker: str
    summary: str
    quote: str


class Verdict(Model):
    decision: Decision
    reason: str
    """One short sentence."""
    reply: str = ""
    """The one reply to the customer, when approving."""
    answered: list[int] = []
    """The ids of the asks that the reply answers."""
    deferred: list[int] = []
    """The ids of the asks that the reply openly leaves for later."""
    revisions: list[Revision] = []
    missed: list[MissedAsk] = []
    """What the customer wants that no ask covers, with the worker for it."""
    concern: Concern = Concern.NONE


class StatementKind(StrEnum):
    DEED = "deed"
    PROMISE = "promise"
    FOLLOW_UP = "follow_up"
    FACT = "fact"


class Statement(Model):
    kind: StatementKind
    quote: str
    """The reply's own words, copied exactly."""
    action: str = ""
    """The name of the action that a deed or a promise needs, if one fits."""
    figure: str = ""
    """Its figure, if any, in digits and English: "49.00 USD", "30%", "5-10 days", "8 January"."""
    source: str = ""
    """The id of what backs it. Empty if nothing does."""
    proof: str = ""
    """The few words of that source that back it, copied exactly."""

    @property
    def is_deed(self) -> bool:
        """Whether it needs an action. To promise a refund is as much as to report one."""
        return self.kind is StatementKind.DEED or (self.kind is StatementKind.PROMISE and bool(self.action))


class Opinion(Model):
    statements: list[Statement] = []
    ignored_asks: list[int] = []
    """The ids of the asks that the reply neither answers nor says are still open."""
    passed: bool
    problems: list[str]
    """What is wrong with the reply or its actions, a sentence each."""
    translation: str = ""
    """The reply in the operator's language. Empty if it is in it already."""


def faults(plan: Plan, workers: Collection[str]) -> list[str]:
    """Returns why the plan cannot run. One with no ask can: a mail may only say thanks."""
    asks = [ask.id for ask in plan.asks]
    covered = [ask for task in plan.tasks for ask in task.asks]
    needed = {name for task in plan.tasks for name in task.depends_on}
    found = [f"there is no worker called {name}" for name in plan.workers if name not in workers]
    found += [f"{name} is depended on but has no task" for name in sorted(needed - set(plan.workers))]
    found += [f"{task.worker} has no ask to cover" for task in plan.tasks if not task.asks]
    found += [f"no task covers ask {ask}" for ask in asks if ask not in covered]
    found += [f"there is no ask {ask}" for ask in covered if ask not in asks]
    if len(set(asks)) < len(asks):
        found.append("two asks share an id")
    if len(set(plan.workers)) < len(plan.workers):
        found.append("a worker has two tasks")
    try:
        TopologicalSorter({task.worker: task.depends_on for task in plan.tasks}).prepare()
    except CycleError:
        found.append("its tasks depend on each other in a cycle")
    return found


def assigned(plan: Plan, workers: list[str], request: str) -> Plan:
    """The plan with exactly these workers. One that it had no task for gets the whole request."""
    tasks = [
        task.model_copy(update={"depends_on": [name for name in task.depends_on if name in workers]})
        for task in plan.tasks
        if task.worker in workers and task.asks
    ]
    asks = list(plan.asks)
    orphans = [ask.id for ask in asks if not any(ask.id in task.asks for task in tasks)]
    for worker in workers:
        if worker in (task.worker for task in tasks):
            continue
        if not orphans:
            orphans = [max((ask.id for ask in asks), default=0) + 1]
            asks.append(Ask(id=orphans[0], summary=f"The {worker} side of the request", quote=request))
        tasks.append(Task(worker=worker, asks=orphans))
        orphans = []
    tasks[0] = tasks[0].model_copy(update={"asks": tasks[0].asks + orphans})
    return plan.model_copy(update={"asks": asks, "tasks": tasks})
