"""The lessons table: which questions people answered from which articles."""

from dataclasses import dataclass

from tickets.models import Approval
from tickets.store import Store

MOST = 5000
"""Only the newest lessons are kept."""

_CURSOR = "lessons_through"
_STANDING = """
    SELECT lessons.id, lessons.ticket_id, question, source, is_right, vector
    FROM lessons LEFT JOIN approvals ON approvals.id = approval_id WHERE state IS NOT 'void' ORDER BY lessons.id
"""
_STATE = """
    SELECT (SELECT max(id) FROM approvals), (SELECT count(*) FROM approvals WHERE state = 'void'), max(id), count(*)
    FROM lessons
"""


@dataclass(frozen=True)
class Lesson:
    id: int
    ticket_id: int
    question: str
    source: str
    is_right: bool
    vector: bytes | None


def add(store: Store, ticket_id: int, approval_id: int | None, question: str, source: str, *, is_right: bool) -> None:
    row = {"ticket_id": ticket_id, "approval_id": approval_id, "question": question, "source": source}
    store.db.table("lessons").insert(row | {"is_right": is_right})
    store.db.execute("DELETE FROM lessons WHERE id <= (SELECT max(id) FROM lessons) - ?", (MOST,))


def standing(store: Store) -> list[Lesson]:
    """Returns the lessons, oldest first, without those of approvals that were taken back."""
    rows = store.db.execute(_STANDING).fetchall()
    return [
        Lesson(id_, ticket, question, source, bool(right), vector)
        for id_, ticket, question, source, right, vector in rows
    ]


def set_vector(store: Store, lesson_id: int, vector: bytes) -> None:
    store.db.execute("UPDATE lessons SET vector = ? WHERE id = ?", (vector, lesson_id))


def state(store: Store) -> object:
    """Returns a value that changes whenever there is something to learn or to forget."""
    return store.db.execute(_STATE).fetchone()


def unread_approvals(store: Store, limit: int) -> list[Approval]:
    """Returns the next approvals that have not been learnt from. Of a long history only the newest count."""
    query = "SELECT id FROM approvals WHERE id > max(?, (SELECT max(id) FROM approvals) - ?) ORDER BY id LIMIT ?"
    rows = store.db.execute(query, (int(store.meta.get(_CURSOR) or 0), MOST, limit)).fetchall()
    return [store.approvals.get(approval_id) for (approval_id,) in rows]


def mark_read(store: Store, approval: Approval) -> None:
    store.meta.set(_CURSOR, str(approval.id))


def forget(store: Store, source: str | None) -> int:
    """Deletes the lessons about one article, or all of them, and returns how many."""
    return int(store.db.execute("DELETE FROM lessons WHERE coalesce(source = ?, true)", (source,)).rowcount)


def drafts_leading_to(store: Store, approval: Approval) -> range:
    """Returns the versions of the drafts that were written for the message that the approval answers."""
    query = """
        SELECT min(version) FROM drafts WHERE ticket_id = ? AND seq > (SELECT seq FROM messages WHERE id = ?)
    """
    (first,) = store.db.execute(query, (approval.ticket_id, approval.message_id)).fetchone()
    return range(first or approval.version, approval.version + 1)
