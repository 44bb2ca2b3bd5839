"""Finds tickets: a queue, or the matches of a query."""

import re

from tickets.lifecycle import Status
from tickets.models import Ticket
from tickets.store import Store


def queue(store: Store, statuses: tuple[Status, ...], limit: int) -> list[Ticket]:
    """Tickets that need a person come most urgent first, the others newest first."""
    for_a_person = statuses[0] in (Status.ESCALATED, Status.REVIEW)
    order = "-severity, -priority, due_at, id" if for_a_person else "id DESC"
    listed = " OR ".join(f"status = '{status}'" for status in statuses)
    return store.tickets.where(f"({listed}) ORDER BY {order} LIMIT ?", (limit,))


def find(store: Store, query: str, limit: int) -> list[Ticket]:
    """Newest first. An empty query finds every ticket."""
    terms = " ".join(f'"{word}"' for word in re.findall(r"\w+", query))
    if not terms:
        return store.tickets.where("true ORDER BY id DESC LIMIT ?", (limit,))
    matches = "SELECT ticket_id FROM messages WHERE id IN (SELECT rowid FROM message_words(?))"
    return store.tickets.where(f"id IN ({matches}) ORDER BY id DESC LIMIT ?", (terms, limit))
