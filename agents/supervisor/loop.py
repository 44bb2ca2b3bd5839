"""The loop: gate, plan, work, review, check, decide. It ends in one draft or one escalation."""

import logging
from dataclasses import replace
from functools import partial

from agents.case.case import Case, Warnings
from agents.case.journal import CaseJournal
from agents.case.judgements import Decision, Verdict
from agents.case.resources import Resources
from agents.case.toolbox import Toolbox
from agents.case.work_state import WorkState
from agents.engines.meter import TicketMeter
from agents.engines.outage import Outage
from agents.engines.protocol import Engine
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from agents.supervisor import (
    acting,
    background,
    checking,
    deciding,
    delegating,
    hand_in,
    planning,
    policy,
    review,
    revising,
    work,
)
from agents.supervisor.gate import Gate, Spam
from agents.supervisor.known_incidents import IncidentStep
from agents.tools.connectors.registry import Connectors
from tickets.mail.conversation import open_request
from tickets.models import Claim
from tickets.store import Store, spam
from tickets.store.faults import StoreFault
from tickets.util.errors import ClaimLost

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, engine: Engine, resources: Resources, config: AgentsConfig) -> None:
        self.engine = engine
        self.resources = resources
        self._as_written = config
        self.connectors = Connectors(resources.home, config)
        self.gate = Gate(resources, config)
        self._outage = Outage()

    @property
    def _config(self) -> AgentsConfig:
        """The settings, with each worker's dial no freer than that of its teams, which can change at any time."""
        dials = policy.within_teams(self._as_written.workers, self.resources.workers.values())
        return self._as_written.model_copy(update={"workers": dials})

    async def handle(self, store: Store, claim: Claim) -> None:
        """Takes a claimed ticket to a draft or an escalation. No failure strands it."""
        try:
            await self._handle(store, claim)
        except ClaimLost:
            log.info("Ticket %d moved on while the workers had it; their work is dropped.", claim.ticket_id)

    async def _handle(self, store: Store, claim: Claim) -> None:
        ticket = store.tickets.get(claim.ticket_id)
        journal, state, warnings = CaseJournal(store, claim), WorkState(), Warnings()
        within = self._config.desk.inbox(ticket.inbox).knowledge
        tools = Toolbox(self.resources, self.connectors, ticket.customer, journal, within)
        try:
            conversation, guidance = store.messages.conversation(ticket.id), store.tickets.guidance(ticket)
            if guidance.answers_escalation and self.engine.writes:
                # A person has read it and said what to answer, so nothing in it stops the work this time.
                ticket = replace(ticket, cleared_through=ticket.last_message_id)
            sender = spam.standing(store, ticket.customer)
            routing = await self.gate.admit(ticket, conversation, sender, journal, warnings)
            case = Case(
                ticket=ticket,
                conversation=conversation,
                guidance=guidance,
                request=open_request(conversation),
                routing=routing,
                workers=self.resources.workers,
                teams=self.resources.teams,
                tools=tools,
                journal=journal,
                meter=TicketMeter(store, claim, self._config.engine.budget, self._outage),
                warnings=warnings,
            )
            await self._answer(store, claim, case, state)
        except Spam as parked:
            hand_in.spam(store, claim, parked.cause)
        except (ClaimLost, StoreFault):
            raise
        except Exception as error:
            hand_in.escalation(store, claim, self._config, ticket, state, tools, warnings, error)

    async def _answer(self, store: Store, claim: Claim, case: Case, state: WorkState) -> None:
        """Takes a case that has passed the gate to its draft, or raises Escalate."""
        incidents = IncidentStep(store, claim, self.resources, self._config)
        incident = await incidents.reported(case)
        has_reply = incidents.can_answer(case, incident)
        if self.engine.writes:
            case = await background.added(store, self.resources, self._config.engine, case)
            case = incidents.with_open_incidents(case, incident)
        if not (self.engine.writes and revising.resume(store, case, state)):
            settings = self._config.supervisor
            state.adopt(await planning.plan(self.engine, self.resources, settings, case, is_known_incident=has_reply))
        # Only now, since the planner may have found the ticket sensitive.
        if incident:
            incidents.join(case, incident.id)
        if incident and has_reply:
            asks_more = await incidents.answer(case, state, incident)
            if asks_more is None:
                return
            case = asks_more
        verdict = await self._solve(store, case, state, None, set(state.plan.workers) - set(state.findings))
        draft = incidents.noted(case, hand_in.reviewed_draft(case, state, verdict))
        hand_in.draft(store, claim, deciding.decide(self._config, store, case, state, draft))

    async def _solve(self, store: Store, whole: Case, state: WorkState, team: str | None, due: set[str]) -> Verdict:
        """Repeats work, review and check until a reply passes, and returns the verdict that holds it.

        A team's lead runs the same loop over its own workers. It writes no reply, so its approval ends its loop.
        """
        config, lead = self._config, partial(self._solve, store, whole, state)
        for number in range(1, config.supervisor.max_rounds + 1):
            if team is None:
                state.begin_round()
            case, _ = delegating.as_seen_by(team, whole, state, number)
            await work.run(self.engine, case, state, due, config.supervisor.max_worker_failures, lead, whole)
            level = policy.level_of(case, state, config.workers)
            if level is Autonomy.OBSERVE:
                raise policy.observed()
            # Only the supervisor makes actions exact, so that the caps hold for the ticket as a whole.
            if team is None and (due := await acting.make_exact(self.engine, config, store, case, state, level)):
                continue
            verdict = await review.judge(self.engine, *delegating.as_seen_by(team, whole, state, number))
            if verdict.decision is Decision.REVISE:
                due = review.send_back(case, state, verdict)
            elif team or await checking.passes(self.engine, config, case, state, verdict, level):
                return verdict
        raise policy.out_of_rounds(state, config.supervisor.max_rounds)
