"""What verification reads: the journal as stored, and the rows of other tables that disagree with it."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database
from sqlite_utils.utils import sqlite3

from tickets.store import Store
from tickets.store.journal import Journal

EventRow = tuple[int, int | None, str, bytes, bytes]
"""seq, ticket_id, kind, body, hash."""
ContentRow = tuple[int, int | None, bool, bytes, bytes]
"""id, ticket_id, is_json, salt, data."""

_CONTENT = "SELECT id, ticket_id, is_json, salt, data FROM content"


def events(store: Store) -> Iterator[EventRow]:
    return store.db.execute("SELECT seq, ticket_id, kind, CAST(body AS BLOB), hash FROM events ORDER BY seq")


def contents(store: Store) -> Iterator[ContentRow]:
    return store.db.execute(f"{_CONTENT} ORDER BY id")


def content(store: Store, content_id: int) -> ContentRow | None:
    row: ContentRow | None = store.db.execute(f"{_CONTENT} WHERE id = ?", (content_id,)).fetchone()
    return row


def seqs(store: Store, ticket_id: int | None) -> list[int]:
    """A ticket's events; with None, those of the desk as a whole."""
    return [
        seq for (seq,) in store.db.execute("SELECT seq FROM events WHERE ticket_id IS ? ORDER BY seq", (ticket_id,))
    ]


def merged_into(store: Store, ticket_id: int) -> list[int]:
    """The tickets that the journal says were merged into this one."""
    merges = f"SELECT {_field('source')} FROM events WHERE ticket_id = ? AND kind = 'merged' AND json_valid(body)"
    return [source for (source,) in store.db.execute(merges, (ticket_id,)) if source != ticket_id]


def stored_event(store: Store, seq: int) -> tuple[bytes | None, bytes, bytes]:
    """The hash of the event before (None if there is none), then this one's body and hash."""
    row: tuple[bytes | None, bytes, bytes] = store.db.execute(
        "SELECT (SELECT hash FROM events WHERE seq = :seq - 1), CAST(body AS BLOB), hash FROM events WHERE seq = :seq",
        {"seq": seq},
    ).fetchone()
    return row


def file_faults(store: Store) -> list[str]:
    """SQLite's own check of its pages, and of each index against its table."""
    return _file_faults(store.db)


def _file_faults(db: Database) -> list[str]:
    return [fault for (fault,) in db.execute("PRAGMA integrity_check(5)").fetchall() if fault != "ok"]


def inspect_copy(path: Path) -> tuple[list[str], tuple[int, bytes]]:
    """The file faults and the journal's head of a database that no desk has open."""
    with closing(sqlite3.connect(path)) as connection:
        db = Database(connection, execute_plugins=False)
        return _file_faults(db), Journal(db).head()


def _field(name: str) -> str:
    return f"json_extract(body, '$.{name}')"


def _latest(value: str, ticket: str, condition: str) -> str:
    return f"(SELECT {value} FROM events WHERE ticket_id = {ticket} AND {condition} ORDER BY seq DESC LIMIT 1)"


def _differing(told: str, kept: str) -> str:
    """The ticket and key of each row that the events tell of and the table lacks, or the other way round."""
    return f"""
        WITH told AS MATERIALIZED ({told}), kept AS MATERIALIZED ({kept})
        SELECT ticket_id, key FROM (SELECT * FROM told EXCEPT SELECT * FROM kept)
        UNION SELECT ticket_id, key FROM (SELECT * FROM kept EXCEPT SELECT * FROM told)
    """


_MESSAGES = _differing(
    f"""
    SELECT added.ticket_id, {_field("message_id")} AS key, added.seq, {_field("direction")}, {_field("imported")},
        coalesce(copy, {_field("mail.content")})
    FROM events AS added LEFT JOIN (
        SELECT {_field("message_id")} AS original, {_field("mail.content")} AS copy, max(seq)
        FROM events WHERE kind = 'redacted' GROUP BY original
    ) ON original = {_field("message_id")}
    WHERE kind = 'message_added'
    """,
    "SELECT ticket_id, id AS key, seq, direction, imported, content_id FROM messages",
)

_MESSAGE_DATES = f"""
    SELECT messages.ticket_id, messages.id
    FROM messages JOIN content ON content.id = content_id JOIN events USING (seq)
    WHERE abs(date - strftime('%s', coalesce(json_extract(CAST(data AS TEXT), '$.date'), {_field("at")}))) > 2
"""

_DRAFTS = _differing(
    f"""
    SELECT ticket_id, {_field("version")} AS key, seq, {_field("draft.content")}, {_field("actor")}
    FROM events WHERE kind = 'drafted'
    """,
    "SELECT ticket_id, version AS key, seq, content_id, author FROM drafts",
)

_APPROVALS = _differing(
    f"""
    SELECT ticket_id, {_field("approval_id")} AS key, {_field("version")}, {_field("message_id")}, {_field("actor")}
    FROM events WHERE kind = 'approved'
    """,
    "SELECT ticket_id, id AS key, version, message_id, approver FROM approvals",
)

_STATE_AFTER = """CASE kind
    WHEN 'approved' THEN 'pending' WHEN 'send_postponed' THEN 'pending' WHEN 'approval_voided' THEN 'void'
    WHEN 'reply_held' THEN 'held' WHEN 'reply_freed' THEN 'pending'
    WHEN 'send_started' THEN 'started' WHEN 'sent' THEN 'sent' END"""
_APPROVAL_STATES = f"""
    SELECT ticket_id, id FROM (
        SELECT ticket_id, id, state,
            {_latest(_STATE_AFTER, "approvals.ticket_id", f"{_STATE_AFTER} NOTNULL AND {_field('approval_id')} = id")}
            AS told
        FROM approvals
    ) WHERE state IS NOT told AND NOT (state = 'failed' AND told IN ('pending', 'started'))
"""

_ACTION_FIELDS = ("approval_id", "action.content", "name", "amount", "currency", "leaves", "key")
_ACTIONS = _differing(
    f"""
    SELECT ticket_id, {_field("action_id")} AS key, seq, {", ".join(map(_field, _ACTION_FIELDS))}
    FROM events WHERE kind = 'action_started'
    """,
    "SELECT ticket_id, id AS key, seq, approval_id, content_id, name, amount, currency, leaves, key AS _ FROM actions",
)

_OF_THIS_ACTION = f"kind IN ('action_started', 'action_settled') AND {_field('action_id')} = id"
_ACTION_STATES = f"""
    SELECT ticket_id, id FROM actions
    WHERE state IS NOT {_latest(_field("state"), "actions.ticket_id", _OF_THIS_ACTION)}
        OR abs(started_at - (SELECT strftime('%s', {_field("at")}) FROM events WHERE seq = actions.seq)) > 2
"""

_TICKETS = _differing(
    "SELECT DISTINCT ticket_id, 0 AS key FROM events WHERE ticket_id NOTNULL",
    "SELECT id AS ticket_id, 0 AS key FROM tickets",
)

_STATUSES = f"""
    SELECT id, status FROM tickets
    WHERE status != coalesce({_latest(_field("status"), "id", f"{_field('status')} NOTNULL")}, 'new')
"""

_ESCALATIONS = f"""
    SELECT id, reason FROM tickets
    WHERE (reason NOTNULL OR status = 'escalated') AND (reason, escalation_id) IS NOT
        {_latest(f"{_field('reason')}, {_field('escalation.content')}", "id", "kind = 'escalated'")}
"""

_CURRENT_DRAFTS = """
    SELECT id, draft_version FROM tickets
    WHERE draft_version NOTNULL AND draft_version IS NOT (SELECT max(version) FROM drafts WHERE ticket_id = id)
"""

_QUEUE_COUNTS = _differing(
    "SELECT 0 AS ticket_id, status AS key, count(*) FROM tickets GROUP BY status",
    "SELECT 0 AS ticket_id, status AS key, tickets FROM queue_counts WHERE tickets != 0",
)

_CHECKS = [
    ("Message {key} of ticket {ticket} is not as the journal has it.", _MESSAGES),
    ("The date of message {key} of ticket {ticket} is not as the journal has it.", _MESSAGE_DATES),
    ("Draft {key} of ticket {ticket} is not as the journal has it.", _DRAFTS),
    ("Approval {key} of ticket {ticket} is not as the journal has it.", _APPROVALS),
    ("The state of approval {key} of ticket {ticket} is not as the journal has it.", _APPROVAL_STATES),
    ("Action {key} of ticket {ticket} is not as the journal has it.", _ACTIONS),
    ("The state or time of action {key} of ticket {ticket} is not as the journal has it.", _ACTION_STATES),
    ("Ticket {ticket} is in only one of the tickets table and the journal.", _TICKETS),
    ("The status of ticket {ticket}, {key}, is not as the journal has it.", _STATUSES),
    ("The escalation of ticket {ticket} is not as the journal has it.", _ESCALATIONS),
    ("The current draft of ticket {ticket}, {key}, is not its latest.", _CURRENT_DRAFTS),
    ("The count of {key} tickets is not that of the tickets table.", _QUEUE_COUNTS),
]


def disagreements(store: Store) -> Iterator[str]:
    """A sentence for each row that was altered behind the journal's back. The events must be known to be sound."""
    for sentence, query in _CHECKS:
        for ticket_id, key in store.db.execute(query):
            yield sentence.format(ticket=ticket_id, key=key)
    yield from _misdirected(store)


def _misdirected(store: Store) -> Iterator[str]:
    """Replies go to a ticket's customer, who must be someone that its first message names."""
    rows = store.db.execute("""
        SELECT tickets.id, customer, json_extract(CAST(data AS TEXT), '$.sender', '$.reply_to', '$.to', '$.cc') AS named
        FROM tickets
        JOIN messages ON messages.id = (SELECT min(id) FROM messages WHERE ticket_id = tickets.id)
        JOIN content ON content.id = content_id
        WHERE customer != '' AND NOT instr(lower(named), json_quote(customer))
    """)
    # SQLite's lower() knows only ASCII.
    for ticket_id, customer, named in rows:
        if json.dumps(customer, ensure_ascii=False) not in named.lower():
            yield f"The customer of ticket {ticket_id} is not one that its first message names."
