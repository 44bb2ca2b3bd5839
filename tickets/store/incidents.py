"""The incidents table, and which tickets are in each incident."""

import json
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlite_utils import Database

from tickets.models import Ticket
from tickets.store.journal import Entry, Journal, parse
from tickets.store.tickets import Tickets
from tickets.util import clock
from tickets.util.errors import DeskError

_LARGEST_ID = 2**63 - 1
_MEMBERS = "SELECT ticket_id FROM incident_tickets WHERE incident_id = ? AND NOT is_removed"
_APPROVALS = """
    WITH RECURSIVE family (id) AS (
        SELECT ? UNION SELECT tickets.id FROM tickets JOIN family ON tickets.merged_into = family.id
    )
    SELECT approvals.id, ticket_id, version FROM family CROSS JOIN approvals ON ticket_id = family.id
    WHERE +state NOT IN ('void', 'failed') ORDER BY approvals.id DESC
"""


class IncidentState(StrEnum):
    SUSPECTED = "suspected"
    OPEN = "open"
    RESOLVED = "resolved"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Incident:
    id: int
    state: IncidentState
    title: str
    """Empty unless a person gave it one."""
    reply: str
    """What a person wrote for all of its customers, without greeting or signature. Empty until then."""
    reply_id: int | None


@dataclass(frozen=True)
class Membership:
    incident_id: int
    message_id: int
    """The customer's last message when the ticket joined."""
    is_removed: bool


class Incidents:
    def __init__(self, db: Database, journal: Journal, tickets: Tickets) -> None:
        self._db = db
        self._journal = journal
        self._tickets = tickets

    def _where(self, condition: str, *parameters: object) -> list[Incident]:
        rows = self._db.execute(f"SELECT id, state, title_id, reply_id FROM incidents WHERE {condition}", parameters)
        return [
            Incident(incident_id, IncidentState(state), self.text(title_id), self.text(reply_id), reply_id)
            for incident_id, state, title_id, reply_id in rows.fetchall()
        ]

    def text(self, content_id: int | None) -> str:
        """Returns a title or a reply. It is empty if it was erased, for naming an erased person."""
        content = self._journal.content(content_id)
        return str(json.loads(content.data)) if content else ""

    def get(self, incident_id: int) -> Incident:
        found = self._where("id = ?", incident_id) if 0 < incident_id <= _LARGEST_ID else []
        if not found:
            raise DeskError(f"There is no incident {incident_id}.")
        return found[0]

    def in_states(self, *states: IncidentState) -> list[Incident]:
        """Returns them oldest first."""
        return self._where("state IN (SELECT value FROM json_each(?)) ORDER BY id", json.dumps(states))

    def insert(self, state: IncidentState) -> int:
        return self._db.execute("INSERT INTO incidents (state) VALUES (?)", (state,)).lastrowid or 0

    def update(self, incident_id: int, **columns: object) -> None:
        sql = f"UPDATE incidents SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
        self._db.execute(sql, [*columns.values(), incident_id])

    def latest_event(self, incident_id: int, *kinds: str) -> Entry | None:
        """Returns the incident's own latest event of these kinds."""
        row = self._db.execute(
            "SELECT body FROM events WHERE ticket_id ISNULL AND kind IN (SELECT value FROM json_each(?))"
            " AND json_extract(body, '$.incident_id') = ? ORDER BY seq DESC LIMIT 1",
            (json.dumps(kinds), incident_id),
        ).fetchone()
        return parse(row[0]) if row else None

    def suspected_since(self, seq: int) -> dict[int, int]:
        """Returns the incidents that the desk suspected after this event and still does, by their own event."""
        rows = self._db.execute(
            "SELECT seq, id FROM events CROSS JOIN incidents ON id = json_extract(body, '$.incident_id')"
            " WHERE seq > ? AND +kind = 'incident_changed' AND state = 'suspected'",
            (seq,),
        )
        return dict(rows.fetchall())

    def tickets(self, incident_id: int, limit: int = -1) -> list[Ticket]:
        """Returns its tickets, oldest first."""
        return self._tickets.where(f"id IN ({_MEMBERS}) ORDER BY created_at, id LIMIT ?", (incident_id, limit))

    def ticket_ids(self, incident_id: int) -> list[int]:
        return [row[0] for row in self._db.execute(f"{_MEMBERS} ORDER BY ticket_id", (incident_id,)).fetchall()]

    def span(self, incident_id: int) -> tuple[datetime, datetime] | None:
        """Returns the dates of its first and last ticket, if it has any."""
        first, last = self._db.execute(
            f"SELECT min(created_at), max(created_at) FROM tickets WHERE id IN ({_MEMBERS})", (incident_id,)
        ).fetchone()
        return None if first is None else (clock.from_epoch(first), clock.from_epoch(last))

    def membership(self, ticket_id: int) -> Membership | None:
        row = self._db.execute(
            "SELECT incident_id, message_id, is_removed FROM incident_tickets WHERE ticket_id = ?", (ticket_id,)
        ).fetchone()
        return Membership(row[0], row[1], bool(row[2])) if row else None

    def of_ticket(self, ticket_id: int) -> Incident | None:
        """Returns the incident that the ticket is in, unless that was dismissed."""
        found = self._where(
            "id = (SELECT incident_id FROM incident_tickets WHERE ticket_id = ? AND NOT is_removed)"
            " AND state != 'dismissed'",
            ticket_id,
        )
        return found[0] if found else None

    def join(self, incident_id: int, ticket: Ticket) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO incident_tickets (ticket_id, incident_id, message_id, is_removed)"
            " VALUES (?, ?, ?, 0)",
            (ticket.id, incident_id, ticket.last_message_id),
        )

    def remove(self, ticket_id: int) -> None:
        self._db.execute("UPDATE incident_tickets SET is_removed = 1 WHERE ticket_id = ?", (ticket_id,))

    def approvals_with_drafts(self, ticket_id: int) -> list[tuple[int, int, int]]:
        """Returns the id, ticket and draft version of each reply that has gone or is going, newest first.

        Those of the tickets that were merged into this one count too.
        """
        return list(self._db.execute(_APPROVALS, (ticket_id,)).fetchall())
