"""The state of the work on one ticket: the plan as it now stands, and what each worker has found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from agents.case.judgements import Answer, Ask, Finding, MissedAsk, Opinion, Plan, Revision, Statement, Task
from agents.tools.records.tables import identifier
from tickets.models import Action, Casework, Draft, DraftWarning, Evidence, EvidenceKind, Item, Proposal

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
        self.cited: list[Evidence] = []
        """What the reply rests on besides the evidence of the answers."""
        self.opinion: Opinion | None = None
        """The independent check of the last reply."""
        self.objections: list[str] = []
        """What the checks have found wrong with the statements of any reply so far."""
        self.false_deeds: list[Statement] = []
        self.revised: Draft | None = None
        """The draft that a person sent back, if the work goes on from it."""
        self.refused: set[str] = set()
        """The workers that have had an action refused."""
        self._kept_actions: dict[str, list[Action]] = {}
        """By worker, the exact actions of a draft that is being revised. They stand until that worker runs again."""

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

    def put_off(self, deferred: Collection[int]) -> list[Ask]:
        """Returns the asks that we owe an answer to. If we only ask what the customer means, it is their turn."""
        if self.plan.clarifying_question and all(ask.id in deferred for ask in self.plan.asks):
            return []
        return [ask for ask in self.plan.asks if ask.id in deferred]

    def part(self, workers: Collection[str], round_number: int) -> "WorkState":
        """Returns what a team's lead sees of the work, to read only: its own workers' share, in its own round."""
        part = WorkState()
        tasks = [task for task in self.plan.tasks if task.worker in workers]
        asks = [ask for ask in self.plan.asks if any(ask.id in task.asks for task in tasks)]
        part.plan, part.round = self.plan.model_copy(update={"asks": asks, "tasks": tasks}), round_number
        part.findings = {name: finding for name, finding in self.findings.items() if name in workers}
        part.feedback.update({name: said for name, said in self.feedback.items() if name in workers})
        part.rejected.update({name: ids for name, ids in self.rejected.items() if name in workers})
        return part

    def adopt(self, plan: Plan) -> None:
        self.plan = plan

    def resume(self, draft: Draft, confidence: float) -> None:
        """Starts from a finished draft. Its answers are in its text, so the findings hold only their evidence."""
        asks, answers = [], defaultdict(list)
        for number, item in enumerate(draft.checklist, 1):
            asks.append(Ask(id=number, summary=item.summary, quote=item.quote))
            answer = Answer(ask=number, answered=item.answered, text=item.note, evidence=item.evidence)
            answers[item.worker].append(answer)
        tasks = [Task(worker=worker, asks=[answer.ask for answer in own]) for worker, own in answers.items()]
        reason = "A person asked for a revision of the draft."
        self.plan = Plan(
            asks=asks, tasks=tasks, confidence=confidence, reason=reason, translation=draft.request_translation
        )
        for action in draft.actions:
            self._kept_actions.setdefault(action.worker, []).append(action)
        for worker, own in answers.items():
            self.findings[worker] = Finding(
                answers=own, actions=[_as_proposed(action) for action in self._kept_actions.get(worker, [])]
            )
        self.revised, self.cited = draft, list(draft.evidence)
        self.take_actions([])

    def begin_round(self) -> None:
        self.round += 1

    def take_finding(self, task: Task, finding: Finding) -> None:
        self.findings[task.worker] = finding
        self._kept_actions.pop(task.worker, None)
        answered = sum(answer.answered for answer in finding.answers)
        self._note(f"{task.worker} answered {answered} of {len(task.asks)}.")

    def note_failure(self, worker: str, cause: str) -> None:
        self._note(f"{worker} failed. {cause}")

    def take_reply(self, reply: str, problems: list[str]) -> None:
        self.reply, self.problems = reply, problems
        for problem in problems:
            self._note(f"a check failed. {problem}")

    def take_opinion(self, opinion: Opinion, objections: list[str], false_deeds: list[Statement]) -> None:
        self.opinion = opinion
        self.objections += objections
        self.false_deeds += false_deeds

    def cite(self, evidence: Iterable[Evidence]) -> None:
        self.cited = list({each.id: each for each in [*self.cited, *evidence]}.values())

    def take_a_persons_answers(self, asks: Collection[int]) -> None:
        """Counts these asks as answered, by what a person told the reviewer."""
        for worker, finding in self.findings.items():
            answers = [
                Answer(ask=answer.ask, answered=True, text="") if answer.ask in asks and not answer.answered else answer
                for answer in finding.answers
            ]
            self.findings[worker] = self._actions_of[worker] = finding.model_copy(update={"answers": answers})

    def refuse_action(self, worker: str, why: str) -> None:
        self.refused.add(worker)
        self.send_back(Revision(worker=worker, feedback=f"{why} Propose what is allowed, or say that you cannot."))

    def new_findings(self) -> dict[str, Finding]:
        """Returns the findings whose proposals have yet to be made exact."""
        return {worker: finding for worker, finding in self.findings.items() if worker not in self._kept_actions}

    def _note(self, what: str) -> None:
        self.tried.append(f"Round {self.round}: {what}")

    def take_actions(self, actions: list[Action]) -> None:
        """Takes the exact actions of the `new_findings`."""
        kept = [action for own in self._kept_actions.values() for action in own]
        self.actions, self._actions_of = [*kept, *actions], dict(self.findings)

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
        ask = Ask(id=max((ask.id for ask in self.plan.asks), default=0) + 1, summary=missed.summary, quote=missed.quote)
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
        evidence = {name: seen[name] for name in names} | {each.id: each for each in self.cited}
        return Casework(
            checklist=checklist, evidence=list(evidence.values()), request_translation=self.plan.translation
        )

    def draft(self, text: str, casework: Casework, warnings: list[DraftWarning]) -> Draft:
        draft = Draft(text=text, sources=sources(casework), actions=self.actions, **dict(casework))
        return draft.with_warnings(warnings)


def _as_proposed(action: Action) -> Proposal:
    return Proposal(kind=action.kind, target=action.target, amount=str(action.money or ""), details=action.effect)


def sources(casework: Casework) -> list[str]:
    """The articles that the answers rest on, best first."""
    cited = {name for item in casework.checklist for name in item.evidence}
    articles = (
        evidence for evidence in casework.evidence if evidence.kind == EvidenceKind.ARTICLE and evidence.id in cited
    )
    return list(dict.fromkeys(evidence.source for evidence in articles))
