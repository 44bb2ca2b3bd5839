"""The desk's tools, bound to one ticket's customer. Every look-up is journalled."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agents.case.journal import CaseJournal
from agents.tools import Query, Tool
from agents.tools.connectors.registry import Connectors
from agents.workers import Worker
from agents.workers.actions import Kind
from tickets import events
from tickets.events import Content
from tickets.models import Evidence, EvidenceKind
from tickets.util.errors import DeskError

if TYPE_CHECKING:
    # The screen imports this module, and starts sooner without the models.
    from agents.case.resources import Resources


@dataclass(frozen=True)
class Kit:
    """What one worker has on one ticket."""

    tools: dict[str, Tool]
    actions: list[Kind]
    live: list[Evidence]
    """What its connectors hold on the customer."""


class Toolbox:
    def __init__(
        self, resources: "Resources", connectors: Connectors, customer: str, journal: CaseJournal, within: Sequence[str]
    ) -> None:
        self._resources = resources
        self.connectors = connectors
        self._customer = customer
        self.within = within
        """The folders under knowledge/ that answer this ticket's inbox."""
        self._journal = journal
        self._kits: dict[str, Kit] = {}
        self.seen: dict[str, Evidence] = {}

    async def kit(self, worker: Worker) -> Kit:
        """Returns the worker's tools and actions. Raises Unavailable if its file or its team's has a mistake."""
        if worker.name not in self._kits:
            for fault in self._resources.worker_faults:
                if Path(fault.source).stem.lower() in (worker.name, *worker.teams):
                    raise fault.copy()
            offer = await asyncio.to_thread(self.connectors.offer, worker)
            live = await self._run(worker, offer.obvious, Query(self._customer, worker.name, ""))
            down = [fault.as_evidence() for fault in offer.down]
            self.report(worker.role, "connectors", down)
            own_tools = {name: self._resources.tools[name] for name in worker.tools}
            self._kits[worker.name] = Kit(own_tools | offer.tools, worker.kinds + offer.actions, live + down)
        return self._kits[worker.name]

    def gaps(self) -> dict[str, str]:
        """Returns each file or connector that a look-up had to do without, and why."""
        why = {fault.source: str(fault) for fault in (*self._resources.faults, *self.connectors.faults)}
        gaps = [found.source for found in self.seen.values() if found.kind == EvidenceKind.UNAVAILABLE]
        return {source: why.get(source, f"{source} could not be read.") for source in gaps}

    @property
    def has_every_worker(self) -> bool:
        """False while a file in workers/ has a mistake, which may hide a team or an owner with a stricter dial."""
        return not self._resources.worker_faults

    def unread_instructions(self) -> list[str]:
        """Returns the procedures and workers that could not be read, any of which may have covered this ticket."""
        return [fault.source for fault in (*self._resources.worker_faults, *self._resources.procedures.faults)]

    async def look_up(self, worker: Worker, name: str, text: str) -> list[Evidence]:
        kit = await self.kit(worker)
        if name not in kit.tools:
            raise DeskError(f"The {worker.name} worker has no tool called {name}.")
        return await self._run(
            worker, [kit.tools[name]], Query(self._customer, worker.name, text, live=kit.live, within=self.within)
        )

    async def beforehand(
        self, worker: Worker, text: str, mail: str, hint: str, rejected: Collection[str]
    ) -> list[Evidence]:
        """Makes the obvious look-ups for one ask in a `mail`, so that one model call usually does."""
        kit = await self.kit(worker)
        query = Query(self._customer, worker.name, text, hint, rejected, kit.live, mail, self.within)
        found = await self._run(worker, [kit.tools[name] for name in worker.tools], query)
        return self.keep([*found, *kit.live, *self._earlier_actions()])

    def _ask(self, tool: Tool, query: Query) -> list[Evidence]:
        return tool.look_up(query) if tool.name in self._resources.tools else self.connectors.look_up(tool, query)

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
        results = await asyncio.to_thread(lambda: [self._ask(tool, query) for tool in tools])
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
