"""desk split."""

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets import actors
from tickets.util.errors import Refused
from tickets.util.text import count


@click.command("split")
@ticket_argument
@click.option("--message", type=click.IntRange(1), metavar="N", help="The customer's Nth message, and not their last.")
@click.option("--subject", default="", metavar="S", help="The new ticket's subject.")
def command(ticket_id: int, message: int | None, subject: str) -> None:
    """Move one of the customer's messages into a ticket of its own."""
    from tickets.operations import splitting

    home = current_home()
    with home.open() as store, store.transaction():
        theirs = [each for each in store.messages.conversation(store.tickets.get(ticket_id).id) if each.from_customer]
        if len(theirs) < (message or 1):
            raise Refused(f"Ticket {ticket_id} has {count(len(theirs), 'message')} from the customer.")
        chosen = theirs[message - 1 if message else -1]
        opened = splitting.split(store, home.config.desk, ticket_id, actors.login(), chosen.id, subject)
    say(f"That message is now ticket {opened.id}.")
