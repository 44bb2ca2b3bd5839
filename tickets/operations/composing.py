"""Writing first: a ticket that begins with our own draft."""

from collections.abc import Sequence

from tickets import events
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.mail import recipients
from tickets.mail.attachments import File
from tickets.mail.conversation import topic
from tickets.models import DEFAULT_INBOX, Draft, Envelope, Ticket
from tickets.operations import envelopes, filing, steps
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import Refused
from tickets.util.text import one_line


def compose(
    store: Store,
    settings: DeskSettings,
    actor: str,
    *,
    to: Sequence[str],
    subject: str,
    text: str,
    cc: Sequence[str] = (),
    attach: Sequence[File] = (),
    inbox: str = DEFAULT_INBOX,
) -> Ticket:
    """Opens a ticket with this draft, in review. Its customer is the first address in `to`."""
    settings.require_inbox(inbox)
    envelope = envelopes.addressed(settings, Envelope(), to, cc)
    customer, subject = envelope.to[0], one_line(subject)
    if not subject:
        raise Refused("The subject is empty.")
    if not text.strip():
        raise Refused("The mail is empty.")
    with store.transaction():
        now = clock.now()
        ticket_id = store.tickets.insert(
            subject=subject,
            topic=topic(subject),
            customer=customer,
            customer_name=recipients.typed(to)[customer],
            status=Status.NEW,
            created_at=now,
            updated_at=now,
            due_at=settings.due_after(now),
        )
        composed = events.Composed(Content.of(subject))
        ticket = steps.change(store, store.tickets.get(ticket_id), actor, composed, Move.COMPOSE)
        ticket = steps.change(store, ticket, actor, events.Addressed(Content.of(customer)))
        ticket = filing.file(store, ticket, actor, inbox)
        envelope = envelopes.with_files(store, settings, ticket, actor, envelope, attach)
        return steps.add_draft(store, ticket, actor, Draft(text=text.strip(), envelope=envelope))
