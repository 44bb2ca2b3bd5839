"""desk import."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from desk.cli.common import current_home, json_option, say, say_json
from tickets.text import count


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--history", is_flag=True, help="Store everything as resolved, to be searched and never answered.")
@json_option
def command(paths: tuple[Path, ...], history: bool, as_json: bool) -> None:
    """Take in mail and ticket files. Importing twice adds nothing."""
    from tickets.importers.run import import_paths

    home = current_home()
    with home.open() as store:
        report = import_paths(store, home.config.desk, paths, history=history)
    if as_json:
        say_json(asdict(report))
    else:
        new = f"{count(report.tickets, 'new ticket')}, {count(report.messages, 'new message')}"
        say(f"{new}, {count(report.duplicates, 'duplicate')}, {len(report.rejected):,} rejected.")
    for rejection in report.rejected:
        say(f"{rejection.where}: {rejection.why}", err=True)
    sys.exit(bool(report.rejected))
