"""The actions table: everything that the desk has begun to do besides sending mail."""

from datetime import datetime

from sqlite_utils import Database

from tickets import transitions
from tickets.models import Action, ActionState, StoredAction
from tickets.money import Money
from tickets.store.journal import Entry
from tickets.store.messages import Messages
from tickets.util import clock

# An action outlives the erasure of its content, or the same charge could be refunded again.
_SELECT = """
    SELECT actions.id, actions.ticket_id, approval_id, leaves, key, state, started_at, attempts, runner,
        data, name, amount, currency
    FROM actions LEFT JOIN content ON content.id = content_id
"""


def _erased(kind: str, target: str, amount: int | None, currency: str) -> Action:
    money = None if amount is None else Money(minor=amount, currency=currency)
    effect = f"{kind} of {money}" if money else kind
    return Action(kind=kind, worker="", effect=f"{effect} (the details were erased).", target=target, money=money)


class Actions:
    def __init__(self, db: Database, messages: Messages) -> None:
        self._db = db
        self._messages = messages

    def _where(self, condition: str, *parameters: object, target: str = "") -> list[StoredAction]:
        rows = list(self._db.query(f"{_SELECT} WHERE {condition} ORDER BY actions.id", parameters))
        for row in rows:
            data, kind, amount, currency = map(row.pop, ("data", "name", "amount", "currency"))
            action = Action.model_validate_json(data) if data else _erased(kind, target, amount, currency)
            row.update(action=action, state=ActionState(row["state"]))
            row.update(started_at=clock.from_epoch(row["started_at"]))
        return [StoredAction(**row) for row in rows]

    def subject(self, customer: str, action: Action) -> bytes:
        return self._messages.fingerprint("action", customer, action.kind, action.target)

    def next_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) + 1 FROM actions").fetchone()[0])

    def insert(self, started: Entry, customer: str, action: Action, runner: str | None) -> None:
        copied = ("approval_id", "name", "amount", "currency", "leaves", "key", "state")
        row = {name: started.fields[name] for name in copied} | {
            "id": started.fields["action_id"],
            "ticket_id": started.ticket_id,
            "seq": started.seq,
            "content_id": started.content_id("action"),
            "subject": self.subject(customer, action),
            "started_at": started.at.timestamp(),
            "runner": runner,
        }
        self._db.execute(f"INSERT INTO actions ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)

    def get(self, action_id: int) -> StoredAction | None:
        return next(iter(self._where("actions.id = ?", action_id)), None)

    def of_ticket(self, ticket_id: int) -> list[StoredAction]:
        """With those of the tickets merged into it."""
        family = """
            WITH RECURSIVE family (id) AS (
                SELECT ? UNION SELECT tickets.id FROM tickets JOIN family ON tickets.merged_into = family.id
            ) SELECT id FROM family
        """
        return self._where(f"actions.ticket_id IN ({family})", ticket_id)

    def like(self, customer: str, action: Action) -> list[StoredAction]:
        """The actions of this kind on this target, from any of the customer's tickets, unless they failed."""
        return self._where("subject = ? AND state != 'failed'", self.subject(customer, action), target=action.target)

    def tasks(self) -> list[StoredAction]:
        """What a person has to do elsewhere, or to find out about, and then tick off."""
        return self._where("state IN ('task', 'unknown')")

    def to_check(self, now: datetime) -> list[StoredAction]:
        return self._where("state IN ('started', 'pending') AND check_at <= ?", now.timestamp())

    def moved_since(self, since: datetime, currency: str) -> int:
        """Minor units. Whatever has not certainly failed counts."""
        sql = "SELECT coalesce(sum(amount), 0) FROM actions WHERE currency = ? AND started_at > ? AND state != 'failed'"
        return int(self._db.execute(sql, (currency, since.timestamp())).fetchone()[0])

    def take(self, action_id: int, runner: str) -> None:
        self._db.execute("UPDATE actions SET runner = ? WHERE id = ?", (runner, action_id))

    def count_attempt(self, action_id: int) -> None:
        self._db.execute("UPDATE actions SET attempts = attempts + 1 WHERE id = ?", (action_id,))

    def set_state(self, action_id: int, state: ActionState, check_at: datetime) -> None:
        (before,) = self._db.execute("SELECT state FROM actions WHERE id = ?", (action_id,)).fetchone()
        transitions.check(transitions.ACTIONS, f"Action {action_id}", ActionState(before), state)
        sql = "UPDATE actions SET state = ?, check_at = ?, runner = NULL WHERE id = ?"
        self._db.execute(sql, (state, check_at.timestamp(), action_id))
