"""`desk login --mcp NAME`: signs in to a hosted MCP server, and tries the result."""

import asyncio
import secrets
from collections.abc import Callable
from urllib.parse import parse_qs, urlencode, urlsplit

from agents.tools.connectors.registry import Connectors
from desk.home import Home
from desk.setup.redirect import Listener
from tickets import actors
from tickets.util.errors import DeskError


def sign_in(home: Home, name: str, say: Callable[[str], None]) -> None:
    server = home.config.mcp.get(name)
    if server is None or not server.url or server.token_env:
        raise DeskError(f"desk.toml needs an [mcp.{name}] with a url and no token_env to sign in to.")
    try:
        from mcp.client.oauth import OAuthError, PreRegistrationRequiredError
    except ModuleNotFoundError as error:
        raise DeskError("Signing in to an MCP server needs desk installed as desk[mcp].") from error
    try:
        asyncio.run(_authorise(home, server.url, say))
    except PreRegistrationRequiredError as error:
        raise DeskError(f"{name} lets no new app register itself. Get a token from it, and set token_env.") from error
    except OAuthError as error:
        raise DeskError(f"Signing in to {name} failed: {error}") from error
    say(f"Only {actors.login()} can read the tokens, so the service must run as that user.")
    say(Connectors(home.path, home.config).server_health(name))


async def _authorise(home: Home, url: str, say: Callable[[str], None]) -> None:
    from agents.tools.connectors.mcp_sign_in import authority

    auth, session = authority(home.path, url), secrets.token_hex(16)
    with Listener() as listener:
        template = f"http://127.0.0.1:{listener.port}/{{issuer_hash}}/callback"
        request = await auth.start_authorization(session_id=session, redirect_uri=template)
        (redirect_uri,) = parse_qs(urlsplit(request.url).query)["redirect_uri"]
        say(f"Open this address in a browser, on any machine, and sign in:\n\n{request.url}\n")
        say(
            "If the browser is on another machine, it ends on a page that does not load."
            f"\nPaste that page's address here. It begins with {redirect_uri}."
        )
        answer = listener.wait(request.state, say)
    await auth.finish_authorization(f"{redirect_uri}?{urlencode(answer)}", session_id=session)
