"""Saves one of the team's replies as an article of the help centre."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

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
    conversation = store.messages.conversation(ticket.id)
    return past_reply.reusable(letter, ticket, conversation, past_reply.account_records(store, ticket))


def proposed_title(store: Store, ticket: Ticket) -> str:
    subject = subjects.without_prefixes(ticket.subject)
    return past_reply.reusable(subject, ticket, store.messages.conversation(ticket.id)).text


def save(store: Store, home: Path, title: str, text: str, answered: list[Ticket], within: Sequence[str] = ()) -> str:
    """Writes a new article, teaches the search that it answers these tickets, and returns its path under knowledge/.

    `within` has the folders that their inbox is limited to. Outside them, its mail would never get the article.
    """
    from agents.tools.help_centre.articles import read_article
    from agents.tools.help_centre.search import question_in

    title = one_line(title)
    if not title or not text.strip():
        raise Refused("An article needs a title and some text.")
    if "\0" in text:
        raise Refused("That is not text; give plain text or Markdown.")
    knowledge, folder = home / "knowledge", PurePosixPath(*within[:1], FOLDER)
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:_LONGEST_NAME].strip("-") or "answer"
    contents = _article_file(title, text)
    if why := read_article(f"{folder}/{stem}.md", contents, knowledge).left_out:
        raise Refused(f"No mail would get this article, as {why}.")
    for step in (*reversed(folder.parents), folder):
        files.make_folder(knowledge / step)
    with store.transaction():
        names = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in itertools.count(1))
        source = next(str(folder / name) for name in names if not (knowledge / folder / name).exists())
        for ticket in answered:
            if question := question_in(open_request(store.messages.conversation(ticket.id))):
                lessons.add(store, ticket.id, None, question, source, is_right=True)
        files.write_whole(knowledge / source, contents.encode())
    return source


def _article_file(title: str, text: str) -> str:
    """A saved reply has no page on the web, so it is never linked. The text's own front matter counts too."""
    import yaml

    from agents.tools.help_centre import front_matter
    from agents.tools.help_centre.markdown import tidy

    own, body = front_matter.split(tidy(text))
    settings = yaml.safe_dump(
        {"title": "", "link": False} | own | {"title": title}, allow_unicode=True, sort_keys=False
    )
    return f"---\n{settings}---\n\n{body.strip()}\n"
