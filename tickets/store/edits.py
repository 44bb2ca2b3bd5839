"""The edits table: each operator's unsaved text for a ticket."""

from dataclasses import asdict, dataclass

from tickets import events
from tickets.store import Store
from tickets.util.errors import Refused


@dataclass(frozen=True)
class Edit:
    text: str
    seen_message: int
    """The customer's latest message when the writing began."""
    afresh: bool = False
    """It is the operator's own reply, which carries none of the draft's actions."""


def get(store: Store, ticket_id: int, operator: str) -> Edit | None:
    sql = "SELECT text, seen_message, afresh FROM edits WHERE ticket_id = ? AND operator = ?"
    row = store.db.execute(sql, (ticket_id, operator)).fetchone()
    return Edit(row[0], row[1], bool(row[2])) if row else None


def keep(store: Store, ticket_id: int, operator: str, edit: Edit) -> None:
    with store.transaction():
        latest = store.journal.latest(ticket_id)
        if latest and latest.kind == events.Erased.kind:
            raise Refused("This customer has been erased, so nothing that you write here is kept.")
        row = {"ticket_id": ticket_id, "operator": operator} | asdict(edit)
        store.db.table("edits").insert(row, replace=True)


def drop(store: Store, ticket_id: int, operator: str) -> None:
    with store.transaction():
        store.db.execute("DELETE FROM edits WHERE ticket_id = ? AND operator = ?", (ticket_id, operator))
