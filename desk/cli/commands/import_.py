"""desk import."""

import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desk.cli.common import current_home, json_option, say, say_json
from tickets.util.errors import DeskError
from tickets.util.text import count, one_line

if TYPE_CHECKING:
    from tickets.importers.dates import Order
    from tickets.importers.run import Report

_MOST_SHOWN = 20


def _columns(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    from tickets.importers.fields import NAMES

    columns = {field.strip().lower(): column.strip() for field, _, column in (pair.partition("=") for pair in pairs)}
    if not all(field in NAMES for field in columns) or not all("=" in pair for pair in pairs):
        raise click.BadParameter(f"write FIELD=COLUMN, where FIELD is one of {', '.join(NAMES)}.")
    return columns


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--history", is_flag=True, help="Store everything as resolved, to be searched and never answered.")
@click.option(
    "--map",
    "columns",
    multiple=True,
    callback=_columns,
    metavar="FIELD=COLUMN",
    help="The column that holds id, from, name, subject, body, date, time, status, reply or note. FIELD= reads none.",
)
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="Whether 01/02/2026 has the day or the month first.")
@click.option("--inbox", default="default", metavar="NAME", help="The inbox for whatever is not addressed to one.")
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and store nothing.")
@json_option
def command(
    paths: tuple[Path, ...],
    history: bool,
    columns: dict[str, str],
    dates: "Order | None",
    inbox: str,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Take in mail (.eml, mbox, Maildir) and tickets (CSV, JSON). Importing twice adds nothing."""
    from tqdm import tqdm

    from tickets.importers.run import import_paths, size_of, throwaway_copy

    home, is_watched = current_home(), sys.stderr.isatty()
    total = size_of(paths) if is_watched else None
    try:
        with (
            home.open() as real,
            throwaway_copy(real) if dry_run else nullcontext(real) as store,
            tqdm(total=total, unit="B", unit_scale=True, delay=0.5, leave=False, disable=not is_watched) as bar,
        ):
            report = import_paths(
                store,
                home.config.desk,
                paths,
                history=history,
                inbox=inbox,
                columns=columns,
                date_order=dates,
                progress=lambda done: bar.update(done - bar.n),
            )
    except KeyboardInterrupt:
        kept = "Nothing was stored." if dry_run else "What was imported is kept; run the same command to go on."
        raise DeskError(f"Interrupted. {kept}") from None
    if as_json:
        say_json({key: value for key, value in asdict(report).items() if key != "partial"})
    else:
        say(("Dry run, nothing stored: " if dry_run else "") + _summary(report))
    for rejection in report.rejected[:_MOST_SHOWN]:
        say(one_line(f"{rejection.where}: {rejection.why}"), err=True)
    if len(report.rejected) > _MOST_SHOWN:
        say(f"And {len(report.rejected) - _MOST_SHOWN:,} more, which --json lists.", err=True)
    if report.partial:
        say(one_line(f"{report.partial} says that another page of tickets follows; import that too."), err=True)
    sys.exit(int(bool(report.rejected)))


def _summary(report: "Report") -> str:
    new = f"{count(report.tickets, 'new ticket')}, {count(report.messages, 'new message')}"
    return f"{new}, {count(report.duplicates, 'duplicate')}, {len(report.rejected):,} rejected."
