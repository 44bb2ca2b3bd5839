"""desk knowledge."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from desk.cli.common import current_home, say
from tickets.util.errors import DeskError
from tickets.util.text import count, one_line

if TYPE_CHECKING:
    from agents.tools.help_centre.copying.copies import Copied


@click.group("knowledge")
def command() -> None:
    """Work with the help centre in knowledge/."""


@command.command("add")
@click.argument("url")
@click.option("--token-env", default="", metavar="NAME", help="For Intercom's API: the variable that holds its token.")
def add(url: str, token_env: str) -> None:
    """Copy the public help centre at URL into knowledge/."""
    from agents.tools.help_centre.copying import copies

    copied = copies.add(_knowledge_folder(), url, token_env)
    _say_what_changed(copied)
    if copied.failures:
        raise DeskError(
            f"{count(len(copied.failures), 'page')} could not be copied; `desk knowledge sync` tries again."
        )


@command.command("sync")
def sync() -> None:
    """Bring every copied help centre up to date."""
    from agents.tools.help_centre.copying import copies

    folders = copies.copies(_knowledge_folder())
    if not folders:
        say("No help centre has been copied. `desk knowledge add URL` copies one.")
    behind = []
    for folder in folders:
        try:
            copied = copies.sync(folder)
        except DeskError as error:
            say(one_line(str(error)), err=True)
            behind.append(f"knowledge/{folder.name}")
            continue
        _say_what_changed(copied)
        if copied.failures:
            behind.append(f"knowledge/{folder.name}")
    if behind:
        raise DeskError(f"Not up to date: {', '.join(behind)}. What could not be fetched stays as it was.")


def _knowledge_folder() -> Path:
    home = current_home()
    home.open().close()  # Raises if there is no desk.
    return home.path / "knowledge"


def _say_what_changed(copied: "Copied") -> None:
    changes, origin = copied.changes, copied.origin
    numbers = {
        "added": changes.added,
        "updated": changes.updated,
        "removed": changes.removed,
        "unchanged": changes.unchanged,
        "skipped as no article or closed by robots.txt": copied.skipped,
    }
    summary = ", ".join(f"{number:,} {what}" for what, number in numbers.items() if number)
    say(f"knowledge/{copied.folder.name}, from {origin.url} ({origin.kind}): {summary or 'nothing changed'}.")
    if changes.edited:
        say(f"Left as you changed them: {', '.join(changes.edited)}.")
    for why in copied.failures.values():
        say(one_line(why), err=True)
