"""One model call on a ticket: within budget, journalled, and never paid for twice after a crash."""

import re
from dataclasses import replace

from agents.case.case import Escalate
from agents.case.journal import CaseJournal
from agents.engines import spend
from agents.engines.claude.api import Api
from agents.engines.claude.wire import Json, Response
from agents.engines.outage import Outage
from agents.engines.protocol import Fault
from agents.engines.spend import Spend
from agents.settings.engine import EngineSettings
from tickets import actors, events
from tickets.events import Content
from tickets.models import Reason
from tickets.operations import work
from tickets.util.errors import ClaimLost


class Caller:
    def __init__(self, api: Api, settings: EngineSettings) -> None:
        self._api = api
        self._settings = settings
        self._outage = Outage()

    async def call(self, journal: CaseJournal, role: str, prompt_version: str, request: Json) -> Response:
        store, parts = journal.store, _parts(request)
        if finished := _finished_before(journal, parts):
            return finished

        def go_ahead() -> None:
            work.held(store, journal.claim)
            self._outage.refuse_while_paused(store)
            self._keep_to_budget(journal)

        try:
            response = await self._api.send(request, go_ahead)
        except Fault as fault:
            self._outage.failed(store, request["model"], journal.claim.ticket_id, fault)
            raise
        self._outage.answered(store, request["model"])
        self._record(journal, role, self._event(request["model"], prompt_version, parts, response))
        return response

    def _keep_to_budget(self, journal: CaseJournal) -> None:
        budget, unattended = self._settings.budget, sum(map(Spend.of_call, journal.unattended_calls), Spend())
        for whose, setting, spent, usd, tokens in (
            ("This ticket", "ticket", unattended, budget.ticket_usd, budget.ticket_tokens),
            ("Today the desk", "day", spend.of_today(journal.store), budget.day_usd, budget.day_tokens),
        ):
            if spent.micros >= usd * 1e6 or spent.tokens >= tokens:
                cap = f"{setting}_tokens = {tokens}" if spent.tokens >= tokens else f"{setting}_usd = {usd:g}"
                raise Escalate(Reason.BUDGET, f"{whose} has reached its cap, {cap} in [engine.budget]: {spent}.")

    def _event(self, model: str, prompt_version: str, parts: list[Content], response: Response) -> events.ModelCalled:
        return events.ModelCalled(
            # A chained field holds only a plain token, which a model's name on a private server need not be.
            model=re.sub(r"[^A-Za-z0-9_.:/+-]", "_", model)[-100:],
            prompt_version=prompt_version,
            request=parts,
            response=Content.of(response),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cache_read_tokens=response.usage.cache_read_input_tokens,
            cache_write_tokens=response.usage.cache_creation_input_tokens,
            cost_micros=spend.cost_micros(self._settings, model, response.usage),
        )

    def _record(self, journal: CaseJournal, role: str, event: events.ModelCalled) -> None:
        store, spent = journal.store, Spend.of_call(vars(event))
        journal.unattended_calls.append(vars(event))
        try:
            with store.transaction():
                journal.record(role, event)
                spend.add_to_today(store, spent)
        except ClaimLost:
            # The ticket is no longer ours to write to, and may be erased. The money is spent all the same.
            figures = replace(event, request=[], response=Content.of(None, shared=True))
            with store.transaction():
                store.journal.append(None, actors.ai(role), figures)
                spend.add_to_today(store, spent)
            raise


def _parts(request: Json) -> list[Content]:
    """The request without its messages; then, for each message, its role and each of its blocks.

    Cut this finely, a prompt is stored once for the desk, and a mail or a passage once for the ticket.
    """
    parts = [Content.of({key: value for key, value in request.items() if key != "messages"}, shared=True)]
    for message in request["messages"]:
        parts += [Content.of({"role": message["role"]}, shared=True), *map(Content.of, message["content"])]
    return parts


def _finished_before(journal: CaseJournal, parts: list[Content]) -> Response | None:
    """The answer to this very request, if a process got it and then stopped before it finished the ticket."""
    stored_journal = journal.store.journal
    for entry in journal.interrupted_calls:
        stored = entry.fields["request"]
        if len(stored) == len(parts) and [stored_journal.content(part["content"]) for part in stored] == parts:
            journal.interrupted_calls.remove(entry)
            return Response.model_validate(stored_journal.resolve(entry.fields["response"]))
    return None
