"""The deciding step: gathers the facts about a finished draft, and lets the policy say whether it goes out alone."""

from agents.actions import proposals
from agents.case.case import Case
from agents.case.work_state import WorkState
from agents.checks import sender
from agents.settings import AgentsConfig
from agents.supervisor import policy
from tickets.models import About, Draft
from tickets.store import Store


def decide(config: AgentsConfig, store: Store, case: Case, state: WorkState, draft: Draft) -> policy.Release:
    """Returns the draft with all of its warnings, and whether it goes out alone."""
    doubt = sender.doubt(case.conversation, case.ticket.customer, config.supervisor.authserv_id)
    warnings = proposals.warnings(store, case, draft.actions)
    # A desk that verifies nobody would see this on every action, and learn to skip it.
    if draft.actions and doubt and doubt != sender.NO_VERIFIER:
        warnings.append(f"Make sure that the customer asked for this: {doubt}.")
    draft = draft.warned(About.ACTION, *warnings)
    sent_alone = store.approvals.count_sent_alone(case.ticket.id)
    level = policy.level_of(case, state, config.workers)
    return policy.release(case, state, draft, level, doubt=doubt, sent_alone=sent_alone)
