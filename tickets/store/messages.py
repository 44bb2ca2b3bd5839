"""The messages table, the words that find a message, and the fingerprints that recognise one."""

import hmac
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlite_utils import Database

from tickets.models import Mail, Message
from tickets.store import words
from tickets.store.journal import ERASED, Entry
from tickets.store.notices import Meta
from tickets.util import clock

_COLUMNS = "messages.id, messages.ticket_id, direction, imported, date, data"
_CONVERSATION = f"""
    WITH RECURSIVE family (id) AS (
        SELECT ? UNION SELECT tickets.id FROM tickets JOIN family ON tickets.merged_into = family.id
    )
    SELECT {_COLUMNS}
    FROM family JOIN messages ON messages.ticket_id = family.id LEFT JOIN content ON content.id = content_id
    WHERE messages.id > ? AND (? OR direction != 'side') AND split_into ISNULL
    ORDER BY iif(imported, date, max(date) OVER (ORDER BY messages.id)) DESC, messages.id DESC LIMIT ?
"""
_OF_FORMAT_5 = f"""
    SELECT {_COLUMNS} FROM messages JOIN content ON content.id = content_id
    WHERE messages.ticket_id IN (
        SELECT id FROM tickets WHERE customer = :customer AND topic = :topic UNION SELECT value FROM json_each(:tickets)
    ) AND messages.id <= :last AND date = coalesce(:date, date)
    LIMIT 100
"""
# Spelt out, since the table API looks the table up on each call and an import makes thousands a second.
_INSERT = """
    INSERT INTO messages (id, ticket_id, seq, content_id, direction, imported, date) VALUES (?, ?, ?, ?, ?, ?, ?)
"""
_FINGERPRINT = "INTO fingerprints (fingerprint, ticket_id) VALUES (?, ?)"
_INDEX = "INSERT INTO message_words (rowid, words) VALUES (?, ?)"


def _message(row: Sequence[Any]) -> Message:
    message_id, ticket_id, direction, imported, date, data = row
    mail = json.loads(data) if data else {"text": f"[{ERASED}]"}
    stored = {"id": message_id, "ticket_id": ticket_id, "direction": direction, "imported": imported}
    return Message.model_validate(mail | stored | {"date": clock.from_epoch(date)})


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
        self._db.execute(_INSERT, (*row, added.fields["imported"], date))
        if self._unindexed is None:
            self._db.execute(_INDEX, (message_id, words.of_mail(mail)))
        else:
            self._unindexed.append((message_id, words.of_mail(mail)))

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

    def conversation(self, ticket_id: int, last: int = -1, after: int = 0, *, with_side: bool = False) -> list[Message]:
        """Oldest first, with the messages of the tickets merged into this one. `after` is a message's id.

        Fetched mail stands in order of arrival, whatever date it claims. Imported mail stands where its date puts it.
        Side conversations are for operators' eyes alone, so they are left out unless asked for.
        """
        rows = self._db.execute(_CONVERSATION, (ticket_id, after, with_side, last)).fetchall()
        return [_message(row) for row in reversed(rows)]

    def mark_split(self, message_id: int, into: int) -> None:
        self._db.execute("UPDATE messages SET split_into = ? WHERE id = ?", (into, message_id))

    def with_fingerprint(self, ticket_id: int, fingerprint: bytes) -> Message | None:
        """Returns the ticket's message that the journal knows by this fingerprint."""
        row = self._db.execute(
            f"SELECT {_COLUMNS} FROM messages JOIN events USING (seq) LEFT JOIN content ON content.id = content_id"
            " WHERE messages.ticket_id = ? AND json_extract(body, '$.fingerprint') = ?",
            (ticket_id, fingerprint.hex()),
        ).fetchone()
        return _message(row) if row else None

    @cached_property
    def last_of_format_5(self) -> int:
        return int(self._meta.get("last_message_of_format_5") or 0)

    def of_format_5(self, customer: str, topic: str, ticket_ids: list[int], date: datetime | None) -> list[Message]:
        """Returns format 5's messages of that date, on those tickets or on the customer's about that topic."""
        wanted = {"customer": customer, "topic": topic, "tickets": json.dumps(ticket_ids)}
        wanted_by = {"last": self.last_of_format_5, "date": date and date.timestamp()}
        return [_message(row) for row in self._db.execute(_OF_FORMAT_5, wanted | wanted_by).fetchall()]

    def first_from_customer(self, ticket_id: int) -> Mail | None:
        """Returns the first message that a person sent on the ticket itself, of those that were not erased."""
        rows = self._db.execute(
            "SELECT data FROM messages JOIN content ON content.id = content_id"
            " WHERE messages.ticket_id = ? AND direction = 'in'"
            " AND json_extract(CAST(data AS TEXT), '$.automated') ISNULL"
            " ORDER BY messages.id LIMIT 1",
            (ticket_id,),
        ).fetchall()
        return Mail.model_validate_json(rows[0][0]) if rows else None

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
            self._db.execute(f"INSERT OR IGNORE {_FINGERPRINT}", (fingerprint, ticket_id))

    def repoint(self, fingerprint: bytes, ticket_id: int) -> None:
        self._db.execute(f"INSERT OR REPLACE {_FINGERPRINT}", (fingerprint, ticket_id))
