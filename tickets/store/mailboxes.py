"""How far each IMAP folder has been read, and which mail was there before the desk."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from tickets.store import Store


@dataclass(frozen=True)
class Cursor:
    name: bytes
    numbering: str
    last_uid: int = 0
    past_through: int = 0
    renumbered_through: int = 0


def cursor(store: Store, name: bytes) -> Cursor | None:
    row = store.db.execute("SELECT * FROM mailboxes WHERE name = ?", (name,)).fetchone()
    return Cursor(*row) if row else None


def save(store: Store, cursor: Cursor) -> None:
    store.db.execute("INSERT OR REPLACE INTO mailboxes VALUES (?, ?, ?, ?, ?)", astuple(cursor))


def remember_past(store: Store, fingerprints: Iterable[bytes]) -> None:
    for fingerprint in fingerprints:
        store.db.execute("INSERT OR IGNORE INTO mailbox_past VALUES (?)", (fingerprint,))


def is_past(store: Store, fingerprint: bytes) -> bool:
    return store.db.execute("SELECT 1 FROM mailbox_past WHERE fingerprint = ?", (fingerprint,)).fetchone() is not None
