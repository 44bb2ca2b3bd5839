"""The last step: the independent check of a finished draft, and whether it may go out without a person."""

from agents.actions import proposals
from agents.case.case import Case, Escalate
from agents.case.work_state import WorkState
from agents.checks import sender
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from agents.supervisor import policy
from tickets import events
from tickets.events import Content
from tickets.models import About, Draft, Reason


async def decide(
    engine: Engine, config: AgentsConfig, case: Case, state: WorkState, draft: Draft
) -> tuple[Draft, bool]:
    """The draft with all of its warnings, and whether it goes out alone."""
    authserv_id = config.supervisor.authserv_id
    doubt = sender.doubt(case.conversation, case.ticket.customer, authserv_id)
    warnings = proposals.warnings(case, draft.actions)
    # A desk that verifies nobody would see this on every action, and learn to skip it.
    if draft.actions and doubt and doubt != sender.NO_VERIFIER:
        warnings.append(f"Make sure that the customer asked for this: {doubt}.")
    draft = draft.warned(About.ACTION, *warnings)
    is_candidate = policy.level(state.plan.workers, config.workers) is Autonomy.ACT_ALONE and not draft.warnings
    if not is_candidate and not draft.actions:
        return draft, False

    if opinion := await engine.check(case, draft):
        case.journal.record("checker", events.CrossChecked(opinion.passed, Content.of(opinion.problems)))
        if not opinion.passed or opinion.problems:
            state.problems = opinion.problems
            raise Escalate(Reason.CHECKS_FAILED, " ".join(["The independent check objects.", *opinion.problems]))
    if not is_candidate:
        return draft, False

    sent_alone = case.journal.store.approvals.count_sent_alone(case.ticket.id)
    why = policy.needs_a_person(case, draft, is_checked=opinion is not None, doubt=doubt, sent_alone=sent_alone)
    return (draft.warned(About.ROUTING, f"Not sent alone: {why}."), False) if why else (draft, True)
