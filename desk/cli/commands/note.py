"""desk note."""

import sys

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets import actors
from tickets.operations import triage


@click.command("note")
@ticket_argument
@click.argument("text")
def command(ticket_id: int, text: str) -> None:
    """Add a private note, which the customer never sees. With - as TEXT, it is read from standard input."""
    from tickets.util.text import decode

    if text == "-":
        text = decode(sys.stdin.buffer.read())
    with current_home().open() as store:
        triage.add_note(store, ticket_id, actors.login(), text)
    say(f"Added a private note to ticket {ticket_id}.")
