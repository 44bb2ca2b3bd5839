"""desk pick."""

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets import actors


@click.command("pick")
@ticket_argument
@click.argument("source")
def command(ticket_id: int, source: str) -> None:
    """Make a new draft from SOURCE: an article's path under knowledge/, ticket:ID, or a suggestion's number."""
    from agents.suggestions import picking

    home = current_home()
    with home.open() as store:
        ticket = store.tickets.get(ticket_id)
        chosen = picking.resolve(store, home.path, home.config, ticket, source)
        ticket = picking.pick(store, home.config, ticket_id, actors.login(), chosen, ticket.last_message_id)
        draft = store.drafts.current(ticket)
    say(
        f"Draft {ticket.draft_version} of ticket {ticket.id} is from {chosen.source}; `desk show {ticket.id}` shows it."
    )
    for warning in draft.warnings if draft else []:
        say(f"! {warning}")
