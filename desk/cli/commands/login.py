"""desk login."""

import click

from desk.cli.common import current_home, say


@click.command("login")
@click.argument("inbox", required=False)
@click.option("--client-id", default="", metavar="ID", help="Your OAuth app's. It is remembered.")
@click.option("--tenant", default="", metavar="T", help="The Microsoft tenant, if it is not the address's domain.")
@click.option("--authority", default="", metavar="URL", help="A sign-in server to use in place of the provider's.")
def command(inbox: str | None, client_id: str, tenant: str, authority: str) -> None:
    """Sign in to Google or Microsoft 365. Run it as the service's user."""
    from desk.setup.login import sign_in
    from tickets.mail.transport.tokens import Client

    home = current_home()
    home.open().close()
    sign_in(home, inbox, Client(id=client_id, tenant=tenant, authority=authority), say)
