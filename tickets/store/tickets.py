"""The tickets table."""

import json
from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlite_utils import Database

from tickets.lifecycle import Status
from tickets.models import Escalation, Guidance, Priority, Reason, Ticket
from tickets.store.journal import Journal
from tickets.util import clock
from tickets.util.errors import DeskError

_NAMES = [field.name for field in fields(Ticket)]
_SELECT = f"SELECT {', '.join(_NAMES)} FROM tickets"
_DECODERS: dict[str, Any] = {
    "status": Status,
    "reason": Reason,
    "priority": Priority,
    "workers": json.loads,
    "tags": json.loads,
} | {name: clock.from_epoch for name in _NAMES if name.endswith("_at")}
_LARGEST_ID = 2**63 - 1


def _decode(row: Sequence[Any]) -> Ticket:
    values = dict(zip(_NAMES, row, strict=True))
    for name, decode in _DECODERS.items():
        if values[name] is not None:
            values[name] = decode(values[name])
    return Ticket(**values)


def _encode(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return json.dumps(value) if isinstance(value, list) else value


class Tickets:
    def __init__(self, db: Database, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def where(self, condition: str, parameters: Sequence[object] = ()) -> list[Ticket]:
        """For this package's other modules; `condition` is SQL."""
        return [_decode(row) for row in self._db.execute(f"{_SELECT} WHERE {condition}", parameters).fetchall()]

    def get(self, ticket_id: int) -> Ticket:
        found = self.where("id = ?", (ticket_id,)) if 0 < ticket_id <= _LARGEST_ID else []
        if not found:
            raise DeskError(f"There is no ticket {ticket_id}.")
        return found[0]

    def survivor(self, ticket_id: int) -> Ticket:
        """The ticket itself, or the one that it was merged into."""
        ticket = self.get(ticket_id)
        return self.survivor(ticket.merged_into) if ticket.merged_into else ticket

    def insert(self, **columns: object) -> int:
        sql = f"INSERT INTO tickets ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self._db.execute(sql, [_encode(value) for value in columns.values()]).lastrowid or 0

    def update(self, ticket_id: int, **columns: object) -> None:
        sql = f"UPDATE tickets SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
        self._db.execute(sql, [*map(_encode, columns.values()), ticket_id])

    def with_status(self, status: Status, limit: int = -1) -> list[Ticket]:
        """Oldest first."""
        return self.where("status = ? ORDER BY id LIMIT ?", (status, limit))

    def set_aside_between(self, after: int, through: int) -> list[Ticket]:
        """The escalated and parked tickets that have an event in that stretch of the journal."""
        changed = "id IN (SELECT ticket_id FROM events WHERE seq > ? AND seq <= ?)"
        return self.where(f"{changed} AND +status IN ('escalated', 'parked')", (after, through))

    def timers_due(self, now: datetime) -> list[Ticket]:
        return self.where("timer_at <= ?", (now.timestamp(),))

    def of_customer(self, customer: str, limit: int = -1) -> list[Ticket]:
        """Newest first."""
        return self.where("customer = ? AND customer != '' ORDER BY id DESC LIMIT ?", (customer, limit))

    def latest_on_topic(self, customer: str, topic: str) -> Ticket | None:
        found = self.where("customer = ? AND topic = ? ORDER BY id DESC LIMIT 1", (customer, topic))
        return found[0] if found else None

    def counts(self) -> dict[Status, int]:
        counted = dict(self._db.execute("SELECT status, tickets FROM queue_counts").fetchall())
        return {status: counted.get(status, 0) for status in Status}

    def escalation(self, ticket: Ticket) -> Escalation | None:
        if ticket.reason is None:
            return None
        content = self._journal.content(ticket.escalation_id)
        if content is None:
            return Escalation(reason=ticket.reason, detail="The details were erased.")
        return Escalation.model_validate_json(content.data)

    def guidance(self, ticket: Ticket) -> Guidance:
        content = self._journal.content(ticket.guidance_id)
        return Guidance.model_validate_json(content.data) if content else Guidance()
