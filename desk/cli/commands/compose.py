"""desk compose."""

from pathlib import Path

import click

from desk.cli.common import attach_option, cc_option, current_home, read_body, say
from tickets import actors
from tickets.models import DEFAULT_INBOX


@click.command("compose")
@click.option("--to", required=True, multiple=True, metavar="A", help="Who gets it. The first is the customer.")
@click.option("--subject", required=True, metavar="S", help="Its subject.")
@click.option("--body-file", required=True, type=click.Path(path_type=Path), metavar="FILE", help="Its text.")
@cc_option
@attach_option
@click.option("--inbox", default=DEFAULT_INBOX, metavar="NAME", help="The inbox that it leaves from.")
def command(
    to: tuple[str, ...], subject: str, body_file: Path, cc: tuple[str, ...], attach: tuple[Path, ...], inbox: str
) -> None:
    """Write first: open a ticket with this draft, for approval."""
    from tickets.mail import attachments
    from tickets.operations import composing

    home = current_home()
    settings, text = home.config.desk, read_body(body_file)
    files = [attachments.read(settings, path) for path in attach]
    with home.open() as store:
        ticket = composing.compose(
            store, settings, actors.login(), to=to, cc=cc, subject=subject, text=text, attach=files, inbox=inbox
        )
    say(f"Ticket {ticket.id} has the draft. `desk approve {ticket.id}` sends it.")
