"""The outside services that desk.toml names. Each is imported and reached only when a worker first needs it."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agents.settings import AgentsConfig
from agents.tools import Query, Tool
from agents.tools.connectors.protocol import Connector
from agents.tools.faults import STRIPE, Unavailable, mcp_source
from agents.workers import Worker
from agents.workers.actions import Kind, McpName
from tickets.models import Action, ConnectorKind, Evidence
from tickets.util.errors import DeskError
from tickets.util.text import count

if TYPE_CHECKING:
    from agents.tools.connectors.mcp_client import McpServer, McpTool
    from agents.tools.connectors.stripe import StripeAccount


_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5, 60


@dataclass
class Offer:
    """What the connectors give one worker."""

    tools: dict[str, Tool] = field(default_factory=dict)
    obvious: list[Tool] = field(default_factory=list)
    """Those of the tools that need to know nothing but the customer."""
    actions: list[Kind] = field(default_factory=list)
    down: list[Unavailable] = field(default_factory=list)


@dataclass(frozen=True)
class _Outage:
    fault: Unavailable
    pause: float
    until: float
    """Before then the connector is not tried, so that no ticket waits for it to time out."""


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise DeskError(f"desk.toml has [{name}] settings, which need desk installed as desk[{name}].") from error


class Connectors:
    """Whatever may have to reach a service blocks, so call it in a thread."""

    def __init__(self, home: Path, config: AgentsConfig) -> None:
        self._home = home
        self._config = config
        self._servers: dict[str, McpServer] = {}
        self._outages: dict[str, _Outage] = {}
        self._reaching: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sources_of_tools: dict[str, str] = {}

    @property
    def faults(self) -> list[Unavailable]:
        return [outage.fault for outage in list(self._outages.values())]

    @cached_property
    def stripe(self) -> "StripeAccount":
        if not self._config.stripe.api_key_env:
            raise DeskError("desk.toml no longer sets up Stripe.")
        with _extra("stripe"):
            from agents.tools.connectors.stripe import StripeAccount
        return StripeAccount(self._config.stripe)

    def _server(self, name: str) -> "McpServer":
        with _extra("mcp"):
            from agents.tools.connectors.mcp_client import McpServer
        return self._servers.setdefault(name, McpServer(name, self._config.mcp[name], self._home))

    def offer(self, worker: Worker) -> Offer:
        """Returns the worker's tools and actions. A connector that is down is left out, and listed."""
        offer = Offer()
        if self._config.stripe.api_key_env and worker.reads_stripe:
            with self._listing_outage(offer), self._trying(STRIPE):
                offer.tools[self.stripe.name] = self.stripe
                offer.obvious.append(self.stripe)
                self._sources_of_tools[self.stripe.name] = STRIPE
        for name, settings in self._config.mcp.items():
            if settings.worker == worker.name:
                with self._listing_outage(offer), self._trying(mcp_source(name)):
                    self._add_server(offer, name, worker.name)
        return offer

    def _add_server(self, offer: Offer, name: str, worker: str) -> None:
        for tool in self._server(name).tools.values():
            if not tool.only_reads:
                offer.actions.append(Kind(tool.name, worker, tool.description))
                continue
            offer.tools[tool.name] = tool
            self._sources_of_tools[tool.name] = mcp_source(name)
            if not tool.required:
                offer.obvious.append(tool)

    @contextmanager
    def _listing_outage(self, offer: Offer) -> Iterator[None]:
        try:
            yield
        except Unavailable as fault:
            offer.down.append(fault)

    def look_up(self, tool: Tool, query: Query) -> list[Evidence]:
        """Returns what an offered tool finds, or else evidence that its connector is down."""
        source = self._sources_of_tools[tool.name]
        if self._is_paused(source):
            return [self._outages[source].fault.as_evidence()]
        try:
            return tool.look_up(query)
        except DeskError:
            # The fault may be this one request's. A check that names no customer tells, and can be shown in a banner.
            if fault := self._check(source):
                return [fault.as_evidence()]
            raise

    def check_again(self, sources: Collection[str]) -> None:
        """Brings `faults` up to date for these connectors, as far as their pauses are over."""
        for source in sources:
            self._check(source)

    def _check(self, source: str) -> Unavailable | None:
        try:
            with self._trying(source):
                if source == STRIPE and self._config.stripe.api_key_env:
                    self.stripe.check_reading()
                for name in self._config.mcp:
                    if source == mcp_source(name):
                        self._servers.pop(name, None)  # Its tools are then listed afresh.
                        self.server_health(name)
        except Unavailable as fault:
            return fault
        self._outages.pop(source, None)
        return None

    def _is_paused(self, source: str) -> bool:
        outage = self._outages.get(source)
        return outage is not None and time.monotonic() < outage.until

    @contextmanager
    def _trying(self, source: str) -> Iterator[None]:
        """Turns a failure into an outage. One caller tries at a time, and the others share what it learns."""
        lock, outage = self._reaching[source], self._outages.get(source)
        # While a connector that was down is tried again, nobody else waits for the answer.
        if not lock.acquire(blocking=outage is None):
            assert outage is not None
            raise outage.fault.copy()
        try:
            if self._is_paused(source):
                raise self._outages[source].fault.copy()
            try:
                yield
            except DeskError as error:
                pause = min(2 * outage.pause, _LONGEST_PAUSE_SECONDS) if outage else _FIRST_PAUSE_SECONDS
                self._outages[source] = _Outage(Unavailable(source, str(error)), pause, time.monotonic() + pause)
                raise Unavailable(source, str(error)) from None
        finally:
            lock.release()

    def mcp_tool(self, name: str) -> "McpTool":
        named = McpName.parse(name)
        if not named or named.server not in self._config.mcp or name not in self._server(named.server).tools:
            raise DeskError(f"desk.toml no longer names the MCP tool {name}.")
        return self._server(named.server).tools[name]

    def of(self, action: Action) -> Connector:
        return self.mcp_tool(action.kind) if action.connector == ConnectorKind.MCP else self.stripe

    def is_unattended(self, action: Action) -> bool:
        """Whether it can run with nobody watching."""
        return (
            self.mcp_tool(action.kind).is_unattended
            if action.connector == ConnectorKind.MCP
            else bool(action.connector)
        )

    def server_health(self, name: str) -> str:
        return f"The MCP server {name} gives {count(len(self._server(name).tools), 'tool')}."
