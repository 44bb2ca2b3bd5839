"""Puts conversations through the real loop, and boils each down to what was decided."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import NoReturn, Self

from agents.case.case import Case, Escalate
from agents.case.judgements import Plan
from agents.case.resources import Resources
from agents.engines import spend
from agents.engines.choose import make_engine
from agents.engines.protocol import Engine
from agents.evaluation.dry_run import Rehearsal, ScratchDesk, scratch_store
from agents.settings import AgentsConfig
from agents.supervisor.loop import Supervisor
from tickets.lifecycle import Status
from tickets.models import Draft, Escalation, Mail, Model, Reason

FAULTS = (Reason.MODEL_ERROR, Reason.BUDGET, Reason.WORKER_FAILED)
"""Escalations that say that something broke, and nothing about the engine's judgement."""


class TrialResult(Model):
    workers: list[str]
    confidence: float | None
    escalate: Reason | None
    detail: str
    sources: list[str]
    actions: list[str]
    alone: bool
    """It goes out without a person."""
    text: str

    @classmethod
    def of(
        cls, workers: list[str], confidence: float | None, draft: Draft | None, stop: Escalation | None, *, alone: bool
    ) -> Self:
        offered = draft if draft and not stop else Draft(text="")
        return cls(
            workers=sorted(workers),
            confidence=confidence,
            escalate=stop.reason if stop else None,
            detail=stop.detail if stop else "",
            sources=offered.sources,
            actions=[" ".join(filter(None, [action.kind, str(action.money or "")])) for action in offered.actions],
            alone=alone,
            text=offered.text,
        )

    def __str__(self) -> str:
        workers = "+".join(self.workers)
        if self.escalate:
            return f"escalated as {self.escalate}" + (f" ({workers})" if workers else "")
        return ", ".join([workers, *self.sources, *self.actions, *(["without a person"] if self.alone else [])])


@dataclass(frozen=True)
class Trial:
    conversation: Sequence[Mail]
    plan_only: bool = False


class _Planner:
    """An engine that stops once it has planned, so that scoring the routing costs no more than the routing."""

    def __init__(self, engine: Engine) -> None:
        self.name = engine.name
        self.writes = engine.writes
        self._engine = engine

    async def plan(self, case: Case) -> Plan:
        return await self._engine.plan(case)

    async def _stop(self, *_: object, **__: object) -> NoReturn:
        raise Escalate(Reason.OBSERVE, "Only the plan was wanted.")

    work = review = check = _stop

    async def close(self) -> None:
        """The engine is its maker's to close."""


def likely_cost(config: AgentsConfig, trials: Sequence[Trial]) -> spend.Spend:
    def of(plan_only: bool) -> spend.Spend:
        texts = ["\n".join(mail.text for mail in t.conversation) for t in trials if t.plan_only == plan_only]
        return spend.likely(config.engine, texts, planning_only=plan_only)

    return of(True) + of(False)


async def run(
    config: AgentsConfig, resources: Resources, trials: Sequence[Trial], advance: Callable[[float], None]
) -> tuple[list[TrialResult], spend.Spend]:
    """All on one store, so that the day's budget and the back-off after an outage hold for the run as a whole."""
    places, done = asyncio.Semaphore(config.supervisor.concurrency), 0
    async with AsyncExitStack() as stack:
        engine, store = make_engine(config, resources), stack.enter_context(scratch_store())
        stack.push_async_callback(engine.close)
        whole = ScratchDesk(store, Supervisor(engine, resources, config), config.desk)
        planning = ScratchDesk(store, Supervisor(_Planner(engine), resources, config), config.desk)

        async def attempt(trial: Trial) -> Rehearsal:
            nonlocal done
            async with places:
                rehearsal = await (planning if trial.plan_only else whole).rehearse(trial.conversation)
            done += 1
            advance(done / len(trials))
            return rehearsal

        rehearsals = await asyncio.gather(*map(attempt, trials))
    spent = spend.total(entry for rehearsal in rehearsals for entry in rehearsal.entries)
    return list(map(_outcome, trials, rehearsals)), spent


def _outcome(trial: Trial, rehearsal: Rehearsal) -> TrialResult:
    ticket, stop = rehearsal.ticket, rehearsal.escalation
    if trial.plan_only and stop and stop.reason is Reason.OBSERVE:
        stop = None
    return TrialResult.of(
        ticket.workers, ticket.confidence, rehearsal.draft, stop, alone=ticket.status is Status.SENDING
    )
