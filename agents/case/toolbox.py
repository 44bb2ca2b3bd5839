"""The desk's tools, bound to one ticket's customer. Every look-up is journalled."""

import asyncio
from collections.abc import Collection, Mapping

from agents.case.journal import CaseJournal
from agents.tools import Query, Tool
from agents.tools.connectors.registry import Connectors
from agents.workers import Worker
from agents.workers.actions import Kind
from tickets import events
from tickets.events import Content
from tickets.models import Evidence, EvidenceKind
from tickets.util.errors import DeskError


class Toolbox:
    def __init__(self, tools: Mapping[str, Tool], connectors: Connectors, customer: str, journal: CaseJournal) -> None:
        self._tools = tools
        self.connectors = connectors
        self._customer = customer
        self._journal = journal
        self._live: dict[str, list[Evidence]] = {}
        self.seen: dict[str, Evidence] = {}

    def of(self, worker: Worker) -> list[Tool]:
        """Ask only after `beforehand`, which is where a connector is first reached. So too for `actions_of`."""
        return [*(self._tools[name] for name in worker.tools), *self.connectors.tools(worker)]

    def actions_of(self, worker: Worker) -> list[Kind]:
        return [*worker.kinds, *self.connectors.actions(worker.name)]

    async def look_up(self, worker: Worker, name: str, text: str) -> list[Evidence]:
        tools = [tool for tool in self.of(worker) if tool.name == name]
        if not tools:
            raise DeskError(f"The {worker.name} worker has no tool called {name}.")
        query = Query(self._customer, worker.name, text, live=self._live.get(worker.name, []))
        return await self._run(worker, tools, query)

    async def beforehand(
        self, worker: Worker, text: str, mail: str, hint: str, rejected: Collection[str]
    ) -> list[Evidence]:
        """Makes the obvious look-ups for one ask in a `mail`, so that one model call usually does."""
        if worker.name not in self._live:
            outside = await asyncio.to_thread(self.connectors.obvious_tools, worker)
            self._live[worker.name] = await self._run(worker, outside, Query(self._customer, worker.name, ""))
        live = self._live[worker.name]
        query = Query(self._customer, worker.name, text, hint, rejected, live, mail)
        found = await self._run(worker, [self._tools[name] for name in worker.tools], query)
        return self.keep([*found, *live, *self._earlier_actions()])

    def _earlier_actions(self) -> list[Evidence]:
        return [
            Evidence(
                id=f"action:{begun.id}",
                kind=EvidenceKind.ACTION,
                source=begun.action.kind,
                title="An earlier action on this ticket",
                text=f"{begun.state.title()}: {begun.action.effect}",
                fields={"kind": begun.action.kind, "state": begun.state},
            )
            for begun in self._journal.earlier_actions()
        ]

    async def _run(self, worker: Worker, tools: list[Tool], query: Query) -> list[Evidence]:
        if not tools:
            return []
        results = await asyncio.to_thread(lambda: [tool.look_up(query) for tool in tools])
        asked = Content.of(f"{query.text}\n{query.hint}".strip())
        looked_up = [
            events.LookedUp(tool.name, asked, list(map(Content.of, found)))
            for tool, found in zip(tools, results, strict=True)
        ]
        self._journal.record(worker.role, *looked_up)
        return self.keep([evidence for found in results for evidence in found])

    def report(self, role: str, tool: str, found: list[Evidence]) -> None:
        """Journals and keeps evidence that no worker's tool found."""
        if found:
            self._journal.record(role, events.LookedUp(tool, Content.of(""), list(map(Content.of, found))))
            self.keep(found)

    def keep(self, found: list[Evidence]) -> list[Evidence]:
        """Adds to what has been `seen`, and returns each piece once."""
        everything = {evidence.id: evidence for evidence in found}
        self.seen |= {name: evidence for name, evidence in everything.items() if evidence.confident}
        for name, evidence in everything.items():
            self.seen.setdefault(name, evidence)
        return list(everything.values())
