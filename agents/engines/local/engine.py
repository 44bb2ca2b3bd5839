"""Plans from the router's reading, answers from procedures and passages, and reviews by rule."""

from agents import reply
from agents.board import Board
from agents.case import Assignment, Case
from agents.config import AgentsConfig
from agents.knowledge.requests import is_vague
from agents.knowledge.words import overlap
from agents.plan import Answer, Ask, Concern, Decision, Finding, Plan, Revision, Task, Verdict
from tickets.models import Direction, Evidence
from tickets.text import one_line

# The share of an answer's word pairs that an earlier reply must hold to count as the same advice.
_SAME_ADVICE = 0.6


class LocalEngine:
    name = "local"

    def __init__(self, config: AgentsConfig, library: object = None) -> None:
        self._config = config

    async def plan(self, case: Case) -> Plan:
        routing = case.routing
        asks = [
            Ask(id=number, summary=one_line(topic.lead, 120), quote=topic.quote)
            for number, topic in enumerate(routing.topics, 1)
        ]
        tasks = [
            Task(worker=name, asks=[ask.id for ask, t in zip(asks, routing.topics, strict=True) if t.worker == name])
            for name in dict.fromkeys(topic.worker for topic in routing.topics)
        ]
        scores = ", ".join(f"{name} {score:.0%}" for name, score in routing.scores.items())
        return Plan(
            asks=asks,
            tasks=tasks,
            confidence=routing.confidence,
            reason=f"The router's scores: {scores}.",
            concern=Concern.LANGUAGE if routing.foreign else Concern.NOVEL if routing.novel else Concern.NONE,
            clarifying_question=case.workers[routing.workers[0]].clarify if is_vague(case.request) else "",
        )

    async def work(self, case: Case, assignment: Assignment) -> Finding:
        return Finding(answers=[_answer(ask, assignment.evidence[ask.id]) for ask in assignment.asks])

    async def review(self, case: Case, board: Board) -> Verdict:
        if revisions := _repeated_advice(case, board):
            return Verdict(decision=Decision.REVISE, reason="The customer has had this answer.", revisions=revisions)
        asks = [ask.id for ask in board.plan.asks]
        unanswered = [worker for _, worker, answer in board.answers() if not (answer and answer.answered)]
        if not unanswered:
            text = reply.joined(self._config, case.ticket, board)
            return Verdict(decision=Decision.APPROVE, reason="Every ask is covered.", reply=text, answered=asks)
        if question := board.plan.clarifying_question:
            text = reply.letter(self._config, case.ticket, [question])
            return Verdict(decision=Decision.APPROVE, reason="It is too vague to answer.", reply=text, deferred=asks)
        part = "this" if len(unanswered) == len(asks) else f"the {' or '.join(dict.fromkeys(unanswered))} part"
        return Verdict(decision=Decision.ESCALATE, reason=f"No procedure or article clearly answers {part}.")

    async def close(self) -> None:
        """It holds nothing open."""


def _answer(ask: Ask, found: list[Evidence]) -> Answer:
    for kind in ("procedure", "article"):
        for evidence in found:
            if evidence.kind == kind and evidence.confident:
                return Answer(ask=ask.id, answered=True, text=evidence.text, evidence=[evidence.id, *evidence.rests_on])
    return Answer(ask=ask.id, answered=False, text="No procedure applies, and no article clearly fits.")


def _repeated_advice(case: Case, board: Board) -> list[Revision]:
    sent = [message.text for message in case.conversation if message.direction is Direction.OUT]
    return [
        Revision(
            worker=worker,
            feedback="We already sent this advice, and the customer wrote again. Find something else.",
            rejected_evidence=answer.evidence[:1],
        )
        for _, worker, answer in board.answers()
        if answer and answer.answered and any(overlap(answer.text, earlier) >= _SAME_ADVICE for earlier in sent)
    ]
