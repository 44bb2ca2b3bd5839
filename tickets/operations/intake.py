"""Takes a message in: drops a duplicate, finds or opens its ticket, and moves that ticket."""

from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any

from tickets import actors, events, lifecycle
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.mail.conversation import customer, topic
from tickets.mail.reading import forwards, inline_answers
from tickets.models import DEFAULT_INBOX, Arrival, Direction, Escalation, Mail, Reason, Ticket
from tickets.operations import colleagues, duplicates, filing, side_answers, steps, threads
from tickets.operations.outlines import Outline, Outlines
from tickets.operations.threads import Thread
from tickets.operations.triage import UNSETTLED
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util import clock
from tickets.util.text import one_line

MOST_REPLIES_A_DAY = 10
"""To one address. Beyond it only a person answers, which ends a loop with a responder that carries no marks."""

_ANSWERED = (Status.WAITING, Status.RESOLVED, Status.PARKED)


class Receipt(Enum):
    OPENED = auto()
    JOINED = auto()
    DUPLICATE = auto()


def receive(
    store: Store,
    settings: DeskSettings,
    arrival: Arrival,
    *,
    imported: bool = False,
    history: bool = False,
    outlines: Outlines | None = None,
) -> Receipt:
    """Stores the message on its ticket. `history` gives nobody work. An import keeps one `outlines` throughout."""
    outlines = outlines or Outlines(store)
    with store.transaction():
        if not history and colleagues.is_forward_to_the_desk(store, settings, arrival):
            return _receive_forward(store, settings, arrival, outlines, imported=imported)
        is_a_colleagues = not imported and colleagues.is_from_one(settings, arrival)
        if is_a_colleagues and colleagues.take_answer(store, settings, arrival, by_copy=True):
            return Receipt.JOINED
        return _receive(store, settings, arrival, outlines, imported=imported, history=history)


def _receive_forward(
    store: Store, settings: DeskSettings, arrival: Arrival, outlines: Outlines, *, imported: bool
) -> Receipt:
    """Takes in the customer's mail that a colleague forwarded. If it names no customer, a person has to."""
    forward = forwards.unwrap(settings, arrival.mail)
    taken = replace(arrival, mail=forward.original) if forward else arrival
    receipt = _receive(store, settings, taken, outlines, imported=imported, history=False)
    ticket_id = duplicates.identify(store, settings, taken).held_by
    if receipt is Receipt.DUPLICATE or ticket_id is None:
        return receipt
    if forward and forward.comment:
        colleagues.keep_comment(store, ticket_id, arrival.mail, forward.comment)
    elif forward is None and receipt is Receipt.OPENED and not arrival.closed:
        detail = f"{arrival.mail.sender} forwarded this, and it gives no customer's address. Write a reply, and set To."
        _escalate(store, store.tickets.get(ticket_id), Reason.UNKNOWN_SENDER, detail, arrival.mail)
    return receipt


def _receive(
    store: Store, settings: DeskSettings, came: Arrival, outlines: Outlines, *, imported: bool, history: bool
) -> Receipt:
    arrival = _sort_out_our_own(settings, came, imported=imported)
    identity = duplicates.identify(store, settings, arrival)
    fingerprint = identity.fingerprints[0]
    if identity.held_by is not None:
        threads.remember_duplicate(store, identity.held_by, arrival)
        if imported and not history:
            _follow_the_source(store, identity.held_by, arrival, fingerprint, outlines)
        return Receipt.DUPLICATE
    if arrival.raw is not None and not arrival.thread and (aside := side_answers.ticket_of(store, arrival.mail)):
        if store.journal.erasure(aside.id):
            return Receipt.DUPLICATE  # It would bring back what we forwarded of an erased customer.
        # As it came, since a colleague who was asked is as much a third party as a supplier.
        side_answers.take_in(store, settings, aside, came, identity.fingerprints, imported=imported, history=history)
        return Receipt.JOINED
    thread = threads.find(store, settings, arrival, outlines)
    if thread:
        arrival = replace(arrival, mail=inline_answers.unfolded(arrival.mail, thread.outline.last_mailed))
        ticket_id = _join(store, settings, thread, arrival, fingerprint, imported=imported, history=history).id
    elif arrival.mail.direction is not Direction.IN and threads.was_erased(store, settings, arrival):
        return Receipt.DUPLICATE  # Only the customer can begin again; our old notes and replies stay erased.
    else:
        closed = history or arrival.closed
        ticket_id = _open(store, settings, arrival, fingerprint, imported=imported, closed=closed)
    threads.remember(store, ticket_id, arrival, identity.fingerprints)
    if arrival.unreadable and not history:
        _escalate_unreadable(store, store.tickets.get(ticket_id), arrival)
    if not imported:
        _stop_a_loop(store, store.tickets.get(ticket_id), arrival.mail)
    elif not history and (thread or arrival.unfinished):
        _follow_the_source(store, ticket_id, arrival, fingerprint, outlines)
    return Receipt.JOINED if thread else Receipt.OPENED


def receive_unreadable(store: Store, settings: DeskSettings, arrival: Arrival, why: str) -> Receipt:
    """Puts what is left of a mail that could not be read before a person, in a ticket of its own."""
    with store.transaction():
        identity = duplicates.identify(store, settings, arrival)
        if identity.held_by is not None:
            return Receipt.DUPLICATE
        ticket_id = _open(store, settings, arrival, identity.fingerprints[0], imported=False, closed=False)
        threads.remember(store, ticket_id, arrival, identity.fingerprints)
        unreadable = Escalation(reason=Reason.UNREADABLE, detail=why)
        steps.escalate(store, store.tickets.get(ticket_id), actors.INTAKE, unreadable)
    return Receipt.OPENED


def _escalate_unreadable(store: Store, ticket: Ticket, arrival: Arrival) -> None:
    """Keeps the workers from answering a mail of which they could read only the subject."""
    if ticket.status is Status.NEW and _is_from_customer(arrival.mail):
        steps.escalate(store, ticket, actors.INTAKE, Escalation(reason=Reason.UNREADABLE, detail=arrival.unreadable))


def _sort_out_our_own(settings: DeskSettings, arrival: Arrival, *, imported: bool) -> Arrival:
    """Mail from our own address opens a ticket as ours only when a person imports it: anyone can write that From."""
    mail = arrival.mail
    if mail.direction is not Direction.IN or not settings.is_ours(mail.answer_to):
        return arrival
    change: dict[str, Any]
    if not settings.is_ours(mail.sender):
        change = {"reply_to": "", "reply_to_name": ""}  # Honouring it would have the desk write to itself.
    elif imported and not all(settings.is_ours(address) for address in (*mail.to, *mail.cc)):
        change = {"direction": Direction.OUT}
    else:
        change = {"automated": True}
    return replace(arrival, mail=mail.model_copy(update=change))


def _open(
    store: Store, settings: DeskSettings, arrival: Arrival, fingerprint: bytes, *, imported: bool, closed: bool
) -> int:
    """The ticket is written once, in the status that its first message gives it: an import opens thousands a second."""
    mail, message_id = arrival.mail, store.messages.next_id()
    name = mail.reply_to_name if mail.reply_to else mail.sender_name
    move = _move(mail) or Move.PARK
    if arrival.waiting and move is Move.REOPEN:
        move = Move.ANSWER
    status = lifecycle.after(Status.NEW, Move.CLOSE if closed else move)
    address = customer(settings, mail)
    inbox = filing.inbox_of(settings, mail, arrival.inbox)
    ticket_id = store.tickets.insert(
        inbox=inbox,
        subject=one_line(mail.subject),
        topic=topic(mail.subject),
        customer=address,
        customer_name=one_line(name) if mail.direction is Direction.IN else "",
        status=status,
        created_at=_written_at(mail),
        updated_at=_written_at(mail) if closed else clock.now(),
        due_at=_due(settings, mail),
        timer_at=_resolve_at(settings) if status is Status.WAITING else None,
        last_message_id=message_id if _is_from_customer(mail) else 0,
    )
    raw, files = None if arrival.raw is None else Content(arrival.raw), [Content(data) for data in arrival.files]
    added = events.MessageAdded(
        message_id, mail.direction, mail.automated, imported, Content.of(mail), raw, files, fingerprint.hex()
    )
    store.messages.insert(store.journal.append(ticket_id, actors.INTAKE, added, status), mail)
    if inbox != DEFAULT_INBOX:
        store.journal.append(ticket_id, actors.INTAKE, events.Filed(inbox))
    if address and mail.direction is not Direction.IN and address != (mail.to or mail.cc)[0].lower():
        store.journal.append(ticket_id, actors.INTAKE, events.Addressed(Content.of(address)))
    return ticket_id


def _join(
    store: Store,
    settings: DeskSettings,
    thread: Thread,
    arrival: Arrival,
    fingerprint: bytes,
    *,
    imported: bool,
    history: bool,
) -> Ticket:
    ticket, mail = thread.ticket, arrival.mail
    is_news = not history and not (imported and _is_old_news(thread.outline, arrival))
    if is_news and not arrival.closed and _is_from_customer(mail):
        return _reopen(store, settings, thread, arrival, fingerprint, imported=imported)
    replies = is_news and not arrival.closed and _move(mail) is Move.ANSWER
    closes = is_news and arrival.closed and not mail.automated
    bounces = is_news and not arrival.closed and mail.bounce and ticket.status is not Status.PARKED
    if replies or closes or bounces:
        ticket = steps.void_approval(store, ticket, actors.INTAKE, "new_message")
    ticket, message_id = _add(store, ticket, arrival, fingerprint, Move.ANSWER if replies else None, imported=imported)
    if closes and ticket.status not in (Status.RESOLVED, Status.SENDING):
        ticket = steps.change(store, ticket, actors.INTAKE, events.Closed(), Move.CLOSE, draft_version=None)
    if _is_from_customer(mail) and ticket.status in _ANSWERED and not thread.outline.has_later(mail, Direction.IN):
        ticket = steps.update(store, ticket, last_message_id=message_id)
    if (history or arrival.closed) and thread.ticket.status is Status.RESOLVED:
        # Filing the past is no activity: its row shows how old the conversation is, not when it was imported.
        ticket = steps.update(store, ticket, updated_at=max(thread.ticket.updated_at, _written_at(mail)))
    if bounces:
        return _escalate(store, ticket, Reason.DELIVERY_FAILED, "Our reply bounced.", mail)
    return steps.update(store, ticket, draft_version=None, timer_at=_resolve_at(settings)) if replies else ticket


def _reopen(
    store: Store, settings: DeskSettings, thread: Thread, arrival: Arrival, fingerprint: bytes, *, imported: bool
) -> Ticket:
    mail = arrival.mail
    ticket = steps.void_approval(store, thread.ticket, actors.INTAKE, "new_message")
    due = _due(settings, mail) if ticket.status in _ANSWERED else ticket.due_at
    if thread.from_stranger:
        # A stranger takes nothing away: not the draft, nor the reason that a person already has for looking.
        ticket, message_id = _add(store, ticket, arrival, fingerprint, None, imported=imported)
        ticket = steps.update(store, ticket, last_message_id=message_id, due_at=due)
        if ticket.status is Status.ESCALATED:
            return ticket
        writer = one_line(mail.answer_to) or "Someone with no address"
        detail = f"{writer} answered this thread without being on it. Replies still go to {ticket.customer}, not them."
        return _escalate(store, ticket, Reason.UNKNOWN_SENDER, detail, mail)
    ticket = filing.file(store, ticket, actors.INTAKE, filing.inbox_of(settings, mail, ticket.inbox))
    unsettled = store.tickets.escalation(ticket) if ticket.reason in UNSETTLED else None
    ticket, message_id = _add(store, ticket, arrival, fingerprint, Move.REOPEN, imported=imported)
    ticket = steps.update(store, ticket, last_message_id=message_id, due_at=due, draft_version=None, guidance_id=None)
    if unsettled and thread.ticket.status is not Status.SENDING:
        return steps.escalate(store, ticket, actors.INTAKE, unsettled)
    if ticket.owner:
        detail = f"The customer wrote again, and {ticket.owner} has this ticket."
        return _escalate(store, ticket, Reason.TAKEN_OVER, detail, mail)
    return ticket


def _follow_the_source(store: Store, ticket_id: int, arrival: Arrival, fingerprint: bytes, outlines: Outlines) -> None:
    """Takes on the status that an export gives, which can change without a new message.

    A new message and a duplicate are judged alike, so a second import finds nothing left to do.
    """
    mail = arrival.mail
    # A row's status is its ticket's. A machine's mail in the trash says nothing of the rest of its thread.
    closes = arrival.closed and not (mail.automated and arrival.raw is not None)
    if not (closes or arrival.unfinished):
        return
    ticket = store.tickets.get(ticket_id)
    if ticket.status is Status.RESOLVED or store.journal.erasure(ticket_id):
        return
    latest = store.journal.latest(ticket_id, events.MessageAdded.kind)
    if latest is None or latest.fields.get("fingerprint") != fingerprint.hex():
        return  # The ticket has gone on since this export was made.
    entries, outline = store.journal.entries(ticket_id), outlines.of(ticket)
    if closes:
        if not _was_touched(entries) and not _is_old_news(outline, arrival):
            steps.change(store, ticket, actors.INTAKE, events.Closed(), Move.CLOSE, draft_version=None)
    elif ticket.status in _ANSWERED and [entry.actor for entry in entries if entry.status][-1] == actors.INTAKE:
        # Left waiting, it would be resolved for the customer's silence, though the next word is the team's.
        detail = "It was still open where it was imported from, and the team wrote last, so the next step is ours."
        _escalate(store, ticket, Reason.NO_ANSWER, detail, outline.last_asked or Mail())


def _was_touched(entries: list[Entry]) -> bool:
    """A person has acted on the ticket, a reply was approved, or mail was fetched. A mere draft is none of these."""
    return any(
        actors.is_person(entry.actor)
        or entry.kind == events.Approved.kind
        or (entry.kind == events.MessageAdded.kind and not entry.fields["imported"])
        for entry in entries
    )


def _is_old_news(outline: Outline, arrival: Arrival) -> bool:
    """Whether the ticket has gone past this imported message, or is fed by the mailbox and so not its to settle."""
    asked = outline.last_asked
    if asked and not asked.imported and (arrival.closed or arrival.mail.direction is Direction.OUT):
        return True
    is_mail = arrival.raw is not None
    return any(outline.has_later(arrival.mail, side, count_imported=is_mail) for side in (Direction.IN, Direction.OUT))


def _stop_a_loop(store: Store, ticket: Ticket, mail: Mail) -> None:
    replies = store.messages.replies_since(ticket.customer, clock.now() - timedelta(days=1))
    if replies >= MOST_REPLIES_A_DAY and ticket.status is Status.NEW and _is_from_customer(mail):
        detail = f"This address has had {replies} replies in a day and writes again, so it may be a machine."
        _escalate(store, ticket, Reason.OVER_LIMIT, detail, mail)


def _is_from_customer(mail: Mail) -> bool:
    return mail.direction is Direction.IN and not mail.automated


def _move(mail: Mail) -> Move | None:
    if mail.automated or mail.direction in (Direction.NOTE, Direction.SIDE):
        return None  # Our own "we have your mail" answers nothing either.
    return Move.ANSWER if mail.direction is Direction.OUT else Move.REOPEN


def _add(
    store: Store, ticket: Ticket, arrival: Arrival, fingerprint: bytes, move: Move | None, *, imported: bool
) -> tuple[Ticket, int]:
    return steps.add_message(
        store,
        ticket,
        actors.INTAKE,
        arrival.mail,
        move,
        raw=arrival.raw,
        files=arrival.files,
        imported=imported,
        identity=fingerprint,
    )


def _resolve_at(settings: DeskSettings) -> datetime:
    return clock.now() + timedelta(days=settings.resolve_after_days)


def _escalate(store: Store, ticket: Ticket, reason: Reason, detail: str, mail: Mail) -> Ticket:
    escalation = Escalation(reason=reason, detail=detail, quote=one_line(mail.text[:3000], 300))
    return steps.escalate(store, ticket, actors.INTAKE, escalation)


def _written_at(mail: Mail) -> datetime:
    # A Date header is the sender's claim; one in the future must not push the ticket down the queue.
    now = clock.now()
    return min(mail.date or now, now)


def _due(settings: DeskSettings, mail: Mail) -> datetime:
    return settings.due_after(_written_at(mail))
