"""desk merge."""

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets import actors
from tickets.operations import triage


@click.command("merge")
@ticket_argument
@click.argument("into", type=int)
def command(ticket_id: int, into: int) -> None:
    """Merge a ticket into another of the same customer. This cannot be undone."""
    with current_home().open() as store:
        survivor = triage.merge(store, ticket_id, into, actors.login())
    say(f"Merged ticket {ticket_id} into ticket {survivor.id}.")
