"""Carries approved replies out of the desk: by SMTP, or into outbox/ when no server is set."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from desk.home import Home
from desk.service import inbox_banners
from desk.service.stopping import GRACE_SECONDS
from tickets import actors
from tickets.mail.transport import access, outbox, smtp
from tickets.models import DEFAULT_INBOX, Approval, Reason
from tickets.operations import delivery, triage
from tickets.operations.delivery import Outgoing
from tickets.store import Store
from tickets.util import clock

log = logging.getLogger(__name__)

NOTICE = "smtp"
RETRY_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120)
"""The waits after each temporary failure. When they run out, a person gets the reply back."""
HOLD_MINUTES = (1, 2, 5, 10, 15)
"""The waits while the server refuses the whole account. The last one repeats, and the replies are held meanwhile."""

_LOOK_FIRST = "It may have left: look in the server's log or Sent folder before you send it again."
_STOPPED = f"The desk stopped while it was sending the reply. {_LOOK_FIRST}"


class SendResult(Enum):
    MAILED = auto()
    SAVED = auto()
    LEFT = auto()
    """This process lacks the secret, so the reply is untouched and the service will send it."""
    POSTPONED = auto()
    SKIPPED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Delivery:
    outcome: SendResult
    detail: str

    @property
    def failed(self) -> bool:
        return self.outcome is SendResult.FAILED


_SKIPPED = Delivery(SendResult.SKIPPED, "The reply was not sent from here: it was undone, or is waiting, or has gone.")


class Sender:
    """Sends one inbox's replies."""

    def __init__(self, home: Home, store: Store, runner: str, inbox: str = DEFAULT_INBOX) -> None:
        self._inbox = inbox
        self._home = home
        self._store = store
        self._runner = runner
        self._settings = home.config.smtp_of(inbox)
        self._account_refusals = 0
        self._held_until: datetime | None = None

    async def deliver_due(self) -> int:
        """Returns how many replies it dealt with."""
        self._settle_abandoned()
        if not self._settings.host:
            self._show_fault("")
        dealt_with = 0
        for approval in filter(self._is_mine, self._store.approvals.due(clock.now())):
            # Providers lock an account that keeps trying, so one reply finds out for all whether it works again.
            if self._held_until and clock.now() < self._held_until:
                break
            dealt_with += 1
            outcome = (await self.deliver(approval.id, last_resort=True)).outcome
            if outcome is not SendResult.SKIPPED:
                log.info("Ticket %d: reply %s", approval.ticket_id, outcome.name.lower())
        return dealt_with

    def _is_mine(self, approval: Approval) -> bool:
        """The default inbox's sender also answers for an inbox that was removed from desk.toml."""
        inbox = self._store.tickets.get(approval.ticket_id).inbox
        return self._inbox == (inbox if inbox in self._home.config.inboxes else DEFAULT_INBOX)

    async def deliver(self, approval_id: int, *, last_resort: bool = False) -> Delivery:
        """The service is the `last_resort`: it has nobody to leave a reply to, so a missing secret is a failure."""
        if refusal := delivery.refuse_if_inbox_is_gone(self._store, self._home.config.desk, approval_id):
            return Delivery(SendResult.FAILED, refusal)
        if not self._settings.host:
            outgoing = self._start(approval_id)
            return self._put_in_outbox(outgoing) if outgoing else _SKIPPED
        try:
            secret = await asyncio.to_thread(access.secret, self._settings, self._home.path)
        except access.NoSecret as missing:
            if not last_resort:
                return Delivery(SendResult.LEFT, f"Approved, and left for the service (`desk run`) to mail. {missing}")
            outgoing = self._start(approval_id)
            if outgoing is None:
                return _SKIPPED
            if self._settings.signs_in:
                return self._hold(outgoing.approval, smtp.AccountRefused(str(missing)))
            return self._not_sent(outgoing.approval, smtp.NotSent(str(missing)))
        outgoing = self._start(approval_id)
        if outgoing is None:
            return _SKIPPED
        handover = smtp.Handover()
        sending = asyncio.ensure_future(self._mail(outgoing, secret, handover))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            await self._stop_sending(outgoing.approval, sending, handover)
            raise

    async def _stop_sending(self, approval: Approval, sending: asyncio.Task[Delivery], handover: smtp.Handover) -> None:
        """Records what became of a reply that was on its way when the process was told to stop."""
        await asyncio.wait([sending], timeout=GRACE_SECONDS)
        if sending.done():
            sending.result()
            return
        sending.cancel()
        if handover.call_off():
            delivery.postpone(self._store, approval, clock.now(), "The desk stopped before the server had the reply.")
        else:
            self._fail(approval, Reason.OUTCOME_UNKNOWN, _STOPPED)

    def _start(self, approval_id: int) -> Outgoing | None:
        return delivery.start(self._store, self._home.config.desk, approval_id, self._runner)

    async def _mail(self, outgoing: Outgoing, secret: str, handover: smtp.Handover) -> Delivery:
        approval = outgoing.approval
        try:
            refused = await asyncio.to_thread(smtp.send, self._settings, secret, outgoing.mail, outgoing.raw, handover)
        except smtp.MaybeSent as error:
            return self._fail(approval, Reason.OUTCOME_UNKNOWN, f"{error} {_LOOK_FIRST}")
        except smtp.AccountRefused as error:
            return self._hold(approval, error)
        except smtp.NotSent as error:
            return self._not_sent(approval, error)
        self._account_refusals = 0
        with self._store.transaction():
            files_a_copy = bool(self._home.config.sent_folder_of(self._inbox).sent_folder)
            delivery.finish(self._store, self._home.config.desk, outgoing, "smtp", files_a_copy=files_a_copy)
            if refused:
                survivor = self._store.tickets.survivor(approval.ticket_id)
                triage.add_note(self._store, survivor.id, actors.DESK, " ".join(refused))
            self._show_fault("")
        return Delivery(SendResult.MAILED, " ".join([f"Mailed to {', '.join(outgoing.mail.to)}.", *refused]))

    def _hold(self, approval: Approval, error: smtp.AccountRefused) -> Delivery:
        """Keeps the reply approved: nothing is wrong with it, and it leaves once the account works again."""
        minutes = HOLD_MINUTES[min(self._account_refusals, len(HOLD_MINUTES) - 1)]
        self._account_refusals += 1
        self._held_until = clock.now() + timedelta(minutes=minutes)
        with self._store.transaction():
            self._show_fault(f"No mail is going out, and approved replies are held. {error}")
            delivery.postpone(self._store, approval, self._held_until, str(error))
        return Delivery(SendResult.POSTPONED, f"Not mailed yet. {error} The service (`desk run`) will try again.")

    def _not_sent(self, approval: Approval, error: smtp.NotSent) -> Delivery:
        self._show_fault(f"No mail is going out. {error}" if error.is_the_servers else "")
        if error.for_good:
            return self._fail(approval, Reason.DELIVERY_FAILED, str(error))
        if approval.attempts > len(RETRY_MINUTES):
            return self._fail(approval, Reason.DELIVERY_FAILED, f"{error} That was try {approval.attempts}, the last.")
        until = clock.now() + timedelta(minutes=RETRY_MINUTES[approval.attempts - 1])
        delivery.postpone(self._store, approval, until, str(error))
        return Delivery(SendResult.POSTPONED, f"Not mailed yet. {error} The service (`desk run`) will try again.")

    def _fail(self, approval: Approval, reason: Reason, detail: str) -> Delivery:
        delivery.fail(self._store, approval, reason, detail)
        return Delivery(SendResult.FAILED, detail)

    def _show_fault(self, fault: str) -> None:
        inbox_banners.show(self._store, self._inbox, NOTICE, fault)

    def _abandoned(self) -> list[Outgoing]:
        return [outgoing for outgoing in delivery.abandoned(self._store) if self._is_mine(outgoing.approval)]

    def _settle_abandoned(self) -> None:
        if not self._abandoned():
            return
        with self._store.transaction():
            for outgoing in self._abandoned():
                if self._settings.host and not outbox.path(self._home.outbox, outgoing.approval).exists():
                    self._fail(outgoing.approval, Reason.OUTCOME_UNKNOWN, _STOPPED)
                else:
                    # Writing the same file again is harmless, so an interrupted write is simply finished.
                    self._put_in_outbox(outgoing)

    def _put_in_outbox(self, outgoing: Outgoing) -> Delivery:
        try:
            outbox.put(self._home.outbox, outgoing.approval, outgoing.raw)
        except OSError as error:
            detail = f"The reply could not be written to outbox/: {error.strerror}."
            return self._fail(outgoing.approval, Reason.DELIVERY_FAILED, detail)
        delivery.finish(self._store, self._home.config.desk, outgoing, "outbox")
        path = outbox.path(self._home.outbox, outgoing.approval)
        return Delivery(SendResult.SAVED, f"Not mailed, as no SMTP server is set: the reply is in {path}.")
