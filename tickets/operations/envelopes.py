"""Changing who gets a draft, and which files go with it. Each change is a new version, which an approval names."""

from collections.abc import Collection, Sequence

from tickets import events
from tickets.events import Content
from tickets.lifecycle import Status
from tickets.mail import attachments, recipients
from tickets.mail.attachments import File
from tickets.mail.recipients import Recipients
from tickets.models import Draft, DraftFile, Envelope, Ticket
from tickets.operations import review, steps, triage
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util.errors import Refused


def recipients_of(store: Store, settings: DeskSettings, ticket: Ticket, draft: Draft | None) -> Recipients:
    """Returns who would get this draft, or a reply that is yet to be written."""
    envelope = draft.envelope if draft else store.drafts.unsent_envelope(ticket.id)
    latest = store.messages.conversation(ticket.id, last=5)
    last_writer = next((message.answer_to.lower() for message in reversed(latest) if message.from_customer), None)
    # The whole thread is read only if it takes that to tell whether the last writer belongs on it.
    conversation = latest if last_writer == ticket.customer else store.messages.conversation(ticket.id)
    return recipients.of(settings, ticket, conversation, envelope)


def change(
    store: Store,
    settings: DeskSettings,
    ticket_id: int,
    actor: str,
    *,
    version: int | None = None,
    to: Sequence[str] | None = None,
    cc: Sequence[str] | None = None,
    attach: Sequence[File] = (),
    detach: Collection[int] = (),
) -> Ticket:
    """Saves the next draft with these recipients, as typed, and files. `detach` counts from 0."""
    with store.transaction():
        ticket = review.changeable(store, ticket_id, version)
        draft = store.drafts.current(ticket)
        if draft is None or ticket.status not in (Status.REVIEW, Status.ESCALATED):
            raise Refused(f"Ticket {ticket.id} has no draft that waits for approval; write one first.")
        envelope = addressed(settings, draft.envelope, to, cc)
        if draft.side:
            refuse_if_to_customer(ticket, envelope)
        elif to is not None and triage.has_unsent_first_mail(store, ticket):
            ticket = _give_to(store, ticket, actor, recipients.typed(to))
        kept = [file for index, file in enumerate(envelope.files) if index not in detach]
        envelope = with_files(store, settings, ticket, actor, envelope.model_copy(update={"files": kept}), attach)
        return steps.add_draft(store, ticket, actor, draft.unstored().model_copy(update={"envelope": envelope}))


def addressed(
    settings: DeskSettings, envelope: Envelope, to: Sequence[str] | None, cc: Sequence[str] | None
) -> Envelope:
    """Returns the envelope with these recipients, as typed. None leaves them as they are."""
    chosen = {name: list(recipients.typed(typed)) for name, typed in (("to", to), ("cc", cc)) if typed is not None}
    if chosen.get("to") == []:
        raise Refused("Name at least one address to send it to.")
    for address in chosen.get("to", []):
        if settings.is_an_inbox(address):
            raise Refused(f"{address} is the desk's own address.")
    return envelope.model_copy(update=chosen)


def refuse_if_to_customer(ticket: Ticket, envelope: Envelope) -> None:
    if ticket.customer in (*envelope.to, *(envelope.cc or [])):
        raise Refused(f"{ticket.customer} is this ticket's customer, who never gets a side conversation.")


def with_files(
    store: Store, settings: DeskSettings, ticket: Ticket, actor: str, envelope: Envelope, files: Sequence[File]
) -> Envelope:
    """Stores the files on the ticket, and returns the envelope with them added."""
    attached = list(envelope.files)
    for file in files:
        attachments.refuse_if_too_large(settings, file.about.name, sum(each.size for each in attached) + len(file.data))
        entry = store.journal.append(ticket.id, actor, events.Attached(Content.of(file.about), Content(file.data)))
        stored = DraftFile(**dict(file.about), content_id=entry.content_id("data"))
        if stored not in attached:
            attached.append(stored)
    return envelope.model_copy(update={"files": attached})


def _give_to(store: Store, ticket: Ticket, actor: str, people: dict[str, str]) -> Ticket:
    """Until its first mail has left, a ticket that we began belongs to whoever that mail is to."""
    address, name = next(iter(people.items()))
    if address == ticket.customer:
        return ticket
    return steps.change(
        store, ticket, actor, events.Addressed(Content.of(address)), customer=address, customer_name=name
    )
