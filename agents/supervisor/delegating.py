"""A plan that names a team is handed to that team's lead, who plans within it, to any depth."""

import asyncio

from agents.case.case import Case
from agents.case.judgements import Ask, Concern, MissedAsk, Plan, Task, faults
from agents.case.work_state import WorkState
from agents.engines.protocol import Engine
from agents.supervisor import policy
from tickets import events
from tickets.events import Content


async def to_workers(engine: Engine, case: Case, plan: Plan) -> Plan:
    """Returns the plan with each team's task replaced by its workers' tasks. Without a team, nothing is asked."""
    teams = [task for task in plan.tasks if task.worker in case.teams]
    if not teams:
        return plan
    record(case, plan)
    own_plans = await asyncio.gather(*(_by_lead(engine, case, plan, task) for task in teams), return_exceptions=True)
    plan_of: dict[str, Plan] = {}
    for task, own in zip(teams, own_plans, strict=True):
        if isinstance(own, BaseException):
            raise own
        plan_of[task.worker] = own

    # Whoever doubts most is believed, and so is any lead who wants a person.
    plans = [plan, *plan_of.values()]
    concerned = next((each for each in plans if each.concern is not Concern.NONE), plan)
    changes = {
        "tasks": _merged(plan.tasks, plan_of),
        "confidence": min(each.confidence for each in plans),
        "reason": f"The {' and '.join(plan_of)} lead{'s' * (len(plan_of) > 1)} chose the workers.",
        "concern": concerned.concern,
        "concern_quote": concerned.concern_quote,
    }
    return plan.model_copy(update=changes)


async def to_a_worker(engine: Engine, case: Case, missed: MissedAsk) -> MissedAsk:
    """Returns a missed ask that was given to a team as one for the worker whom its lead chooses."""
    if missed.worker not in case.teams:
        return missed
    ask, task = Ask(id=1, summary=missed.summary, quote=missed.quote), Task(worker=missed.worker, asks=[1])
    plan = await _by_lead(engine, case, Plan(asks=[ask], tasks=[task], confidence=1, reason=""), task)
    if plan.concern is not Concern.NONE and not case.is_cleared:
        raise policy.concern(plan.concern, plan.concern_quote or missed.quote)
    return missed.model_copy(update={"worker": plan.workers[0]})


def as_seen_by(team: str | None, case: Case, state: WorkState, round_number: int) -> tuple[Case, WorkState]:
    """Returns the case and the work as a team's lead sees them. The supervisor, with no team, sees all."""
    if team is None:
        return case, state
    part = state.part([name for name, worker in case.workers.items() if team in worker.teams], round_number)
    return case.led_by(team, part.plan.asks), part


def record(case: Case, plan: Plan) -> None:
    known = [name for name in plan.workers if name in case.workers or name in case.teams]
    case.journal.record(case.role("planner"), events.Planned(known, round(plan.confidence, 4), Content.of(plan)))


async def _by_lead(engine: Engine, case: Case, above: Plan, task: Task) -> Plan:
    asks = [ask for ask in above.asks if ask.id in task.asks]
    led = case.led_by(task.worker, asks)
    plan = (await engine.plan(led)).model_copy(update={"asks": asks})
    if faults(plan, led.everyone):
        # A lead that gives up leaves no plan, but a person or the help centre may overrule it.
        likeliest = max(led.team_workers, key=lambda name: case.routing.scores.get(name, 0))
        plan = plan.model_copy(update={"tasks": [Task(worker=likeliest, asks=task.asks)]})
    if any(name in case.teams for name in plan.workers):
        return await to_workers(engine, led, plan)
    record(led, plan)
    return plan


def _merged(tasks: list[Task], plan_of: dict[str, Plan]) -> list[Task]:
    """Returns one task for each worker. Waiting for a team means waiting for all of its workers that have a task."""
    merged: dict[str, Task] = {}
    for task in tasks:
        waits_for = []
        for name in task.depends_on:
            waits_for += plan_of[name].workers if name in plan_of else [name]
        for own in plan_of[task.worker].tasks if task.worker in plan_of else [Task(worker=task.worker, asks=task.asks)]:
            earlier = merged.get(own.worker, Task(worker=own.worker, asks=[]))
            merged[own.worker] = Task(
                worker=own.worker,
                asks=sorted({*earlier.asks, *own.asks}),
                depends_on=sorted({*earlier.depends_on, *own.depends_on, *waits_for}),
            )
    return list(merged.values())
