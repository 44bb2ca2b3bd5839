"""Drafts a mail to a third party, which opens or continues a ticket's side conversation.

While that draft waits, it takes the place of the reply's. Once it has gone or is discarded, the ticket is as it was.
"""

from collections.abc import Sequence

from tickets import actors, events
from tickets.lifecycle import Move, Status
from tickets.mail import attachments, compose
from tickets.mail.attachments import File
from tickets.mail.reading import subjects
from tickets.models import About, Direction, Draft, Envelope, Escalation, Message, Reason, SideThread, Ticket
from tickets.operations import envelopes, review, steps
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.store.journal import Entry
from tickets.util import clock
from tickets.util.errors import Refused

_FORWARDED = "---------- Forwarded message ----------"
_NOT_DELIVERED = (Reason.DELIVERY_FAILED, Reason.OUTCOME_UNKNOWN)
_MOVE_BACK_TO = {
    Status.NEW: Move.REOPEN,
    Status.WORKING: Move.REOPEN,
    Status.REVIEW: Move.COMPOSE,
    Status.WAITING: Move.ANSWER,
    Status.SNOOZED: Move.SNOOZE,
    Status.RESOLVED: Move.CLOSE,
    Status.PARKED: Move.PARK,
}


def forward(
    store: Store,
    settings: DeskSettings,
    ticket_id: int,
    actor: str,
    *,
    to: Sequence[str],
    cc: Sequence[str] = (),
    note: str = "",
    attach: Sequence[File] = (),
) -> Ticket:
    """Drafts the note above the conversation and its files, or alone if those people are on a side thread already."""
    envelope = envelopes.addressed(settings, Envelope(), to, cc)
    with store.transaction():
        ticket = review.changeable(store, ticket_id, None)
        envelopes.refuse_if_to_customer(ticket, envelope)
        if store.journal.erasure(ticket.id):
            raise Refused(f"Ticket {ticket.id} was erased.")
        ticket = _make_room(store, ticket, actor)
        envelope = envelopes.with_files(store, settings, ticket, actor, envelope, attach)
        note = note.strip() and compose.signed(settings, ticket, note.strip(), actor)
        if last := _last_with(store, ticket, envelope.to):
            draft = _continuing(last, note, envelope)
        else:
            draft = _opening(store, settings, ticket, actor, note, envelope)
        return steps.add_draft(store, ticket, actor, draft)


def _make_room(store: Store, ticket: Ticket, actor: str) -> Ticket:
    """Puts the ticket in review, and records what to put back. It keeps any escalation."""
    current = store.drafts.current(ticket)
    if current and current.side:
        raise Refused(f"Ticket {ticket.id} has a side mail that waits already; approve, edit or discard that first.")
    timer = ticket.timer_at.timestamp() if ticket.timer_at else None
    begun = events.SideMailBegun(ticket.status, ticket.draft_version, ticket.escalation_id, timer)
    escalation = {"reason": ticket.reason, "severity": ticket.severity, "escalation_id": ticket.escalation_id}
    return steps.change(store, ticket, actor, begun, Move.COMPOSE, **escalation)


def _last_with(store: Store, ticket: Ticket, people: list[str]) -> Message | None:
    """Returns the latest side message that all of these people wrote or got."""
    for message in reversed(store.messages.conversation(ticket.id, with_side=True)):
        on_it = {address.lower() for address in (message.answer_to, *message.to, *message.cc)}
        if message.bounce and message.direction is Direction.SIDE:
            return None  # They may never have had the conversation.
        if message.direction is Direction.SIDE and message.message_id and on_it.issuperset(people):
            return message
    return None


def _continuing(last: Message, note: str, envelope: Envelope) -> Draft:
    if not note:
        raise Refused(f"{envelope.to[0]} has this ticket already; say what you want to tell them.")
    thread = SideThread(
        subject=f"Re: {subjects.without_prefixes(last.subject)}", references=[*last.references, last.message_id]
    )
    return Draft(text=note, envelope=envelope, side=thread)


def _opening(store: Store, settings: DeskSettings, ticket: Ticket, actor: str, note: str, envelope: Envelope) -> Draft:
    conversation = store.messages.conversation(ticket.id)
    mails = [each for each in conversation if each.direction is not Direction.NOTE and not each.automated]
    if not mails:
        mails = [each for each in conversation if each.direction is not Direction.NOTE]
    if not mails:
        raise Refused(f"Ticket {ticket.id} holds no mail to forward.")
    warnings = []
    for message in mails:
        for index, about in enumerate(message.attachments):
            try:
                file = File(about, attachments.content(store, message, index))
                envelope = envelopes.with_files(store, settings, ticket, actor, envelope, [file])
            except Refused as refusal:
                warnings.append(f"Left out: {refusal}")
    text = "\n\n".join([note, *map(_as_forwarded, mails)]).strip()
    # The number tells two tickets of one subject apart, should the answer come without References.
    thread = SideThread(subject=f"Fwd: {subjects.without_prefixes(ticket.subject)} [#{ticket.id}]")
    return Draft(text=text, envelope=envelope, side=thread).warned(About.TEXT, *warnings)


def _as_forwarded(message: Message) -> str:
    top = f"From: {compose.writer(message)}\nDate: {compose.written_on(message)}\nSubject: {message.subject}"
    return f"{_FORWARDED}\n{top}\n\n{message.text}"


def note_of(text: str) -> str:
    """Returns a side mail's text without the conversation that it forwards."""
    return text.partition(_FORWARDED)[0].strip()


def edit(store: Store, ticket_id: int, actor: str, text: str, *, version: int | None = None) -> Ticket:
    """Saves the text as the next version of the side mail."""
    if not text.strip():
        raise Refused("The mail is empty.")
    with store.transaction():
        ticket, draft = _waiting(store, ticket_id, version)
        return steps.add_draft(store, ticket, actor, draft.model_copy(update={"text": text.strip()}))


def discard(store: Store, ticket_id: int, actor: str) -> Ticket:
    with store.transaction():
        ticket, _ = _waiting(store, ticket_id, None)
        if ticket.status not in (Status.REVIEW, Status.ESCALATED):
            return steps.change(store, ticket, actor, events.SideMailEnded(), draft_version=None)
        return put_back(store, ticket, actor)


def _waiting(store: Store, ticket_id: int, version: int | None) -> tuple[Ticket, Draft]:
    ticket = review.changeable(store, ticket_id, version)
    draft = store.drafts.current(ticket)
    if draft is None or draft.side is None:
        raise Refused(f"Ticket {ticket.id} has no side mail that waits.")
    return ticket, draft.unstored()


def put_back(store: Store, ticket: Ticket, actor: str) -> Ticket:
    """Gives the ticket the status and the draft that it had before the side mail, unless it was escalated since."""
    begun = store.journal.latest(ticket.id, events.SideMailBegun.kind)
    assert begun
    was, timer = Status(begun.fields["was"]), begun.fields["timer"]
    is_escalated_since = ticket.reason is not None and ticket.escalation_id != begun.fields["escalation_id"]
    # That the side mail failed is no reason to stay: it has gone after all, or is discarded.
    stays = is_escalated_since and ticket.reason not in _NOT_DELIVERED
    if is_escalated_since and not stays and (earlier := _earlier_escalation(store, begun)):
        ticket = steps.escalate(store, ticket, actors.DESK, earlier)
    if stays or was is Status.ESCALATED:
        move, timer = Move.ESCALATE if ticket.reason else Move.COMPOSE, None
    else:
        move = _MOVE_BACK_TO[was]
    columns = {"draft_version": None, "timer_at": timer and clock.from_epoch(timer)}
    ticket = steps.change(store, ticket, actor, events.SideMailEnded(), move, **columns)
    version = begun.fields["earlier_version"]
    if displaced := version and store.drafts.get(ticket.id, version):
        return steps.add_draft(store, ticket, displaced.author, displaced.unstored())
    return ticket


def _earlier_escalation(store: Store, begun: Entry) -> Escalation | None:
    content = store.journal.content(begun.fields["escalation_id"])
    return Escalation.model_validate_json(content.data) if content else None
