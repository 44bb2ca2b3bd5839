"""The outside services that desk.toml names. Each is imported and reached only when a worker first needs it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agents.settings import AgentsConfig
from agents.tools import Tool
from agents.tools.connectors.protocol import Connector
from agents.workers import Worker
from agents.workers.actions import Kind, McpName
from tickets.models import Action, ConnectorKind
from tickets.util.errors import DeskError
from tickets.util.text import count

if TYPE_CHECKING:
    from agents.tools.connectors.mcp_client import McpServer, McpTool
    from agents.tools.connectors.stripe import StripeAccount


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

    def check_workers(self, workers: Collection[str]) -> None:
        for name, server in self._config.mcp.items():
            if server.worker not in workers:
                raise DeskError(f"[mcp.{name}] names the worker {server.worker}, but they are {', '.join(workers)}.")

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

    def _mcp_tools(self, worker: str) -> "list[McpTool]":
        names = [name for name, server in self._config.mcp.items() if server.worker == worker]
        return [tool for name in names for tool in self._server(name).tools.values()]

    def _stripe_tools(self, worker: Worker) -> list[Tool]:
        return [self.stripe] if self._config.stripe.api_key_env and worker.reads_stripe else []

    def tools(self, worker: Worker) -> list[Tool]:
        return [*self._stripe_tools(worker), *(tool for tool in self._mcp_tools(worker.name) if tool.only_reads)]

    def obvious_tools(self, worker: Worker) -> list[Tool]:
        """Those that need to know nothing but the customer."""
        plain = (tool for tool in self._mcp_tools(worker.name) if tool.only_reads and not tool.required)
        return [*self._stripe_tools(worker), *plain]

    def actions(self, worker: str) -> list[Kind]:
        return [Kind(tool.name, worker, tool.description) for tool in self._mcp_tools(worker) if not tool.only_reads]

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
