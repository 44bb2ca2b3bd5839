"""Takes in the mail of a side conversation: what a third party answers, and what a colleague writes to them."""

from dataclasses import replace

from tickets import actors
from tickets.lifecycle import Status
from tickets.mail.conversation import topic
from tickets.models import Arrival, Direction, Escalation, Mail, Reason, Ticket
from tickets.operations import steps, threads
from tickets.operations.triage import UNSETTLED
from tickets.settings import DeskSettings
from tickets.store import Store

_ANSWERED = "An answer has come in the side conversation. The customer and the AI do not see it."
_BOUNCED = "Our mail in the side conversation bounced."


def ticket_of(store: Store, mail: Mail) -> Ticket | None:
    """Returns the ticket whose side conversation this mail continues. What its customer writes never does."""
    ticket_id = _by_references(store, mail)
    if ticket_id is None and (about := topic(mail.subject)):
        ticket_id = store.messages.recognise(store.messages.fingerprint("side topic", mail.sender.lower(), about))
    if ticket_id is None:
        return None
    ticket = store.tickets.survivor(ticket_id)
    return None if ticket.customer and mail.answer_to.lower() == ticket.customer else ticket


def _by_references(store: Store, mail: Mail) -> int | None:
    """The nearest mail that we know decides, as a colleague's forward has the customer's thread in its References."""
    for earlier in reversed(mail.references):
        if ticket_id := store.messages.recognise(store.messages.fingerprint("side", earlier)):
            return ticket_id
        if store.messages.recognise(store.messages.fingerprint("id", earlier)):
            return None
    return None


def take_in(
    store: Store,
    settings: DeskSettings,
    ticket: Ticket,
    arrival: Arrival,
    fingerprints: list[bytes],
    *,
    imported: bool = False,
    history: bool = False,
) -> None:
    """Stores the mail as a side message. A third party's answer, or a bounce, brings the ticket before a person."""
    mail = arrival.mail.model_copy(update={"direction": Direction.SIDE})
    ticket, _ = steps.add_message(
        store,
        ticket,
        actors.INTAKE,
        mail,
        raw=arrival.raw,
        files=arrival.files,
        imported=imported,
        identity=fingerprints[0],
    )
    threads.remember(store, ticket.id, replace(arrival, mail=mail), fingerprints)
    if history or arrival.closed:
        return
    if mail.bounce:
        _tell_a_person(store, ticket, Reason.DELIVERY_FAILED, _BOUNCED)
    elif not mail.automated and arrival.mail.direction is Direction.IN and not settings.is_an_inbox(mail.sender):
        _tell_a_person(store, ticket, Reason.SIDE_ANSWER, _ANSWERED)


def _tell_a_person(store: Store, ticket: Ticket, reason: Reason, detail: str) -> None:
    """The detail quotes nothing, since a model may read an escalation."""
    ticket = steps.void_approval(store, ticket, actors.INTAKE, "side_answer")
    if ticket.status is Status.SENDING:
        # That draft is leaving this moment, and must not be offered again.
        ticket = steps.update(store, ticket, draft_version=None)
    earlier = store.tickets.escalation(ticket)
    escalation = Escalation(reason=reason, detail=detail)
    if earlier and earlier.reason is not reason and (ticket.severity or earlier.reason in UNSETTLED):
        escalation = earlier.model_copy(update={"detail": f"{earlier.detail.removesuffix(detail).strip()} {detail}"})
    elif earlier:
        escalation = earlier.model_copy(update={"reason": reason, "detail": detail, "quote": "", "waits_for": []})
    severity = max(ticket.severity, escalation.severity)
    steps.update(store, steps.escalate(store, ticket, actors.INTAKE, escalation), severity=severity)
