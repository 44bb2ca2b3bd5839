"""What the commands share."""

import json
import sys

import click

from desk.home import Home
from tickets.util.errors import DeskError
from tickets.util.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
ticket_argument = click.argument("ticket_id", metavar="ID", type=int)


def current_home() -> Home:
    return Home.at(click.get_current_context().find_root().params["home"])


def say(text: str = "", *, err: bool = False) -> None:
    """Prints text that may be a customer's."""
    click.echo(printable(text), err=err)


def say_json(value: object) -> None:
    # ASCII only, so that no escape sequence in a mail reaches a terminal.
    click.echo(json.dumps(value))


def open_screen(home: Home) -> None:
    home.open().close()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise DeskError("The screen needs a terminal; without one, use `desk run` and `desk list`.")
    from desk.tui.app import run

    run(home)
