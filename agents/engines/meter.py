"""Keeps one claimed ticket's model calls within the budgets, and journals them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from agents.case.case import Escalate
from agents.engines import spend
from agents.engines.outage import Outage
from agents.engines.protocol import Fault
from agents.engines.spend import Spend
from agents.settings.engine import BudgetSettings
from tickets import actors, events
from tickets.events import Content, Event
from tickets.models import Claim, Reason
from tickets.operations import work
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util.errors import ClaimLost

_PERSON_ASKED = (events.Approved, events.HandedBack, events.Retried, events.RevisionRequested, events.Rerouted)
_HANDED_IN = (events.Drafted, events.Escalated, events.Erased)


class TicketMeter:
    """The `Meter` of one claim."""

    def __init__(self, store: Store, claim: Claim, budget: BudgetSettings, outage: Outage) -> None:
        self._store = store
        self._claim = claim
        self._budget = budget
        self._outage = outage
        self._spent = Spend()

    def recorded_answer(self, request: list[Content]) -> object | None:
        journal = self._store.journal
        for entry in self._interrupted_calls:
            stored = entry.fields["request"]
            if len(stored) == len(request) and [journal.content(part["content"]) for part in stored] == request:
                self._interrupted_calls.remove(entry)
                answer: object = journal.resolve(entry.fields["response"])
                return answer
        return None

    def go_ahead(self) -> None:
        work.held(self._store, self._claim)
        self._outage.refuse_while_paused(self._store)
        budget = self._budget
        _keep_to("This ticket", "ticket", self._spent_before + self._spent, budget.ticket_usd, budget.ticket_tokens)
        _keep_to("Today the desk", "day", spend.of_today(self._store), budget.day_usd, budget.day_tokens)

    @contextmanager
    def calling(self, model: str) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self._outage.failed(self._store, model, self._claim.ticket_id, fault)
            raise
        self._outage.answered(self._store, model)

    def record(self, role: str, call: events.ModelCalled) -> None:
        store, spent = self._store, Spend.of_call(vars(call))
        self._spent += spent
        try:
            with store.transaction():
                work.append(store, self._claim, actors.ai(role), call)
                spend.add_to_today(store, spent)
        except ClaimLost:
            # The ticket is no longer ours to write to, and may be erased. The money is spent all the same.
            figures = replace(call, request=[], response=Content.of(None, shared=True))
            with store.transaction():
                store.journal.append(None, actors.ai(role), figures)
                spend.add_to_today(store, spent)
            raise

    @cached_property
    def _spent_before(self) -> Spend:
        """What earlier claims spent since a person last asked for more."""
        return spend.total(self._calls_since(_PERSON_ASKED))

    @cached_property
    def _interrupted_calls(self) -> list[Entry]:
        """The calls of earlier claims that never handed anything in."""
        return self._calls_since(_HANDED_IN)

    def _calls_since(self, milestones: tuple[type[Event], ...]) -> list[Entry]:
        """Returns the calls after the last event of any of these kinds. It runs before this claim's first call."""
        if self._claim.number == 1:
            return []
        kinds = {milestone.kind for milestone in milestones}
        calls = []
        for entry in self._store.journal.entries(self._claim.ticket_id):
            if entry.kind == events.ModelCalled.kind:
                calls.append(entry)
            elif entry.kind in kinds:
                calls.clear()
        return calls


def _keep_to(whose: str, setting: str, spent: Spend, usd: float, tokens: int) -> None:
    if spent.tokens >= tokens:
        cap = f"{setting}_tokens = {tokens}"
    elif spent.micros + spent.assumed_micros >= usd * 1e6:
        cap = f"{setting}_usd = {usd:g}"
    else:
        return
    raise Escalate(Reason.BUDGET, f"{whose} has reached its cap, {cap} in [engine.budget]: {spent}.")
