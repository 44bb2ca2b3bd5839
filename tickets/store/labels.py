"""Which workers people said that tickets belong to, read from the journal."""

import json
from dataclasses import dataclass

from tickets.store import Store

_CORRECTED = """
    SELECT ticket_id, max(seq), json_extract(body, '$.workers') FROM events WHERE kind = 'rerouted'
    GROUP BY ticket_id ORDER BY 2 DESC LIMIT ?
"""
# Only a person's first approval, of a ticket that never left the workers: a reply that someone wrote after an
# escalation says nothing for the plan.
_CONFIRMED = """
    SELECT ticket_id, seq, (
        SELECT json_extract(body, '$.workers') FROM events AS plans
        WHERE plans.ticket_id = approval.ticket_id AND kind = 'planned' AND plans.seq < approval.seq
        ORDER BY plans.seq DESC LIMIT 1
    ) AS workers
    FROM events AS approval
    WHERE kind = 'approved' AND instr(json_extract(body, '$.actor'), ':') = 0 AND workers != '[]' AND NOT EXISTS (
        SELECT 1 FROM events AS other WHERE other.ticket_id = approval.ticket_id
        AND (other.kind = 'rerouted' OR (other.kind IN ('approved', 'escalated') AND other.seq < approval.seq))
    )
    ORDER BY seq DESC LIMIT ?
"""


@dataclass(frozen=True)
class Label:
    ticket_id: int
    seq: int
    """The event that gave it."""
    workers: list[str]
    last_message_id: int
    """The newest message at that time."""


def corrected(store: Store, limit: int) -> list[Label]:
    """The last re-route of each ticket, newest first."""
    return _labels(store, _CORRECTED, limit)


def confirmed(store: Store, limit: int) -> list[Label]:
    """The plans whose drafts a person approved without re-routing, newest first."""
    return _labels(store, _CONFIRMED, limit)


def _labels(store: Store, query: str, limit: int) -> list[Label]:
    rows = store.db.execute(query, (limit,)).fetchall()
    return [Label(ticket, seq, json.loads(workers), _last_message(store, ticket, seq)) for ticket, seq, workers in rows]


def _last_message(store: Store, ticket_id: int, before: int) -> int:
    query = "SELECT coalesce(max(id), 0) FROM messages WHERE ticket_id = ? AND seq < ?"
    return int(store.db.execute(query, (ticket_id, before)).fetchone()[0])
