"""desk list."""

import click

from desk.cli.common import current_home, json_option, say_json, say_tickets
from tickets.store import search


@click.command("list")
@click.argument("query", nargs=-1)
@click.option("--limit", type=click.IntRange(0, 10**12), default=50, show_default=True, metavar="N")
@json_option
def command(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List or search tickets, newest first."""
    home = current_home()
    with home.open() as store, store.snapshot():
        tickets = search.find(store, " ".join(query), limit)
        if as_json:
            from desk.views import ticket_json

            say_json([ticket_json.for_operators(store, home.config.desk, each) for each in tickets])
            return
    say_tickets(tickets, "No ticket matches." if query else "There are no tickets yet.")
