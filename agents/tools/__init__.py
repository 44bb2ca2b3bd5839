"""What workers may look things up with."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from agents.actions.kinds import KINDS, Kind
from agents.trail import Trail
from agents.workers import Worker
from tickets import events
from tickets.errors import DeskError
from tickets.events import Content
from tickets.models import Evidence


@dataclass(frozen=True)
class Query:
    customer: str
    """Always the ticket's own: no model can name another."""
    worker: str
    text: str
    hint: str = ""
    """An operator's words on what to look for."""
    rejected: Collection[str] = ()
    """The ids of evidence that a reviewer turned down."""


class Tool(Protocol):
    name: str
    description: str

    def look_up(self, query: Query) -> list[Evidence]:
        """Only reads. Best first. It runs in a thread, so it may block."""
        ...


class Toolbox:
    """The desk's tools, bound to one ticket's customer. Every look-up is journalled."""

    def __init__(self, tools: Mapping[str, Tool], customer: str, trail: Trail) -> None:
        self._tools = tools
        self._customer = customer
        self._trail = trail
        self.seen: dict[str, Evidence] = {}

    def of(self, worker: Worker) -> list[Tool]:
        return [self._tools[name] for name in worker.tools]

    def actions_of(self, worker: Worker) -> list[Kind]:
        return [kind for kind in KINDS.values() if kind.worker == worker.name]

    async def look_up(self, worker: Worker, tool: str, text: str) -> list[Evidence]:
        if tool not in worker.tools:
            raise DeskError(f"The {worker.name} worker has no tool called {tool}.")
        return await self._run(worker, [self._tools[tool]], Query(self._customer, worker.name, text))

    async def beforehand(self, worker: Worker, text: str, hint: str, rejected: Collection[str]) -> list[Evidence]:
        """The obvious look-ups, made before the worker starts, so that one model call usually does."""
        return await self._run(worker, self.of(worker), Query(self._customer, worker.name, text, hint, rejected))

    async def _run(self, worker: Worker, tools: list[Tool], query: Query) -> list[Evidence]:
        results = await asyncio.to_thread(lambda: [tool.look_up(query) for tool in tools])
        asked = Content.of(f"{query.text}\n{query.hint}".strip())
        with self._trail.store.transaction():
            for tool, found in zip(tools, results, strict=True):
                self._trail.record(worker.name, events.LookedUp(tool.name, asked, list(map(Content.of, found))))
        everything = {evidence.id: evidence for found in results for evidence in found}
        self.seen |= {name: evidence for name, evidence in everything.items() if evidence.confident}
        for name, evidence in everything.items():
            self.seen.setdefault(name, evidence)
        return list(everything.values())
