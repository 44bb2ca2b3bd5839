"""Puts a question to the supervisor or to one worker, without opening a ticket."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from agents.case.resources import Resources
from agents.engines import spend
from agents.engines.choose import make_engine
from agents.evaluation.dry_run import Rehearsal, rehearse
from agents.supervisor.loop import Supervisor
from desk.home import Home
from tickets import events
from tickets.events import Content
from tickets.models import Casework, Mail
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util.errors import DeskError

log = logging.getLogger(__name__)


class Adviser:
    """The work is a rehearsal. Nothing delivers or acts from its store, so the autonomy dial has nothing to set off."""

    def __init__(self, home: Home, store: Store) -> None:
        self._home = home
        self._store = store
        self._loading = asyncio.Lock()
        self._places = asyncio.Semaphore(home.config.supervisor.concurrency)
        self._supervisor: Supervisor | None = None

    async def ask(self, mail: Mail, workers: Sequence[str]) -> dict[str, Any]:
        # Shielded, so that what a cancelled request has cost is still counted.
        return _advice(await asyncio.shield(self._rehearse(mail, workers)))

    async def _rehearse(self, mail: Mail, workers: Sequence[str]) -> Rehearsal:
        supervisor = await self._load()
        async with self._places:
            self._keep_to_budget()
            rehearsal = await rehearse(supervisor, self._home.config.desk, [mail], workers)
            self._count_cost(rehearsal.entries)
        return rehearsal

    async def _load(self) -> Supervisor:
        """On first use: a client gives up on a server that is slow to start."""
        async with self._loading:
            if self._supervisor is None:
                config = self._home.config
                resources = await asyncio.to_thread(Resources, self._home.path, config, _report)
                self._supervisor = Supervisor(
                    await asyncio.to_thread(make_engine, config, resources), resources, config
                )
            return self._supervisor

    def _keep_to_budget(self) -> None:
        """A rehearsal starts with an empty purse of its own, so the desk's daily cap is checked here."""
        engine, spent = self._home.config.engine, spend.of_today(self._store)
        is_spent = spent.micros >= engine.budget.day_usd * 1e6 or spent.tokens >= engine.budget.day_tokens
        if is_spent and engine.kind != "local":
            raise DeskError(f"Today the desk has reached its cap in [engine.budget]: {spent}.")

    def _count_cost(self, entries: list[Entry]) -> None:
        """Only the figures of each call reach the desk's journal, under no ticket."""
        calls = [entry for entry in entries if entry.kind == events.ModelCalled.kind]
        if not calls:
            return
        with self._store.transaction():
            for call in calls:
                figures = {field.name: call.fields[field.name] for field in fields(events.ModelCalled)}
                figures |= {"request": [], "response": Content.of(None, shared=True)}
                self._store.journal.append(None, call.actor, events.ModelCalled(**figures))
            spend.add_to_today(self._store, spend.total(calls))

    async def aclose(self) -> None:
        if self._supervisor:
            await self._supervisor.engine.close()


def _report(line: str) -> None:
    if line:
        log.warning(line)


def _advice(rehearsal: Rehearsal) -> dict[str, Any]:
    draft, escalation = rehearsal.draft, rehearsal.escalation
    casework = draft or escalation or Casework()
    return {
        "workers": rehearsal.ticket.workers,
        "confidence": rehearsal.ticket.confidence,
        "draft": draft and draft.model_dump(mode="json", exclude={"version", "author", *Casework.model_fields}),
        "escalation": escalation and escalation.model_dump(mode="json", exclude=set(Casework.model_fields)),
        "checklist": [item.model_dump() for item in casework.checklist],
        "evidence": [
            found.model_dump(include={"id", "kind", "source", "title", "text", "link"}) for found in casework.evidence
        ],
    }
