"""The SQL of erasure: finding a person's traces, deleting them, and clearing what SQLite leaves behind."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection

from tickets.models import Approval, Mail
from tickets.store import Store, questions, vectors, words
from tickets.store.faults import StoreFault, explained

_IN = "IN (SELECT value FROM json_each(?))"


def _listed(ids: Collection[int]) -> tuple[str]:
    return (json.dumps(list(ids)),)


def content_matching(
    store: Store,
    phrases: Collection[str],
    matches: Callable[[str], object],
    decoded: Callable[[bytes], bytes] | None = None,
) -> dict[int | None, set[int]]:
    """The ids of content that matches, by ticket. Each match holds one of the phrases, in any case.

    `decoded` returns the text that raw mail holds in an encoding, which is searched too.
    """
    # Bytes are quick to search but fold only ASCII, so a phrase's ASCII words pick what is worth decoding.
    needles = [re.findall(rb"[a-z0-9.]+", phrase.encode().lower()) for phrase in phrases]
    found = defaultdict(set)
    for content_id, ticket_id, is_json, stored in store.db.execute("SELECT id, ticket_id, is_json, data FROM content"):
        data = stored if is_json or decoded is None else b"%b\n%b" % (stored, decoded(stored))
        holds = data.lower().__contains__
        if any(all(map(holds, needle)) for needle in needles) and matches(data.decode(errors="replace")):
            found[ticket_id].add(content_id)
    return found


def content_of(store: Store, ticket_id: int) -> set[int]:
    return {row[0] for row in store.db.execute("SELECT id FROM content WHERE ticket_id = ?", (ticket_id,))}


def mails(store: Store, ticket_id: int) -> list[tuple[int, int, Mail]]:
    """The ticket's own messages that are not yet erased: each one's id, its content's id, and the mail."""
    rows = store.db.execute(
        "SELECT messages.id, content_id, data FROM messages JOIN content ON content.id = content_id"
        " WHERE messages.ticket_id = ? ORDER BY messages.id",
        (ticket_id,),
    )
    return [(message_id, content_id, Mail.model_validate_json(data)) for message_id, content_id, data in rows]


def first_message_id(store: Store, ticket_id: int) -> int:
    """Returns 0 for a ticket whose first mail is still a draft."""
    return int(store.db.execute("SELECT min(id) FROM messages WHERE ticket_id = ?", (ticket_id,)).fetchone()[0] or 0)


def is_busy(store: Store, ticket_id: int) -> bool:
    """Whether a reply or an action has begun and is not settled, which it could not be without its content."""
    unsettled = """
        SELECT 1 FROM approvals WHERE ticket_id = :id AND state = 'started'
        UNION ALL SELECT 1 FROM actions WHERE ticket_id = :id AND state NOT IN ('done', 'failed')
    """
    return store.db.execute(unsettled, {"id": ticket_id}).fetchone() is not None


def action_content(store: Store, ticket_id: int) -> set[int]:
    return {row[0] for row in store.db.execute("SELECT content_id FROM actions WHERE ticket_id = ?", (ticket_id,))}


def action_subjects(store: Store, content_ids: Collection[int]) -> list[str]:
    rows = store.db.execute(f"SELECT id, subject FROM actions WHERE content_id {_IN} ORDER BY id", _listed(content_ids))
    return [f"{action_id}:{subject.hex()}" for action_id, subject in rows]


def approvals(store: Store, ticket_ids: Collection[int]) -> list[Approval]:
    rows = store.db.execute(f"SELECT id FROM approvals WHERE ticket_id {_IN}", _listed(ticket_ids)).fetchall()
    return [store.approvals.get(approval_id) for (approval_id,) in rows]


def unsaved_edits(store: Store) -> list[tuple[int, str]]:
    return store.db.execute("SELECT ticket_id, text FROM edits").fetchall()


def delete_edits(store: Store, ticket_ids: Collection[int]) -> None:
    store.db.execute(f"DELETE FROM edits WHERE ticket_id {_IN}", _listed(ticket_ids))


def delete_what_search_learnt(store: Store, ticket_ids: Collection[int]) -> None:
    for table in ("lessons", "past_replies", "suggestions"):
        store.db.execute(f"DELETE FROM {table} WHERE ticket_id {_IN}", _listed(ticket_ids))


def delete_content(store: Store, ticket_id: int | None, ids: Collection[int]) -> None:
    """With the words that search knows its messages by, and the ticket's vectors."""
    if ticket_id:
        vectors.delete(store, ticket_id)
        questions.delete_vectors(store, ticket_id)
    for message_id, content_id, mail in mails(store, ticket_id) if ticket_id else []:
        if content_id in ids:
            store.db.execute(
                "INSERT INTO message_words (message_words, rowid, words) VALUES ('delete', ?, ?)",
                (message_id, words.of_mail(mail)),
            )
    store.db.execute(f"DELETE FROM content WHERE id {_IN}", _listed(ids))


def replace_message(store: Store, message_id: int, content_id: int, mail: Mail) -> None:
    store.db.execute("UPDATE messages SET content_id = ? WHERE id = ?", (content_id, message_id))
    store.db.execute("INSERT INTO message_words (rowid, words) VALUES (?, ?)", (message_id, words.of_mail(mail)))


def scrub(store: Store) -> None:
    """Clears deleted text from the search index's old segments, from the slack in pages, and from the WAL."""
    with store.transaction():
        store.db.execute("INSERT INTO message_words (message_words) VALUES ('optimize')")
    with explained(store.path), store.write_lock():
        # secure_delete is not enough: a row that moved while it lived can leave a copy in its old page.
        store.db.execute("VACUUM")
        busy, _, _ = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise StoreFault(
            f"A program is reading {store.path}, so old text remains in the file; stop it and erase again."
        )
