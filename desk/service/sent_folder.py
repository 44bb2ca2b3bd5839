"""Copies the mails that have left into their inbox's Sent folder, where other mail programs show them."""

import asyncio
import time
from contextlib import closing

from desk.home import Home
from desk.service import inbox_banners
from tickets.mail.transport import access
from tickets.mail.transport.imap import Mailbox
from tickets.store import Store, sent_copies
from tickets.store.faults import StoreFault
from tickets.store.journal import ERASED
from tickets.util.errors import DeskError

NOTICE = "sent_folder"
_COPIES_A_ROUND = 25
_RETRY_SECONDS = 300


class SentFiler:
    """Files one inbox's mails. A failure holds up only the copies: the mails themselves have left."""

    def __init__(self, home: Home, store: Store, inbox: str) -> None:
        self._home = home
        self._store = store
        self._inbox = inbox
        self._settings = home.config.sent_folder_of(inbox)
        self._due_at = 0.0

    async def file_due(self) -> int:
        """Returns how many mails it dealt with."""
        if time.monotonic() < self._due_at:
            return 0
        if not self._settings.sent_folder:
            self._due_at = float("inf")
            inbox_banners.show(self._store, self._inbox, NOTICE, "")
            return 0
        if not sent_copies.due(self._store, self._inbox, 1):
            return 0
        fault, filed = "", 0
        try:
            filed = await asyncio.to_thread(self._file)
        except StoreFault:
            raise
        except DeskError as error:
            self._due_at = time.monotonic() + _RETRY_SECONDS
            fault = f"Replies are mailed, but their copies for {self._settings.sent_folder} wait. {error}"
        inbox_banners.show(self._store, self._inbox, NOTICE, fault)
        return filed

    def _file(self) -> int:
        secret = access.secret(self._settings, self._home.path)
        with self._home.open() as store, closing(Mailbox(self._settings, secret)) as mailbox:
            mailbox.open(self._settings.sent_folder, is_sent=True)
            due = sent_copies.due(store, self._inbox, _COPIES_A_ROUND)
            for message_id in due:
                added = store.journal.entry(store.messages.seq(message_id))
                mail, raw = store.journal.resolve([added.fields["mail"], added.fields["raw"]])
                if mail is not ERASED and raw is not ERASED:
                    mailbox.add_once(self._settings.sent_folder, mail["message_id"], raw)
                with store.transaction():
                    sent_copies.remove(store, message_id)
            return len(due)
