"""desk backup."""

from pathlib import Path

import click

from desk.cli.common import current_home, say
from tickets.util.text import count


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Copy the database to FILE. Safe while the desk runs."""
    from tickets.audit.backup import back_up

    home = current_home()
    with home.open() as store:
        seq, head = back_up(store, file)
    say(f"Copied the database to {file}: {count(seq, 'event')}, head {head.hex()}.")
    say(f"The settings, help centre and other files in {home.path} are not in it; copy those as they are.")
