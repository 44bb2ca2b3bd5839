"""The review step: the engine judges the findings, and workers are sent back or added as it says."""

from agents.case.case import Case, Escalate
from agents.case.judgements import Concern, Decision, Verdict
from agents.case.work_state import WorkState
from agents.engines.protocol import Engine
from agents.supervisor import delegating, policy
from tickets import events
from tickets.events import Content
from tickets.models import Reason
from tickets.util.text import one_line


async def judge(engine: Engine, case: Case, state: WorkState) -> Verdict:
    """Returns a verdict to approve or to revise. One that gives up is always believed, and raises Escalate."""
    verdict = await engine.review(case, state)
    case.journal.record(case.role("reviewer"), events.Reviewed(state.round, verdict.decision, Content.of(verdict)))
    if verdict.concern is not Concern.NONE:
        raise policy.concern(verdict.concern, reason=verdict.reason)
    if verdict.decision is Decision.ESCALATE:
        unanswered = (ask.quote for ask, _, answer in state.answers() if not (answer and answer.answered))
        raise Escalate(Reason.NO_ANSWER, verdict.reason, one_line(next(unanswered, ""), 400))
    if verdict.decision is Decision.APPROVE and case.guidance.feedback and engine.writes and not case.team:
        state.take_a_persons_answers(verdict.answered)
    # What a lead finds missing outside its team is for the level above to find.
    missed = [await delegating.to_a_worker(engine, case, ask) for ask in verdict.missed if ask.worker in case.everyone]
    if case.team and verdict.missed and not (missed or verdict.revisions):
        return verdict.model_copy(update={"decision": Decision.APPROVE})
    return verdict.model_copy(update={"missed": missed})


def send_back(case: Case, state: WorkState, verdict: Verdict) -> set[str]:
    """Returns the workers that have more to do."""
    busy = [name for name in state.plan.workers if name in case.everyone]
    missed, revisions = verdict.missed, [revision for revision in verdict.revisions if revision.worker in busy]
    if not missed and not revisions:
        raise Escalate(Reason.NO_ANSWER, f"The reviewer wants a change that no worker can make. {verdict.reason}")
    for ask in missed:
        state.add(ask)
    for revision in revisions:
        state.send_back(revision)
    if missed:
        delegating.record(case, state.plan.model_copy(update={"reason": verdict.reason}))
    return {ask.worker for ask in missed} | {revision.worker for revision in revisions}
