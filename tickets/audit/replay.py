"""Reads a ticket's history from the journal. It calls nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tickets import events
from tickets.audit.verify import is_intact
from tickets.models import Direction
from tickets.store import Store, crosscheck
from tickets.store.journal import GENESIS, Entry, link
from tickets.util import clock
from tickets.util.errors import DeskError


def replay(store: Store, ticket_id: int) -> list[Entry]:
    """The events with their content filled in. Erased content reads "erased"; raw mail and files are bytes."""
    return [
        replace(entry, fields={name: store.journal.resolve(value) for name, value in entry.fields.items()})
        for entry in history(store, ticket_id)
    ]


def without_side_conversations(entries: list[Entry]) -> list[Entry]:
    """Returns those of `replay`'s entries that a model may read."""
    kept = []
    for entry in entries:
        content = entry.fields.get("mail") or entry.fields.get("draft")
        is_side = isinstance(content, dict) and (content.get("direction") == Direction.SIDE or "side" in content)
        # A file's event does not say which draft it is for. A reply's draft names its own files.
        if not is_side and entry.kind != events.Attached.kind:
            kept.append(entry)
    return kept


def history(store: Store, ticket_id: int) -> list[Entry]:
    """The stored events of the ticket and of those merged into it. It refuses to pass off altered ones as history."""
    family = _family(store, store.tickets.get(ticket_id).id)
    seqs = sorted(seq for member in family for seq in crosscheck.seqs(store, member))
    for seq in seqs:
        previous, body, stored_hash = crosscheck.stored_event(store, seq)
        if link(previous or GENESIS, body) != stored_hash:
            raise _altered(seq)
    entries = [store.journal.entry(seq) for seq in seqs]
    erased = _erased(entries)
    for entry in entries:
        for reference in references(entry):
            row = crosscheck.content(store, reference["content"])
            if row is None and reference["content"] not in erased:
                erased |= _erased([store.journal.entry(seq) for seq in crosscheck.seqs(store, None)])
            if not (is_intact(row, reference, entry.ticket_id) if row else reference["content"] in erased):
                raise _altered(entry.seq)
    return entries


def _family(store: Store, ticket_id: int) -> Iterator[int]:
    yield ticket_id
    for merged in crosscheck.merged_into(store, ticket_id):
        yield from _family(store, merged)


def _erased(entries: list[Entry]) -> set[int]:
    return {number for entry in entries if entry.kind == events.Erased.kind for number in entry.fields["content"]}


def _altered(seq: int) -> DeskError:
    return DeskError(f"Event {seq} is not as it was written; run `desk audit verify`.")


def references(entry: Entry) -> Iterator[dict[str, Any]]:
    """A stored event's references to content."""
    for value in entry.fields.values():
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict))


def whole_request(parts: list[Any]) -> dict[str, Any]:
    """A model request as it was sent. It is stored as all but its messages, then each one's role and each block."""
    messages: list[dict[str, Any]] = []
    for part in parts[1:]:
        if part.keys() == {"role"}:
            messages.append(part | {"content": []})
        else:
            messages[-1]["content"].append(part)
    return {**parts[0], "messages": messages} if parts else {}


def as_json(entry: Entry) -> dict[str, Any]:
    envelope = {"seq": entry.seq, "at": clock.iso(entry.at, "milliseconds"), "actor": entry.actor, "kind": entry.kind}
    placed = {"ticket": entry.ticket_id} | ({"status": entry.status} if entry.status else {})
    fields = {name: _jsonable(value) for name, value in entry.fields.items()}
    if isinstance(raw := entry.fields.get("raw"), bytes):
        fields["raw"]["text"] = raw.decode(errors="replace")
    return envelope | placed | fields


def _jsonable(value: Any) -> Any:
    if isinstance(value, list):
        return [_jsonable(item) for item in value]
    return {"bytes": len(value)} if isinstance(value, bytes) else value
