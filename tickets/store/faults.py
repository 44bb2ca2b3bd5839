"""Turns the ways a database file can fail into sentences."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils.utils import sqlite3

from tickets.errors import DeskError


class StoreFault(DeskError):
    """The database cannot be read or written. What was committed before is intact."""


_ADVICE = {
    "disk is full": "The disk that holds {path} is full; free some space and try again.",
    "readonly": "{path} is read-only; check its permissions and its disk.",
    "unable to open": "{path} cannot be opened; check its permissions.",
    "malformed": "{path} is damaged; restore it from a backup.",
    "not a database": "{path} is damaged, or is not a desk's database; restore it from a backup.",
    "disk I/O error": "The disk that holds {path} reported an error; check that it is neither full nor failing.",
    "is locked": "{path} is locked by another program; close that and try again.",
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        for sign, advice in _ADVICE.items():
            if sign in str(error):
                raise StoreFault(advice.format(path=path)) from error
        raise
