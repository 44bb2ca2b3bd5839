"""The questions that nothing could answer, and the vectors that group them."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from tickets.store import Store

_READ_THROUGH = "questions_read_through"
# On a desk with a long past, reading begins this far back: the overview shows only the latest cases.
_FIRST_EVENTS_READ = 50_000
_EVENTS_AT_ONCE = 500

# instr() is only a sieve, which saves parsing the many drafts that answer everything.
_LEFT_OPEN = """
    SELECT cases.ticket_id, data,
        (SELECT count(*) FROM messages WHERE ticket_id = cases.ticket_id AND direction = 'in' AND seq < cases.seq)
    FROM {events} AS cases CROSS JOIN content
        ON content.id = coalesce(json_extract(body, '$.escalation.content'), json_extract(body, '$.draft.content'))
    WHERE {which} AND (
        kind = 'escalated' AND json_extract(body, '$.reason') IN ('no_answer', 'novel')
        OR kind = 'drafted' AND json_extract(body, '$.status') = 'review'
            AND instr(data, CAST('"answered":false' AS BLOB))
    ) AND {also}
    ORDER BY {order} LIMIT :limit
"""

# No article is wanted for spam, a sensitive ticket or an incident's, nor where a person found or has since written one.
_WANTS_AN_ARTICLE = """
    (SELECT status != 'parked' AND severity < 2 FROM tickets WHERE id = cases.ticket_id)
    AND NOT EXISTS (
        SELECT 1 FROM incident_tickets JOIN incidents ON incidents.id = incident_id
        WHERE incident_tickets.ticket_id = cases.ticket_id AND NOT is_removed AND state != 'dismissed'
    )
    AND cases.ticket_id NOT IN (SELECT ticket_id FROM lessons WHERE approval_id ISNULL)
    AND NOT (
        NOT instr(data, CAST('"answered":true' AS BLOB)) AND EXISTS (
            SELECT 1 FROM approvals INDEXED BY approvals_by_ticket
            CROSS JOIN drafts USING (ticket_id, version) CROSS JOIN content AS sent ON sent.id = drafts.content_id
            WHERE approvals.ticket_id = cases.ticket_id AND approvals.state = 'sent' AND drafts.seq > cases.seq
                AND json_array_length(CAST(sent.data AS TEXT), '$.sources')
        )
    )
"""


@dataclass(frozen=True)
class OpenAsk:
    ticket_id: int
    summary: str
    quote: str
    is_whole_ticket: bool
    """It is all that the first message asks, so the ticket's own vector stands for it."""

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.quote.encode(errors="replace"))


def _asks(store: Store, sql: str, parameters: dict[str, object]) -> list[OpenAsk]:
    asks = []
    for ticket_id, data, messages in store.db.execute(sql, parameters).fetchall():
        case = json.loads(data)
        checklist = case.get("checklist", [])
        is_whole = len(checklist) <= 1 and messages == 1
        left = [(item["summary"], item["quote"]) for item in checklist if not item["answered"]]
        for summary, quote in left or [(case.get("quote"), "")]:
            if summary:
                asks.append(OpenAsk(ticket_id, summary, quote or summary, is_whole))
    return asks


def during(store: Store, start: str, end: str, limit: int) -> list[OpenAsk]:
    """Returns what wants an article among the latest `limit` cases between these times, newest first."""
    which = "at >= :start AND at < :end"
    sql = _LEFT_OPEN.format(events="counted_events", which=which, also=_WANTS_AN_ARTICLE, order="at DESC")
    return _asks(store, sql, {"start": start, "end": end, "limit": limit})


def _read_through(store: Store) -> int:
    stored = store.meta.get(_READ_THROUGH)
    return int(stored) if stored else max(store.journal.head()[0] - _FIRST_EVENTS_READ, 0)


def has_unread(store: Store) -> bool:
    return _read_through(store) < store.journal.head()[0]


def unread(store: Store) -> tuple[list[OpenAsk], int]:
    """Returns the next asks that need a vector of their own, and the last event that it looked at."""
    after = _read_through(store)
    through = min(after + _EVENTS_AT_ONCE, store.journal.head()[0])
    which = "cases.seq > :after AND cases.seq <= :through"
    sql = _LEFT_OPEN.format(events="events", which=which, also="true", order="cases.seq")
    asks = _asks(store, sql, {"after": after, "through": through, "limit": -1})
    return [ask for ask in asks if not ask.is_whole_ticket], through


def store_vectors(store: Store, vectors: Mapping[OpenAsk, bytes], read_through: int) -> None:
    """Runs inside its caller's transaction. Leaves out an ask whose ticket has met an erasure since it was read."""
    for ask, vector in vectors.items():
        erased = store.journal.latest(ask.ticket_id, "erased")
        if erased is None or erased.seq <= read_through:
            store.db.execute(
                "INSERT OR REPLACE INTO question_vectors (ticket_id, checksum, vector) VALUES (?, ?, ?)",
                (ask.ticket_id, ask.checksum, vector),
            )
    store.meta.set(_READ_THROUGH, str(read_through))


def vector(store: Store, ask: OpenAsk) -> bytes | None:
    """Returns None until the service has read the ask."""
    if ask.is_whole_ticket:
        rows = store.db.execute("SELECT vector FROM ticket_vectors WHERE ticket_id = ?", (ask.ticket_id,))
    else:
        sql = "SELECT vector FROM question_vectors WHERE ticket_id = ? AND checksum = ?"
        rows = store.db.execute(sql, (ask.ticket_id, ask.checksum))
    found = rows.fetchone()
    return found[0] if found else None


def delete_vectors(store: Store, ticket_id: int) -> None:
    store.db.execute("DELETE FROM question_vectors WHERE ticket_id = ?", (ticket_id,))


def start_over(store: Store) -> None:
    store.db.execute("DELETE FROM question_vectors")
    store.meta.delete(_READ_THROUGH)
