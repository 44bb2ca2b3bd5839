"""Finds the ticket that a message continues."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from tickets.mail.conversation import customer, topic
from tickets.mail.reading import subjects
from tickets.models import Arrival, Direction, Mail, Ticket
from tickets.operations import duplicates
from tickets.operations.outlines import Outline, Outlines
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util import clock

SUBJECT_WINDOW = timedelta(days=30)
_NUMBERED = re.compile(r"\[#\d+\]$")


@dataclass(frozen=True)
class Thread:
    ticket: Ticket
    outline: Outline
    """Its conversation before the new message."""
    from_stranger: bool = False
    """The new message answers this thread, but its sender was never on it."""


def remember(store: Store, ticket_id: int, arrival: Arrival, known_as: list[bytes] | None = None) -> None:
    """Stores what a copy of the message, or an answer to it, is recognised by. Our own replies need no `known_as`."""
    mail, fingerprint = arrival.mail, store.messages.fingerprint
    store.messages.remember(ticket_id, known_as or [duplicates.by_message_id(store, mail)])
    if mail.direction is Direction.SIDE:
        store.messages.remember(ticket_id, _side_keys(store, mail))
        return
    if mail.message_id:
        # The first to bear a Message-ID keeps it, so that nobody can divert the answers to it by using it again.
        store.messages.remember(ticket_id, [fingerprint("id", mail.message_id)])
    if arrival.thread:
        store.messages.repoint(fingerprint("thread", arrival.thread), ticket_id)
    if mail.references:
        # For when what it answers arrives later, as in a folder that is not in order of time.
        person = store.tickets.get(ticket_id).customer
        store.messages.remember(ticket_id, [fingerprint("awaited", earlier, person) for earlier in mail.references])


def _side_keys(store: Store, mail: Mail) -> list[bytes]:
    """A side message has keys of its own, so that no answer to it can join the customer's thread."""
    fingerprint = store.messages.fingerprint
    keys = [fingerprint("side", mail.message_id)] if mail.message_id else []
    if _NUMBERED.search(mail.subject):
        keys += [fingerprint("side topic", address.lower(), topic(mail.subject)) for address in (*mail.to, *mail.cc)]
    return keys


def remember_duplicate(store: Store, ticket_id: int, arrival: Arrival) -> None:
    """Ties the rest of its conversation to the ticket that holds the first copy."""
    if arrival.thread:
        store.messages.remember(ticket_id, [store.messages.fingerprint("thread", arrival.thread)])


def was_erased(store: Store, settings: DeskSettings, arrival: Arrival) -> bool:
    """It continues a conversation that was erased."""
    return any(store.journal.erasure(ticket_id) for ticket_id, _ in _linked(store, settings, arrival))


def _linked(store: Store, settings: DeskSettings, arrival: Arrival) -> Iterator[tuple[int, bool]]:
    """The tickets that the message points to, best first, and whether its source vouches for the link."""
    mail = arrival.mail
    keys: list[tuple[str, ...]] = [("thread", arrival.thread)] if arrival.thread else []
    if arrival.raw is not None:
        keys += [("id", earlier) for earlier in reversed(mail.references)]
        if mail.message_id and (person := customer(settings, mail)):
            keys.append(("awaited", mail.message_id, person))
    seen = set()
    for key in keys:
        ticket_id = store.messages.recognise(store.messages.fingerprint(*key))
        if ticket_id is not None and ticket_id not in seen:
            seen.add(ticket_id)
            yield ticket_id, key[0] == "thread"


def find(store: Store, settings: DeskSettings, arrival: Arrival, outlines: Outlines) -> Thread | None:
    """Returns its thread: by the source's own name for it, then by references, then by sender and subject."""
    mail = arrival.mail
    for ticket_id, is_vouched_for in _linked(store, settings, arrival):
        ticket = store.tickets.survivor(ticket_id)
        if store.journal.erasure(ticket.id):
            continue
        outline = outlines.of(ticket)
        if is_vouched_for:
            return Thread(ticket, outline)
        if mail.direction is Direction.OUT and _is_to_others(settings, outline, mail):
            continue
        if outline.participants.includes_writer(mail):
            return Thread(ticket, outline)
        # Under another subject it is the stranger's own matter, and so is an answer to a mail that we sent to many.
        if topic(mail.subject) == topic(ticket.subject) and outline.is_opened_by_customer:
            return Thread(ticket, outline, from_stranger=True)
    return _by_subject(store, settings, mail, outlines) if arrival.raw is not None else None


def _is_to_others(settings: DeskSettings, outline: Outline, mail: Mail) -> bool:
    """Whether the team passed the thread on to a third party, such as a supplier."""
    recipients = {address.lower() for address in (*mail.to, *mail.cc) if not settings.is_ours(address)}
    return bool(recipients) and recipients.isdisjoint(outline.addresses)


def _by_subject(store: Store, settings: DeskSettings, mail: Mail, outlines: Outlines) -> Thread | None:
    person, about = customer(settings, mail), topic(mail.subject)
    found = store.tickets.latest_on_topic(person, about) if person and about else None
    if found is None:
        return None
    # Without a "Re:" it is a new mail that happens to be called "Help" as well.
    is_reply = subjects.is_reply(mail.subject) or mail.references
    if not (is_reply or _came_by_two_routes(store, found, mail)):
        return None
    ticket = store.tickets.survivor(found.id)
    outline = outlines.of(ticket)
    is_recent = abs((mail.date or clock.now()) - outline.last_date) <= SUBJECT_WINDOW
    return Thread(ticket, outline) if is_recent and outline.participants.includes_writer(mail) else None


def _came_by_two_routes(store: Store, ticket: Ticket, mail: Mail) -> bool:
    """Whether the ticket has this Message-ID already, as when a list adds its footer to a second copy."""
    return bool(mail.message_id) and store.messages.recognise(duplicates.by_message_id(store, mail)) == ticket.id
