"""The state of the work on one ticket: the plan as it now stands, and what each worker has found."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from agents.case.judgements import Answer, Ask, Finding, MissedAsk, Plan, Revision, Task
from agents.tools.records.tables import identifier
from tickets.models import Action, Casework, Draft, DraftWarning, Evidence, EvidenceKind, Item

_NEAREST_PASSAGES = 3


class WorkState:
    """The loop's steps and the engines read its fields. Only its own methods change them."""

    def __init__(self) -> None:
        self.plan = Plan(asks=[], tasks=[], confidence=0, reason="Not planned yet.")
        self.round = 0
        self.findings: dict[str, Finding] = {}
        self.actions: list[Action] = []
        """What the findings propose, checked against the limits and made exact."""
        self._actions_of: dict[str, Finding] = {}
        self.feedback: dict[str, list[str]] = defaultdict(list)
        self.rejected: dict[str, set[str]] = defaultdict(set)
        """The evidence that each worker may no longer use."""
        self.problems: list[str] = []
        """What the checks found wrong with the last reply."""
        self.reply = ""
        """The last reply that the reviewer wrote."""
        self.tried: list[str] = []

    def asks_of(self, task: Task) -> list[Ask]:
        return [ask for ask in self.plan.asks if ask.id in task.asks]

    def answers(self) -> list[tuple[Ask, str, Answer | None]]:
        """Each ask in the customer's order, with its worker and that worker's answer."""
        return [
            (ask, task.worker, self._answer(task.worker, ask))
            for ask in self.plan.asks
            for task in self.plan.tasks
            if ask.id in task.asks
        ]

    def _answer(self, worker: str, ask: Ask) -> Answer | None:
        finding = self.findings.get(worker, Finding(answers=[]))
        return next((answer for answer in finding.answers if answer.ask == ask.id), None)

    def adopt(self, plan: Plan) -> None:
        self.plan = plan

    def begin_round(self) -> None:
        self.round += 1

    def take_finding(self, task: Task, finding: Finding) -> None:
        self.findings[task.worker] = finding
        answered = sum(answer.answered for answer in finding.answers)
        self._note(f"{task.worker} answered {answered} of {len(task.asks)}.")

    def note_failure(self, worker: str, cause: str) -> None:
        self._note(f"{worker} failed. {cause}")

    def take_reply(self, reply: str, problems: list[str]) -> None:
        self.reply, self.problems = reply, problems
        for problem in problems:
            self._note(f"a check failed. {problem}")

    def object_to_reply(self, problems: list[str]) -> None:
        self.problems = problems

    def _note(self, what: str) -> None:
        self.tried.append(f"Round {self.round}: {what}")

    def take_actions(self, actions: list[Action]) -> None:
        self.actions, self._actions_of = actions, dict(self.findings)

    def lacks_actions(self) -> bool:
        """Whether the answers may speak of actions other than `actions`, as after one was refused."""
        proposes = any(finding.actions for finding in self.findings.values())
        return self.findings != self._actions_of and (proposes or bool(self.actions))

    def send_back(self, revision: Revision) -> None:
        self.feedback[revision.worker].append(revision.feedback)
        self.rejected[revision.worker].update(revision.rejected_evidence)
        self.take_reply("", [])
        self._note(f"{revision.worker} was sent back. {revision.feedback}")

    def add(self, missed: MissedAsk) -> None:
        ask = Ask(id=max(ask.id for ask in self.plan.asks) + 1, summary=missed.summary, quote=missed.quote)
        tasks = {task.worker: task for task in self.plan.tasks}
        task = tasks.get(missed.worker, Task(worker=missed.worker, asks=[]))
        tasks[missed.worker] = task.model_copy(update={"asks": [*task.asks, ask.id]})
        self.plan = self.plan.model_copy(update={"asks": [*self.plan.asks, ask], "tasks": list(tasks.values())})
        self.take_reply("", [])
        self._note(f"the reviewer gave {missed.worker} an ask that the plan had missed.")

    def casework(
        self, seen: Mapping[str, Evidence], deferred: Collection[int] = (), *, in_full: bool = False
    ) -> Casework:
        """The checklist with the evidence it cites; where an ask is open, also the records and nearest passages.

        `in_full` notes the answers too, for when no draft will hold them.
        """
        checklist = []
        for ask, worker, answer in self.answers():
            answered = answer is not None and answer.answered and ask.id not in deferred
            cited = [name for name in answer.evidence if name in seen] if answer and answered else []
            note = answer.text if answer and (in_full or not answer.answered) else ""
            checklist.append(
                Item(summary=ask.summary, quote=ask.quote, worker=worker, answered=answered, note=note, evidence=cited)
            )
        names = [name for item in checklist for name in item.evidence]
        targets = {(action.source, action.target) for action in self.actions}
        names += [name for name, evidence in seen.items() if (evidence.source, identifier(evidence)) in targets]
        if not checklist or not all(item.answered for item in checklist):
            still_open = (answer for _, _, answer in self.answers() if answer and not answer.answered)
            nearest = [name for answer in still_open for name in answer.evidence if name in seen]
            spare = [seen[name] for name in dict.fromkeys([*nearest, *seen]) if name not in names]
            names += [evidence.id for evidence in spare if evidence.kind == EvidenceKind.ARTICLE][:_NEAREST_PASSAGES]
            names += [evidence.id for evidence in spare if evidence.kind != EvidenceKind.ARTICLE]
        return Casework(checklist=checklist, evidence=[seen[name] for name in dict.fromkeys(names)])

    def draft(self, text: str, casework: Casework, warnings: list[DraftWarning]) -> Draft:
        draft = Draft(text=text, sources=sources(casework), actions=self.actions, **dict(casework))
        return draft.with_warnings(warnings)


def sources(casework: Casework) -> list[str]:
    """The articles that the answers rest on, best first."""
    cited = {name for item in casework.checklist for name in item.evidence}
    articles = (
        evidence for evidence in casework.evidence if evidence.kind == EvidenceKind.ARTICLE and evidence.id in cited
    )
    return list(dict.fromkeys(evidence.source for evidence in articles))
