"""Takes a mailbox's new mail in, each mail once.

The cursor moves in the transaction that stores the mail, so a crash neither loses nor repeats one. What the folder
holds at the first connection is its past, and is only fingerprinted. When the server renumbers the folder, all of it
is read again: the past is known by those fingerprints, and the rest by intake's own. Old mail that is moved
into the folder gets a new UID too, and is known by when it reached the server.
"""

import logging
import re
from collections import Counter
from dataclasses import replace

from tickets.mail.reading import mime
from tickets.mail.reading.parse import parse, salvage
from tickets.mail.settings import ImapSettings
from tickets.mail.transport import access
from tickets.mail.transport.imap import Listing, Mailbox, MailboxFault, Withheld
from tickets.models import DEFAULT_INBOX, Arrival
from tickets.operations import colleagues, intake
from tickets.settings import DeskSettings
from tickets.store import Store, mailboxes
from tickets.store.faults import StoreFault
from tickets.store.mailboxes import Cursor
from tickets.util import clock
from tickets.util.errors import DeskError

log = logging.getLogger(__name__)

_MAILS_A_ROUND = 25
_PAST_A_ROUND = 500
_TRIES = 3
_CLOCK_SKEW_SECONDS = 3600


class SentFolderFault(MailboxFault):
    """The inbox was read, but the Sent folder could not be."""


class Collector:
    """Holds the connection between rounds. One thread at a time may call `collect`."""

    def __init__(self, desk: DeskSettings, settings: ImapSettings, inbox: str = DEFAULT_INBOX) -> None:
        self._inbox = inbox
        self._desk = desk
        self._settings = settings
        self._mailbox: Mailbox | None = None
        self._withheld: Counter[int] = Counter()
        self._is_interrupted = False

    def collect(self, store: Store) -> int:
        """One round. Returns how many mails it dealt with; 0 when there are no more."""
        if self._mailbox is not None:
            try:
                return self._round(store, self._mailbox)
            except Withheld:
                raise
            except MailboxFault as error:
                if self._is_interrupted:
                    raise
                # Servers drop a connection that has been open for long. A fault is one that a new connection has too.
                log.debug("Connecting again: %s", error)
                self.close()
        self._mailbox = Mailbox(self._settings, access.secret(self._settings, store.path.parent))
        return self._round(store, self._mailbox)

    def interrupt(self) -> None:
        """From another thread: ends the round at once."""
        self._is_interrupted = True
        if mailbox := self._mailbox:
            mailbox.interrupt()

    def close(self) -> None:
        if mailbox := self._mailbox:
            self._mailbox = None
            mailbox.close()

    def _round(self, store: Store, mailbox: Mailbox) -> int:
        """The Sent folder comes only when the inbox has nothing new, so that an answer finds its ticket."""
        fetched = self._read_folder(store, mailbox, self._settings.folder)
        if fetched or not self._settings.sent_folder:
            return fetched
        try:
            return self._read_folder(store, mailbox, self._settings.sent_folder)
        except MailboxFault as error:
            raise SentFolderFault(str(error)) from error

    def _read_folder(self, store: Store, mailbox: Mailbox, folder: str) -> int:
        is_sent = folder == self._settings.sent_folder
        uidvalidity, top = mailbox.open(folder, is_sent=is_sent)
        cursor = self._cursor(store, folder, uidvalidity, top)
        uids = mailbox.uids(cursor.last_uid, top)
        if past := [uid for uid in uids[:_PAST_A_ROUND] if uid <= cursor.past_through]:
            fingerprints = [_fingerprint(store, listing) for listing in mailbox.listings(past)]
            with store.transaction():
                mailboxes.remember_past(store, fingerprints)
                mailboxes.save(store, replace(cursor, last_uid=past[-1]))
            return len(past)
        uids = uids[:_MAILS_A_ROUND]
        listings = {listing.uid: listing for listing in mailbox.listings(uids)} if uids else {}
        for uid in uids:
            listing = listings.get(uid) or Listing(uid, 0, b"")
            arrival, fault = (None, "") if _was_there(store, cursor, listing) else self._read(mailbox, listing)
            moved_on, is_old = replace(cursor, last_uid=uid), _is_old(cursor, listing)
            if is_sent:
                self._keep_sent(store, moved_on, None if fault or is_old else arrival)
            else:
                self._keep(store, moved_on, arrival, fault, is_old=is_old)
        return len(uids)

    def _cursor(self, store: Store, folder: str, uidvalidity: int, top: int) -> Cursor:
        settings = self._settings
        folder = "INBOX" if folder.upper() == "INBOX" else folder
        # Two inboxes may have the same login on different servers. The host would not do: a mailbox can move.
        address = [] if self._inbox == DEFAULT_INBOX else [self._desk.inbox(self._inbox).address.lower()]
        name = store.messages.fingerprint("mailbox", settings.username.lower(), folder, *address)
        numbering = f"{settings.host.lower()} {uidvalidity}"
        cursor = mailboxes.cursor(store, name)
        if cursor and cursor.numbering == numbering and cursor.last_uid <= top:
            return cursor
        with store.transaction():
            cursor = mailboxes.cursor(store, name)
            if cursor is None:
                log.info("First connection to %s: the mail that is there already will not be answered.", folder)
                cursor = Cursor(name, numbering, past_through=top, connected_at=clock.now().timestamp())
            elif cursor.numbering != numbering or cursor.last_uid > top:
                log.info("The server has renumbered %s, which will be read again.", folder)
                cursor = Cursor(name, numbering, renumbered_through=top, connected_at=cursor.connected_at)
            mailboxes.save(store, cursor)
        return cursor

    def _read(self, mailbox: Mailbox, listing: Listing) -> tuple[Arrival | None, str]:
        """The mail, or what is left of it and why. None if it was deleted meanwhile."""
        left = f"Read it in the mailbox, where its UID is {listing.uid}."
        if listing.size > mime.LARGEST_MAIL:
            return salvage(listing.header, "header.eml"), f"{mime.TooLarge()} {left}"
        try:
            raw = mailbox.fetch(listing.uid)
        except Withheld as error:
            self._withheld[listing.uid] += 1
            if self._withheld[listing.uid] < _TRIES:
                raise
            stub = salvage(listing.header, "header.eml")
            return replace(stub, source_id=f"uid {listing.uid}"), f"{error} {left}"
        if raw is None:
            return None, ""
        try:
            return parse(raw, self._desk), ""
        except Exception as error:
            return salvage(raw), _why(error)

    def _keep_sent(self, store: Store, cursor: Cursor, arrival: Arrival | None) -> None:
        """Mail that answers no ticket is none of the desk's business, and is not stored."""
        with store.transaction():
            if arrival:
                colleagues.take_answer(store, self._desk, arrival, by_copy=False)
            mailboxes.save(store, cursor)

    def _keep(self, store: Store, cursor: Cursor, arrival: Arrival | None, fault: str, *, is_old: bool = False) -> None:
        arrival = arrival and replace(arrival, inbox=self._inbox)
        try:
            with store.transaction():
                if arrival and fault:
                    intake.receive_unreadable(store, self._desk, arrival, fault)
                elif arrival:
                    intake.receive(store, self._desk, arrival, imported=is_old, history=is_old)
                mailboxes.save(store, cursor)
        except StoreFault:
            raise
        except Exception as error:
            if fault or arrival is None:
                raise
            self._keep(store, cursor, salvage(arrival.raw or b""), _why(error))


def _was_there(store: Store, cursor: Cursor, listing: Listing) -> bool:
    """Whether the folder held this mail at the first connection."""
    # Without a date, a new mail can have just the header of an earlier one.
    is_dated = re.search(rb"(?im)^date:", listing.header) is not None
    may_be_past = is_dated or listing.uid <= cursor.renumbered_through
    return may_be_past and mailboxes.is_past(store, _fingerprint(store, listing))


def _is_old(cursor: Cursor, listing: Listing) -> bool:
    """Whether it reached the server before the first connection, and so was moved here from another folder."""
    received = listing.received_at
    return received is not None and received.timestamp() < cursor.connected_at - _CLOCK_SKEW_SECONDS


def _why(error: Exception) -> str:
    """Whatever one mail sets off, even a bug of ours, must not stop the mail behind it."""
    if isinstance(error, DeskError):
        return f"This mail could not be read. {error}"
    log.error("A mail could not be read.", exc_info=error)
    return f"This mail could not be read, through a fault in desk ({type(error).__name__})."


def _fingerprint(store: Store, listing: Listing) -> bytes:
    # Servers differ in the order and folding of the fields that they return.
    words = sorted(listing.header.decode("latin-1").lower().split())
    return store.messages.fingerprint("past", *words)
