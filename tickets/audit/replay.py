"""Reads a ticket's history from the journal. It calls nothing."""

from dataclasses import replace
from typing import Any

from tickets import clock
from tickets.store import Store
from tickets.store.journal import Entry


def replay(store: Store, ticket_id: int) -> list[Entry]:
    """The events with their content filled in. Erased content reads "erased"; raw mail and files are bytes."""
    ticket = store.tickets.get(ticket_id)
    return [
        replace(entry, fields={name: store.journal.resolve(value) for name, value in entry.fields.items()})
        for entry in store.journal.entries(ticket.id)
    ]


def as_json(entry: Entry) -> dict[str, Any]:
    envelope = {"seq": entry.seq, "at": clock.iso(entry.at, "milliseconds"), "actor": entry.actor, "kind": entry.kind}
    status = {"status": entry.status} if entry.status else {}
    return envelope | status | {name: _jsonable(value) for name, value in entry.fields.items()}


def _jsonable(value: Any) -> Any:
    if isinstance(value, list):
        return [_jsonable(item) for item in value]
    return {"bytes": len(value)} if isinstance(value, bytes) else value
