"""Plans from the router's reading, answers from procedures and passages, and reviews by rule."""

import asyncio

from agents.case import letter
from agents.case.case import Assignment, Case
from agents.case.judgements import (
    Answer,
    Ask,
    Concern,
    Decision,
    Finding,
    MissedAsk,
    Opinion,
    Plan,
    Revision,
    Task,
    Verdict,
)
from agents.case.resources import Resources
from agents.case.work_state import WorkState
from agents.engines.local.answering import NOTHING_FITS, Answerer, is_guess
from agents.engines.local.asks import missed, topics
from agents.language.english import gist
from agents.routing.intent import already_tried, is_thanks, is_vague
from agents.settings import AgentsConfig
from agents.tools.help_centre import quoting
from agents.tools.help_centre.search import was_sent
from tickets.models import About, EvidenceKind
from tickets.util.text import one_line


class LocalEngine:
    name = "local"
    writes = False

    def __init__(self, config: AgentsConfig, resources: Resources) -> None:
        self._config = config
        self._resources = resources

    async def plan(self, case: Case) -> Plan:
        routing = case.routing
        if _only_thanks(case):
            return _plan_for_thanks(case)
        found = await asyncio.to_thread(topics, self._resources.procedures, case, self._config.supervisor.confident)
        asks = [Ask(id=n, summary=one_line(topic.lead, 120), quote=topic.quote) for n, topic in enumerate(found, 1)]
        tasks = [
            Task(worker=name, asks=[ask.id for ask, topic in zip(asks, found, strict=True) if topic.worker == name])
            for name in dict.fromkeys(topic.worker for topic in found)
        ]
        scores = ", ".join(f"{name} {score:.0%}" for name, score in routing.scores.items())
        moved = "" if {task.worker for task in tasks} == set(routing.workers) else " A procedure settled whose it is."
        # Once we have replied, "it doesn't work" is about that reply, and asking again would lead in circles.
        needs_asking = not case.sent and is_vague(case.request)
        return Plan(
            asks=asks,
            tasks=tasks,
            confidence=routing.confidence,
            reason=f"The router's scores: {scores}.{moved}",
            concern=Concern.LANGUAGE if routing.foreign else Concern.NOVEL if routing.novel else Concern.NONE,
            clarifying_question=case.workers[tasks[0].worker].clarify if needs_asking else "",
        )

    async def work(self, case: Case, assignment: Assignment) -> Finding:
        if _only_thanks(case):
            welcome = self._config.reply.welcome
            return Finding(answers=[Answer(ask=ask.id, answered=True, text=welcome) for ask in assignment.asks])
        return await Answerer(self._resources, self._config, case, assignment).finding()

    async def review(self, case: Case, state: WorkState) -> Verdict:
        if revisions := _repeated_advice(case, state):
            return Verdict(decision=Decision.REVISE, reason="The customer has had this answer.", revisions=revisions)
        if left_out := await asyncio.to_thread(self._missed, case, state):
            return Verdict(decision=Decision.REVISE, reason="The mail asks for more than was planned.", missed=left_out)
        self._warn_of_passages(case, state)
        asks = [ask.id for ask in state.plan.asks]
        unanswered = [answer for _, _, answer in state.answers() if not (answer and answer.answered)]
        if not unanswered:
            if self._only_quotes(case, state):
                case.warnings.drop_routing_doubts()
            text = letter.joined(self._config, case.ticket, state, case.tools.seen)
            return Verdict(decision=Decision.APPROVE, reason="Every ask is covered.", reply=text, answered=asks)
        if state.plan.clarifying_question and len(unanswered) == len(asks) and not case.guidance.feedback:
            text = letter.letter(self._config, case.ticket, [state.plan.clarifying_question])
            return Verdict(decision=Decision.APPROVE, reason="It is too vague to answer.", reply=text, deferred=asks)
        part = "this" if len(unanswered) == len(asks) else f"{len(unanswered)} of the {len(asks)} asks"
        other = "other " if case.guidance.feedback or any(state.rejected.values()) else ""
        excuse = " The local engine can only quote: it cannot rewrite." if case.guidance.feedback else ""
        whys = [answer.text if answer else NOTHING_FITS for answer in unanswered]
        general = f"No {other}procedure or article clearly answers {part}."
        reasons = [general] * (NOTHING_FITS in whys) + [why for why in dict.fromkeys(whys) if why != NOTHING_FITS]
        return Verdict(decision=Decision.ESCALATE, reason=" ".join(reasons) + excuse)

    def _warn_of_passages(self, case: Case, state: WorkState) -> None:
        """Flags the quoted passages that may not help. Only now is it settled which those are."""
        for _, _, answer in state.answers():
            source = case.tools.seen[answer.evidence[0]] if answer and answer.answered and answer.evidence else None
            if source is None or source.kind is not EvidenceKind.ARTICLE:
                continue
            case.warnings.add(About.TEXT, *quoting.warnings(source))
            if is_guess(self._config, source):
                case.warnings.add(About.TEXT, f"A guess: check that “{source.title}” answers this.")
            if said := already_tried(case.request, source.text):
                case.warnings.add(About.TEXT, f"The customer may have tried this already: “{one_line(said, 160)}”")

    def _only_quotes(self, case: Case, state: WorkState) -> bool:
        """Returns whether every answer is a passage. Its own chance then says more than the routing's does."""
        if "confident" in self._config.supervisor.model_fields_set:
            return False
        cited = [answer.evidence for _, _, answer in state.answers() if answer]
        return all(names and case.tools.seen[names[0]].kind is EvidenceKind.ARTICLE for names in cited)

    def _missed(self, case: Case, state: WorkState) -> list[MissedAsk]:
        """Looks once, and never against a person's choice of workers."""
        if state.round > 1 or case.guidance.workers or _only_thanks(case):
            return []
        answers = state.answers()
        asks = [(worker, case.request if len(answers) == 1 else ask.quote) for ask, worker, _ in answers]
        cited = [name for _, _, answer in answers if answer and answer.answered for name in answer.evidence]
        return missed(self._resources.procedures, case, asks, {case.tools.seen[name].title for name in cited})

    async def check(self, case: Case, state: WorkState, *, may_go_alone: bool) -> Opinion | None:
        """It has no second opinion to give."""
        return None

    async def close(self) -> None:
        """It holds nothing open."""


def _only_thanks(case: Case) -> bool:
    if not case.sent or case.guidance.feedback or case.routing.foreign:
        return False
    return is_thanks(case.request)


def _plan_for_thanks(case: Case) -> Plan:
    worker = next((name for name in case.ticket.workers if name in case.workers), case.routing.workers[0])
    return Plan(
        asks=[Ask(id=1, summary="Says thanks, and asks for nothing", quote=gist(case.request))],
        tasks=[Task(worker=worker, asks=[1])],
        confidence=1,
        reason="The customer only says thanks.",
    )


def _repeated_advice(case: Case, state: WorkState) -> list[Revision]:
    return [
        Revision(
            worker=worker,
            feedback="We already sent this advice, and the customer wrote again. Find something else.",
            rejected_evidence=answer.evidence[:1],
        )
        for _, worker, answer in state.answers()
        if answer and answer.answered and answer.evidence
        if was_sent(answer.text, case.sent)
    ]
