"""Recognises a message that the desk already holds, or held until it was erased.

Mail is known by its Message-ID, sender and content together, since some mailers give many mails one Message-ID. A row
of an export, and mail with no Message-ID, is known by its id, sender, date and text.
"""

import hashlib
import re
from dataclasses import dataclass, replace

from tickets.mail.conversation import customer, topic
from tickets.mail.reading.parse import parse
from tickets.models import Arrival, Direction, Mail, Message
from tickets.settings import DeskSettings
from tickets.store import Store, crosscheck
from tickets.util import clock
from tickets.util.errors import DeskError

_ORIGIN = re.compile(r"event-([0-9]{1,18})-[0-9a-f]{32}")
_LAYOUT = re.compile(r'(?m)^[ >]*+\d+\. |[^\S\n]+|[\n>*_"-]')


@dataclass(frozen=True)
class Identity:
    fingerprints: list[bytes]
    """The first is the one that the journal records."""
    held_by: int | None
    """The ticket that has this message already."""


def identify(store: Store, settings: DeskSettings, arrival: Arrival) -> Identity:
    by_content = _by_content(store, arrival)
    held_by = _exported_from(store, arrival) or store.messages.recognise(by_content)
    if not arrival.mail.message_id:
        return Identity([by_content], held_by or _held_since_format_5(store, settings, arrival))
    by_id = by_message_id(store, arrival.mail)
    first_bearer = store.messages.recognise(by_id)
    if held_by or first_bearer is None:
        return Identity([by_id, by_content], held_by)
    held = store.messages.with_fingerprint(first_bearer, by_id)
    # A reply that this desk wrote has no fingerprint in the journal, and comes back with whatever a server added.
    if held is None or _is_copy(store, settings, held, arrival):
        return Identity([by_id, by_content], first_bearer)
    return Identity([by_content], None)


def by_message_id(store: Store, mail: Mail) -> bytes:
    return store.messages.fingerprint("mail", mail.message_id, mail.sender.lower())


def _by_content(store: Store, arrival: Arrival) -> bytes:
    mail = arrival.mail
    date = clock.iso(mail.date) if mail.date else ""
    files = [hashlib.sha256(data).hexdigest() for data in arrival.files]
    people = [mail.sender.lower(), mail.reply_to.lower()]
    if mail.direction is Direction.OUT:
        people += mail.to[:1]
    name = mail.message_id or arrival.source_id
    return store.messages.fingerprint("content", name, *people, date, mail.subject, mail.full_text or mail.text, *files)


def origin(store: Store, seq: int) -> str:
    """Names a message in an export by the event that wrote it. No other desk has that hash at that place."""
    return f"event-{seq}-{crosscheck.stored_event(store, seq)[2][:16].hex()}"


def _exported_from(store: Store, arrival: Arrival) -> int | None:
    """Returns the ticket of this desk that it was exported from. An export lacks some of what made its fingerprint."""
    if named := _ORIGIN.fullmatch(arrival.source_id):
        seq = int(named[1])
        if 0 < seq <= store.journal.head()[0] and origin(store, seq) == arrival.source_id:
            return store.journal.entry(seq).ticket_id
    return None


def _held_since_format_5(store: Store, settings: DeskSettings, arrival: Arrival) -> int | None:
    """Returns the ticket that took it in under format 5, whose layout of HTML gave it another fingerprint."""
    if not store.messages.last_of_format_5:
        return None
    mail = arrival.mail
    thread = store.messages.recognise(store.messages.fingerprint("thread", arrival.thread)) if arrival.thread else None
    links = [store.messages.recognise(store.messages.fingerprint("id", earlier)) for earlier in mail.references]
    linked = [ticket_id for ticket_id in (thread, *links) if ticket_id]
    for held in store.messages.of_format_5(customer(settings, mail), topic(mail.subject), linked, mail.date):
        # The same text under another fingerprint is another row, unless the name of its thread is what changed.
        is_other_row = arrival.raw is None and thread is None and held.text == mail.text
        if not is_other_row and held.sender == mail.sender and _is_copy(store, settings, held, arrival):
            return held.ticket_id
    return None


def _is_copy(store: Store, settings: DeskSettings, held: Message, arrival: Arrival) -> bool:
    added = store.journal.entry(store.messages.seq(held.id))
    if store.journal.content(added.content_id("mail")) is None:
        return arrival.mail.date in (None, held.date)  # Erasure leaves nothing else to compare.
    raw = store.journal.content(added.content_id("raw")) if added.fields["raw"] else None
    if raw is None or arrival.raw is None:
        return _gist(held) == _gist(arrival.mail)
    if raw.data == arrival.raw:
        return True
    try:
        again = parse(raw.data, settings)  # The reader may have changed since it was stored.
    except DeskError:
        return False
    again = replace(again, mail=again.mail.model_copy(update={"reply_to": held.reply_to}))
    return _gist(again.mail) == _gist(arrival.mail) and again.files == arrival.files


def _gist(mail: Mail) -> tuple[str, str, str]:
    """Returns who wrote what, without the layout that mail servers and exports alter."""
    return mail.answer_to.lower(), topic(mail.subject), _LAYOUT.sub("", mail.full_text or mail.text)
