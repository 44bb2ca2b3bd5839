"""The checking step: code holds the reviewer's reply against the asks, the evidence and the actions."""

from agents.case.case import Case, Escalate
from agents.case.judgements import Verdict
from agents.case.work_state import WorkState
from agents.checks import reply
from agents.settings import AgentsConfig
from tickets import events
from tickets.events import Content
from tickets.models import Reason
from tickets.operations import amounts


def passes(config: AgentsConfig, case: Case, state: WorkState, verdict: Verdict) -> bool:
    """Returns whether the reply has no problem. Raises Escalate when the same reply fails twice."""
    evidence, ours = case.tools.seen.values(), reply.team_words(config, case.guidance)
    problems = reply.completeness(state, verdict)
    problems += reply.grounding(verdict.reply, case.conversation, evidence, state.actions, ours)
    if disagreement := amounts.disagreement(verdict.reply, state.actions):
        problems.append(disagreement)
    if not verdict.reply.strip():
        problems.append("The reply is empty.")
    case.journal.record("checker", events.Checked(state.round, not problems, Content.of(problems)))
    if problems and (verdict.reply, problems) == (state.reply, state.problems):
        raise Escalate(Reason.CHECKS_FAILED, " ".join(problems))
    state.take_reply(verdict.reply, problems)
    return not problems
