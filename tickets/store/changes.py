"""Follows the journal: which tickets have had mail, a draft or an escalation since a given event."""

from datetime import datetime

from tickets.store import Store
from tickets.util import clock


def tickets_with_news(store: Store, after: int, through: int) -> list[int]:
    """Returns the tickets that such an event in this range concerns, but for those that are answered or closed."""
    rows = store.db.execute(
        """
        SELECT DISTINCT tickets.id FROM events NOT INDEXED CROSS JOIN tickets ON tickets.id = ticket_id
        WHERE seq > ? AND seq <= ? AND kind IN ('message_added', 'drafted', 'escalated')
            AND status NOT IN ('waiting', 'resolved') AND instr(json_extract(body, '$.actor'), ':')
        """,
        (after, through),
    )
    return [ticket_id for (ticket_id,) in rows.fetchall()]


def before_new_tickets(store: Store) -> int:
    """Returns the last event before the oldest message that waits for the workers, or else the journal's head."""
    (first,) = store.db.execute(
        "SELECT seq FROM messages WHERE id = (SELECT min(last_message_id) FROM tickets WHERE status = 'new')"
    ).fetchone() or [None]
    return first - 1 if first else store.journal.head()[0]


def before_work_since(store: Store, moment: datetime) -> int:
    """Returns the last event before the first draft or escalation since then, or else the journal's head."""
    (first,) = store.db.execute(
        "SELECT min(+seq) FROM counted_events WHERE at >= ? AND kind IN ('drafted', 'escalated')",
        (clock.iso(moment, "milliseconds"),),
    ).fetchone()
    return first - 1 if first else store.journal.head()[0]
