"""Finds tickets: a queue, or the matches of a query. Neither costs much more on a large desk than on a small one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tickets.lifecycle import Status
from tickets.models import DEFAULT_INBOX, Priority, Reason, Ticket
from tickets.store import Store, query
from tickets.util import clock, when

_FEW = 1000
_SHORTEST_PREFIX = 3
_LEAST_ORDER_NUMBER = 1000
"""Smaller numbers stand in too many mails to be worth listing beside the ticket of that number."""
_AMONG = "IN (SELECT value FROM json_each(?))"
_KINDS = {
    "alone": "SELECT ticket_id FROM approvals WHERE approver GLOB 'ai:*' AND +state = 'sent'",
    "task": "SELECT ticket_id FROM actions WHERE state IN ('task', 'unknown')",
}


@dataclass(frozen=True)
class _Condition:
    sql: str
    parameters: Sequence[object] = ()
    is_indexed: bool = True


def queue(store: Store, statuses: tuple[Status, ...], limit: int) -> list[Ticket]:
    """Tickets that need a person come most urgent first, the others newest first."""
    found: list[Ticket] = []
    for status in statuses:
        order = "-severity, -priority, due_at, id" if status in (Status.ESCALATED, Status.REVIEW) else "id DESC"
        # Spelt out, not bound: SQLite uses a partial index only when it can see the value.
        found += store.tickets.where(f"status = '{status}' ORDER BY {order} LIMIT ?", (limit - len(found),))
    return found


def find(store: Store, text: str, limit: int) -> list[Ticket]:
    """Newest first. An empty query finds every ticket."""
    asked = query.parse(text)
    if asked.ticket_id is not None:
        return _by_number(store, asked, asked.ticket_id, limit)
    conditions = [_condition(store, name, values) for name, values in asked.filters.items()]
    few = _narrowest(store, conditions)
    ids = _ids(store, _match(asked, as_prefix=False), conditions, few, limit)
    # A prefix is much slower than a word, so it is tried only when the word itself does not fill the page.
    if len(ids) < limit and asked.is_unfinished and len(asked.phrases[-1][-1]) >= _SHORTEST_PREFIX:
        ids = _ids(store, _match(asked, as_prefix=True), conditions, few, limit)
    return _newest_first(store, ids)


def among(store: Store, text: str, ids: list[int]) -> list[int]:
    """Returns those of these tickets that the query finds. Its words must match whole."""
    asked = query.parse(text)
    conditions = [_condition(store, name, values) for name, values in asked.filters.items()]
    # Without the words of `from:`, whose prefix search costs as much as the desk holds. Its condition is enough.
    return _ids(store, _match(query.Query(asked.phrases), as_prefix=False), conditions, ids, len(ids))


def most_urgent(store: Store, text: str, statuses: Sequence[Status], limit: int) -> list[Ticket]:
    """Returns the matches that have one of these statuses. It costs as many as have them, not as the desk holds."""
    filters = query.parse(text).filters
    wanted = _one_of("status", statuses)
    few = _narrowest(store, [_condition(store, name, values) for name, values in filters.items()])
    if few is None:
        few = [row[0] for row in store.db.execute(f"SELECT id FROM tickets WHERE {wanted.sql}", statuses).fetchall()]
    return store.tickets.where(
        f"id IN (SELECT value FROM json_each(?)) AND +{wanted.sql}"
        " ORDER BY status NOT IN ('escalated', 'review'), -severity, -priority, due_at, id LIMIT ?",
        (json.dumps(among(store, text, few)), *statuses, limit),
    )


def _newest_first(store: Store, ids: list[int]) -> list[Ticket]:
    return store.tickets.where("id IN (SELECT value FROM json_each(?)) ORDER BY id DESC", (json.dumps(ids),))


def _by_number(store: Store, asked: query.Query, number: int, limit: int) -> list[Ticket]:
    """Returns the ticket with that number, then those that mention it: #48213 may as well be an order."""
    found = store.tickets.where("id = ?", (number,))
    if not found or number >= _LEAST_ORDER_NUMBER:
        mentioning = _ids(store, _match(asked, as_prefix=False), [], None, limit)
        found += _newest_first(store, [ticket_id for ticket_id in mentioning if ticket_id != number])
    return found[:limit]


def _phrase(words: list[str]) -> str:
    return f'"{" ".join(words)}"'


def _match(asked: query.Query, *, as_prefix: bool) -> str:
    terms = [_phrase(words) for words in asked.phrases]
    if as_prefix:
        terms[-1] += "*"
    # The sender's name and address are among a message's words, which spares `from:` a scan of every ticket.
    senders = [query.words(value) for value in asked.filters.get("from", [])]
    if senders and all(senders) and not all(map(_is_address, asked.filters["from"])):
        terms.append(f"({' OR '.join(_phrase(words) + '*' for words in senders)})")
    return " AND ".join(terms)


def _is_address(text: str) -> bool:
    name, _, domain = text.partition("@")
    return bool(name) and "." in domain.strip(".")


def _one_of(column: str, values: Sequence[object], also: str = "true") -> _Condition:
    return _Condition(f"{column} IN ({', '.join('?' * len(values))}) AND {also}" if values else "false", values)


def _condition(store: Store, name: str, values: list[str]) -> _Condition:
    starts = tuple(values)
    match name:
        case "status":
            return _one_of("status", [status for status in Status if status.startswith(starts)])
        case "reason":
            return _one_of("reason", [reason for reason in Reason if reason.startswith(starts)])
        case "assignee":
            return _one_of("assignee", values)
        case "inbox" if DEFAULT_INBOX in values:
            return replace(_one_of("inbox", values), is_indexed=False)
        case "inbox":
            return _one_of("inbox", values, f"inbox != '{DEFAULT_INBOX}'")
        case "priority":
            levels = [level.value for level in Priority if level.name.lower().startswith(starts)]
            if Priority.NORMAL in levels:
                return replace(_one_of("priority", levels), is_indexed=False)
            return _one_of("priority", levels, "priority != 0")
        case "worker" | "tag":
            column = f"{name}s"
            lists = [held for held in _distinct(store, column) if not set(values).isdisjoint(json.loads(held))]
            return _one_of(column, lists, f"{column} != '[]'")
        case "is":
            known = [_KINDS[value] for value in values if value in _KINDS]
            return _Condition(f"tickets.id IN ({' UNION '.join(known)})" if known else "false")
        case "incident":
            members = f"SELECT ticket_id FROM incident_tickets WHERE incident_id {_AMONG} AND NOT is_removed"
            return _Condition(f"tickets.id IN ({members})", (_numbers(values),))
        case "tickets":
            return _Condition(f"tickets.id {_AMONG}", (_numbers(values),))
        case "since":
            moment = when.earlier(values[-1], clock.now())
            return _Condition("created_at >= ?", (moment.timestamp(),)) if moment else _Condition("false")
    if all(map(_is_address, values)):
        return _one_of("customer", values)
    anywhere = " OR ".join(["instr(spelt(customer || ' ' || customer_name), spelt(?))"] * len(values))
    return _Condition(f"({anywhere})", values, is_indexed=False)


def _numbers(values: list[str]) -> str:
    """Returns the numbers in values such as `12,15`, as JSON."""
    parts = ",".join(values).split(",")
    return json.dumps([int(part) for part in parts if part.isdecimal() and len(part) < 19])


def _distinct(store: Store, column: str) -> list[str]:
    """Hops through the column's index from one value to the next."""
    following = f"SELECT min({column}) FROM tickets WHERE {column} != '[]' AND {column} > held"
    sql = f"WITH RECURSIVE hop (held) AS (SELECT '' UNION ALL SELECT ({following}) FROM hop WHERE held NOT NULL)"
    return [held for (held,) in store.db.execute(f"{sql} SELECT held FROM hop").fetchall() if held]


def _narrowest(store: Store, conditions: list[_Condition]) -> list[int] | None:
    """The tickets that pass one of the conditions, if few do."""
    for condition in conditions:
        if condition.is_indexed:
            sql = f"SELECT id FROM tickets WHERE {condition.sql} LIMIT {_FEW}"
            if len(rows := store.db.execute(sql, condition.parameters).fetchall()) < _FEW:
                return [ticket_id for (ticket_id,) in rows]
    return None


def _ids(store: Store, match: str, conditions: list[_Condition], few: list[int] | None, limit: int) -> list[int]:
    """Walks from the newest through whichever is shortest: the few tickets, the matching messages, or all tickets."""
    tests = [condition.sql for condition in conditions] or ["true"]
    parameters = [value for condition in conditions for value in condition.parameters]
    source, order = "tickets NOT INDEXED", "tickets.id"
    if few is not None:
        tests.append("tickets.id IN (SELECT value FROM json_each(?))")
        parameters.append(json.dumps(few))
        if match:
            tests.append(
                "EXISTS (SELECT 1 FROM messages CROSS JOIN message_words(?) AS words"
                " WHERE ticket_id = tickets.id AND words.rowid = messages.id)"
            )
            parameters.append(match)
    elif match:
        source = "message_words(?) AS words CROSS JOIN messages ON messages.id = words.rowid"
        source, order = f"{source} CROSS JOIN tickets ON tickets.id = ticket_id", "words.rowid"
        parameters.insert(0, match)
    rows = store.db.execute(
        f"SELECT tickets.id FROM {source} WHERE {' AND '.join(tests)} ORDER BY {order} DESC", parameters
    )
    ids: dict[int, None] = {}
    try:
        while len(ids) < limit and (row := rows.fetchone()):
            ids[row[0]] = None
    finally:
        rows.close()  # A half-read cursor would hold this connection to an old snapshot.
    return list(ids)


def escalated_since(store: Store, seq: int) -> dict[int, Ticket]:
    """The tickets that the desk or the AI escalated after this event, and that still are, by their own event."""
    by_no_person = "instr(json_extract(body, '$.actor'), ':')"
    sql = f"SELECT seq, ticket_id FROM events WHERE seq > ? AND +kind = 'escalated' AND {by_no_person} ORDER BY seq"
    latest = {ticket_id: escalated_at for escalated_at, ticket_id in store.db.execute(sql, (seq,)).fetchall()}
    tickets = {latest[ticket_id]: store.tickets.get(ticket_id) for ticket_id in sorted(latest, key=latest.__getitem__)}
    return {escalated_at: ticket for escalated_at, ticket in tickets.items() if ticket.status is Status.ESCALATED}
