"""Answering an incident's customers at once. Each gets a draft and an approval of their own, sent like any other."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.models import (
    About,
    Approval,
    ApprovalState,
    Direction,
    Draft,
    Envelope,
    Evidence,
    EvidenceKind,
    Item,
    Mail,
    Reason,
    Ticket,
)
from tickets.operations import incidents, review, steps
from tickets.store import Store
from tickets.store.incidents import Incident, IncidentState
from tickets.store.journal import ERASED, Entry
from tickets.util import clock
from tickets.util.errors import Refused

_ANSWERED = (Status.WAITING, Status.RESOLVED)
_NEEDS_ITS_OWN_ANSWER = {
    Reason.OUTCOME_UNKNOWN: "a mail or an action on it is unsettled",
    Reason.ACTION_FAILED: "an action on it failed",
    Reason.DELIVERY_FAILED: "a mail to this customer failed",
    Reason.UNKNOWN_SENDER: "a stranger wrote on it",
    Reason.SIDE_ANSWER: "a third party has answered on it",
    Reason.UNREADABLE: "its mail could not be read",
}


@dataclass(frozen=True)
class Letter:
    """One customer's copy."""

    ticket: Ticket
    """As the approver saw it."""
    text: str
    still_open: list[str]
    """What else the ticket needs. With any, it returns to its queue once the mail has gone."""


def evidence(incident_id: int, text: str) -> Evidence:
    """Returns an incident's reply as what a draft rests on."""
    name = f"incident:{incident_id}"
    return Evidence(id=name, kind=EvidenceKind.INCIDENT, source=name, title=f"Incident {incident_id}", text=text)


def draft(incident_id: int, text: str, letter: str) -> Draft:
    """Returns a draft of the letter that cites the incident, by which its customer later counts as told."""
    source = evidence(incident_id, text)
    item = Item(
        summary=f"Reports incident {incident_id}", quote="", worker="incident", answered=True, evidence=[source.id]
    )
    return Draft(text=letter, checklist=[item], evidence=[source])


def cites(cited_by: Draft | None, incident_id: int) -> bool:
    name = evidence(incident_id, "").id
    return cited_by is not None and any(name in item.evidence for item in cited_by.checklist)


def told_by(store: Store, incident_id: int, ticket_id: int) -> Approval | None:
    """Returns the latest reply, gone or going, that tells the ticket's customer of the incident."""
    for approval_id, holder_id, version in store.incidents.approvals_with_drafts(ticket_id):
        if cites(store.drafts.get(holder_id, version), incident_id):
            return store.approvals.get(approval_id)
    return None


def why_left_out(store: Store, incident_id: int, ticket: Ticket, actor: str) -> str:
    """Returns why the ticket is for a person to answer on its own; empty if it can have the incident's mail."""
    membership = store.incidents.membership(ticket.id)
    if membership is None or membership.is_removed or membership.incident_id != incident_id:
        return "it has left the incident"
    if why := incidents.why_it_cannot_join(store, ticket):
        return f"it {why}"
    if not ticket.customer:
        return "it has no sender"
    if ticket.status is Status.SENDING:
        return "a reply is on its way"
    if (waiting := store.drafts.current(ticket)) and waiting.side:
        return "a mail to a third party waits on it"
    told = told_by(store, incident_id, ticket.id)
    last_read = max(membership.message_id, told.message_id if told else 0)
    if ticket.status in _ANSWERED:
        return "it was closed" if ticket.status is Status.RESOLVED and not told else ""
    if ticket.last_message_id > last_read:
        return "the customer wrote since"
    if ticket.status in (Status.NEW, Status.WORKING):
        return "the workers have yet to read it"
    if ticket.owner not in (None, actor):
        return f"{ticket.owner} has taken it over"
    return _NEEDS_ITS_OWN_ANSWER.get(ticket.reason, "") if ticket.reason else ""


def send(
    store: Store,
    incident_id: int,
    actor: str,
    text: str,
    letters: Sequence[Letter],
    *,
    resolves: bool,
    delay: timedelta = timedelta(),
) -> list[Approval]:
    """Approves all the letters in one transaction, but for those whose ticket has changed since it was seen.

    `text` is what they share. Unless it `resolves` the incident, it becomes the draft for later reports.
    """
    if not text.strip() and (letters or not resolves):
        raise Refused("The reply is empty.")
    with store.transaction():
        incident = incidents.current(store, incident_id)
        if resolves:
            _refuse_if_replies_are_going(store, incident)
        approvals = []
        for letter in letters:
            if _still_stands(store, incident_id, letter, actor, resolves=resolves):
                approvals.append(_approve(store, incident_id, actor, text, letter, delay))
        answered = events.IncidentAnswered(
            incident_id, resolves, Content.of(text, shared=True), [each.id for each in approvals], incident.reply_id
        )
        entry = store.journal.append(None, actor, answered)
        if resolves:
            _flag_outdated_drafts(store, incident_id, actor, f"Incident {incident_id} was marked as resolved")
        else:
            store.incidents.update(incident_id, reply_id=entry.content_id("text"))
        incidents.set_state(store, incident_id, actor, IncidentState.RESOLVED if resolves else IncidentState.OPEN)
        return approvals


def _refuse_if_replies_are_going(store: Store, incident: Incident) -> None:
    """Those customers would get the reply and never the update."""
    for ticket in store.incidents.tickets(incident.id):
        told = told_by(store, incident.id, ticket.id) if ticket.status is Status.SENDING else None
        if told and told.state is not ApprovalState.SENT:
            raise Refused(f"The reply on ticket {ticket.id} has yet to leave; resolve the incident once it has.")


def _still_stands(store: Store, incident_id: int, letter: Letter, actor: str, *, resolves: bool) -> bool:
    seen, ticket = letter.ticket, store.tickets.get(letter.ticket.id)
    if (seen.last_message_id, seen.draft_version) != (ticket.last_message_id, ticket.draft_version):
        return False
    if not resolves and told_by(store, incident_id, ticket.id):
        return False
    return not why_left_out(store, incident_id, ticket, actor)


def _approve(store: Store, incident_id: int, actor: str, text: str, letter: Letter, delay: timedelta) -> Approval:
    ticket = store.tickets.get(letter.ticket.id)
    addressed = events.IncidentLetter(
        incident_id=incident_id,
        version=store.drafts.next_version(ticket.id),
        was=ticket.status,
        earlier_version=ticket.draft_version,
        timer=ticket.timer_at.timestamp() if ticket.timer_at else None,
        still_open=Content.of(letter.still_open) if letter.still_open else None,
    )
    move = None
    if ticket.status in _ANSWERED:
        move = Move.FOLLOW_UP
    elif ticket.status is Status.SNOOZED:
        move = steps.back_to_a_person(ticket)
    ticket = steps.change(store, ticket, actor, addressed, move)
    # The approver saw a list of customers, so nobody whom a customer copied in gets it.
    own_copy = draft(incident_id, text, letter.text).model_copy(update={"envelope": Envelope(cc=[])})
    ticket = steps.add_draft(store, ticket, actor, own_copy)
    return review.approve(store, ticket.id, actor, version=ticket.draft_version, delay=delay)


def _flag_outdated_drafts(store: Store, incident_id: int, actor: str, what_happened: str) -> None:
    for ticket in store.incidents.tickets(incident_id):
        waiting = store.drafts.current(ticket)
        if waiting and cites(waiting, incident_id) and ticket.status is not Status.SENDING:
            warning = f"{what_happened} after this was drafted."
            steps.add_draft(store, ticket, actor, waiting.unstored().warned(About.TEXT, warning))


def undo(store: Store, incident_id: int, actor: str) -> tuple[int, int]:
    """Takes back the incident's latest mailing. Returns how many mails it stopped, and how many had left."""
    with store.transaction():
        store.incidents.get(incident_id)
        answered = store.incidents.latest_event(incident_id, events.IncidentAnswered.kind, events.IncidentUndone.kind)
        if answered is None or answered.kind == events.IncidentUndone.kind:
            raise Refused(f"Incident {incident_id} has no mailing to undo.")
        approvals = [store.approvals.get(approval_id) for approval_id in answered.fields["approvals"]]
        pending = [approval for approval in approvals if approval.state is ApprovalState.PENDING]
        gone = sum(approval.state in (ApprovalState.STARTED, ApprovalState.SENT) for approval in approvals)
        if gone and not pending:
            raise Refused("Too late: the mails have left.")
        if not answered.fields["resolves"]:
            _flag_outdated_drafts(store, incident_id, actor, f"The reply to incident {incident_id} was taken back")
        for approval in pending:
            _take_back(store, approval, actor)
        # Once a customer has the reply it stays the incident's, so that they get the update too.
        reply_id = store.incidents.get(incident_id).reply_id if gone else answered.fields["earlier_reply_id"]
        store.journal.append(None, actor, events.IncidentUndone(incident_id, reply_id))
        store.incidents.update(incident_id, reply_id=reply_id)
        if answered.fields["resolves"]:
            incidents.set_state(store, incident_id, actor, IncidentState.OPEN)
        return len(pending), gone


def mailing_with(store: Store, approval: Approval) -> int | None:
    """Returns the incident whose latest mailing this approval is part of, if any."""
    letter = _letter_behind(store, approval)
    answered = letter and store.incidents.latest_event(letter.fields["incident_id"], events.IncidentAnswered.kind)
    return answered.fields["incident_id"] if answered and approval.id in answered.fields["approvals"] else None


def _take_back(store: Store, approval: Approval, actor: str) -> None:
    """Stops one mail, and leaves its ticket as it was before."""
    ticket = steps.void_approval(store, store.tickets.get(approval.ticket_id), actor, "undo")
    letter = _letter_behind(store, approval)
    if letter is None or ticket.draft_version != approval.version:
        return
    was, timer = Status(letter.fields["was"]), letter.fields["timer"]
    moves = {Status.WAITING: Move.ANSWER, Status.RESOLVED: Move.CLOSE, Status.SNOOZED: Move.SNOOZE}
    withdrawn = events.IncidentLetterWithdrawn(letter.fields["incident_id"])
    ticket = steps.change(store, ticket, actor, withdrawn, moves.get(was), timer_at=timer and clock.from_epoch(timer))
    _restore_draft(store, ticket, letter, actor)


def _letter_behind(store: Store, approval: Approval) -> Entry | None:
    letter = store.journal.latest(approval.ticket_id, events.IncidentLetter.kind)
    return letter if letter and letter.fields["version"] == approval.version else None


def _restore_draft(store: Store, ticket: Ticket, letter: Entry, actor: str, *warnings: str) -> None:
    """Makes the draft that the letter displaced the current one again."""
    version = letter.fields["earlier_version"]
    if earlier := version and store.drafts.get(ticket.id, version):
        steps.add_draft(store, ticket, actor, earlier.unstored().warned(About.TEXT, *warnings))
    else:
        steps.update(store, ticket, draft_version=None)


def leaves_something_open(store: Store, approval: Approval) -> bool:
    """Returns whether this is an incident's mail on a ticket that needs more than that."""
    letter = _letter_behind(store, approval)
    return letter is not None and letter.fields["still_open"] is not None


def return_to_its_queue(store: Store, ticket: Ticket, approval: Approval, sent: events.Sent) -> None:
    """Records such a mail as sent, and gives the ticket back its earlier draft, with a note of what is open."""
    letter = _letter_behind(store, approval)
    assert letter
    ticket = steps.change(store, ticket, actors.DESK, sent, steps.back_to_a_person(ticket))
    told = f"The customer has had the mail about incident {letter.fields['incident_id']}."
    still_open = store.journal.resolve(letter.fields["still_open"])
    text = told if still_open is ERASED else "\n".join([f"{told} Still open:", *still_open])
    note = Mail(direction=Direction.NOTE, sender_name=actors.DESK, text=text)
    ticket, _ = steps.add_message(store, ticket, actors.DESK, note)
    _restore_draft(store, ticket, letter, actors.DESK, f"{told} Leave out what that covers.")
