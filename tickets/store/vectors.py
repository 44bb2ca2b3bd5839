"""The vectors of tickets' first messages, and the queue of tickets that have none yet."""

from datetime import datetime, timedelta
from typing import NamedTuple

from tickets.models import Ticket
from tickets.store import Store, questions

_QUEUED_THROUGH = "vectors_queued_through"
_VERSION = "vectors_version"
_SIZE = "vectors_size"

# Of the past, only so much is read: it shows what is usual, and fills the overview's topics.
_PAST = timedelta(days=30)
_MOST_PAST_TICKETS = 5000

_IN_AN_INCIDENT = """
    EXISTS (
        SELECT 1 FROM incident_tickets JOIN incidents ON incidents.id = incident_id
        WHERE incident_tickets.ticket_id = ticket_vectors.ticket_id AND NOT is_removed AND state != 'dismissed'
    )
"""


class Row(NamedTuple):
    ticket_id: int
    created_at: float
    is_report: bool
    vector: bytes


def has_unqueued(store: Store) -> bool:
    return _last_ticket(store) > _queued_through(store)


def _last_ticket(store: Store) -> int:
    return int(store.db.execute("SELECT coalesce(max(id), 0) FROM tickets").fetchone()[0])


def _queued_through(store: Store) -> int:
    return int(store.meta.get(_QUEUED_THROUGH) or 0)


def queue_new_tickets(store: Store, now: datetime) -> None:
    """Queues the tickets that came since the last call: all that are work, and the recent past."""
    if not has_unqueued(store):
        return
    with store.transaction():
        (newest,) = store.db.execute("SELECT max(created_at) FROM tickets").fetchone()
        store.db.execute(
            """
            INSERT OR IGNORE INTO ticket_vectors (ticket_id, created_at)
            SELECT id, created_at FROM tickets
            WHERE id > :after AND (+status = 'new' OR claim > 0 AND updated_at >= :yesterday)
            UNION ALL SELECT * FROM (
                SELECT id, created_at FROM tickets WHERE id > :after AND +created_at >= :horizon
                ORDER BY +created_at DESC LIMIT :most
            )
            """,
            {
                "after": _queued_through(store),
                "yesterday": (now - timedelta(days=1)).timestamp(),
                "horizon": newest - _PAST.total_seconds(),
                "most": _MOST_PAST_TICKETS,
            },
        )
        store.meta.set(_QUEUED_THROUGH, str(_last_ticket(store)))


def unread(store: Store, limit: int) -> list[Ticket]:
    """Returns the head of the queue, oldest first by the tickets' own dates."""
    head = "SELECT ticket_id FROM ticket_vectors WHERE vector ISNULL ORDER BY created_at, ticket_id LIMIT ?"
    return store.tickets.where(f"id IN ({head}) ORDER BY created_at, id", (limit,))


def put(store: Store, ticket_id: int, vector: bytes, *, is_report: bool) -> bool:
    """Stores the vector. Returns False if the ticket has left the queue, as it does when it is erased."""
    changed = store.db.execute(
        "UPDATE ticket_vectors SET vector = ?, is_report = ? WHERE ticket_id = ? AND vector ISNULL",
        (vector, is_report, ticket_id),
    )
    return bool(changed.rowcount)


def delete(store: Store, ticket_id: int) -> None:
    deleted = store.db.execute("DELETE FROM ticket_vectors WHERE ticket_id = ? RETURNING vector", (ticket_id,))
    if any(vector for (vector,) in deleted.fetchall()):
        note_change(store)


def version(store: Store) -> int:
    """Returns a number that changes with the vectors and the incidents, so that a copy in memory is seen to be old."""
    return int(store.meta.get(_VERSION) or 0)


def note_change(store: Store) -> None:
    store.meta.set(_VERSION, str(version(store) + 1))


def size(store: Store) -> int | None:
    """Returns the length of every stored vector, which tells whether the search model made them."""
    stored = store.meta.get(_SIZE)
    return int(stored) if stored else None


def start_over(store: Store, new_size: int) -> None:
    """Forgets all vectors, to make them again at another size."""
    with store.transaction():
        store.db.execute("DELETE FROM ticket_vectors")
        questions.start_over(store)
        store.meta.delete(_QUEUED_THROUGH)
        store.meta.set(_SIZE, str(new_size))
        note_change(store)


def outside_incidents(store: Store, start: datetime, end: datetime, limit: int) -> list[Row]:
    """Returns the latest rows between these dates, oldest first, without those of an incident's tickets."""
    rows = store.db.execute(
        "SELECT ticket_id, created_at, is_report, vector FROM ticket_vectors"
        f" WHERE vector NOTNULL AND created_at BETWEEN ? AND ? AND NOT {_IN_AN_INCIDENT}"
        " ORDER BY created_at DESC, ticket_id DESC LIMIT ?",
        (start.timestamp(), end.timestamp(), limit),
    )
    return [Row(*row) for row in reversed(rows.fetchall())]


def of_incident(store: Store, incident_id: int, limit: int) -> list[bytes]:
    """Returns the vectors of the incident's first tickets."""
    rows = store.db.execute(
        "SELECT vector FROM incident_tickets JOIN ticket_vectors USING (ticket_id)"
        " WHERE incident_id = ? AND NOT is_removed AND vector NOTNULL ORDER BY ticket_id LIMIT ?",
        (incident_id, limit),
    )
    return [vector for (vector,) in rows.fetchall()]
