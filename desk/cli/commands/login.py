"""desk login."""

import click

from desk.cli.common import current_home, say


@click.command("login")
@click.argument("inbox", required=False)
@click.option("--client-id", default="", metavar="ID", help="Your OAuth app's. It is remembered.")
@click.option("--tenant", default="", metavar="T", help="The Microsoft tenant, if it is not the address's domain.")
@click.option("--authority", default="", metavar="URL", help="A sign-in server to use in place of the provider's.")
@click.option("--mcp", "server", default="", metavar="NAME", help="Sign in to this hosted MCP server instead.")
def command(inbox: str | None, client_id: str, tenant: str, authority: str, server: str) -> None:
    """Sign in to Google or Microsoft 365. Run it as the service's user."""
    from desk.setup import mcp_login
    from desk.setup.login import sign_in
    from tickets.mail.transport.tokens import Client

    home = current_home()
    home.open().close()
    if not server:
        sign_in(home, inbox, Client(id=client_id, tenant=tenant, authority=authority), say)
    elif inbox or client_id or tenant or authority:
        raise click.UsageError("--mcp takes no inbox and no other option.")
    else:
        mcp_login.sign_in(home, server, say)
