"""Customer records from records/*.csv. Every file has an `email` column; the other columns are the desk's own."""

from collections import defaultdict
from collections.abc import Mapping
from email.utils import parseaddr
from pathlib import Path

from agents.tools import Query
from agents.tools.records.columns import Column
from tickets.importers.tables import read_table
from tickets.models import Evidence, EvidenceKind
from tickets.util.errors import DeskError
from tickets.util.watch import Watched

ID_COLUMNS = ("id", "charge_id", "charge", "payment_id", "transaction_id", "subscription_id")
STRIPE_COLUMNS = {
    "stripe/customers": {"id", "date", "name", "currency"},
    "stripe/charges": {"id", "date", "amount", "currency", "status", "refunded", "disputed", "description"},
    "stripe/invoices": {"id", "date", "number", "amount", "currency", "status", "url"},
    "stripe/subscriptions": {"id", "date", "plan", "amount", "currency", "quantity", "status", "period_end", "ending"},
}
"""The lists in Stripe that a procedure can use as it would a file."""

_MOST_ROWS = 20
_TRUTHS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)


def truth(cell: str) -> bool | None:
    """A spreadsheet writes TRUE where a person writes yes."""
    return _TRUTHS.get(cell.lower())


def identifier(record: Evidence) -> str:
    return next((record.fields[name] for name in ID_COLUMNS if record.fields.get(name)), "")


class Table:
    def __init__(self, rows: Mapping[str, list[Evidence]]) -> None:
        self._rows = rows
        self._read_columns: dict[str, Column] = {}
        self.columns = {name for theirs in rows.values() for row in theirs for name in row.fields}

    def of_customer(self, customer: str) -> list[Evidence]:
        """The last row first, since files grow at the end."""
        return self._rows.get(customer.lower(), [])[::-1] if customer else []

    def column(self, name: str) -> Column:
        if name not in self._read_columns:
            self._read_columns[name] = Column(row.fields.get(name, "") for rows in self._rows.values() for row in rows)
        return self._read_columns[name]


def read_records(path: Path) -> Table:
    rows: dict[str, list[Evidence]] = defaultdict(list)
    for line, row in read_table(path):
        if "email" not in row:
            raise DeskError(f"{path}, line {line}: there is no email column to say whose record this is.")
        cells = {name: value for name, value in row.items() if name != "email"}
        address = parseaddr(row["email"])[1] if "<" in row["email"] else row["email"]
        rows[address.lower().removeprefix("mailto:")].append(
            Evidence(
                id=f"record:{path.name}:{line}",
                kind=EvidenceKind.RECORD,
                source=path.name,
                title=f"{path.stem}, line {line}",
                text=", ".join(f"{name}: {value}" for name, value in cells.items() if value),
                fields=cells,
            )
        )
    return Table(rows)


class Records:
    name = "records"
    description = "This customer's own records, such as plan, charges and invoices."

    def __init__(self, folder: Path) -> None:
        self._watched = Watched(folder, "*.csv", read_records)

    def refresh(self) -> None:
        self._watched.refresh()

    @property
    def tables(self) -> dict[str, Table]:
        return {path.stem: table for path, table in self._watched.files.items()}

    def look_up(self, query: Query) -> list[Evidence]:
        return [row for table in self.tables.values() for row in table.of_customer(query.customer)[:_MOST_ROWS]]
