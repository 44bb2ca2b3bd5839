"""The approvals table, which is also the queue of outgoing mail."""

from datetime import datetime

from sqlite_utils import Database

from tickets import transitions
from tickets.models import Approval, ApprovalState
from tickets.util import clock


class Approvals:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _where(self, condition: str, *parameters: object) -> list[Approval]:
        rows = list(self._db.query(f"SELECT * FROM approvals WHERE {condition}", parameters))
        for row in rows:
            row.update(release_at=clock.from_epoch(row["release_at"]), state=ApprovalState(row["state"]))
        return [Approval(**row) for row in rows]

    def insert(self, ticket_id: int, version: int, message_id: int, approver: str, release_at: datetime) -> Approval:
        inserted = self._db.execute(
            "INSERT INTO approvals (ticket_id, version, message_id, approver, release_at, state)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (ticket_id, version, message_id, approver, release_at.timestamp(), ApprovalState.PENDING),
        )
        return self.get(inserted.lastrowid or 0)

    def get(self, approval_id: int) -> Approval:
        return self._where("id = ?", approval_id)[0]

    def latest(self, ticket_id: int) -> Approval | None:
        return next(iter(self._where("ticket_id = ? ORDER BY id DESC LIMIT 1", ticket_id)), None)

    def due(self, now: datetime) -> list[Approval]:
        return self._where("state = 'pending' AND release_at <= ? ORDER BY release_at", now.timestamp())

    def in_state(self, state: ApprovalState) -> list[Approval]:
        return self._where("state = ? ORDER BY release_at", state)

    def sent_since(self, ticket_id: int, approval_id: int) -> bool:
        """Whether this approval's reply, or a later one, has gone to the customer. A side mail is no reply."""
        query = (
            "SELECT 1 FROM events WHERE ticket_id = ? AND kind = 'sent' AND json_extract(body, '$.approval_id') >= ?"
        )
        return self._db.execute(query, (ticket_id, approval_id)).fetchone() is not None

    def sent_alone(self, limit: int) -> list[Approval]:
        """The replies that no person approved, newest first."""
        return self._where("approver GLOB 'ai:*' AND state = 'sent' ORDER BY id DESC LIMIT ?", limit)

    def count_sent_alone(self, ticket_id: int) -> int:
        return len(self._where("ticket_id = ? AND approver GLOB 'ai:*' AND state = 'sent'", ticket_id))

    def _check(self, approval_id: int, state: ApprovalState) -> None:
        transitions.check(transitions.APPROVALS, f"Approval {approval_id}", self.get(approval_id).state, state)

    def set_state(self, approval_id: int, state: ApprovalState) -> None:
        self._check(approval_id, state)
        self._db.execute("UPDATE approvals SET state = ?, runner = NULL WHERE id = ?", (state, approval_id))

    def start(self, approval_id: int, runner: str) -> None:
        self._check(approval_id, ApprovalState.STARTED)
        self._db.execute(
            "UPDATE approvals SET state = 'started', runner = ?, attempts = attempts + 1 WHERE id = ?",
            (runner, approval_id),
        )

    def postpone(self, approval_id: int, until: datetime) -> None:
        self._check(approval_id, ApprovalState.PENDING)
        self._db.execute(
            "UPDATE approvals SET state = 'pending', runner = NULL, release_at = ? WHERE id = ?",
            (until.timestamp(), approval_id),
        )
