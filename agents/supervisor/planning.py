"""The planning step: the engine's plan, corrected by a person's choice of workers and by the desk's own scope."""

import asyncio

from agents.case.case import Case, Escalate
from agents.case.judgements import Concern, Plan, assigned, faults
from agents.case.resources import Resources
from agents.engines.protocol import Engine
from agents.settings.supervisor import SupervisorSettings
from agents.supervisor import delegating, policy
from tickets.models import About, Reason


async def plan(
    engine: Engine, resources: Resources, settings: SupervisorSettings, case: Case, *, is_known_incident: bool
) -> Plan:
    """Returns a plan that is fit to run, or raises Escalate. Either way the plan is journalled."""
    planned = await delegating.to_workers(engine, case, await engine.plan(case))
    stop = None
    if case.guidance.rule:
        # Unlike a person, a rule has not read the mail, so it settles who answers and clears no other concern.
        if planned.concern not in (Concern.NONE, Concern.NOVEL) and not case.is_cleared:
            stop = policy.concern(planned.concern, planned.concern_quote or case.request)
        planned = _as_a_rule_says(case, planned)
    elif case.guidance.workers or case.is_cleared:
        planned = _as_a_person_wants(case, planned)
    elif is_known_incident and planned.concern in (Concern.NONE, Concern.NOVEL):
        # The reply is written already, so it hardly matters whose ticket this is.
        planned = assigned(planned, _likeliest(case, planned), case.request)
    elif policy.is_doubtful(planned, settings):
        if covered := await _in_scope(resources, case, planned):
            planned = covered
        else:
            stop = policy.doubt(planned, case.request)
    elif planned.concern is not Concern.NONE:
        stop = policy.concern(planned.concern, planned.concern_quote or case.request)
    else:
        case.warnings.doubt_routing(*policy.warnings(planned, settings))
    delegating.record(case, planned)
    if stop:
        raise stop
    if wrong := faults(planned, case.workers):
        raise Escalate(Reason.MODEL_ERROR, f"The plan cannot run: {'; '.join(wrong)}.")
    return planned


def _as_a_rule_says(case: Case, planned: Plan) -> Plan:
    reason = f"The rule “{case.guidance.rule}” chose the workers"
    case.warnings.add(About.ROUTING, f"{reason}, so routing was not judged.")
    return assigned(planned, case.guidance.workers, case.request).model_copy(update={"reason": f"{reason}."})


def _as_a_person_wants(case: Case, planned: Plan) -> Plan:
    if case.guidance.workers:
        case.warnings.add(About.ROUTING, "A person chose the workers, so routing was not judged.")
        planned = assigned(planned, case.guidance.workers, case.request)
        return planned.model_copy(update={"reason": "A person chose the workers."})
    case.warnings.add(About.ROUTING, "A person sent this back to the workers, so routing was not judged.")
    return planned if planned.tasks else assigned(planned, case.routing.workers, case.request)


def _likeliest(case: Case, planned: Plan) -> list[str]:
    return [name for name in planned.workers if name in case.workers] or case.routing.workers


async def _in_scope(resources: Resources, case: Case, planned: Plan) -> Plan | None:
    """Returns a plan for a doubtful request that the desk's own help centre or procedures cover.

    The router cannot know every company's products; the company's help centre does.
    """
    guess = _likeliest(case, planned)
    worker = await asyncio.to_thread(resources.worker_in_scope, case.request, guess[0], case.tools.within)
    if worker is None:
        return None
    case.warnings.doubt_routing("Routing was unsure, but the help centre or a procedure matches: check that it fits.")
    planned = assigned(planned, guess if worker in guess else [worker], case.request)
    return planned.model_copy(update={"reason": "The desk's own help centre or procedures cover it."})
