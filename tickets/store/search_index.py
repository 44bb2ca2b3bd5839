"""index.db: what has been worked out about each help-centre article, so that it is worked out once.

It is a cache, apart from the record: indexing never holds up an operator, and a file that is damaged, or was made
another way, is simply made again.
"""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database
from sqlite_utils.utils import sqlite3

from tickets.store.faults import explained
from tickets.util import files

log = logging.getLogger(__name__)

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS articles (
        source TEXT PRIMARY KEY,
        version INTEGER NOT NULL,
        stamp TEXT NOT NULL,
        digest BLOB NOT NULL,
        article TEXT NOT NULL,
        terms BLOB NOT NULL,
        vectors BLOB NOT NULL
    ) STRICT
"""


class Row(NamedTuple):
    source: str
    version: int
    """Of the code that made the row."""
    stamp: str
    digest: bytes
    article: str
    terms: bytes
    vectors: bytes


_SAVE = f"INSERT OR REPLACE INTO articles ({', '.join(Row._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)"


class SearchIndex:
    """Each call has a connection of its own, so any thread may make it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def load(self, version: int) -> list[Row]:
        if not self._path.exists():
            return []
        with explained(self._path):
            try:
                return self._rows(version)
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                log.warning("%s is damaged (%s), so the help centre is indexed again.", self._path, error)
                self._path.unlink()
                return []

    def save(self, rows: Iterable[Row], gone: Iterable[str] = ()) -> None:
        with explained(self._path), self._open() as db, db.conn:
            db.conn.executemany(_SAVE, rows)
            db.conn.executemany("DELETE FROM articles WHERE source = ?", [(source,) for source in gone])

    def _rows(self, version: int) -> list[Row]:
        with self._open() as db:
            return [Row(*row) for row in db.execute("SELECT * FROM articles WHERE version = ?", (version,)).fetchall()]

    @contextmanager
    def _open(self) -> Iterator[Database]:
        if not self._path.exists():
            os.close(files.open_or_create(self._path))
        with closing(Database(sqlite3.connect(self._path, timeout=30), execute_plugins=False)) as db:
            db.execute(_SCHEMA)
            yield db
