"""The incident step: a new report of an open incident gets its reply, and the workers are told of every open one.

They get only what a person wrote. An incident's own title may be another customer's words.
"""

import asyncio
from dataclasses import dataclass, replace

from agents.case.case import Case
from agents.case.judgements import MissedAsk
from agents.case.resources import Resources
from agents.case.work_state import WorkState
from agents.groups import matching, vectors
from agents.groups.mailing import letter_for, with_name
from agents.groups.other_asks import Coverage, first_reports
from agents.settings import AgentsConfig
from agents.supervisor import delegating
from tickets import actors
from tickets.mail.conversation import unanswered
from tickets.models import About, Claim, Draft, Evidence
from tickets.operations import incident_mail, incidents, work
from tickets.store import Store
from tickets.store.incidents import Incident, IncidentState
from tickets.util.text import one_line


@dataclass(frozen=True)
class IncidentStep:
    store: Store
    claim: Claim
    resources: Resources
    config: AgentsConfig

    async def reported(self, case: Case) -> Incident | None:
        """Returns the open incident that the ticket is in, or reads like a report of."""
        store, embed = self.store, self.resources.embed
        open_ones = store.incidents.in_states(IncidentState.OPEN)
        if not open_ones:
            return None
        if store.incidents.membership(case.ticket.id):
            own = store.incidents.of_ticket(case.ticket.id)
            return own if own in open_ones else None
        if not incidents.may_be_swept_in(store, case.ticket):
            return None
        # Not the first message: a customer may report an outage in answer to an old mail, and under its subject.
        request = unanswered(case.conversation)[0]
        if case.sent:
            request = request.model_copy(update={"subject": ""})
        vector = await asyncio.to_thread(vectors.vector_of, embed, vectors.opening(request))
        known = [each for incident in open_ones if (each := matching.known(store, incident, len(vector)))]
        return matching.best_match(
            known, matching.background_at(store, request.date, len(vector)), vector, request.date
        )

    def can_answer(self, case: Case, incident: Incident | None) -> bool:
        """Returns whether the incident's reply is news to this customer, and no person has asked for something else."""
        if incident is None or not incident.reply or (case.guidance.workers and not case.guidance.rule):
            return False
        is_turned_down = incident_mail.evidence(incident.id, "").id in case.guidance.rejected_evidence
        return not is_turned_down and incident_mail.told_by(self.store, incident.id, case.ticket.id) is None

    def with_open_incidents(self, case: Case, reported: Incident | None) -> Case:
        """Returns the case with every open incident as uncertain evidence, for a language model to weigh."""
        known = []
        for incident in self.store.incidents.in_states(IncidentState.OPEN):
            if incident.reply or incident.title or incident == reported:
                text = incident.reply or "The team has confirmed this incident, and has written no reply yet."
                found = incident_mail.evidence(incident.id, text)
                title = f"{found.title}: {incident.title}" if incident.title else found.title
                known.append(found.model_copy(update={"title": title, "confident": incident == reported}))
        case.tools.report("supervisor", "open_incidents", known)
        return replace(case, open_incidents=known)

    def join(self, case: Case, incident_id: int) -> None:
        """Puts the ticket in the incident. Its warning keeps the draft from going out without a person."""
        case.warnings.add(About.ROUTING, _warning(incident_id))
        with self.store.transaction():
            ticket = work.held(self.store, self.claim)
            if incidents.may_be_swept_in(self.store, ticket):
                incidents.join(self.store, incident_id, ticket, actors.DESK)

    async def answer(self, case: Case, state: WorkState, incident: Incident) -> Case | None:
        """Hands in the reply as the draft and returns None, if the ticket asks for nothing else.

        Otherwise returns the case for the workers, with the reply as the answer to the asks that it covers.
        """
        reports = first_reports(self.store, incident.id)
        left_open, may_act = await asyncio.to_thread(self._beyond, case, state, incident, reports)
        if not left_open and not may_act and not case.guidance.feedback:
            draft = incident_mail.draft(
                incident.id, incident.reply, letter_for(self.config, case.ticket, incident.reply)
            )
            work.hand_in(self.store, self.claim, actors.INCIDENT, draft.with_warnings(case.warnings.all()), None)
            return None
        reply = incident_mail.evidence(incident.id, with_name(case.ticket, incident.reply))
        case.tools.report("supervisor", "open_incidents", [reply])
        covered: dict[int, Evidence] = {ask.id: reply for ask in state.plan.asks if ask.quote not in left_open}
        await self._add_asks(case, state, left_open)
        return replace(case, incident_answers=covered)

    def _beyond(
        self, case: Case, state: WorkState, incident: Incident, reports: dict[int, str]
    ) -> tuple[list[str], bool]:
        """Returns what else the customer asks, and whether a procedure with an action matches."""
        coverage = Coverage(self.resources.embed, reports, incident.reply, case.ticket.id, self.config.desk.name)
        procedure = self.resources.procedures.best_match(case.request)
        left_open = coverage.left_open(case.request, [ask.quote for ask in state.plan.asks])
        return left_open, bool(procedure and procedure.action)

    async def _add_asks(self, case: Case, state: WorkState, left_open: list[str]) -> None:
        """Gives a worker each request that the plan took for part of the report."""
        planned = {ask.quote for ask in state.plan.asks}
        unplanned = [words for words in left_open if words not in planned]
        for words in unplanned:
            routing = await asyncio.to_thread(self.resources.router.route, words)
            state.add(MissedAsk(worker=routing.workers[0], summary=one_line(words, 120), quote=words))
        if unplanned:
            delegating.record(case, state.plan.model_copy(update={"reason": "The report asks for something else too."}))

    def noted(self, case: Case, draft: Draft) -> Draft:
        """Returns the draft, warned if a model answered from an incident. The customer then gets its update too."""
        for incident in self.store.incidents.in_states(IncidentState.OPEN) if case.open_incidents else []:
            if incident_mail.cites(draft, incident.id):
                self.join(case, incident.id)
                draft = draft.warned(About.ROUTING, _warning(incident.id))
        return draft


def _warning(incident_id: int) -> str:
    return f"This was taken for a report of incident {incident_id}: check that it is one."
