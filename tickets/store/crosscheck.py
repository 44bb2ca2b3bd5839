"""What verification reads: the journal as stored, and the rows of other tables that disagree with it."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database
from sqlite_utils.utils import sqlite3

from tickets.models import Action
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


def _said(name: str) -> str:
    return f"json_extract(CAST(data AS TEXT), '$.{name}')"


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

_SPLITS = _differing(
    f"""
    SELECT (SELECT ticket_id FROM messages WHERE id = {_field("message_id")}) AS ticket_id,
        {_field("message_id")} AS key, {_field("into")}
    FROM events WHERE kind = 'split'
    """,
    "SELECT ticket_id, id AS key, split_into FROM messages WHERE split_into NOTNULL",
)

_MESSAGE_DATES = f"""
    SELECT messages.ticket_id, messages.id
    FROM messages JOIN content ON content.id = content_id JOIN events USING (seq)
    WHERE abs(date - strftime('%s', coalesce({_said("date")}, {_field("at")}))) > 2
"""

# A ticket is as old as its first event, or as the message in that event if that is older.
_CREATION_TIMES = f"""
    SELECT tickets.id, 0 FROM tickets
    JOIN events ON events.seq = (SELECT min(seq) FROM events WHERE ticket_id = tickets.id)
    LEFT JOIN messages ON kind = 'message_added' AND messages.id = {_field("message_id")}
    WHERE abs(created_at - min(coalesce(date, 1e12), strftime('%s', {_field("at")}) + 0)) > 60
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
    WHEN 'send_started' THEN 'started' WHEN 'sent' THEN 'sent' WHEN 'side_mail_sent' THEN 'sent' END"""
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

_INBOXES = f"""
    SELECT id, inbox FROM tickets WHERE inbox != coalesce({_latest(_field("inbox"), "id", "kind = 'filed'")}, 'default')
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

_MERGES = _differing(
    f"""
    SELECT ticket_id, {_field("into")} AS key FROM events WHERE kind = 'merged' AND ticket_id = {_field("source")}
    """,
    "SELECT id AS ticket_id, merged_into AS key FROM tickets WHERE merged_into NOTNULL",
)

_CLEARING = "kind IN ('handed_back', 'rerouted')"
# Whether it has an owner, which is what keeps the AI out. After a merge the events do not say who.
_OWNERS = _differing(
    f"""
    SELECT ticket_id, 0 AS key FROM (
        SELECT ticket_id, kind, max(seq) FROM events
        WHERE kind IN ('handed_back', 'rerouted', 'escalated') AND ({_CLEARING} OR {_field("reason")} = 'taken_over')
        GROUP BY ticket_id
    ) WHERE kind = 'escalated'
    """,
    "SELECT id AS ticket_id, 0 AS key FROM tickets WHERE owner != ''",
)

# Only too much is looked for: with too little cleared, a person merely sees a trigger again.
_CLEARED = f"""
    SELECT id, cleared_through FROM tickets
    WHERE cleared_through != 0 AND NOT EXISTS (
        SELECT 1 FROM messages WHERE id = cleared_through AND seq < {_latest("seq", "tickets.id", _CLEARING)}
    )
"""

# It is a customer's message, and none that asked for an answer is later. An imported one may be old news.
_LAST_MESSAGES = f"""
    SELECT id, last_message_id FROM tickets
    WHERE last_message_id != 0 AND NOT EXISTS (
        SELECT 1 FROM messages JOIN tickets AS holder ON holder.id = ticket_id
        WHERE messages.id = tickets.last_message_id AND direction = 'in'
            AND (holder.id = tickets.id OR holder.merged_into NOTNULL)
    )
    UNION SELECT tickets.id, last_message_id FROM messages JOIN tickets ON tickets.id = messages.ticket_id
    WHERE direction = 'in' AND messages.id > last_message_id AND split_into ISNULL
        AND (
            SELECT iif(imported, {_field("status")} = 'new', NOT {_field("automated")})
            FROM events WHERE seq = messages.seq
        )
        AND NOT EXISTS (SELECT 1 FROM events WHERE ticket_id = tickets.id AND kind = 'erased' AND {_field("whole")})
    UNION SELECT survivor.id, survivor.last_message_id
    FROM tickets AS source JOIN tickets AS survivor ON survivor.id = source.merged_into
    WHERE source.merged_into NOTNULL AND survivor.last_message_id < source.last_message_id AND survivor.customer != ''
"""

_FINGERPRINTS = f"""
    SELECT DISTINCT ticket_id, 0 FROM (
        SELECT events.ticket_id, upper({_field("fingerprint")}) AS told FROM messages JOIN events USING (seq)
        WHERE told NOTNULL
        EXCEPT SELECT ticket_id, hex(fingerprint) FROM fingerprints
    )
"""

_PAUSE = f"""
    SELECT 0, 0 WHERE (SELECT value FROM meta WHERE key = 'paused_by') IS NOT (
        SELECT iif(kind = 'paused', {_field("actor")}, NULL) FROM events
        WHERE ticket_id ISNULL AND kind IN ('paused', 'resumed') ORDER BY seq DESC LIMIT 1
    )
"""

_ADDRESSED = f"""
    SELECT json_extract(CAST(data AS TEXT), '$') FROM events JOIN content ON content.id = {_field("customer.content")}
    WHERE events.ticket_id = tickets.id AND kind = 'addressed' ORDER BY seq DESC LIMIT 1
"""


def _of_incident(value: str, condition: str) -> str:
    its_own = f"ticket_id ISNULL AND {_field('incident_id')} = id"
    return f"(SELECT {value} FROM events WHERE {its_own} AND ({condition}) ORDER BY seq DESC LIMIT 1)"


_INCIDENT_REPLY = _of_incident(
    f"coalesce({_field('text.content')}, {_field('reply_id')})",
    f"kind = 'incident_undone' OR kind = 'incident_answered' AND NOT {_field('resolves')}",
)
_INCIDENTS = _differing(
    f"""
    SELECT 0 AS ticket_id, id AS key, {_of_incident(_field("state"), "kind = 'incident_changed'")},
        {_of_incident(_field("title.content"), "kind = 'incident_named'")}, {_INCIDENT_REPLY}
    FROM (
        SELECT DISTINCT {_field("incident_id")} AS id FROM events WHERE ticket_id ISNULL AND kind = 'incident_changed'
    )
    """,
    "SELECT 0 AS ticket_id, id AS key, state, title_id, reply_id FROM incidents",
)

_INCIDENT_TICKETS = _differing(
    f"""
    SELECT ticket_id, key, message_id, is_removed FROM (
        SELECT ticket_id, {_field("incident_id")} AS key, {_field("message_id")} AS message_id,
            kind = 'left_incident' AS is_removed, max(seq)
        FROM events WHERE kind IN ('joined_incident', 'left_incident') GROUP BY ticket_id
    )
    """,
    "SELECT ticket_id, incident_id AS key, iif(is_removed, NULL, message_id), is_removed FROM incident_tickets",
)

_QUEUE_COUNTS = _differing(
    "SELECT 0 AS ticket_id, status AS key, count(*) FROM tickets GROUP BY status",
    "SELECT 0 AS ticket_id, status AS key, tickets FROM queue_counts WHERE tickets != 0",
)

_CHECKS = [
    ("Message {key} of ticket {ticket} is not as the journal has it.", _MESSAGES),
    ("Whether message {key} of ticket {ticket} was split off is not as the journal has it.", _SPLITS),
    ("The date of message {key} of ticket {ticket} is not as the journal has it.", _MESSAGE_DATES),
    ("Draft {key} of ticket {ticket} is not as the journal has it.", _DRAFTS),
    ("Approval {key} of ticket {ticket} is not as the journal has it.", _APPROVALS),
    ("The state of approval {key} of ticket {ticket} is not as the journal has it.", _APPROVAL_STATES),
    ("Action {key} of ticket {ticket} is not as the journal has it.", _ACTIONS),
    ("The state or time of action {key} of ticket {ticket} is not as the journal has it.", _ACTION_STATES),
    ("Ticket {ticket} is in only one of the tickets table and the journal.", _TICKETS),
    ("When ticket {ticket} was opened is not as the journal has it.", _CREATION_TIMES),
    ("The status of ticket {ticket}, {key}, is not as the journal has it.", _STATUSES),
    ("The inbox of ticket {ticket}, {key}, is not as the journal has it.", _INBOXES),
    ("The escalation of ticket {ticket} is not as the journal has it.", _ESCALATIONS),
    ("The current draft of ticket {ticket}, {key}, is not its latest.", _CURRENT_DRAFTS),
    ("The merge of ticket {ticket} into ticket {key} is not as the journal has it.", _MERGES),
    ("Whether a person has taken ticket {ticket} over is not as the journal has it.", _OWNERS),
    ("Ticket {ticket} is cleared through message {key}, which no person cleared.", _CLEARED),
    ("The customer's last message on ticket {ticket}, {key}, is not as the journal has it.", _LAST_MESSAGES),
    ("A fingerprint of ticket {ticket} is missing, so its mail could be taken in again.", _FINGERPRINTS),
    ("Whether the desk is paused, or by whom, is not as the journal has it.", _PAUSE),
    ("Incident {key} is not as the journal has it.", _INCIDENTS),
    ("The place of ticket {ticket} in incident {key} is not as the journal has it.", _INCIDENT_TICKETS),
    ("The count of {key} tickets is not that of the tickets table.", _QUEUE_COUNTS),
]


def disagreements(store: Store) -> Iterator[str]:
    """A sentence for each row that was altered behind the journal's back. The events must be known to be sound."""
    for sentence, query in _CHECKS:
        for ticket_id, key in store.db.execute(query):
            yield sentence.format(ticket=ticket_id, key=key)
    yield from _misdirected(store)
    if _has_its_key(store):
        yield from _disguised_actions(store)
    else:
        yield "The key of the fingerprints is not the one that they were made with."


def _misdirected(store: Store) -> Iterator[str]:
    """Replies go to a ticket's customer: whoever its first message is from, or else is to."""
    rows = store.db.execute(f"""
        SELECT tickets.id, customer, iif(
            direction = 'in',
            coalesce({_said("reply_to")}, {_said("sender")}),
            coalesce(({_ADDRESSED}), {_said("to[0]")}, {_said("cc[0]")})
        ) AS named
        FROM tickets
        LEFT JOIN messages ON messages.id = (SELECT min(id) FROM messages WHERE ticket_id = tickets.id)
        LEFT JOIN content ON content.id = content_id
        WHERE customer != '' AND customer IS NOT lower(named) ORDER BY tickets.id
    """)
    # SQLite's lower() knows only ASCII.
    for ticket_id, customer, named in rows:
        if customer != (named or "").lower():
            yield f"The customer of ticket {ticket_id} is not as the journal has it."


def _disguised_actions(store: Store) -> Iterator[str]:
    """An action is found again by its subject, so under another the same charge could be refunded twice."""
    rows = store.db.execute("""
        SELECT actions.id, actions.ticket_id, actions.subject, customer, data
        FROM actions JOIN tickets ON tickets.id = actions.ticket_id LEFT JOIN content ON content.id = content_id
    """)
    for action_id, ticket_id, subject, customer, data in rows:
        if data is None:
            erasures = store.journal.entries(ticket_id, "erased")
            is_sound = any(f"{action_id}:{subject.hex()}" in erased.fields["subjects"] for erased in erasures)
        else:
            is_sound = subject == store.actions.subject(customer, Action.model_validate_json(data))
        if not is_sound:
            yield f"The subject of action {action_id} of ticket {ticket_id} is not as the journal has it."


def _has_its_key(store: Store) -> bool:
    """Under another key no mail or action would be recognised again. One mail with a Message-ID shows which it is."""
    sample = store.db.execute(f"""
        SELECT {_field("fingerprint")} AS told, {_said("message_id")} AS named, coalesce({_said("sender")}, '')
        FROM messages JOIN events USING (seq) JOIN content ON content.id = {_field("mail.content")}
        WHERE told NOTNULL AND named NOTNULL ORDER BY messages.id LIMIT 1
    """).fetchone()
    if not re.fullmatch("[0-9A-F]{64}", store.meta.get("fingerprint_key") or ""):
        return False
    if sample is None:
        return True
    by_message_id = store.messages.fingerprint("mail", sample[1], sample[2].lower())
    # A later mail under the same Message-ID is in the journal by its content.
    return sample[0] == by_message_id.hex() or store.messages.recognise(by_message_id) is not None
