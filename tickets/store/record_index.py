"""The rows of one file under records/, by customer, kept on disk so that a large file costs little memory."""

import json
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator

from sqlite_utils.utils import sqlite3

Cells = dict[str, str]

_ROWS_AT_A_TIME = 5000
_SCHEMA = """
    PRAGMA journal_mode = off;
    PRAGMA synchronous = off;
    PRAGMA locking_mode = exclusive;
    CREATE TABLE rows (line INTEGER PRIMARY KEY, customer TEXT, cells TEXT);
    CREATE INDEX by_customer ON rows (customer);
"""


class RecordIndex:
    """Any thread may read it. Its file is unlinked once it is open, so no copy of the data outlives the process."""

    def __init__(self, rows: Iterable[tuple[int, str, Cells]]) -> None:
        """Takes each row's line number, customer and cells. Every row has the same columns."""
        self.columns: list[str] = []
        self._lock = threading.Lock()
        # Not SQLite's own temporary database, which some builds keep in memory.
        with tempfile.NamedTemporaryFile(prefix="desk-records-") as file:
            self._connection = sqlite3.connect(file.name, check_same_thread=False)
            weakref.finalize(self, self._connection.close)
            self._connection.executescript(_SCHEMA)
        try:
            with self._connection:
                self._connection.executemany("INSERT INTO rows VALUES (?, ?, ?)", self._packed(rows))
        except sqlite3.OperationalError as error:
            raise OSError(None, f"it cannot be indexed in {tempfile.gettempdir()} ({error})") from error

    def _packed(self, rows: Iterable[tuple[int, str, Cells]]) -> Iterator[tuple[int, str, str]]:
        for line, customer, cells in rows:
            self.columns = self.columns or list(cells)
            yield line, customer, json.dumps(list(cells.values()))

    def _select(self, condition: str, *parameters: object) -> list[tuple[int, Cells]]:
        with self._lock:
            found = self._connection.execute(f"SELECT line, cells FROM rows WHERE {condition}", parameters).fetchall()
        return [(line, dict(zip(self.columns, json.loads(cells), strict=True))) for line, cells in found]

    def of_customer(self, customer: str) -> list[tuple[int, Cells]]:
        """Returns the customer's rows with their line numbers, the last first."""
        return self._select("customer = ? ORDER BY line DESC", customer)

    def column(self, name: str) -> Iterator[str]:
        """Yields every customer's cell in this column."""
        last_line = 0
        while rows := self._select("line > ? ORDER BY line LIMIT ?", last_line, _ROWS_AT_A_TIME):
            yield from (cells.get(name, "") for _, cells in rows)
            last_line = rows[-1][0]
