"""The hash-chained journal and its erasable content. docs/reference/audit.md gives the format."""

import hashlib
import json
import os
import re
import zlib
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlite_utils import Database

from tickets.events import Content, Event
from tickets.lifecycle import Status
from tickets.util import clock
from tickets.util.errors import DeskError

SCHEMA_VERSION = 1
GENESIS = bytes(32)
SALT_BYTES = 16


class _Absent(StrEnum):
    ERASED = "erased"


ERASED = _Absent.ERASED
"""Stands for erased content. Test for it with `is`: a customer can write the word too."""

_ENVELOPE = ("v", "seq", "at", "actor", "kind", "ticket", "status")
_TOKEN = re.compile(r"[A-Za-z0-9_.:/+-]{1,100}")
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def link(previous: bytes, body: bytes) -> bytes:
    return hashlib.sha256(previous + body).digest()


def commitment(salt: bytes, is_json: bool, shared: bool, data: bytes) -> str:
    """Covers the flags too, since they decide how the data is read and whether erasure reaches it."""
    return hashlib.sha256(b"%b%d%d%b" % (salt, is_json, shared, data)).hexdigest()


@dataclass(frozen=True)
class Entry:
    """An event as stored. In `fields`, content is a reference: {"content": id, "sha256": salted hash}."""

    seq: int
    at: datetime
    actor: str
    kind: str
    ticket_id: int | None
    status: Status | None
    """The ticket's new status, if this event set one."""
    fields: dict[str, Any]

    def content_id(self, name: str) -> int:
        return int(self.fields[name]["content"])


def parse(body: str) -> Entry:
    fields = json.loads(body)
    version, seq, at, actor, kind, ticket_id, status = (fields.pop(key, None) for key in _ENVELOPE)
    if version > SCHEMA_VERSION:
        raise DeskError(f"Event {seq} was written by a newer version of desk; upgrade to read it.")
    return Entry(seq, datetime.fromisoformat(at), actor, kind, ticket_id, status and Status(status), fields)


class Journal:
    def __init__(self, db: Database) -> None:
        self._db = db

    def append(self, ticket_id: int | None, actor: str, event: Event, status: Status | None = None) -> Entry:
        if not self._db.conn.in_transaction:
            raise RuntimeError("An event is appended in the transaction of the change that it records.")
        last, previous = self.head()
        at = clock.now()
        if not vars(event).keys().isdisjoint(_ENVELOPE):
            raise TypeError(f"A field of {event.kind} has one of the envelope's names.")
        fields = {name: self._chained(ticket_id, value) for name, value in vars(event).items()}
        envelope = (SCHEMA_VERSION, last + 1, clock.iso(at, "milliseconds"), actor, event.kind, ticket_id, status)
        body = _encode({key: value for key, value in zip(_ENVELOPE, envelope, strict=True) if value} | fields)
        self._db.execute(
            "INSERT INTO events (seq, ticket_id, kind, body, hash) VALUES (?, ?, ?, ?, ?)",
            (last + 1, ticket_id, event.kind, body, link(previous, body.encode())),
        )
        return Entry(last + 1, at, actor, event.kind, ticket_id, status, fields)

    def _chained(self, ticket_id: int | None, value: object) -> object:
        match value:
            case Content(shared=False) if ticket_id is None:
                raise TypeError("Personal content belongs to a ticket, or erasure could not find it.")
            case Content():
                return self._keep(None if value.shared else ticket_id, value)
            case list():
                return [self._chained(ticket_id, item) for item in value]
            case datetime():
                return clock.iso(value, "milliseconds")
            case None | int() | float():
                return value
            case str() if _TOKEN.fullmatch(value):
                return value
        raise TypeError("A chained field holds ids, numbers and enum values only; text belongs in Content.")

    def _keep(self, ticket_id: int | None, content: Content) -> dict[str, object]:
        """Stores the content, unless this same ticket already has it."""
        key = (ticket_id, zlib.crc32(content.data), content.is_json, content.data)
        kept = self._db.execute(
            "SELECT id, salt FROM content WHERE ticket_id IS ? AND checksum = ? AND is_json = ? AND data = ?", key
        ).fetchone()
        if kept:
            content_id, salt = kept
        else:
            salt = os.urandom(SALT_BYTES)
            content_id = self._db.execute(
                "INSERT INTO content (ticket_id, checksum, is_json, data, salt) VALUES (?, ?, ?, ?, ?)", (*key, salt)
            ).lastrowid
        return {"content": content_id, "sha256": commitment(salt, content.is_json, content.shared, content.data)}

    def head(self) -> tuple[int, bytes]:
        row = self._db.execute("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1").fetchone()
        return (row[0], row[1]) if row else (0, GENESIS)

    def entries(self, ticket_id: int, kind: str | None = None) -> list[Entry]:
        rows = self._db.execute(
            "SELECT body FROM events WHERE ticket_id = ? AND kind = coalesce(?, kind) ORDER BY seq", (ticket_id, kind)
        )
        return [parse(body) for (body,) in rows.fetchall()]

    def latest(self, ticket_id: int, kind: str | None = None) -> Entry | None:
        row = self._db.execute(
            "SELECT body FROM events WHERE ticket_id = ? AND kind = coalesce(?, kind) ORDER BY seq DESC LIMIT 1",
            (ticket_id, kind),
        ).fetchone()
        return parse(row[0]) if row else None

    def erasure(self, ticket_id: int) -> Entry | None:
        """The event that emptied the whole ticket, if its customer was erased."""
        row = self._db.execute(
            "SELECT body FROM events WHERE ticket_id = ? AND kind = 'erased' AND json_extract(body, '$.whole')",
            (ticket_id,),
        ).fetchone()
        return parse(row[0]) if row else None

    def entry(self, seq: int) -> Entry:
        return parse(self._db.execute("SELECT body FROM events WHERE seq = ?", (seq,)).fetchone()[0])

    def content(self, content_id: int | None) -> Content | None:
        """None once it is erased."""
        row = self._db.execute("SELECT data, is_json, ticket_id FROM content WHERE id = ?", (content_id,)).fetchone()
        return Content(row[0], bool(row[1]), row[2] is None) if row else None

    def resolve(self, value: Any) -> Any:
        """A stored field with its references replaced: by JSON's value, by other content's bytes, or by ERASED."""
        if isinstance(value, list):
            return [self.resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        content = self.content(value["content"])
        if content is None:
            return ERASED
        return json.loads(content.data) if content.is_json else content.data
