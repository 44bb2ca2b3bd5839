"""The SQLite file. All SQL lives in this package; tickets change only through `tickets.operations`."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from sqlite_utils import Database
from sqlite_utils.utils import sqlite3

from tickets.store import schema, words
from tickets.store.actions import Actions
from tickets.store.approvals import Approvals
from tickets.store.drafts import Drafts
from tickets.store.faults import explained, refuse_if_read_only
from tickets.store.incidents import Incidents
from tickets.store.journal import Journal
from tickets.store.messages import Messages
from tickets.store.notices import Meta, Notices
from tickets.store.tickets import Tickets
from tickets.util import files

SQLITE_VERSION: tuple[int, ...] = sqlite3.sqlite_version_info

_HANDOVER_SECONDS = 0.002
"""Without a pause, a process would win the lock again before one that waits for it has woken."""


class Store:
    """One connection, for one thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_snapshot = False
        refuse_if_read_only(path)
        with explained(path):
            self.locks = files.make_folder(path.parent / "locks")
            self._write_lock = files.open_or_create(self.locks / "write")
            if not path.exists():
                # Made here because SQLite would make it world-readable; the WAL copies this file's mode.
                os.close(files.open_or_create(path))
            self.db = Database(sqlite3.connect(path, timeout=30), execute_plugins=False)
            self._prepare()
        self.meta = Meta(self.db)
        self.notices = Notices(self.db)
        self.journal = Journal(self.db)
        self.tickets = Tickets(self.db, self.journal)
        self.messages = Messages(self.db, self.meta)
        self.drafts = Drafts(self.db)
        self.approvals = Approvals(self.db)
        self.actions = Actions(self.db, self.messages)
        self.incidents = Incidents(self.db, self.journal, self.tickets)

    def _prepare(self) -> None:
        for pragma in ("foreign_keys = on", "synchronous = full", "secure_delete = on"):
            self.db.execute(f"PRAGMA {pragma}")
        words.register(self.db)
        if not schema.is_current(self.db):
            with self.write_lock():
                self.db.enable_wal()
                schema.migrate(self.db)

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        """Writers queue on a file lock.

        SQLite's own busy handler lets them starve each other for seconds. The lock also keeps two connections from
        writing or checkpointing at once, which is what the WAL-reset bug of SQLite before 3.51.3 needs.
        """
        fcntl.flock(self._write_lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(self._write_lock, fcntl.LOCK_UN)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing; an inner one joins the outer. Never `await` inside: another task would join it too."""
        if self._is_snapshot:
            raise RuntimeError("A snapshot only reads: what is written inside one would be rolled back.")
        if self.db.conn.in_transaction:
            yield
            return
        with explained(self.path), self.write_lock():
            # Immediate, because a deferred read-then-write fails when another process writes in between.
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.db.conn.commit()
            except BaseException:
                self.db.conn.rollback()
                raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside see one moment of the database, and wait for nobody."""
        with explained(self.path):
            self.db.execute("BEGIN")
            self._is_snapshot = True
            try:
                yield
            finally:
                self._is_snapshot = False
                self.db.conn.rollback()

    @contextmanager
    def bulk_transaction(self) -> Iterator[None]:
        """A transaction that may write a great deal. It is checkpointed in a turn of its own at the lock."""
        usual = self.db.execute("PRAGMA wal_autocheckpoint").fetchone()[0]
        self.db.execute("PRAGMA wal_autocheckpoint = 0")
        try:
            with self.transaction():
                yield
        finally:
            self.db.execute(f"PRAGMA wal_autocheckpoint = {usual}")
        time.sleep(_HANDOVER_SECONDS)
        with explained(self.path), self.write_lock():
            self.db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        time.sleep(_HANDOVER_SECONDS)

    def copy_to(self, path: Path) -> None:
        """Writes the database, as it is at one moment, to another file."""
        with closing(sqlite3.connect(path)) as copy:
            self.db.conn.backup(copy)

    def data_version(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def close(self) -> None:
        self.db.close()
        os.close(self._write_lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
