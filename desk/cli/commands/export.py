"""desk export."""

from pathlib import Path

import click

from desk.cli.common import current_home, say
from tickets.util.text import count


@click.command("export")
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Write every ticket to FILE: .jsonl, .mbox or .csv."""
    from desk.export import export

    with current_home().open() as store:
        tickets, messages = export(store, file)
    say(f"Wrote {count(tickets, 'ticket')} with {count(messages, 'message')} to {file}.")
