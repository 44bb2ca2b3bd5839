"""The messages table, the words that find a message, and the fingerprints that recognise one."""

import hmac
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property

from sqlite_utils import Database

from tickets.models import Mail, Message
from tickets.store.journal import ERASED, Entry
from tickets.store.notices import Meta
from tickets.util import clock

_CONVERSATION = """
    WITH RECURSIVE family (id) AS (
        SELECT ? UNION SELECT tickets.id FROM tickets JOIN family ON tickets.merged_into = family.id
    )
    SELECT messages.id, messages.ticket_id, direction, imported, date, data
    FROM family JOIN messages ON messages.ticket_id = family.id LEFT JOIN content ON content.id = content_id
    ORDER BY iif(imported, date, max(date) OVER (ORDER BY messages.id)) DESC, messages.id DESC LIMIT ?
"""
_INDEX = "INSERT INTO message_words (rowid, words) VALUES (?, ?)"


def words(mail: Mail) -> str:
    """What search finds a message by. A contentless index needs the same words again to forget them."""
    return "\n".join((mail.subject, mail.sender_name, mail.answer_to, mail.text))


class Messages:
    def __init__(self, db: Database, meta: Meta) -> None:
        self._db = db
        self._meta = meta
        self._unindexed: list[tuple[int, str]] | None = None

    def next_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) + 1 FROM messages").fetchone()[0])

    def insert(self, added: Entry, mail: Mail) -> None:
        message_id, date = added.fields["message_id"], (mail.date or added.at).timestamp()
        row = (message_id, added.ticket_id, added.seq, added.content_id("mail"), mail.direction)
        self._db.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, added.fields["imported"], date))
        if self._unindexed is None:
            self._db.execute(_INDEX, (message_id, words(mail)))
        else:
            self._unindexed.append((message_id, words(mail)))

    @contextmanager
    def indexed_together(self) -> Iterator[None]:
        """Inside a transaction: indexes the block's messages at its end.

        FTS5 writes out a segment whenever another statement opens a savepoint, as each one with a trigger does. Message
        by message, that is several times the work.
        """
        self._unindexed = []
        try:
            yield
            self._db.conn.executemany(_INDEX, self._unindexed)
        finally:
            self._unindexed = None

    def conversation(self, ticket_id: int, last: int = -1) -> list[Message]:
        """Oldest first, with the messages of the tickets merged into this one.

        Fetched mail stands in order of arrival, whatever date it claims. Imported mail stands where its date puts it.
        """
        rows = self._db.execute(_CONVERSATION, (ticket_id, last)).fetchall()
        return [
            Message.model_validate(
                (json.loads(data) if data else {"text": f"[{ERASED}]"})
                | {"id": message_id, "ticket_id": owner, "direction": direction, "imported": imported}
                | {"date": clock.from_epoch(date)}
            )
            for message_id, owner, direction, imported, date, data in reversed(rows)
        ]

    def seq(self, message_id: int) -> int:
        """The event that wrote the message, which also holds its raw form and its files."""
        return int(self._db.execute("SELECT seq FROM messages WHERE id = ?", (message_id,)).fetchone()[0])

    def replies_since(self, customer: str, since: datetime) -> int:
        """How many replies this desk has sent to the customer, on any ticket."""
        row = self._db.execute(
            "SELECT count(*) FROM tickets JOIN messages ON ticket_id = tickets.id"
            " WHERE customer = ? AND direction = 'out' AND NOT imported AND date >= ?",
            (customer, since.timestamp()),
        ).fetchone()
        return int(row[0])

    @cached_property
    def _key(self) -> bytes:
        return bytes.fromhex(self._meta.get("fingerprint_key") or "")

    def fingerprint(self, *parts: str) -> bytes:
        return hmac.digest(self._key, json.dumps(parts).encode(), "sha256")[:16]

    def recognise(self, fingerprint: bytes) -> int | None:
        """The ticket that has this fingerprint."""
        row = self._db.execute("SELECT ticket_id FROM fingerprints WHERE fingerprint = ?", (fingerprint,)).fetchone()
        return row[0] if row else None

    def remember(self, ticket_id: int, fingerprints: Iterable[bytes]) -> None:
        for fingerprint in fingerprints:
            self._db.execute("INSERT OR IGNORE INTO fingerprints VALUES (?, ?)", (fingerprint, ticket_id))

    def repoint(self, fingerprint: bytes, ticket_id: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO fingerprints VALUES (?, ?)", (fingerprint, ticket_id))
