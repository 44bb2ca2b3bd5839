"""desk mcp."""

import signal
from importlib.util import find_spec

import click

from desk.cli.common import current_home
from tickets.util.errors import DeskError


@click.command("mcp")
def command() -> None:
    """Serve the workers, search and replay to an MCP client, over stdio."""
    if find_spec("mcp") is None:
        raise DeskError("`desk mcp` needs the MCP SDK; install desk again with its mcp extra (docs/reference/mcp.md).")
    import asyncio

    from desk.mcp.server import serve

    # The SDK reads standard input in a thread that cannot be cancelled, so Ctrl+C would wait for one more line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(current_home()))
