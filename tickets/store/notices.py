"""State of the desk as a whole. Neither table may hold a customer's text: erasure does not look here."""

from dataclasses import dataclass

from sqlite_utils import Database


class Meta:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> str | None:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def set(self, key: str, value: str) -> None:
        # Not `upsert`, which reads the table's schema on every call. Several cursors move with each ticket.
        self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def delete(self, key: str) -> None:
        self._db.execute("DELETE FROM meta WHERE key = ?", (key,))


@dataclass(frozen=True)
class Notice:
    key: str
    text: str
    is_fault: bool


class Notices:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Notice]:
        rows = self._db.execute("SELECT key, text, is_fault FROM notices ORDER BY is_fault DESC, key").fetchall()
        return [Notice(key, text, bool(is_fault)) for key, text, is_fault in rows]

    def post(self, key: str, text: str, *, is_fault: bool = False) -> None:
        self._db.table("notices").upsert({"key": key, "text": text, "is_fault": is_fault})

    def clear(self, key: str) -> None:
        self._db.execute("DELETE FROM notices WHERE key = ?", (key,))
