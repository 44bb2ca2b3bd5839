"""desk incident."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desk.cli.common import current_home, json_option, say, say_json
from desk.home import Home
from tickets import actors
from tickets.models import Approval
from tickets.operations import incident_mail, incidents
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import DeskError, Refused
from tickets.util.text import count, decode, one_line

if TYPE_CHECKING:
    from agents.groups.mailing import Mailing

incident_argument = click.argument("incident_id", metavar="N", type=int)
tickets_argument = click.argument("ticket_ids", metavar="ID...", type=int, nargs=-1, required=True)
yes_option = click.option("--yes", is_flag=True, help="Approve and send. Without it, only see who would get it.")
delay_option = click.option(
    "--delay",
    type=click.IntRange(0, 86_400),
    default=0,
    metavar="SECONDS",
    help="Leave the mails to `desk run`, and allow this long to undo.",
)


def _body_file_option(*, required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = "The text, without greeting or signature."
    return click.option("--body-file", type=click.Path(path_type=Path), required=required, metavar="FILE", help=text)


@click.group("incident")
def command() -> None:
    """See outages that the desk has noticed, and answer each once."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the incidents that are suspected, open or resolved."""
    from desk.views import incident as view

    with current_home().open() as store, store.snapshot():
        listed = view.summaries(store, view.LISTED)
    if as_json:
        say_json([view.as_json(each) for each in listed])
        return
    lines = [
        f"{each.id:>4}  {each.state:<9}  {count(len(each.tickets), 'ticket'):>12}  {each.title}" for each in listed
    ]
    say("\n".join(lines) or "There is no incident.")


@command.command()
@incident_argument
@json_option
def show(incident_id: int, as_json: bool) -> None:
    """Show an incident's tickets, and who has been told."""
    from desk.views import incident as view

    with current_home().open() as store:
        shown = view.details(store, incident_id, actors.login())
    if as_json:
        say_json(view.details_as_json(shown))
        return
    say(f"Incident {incident_id}, {shown.summary.state}: {shown.summary.title}\n{shown.headline}\n")
    for report in shown.reports:
        ticket = report.ticket
        say(f"#{ticket.id:<5} {clock.iso(ticket.created_at)}  {one_line(ticket.subject, 50):<50}  {report.standing}")
    if shown.reply:
        say(f"\nThe reply:\n{shown.reply}")


@command.command("open")
@tickets_argument
@click.option("--title", default="", metavar="TEXT", help="By default, a subject from its tickets.")
def open_(ticket_ids: tuple[int, ...], title: str) -> None:
    """Open an incident with these tickets."""
    with current_home().open() as store:
        incident = incidents.open_new(store, ticket_ids, actors.login(), title)
    say(f"Incident {incident.id} is open, with {count(len(set(ticket_ids)), 'ticket')}.")


@command.command()
@incident_argument
@click.option("--title", metavar="TEXT", help="Rename it too.")
def confirm(incident_id: int, title: str | None) -> None:
    """Open a suspected incident, or a resolved one again."""
    with current_home().open() as store, store.transaction():
        incidents.confirm(store, incident_id, actors.login())
        if title is not None:
            incidents.rename(store, incident_id, actors.login(), title)
    say(f"Incident {incident_id} is open.")


@command.command()
@incident_argument
@tickets_argument
def add(incident_id: int, ticket_ids: tuple[int, ...]) -> None:
    """Add tickets to an incident."""
    with current_home().open() as store:
        incidents.add(store, incident_id, ticket_ids, actors.login())
    say(f"Added {count(len(set(ticket_ids)), 'ticket')} to incident {incident_id}.")


@command.command()
@incident_argument
@tickets_argument
def remove(incident_id: int, ticket_ids: tuple[int, ...]) -> None:
    """Take tickets out of an incident."""
    with current_home().open() as store:
        incidents.remove(store, incident_id, ticket_ids, actors.login())
    say(f"Removed {count(len(set(ticket_ids)), 'ticket')} from incident {incident_id}.")


@command.command()
@incident_argument
def dismiss(incident_id: int) -> None:
    """Dismiss an incident for good."""
    with current_home().open() as store:
        incidents.dismiss(store, incident_id, actors.login())
    say(f"Incident {incident_id} is dismissed.")


@command.command()
@incident_argument
@_body_file_option(required=True)
@yes_option
@delay_option
def reply(incident_id: int, body_file: Path, yes: bool, delay: int) -> None:
    """Send one reply to each customer who has not had it."""
    _mail(incident_id, _read(body_file), yes=yes, delay=delay, resolves=False)


@command.command()
@incident_argument
@_body_file_option(required=False)
@click.option("--all", "also_untold", is_flag=True, help="Also mail those who never had the reply.")
@click.option("--no-mail", is_flag=True, help="Tell nobody.")
@yes_option
@delay_option
def resolve(incident_id: int, body_file: Path | None, also_untold: bool, no_mail: bool, yes: bool, delay: int) -> None:
    """Resolve an incident, with one update to everyone who was told."""
    if no_mail == bool(body_file):
        raise click.UsageError("Give the update with --body-file, or say --no-mail.")
    if body_file:
        _mail(incident_id, _read(body_file), yes=yes, delay=delay, resolves=True, also_untold=also_untold)
        return
    with current_home().open() as store:
        incident_mail.send(store, incident_id, actors.login(), "", [], resolves=True)
    say(f"Incident {incident_id} is resolved. Nothing was mailed.")


@command.command()
@incident_argument
def undo(incident_id: int) -> None:
    """Stop the mails that have not left."""
    with current_home().open() as store:
        stopped, gone = incident_mail.undo(store, incident_id, actors.login())
    say(f"Stopped {count(stopped, 'mail')}" + (f"; {gone:,} had left." if gone else "."))


def _read(body_file: Path) -> str:
    text = "\n".join(decode(body_file.read_bytes()).splitlines()).strip()
    if not text:
        raise Refused(f"{body_file} is empty.")
    return text


def _mail(incident_id: int, text: str, *, yes: bool, delay: int, resolves: bool, also_untold: bool = False) -> None:
    from agents.groups.mailing import prepare

    home, actor = current_home(), actors.login()
    with home.open() as store:
        mailing = prepare(store, home.config, incident_id, actor, text, resolves=resolves, also_untold=also_untold)
        _show_mailing(mailing)
        if not yes:
            say("\nNothing was sent. Add --yes to approve.")
            return
        approvals = incident_mail.send(
            store, incident_id, actor, text, mailing.letters, resolves=resolves, delay=timedelta(seconds=delay)
        )
        state = store.incidents.get(incident_id).state
        say(f"\nApproved {count(len(approvals), 'mail')}. Incident {incident_id} is {state}.")
        if delay:
            say(f"`desk run` sends them in {count(delay, 'second')}; `desk incident undo {incident_id}` stops them.")
        else:
            _deliver(home, store, approvals)


def _show_mailing(mailing: "Mailing") -> None:
    say(f"To {count(len(mailing.letters), 'customer')}, each on their own ticket:")
    for letter in mailing.letters:
        staying = f"  stays open: {' '.join(letter.still_open)}" if letter.still_open else ""
        say(f"  #{letter.ticket.id:<5} {letter.ticket.customer}{staying}")
    if mailing.left_out:
        say("Left for a person:")
    for ticket, why in mailing.left_out:
        say(f"  #{ticket.id:<5} {why}")
    if mailing.letters:
        say(f"\nThe first copy:\n{mailing.letters[0].text}")
    for warning in mailing.warnings:
        say(f"Warning: {warning}", err=True)


def _deliver(home: Home, store: Store, approvals: list[Approval]) -> None:
    """One mail's failure holds up no other. Whatever an interruption leaves, `desk run` sends."""
    import asyncio

    from desk.service.dispatch import dispatch

    failed = 0
    for approval in approvals:
        try:
            say(f"#{approval.ticket_id}: {' '.join(asyncio.run(dispatch(home, store, approval)))}")
        except DeskError as error:
            failed += 1
            say(f"#{approval.ticket_id}: {error}", err=True)
    if failed:
        raise DeskError(
            f"{count(failed, 'mail')} of {len(approvals):,} did not leave; those tickets are with a person."
        )
