"""desk erase."""

import click

from desk.cli.common import current_home, say
from tickets import actors
from tickets.util.errors import Refused
from tickets.util.text import count

_OUT_OF_REACH = """\
It cannot reach, so see to these yourself:
  - backups, exports and case files made before now, and the files that you imported
  - your own files in records/, and any examples that you wrote from their mail
  - the mail server, and any model provider, payment or other service that was sent their data
  - other customers' words about them that do not give this address, and any other address of theirs"""
_TO_READ = "Read these tickets of others, where their name or words, as in a forwarded mail, may remain: {}."


@click.command("erase")
@click.argument("email")
@click.option("--yes", is_flag=True, help="Erase. Without it, only say what would go.")
def command(email: str, yes: bool) -> None:
    """Erase one person's text, name, address and attachments, for good."""
    from tickets.audit import erase

    home = current_home()
    if home.config.desk.is_ours(email.strip()):
        raise Refused(f"{email} is the desk's own address, which is in every ticket.")
    with home.open() as store:
        if yes:
            traces = erase.erase(store, home.outbox, email, actors.login())
        else:
            with store.snapshot():
                traces = erase.find(store, email)
    extent = count(len(traces.own), "ticket")
    if traces.others:
        extent += f", and their part in {count(len(traces.others), 'ticket')} of others"
    if to_read := sorted([*traces.others, *traces.named_in]):
        say(_TO_READ.format(", ".join(map(str, to_read))))
    if not traces.own and not traces.others and not traces.shared:
        say(f"The database holds nothing of {email}.")
    elif yes:
        say(f"Erased {email}: {extent}. Amounts, times and approvers stay.")
    else:
        raise Refused(f"This would erase {email} for good: {extent}; add --yes to do it.")
    if yes:
        say(_OUT_OF_REACH)
