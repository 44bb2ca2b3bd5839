"""The acknowledgement: one automatic mail that tells a customer that their ticket is open.

It is in the journal but not in the conversation, because it answers nothing. It is never sent twice, so one whose
sending fails or is interrupted is not tried again.
"""

from datetime import timedelta

from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Status
from tickets.mail import compose
from tickets.models import Arrival, Direction, Mail, Reason, Ticket
from tickets.operations import pausing, steps, threads
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util import clock

LATEST = timedelta(hours=1)
"""After this long since the mail came in, it is too late to say that it did."""
_QUIET = timedelta(days=1)
"""An address gets one in this time, which ends a loop with a responder that carries no marks."""
_RECENT_TICKETS = 200
_NOT_FOR = (
    Reason.SENSITIVE,
    Reason.OVER_LIMIT,
    Reason.UNREADABLE,
    Reason.UNKNOWN_SENDER,
    Reason.TAKEN_OVER,
    Reason.NOVEL,
)
"""Spam that the gate misses is escalated as novel, so that reason is among them."""


def is_due(store: Store, ticket: Ticket) -> bool:
    """Whether a person has just written, the gate found it neither spam nor sensitive, and nobody has answered."""
    if ticket.status not in (Status.REVIEW, Status.ESCALATED) or ticket.reason in _NOT_FOR or pausing.paused_by(store):
        return False
    conversation = store.messages.conversation(ticket.id)
    first = conversation[0] if conversation else None
    if first is None or first.imported or first.spam or first.forwarded_by or not first.from_customer:
        return False
    if store.journal.latest(ticket.id, events.Split.kind):
        return False  # An operator opened it, from a mail that may be weeks old.
    # Anyone can name someone else in Reply-To, so unread mail goes only to the address that wrote.
    if not ticket.customer or first.sender.lower() != ticket.customer:
        return False
    if store.journal.entry(store.messages.seq(first.id)).at < clock.now() - LATEST:
        return False
    if store.approvals.latest(ticket.id) or any(message.direction is Direction.OUT for message in conversation):
        return False
    return _passed_the_gate_beyond_doubt(store, ticket.id) and not _had_one_lately(store, ticket.customer)


def _passed_the_gate_beyond_doubt(store: Store, ticket_id: int) -> bool:
    gated = store.journal.latest(ticket_id, events.Gated.kind)
    if gated is None or not gated.fields["passed"]:
        return False
    routing = store.journal.resolve(gated.fields["routing"])
    return not (routing.get("maybe_sensitive") or routing.get("unfamiliar"))


def _had_one_lately(store: Store, customer: str) -> bool:
    for ticket in store.tickets.of_customer(customer, _RECENT_TICKETS):
        started = store.journal.latest(ticket.id, events.AcknowledgementStarted.kind)
        if started and started.at > clock.now() - _QUIET:
            return True
    return False


def start(store: Store, settings: DeskSettings, ticket_id: int) -> Mail | None:
    """Records the intent, and returns the mail for the caller to send. None if none is due."""
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        inbox = settings.inbox(ticket.inbox)
        if not is_due(store, ticket):
            return None
        text = f"{inbox.acknowledgement.strip()}\n\n{inbox.signed_as}".replace("{ticket}", str(ticket.id))
        mail = compose.reply(settings, ticket, store.messages.conversation(ticket.id), text, unattended=True)
        mail = mail.model_copy(update={"cc": []})
        steps.change(store, ticket, actors.DESK, events.AcknowledgementStarted(Content.of(mail)))
        threads.remember(store, ticket.id, Arrival(mail))
        return mail


def finish(store: Store, ticket_id: int, via: str) -> None:
    with store.transaction():
        steps.change(store, store.tickets.get(ticket_id), actors.DESK, events.Acknowledged(via))


def fail(store: Store, ticket_id: int, error: str) -> None:
    with store.transaction():
        # A server's refusal may name the customer, who may have been erased meanwhile.
        error = "" if store.journal.erasure(ticket_id) else error
        steps.change(store, store.tickets.get(ticket_id), actors.DESK, events.AcknowledgementFailed(Content.of(error)))
