"""A hosted MCP server on loopback, with the SDK's own OAuth server in front of it. Everybody may sign in."""

import secrets
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from mcp import types
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.shared.auth import OAuthToken
from pydantic import BaseModel


class Period(BaseModel):
    months: int


class Provider:
    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(), params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 600, client_id=client.client_id, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, *_):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access[access] = AccessToken(token=access, client_id=client.client_id, scopes=[])
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code


@contextmanager
def hosted_mcp():
    """Yields the server's address, and its provider of tokens."""
    provider, listening = Provider(), socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listening.getsockname()[1]}"
    registration = ClientRegistrationOptions(enabled=True)
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=f"{origin}/mcp",
        client_registration_options=registration,
        validate_token_resource=False,
    )
    mcp = MCPServer("crm", auth_server_provider=provider, auth=auth, log_level="CRITICAL")

    @mcp.tool()
    def usage(email: str, period: Period) -> types.EmbeddedResource:
        text = f"{email} booked 7 times in {period.months} months."
        return types.EmbeddedResource(resource=types.TextResourceContents(uri="crm://usage", text=text))

    server = uvicorn.Server(uvicorn.Config(mcp.streamable_http_app(), log_config=None, log_level="critical"))
    thread = threading.Thread(target=server.run, args=([listening],))
    thread.start()
    try:
        yield f"{origin}/mcp", provider
    finally:
        server.should_exit = True
        thread.join()
        listening.close()
