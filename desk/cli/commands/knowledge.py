"""desk knowledge."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from desk.cli.common import current_home, json_option, say, say_json, ticket_argument
from tickets.util.errors import DeskError
from tickets.util.text import count, decode, one_line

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


@command.command("search")
@click.argument("words", nargs=-1, required=True)
@json_option
def search(words: tuple[str, ...], as_json: bool) -> None:
    """Show the sections and past replies that best fit WORDS."""
    from agents.suggestions.look_up import LookUp
    from desk.views import ticket_json

    home = current_home()
    with home.open() as store:
        found = LookUp(home.path, home.config, may_index=True).search(store, " ".join(words))
    if as_json:
        say_json([ticket_json.suggestion(each) | {"internal": each.is_internal} for each in found])
        return
    for each in found:
        say(f"── {one_line(each.title)} · {each.source}{' · internal' if each.is_internal else ''}\n{each.text}\n")
    if not found:
        say("Nothing fits.")


@command.command("save")
@ticket_argument
@click.option("--title", required=True, metavar="T", help="Best as the question, in a customer's words.")
@click.option("--body-file", type=click.File("rb"), metavar="F", help="The article's text, in place of the reply.")
def save(ticket_id: int, title: str, body_file: BinaryIO | None) -> None:
    """Save a ticket's reply as an article, without the customer's details."""
    from agents.suggestions import saving

    home = current_home()
    with home.open() as store:
        ticket = store.tickets.survivor(ticket_id)
        text = decode(body_file.read()) if body_file else saving.proposed_text(store, ticket).text
        source = saving.save(store, home.path, title, text, [ticket], home.config.desk.inbox(ticket.inbox).knowledge)
    say(f"{text.strip()}\n\nSaved as knowledge/{source}. Other customers will get this text, so read it.")


@command.command("learnt")
@json_option
def learnt(as_json: bool) -> None:
    """List what approvals have taught the search, by article."""
    from agents.suggestions import learning
    from tickets.store import lessons

    with current_home().open() as store:
        learning.note_approvals(store)
        taught = sorted(lessons.standing(store), key=lambda lesson: lesson.source)
    if as_json:
        say_json(
            [{"source": x.source, "ticket": x.ticket_id, "right": x.is_right, "question": x.question} for x in taught]
        )
        return
    for source, of_source in groupby(taught, key=lambda lesson: lesson.source):
        say(source)
        for lesson in of_source:
            say(f"  {'for    ' if lesson.is_right else 'not for'} #{lesson.ticket_id} {one_line(lesson.question, 90)}")
    if not taught:
        say("Nothing is learnt yet. Approving a draft that quotes an article teaches the search.")


@command.command("forget")
@click.argument("source", required=False)
def forget(source: str | None) -> None:
    """Forget what was learnt about the article SOURCE, or about all of them."""
    from agents.suggestions import learning
    from tickets.store import lessons

    with current_home().open() as store:
        learning.note_approvals(store)
        with store.transaction():
            say(f"Forgot {count(lessons.forget(store, source), 'lesson')}.")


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
