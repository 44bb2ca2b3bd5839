"""What colleagues do in other mail programs: they forward a customer's mail to the desk, or answer it themselves."""

import re
from dataclasses import replace
from datetime import timedelta

from tickets import actors
from tickets.lifecycle import Move
from tickets.mail.reading import forwards
from tickets.models import Arrival, Direction, Escalation, Mail, Reason, Ticket
from tickets.operations import duplicates, side_answers, steps, threads
from tickets.operations.outlines import Outline, Outlines
from tickets.operations.triage import UNSETTLED
from tickets.settings import DeskSettings
from tickets.store import Store
from tickets.util import clock

_FAILED_DMARC = re.compile(r";\s*dmarc\s*=\s*fail", re.I)


def is_from_one(settings: DeskSettings, arrival: Arrival) -> bool:
    """Whether it claims to be a person's mail from one of the team's addresses, and our server did not refute that."""
    mail = arrival.mail
    is_refuted = mail.spam or any(map(_FAILED_DMARC.search, mail.authentication[:1]))
    is_ours = settings.is_ours(mail.sender) and settings.is_ours(mail.answer_to)
    return arrival.raw is not None and mail.direction is Direction.IN and is_ours and not (mail.automated or is_refuted)


def is_forward_to_the_desk(store: Store, settings: DeskSettings, arrival: Arrival) -> bool:
    mail = arrival.mail
    if not is_from_one(settings, arrival) or _outsiders(settings, mail) or not forwards.is_forward(mail):
        return False
    is_held_as_it_came = mail.message_id and store.messages.recognise(duplicates.by_message_id(store, mail))
    return not is_held_as_it_came and side_answers.ticket_of(store, mail) is None


def keep_comment(store: Store, ticket_id: int, forward: Mail, comment: str) -> None:
    """Keeps it as a side message and not as a note: its From is unproven, so no model may take it for the team's."""
    said = Mail(
        direction=Direction.SIDE,
        sender=forward.sender,
        sender_name=forward.sender_name,
        to=forward.to,
        subject=forward.subject,
        date=forward.date,
        text=comment,
    )
    steps.add_message(store, store.tickets.get(ticket_id), actors.INTAKE, said)


def _outsiders(settings: DeskSettings, mail: Mail) -> set[str]:
    return {address.lower() for address in (*mail.to, *mail.cc) if not settings.is_ours(address)}


def take_answer(store: Store, settings: DeskSettings, arrival: Arrival, *, by_copy: bool) -> bool:
    """Stores a mail that a colleague sent on the ticket that it answers. Returns False if it answers none.

    One that came `by_copy` has only its From to show for itself, so it has to name a mail of the thread.
    """
    mail = arrival.mail.model_copy(update={"direction": Direction.OUT, "by_copy": by_copy})
    arrival, outsiders = replace(arrival, mail=mail), _outsiders(settings, mail)
    if mail.automated or not outsiders or (by_copy and _has_looped(settings, mail)):
        return False
    with store.transaction():
        identity = duplicates.identify(store, settings, arrival)
        side_of, outlines = side_answers.ticket_of(store, mail), Outlines(store)
        ticket = side_of or _ticket_answered(store, settings, arrival, outlines)
        if identity.held_by is not None or ticket is None or store.journal.erasure(ticket.id):
            return False
        outline = outlines.of(ticket)
        if _is_our_own_again(store, ticket, mail):
            return True
        if ticket.customer not in outsiders and (side_of or outsiders.isdisjoint(outline.addresses)):
            side_answers.take_in(store, settings, ticket, arrival, identity.fingerprints)
        else:
            _count_as_reply(store, settings, ticket, outline, arrival, identity.fingerprints[0])
            threads.remember(store, ticket.id, arrival, identity.fingerprints)
        return True


def _has_looped(settings: DeskSettings, mail: Mail) -> bool:
    """Mail from an inbox's own address that names no inbox as a recipient has looped, or is forged."""
    names_the_team = any(map(settings.is_ours, (*mail.to, *mail.cc)))
    return settings.is_an_inbox(mail.sender) and not names_the_team


def _ticket_answered(store: Store, settings: DeskSettings, arrival: Arrival, outlines: Outlines) -> Ticket | None:
    for earlier in reversed(arrival.mail.references):
        if ticket_id := store.messages.recognise(store.messages.fingerprint("id", earlier)):
            return store.tickets.survivor(ticket_id)
    thread = None if arrival.mail.by_copy else threads.find(store, settings, arrival, outlines)
    return thread.ticket if thread else None


def _is_our_own_again(store: Store, ticket: Ticket, mail: Mail) -> bool:
    """Whether it is a mail of the desk's, under a Message-ID that the server gave it."""
    ours = [each for each in store.messages.conversation(ticket.id, with_side=True) if each.sender == mail.sender]
    return any(each.message_id in mail.references and each.date == mail.date for each in ours)


def _count_as_reply(
    store: Store, settings: DeskSettings, ticket: Ticket, outline: Outline, arrival: Arrival, fingerprint: bytes
) -> None:
    """Retires the draft, unless the customer has written since. What only a person can settle stays with one."""
    mail = arrival.mail
    is_overtaken = outline.has_later(mail, Direction.IN)
    if not is_overtaken:
        ticket = steps.void_approval(store, ticket, actors.INTAKE, "answered_elsewhere")
    stays = ticket.reason in UNSETTLED or (mail.by_copy and ticket.severity > 0)
    move = None if is_overtaken or stays else Move.ANSWER
    retired = store.drafts.current(ticket)
    ticket, _ = steps.add_message(
        store, ticket, actors.INTAKE, mail, move, raw=arrival.raw, files=arrival.files, identity=fingerprint
    )
    if is_overtaken:
        return
    silence = clock.now() + timedelta(days=settings.resolve_after_days)
    ticket = steps.update(store, ticket, draft_version=None, timer_at=ticket.timer_at if stays else silence)
    if retired and retired.actions and not stays:
        proposed = " ".join(action.effect for action in retired.actions)
        detail = f"A colleague answered from a mail program. See whether the draft's action is still owed: {proposed}"
        steps.escalate(store, ticket, actors.INTAKE, Escalation(reason=Reason.FOLLOW_UP, detail=detail))
