"""What the commands share."""

import json
import sys
from pathlib import Path

import click

from desk import ownership
from desk.home import Home
from tickets.models import Ticket
from tickets.util.errors import DeskError
from tickets.util.text import decode, one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
cc_option = click.option("--cc", multiple=True, metavar="A", help='Who gets a copy. "" is nobody.')
attach_option = click.option(
    "--attach", multiple=True, type=click.Path(path_type=Path), metavar="FILE", help="Send this file with it."
)
ticket_argument = click.argument("ticket_id", metavar="ID", type=int)


def current_home() -> Home:
    home = Home.at(click.get_current_context().find_root().params["home"])
    if ownership.tighten(home.settings_file):
        say(
            f"Others could write {home.settings_file}; from now on only the desk's owner can."
            " Check that the commands, hosts and secrets that it names are yours.",
            err=True,
        )
    return home


def read_body(path: Path) -> str:
    """Returns the text of a mail's file. Its line ends are made plain, as paragraphs are found by them."""
    return "\n".join(decode(path.read_bytes()).splitlines())


def say(text: str = "", *, err: bool = False) -> None:
    """Prints text that may be a customer's."""
    click.echo(printable(text), err=err)


def say_tickets(tickets: list[Ticket], when_empty: str) -> None:
    """Prints a line for each ticket."""
    for ticket in tickets:
        why = ticket.reason if ticket.status == "escalated" else "+".join(ticket.workers)
        customer, subject = one_line(ticket.customer, 28), one_line(ticket.subject, 60) or "(no subject)"
        say(f"{ticket.id:>5}  {ticket.status:<9}  {why:<25}  {customer:<28}  {subject}")
    if not tickets:
        say(when_empty, err=True)


def say_json(value: object) -> None:
    # ASCII only, so that no escape sequence in a mail reaches a terminal.
    click.echo(json.dumps(value))


def open_screen(home: Home) -> None:
    home.open().close()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise DeskError("The screen needs a terminal; without one, use `desk run` and `desk list`.")
    from desk.tui.app import run

    run(home)
