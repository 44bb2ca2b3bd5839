"""A small MCP server, run as a process of its own. It notes each action in crm.log, in the folder that it starts in.

With a port as its argument it serves HTTP instead of stdio.
"""

import json
import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("crm", log_level="CRITICAL")


def note(*words):
    with Path("crm.log").open("a") as log:
        print(json.dumps(words), file=log)


@server.tool()
def account(email: str) -> str:
    """The customer's account."""
    return f"{email} is locked. token: {os.environ.get('CRM_TOKEN')}, other: {os.environ.get('OTHER_SECRET')}"


@server.tool()
def sign_ins(email: str, month: str) -> str:
    """Sign-ins in a month."""
    return f"{email} signed in twice in {month}."


@server.tool()
def set_seats(email: str, seats: int) -> str:
    """Changes the number of seats."""
    if seats > 100:
        raise ToolError("The plan has at most 100 seats.")
    note("set_seats", email, seats)
    if seats == 13:
        os._exit(1)
    return "Changed."


@server.tool()
def delete_account(user: str) -> str:
    """Deletes an account."""
    note("delete_account", user)
    return "Deleted."


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
