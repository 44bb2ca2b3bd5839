"""Saves one of the team's replies as an article of the help centre."""

import itertools
import re
from pathlib import Path

from agents.language import entities
from agents.suggestions import past_reply
from agents.suggestions.past_reply import Reusable
from tickets import actors
from tickets.mail.conversation import open_request
from tickets.mail.reading import subjects
from tickets.models import Ticket
from tickets.store import Store, lessons
from tickets.util import files
from tickets.util.errors import Refused
from tickets.util.text import one_line

FOLDER = "saved"
_LONGEST_NAME = 60


def proposed_text(store: Store, ticket: Ticket) -> Reusable:
    """Returns the ticket's reply without its greeting, its signature and the customer's details.

    That is the draft if a person wrote it or nothing was sent yet, and otherwise the last reply that was sent.
    """
    draft, sent = store.drafts.current(ticket), past_reply.last_of(store, ticket)
    if draft and not draft.side and (sent is None or actors.is_person(draft.author)):
        letter = draft.text
    elif sent:
        letter = sent.message.text
    else:
        raise Refused(f"Ticket {ticket.id} has no reply to save; write one first.")
    reusable = past_reply.reusable(letter, ticket, store.messages.conversation(ticket.id))
    return _without_account_data(store, ticket, reusable)


def proposed_title(store: Store, ticket: Ticket) -> str:
    subject = subjects.without_prefixes(ticket.subject)
    return past_reply.reusable(subject, ticket, store.messages.conversation(ticket.id)).text


def _without_account_data(store: Store, ticket: Ticket, reusable: Reusable) -> Reusable:
    """A date or an amount that came from the customer's records is theirs too."""
    drafts = (store.drafts.get(ticket.id, version) for version in range(1, store.drafts.next_version(ticket.id)))
    records = [each.text for draft in drafts if draft for each in draft.evidence if each.kind.is_account_data]
    general = {found.written for found in entities.unsupported(reusable.text, records)}
    text, placeholders = reusable.text, list(reusable.placeholders)
    for found in entities.find(reusable.text):
        if found.written not in general:
            text = text.replace(found.written, f"[{found.kind}]")
            placeholders.append(f"[{found.kind}]")
    return Reusable(text, list(dict.fromkeys(placeholders)))


def save(store: Store, home: Path, title: str, text: str, answered: list[Ticket]) -> str:
    """Writes a new article, teaches the search that it answers these tickets, and returns its path under knowledge/."""
    from agents.tools.help_centre.search import question_in

    title = one_line(title)
    if not title or not text.strip():
        raise Refused("An article needs a title and some text.")
    folder = files.make_folder(files.make_folder(home / "knowledge") / FOLDER)
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:_LONGEST_NAME].strip("-") or "answer"
    with store.transaction():
        names = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in itertools.count(1))
        name = next(name for name in names if not (folder / name).exists())
        for ticket in answered:
            if question := question_in(open_request(store.messages.conversation(ticket.id))):
                lessons.add(store, ticket.id, None, question, f"{FOLDER}/{name}", is_right=True)
        files.write_whole(folder / name, _article_file(title, text).encode())
    return f"{FOLDER}/{name}"


def _article_file(title: str, text: str) -> str:
    """A saved reply has no page on the web, so it is never linked."""
    import yaml

    settings = yaml.safe_dump({"title": title, "link": False}, allow_unicode=True, sort_keys=False)
    return f"---\n{settings}---\n\n{text.strip()}\n"
