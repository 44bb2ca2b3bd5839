"""Takes a message in: drops a duplicate, finds or opens its ticket, and moves that ticket."""

from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto

from tickets import actors, clock, events
from tickets.lifecycle import Move, Status
from tickets.mail import threads
from tickets.models import Arrival, Direction, Escalation, Mail, Reason, Ticket
from tickets.operations import steps
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.text import one_line

_ANSWERED = (Status.WAITING, Status.RESOLVED, Status.PARKED)


class Outcome(Enum):
    OPENED = auto()
    JOINED = auto()
    DUPLICATE = auto()


def receive(
    store: Store, settings: DeskSettings, arrival: Arrival, *, imported: bool = False, history: bool = False
) -> Outcome:
    """`history` files the message without giving anyone work."""
    if arrival.mail.direction is Direction.IN and settings.is_ours(arrival.mail.answer_to):
        arrival = replace(arrival, mail=arrival.mail.model_copy(update={"direction": Direction.OUT}))
    mail = arrival.mail
    with store.transaction():
        if threads.is_duplicate(store, arrival):
            return Outcome.DUPLICATE
        existing = threads.find_ticket(store, arrival)
        ticket = existing or _open(store, settings, mail)
        from_customer = mail.direction is Direction.IN and not mail.automated
        if history:
            move = None if existing else Move.CLOSE
        else:
            move = _move(ticket, mail, is_first=existing is None)
            if move is not None:
                ticket = steps.void_approval(store, ticket, actors.INTAKE, "new_message")
        was_answered = existing is not None and existing.status in _ANSWERED
        ticket, message_id = steps.add_message(
            store, ticket, actors.INTAKE, mail, move, raw=arrival.raw, files=arrival.files, imported=imported
        )
        threads.remember(store, ticket.id, arrival)
        if from_customer and (move or ticket.status is Status.RESOLVED):
            ticket = steps.update(store, ticket, last_message_id=message_id, draft_version=None, guidance_id=None)
            if was_answered:
                ticket = steps.update(store, ticket, due_at=_due(settings, mail))
        if not history:
            _follow_through(store, ticket, arrival, move, is_first=existing is None)
    return Outcome.JOINED if existing else Outcome.OPENED


def _open(store: Store, settings: DeskSettings, mail: Mail) -> Ticket:
    inbound = mail.direction is Direction.IN
    name = mail.reply_to_name if mail.reply_to else mail.sender_name
    ticket_id = store.tickets.insert(
        subject=one_line(mail.subject),
        topic=threads.topic(mail.subject),
        customer=threads.customer(mail),
        customer_name=one_line(name) if inbound else "",
        status=Status.NEW,
        created_at=mail.date or clock.now(),
        updated_at=clock.now(),
        due_at=_due(settings, mail),
    )
    return store.tickets.get(ticket_id)


def _due(settings: DeskSettings, mail: Mail) -> datetime:
    # A Date header is the sender's claim; one in the future must not push the ticket down the queue.
    now = clock.now()
    return min(mail.date or now, now) + timedelta(hours=settings.first_reply_hours)


def _move(ticket: Ticket, mail: Mail, *, is_first: bool) -> Move | None:
    if mail.automated or mail.direction is Direction.NOTE:
        return Move.PARK if is_first else None
    return Move.ANSWER if mail.direction is Direction.OUT else Move.REOPEN


def _follow_through(store: Store, ticket: Ticket, arrival: Arrival, move: Move | None, *, is_first: bool) -> None:
    mail = arrival.mail
    if arrival.closed:
        if ticket.status not in (Status.RESOLVED, Status.SENDING):
            steps.change(store, ticket, actors.INTAKE, events.Closed(), Move.CLOSE)
    elif mail.bounce and not is_first and ticket.status is not Status.PARKED:
        ticket = steps.void_approval(store, ticket, actors.INTAKE, "new_message")
        bounced = Escalation(reason=Reason.DELIVERY_FAILED, detail="Our reply bounced.", quote=one_line(mail.text, 300))
        steps.escalate(store, ticket, actors.INTAKE, bounced)
    elif move is Move.REOPEN and ticket.owner:
        detail = f"The customer wrote again, and {ticket.owner} has this ticket."
        returned = Escalation(reason=Reason.TAKEN_OVER, detail=detail, quote=one_line(mail.text, 300))
        steps.escalate(store, ticket, actors.INTAKE, returned)
    elif move is Move.ANSWER:
        steps.update(store, ticket, draft_version=None)
