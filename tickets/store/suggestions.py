"""The suggestions table: what each ticket that waits for a person is offered."""

import json
from dataclasses import dataclass

from tickets.models import Evidence, Ticket
from tickets.store import Store

_OUTDATED = """
    SELECT id FROM tickets LEFT JOIN suggestions ON ticket_id = id
    WHERE status IN ('review', 'escalated') AND last_message_id AND {} LIMIT ?
"""


@dataclass(frozen=True)
class Offered:
    articles: list[Evidence]
    replies: list[int]
    """Message ids."""


def outdated(store: Store, basis: str, limit: int) -> list[int]:
    """Returns the tickets that lack suggestions for their last message, or else those made on another `basis`.

    A `*` in `basis` stands for anything.
    """
    rows = store.db.execute(_OUTDATED.format("message_id IS NOT last_message_id"), (limit,)).fetchall()
    if not rows:
        rows = store.db.execute(_OUTDATED.format("basis NOT GLOB ?"), (basis, limit)).fetchall()
    return [ticket_id for (ticket_id,) in rows]


def get(store: Store, ticket: Ticket) -> Offered:
    query = "SELECT articles, replies FROM suggestions WHERE ticket_id = ? AND message_id = ?"
    articles, replies = store.db.execute(query, (ticket.id, ticket.last_message_id)).fetchone() or ("[]", "[]")
    return Offered([Evidence.model_validate(each) for each in json.loads(articles)], json.loads(replies))


def put(store: Store, ticket: Ticket, basis: str, offered: Offered) -> None:
    articles = json.dumps([each.model_dump(mode="json", exclude_defaults=True) for each in offered.articles])
    row = {"ticket_id": ticket.id, "message_id": ticket.last_message_id, "basis": basis}
    store.db.table("suggestions").upsert(row | {"articles": articles, "replies": json.dumps(offered.replies)})
