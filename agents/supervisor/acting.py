"""Between work and review: the workers' proposals become exact actions, or are refused."""

from agents.actions import proposals
from agents.case.case import Case, Escalate
from agents.case.judgements import Finding
from agents.case.work_state import WorkState
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from tickets.models import About
from tickets.store import Store


async def make_exact(
    engine: Engine, config: AgentsConfig, store: Store, case: Case, state: WorkState, level: Autonomy
) -> set[str]:
    """Returns the workers that are sent back with a refusal. A worker's second refusal raises Escalate."""

    async def is_refused(findings: dict[str, Finding]) -> bool:
        try:
            await proposals.actions(store, case, config, findings, level)
        except Escalate:
            return True
        return False

    findings = state.new_findings()
    try:
        state.take_actions(await proposals.actions(store, case, config, findings, level))
    except Escalate as refusal:
        proposers = {worker for worker, finding in findings.items() if finding.actions}
        # If each worker's actions pass alone, it is their sum that is over a cap.
        at_fault = {worker for worker in proposers if await is_refused({worker: findings[worker]})} or proposers
        if not engine.writes or at_fault & state.refused or state.round == config.supervisor.max_rounds:
            raise
        for worker in at_fault:
            state.refuse_action(worker, refusal.escalation.detail)
        # Without a person, a worker could pay what the cap allows of what it does not.
        case.warnings.add(About.ACTION, f"At the first attempt: {refusal.escalation.detail}")
        return at_fault
    return set()
