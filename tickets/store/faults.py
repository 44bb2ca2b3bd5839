"""Turns the ways a database file can fail into sentences."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils.utils import sqlite3

from tickets.util.errors import DeskError


class StoreFault(DeskError):
    """The database cannot be read or written. What was committed before is intact."""


DATABASE_FAULTS = (StoreFault, sqlite3.Error)
"""What code that skips one bad item must let through, since every item would meet it."""

_DAMAGED = "{path} is damaged; restore it from a backup."
_ADVICE = {
    "disk is full": "The disk that holds {path} is full; free some space and try again.",
    "readonly": "{path} is read-only; check its permissions and its disk.",
    "unable to open": "{path} cannot be opened; check its permissions.",
    "image is malformed": _DAMAGED,
    "malformed database schema": _DAMAGED,
    "fts5: corrupt": _DAMAGED,
    "vtable constructor failed": _DAMAGED,
    "unsupported file format": _DAMAGED,
    "Could not decode to UTF-8": _DAMAGED,
    "no such table": _DAMAGED,
    "not a database": "{path} is damaged, or is not a desk's database; restore it from a backup.",
    "disk I/O error": "The disk that holds {path} reported an error; check that it is neither full nor failing.",
    "is locked": "{path} is locked by another program; close that and try again.",
}


def refuse_if_read_only(path: Path) -> None:
    """Call it before opening: SQLite would make its side files read-only too, and they outlast the cure."""
    for needed in (path.parent, path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        # Asked twice, as another process may make or remove a side file at any moment.
        if not os.access(needed, os.W_OK) and needed.exists() and not os.access(needed, os.W_OK):
            raise StoreFault(_ADVICE["readonly"].format(path=needed))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        for sign, advice in _ADVICE.items():
            if sign in str(error):
                raise StoreFault(advice.format(path=path)) from error
        raise
