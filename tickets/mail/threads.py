"""Decides whether a message is a duplicate, and which ticket it continues."""

import hashlib
import re
from collections.abc import Iterator
from datetime import timedelta

from tickets import clock
from tickets.models import Arrival, Direction, Mail, Ticket
from tickets.store import Store

_PREFIXES = re.compile(r"^(?:\s*(?:re|aw|sv|vs|antw|odp|res|rif|ynt|回复|回覆|答复)\s*(?:\[\d+\])?\s*[:：])+", re.I)
SUBJECT_WINDOW = timedelta(days=30)


def without_prefixes(subject: str) -> str:
    return " ".join(_PREFIXES.sub("", subject).split())


def topic(subject: str) -> str:
    return without_prefixes(subject).casefold()


def customer(mail: Mail) -> str:
    return (mail.answer_to if mail.direction is Direction.IN else next(iter(mail.to), "")).lower()


def _identity(store: Store, arrival: Arrival) -> bytes:
    mail = arrival.mail
    if arrival.raw is not None and mail.message_id:
        return store.messages.fingerprint("mail", mail.message_id, mail.sender.lower())
    date = clock.iso(mail.date) if mail.date else ""
    files = [hashlib.sha256(data).hexdigest() for data in arrival.files]
    parts = (arrival.source_id, mail.sender.lower(), date, mail.subject, mail.full_text or mail.text, *files)
    return store.messages.fingerprint("content", *parts)


def is_duplicate(store: Store, arrival: Arrival) -> bool:
    return store.messages.recognise(_identity(store, arrival)) is not None


def _thread_keys(store: Store, arrival: Arrival, message_ids: list[str]) -> Iterator[bytes]:
    if arrival.thread:
        yield store.messages.fingerprint("thread", arrival.thread)
    for message_id in filter(None, message_ids):
        yield store.messages.fingerprint("id", message_id)


def remember(store: Store, ticket_id: int, arrival: Arrival) -> None:
    keys = _thread_keys(store, arrival, [arrival.mail.message_id])
    store.messages.remember(ticket_id, [_identity(store, arrival), *keys])


def find_ticket(store: Store, arrival: Arrival) -> Ticket | None:
    mail = arrival.mail
    for key in _thread_keys(store, arrival, mail.references[::-1]):
        if ticket_id := store.messages.recognise(key):
            return store.tickets.survivor(ticket_id)
    is_reply = _PREFIXES.match(mail.subject) is not None
    if arrival.raw is None or not (is_reply and customer(mail) and topic(mail.subject)):
        return None
    ticket = store.tickets.latest_on_topic(customer(mail), topic(mail.subject))
    if ticket is None:
        return None
    last_heard = store.messages.conversation(ticket.id, last=1)[0].date
    is_recent = abs((mail.date or clock.now()) - last_heard) <= SUBJECT_WINDOW
    return store.tickets.survivor(ticket.id) if is_recent else None
