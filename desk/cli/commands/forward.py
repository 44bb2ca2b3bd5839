"""desk forward."""

from pathlib import Path

import click

from desk.cli.common import attach_option, cc_option, current_home, read_body, say, ticket_argument
from tickets import actors


@click.command("forward")
@ticket_argument
@click.option("--to", multiple=True, metavar="A", help="The third party.")
@click.option("--body-file", type=click.Path(path_type=Path), metavar="FILE", help="What to tell them.")
@cc_option
@attach_option
@click.option("--discard", is_flag=True, help="Throw away the forward that waits, and put the ticket back as it was.")
def command(
    ticket_id: int,
    to: tuple[str, ...],
    body_file: Path | None,
    cc: tuple[str, ...],
    attach: tuple[Path, ...],
    discard: bool,
) -> None:
    """Draft a forward to a third party, without private notes, or the next mail to them."""
    from tickets.mail import attachments
    from tickets.operations import forwarding

    if discard == bool(to):
        raise click.UsageError("Give either --to or --discard.")
    home = current_home()
    settings = home.config.desk
    with home.open() as store:
        if discard:
            ticket = forwarding.discard(store, ticket_id, actors.login())
            say(f"Discarded. The status of ticket {ticket_id} is {ticket.status}.")
            return
        note = read_body(body_file) if body_file else ""
        files = [attachments.read(settings, path) for path in attach]
        ticket = forwarding.forward(store, settings, ticket_id, actors.login(), to=to, cc=cc, note=note, attach=files)
        draft = store.drafts.current(ticket)
    for warning in draft.warnings if draft else []:
        say(f"Warning: {warning}", err=True)
    say(f"Drafted. `desk show {ticket_id}` shows it, and `desk approve {ticket_id}` sends it.")
