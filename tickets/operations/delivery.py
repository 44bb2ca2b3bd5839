"""Sending a reply once: record the intent, let the caller send, then record what happened."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tickets import actors, events
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.mail import attachments, compose
from tickets.models import Approval, ApprovalState, Arrival, Direction, Draft, Escalation, Mail, Reason, Ticket
from tickets.operations import acting, follow_ups, forwarding, incident_mail, pausing, steps, threads
from tickets.settings import DeskSettings
from tickets.store import Store, runners, sent_copies
from tickets.util import clock


@dataclass(frozen=True)
class Outgoing:
    approval: Approval
    mail: Mail
    raw: bytes
    files: list[bytes]


def start(store: Store, settings: DeskSettings, approval_id: int, runner: str) -> Outgoing | None:
    """Makes the reply this runner's to send. None if it was undone, outdated or taken by another.

    Also None if it has actions to wait for: it is then held, which is what lets them start.
    """
    with store.transaction():
        approval = store.approvals.get(approval_id)
        if approval.state is not ApprovalState.PENDING or approval.release_at > clock.now():
            return None
        ticket = store.tickets.get(approval.ticket_id)
        draft = store.drafts.get(ticket.id, approval.version)
        if draft is None or not _still_stands(ticket, approval):
            _void(store, ticket, approval, "new_message")
            return None
        is_alone = not actors.is_person(approval.approver)
        if is_alone and pausing.paused_by(store):
            _void(store, ticket, approval, "paused")
            return None
        if acting.outstanding(store, approval):
            store.approvals.set_state(approval.id, ApprovalState.HELD)
            steps.change(store, ticket, actors.DESK, events.ReplyHeld(approval.id))
            return None
        mail, files = _written(store, settings, ticket, draft, approval.approver), attachments.of_draft(store, draft)
        store.approvals.start(approval.id, runner)
        steps.change(store, ticket, actors.DESK, events.SendStarted(approval.id, Content.of(mail)))
        return Outgoing(store.approvals.get(approval.id), mail, compose.render(mail, files), files)


def _written(store: Store, settings: DeskSettings, ticket: Ticket, draft: Draft, approver: str) -> Mail:
    if draft.side:
        return compose.side_mail(settings, ticket, draft.side, draft.text, draft.envelope)
    conversation, text = store.messages.conversation(ticket.id), compose.signed(settings, ticket, draft.text, approver)
    is_alone = not actors.is_person(approver)
    return compose.reply(settings, ticket, conversation, text, draft.envelope, unattended=is_alone)


def refuse_if_inbox_is_gone(store: Store, settings: DeskSettings, approval_id: int) -> str | None:
    """Gives the reply back to a person, and returns why, rather than let it leave from another inbox's address."""
    with store.transaction():
        approval = store.approvals.get(approval_id)
        ticket = store.tickets.get(approval.ticket_id)
        if ticket.inbox in settings.inboxes or approval.state is not ApprovalState.PENDING:
            return None
        detail = f"The inbox {ticket.inbox} is no longer in desk.toml. Put it back, or move the ticket to another."
        ticket = steps.void_approval(store, ticket, actors.DESK, "inbox_removed")
        steps.escalate(store, ticket, actors.DESK, Escalation(reason=Reason.DELIVERY_FAILED, detail=detail))
        return detail


def _still_stands(ticket: Ticket, approval: Approval) -> bool:
    current = (Status.SENDING, approval.version, approval.message_id)
    return (ticket.status, ticket.draft_version, ticket.last_message_id) == current


def _void(store: Store, ticket: Ticket, approval: Approval, cause: str) -> None:
    store.approvals.set_state(approval.id, ApprovalState.VOID)
    move = steps.back_to_a_person(ticket) if _is_waiting_on(store, ticket, approval) else None
    steps.change(store, ticket, actors.DESK, events.ApprovalVoided(approval.id, cause), move)


def _is_waiting_on(store: Store, ticket: Ticket, approval: Approval) -> bool:
    """False if the ticket moved on while the reply was on its way, as when the customer wrote again."""
    latest = store.approvals.latest(ticket.id)
    return ticket.status is Status.SENDING and latest is not None and latest.id == approval.id


def finish(store: Store, settings: DeskSettings, outgoing: Outgoing, via: str, *, files_a_copy: bool = False) -> None:
    """Records the mail as sent. `files_a_copy` queues it for the Sent folder."""
    approval = outgoing.approval
    with store.transaction():
        store.approvals.set_state(approval.id, ApprovalState.SENT)
        ticket = store.tickets.get(approval.ticket_id)
        ticket, message_id = steps.add_message(
            store, ticket, approval.approver, outgoing.mail, raw=outgoing.raw, files=outgoing.files
        )
        threads.remember(store, ticket.id, Arrival(outgoing.mail, outgoing.raw))
        if files_a_copy:
            sent_copies.add(store, message_id, ticket.inbox)
        if outgoing.mail.direction is Direction.SIDE:
            _finish_side_mail(store, ticket, approval, via)
            return
        sent = events.Sent(approval.id, approval.version, via)
        if not _is_waiting_on(store, ticket, approval):
            steps.change(store, ticket, actors.DESK, sent)
        elif incident_mail.leaves_something_open(store, approval):
            incident_mail.return_to_its_queue(store, ticket, approval, sent)
        else:
            silence = clock.now() + timedelta(days=settings.resolve_after_days)
            ticket = steps.change(store, ticket, actors.DESK, sent, Move.ANSWER, draft_version=None, timer_at=silence)
            if draft := store.drafts.get(ticket.id, approval.version):
                follow_ups.keep_due(store, ticket, draft)


def _finish_side_mail(store: Store, ticket: Ticket, approval: Approval, via: str) -> None:
    sent = events.SideMailSent(approval.id, approval.version, via)
    if _is_waiting_on(store, ticket, approval):
        ticket = steps.change(store, ticket, actors.DESK, sent, steps.back_to_a_person(ticket))
        forwarding.put_back(store, ticket, approval.approver)
    else:
        steps.change(store, ticket, actors.DESK, sent)


def postpone(store: Store, approval: Approval, until: datetime, error: str) -> None:
    """The mail certainly did not leave, and may be tried again."""
    with store.transaction():
        store.approvals.postpone(approval.id, until)
        postponed = events.SendPostponed(approval.id, until, Content.of(error))
        steps.change(store, store.tickets.get(approval.ticket_id), actors.DESK, postponed)


def fail(store: Store, approval: Approval, reason: Reason, detail: str) -> None:
    """Gives the reply back to a person, who can approve it again."""
    with store.transaction():
        store.approvals.set_state(approval.id, ApprovalState.FAILED)
        ticket = steps.void_approval(store, store.tickets.survivor(approval.ticket_id), actors.DESK, "new_message")
        steps.escalate(store, ticket, actors.DESK, Escalation(reason=reason, detail=detail))


def abandoned(store: Store) -> list[Outgoing]:
    """Replies whose sender died in mid-send. Settle them in the same transaction, or two services both will."""
    found = []
    for approval in store.approvals.in_state(ApprovalState.STARTED):
        if runners.is_alive(store.locks, approval.runner):
            continue
        started = next(
            entry
            for entry in reversed(store.journal.entries(approval.ticket_id))
            if entry.kind == events.SendStarted.kind and entry.fields["approval_id"] == approval.id
        )
        mail = Mail.model_validate(store.journal.resolve(started.fields["mail"]))
        draft = store.drafts.get(approval.ticket_id, approval.version)
        files = attachments.of_draft(store, draft) if draft else []
        found.append(Outgoing(approval, mail, compose.render(mail, files), files))
    return found
