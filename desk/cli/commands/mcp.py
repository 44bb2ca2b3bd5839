"""desk mcp."""

from importlib.util import find_spec

import click

from desk.cli.common import current_home
from tickets.errors import DeskError


@click.command("mcp")
def command() -> None:
    """Serve the workers, search and replay to an MCP client, over stdio."""
    if find_spec("mcp") is None:
        raise DeskError("`desk mcp` needs the MCP SDK; install desk again with its mcp extra, as docs/mcp.md shows.")
    import asyncio

    from desk.mcp.server import serve

    asyncio.run(serve(current_home()))
