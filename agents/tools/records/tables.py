"""Customer records from records/*.csv. Every file has an `email` column; the other columns are the desk's own."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from email.utils import parseaddr
from functools import lru_cache, partial
from pathlib import Path

from agents.tools import Query
from agents.tools.faults import Unavailable, read_or_fault
from agents.tools.records.columns import Column
from tickets.importers.tables import read_table
from tickets.models import Evidence, EvidenceKind
from tickets.store.record_index import Cells, RecordIndex
from tickets.util.errors import DeskError
from tickets.util.watch import Watched

ID_COLUMNS = ("id", "charge_id", "charge", "payment_id", "transaction_id", "subscription_id")
STRIPE_COLUMNS = {
    "stripe/customers": {"id", "date", "name", "currency"},
    "stripe/charges": {"id", "date", "amount", "currency", "status", "refunded", "disputed", "description"},
    "stripe/invoices": {"id", "date", "number", "amount", "currency", "status", "url"},
    "stripe/subscriptions": {"id", "date", "plan", "amount", "currency", "quantity", "items", "status"}
    | {"period_end", "ending", "ends", "schedule"},
}
"""The lists in Stripe that a procedure can use as it would a file."""

_MOST_ROWS = 20
_TRUTHS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)


def truth(cell: str) -> bool | None:
    """A spreadsheet writes TRUE where a person writes yes."""
    return _TRUTHS.get(cell.lower())


def identifier(record: Evidence) -> str:
    return next((record.fields[name] for name in ID_COLUMNS if record.fields.get(name)), "")


class Table(ABC):
    def __init__(self) -> None:
        self._columns_read: dict[str, Column] = {}

    @abstractmethod
    def of_customer(self, customer: str) -> list[Evidence]:
        """Returns the customer's rows, the last first, since files grow at the end."""

    @abstractmethod
    def _cells(self, name: str) -> Iterable[str]: ...

    def column(self, name: str) -> Column:
        return self._columns_read.setdefault(name, Column(partial(self._cells, name)))


class LiveTable(Table):
    """One customer's rows from a connector, the newest first."""

    def __init__(self, rows: Sequence[Evidence]) -> None:
        super().__init__()
        self._rows = list(rows)

    def of_customer(self, customer: str) -> list[Evidence]:
        return self._rows

    def _cells(self, name: str) -> Iterable[str]:
        return (row.fields.get(name, "") for row in self._rows)


class FileTable(Table):
    """A file under records/, as it was when it was read."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._index = RecordIndex(_rows(path))
        self.columns = set(self._index.columns)

    def of_customer(self, customer: str) -> list[Evidence]:
        rows = self._index.of_customer(customer.lower()) if customer else []
        return [self._evidence(line, cells) for line, cells in rows]

    def _cells(self, name: str) -> Iterable[str]:
        return self._index.column(name)

    def _evidence(self, line: int, cells: Cells) -> Evidence:
        return Evidence(
            id=f"record:{self._path.name}:{line}",
            kind=EvidenceKind.RECORD,
            source=self._path.name,
            title=f"{self._path.stem}, line {line}",
            text=", ".join(f"{name}: {value}" for name, value in cells.items() if value),
            fields=cells,
        )


def _rows(path: Path) -> Iterator[tuple[int, str, Cells]]:
    for line, cells in read_table(path):
        if "email" not in cells:
            raise DeskError(f"{path}, line {line}: there is no email column to say whose record this is.")
        written = cells.pop("email")
        address = parseaddr(written)[1] if "<" in written else written
        yield line, address.lower().removeprefix("mailto:"), cells


class Records:
    name = "records"
    description = "This customer's own records, such as plan, charges and invoices."

    def __init__(self, folder: Path) -> None:
        self._watched = Watched(folder, "*.csv", partial(read_or_fault, FileTable))
        self._refreshing = threading.Lock()

    def refresh(self) -> None:
        """Reads the files that have changed. One that cannot be read is left out, and listed in `faults`."""
        with self._refreshing:
            self._watched.refresh()

    @property
    def tables(self) -> dict[str, FileTable]:
        """By the file's name without .csv."""
        return {path.stem: table for path, table in self._watched.files.items() if isinstance(table, FileTable)}

    @property
    def faults(self) -> list[Unavailable]:
        return [fault for fault in self._watched.files.values() if isinstance(fault, Unavailable)]

    def fault_of(self, stem: str) -> Unavailable | None:
        return next((fault for fault in self.faults if Path(fault.source).stem == stem), None)

    def current_table(self, file_name: str) -> FileTable:
        """Returns the file as it is now, or raises DeskError."""
        self.refresh()
        stem = Path(file_name).stem
        if table := self.tables.get(stem):
            return table
        raise DeskError(str(self.fault_of(stem) or f"There is no records/{file_name} any more."))

    def look_up(self, query: Query) -> list[Evidence]:
        rows = [row for table in self.tables.values() for row in table.of_customer(query.customer)[:_MOST_ROWS]]
        return rows + [fault.as_evidence() for fault in self.faults]


@lru_cache(4)
def records_in(folder: Path) -> Records:
    """Returns the one reader of this folder that a process needs, so that no file is read twice."""
    return Records(folder)
