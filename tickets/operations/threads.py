"""Decides whether a message is a duplicate, and which ticket it continues."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from tickets.mail.conversation import Participants, customer, topic
from tickets.mail.reading import subjects
from tickets.models import Arrival, Direction, Mail, Message, Ticket
from tickets.settings import DeskSettings
from tickets.store import Store, crosscheck
from tickets.util import clock

SUBJECT_WINDOW = timedelta(days=30)
_ORIGIN = re.compile(r"event-([0-9]{1,18})-[0-9a-f]{32}")


@dataclass(frozen=True)
class Thread:
    ticket: Ticket
    conversation: list[Message]
    from_stranger: bool = False
    """The new message answers this thread, but its sender was never on it."""


def _is_stranger(ticket: Ticket, conversation: list[Message], mail: Mail) -> bool:
    participants = Participants(ticket)
    for message in conversation:
        participants.admit(message)
    return not participants.admit(mail)


def identity(store: Store, arrival: Arrival) -> bytes:
    """What two copies of one message share."""
    mail = arrival.mail
    if mail.message_id:
        return store.messages.fingerprint("mail", mail.message_id, mail.sender.lower())
    date = clock.iso(mail.date) if mail.date else ""
    files = [hashlib.sha256(data).hexdigest() for data in arrival.files]
    people = (mail.sender.lower(), mail.reply_to.lower(), *(mail.to[:1] if mail.direction is Direction.OUT else ()))
    return store.messages.fingerprint(
        "content", arrival.source_id, *people, date, mail.subject, mail.full_text or mail.text, *files
    )


def origin(store: Store, seq: int) -> str:
    """Names a message in an export by the event that wrote it. No other desk has that hash at that place."""
    return f"event-{seq}-{crosscheck.stored_event(store, seq)[2][:16].hex()}"


def holder(store: Store, arrival: Arrival, known_as: bytes) -> int | None:
    """The ticket that has this message already. An export lacks some of what made its identity, such as a row's id."""
    if named := _ORIGIN.fullmatch(arrival.source_id):
        seq = int(named[1])
        if 0 < seq <= store.journal.head()[0] and origin(store, seq) == arrival.source_id:
            return store.journal.entry(seq).ticket_id
    return store.messages.recognise(known_as)


def remember(store: Store, ticket_id: int, arrival: Arrival, known_as: bytes | None = None) -> None:
    """`known_as` is its identity, if the caller has that already."""
    mail, fingerprint = arrival.mail, store.messages.fingerprint
    # The first to bear a Message-ID keeps it, so that nobody can divert the answers to it by using it again.
    own_id = [fingerprint("id", mail.message_id)] if mail.message_id else []
    store.messages.remember(ticket_id, [known_as or identity(store, arrival), *own_id])
    if arrival.thread:
        store.messages.repoint(fingerprint("thread", arrival.thread), ticket_id)
    if mail.references:
        # For when what it answers arrives later, as in a folder that is not in order of time.
        person = store.tickets.get(ticket_id).customer
        store.messages.remember(ticket_id, [fingerprint("awaited", earlier, person) for earlier in mail.references])


def remember_duplicate(store: Store, ticket_id: int, arrival: Arrival) -> None:
    """The rest of its conversation belongs where the first copy is."""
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


def find(store: Store, settings: DeskSettings, arrival: Arrival) -> Thread | None:
    """By the source's own thread, then by references, then by sender and subject."""
    mail = arrival.mail
    for ticket_id, is_vouched_for in _linked(store, settings, arrival):
        ticket = store.tickets.survivor(ticket_id)
        if store.journal.erasure(ticket.id):
            continue
        conversation = store.messages.conversation(ticket.id)
        if is_vouched_for:
            return Thread(ticket, conversation)
        if mail.direction is Direction.OUT and _is_to_others(settings, ticket, conversation, mail):
            continue
        if not _is_stranger(ticket, conversation, mail):
            return Thread(ticket, conversation)
        # Under another subject it is the stranger's own matter, and so is an answer to a mail that we sent to many.
        if topic(mail.subject) == topic(ticket.subject) and conversation[0].from_customer:
            return Thread(ticket, conversation, from_stranger=True)
    return _by_subject(store, settings, mail) if arrival.raw is not None else None


def _is_to_others(settings: DeskSettings, ticket: Ticket, conversation: list[Message], mail: Mail) -> bool:
    """The team passed the thread on to a third party, such as a supplier."""
    on_thread = {address.lower() for message in conversation for address in (message.answer_to, *message.cc)}
    recipients = {address.lower() for address in (*mail.to, *mail.cc) if not settings.is_ours(address)}
    return bool(recipients) and recipients.isdisjoint(on_thread | {ticket.customer})


def _by_subject(store: Store, settings: DeskSettings, mail: Mail) -> Thread | None:
    person, about = customer(settings, mail), topic(mail.subject)
    found = store.tickets.latest_on_topic(person, about) if person and about else None
    # Without a "Re:" it is a new mail that happens to be called "Help" as well.
    if found is None or not (subjects.is_reply(mail.subject) or mail.references):
        return None
    ticket = store.tickets.survivor(found.id)
    conversation = store.messages.conversation(ticket.id)
    is_recent = abs((mail.date or clock.now()) - conversation[-1].date) <= SUBJECT_WINDOW
    if not is_recent or _is_stranger(ticket, conversation, mail):
        return None
    return Thread(ticket, conversation)
