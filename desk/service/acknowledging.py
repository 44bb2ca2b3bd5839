"""Sends one inbox's acknowledgements."""

import asyncio
import logging
import time

from desk.home import Home
from desk.service import inbox_banners
from tickets.mail import compose
from tickets.mail.transport import access, outbox, smtp
from tickets.models import Mail
from tickets.operations import acknowledging
from tickets.store import Store, changes
from tickets.util import clock

log = logging.getLogger(__name__)

NOTICE = "acknowledgement"
_PAUSE_SECONDS = 300
"""After a fault of the server's. Providers lock an account that keeps trying."""


class Acknowledger:
    def __init__(self, home: Home, store: Store, inbox: str) -> None:
        self._home = home
        self._store = store
        self._inbox = inbox
        self._server = home.config.smtp_of(inbox)
        self._is_on = bool(home.config.desk.inbox(inbox).acknowledgement.strip())
        self._through = changes.before_work_since(store, clock.now() - acknowledging.LATEST) if self._is_on else 0
        self._paused_until = 0.0
        inbox_banners.show(store, inbox, NOTICE, "")

    async def acknowledge_due(self) -> int:
        """Returns how many it tried to send."""
        if not self._is_on or time.monotonic() < self._paused_until:
            return 0
        head, tried = self._store.journal.head()[0], 0
        for ticket_id in changes.tickets_with_news(self._store, self._through, head):
            ticket = self._store.tickets.get(ticket_id)
            if ticket.inbox == self._inbox and acknowledging.is_due(self._store, ticket):
                tried += 1
                fault = await self._acknowledge(ticket_id)
                inbox_banners.show(self._store, self._inbox, NOTICE, fault and f"An acknowledgement failed. {fault}")
                if fault:
                    self._paused_until = time.monotonic() + _PAUSE_SECONDS
                    return tried
            await asyncio.sleep(0)  # After a large import there are many to pass over, and other duties wait.
        self._through = head
        return tried

    async def _acknowledge(self, ticket_id: int) -> str:
        """Returns the fault, if it is one that would stop any mail."""
        try:
            secret = await asyncio.to_thread(access.secret, self._server, self._home.path)
        except access.NoSecret as missing:
            return str(missing)
        mail = acknowledging.start(self._store, self._home.config.desk, ticket_id)
        if mail is None:
            return ""
        try:
            via = await self._send(ticket_id, mail, secret)
        except (smtp.NotSent, smtp.MaybeSent) as error:
            acknowledging.fail(self._store, ticket_id, str(error))
            log.info("Ticket %d: acknowledgement failed", ticket_id)
            return str(error) if isinstance(error, smtp.NotSent) and error.is_the_servers else ""
        acknowledging.finish(self._store, ticket_id, via)
        log.info("Ticket %d: acknowledged", ticket_id)
        return ""

    async def _send(self, ticket_id: int, mail: Mail, secret: str) -> str:
        """Returns where it went: `smtp` or `outbox`."""
        raw = compose.render(mail)
        if self._server.host:
            await asyncio.to_thread(smtp.send, self._server, secret, mail, raw, smtp.Handover())
            return "smtp"
        try:
            outbox.put_acknowledgement(self._home.outbox, ticket_id, raw)
        except OSError as error:
            raise smtp.NotSent(f"It could not be written to outbox/: {error.strerror}.") from error
        return "outbox"
