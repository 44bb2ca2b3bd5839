"""desk audit."""

import re
from pathlib import Path

import click

from desk.cli.common import current_home, say, ticket_argument
from tickets.util.errors import DeskError
from tickets.util.text import count


@click.group("audit")
def command() -> None:
    """Check the journal, print its head, or write a case file."""


def _hash(_context: click.Context, _option: click.Parameter, text: str | None) -> bytes | None:
    if text is not None and not re.fullmatch("[0-9a-fA-F]{64}", text.strip()):
        raise click.BadParameter("a head is 64 hexadecimal digits, as `desk audit head` prints it.")
    return None if text is None else bytes.fromhex(text)


@command.command("verify")
@click.option("--head", metavar="HASH", callback=_hash, help="A head saved earlier, which the journal must still hold.")
def verify_journal(head: bytes | None) -> None:
    """Find anything that was altered, and name the place."""
    from tickets.audit.verify import verify

    with current_home().open() as store:
        report = verify(store, head)
    if report.damage:
        for place in report.damage[:-1]:
            say(place, err=True)
        raise DeskError(report.damage[-1])
    say(f"The journal is sound, and the tables agree with it: {count(report.events, 'event')}, head {report.head}.")
    say("It holds the saved head." if head else "Only --head, with a head saved elsewhere, rules out a full rewrite.")


@command.command("head")
def print_head() -> None:
    """Print the latest event's hash, to be saved somewhere else."""
    with current_home().open() as store:
        say(store.journal.head()[1].hex())


@command.command("export")
@ticket_argument
@click.option(
    "--into",
    metavar="DIR",
    default=".",
    type=click.Path(path_type=Path),
    help="The folder to write in, instead of the current one. It is made if need be.",
)
def export_case(ticket_id: int, into: Path) -> None:
    """Write a ticket's case file: case-ID.html and case-ID.json."""
    from tickets.audit import case_file

    with current_home().open() as store:
        for path in case_file.write(store, ticket_id, into):
            say(str(path))
