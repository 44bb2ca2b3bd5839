"""Finds what was changed behind the journal's back. It streams: memory does not grow with the journal."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from tickets import events
from tickets.store import Store, crosscheck
from tickets.store.crosscheck import ContentRow
from tickets.store.journal import GENESIS, SALT_BYTES, commitment, link

MOST_REPORTED = 20
_MOST_REMEMBERED = 4096


@dataclass(frozen=True)
class Report:
    events: int
    head: str
    damage: list[str]
    """Sentences that name the place; at most MOST_REPORTED. Empty when all is sound."""


def verify(store: Store, saved_head: bytes | None = None) -> Report:
    """`saved_head` is the head at some earlier time, kept where whoever can write the database cannot."""
    # SQLite's share of the work needs no Python, so it runs meanwhile on a connection of its own.
    with ThreadPoolExecutor(1) as pool, store.snapshot():
        file, tables = (pool.submit(_apart, store.path, check) for check in (_file, crosscheck.disagreements))
        journal = list(islice(_journal(store, saved_head), MOST_REPORTED))
        seq, head = store.journal.head()
        # Each check reads by means that the one before vouches for, so only the first to find damage is believed.
        return Report(seq, head.hex(), file.result() or journal or tables.result())


def _apart(path: Path, check: Callable[[Store], Iterator[str]]) -> list[str]:
    with Store(path) as store, store.snapshot():
        return list(islice(check(store), MOST_REPORTED))


def is_intact(row: ContentRow, reference: dict[str, Any], ticket_id: int | None) -> bool:
    """Whether this is the content that an event of this ticket committed to."""
    _, owner, is_json, salt, data = row
    if len(salt) != SALT_BYTES or owner not in (None, ticket_id):
        return False
    return bool(commitment(salt, is_json, owner is None, data) == reference["sha256"])


def _file(store: Store) -> Iterator[str]:
    for fault in crosscheck.file_faults(store):
        yield f"The file is damaged: {fault}."


def _place(seq: int, ticket_id: int | None) -> str:
    return f"{seq}" if ticket_id is None else f"{seq} (ticket {ticket_id})"


def _journal(store: Store, saved_head: bytes | None) -> Iterator[str]:
    contents = _Contents(store)
    last, previous, is_whole = 0, GENESIS, True
    passed_head = saved_head in (None, GENESIS)
    for seq, ticket_id, kind, body, stored_hash in crosscheck.events(store):
        event = _read(body)
        if seq == last + 1 == event.get("seq") and link(previous, body) == stored_hash:
            if kind != event.get("kind") or ticket_id != event.get("ticket"):
                yield f"Event {_place(seq, event.get('ticket'))} is filed under another ticket or kind than its own."
            elif is_whole and (faults := contents.check(event)):
                yield from faults
        else:
            is_whole = False
            yield _break(last, seq, ticket_id, event)
        last, previous = seq, stored_hash
        passed_head = passed_head or stored_hash == saved_head
    if not passed_head:
        yield f"The saved head is not in the journal, which ends at event {last}: it was cut short or rewritten."
    if is_whole:
        yield from contents.unaccounted(last)


def _read(body: bytes) -> dict[str, Any]:
    """Empty if it is not an event at all."""
    try:
        event = from_json(body)
    except ValueError:
        return {}
    return event if isinstance(event, dict) else {}


def _break(last: int, seq: int, ticket_id: int | None, event: dict[str, Any]) -> str:
    if seq == last + 2:
        return f"Event {last + 1} was removed."
    if seq > last + 2:
        return f"Events {last + 1} to {seq - 1} were removed."
    if event.get("seq", seq) != seq:
        return f"Event {_place(seq, ticket_id)} is out of order: it was written as event {event['seq']}."
    return f"Event {_place(seq, ticket_id)} does not follow from the one before: one of them was changed or inserted."


class _Contents:
    """Checks content against the events that refer to it.

    Content is numbered in the order that events first refer to it, so one pass over it keeps step with the journal.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows = crosscheck.contents(store)
        self._next = next(self._rows, None)
        self._highest = 0
        self._intact: dict[int, tuple[str, int | None]] = {}
        """The hash and owner of content checked lately, as a prompt or a mail is referred to again and again."""
        self._missing: dict[int, str] = {}
        """Where each was first needed. An erasure later in the journal may account for it."""

    def check(self, event: dict[str, Any]) -> list[str]:
        faults: list[str] = []
        for value in event.values():
            if (shape := type(value)) is dict:
                self._check(value, event, faults)
            elif shape is list and value and type(value[0]) is dict:
                for item in value:
                    self._check(item, event, faults)
        if event["kind"] == events.Erased.kind:
            faults += [
                f"Content {content_id} is there, though event {event['seq']} erased it."
                for content_id in event["content"]
                if not self._missing.pop(content_id, None) and crosscheck.content(self._store, content_id)
            ]
        return faults

    def _check(self, reference: dict[str, Any], event: dict[str, Any], faults: list[str]) -> None:
        content_id, promised, ticket_id = reference["content"], reference["sha256"], event.get("ticket")
        if content_id > self._highest:
            self._highest, row = content_id, None
            while self._next and self._next[0] <= content_id:
                if self._next[0] == content_id:
                    row = self._next
                else:
                    faults.append(f"Content {self._next[0]} belongs to no event.")
                self._next = next(self._rows, None)
        elif self._intact.get(content_id) in ((promised, ticket_id), (promised, None)):
            return
        else:
            row = crosscheck.content(self._store, content_id)
        if row is None:
            self._missing.setdefault(content_id, _place(event["seq"], ticket_id))
        elif not is_intact(row, reference, ticket_id):
            faults.append(f"The content of event {_place(event['seq'], ticket_id)} was changed.")
        else:
            if len(self._intact) == _MOST_REMEMBERED:
                self._intact.clear()
            self._intact[content_id] = promised, row[1]

    def unaccounted(self, last: int) -> Iterator[str]:
        for place in self._missing.values():
            yield f"The content of event {place} was deleted, and no erasure accounts for it."
        if self._next:
            yield f"Content {self._next[0]} belongs to no event: events after {last} may have been removed."
