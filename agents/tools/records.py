"""Customer records from records/*.csv. Every file has an `email` column; the other columns are the desk's own."""

from collections import defaultdict
from pathlib import Path

from agents.tools import Query
from agents.watch import Watched
from tickets.errors import DeskError
from tickets.importers.tables import read_table
from tickets.models import Evidence

_MOST_ROWS = 20


class Table:
    def __init__(self, path: Path) -> None:
        self.columns: set[str] = set()
        self.rows: dict[str, list[Evidence]] = defaultdict(list)
        for line, row in read_table(path):
            if "email" not in row:
                raise DeskError(f"{path}, line {line}: there is no email column to say whose record this is.")
            self.columns.update(row)
            cells = {name: value for name, value in row.items() if name != "email"}
            self.rows[row["email"].lower()].append(
                Evidence(
                    id=f"record:{path.name}:{line}",
                    kind="record",
                    source=path.name,
                    title=f"{path.stem}, line {line}",
                    text=", ".join(f"{name}: {value}" for name, value in cells.items() if value),
                    fields=cells,
                )
            )


class Records:
    name = "records"
    description = "This customer's own records, such as plan, charges and invoices."

    def __init__(self, folder: Path) -> None:
        self._watched = Watched(folder, "*.csv", Table)

    def refresh(self) -> None:
        self._watched.refresh()

    @property
    def tables(self) -> dict[str, Table]:
        return {path.stem: table for path, table in self._watched.files.items()}

    def of_customer(self, customer: str, table: str) -> list[Evidence]:
        """The last row first, since files grow at the end."""
        return self.tables[table].rows.get(customer, [])[::-1] if customer else []

    def look_up(self, query: Query) -> list[Evidence]:
        return [row for table in self.tables for row in self.of_customer(query.customer, table)[:_MOST_ROWS]]
