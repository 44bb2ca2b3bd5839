"""desk revise."""

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets import actors
from tickets.operations import review
from tickets.util.errors import Refused


@click.command("revise")
@ticket_argument
@click.argument("text")
def command(ticket_id: int, text: str) -> None:
    """Send a ticket back to the workers, with what to change."""
    if not text.strip():
        raise Refused("Say what the workers should change.")
    with current_home().open() as store:
        review.request_revision(store, ticket_id, actors.login(), text.strip())
    say(f"Ticket {ticket_id} went back to the workers; the screen or `desk run` takes it from there.")
