"""How far each IMAP folder has been read, and which mail was there before the desk."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from tickets.store import Store


@dataclass(frozen=True)
class Cursor:
    name: bytes
    numbering: str
    last_uid: int = 0
    past_through: int = 0
    renumbered_through: int = 0
    connected_at: float = 0
    """When the folder was first read, in seconds since the epoch."""


def cursor(store: Store, name: bytes) -> Cursor | None:
    found = [Cursor(**row) for row in store.db.table("mailboxes").rows_where("name = ?", [name])]
    return found[0] if found else None


def save(store: Store, cursor: Cursor) -> None:
    store.db.table("mailboxes").insert(asdict(cursor), replace=True)


def remember_past(store: Store, fingerprints: Iterable[bytes]) -> None:
    store.db.table("mailbox_past").insert_all([{"fingerprint": one} for one in fingerprints], ignore=True)


def is_past(store: Store, fingerprint: bytes) -> bool:
    return store.db.execute("SELECT 1 FROM mailbox_past WHERE fingerprint = ?", (fingerprint,)).fetchone() is not None
