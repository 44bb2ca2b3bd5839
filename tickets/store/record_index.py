"""The rows of one file under records/, by customer, kept on disk so that a large file costs little memory."""

import json
import threading
import weakref
from collections.abc import Iterable, Iterator

from sqlite_utils.utils import sqlite3

Cells = dict[str, str]

_ROWS_AT_A_TIME = 5000


class RecordIndex:
    """Any thread may read it. SQLite unlinks its file as it opens it, so no copy of the data outlives the process."""

    def __init__(self, rows: Iterable[tuple[int, str, Cells]]) -> None:
        """Takes each row's line number, customer and cells. Every row has the same columns."""
        self.columns: list[str] = []
        self._lock = threading.Lock()
        self._connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        with self._connection:
            self._connection.execute("CREATE TABLE rows (line INTEGER PRIMARY KEY, customer TEXT, cells TEXT)")
            self._connection.executemany("INSERT INTO rows VALUES (?, ?, ?)", self._packed(rows))
            self._connection.execute("CREATE INDEX by_customer ON rows (customer)")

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
