"""The loop: gate, plan, work, review, check, decide, and one draft or one escalation at the end."""

import asyncio
import logging

from agents.actions import proposals
from agents.case import letter
from agents.case.case import Case, Escalate, Warnings
from agents.case.journal import CaseJournal
from agents.case.judgements import Concern, Decision, Plan, Verdict, assigned, faults
from agents.case.resources import Resources
from agents.case.toolbox import Toolbox
from agents.case.work_state import WorkState
from agents.checks import reply
from agents.engines.protocol import Engine
from agents.routing.models import Routing
from agents.settings import AgentsConfig
from agents.settings.supervisor import Autonomy
from agents.supervisor import policy
from agents.supervisor.release import decide
from agents.supervisor.round import run_round
from agents.tools.connectors.registry import Connectors
from tickets import actors, events
from tickets.events import Content
from tickets.mail.conversation import open_request, own_words
from tickets.models import About, Claim, Draft, DraftWarning, Escalation, Message, Reason, Ticket
from tickets.operations import amounts, work
from tickets.store import Store
from tickets.store.faults import StoreFault
from tickets.util.errors import ClaimLost, DeskError
from tickets.util.text import count, one_line

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, engine: Engine, resources: Resources, config: AgentsConfig) -> None:
        self.engine = engine
        self._resources = resources
        self._config = config
        self._settings = config.supervisor
        self._connectors = Connectors(resources.home, config)

    async def handle(self, store: Store, claim: Claim) -> None:
        """However the work ends, the ticket is answered or left with a person: no failure strands it."""
        journal, state, warnings = CaseJournal(store, claim), WorkState(), Warnings()
        ticket = store.tickets.get(claim.ticket_id)
        tools = Toolbox(self._resources.tools, self._connectors, ticket.customer, journal)
        actor = actors.ai("supervisor")
        try:
            try:
                case = await self._open(ticket, tools, journal, warnings)
                await self._plan(case, state)
                draft = await self._solve(case, state)
                draft, is_alone = await decide(self.engine, self._config, case, state, draft)
                if is_alone:
                    work.send_alone(store, claim, actor, draft)
                else:
                    work.hand_in(store, claim, actor, draft, None)
            except (ClaimLost, StoreFault):
                raise
            except Exception as error:
                work.hand_in(store, claim, actor, *self._give_up(ticket, state, tools, warnings.all(), error))
        except ClaimLost:
            log.info("Ticket %d moved on while the workers had it; their work is dropped.", ticket.id)

    async def _open(self, ticket: Ticket, tools: Toolbox, journal: CaseJournal, warnings: Warnings) -> Case:
        """Reads the conversation, and passes every message that no person has cleared through the gate."""
        conversation = journal.store.messages.conversation(ticket.id)
        routing, alarms = await asyncio.to_thread(self._read, conversation, ticket.cleared_through)
        dials = self._config.model_dump(mode="json", include={"supervisor", "workers", "actions"})
        journal.record("gate", events.Gated(not alarms, Content.of(routing), Content.of(dials, shared=True)))
        if alarms:
            raise max(alarms, key=lambda alarm: alarm.escalation.severity)
        guidance = journal.store.tickets.guidance(ticket)
        request = open_request(conversation)
        return Case(ticket, conversation, guidance, request, routing, self._resources.workers, tools, journal, warnings)

    def _read(self, conversation: list[Message], cleared_through: int) -> tuple[Routing, list[Escalate]]:
        route, words = self._resources.router.route, own_words(conversation)
        uncleared = [text for message_id, text in words.items() if message_id > cleared_through]
        alarms = [alarm for text in uncleared if (alarm := policy.gate(route(text)))]
        if not alarms:
            # Only now, so that a mistake in one of the desk's files cannot hide an alarm.
            self._resources.refresh()
            self._connectors.check_workers(self._resources.workers)
        routing = self._resources.router.route(open_request(conversation))
        if len(words) > 1 and routing.confidence <= self._settings.unsure:
            # "It still happens" has no topic of its own; the rest of the conversation gives it one.
            routing = self._resources.router.route("\n\n".join(words.values()))
        return routing, alarms

    async def _plan(self, case: Case, state: WorkState) -> None:
        plan = await self.engine.plan(case)
        stop = None
        if case.guidance.workers:
            plan = assigned(plan, case.guidance.workers, case.request)
            plan = plan.model_copy(update={"reason": "A person chose the workers."})
        if case.guidance.workers or case.ticket.cleared_through >= case.ticket.last_message_id:
            plan = plan if plan.tasks else assigned(plan, case.routing.workers, case.request)
            who = "chose the workers" if case.guidance.workers else "sent this back to the workers"
            case.warnings.add(About.ROUTING, f"A person {who}, so routing was not judged.")
        elif policy.is_doubtful(plan, self._settings):
            plan, stop = await self._in_scope(case, state, plan)
        elif plan.concern is not Concern.NONE:
            stop = policy.concern(plan.concern, plan.concern_quote or case.request)
        else:
            case.warnings.add(About.ROUTING, *policy.warnings(plan, self._settings))
        self._record_plan(case, plan)
        if stop:
            raise stop
        if wrong := faults(plan, case.workers):
            raise Escalate(Reason.MODEL_ERROR, f"The plan cannot run: {'; '.join(wrong)}.")
        state.plan = plan

    async def _in_scope(self, case: Case, state: WorkState, plan: Plan) -> tuple[Plan, Escalate | None]:
        """The router cannot know every company's products; the company's help centre does."""
        guess = [name for name in plan.workers if name in case.workers] or case.routing.workers
        worker = await asyncio.to_thread(self._resources.worker_in_scope, case.request, guess[0])
        if worker is None:
            return plan, policy.doubt(plan, case.request)
        case.warnings.add(
            About.ROUTING, "Routing was unsure, but the help centre or a procedure matches: check that it fits."
        )
        plan = assigned(plan, guess if worker in guess else [worker], case.request)
        return plan.model_copy(update={"reason": "The desk's own help centre or procedures cover it."}), None

    def _record_plan(self, case: Case, plan: Plan) -> None:
        known = [name for name in plan.workers if name in case.workers]
        case.journal.record("planner", events.Planned(known, round(plan.confidence, 4), Content.of(plan)))

    async def _solve(self, case: Case, state: WorkState) -> Draft:
        due = set(state.plan.workers)
        for state.round in range(1, self._settings.max_rounds + 1):
            await run_round(self.engine, case, state, due, self._settings.max_worker_failures)
            level = policy.level(state.plan.workers, self._config.workers)
            if level is Autonomy.OBSERVE:
                raise policy.observed()
            state.take_actions(proposals.actions(case, self._config, state.findings, level))
            verdict = await self.engine.review(case, state)
            case.journal.record("reviewer", events.Reviewed(state.round, verdict.decision, Content.of(verdict)))
            if verdict.decision is Decision.ESCALATE or verdict.concern is not Concern.NONE:
                raise self._believed(state, verdict)
            if verdict.decision is Decision.REVISE:
                due = self._send_back(case, state, verdict)
            elif self._passes_checks(case, state, verdict):
                return self._draft(case, state, verdict)
            else:
                due = set()
        if state.problems:
            raise Escalate(Reason.CHECKS_FAILED, " ".join(state.problems))
        raise Escalate(Reason.REVISIONS_EXHAUSTED, f"The reviewer was not content after {count(state.round, 'round')}.")

    def _believed(self, state: WorkState, verdict: Verdict) -> Escalate:
        if verdict.concern is not Concern.NONE:
            return policy.concern(verdict.concern, reason=verdict.reason)
        unanswered = (ask.quote for ask, _, answer in state.answers() if not (answer and answer.answered))
        return Escalate(Reason.NO_ANSWER, verdict.reason, one_line(next(unanswered, ""), 400))

    def _send_back(self, case: Case, state: WorkState, verdict: Verdict) -> set[str]:
        """Returns the workers that have more to do."""
        missed = [ask for ask in verdict.missed if ask.worker in case.workers]
        revisions = [revision for revision in verdict.revisions if revision.worker in state.plan.workers]
        if not missed and not revisions:
            raise Escalate(Reason.NO_ANSWER, f"The reviewer wants a change that no worker can make. {verdict.reason}")
        state.problems, state.reply = [], ""
        for ask in missed:
            state.add(ask)
        for revision in revisions:
            state.send_back(revision)
        if missed:
            self._record_plan(case, state.plan.model_copy(update={"reason": verdict.reason}))
        return {ask.worker for ask in missed} | {revision.worker for revision in revisions}

    def _passes_checks(self, case: Case, state: WorkState, verdict: Verdict) -> bool:
        evidence, ours = case.tools.seen.values(), reply.team_words(self._config, case.guidance)
        problems = reply.completeness(state, verdict)
        problems += reply.grounding(verdict.reply, case.conversation, evidence, state.actions, ours)
        if disagreement := amounts.disagreement(verdict.reply, state.actions):
            problems.append(disagreement)
        if not verdict.reply.strip():
            problems.append("The reply is empty.")
        case.journal.record("checker", events.Checked(state.round, not problems, Content.of(problems)))
        is_repeat = bool(problems) and (verdict.reply, problems) == (state.reply, state.problems)
        state.reply, state.problems = verdict.reply, problems
        if is_repeat:
            raise Escalate(Reason.CHECKS_FAILED, " ".join(problems))
        state.tried += [f"Round {state.round}: a check failed. {problem}" for problem in problems]
        return not problems

    def _draft(self, case: Case, state: WorkState, verdict: Verdict) -> Draft:
        casework = state.casework(case.tools.seen, verdict.deferred)
        draft = state.draft(verdict.reply, casework, case.warnings.all())
        if all(item.answered for item in casework.checklist):
            return draft
        return draft.warned(About.TEXT, "The reply leaves an ask open.")

    def _give_up(
        self, ticket: Ticket, state: WorkState, tools: Toolbox, warnings: list[DraftWarning], error: Exception
    ) -> tuple[Draft | None, Escalation]:
        """The escalation with all that was found and tried, and any partial draft."""
        if not isinstance(error, Escalate):
            if not isinstance(error, DeskError):
                log.error("Ticket %d: unexpected %s.", ticket.id, type(error).__name__)
            error = Escalate(Reason.WORKER_FAILED, f"The work broke off: {one_line(str(error), 400) or repr(error)}")
        is_observed = policy.level(state.plan.workers, self._config.workers) is Autonomy.OBSERVE
        casework = state.casework(tools.seen, in_full=is_observed)
        warnings = [warning for warning in warnings if warning.about is not About.ROUTING]
        tried = state.tried + [warning.sentence for warning in warnings]
        escalation = error.escalation.model_copy(update={"tried": tried, **dict(casework)})
        text = state.reply or letter.joined(self._config, ticket, state)
        if not text or is_observed or escalation.reason is Reason.SENSITIVE or state.lacks_actions():
            return None, escalation
        objections = ["A partial draft that the reviewer did not pass.", *state.problems]
        about_text = [DraftWarning(About.TEXT, objection) for objection in objections]
        return state.draft(text, casework, about_text + warnings), escalation
