"""The work step: the workers that are due run side by side, each as soon as what it depends on is found."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from graphlib import TopologicalSorter

from agents.case.case import Assignment, Case, Escalate
from agents.case.judgements import Finding, Task
from agents.case.work_state import WorkState
from agents.engines.protocol import Engine
from agents.tools.faults import Unavailable
from tickets import events
from tickets.events import Content
from tickets.models import Reason
from tickets.store.faults import StoreFault
from tickets.util.errors import ClaimLost
from tickets.util.text import count, one_line

Lead = Callable[[str, set[str]], Awaitable[object]]
"""Runs the loop for a team, given its name and those of its workers that are due."""


async def run(
    engine: Engine, case: Case, state: WorkState, due: set[str], max_failures: int, lead: Lead, whole: Case
) -> None:
    """Puts the findings into the state. A failure is raised only once every other worker has finished.

    `case` is as this level has it, and `whole` as the supervisor does. A team's share goes to its `lead`.
    """
    shares: dict[str, list[Task]] = defaultdict(list)
    for task in _with_dependants(state.plan.tasks, due):
        if task.worker in case.everyone:
            shares[case.report_of(task.worker)].append(task)
    waits_for = {name: (_needed_first(case, tasks) & set(shares)) - {name} for name, tasks in shares.items()}
    TopologicalSorter(waits_for).prepare()  # Raises if two teams would wait for each other for ever.
    finished = {name: asyncio.Event() for name in shares}
    before = dict(state.findings)

    async def run_share(name: str) -> None:
        try:
            for other in waits_for[name]:
                await finished[other].wait()
            if name in case.teams:
                await lead(name, {task.worker for task in shares[name]})
            else:
                (task,) = shares[name]
                state.take_finding(task, await _attempt(engine, whole, state, task, max_failures))
        finally:
            finished[name].set()

    for outcome in await asyncio.gather(*map(run_share, shares), return_exceptions=True):
        if outcome is not None:
            raise outcome
    for worker in sorted(due):
        if worker in before and worker not in state.refused and state.findings[worker] == before[worker]:
            raise Escalate(Reason.REVISIONS_EXHAUSTED, f"The {worker} worker gave the same answer twice.")


def _needed_first(case: Case, tasks: list[Task]) -> set[str]:
    return {case.report_of(name) for task in tasks for name in task.depends_on if name in case.everyone}


def _with_dependants(tasks: list[Task], due: set[str]) -> list[Task]:
    """A finding that rests on a revised one is stale too."""
    wider = due | {task.worker for task in tasks if due & set(task.depends_on)}
    return [task for task in tasks if task.worker in due] if wider == due else _with_dependants(tasks, wider)


async def _attempt(engine: Engine, case: Case, state: WorkState, task: Task, max_failures: int) -> Finding:
    cause, role = "", case.workers[task.worker].role
    for _ in range(max_failures):
        try:
            finding = await engine.work(case, await _assignment(case, state, task))
        except (Escalate, Unavailable, ClaimLost, StoreFault):
            raise
        except Exception as error:
            cause = one_line(str(error), 400) or repr(error)
            case.journal.record(role, events.WorkerFailed(state.round, Content.of(cause)))
            state.note_failure(task.worker, cause)
        else:
            case.journal.record(role, events.Found(state.round, Content.of(finding)))
            return finding
    raise Escalate(Reason.WORKER_FAILED, f"The {task.worker} worker failed {count(max_failures, 'time')}: {cause}")


async def _assignment(case: Case, state: WorkState, task: Task) -> Assignment:
    worker, asks = case.workers[task.worker], state.asks_of(task)
    rejected = state.rejected[worker.name].union(case.guidance.rejected_evidence)
    hint = " ".join(case.guidance.feedback)
    evidence = {}
    for ask in asks:
        # A lone ask is searched with the whole request, whose details a quote would leave out.
        text = case.request if len(state.plan.asks) == 1 else ask.quote
        found = await case.tools.beforehand(worker, text, case.request, hint, rejected)
        reported = case.incident_answers.get(ask.id)
        incidents = [reported] if reported else case.open_incidents
        evidence[ask.id] = [*(incident for incident in incidents if incident.id not in rejected), *found]
    return Assignment(
        worker=worker,
        kit=await case.tools.kit(worker),
        asks=asks,
        evidence=evidence,
        planned=state.plan.asks,
        earlier={name: state.findings[name] for name in task.depends_on if name in state.findings},
        feedback=[*case.guidance.feedback, *state.feedback[worker.name]],
        previous=state.findings.get(worker.name),
        rejected=rejected,
    )
