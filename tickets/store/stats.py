"""Counts what happened in a span of time. Each query reads that span only; desk/stats/ says what the counts mean."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from tickets import actors
from tickets.lifecycle import Status
from tickets.models import Reason
from tickets.store import Store, questions
from tickets.store.questions import OpenAsk
from tickets.util import clock

BACKLOG: list[Status] = [each for each in Status if each not in (Status.WAITING, Status.RESOLVED, Status.PARKED)]
"""Where a ticket waits for us. The triggers on backlog_changes draw the same line."""


class Fate(StrEnum):
    """What became of a draft that the AI put up for review."""

    UNEDITED = "unedited"
    EDITED = "edited"
    REJECTED = "rejected"
    ALONE = "alone"
    UNJUDGED = "unjudged"


@dataclass(frozen=True)
class Usage:
    calls: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_micros: int | None
    """Millionths of a US dollar; None if any call had no known price."""


class TicketFacts(NamedTuple):
    """What became of a ticket that a customer opened."""

    id: int
    created_at: float
    status: Status
    inbox: str
    tags: list[str]
    first_reply_seconds: float | None
    first_replier: str | None
    is_history: bool
    """It was imported with its answer, and no worker has seen it."""
    was_drafted: bool
    was_answered_unedited: bool
    """One of the AI's drafts was sent as it stood."""


_DURING = "at >= :start AND at < :end"
_OPENED = "created_at >= :start_epoch AND created_at < :end_epoch AND status != 'parked'"
# Spam says nothing of the workers or the help centre, even if a person parked it only after they had worked on it.
_NOT_PARKED = "(SELECT status FROM tickets WHERE tickets.id = {}.ticket_id) != 'parked'"

_USAGE = f"""
    SELECT json_extract(body, '$.model') AS model, count(*),
        sum(json_extract(body, '$.input_tokens')), sum(json_extract(body, '$.output_tokens')),
        sum(json_extract(body, '$.cache_read_tokens')), sum(json_extract(body, '$.cache_write_tokens')),
        iif(count(json_extract(body, '$.cost_micros')) = count(*), sum(json_extract(body, '$.cost_micros')), NULL)
    FROM counted_events WHERE kind = 'model_called' AND {_DURING} GROUP BY model
"""

_BY_A_PERSON = "NOT instr(json_extract(body, '$.actor'), ':')"

_TICKETS = f"""
    SELECT opened.id, created_at, status, inbox, tags, max(reply.date - created_at, 0), json_extract(body, '$.actor'),
        NOT claim AND status IN ('waiting', 'resolved') AND was_imported,
        EXISTS (SELECT 1 FROM drafts WHERE ticket_id = opened.id AND author GLOB 'ai:*'),
        EXISTS (
            SELECT 1 FROM approvals INDEXED BY approvals_by_ticket CROSS JOIN drafts USING (ticket_id, version)
            WHERE approvals.ticket_id = opened.id AND state = 'sent' AND author GLOB 'ai:*'
        )
    FROM (
        SELECT tickets.*, first.imported AS was_imported FROM tickets CROSS JOIN messages AS first
            ON first.id = (SELECT min(id) FROM messages WHERE ticket_id = tickets.id)
        WHERE {_OPENED} AND merged_into IS NULL AND first.direction = 'in'
    ) AS opened
    LEFT JOIN messages AS reply ON reply.id = (
        SELECT id FROM messages JOIN events USING (seq)
        WHERE messages.ticket_id = opened.id AND direction = 'out' AND NOT json_extract(body, '$.automated')
        ORDER BY messages.date LIMIT 1
    )
    LEFT JOIN events ON events.seq = reply.seq
"""

_REPLIES_BY_PERSON = f"""
    SELECT approver, count(*), sum(author GLOB 'ai:*')
    FROM counted_events AS sent CROSS JOIN approvals ON approvals.id = json_extract(body, '$.approval_id')
        LEFT JOIN drafts ON (drafts.ticket_id, drafts.version) = (approvals.ticket_id, approvals.version)
    WHERE kind = 'sent' AND {_DURING} AND NOT instr(approver, ':') GROUP BY approver
"""

_OFFERED = f"""
    kind = 'drafted' AND {_DURING} AND json_extract(body, '$.status') = 'review'
    AND json_extract(body, '$.actor') != '{actors.INCIDENT}'
"""

# Unless the draft itself was sent, the first thing to displace it decides. A new message or a merge says nothing of it.
_FATES = f"""
    SELECT (
        SELECT json_extract(body, '$.workers') FROM events
        WHERE ticket_id = offered.ticket_id AND seq < offered.seq AND kind = 'planned' ORDER BY seq DESC LIMIT 1
    ) AS workers, coalesce((
        SELECT iif(instr(approver, ':'), 'alone', 'unedited') FROM approvals INDEXED BY approvals_by_ticket
        WHERE ticket_id = offered.ticket_id AND version = json_extract(offered.body, '$.version') AND state = 'sent'
    ), (
        SELECT CASE
            WHEN kind = 'drafted' THEN iif(instr(json_extract(body, '$.actor'), ':'), 'unjudged', 'edited')
            WHEN kind IN ('merged', 'side_mail_begun', 'split') THEN 'unjudged'
            WHEN json_extract(body, '$.direction') = 'in' THEN 'unjudged'
            ELSE 'rejected'
        END
        FROM events
        WHERE ticket_id = offered.ticket_id AND seq > offered.seq AND (
            kind IN ('drafted', 'revision_requested', 'rerouted', 'closed', 'side_mail_begun')
            OR kind IN ('message_added', 'merged', 'split') AND json_extract(body, '$.status') IS NOT NULL
            OR kind = 'escalated' AND json_extract(body, '$.reason') = 'taken_over'
        )
        ORDER BY seq LIMIT 1
    ), 'unjudged') AS fate, count(*)
    FROM counted_events AS offered WHERE {_OFFERED} AND {_NOT_PARKED.format("offered")} GROUP BY workers, fate
"""

_RESOLUTIONS = f"""
    WITH closed AS (
        SELECT ticket_id, min(seq) AS seq FROM counted_events WHERE kind = 'closed' AND {_DURING} GROUP BY +ticket_id
    )
    SELECT CASE
        WHEN status != 'resolved' OR (SELECT seq FROM messages WHERE id = last_message_id) > (
            SELECT min(seq) FROM events WHERE ticket_id = tickets.id AND kind IN ('sent', 'closed')
        ) THEN 'reopened'
        WHEN (
            SELECT min(instr(approver, ':')) FROM approvals INDEXED BY approvals_by_ticket
            WHERE ticket_id = tickets.id AND state = 'sent'
        ) AND NOT EXISTS (
            SELECT 1 FROM events WHERE ticket_id = tickets.id AND (
                kind = 'escalated' OR NOT instr(json_extract(body, '$.actor'), ':')
                OR json_extract(body, '$.direction') = 'out' AND json_extract(body, '$.actor') = '{actors.INTAKE}'
            )
        ) THEN 'alone'
        ELSE 'with_a_person'
    END AS how, count(*)
    FROM closed CROSS JOIN tickets ON tickets.id = closed.ticket_id
    WHERE claim > 0 AND merged_into IS NULL GROUP BY how
"""

_REVISIONS = f"""
    SELECT kind, count(*) FROM counted_events WHERE {_DURING} AND (
        kind IN ('revision_requested', 'rerouted')
        OR kind = 'reviewed' AND json_extract(body, '$.decision') = 'revise'
        OR kind = 'checked' AND NOT json_extract(body, '$.passed')
    ) GROUP BY kind
"""

_NOT_SENSITIVE = f"""
    SELECT count(DISTINCT ticket_id) FROM counted_events AS stopped
    WHERE kind = 'escalated' AND {_DURING} AND json_extract(body, '$.reason') = 'sensitive' AND EXISTS (
        SELECT 1 FROM events WHERE ticket_id = stopped.ticket_id AND seq > stopped.seq AND kind = 'not_sensitive'
    )
"""

_SPAM = """
    SELECT count(*) FROM tickets
    WHERE created_at >= :start_epoch AND created_at < :end_epoch AND +status = 'parked'
        AND EXISTS (SELECT 1 FROM events WHERE ticket_id = tickets.id AND kind = 'marked_spam')
"""


class Span:
    """From `start` up to, but not including, `end`."""

    def __init__(self, store: Store, start: datetime, end: datetime) -> None:
        self._store = store
        self._bounds = {
            "start": clock.iso(start, "milliseconds"),
            "end": clock.iso(end, "milliseconds"),
            "start_epoch": start.timestamp(),
            "end_epoch": end.timestamp(),
        }

    def _rows(self, sql: str, **parameters: object) -> list[Any]:
        return list(self._store.db.execute(sql, self._bounds | parameters).fetchall())

    def _number(self, sql: str, **parameters: object) -> int:
        return int(self._rows(sql, **parameters)[0][0])

    def opened(self) -> int:
        return self._number(f"SELECT count(*) FROM tickets WHERE {_OPENED}")

    def replies(self) -> int:
        return self._number(f"SELECT count(*) FROM counted_events WHERE kind = 'sent' AND {_DURING}")

    def backlog_change(self) -> int:
        return self._number("SELECT total(change) FROM backlog_changes WHERE at >= :start_epoch AND at < :end_epoch")

    def tickets(self) -> list[TicketFacts]:
        """Returns the tickets that customers opened."""
        return [
            TicketFacts(ticket_id, at, Status(status), inbox, json.loads(tags), seconds, replier, *map(bool, flags))
            for ticket_id, at, status, inbox, tags, seconds, replier, *flags in self._rows(_TICKETS)
        ]

    def vectors(self) -> list[tuple[int, bytes]]:
        """Returns the id and vector of each ticket that the service has read, oldest first."""
        return self._rows(
            "SELECT ticket_id, vector FROM ticket_vectors"
            " WHERE vector NOTNULL AND created_at >= :start_epoch AND created_at < :end_epoch ORDER BY created_at"
        )

    def replies_by_person(self) -> dict[str, tuple[int, int]]:
        """Returns how many replies each person approved, and how many of those were the AI's draft as it stood."""
        return {person: (sent, unedited or 0) for person, sent, unedited in self._rows(_REPLIES_BY_PERSON)}

    def closed_by_person(self) -> dict[str, int]:
        return dict(
            self._rows(
                "SELECT json_extract(body, '$.actor') AS person, count(DISTINCT +ticket_id) FROM counted_events"
                f" WHERE kind = 'closed' AND {_DURING} AND {_BY_A_PERSON} GROUP BY person"
            )
        )

    def escalations(self) -> Counter[Reason]:
        """A ticket counts once for each reason."""
        rows = self._rows(
            "SELECT json_extract(body, '$.reason') AS reason, count(DISTINCT ticket_id) FROM counted_events"
            f" WHERE kind = 'escalated' AND {_DURING} AND {_NOT_PARKED.format('counted_events')} GROUP BY reason"
        )
        return Counter({Reason(reason): tickets for reason, tickets in rows})

    def not_sensitive(self) -> int:
        """The tickets stopped as sensitive of which a person later said that they were not."""
        return self._number(_NOT_SENSITIVE)

    def spam(self) -> int:
        return self._number(_SPAM)

    def fates(self) -> list[tuple[list[str], Fate, int]]:
        """How many drafts of each team of workers met each fate."""
        return [(json.loads(workers or "[]"), Fate(fate), drafts) for workers, fate, drafts in self._rows(_FATES)]

    def resolutions(self) -> Counter[str]:
        """The closed tickets that the AI had seen: `alone`, `with_a_person` or `reopened`."""
        return Counter(dict(self._rows(_RESOLUTIONS)))

    def revisions(self) -> Counter[str]:
        """By the kind of event that sent work back."""
        return Counter(dict(self._rows(_REVISIONS)))

    def usage(self) -> dict[str, Usage]:
        """By model."""
        return {model: Usage(*figures) for model, *figures in self._rows(_USAGE)}

    def tickets_with_model_calls(self) -> int:
        return self._number(
            f"SELECT count(DISTINCT +ticket_id) FROM counted_events WHERE kind = 'model_called' AND {_DURING}"
        )

    def open_asks(self, limit: int) -> list[OpenAsk]:
        """Returns what nothing could answer, from the latest `limit` cases. Erased ones are gone."""
        return questions.during(self._store, str(self._bounds["start"]), str(self._bounds["end"]), limit)


def overdue(store: Store, now: datetime) -> int:
    """Tickets in the backlog whose customer should have heard from us by now."""
    statuses = [status for status in BACKLOG if status is not Status.SNOOZED]
    sql = f"SELECT count(*) FROM tickets WHERE status IN ({', '.join('?' * len(statuses))}) AND due_at < ?"
    return int(store.db.execute(sql, [*statuses, now.timestamp()]).fetchone()[0])
