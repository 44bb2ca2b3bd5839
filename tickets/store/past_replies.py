"""The past_replies table: the team's replies as search compares them, and the queue of those not yet read."""

import json
from collections.abc import Collection
from typing import NamedTuple

from tickets.store import Store

MOST = 100_000
"""Only the newest replies are searched."""

_CURSOR = "past_replies_through"
# Each write looks at this many messages, so that a large import never holds the write lock for long.
_MESSAGES_AT_ONCE = 20_000
_ENQUEUE = """
    INSERT OR IGNORE INTO past_replies (message_id, ticket_id, date)
    SELECT id, ticket_id, date FROM messages WHERE id > ? AND id <= ? AND direction = 'out'
"""
_PRUNE = "DELETE FROM past_replies WHERE date < (SELECT date FROM past_replies ORDER BY date DESC LIMIT 1 OFFSET ?)"
_SAVE = """
    UPDATE past_replies SET question_vector = ?, reply_vector = ?, question_terms = ?, reply_terms = ?,
        position = (SELECT coalesce(max(position), 0) + 1 FROM past_replies)
    WHERE message_id = ? AND position ISNULL
"""


class Row(NamedTuple):
    question_vector: bytes
    reply_vector: bytes
    question_terms: bytes
    reply_terms: bytes
    message_id: int


def enqueue(store: Store) -> None:
    """Queues the replies that were sent or imported since the last call."""
    while (done := int(store.meta.get(_CURSOR) or 0)) < (last := store.messages.next_id() - 1):
        through = min(done + _MESSAGES_AT_ONCE, last)
        with store.transaction():
            if store.db.execute(_ENQUEUE, (done, through)).rowcount:
                store.db.execute(_PRUNE, (MOST - 1,))
            store.meta.set(_CURSOR, str(through))


def enqueue_those_without_vectors(store: Store) -> None:
    """Queues again the replies that were read while the search model was missing."""
    query = "SELECT message_id FROM past_replies WHERE length(question_vector) = 0"
    if ids := [message_id for (message_id,) in store.db.execute(query).fetchall()]:
        with store.transaction():
            store.db.execute(
                "UPDATE past_replies SET position = NULL WHERE message_id IN (SELECT value FROM json_each(?))",
                (json.dumps(ids),),
            )


def unread(store: Store, limit: int) -> list[int]:
    """Returns the message ids of the queued replies, newest first."""
    query = "SELECT message_id FROM past_replies WHERE position ISNULL ORDER BY date DESC LIMIT ?"
    return [message_id for (message_id,) in store.db.execute(query, (limit,)).fetchall()]


def count_unread(store: Store) -> int:
    return int(store.db.execute("SELECT count(*) FROM past_replies WHERE position ISNULL").fetchone()[0])


def save(store: Store, rows: Collection[Row], useless: Collection[int]) -> None:
    """Only updates, so that a reply that was erased while it was being read stays erased."""
    with store.transaction():
        store.db.conn.executemany(_SAVE, rows)
        store.db.conn.executemany("DELETE FROM past_replies WHERE message_id = ?", [(each,) for each in useless])


def questions_after(store: Store, position: int, limit: int) -> list[tuple[int, int, bytes, bytes]]:
    """Returns the position, message id, question vector and question terms of the replies indexed next."""
    query = """
        SELECT position, message_id, question_vector, question_terms FROM past_replies
        WHERE position > ? ORDER BY position LIMIT ?
    """
    return store.db.execute(query, (position, limit)).fetchall()


def replies(store: Store, message_ids: Collection[int], other_than_ticket: int) -> dict[int, tuple[bytes, bytes]]:
    """Returns the vector and terms of those of these replies that are still there."""
    query = """
        SELECT message_id, reply_vector, reply_terms FROM past_replies
        WHERE message_id IN (SELECT value FROM json_each(?)) AND ticket_id != ? AND position NOTNULL
    """
    rows = store.db.execute(query, (json.dumps(list(message_ids)), other_than_ticket)).fetchall()
    return {message_id: (vector, terms) for message_id, vector, terms in rows}


def ticket_of(store: Store, message_id: int) -> int:
    return int(store.db.execute("SELECT ticket_id FROM messages WHERE id = ?", (message_id,)).fetchone()[0])
