"""The drafts table: every version of every reply."""

import json

from sqlite_utils import Database

from tickets.models import Envelope, StoredDraft, Ticket
from tickets.store.journal import Entry

_SINCE_THE_LAST_REPLY = """
    SELECT version FROM drafts WHERE ticket_id = :id AND seq > (
        SELECT coalesce(max(seq), 0) FROM messages WHERE ticket_id = :id AND direction = 'out'
    ) AND version NOT IN (
        SELECT json_extract(body, '$.version') FROM events WHERE ticket_id = :id AND kind = 'incident_letter'
    ) ORDER BY version DESC
"""


class Drafts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def next_version(self, ticket_id: int) -> int:
        row = self._db.execute("SELECT coalesce(max(version), 0) + 1 FROM drafts WHERE ticket_id = ?", (ticket_id,))
        return int(row.fetchone()[0])

    def insert(self, drafted: Entry) -> None:
        row = {
            "ticket_id": drafted.ticket_id,
            "version": drafted.fields["version"],
            "seq": drafted.seq,
            "content_id": drafted.content_id("draft"),
            "author": drafted.actor,
        }
        self._db.table("drafts").insert(row)

    def get(self, ticket_id: int, version: int) -> StoredDraft | None:
        row = self._db.execute(
            "SELECT author, data FROM drafts JOIN content ON content.id = content_id"
            " WHERE drafts.ticket_id = ? AND version = ?",
            (ticket_id, version),
        ).fetchone()
        return StoredDraft(version=version, author=row[0], **json.loads(row[1])) if row else None

    def current(self, ticket: Ticket) -> StoredDraft | None:
        return self.get(ticket.id, ticket.draft_version) if ticket.draft_version else None

    def unsent_envelope(self, ticket_id: int) -> Envelope:
        """Returns the recipients and files of the latest draft of a reply, if no reply has gone since.

        A side mail and an incident's letter have recipients of their own, which bind no reply.
        """
        for (version,) in self._db.execute(_SINCE_THE_LAST_REPLY, {"id": ticket_id}).fetchall():
            draft = self.get(ticket_id, version)
            if draft is None or draft.side is None:
                return draft.envelope if draft else Envelope()
        return Envelope()
