"""Moves one of the customer's messages into a ticket of its own."""

from datetime import timedelta

from tickets import actors, events
from tickets.lifecycle import Move, Status
from tickets.mail import attachments
from tickets.mail.conversation import customer, topic
from tickets.mail.reading import subjects
from tickets.models import Direction, Mail, Message, Ticket
from tickets.operations import filing, review, steps
from tickets.operations.triage import UNSETTLED
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.store.export import is_erased
from tickets.store.journal import ERASED
from tickets.util import clock
from tickets.util.errors import Refused
from tickets.util.text import one_line

_OPEN = (Status.NEW, Status.WORKING, Status.REVIEW, Status.ESCALATED, Status.SNOOZED)


def split(
    store: Store, settings: DeskSettings, ticket_id: int, actor: str, message_id: int, subject: str = ""
) -> Ticket:
    """Returns the new ticket, which belongs to whoever wrote the message, and goes to the workers."""
    with store.transaction():
        ticket = review.changeable(store, ticket_id, None)
        conversation = store.messages.conversation(ticket.id)
        message = next((each for each in conversation if each.id == message_id and each.from_customer), None)
        if message is None or is_erased(store, message_id):
            raise Refused("Only a message from the customer can be split off.")
        rest = [each for each in conversation if each.id != message_id]
        if all(each.direction is Direction.NOTE or each.automated for each in rest):
            raise Refused(f"That is the only mail on ticket {ticket.id}.")
        opened = _open(store, settings, ticket, actor, message, one_line(subject))
        _take_out(store, settings, ticket, actor, events.Split(message.id, ticket.id, opened.id), rest)
        holder = store.tickets.get(message.ticket_id)
        while holder.merged_into:
            _recount(store, holder)
            holder = store.tickets.get(holder.merged_into)
        return opened


def _open(store: Store, settings: DeskSettings, source: Ticket, actor: str, message: Message, subject: str) -> Ticket:
    mail = Mail.model_validate(message.model_dump(include=set(Mail.model_fields)))
    mail = mail.model_copy(update={"subject": subject or subjects.without_prefixes(mail.subject)})
    raw = store.journal.resolve(store.journal.entry(store.messages.seq(message.id)).fields["raw"])
    files = [attachments.content(store, message, index) for index in range(len(message.attachments))]
    written_at = min(message.date, clock.now())
    ticket_id = store.tickets.insert(
        subject=one_line(mail.subject),
        topic=topic(mail.subject),
        customer=customer(settings, mail),
        customer_name=one_line(mail.reply_to_name if mail.reply_to else mail.sender_name),
        status=Status.NEW,
        created_at=written_at,
        updated_at=clock.now(),
        due_at=settings.due_after(written_at),
    )
    ticket, copy_id = steps.add_message(
        store,
        store.tickets.get(ticket_id),
        actors.INTAKE,
        mail,
        Move.REOPEN,
        raw=None if raw is ERASED else raw,
        files=files,
        imported=message.imported,
    )
    if mail.message_id:
        store.messages.repoint(store.messages.fingerprint("id", mail.message_id), ticket.id)
    ticket = filing.file(store, ticket, actor, source.inbox)
    return steps.change(store, ticket, actor, events.Split(message.id, source.id, ticket.id), last_message_id=copy_id)


def _take_out(
    store: Store, settings: DeskSettings, ticket: Ticket, actor: str, split_off: events.Split, rest: list[Message]
) -> None:
    """Leaves the first ticket as if the message had never come: answered, or for the workers to draft again."""
    store.messages.mark_split(split_off.message_id, split_off.into)
    ticket = _recount(store, ticket)
    draft = store.drafts.current(ticket)
    is_a_persons = ticket.owner or ticket.reason in UNSETTLED or (draft and actors.is_person(draft.author))
    mails = [each for each in rest if each.from_customer or each.direction is Direction.OUT]
    if ticket.status not in _OPEN or is_a_persons or not mails:
        steps.change(store, ticket, actor, split_off)
    elif mails[-1].from_customer:
        steps.change(store, ticket, actor, split_off, Move.REOPEN, draft_version=None, guidance_id=None)
    else:
        silence = clock.now() + timedelta(days=settings.resolve_after_days)
        steps.change(store, ticket, actor, split_off, Move.ANSWER, draft_version=None, timer_at=silence)


def _recount(store: Store, ticket: Ticket) -> Ticket:
    theirs = [message.id for message in store.messages.conversation(ticket.id) if message.from_customer]
    return steps.update(store, ticket, last_message_id=max(theirs, default=0))
