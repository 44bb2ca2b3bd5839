"""An MCP server that gives tools to a worker. Each call has a connection of its own, so none outlives a fault."""

import asyncio
import hashlib
import json
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx2
import jsonschema
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.streamable_http import streamable_http_client

from agents.settings.actions import McpSettings
from agents.tools import Query
from agents.tools.connectors import mcp_sign_in
from agents.tools.connectors.protocol import ActionResult, secret, sentence, without_secrets
from agents.workers.actions import McpName
from tickets.models import Action, ActionState, ConnectorKind, Evidence, EvidenceKind
from tickets.util import files
from tickets.util.errors import DeskError
from tickets.util.text import one_line

_LONGEST_RESULT = 8000

Json = dict[str, Any]


class McpServer:
    def __init__(self, name: str, settings: McpSettings, home: Path) -> None:
        self.name = name
        self.settings = settings
        self._home = home
        self._title = f"The MCP server {name}"
        self._was_refused = False

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        settings = self.settings
        async with asyncio.timeout(settings.timeout_seconds), AsyncExitStack() as stack:
            if settings.command:
                env = {name: secret(name, self._title) for name in settings.env}
                program, *arguments = settings.command
                client = Client(StdioServerParameters(command=program, args=arguments, env=env, cwd=self._folder()))
            else:
                http = await stack.enter_async_context(self._http())
                client = Client(streamable_http_client(settings.url, http_client=http))
            yield await stack.enter_async_context(client)

    def _http(self) -> httpx2.AsyncClient:
        settings, self._was_refused = self.settings, False
        token = settings.token_env and secret(settings.token_env, self._title)
        is_signed_in = not token and mcp_sign_in.has_signed_in(self._home)

        async def note_refusal(response: httpx2.Response) -> None:
            self._was_refused = response.status_code == 401

        return httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"} if token else {},
            auth=mcp_sign_in.authority(self._home, settings.url) if is_signed_in else None,
            # The SDK reports a 401 as it would any other failure.
            event_hooks={"response": [note_refusal]},
            timeout=None,
        )

    def _folder(self) -> Path:
        """Returns where the program starts. Python and npx load code from there, so operators must not write to it."""
        if program := files.replaceable_program(self._home, self.settings.command):
            raise DeskError(
                f"{self._title} is not started, since operators can replace {program}; move it out of the desk."
            )
        return Path("/") if files.others_can_write(self._home.stat()) else self._home

    def _clean(self, text: str) -> str:
        return without_secrets(text, [*self.settings.env, self.settings.token_env])

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, BaseExceptionGroup):
            return self._explain(error.exceptions[0])
        if isinstance(error, DeskError):
            return str(error)
        if self._was_refused and self.settings.token_env:
            return f"{self._title} refused the token in {self.settings.token_env}."
        if self._was_refused or isinstance(error, AuthorizationRequiredError):
            return f"{self._title} wants a sign-in: run `desk login --mcp {self.name}` as the service's user."
        cause = "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
        return sentence(f"{self._title} failed: {self._clean(cause)}")

    async def _list(self) -> dict[str, types.Tool]:
        async with self._connected() as client:
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
        return {tool.name: tool for page in pages for tool in page.tools}

    @cached_property
    def tools(self) -> dict[str, "McpTool"]:
        """The chosen tools, by the names that workers know them by. It blocks the first time."""
        try:
            served = asyncio.run(self._list())
        except Exception as error:
            raise DeskError(self._explain(error)) from None
        for name in self.settings.tools:
            if name not in served:
                raise DeskError(f"{self._title} has no tool called {name}; it has {', '.join(served) or 'none'}.")
        return {tool.name: tool for tool in (McpTool(self, served[name]) for name in self.settings.tools)}

    def call(self, tool: str, arguments: Json) -> ActionResult:
        """Once the request is out, anything but the server's own answer leaves the outcome unknown."""
        state, answer = ActionState.FAILED, None

        async def exchange() -> None:
            nonlocal state, answer
            async with self._connected() as client:
                state = ActionState.UNKNOWN
                answer = await client.call_tool(tool, arguments)

        try:
            asyncio.run(exchange())
        except Exception as error:
            if answer is None:
                return ActionResult(state, self._explain(error))
        assert answer is not None
        text = "\n".join(map(_text, answer.content))
        if answer.structured_content and not any(map(_has_text, answer.content)):
            text = f"{json.dumps(answer.structured_content, ensure_ascii=False)}\n{text}".strip()
        return ActionResult(
            ActionState.FAILED if answer.is_error else ActionState.DONE, self._clean(text)[:_LONGEST_RESULT]
        )


def _has_text(block: types.ContentBlock) -> bool:
    inner = block.resource if isinstance(block, types.EmbeddedResource) else block
    return isinstance(inner, types.TextContent | types.TextResourceContents) and bool(inner.text)


def _text(block: types.ContentBlock) -> str:
    """Returns what a worker can read of one part of a result. What it cannot read is named, and never dropped."""
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri} {block.description or ''}".strip()
    return f"[A part of type {block.type}, which is not text.]"


class McpTool:
    """A look-up if the settings say that it only reads, and otherwise the connector of an action."""

    def __init__(self, server: McpServer, served: types.Tool) -> None:
        self._server = server
        self._served = served
        self._customer = server.settings.customer_argument
        self.name = str(McpName(server.name, re.sub(r"[^A-Za-z0-9_-]", "_", served.name)))[:64]
        self.only_reads = served.name in server.settings.read_only
        self.is_unattended = served.name in server.settings.unattended
        properties = served.input_schema.get("properties", {})
        if self._customer and self._customer not in properties:
            # Otherwise the model would fill in whichever argument does name the customer.
            raise DeskError(f"The tool {served.name} of the MCP server {server.name} has no argument {self._customer}.")
        self._open = {name: schema for name, schema in properties.items() if name != self._customer}
        self.required = [name for name in served.input_schema.get("required", []) if name != self._customer]

    @property
    def description(self) -> str:
        about = one_line(self._served.description or self._served.name, 1000)
        if not self._open:
            return about
        where = "Give as the text" if self.only_reads else "details:"
        needed = ", ".join(self.required) or "none"
        schema = self._served.input_schema
        # An argument's schema may point into these.
        shared = "".join(f" {key}: {json.dumps(schema[key])}" for key in ("$defs", "definitions") if key in schema)
        arguments = f"(required: {needed}): {json.dumps(self._open)}{shared}"
        return f"{about} {where} a JSON object of these arguments {arguments}"

    def _arguments(self, customer: str, text: str) -> Json:
        try:
            given = json.loads(text)
        except ValueError:
            given = None
        if not isinstance(given, dict):
            given = {self.required[0]: text} if len(self.required) == 1 and text.strip() else {}
        if strays := given.keys() - self._open.keys() - {self._customer}:
            raise DeskError(f"{self.name} has no argument {one_line(min(strays), 60)}.")
        arguments: Json = given | ({self._customer: customer} if self._customer else {})
        try:
            jsonschema.validate(arguments, self._served.input_schema)
        except (jsonschema.ValidationError, jsonschema.SchemaError) as error:
            raise DeskError(sentence(f"The arguments do not fit {self.name}: {error.message}")) from None
        return arguments

    def look_up(self, query: Query) -> list[Evidence]:
        if self._customer and not query.customer:
            return []
        arguments = self._arguments(query.customer, query.text)
        outcome = self._server.call(self._served.name, arguments)
        if outcome.state is not ActionState.DONE:
            raise DeskError(sentence(f"{self.name} gave no result. {outcome.note}"))
        digest = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()[:6]
        title = f"{self._served.name} in {self._server.name}"
        return [
            Evidence(
                id=f"mcp:{self.name}:{digest}", kind=EvidenceKind.MCP, source=self.name, title=title, text=outcome.note
            )
        ]

    def action(self, customer: str, details: str) -> Action:
        arguments = json.dumps(self._arguments(customer, details), sort_keys=True, ensure_ascii=False)
        effect = f"Call {self._served.name} in {self._server.name} with {arguments}."
        return Action(
            kind=self.name,
            worker=self._server.settings.worker,
            effect=effect,
            connector=ConnectorKind.MCP,
            target=arguments,
        )

    def read(self, customer: str, action: Action) -> Evidence | None:
        """The desk does not know which facts such an action rests on."""
        return None

    def run(self, action: Action, key: str) -> ActionResult:
        outcome = self._server.call(self._served.name, json.loads(action.target))
        return ActionResult(
            outcome.state, sentence(outcome.note or f"{self._server.name} says that it is {outcome.state}")
        )

    def find(self, action: Action, key: str) -> ActionResult | None:
        return ActionResult(ActionState.UNKNOWN, f"The desk stopped while it was calling {self._server.name}.")
