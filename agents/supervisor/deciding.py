"""The deciding step: gathers the facts about a finished draft, and lets the policy say whether it goes out alone."""

from agents.actions import proposals
from agents.case.case import Case, Escalate
from agents.case.work_state import WorkState
from agents.checks import sender
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig
from agents.supervisor import policy
from tickets import events
from tickets.events import Content
from tickets.models import About, Draft, Reason
from tickets.store import Store


async def decide(
    engine: Engine, config: AgentsConfig, store: Store, case: Case, state: WorkState, draft: Draft
) -> policy.Release:
    """Returns the draft with all of its warnings, and whether it goes out alone."""
    doubt = sender.doubt(case.conversation, case.ticket.customer, config.supervisor.authserv_id)
    warnings = proposals.warnings(store, case, draft.actions)
    # A desk that verifies nobody would see this on every action, and learn to skip it.
    if draft.actions and doubt and doubt != sender.NO_VERIFIER:
        warnings.append(f"Make sure that the customer asked for this: {doubt}.")
    draft = draft.warned(About.ACTION, *warnings)
    level = policy.level(state.plan.workers, config.workers)

    opinion = await engine.check(case, draft) if policy.needs_independent_check(level, draft) else None
    if opinion:
        case.journal.record("checker", events.CrossChecked(opinion.passed, Content.of(opinion.problems)))
        if not opinion.passed or opinion.problems:
            state.object_to_reply(opinion.problems)
            raise Escalate(Reason.CHECKS_FAILED, " ".join(["The independent check objects.", *opinion.problems]))

    sent_alone = store.approvals.count_sent_alone(case.ticket.id)
    return policy.release(case, draft, level, is_checked=opinion is not None, doubt=doubt, sent_alone=sent_alone)
