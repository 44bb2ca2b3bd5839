"""Approving a reply and telling how it ended, for the screen and for `desk approve` alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from agents.checks.edits import save_edit
from desk.config import Config
from desk.home import Home
from tickets import events
from tickets.mail.attachments import File
from tickets.mail.transport import outbox
from tickets.models import Approval, ApprovalState
from tickets.operations import envelopes, forwarding, review
from tickets.store import Store, edits
from tickets.util.errors import Refused


@dataclass(frozen=True)
class Request:
    ticket_id: int
    actor: str
    version: int | None = None
    """The draft that the approver read."""
    amount: str | None = None
    """The money that they confirmed."""
    text: str | None = None
    """A reply to send instead of the draft's."""
    drop_actions: Collection[int] = ()
    """Counted from 0."""
    lower_to: str | None = None
    to: Sequence[str] | None = None
    cc: Sequence[str] | None = None
    """These two, as typed, take the place of the draft's."""
    attach: Sequence[File] = ()
    delay: timedelta = timedelta()
    """How long the approval can be undone."""
    drop_unsaved_edit: bool = False


@dataclass(frozen=True)
class Ending:
    sentence: str
    has_failed: bool = False


def approve(store: Store, config: Config, request: Request) -> Approval:
    """Makes the requested changes to the draft and approves it: all of that, or nothing."""
    ticket_id, actor = request.ticket_id, request.actor
    with store.transaction():
        version = _change_draft(store, config, request)
        approval = review.approve(store, ticket_id, actor, version=version, amount=request.amount, delay=request.delay)
        if request.drop_actions and request.text is None:
            raise Refused("The reply was written for that action; give one without it, with --body-file.")
        if request.lower_to is not None and request.text is None:
            raise Refused("The reply was written for the whole amount; give another, with --body-file.")
        if request.drop_unsaved_edit and not _is_side_mail(store, ticket_id, approval.version):
            edits.drop(store, ticket_id, actor)
        return approval


def _change_draft(store: Store, config: Config, request: Request) -> int | None:
    """Returns the version to approve."""
    ticket_id, actor, version = request.ticket_id, request.actor, request.version
    for index in sorted(set(request.drop_actions), reverse=True):
        version = review.drop_action(store, ticket_id, actor, index, version=version).draft_version
    if request.lower_to is not None:
        version = review.lower_amount(store, ticket_id, actor, request.lower_to, version=version).draft_version
    if request.text is not None:
        if version not in (None, store.tickets.get(ticket_id).draft_version):
            raise Refused(f"Version {version} is not the current draft of ticket {ticket_id}.")
        if _is_side_mail(store, ticket_id, store.tickets.get(ticket_id).draft_version):
            version = forwarding.edit(store, ticket_id, actor, request.text).draft_version
        else:
            version = save_edit(store, ticket_id, actor, request.text, config=config).draft_version
    if request.to is not None or request.cc is not None or request.attach:
        version = envelopes.change(
            store, config.desk, ticket_id, actor, version=version, to=request.to, cc=request.cc, attach=request.attach
        ).draft_version
    return version


def _is_side_mail(store: Store, ticket_id: int, version: int | None) -> bool:
    draft = store.drafts.get(ticket_id, version) if version else None
    return draft is not None and draft.side is not None


def _name(store: Store, approval: Approval) -> str:
    is_side = _is_side_mail(store, approval.ticket_id, approval.version)
    return f"The side mail on #{approval.ticket_id}" if is_side else f"The reply to #{approval.ticket_id}"


def ending(store: Store, home: Home, approval_id: int) -> Ending | None:
    """Returns how an approval ended, or None if it has not. It reads the record, as any process may have sent it."""
    approval = store.approvals.get(approval_id)
    if approval.state is ApprovalState.SENT:
        return _sent(store, home, approval)
    if approval.state not in (ApprovalState.VOID, ApprovalState.FAILED):
        return None
    ticket = store.tickets.survivor(approval.ticket_id)
    reply = _name(store, approval)
    escalation = store.tickets.escalation(ticket)
    why = f" {escalation.detail}" if escalation else ""
    if approval.state is ApprovalState.FAILED:
        # Not "was not sent": a server may have taken the mail and failed to say so.
        return Ending(f"{reply} is back with a person.{why}", has_failed=True)
    if approval.message_id != ticket.last_message_id:
        return Ending(f"{reply} was not sent, because the customer wrote again.", has_failed=True)
    voided = store.journal.latest(approval.ticket_id, events.ApprovalVoided.kind)
    if voided and voided.fields["cause"] == "undo":
        return Ending(f"{reply} was not sent, because {voided.actor} undid the approval.", has_failed=True)
    if voided and voided.fields["cause"] == "answered_elsewhere":
        return Ending(f"{reply} was not sent, because a colleague answered from a mail program.", has_failed=True)
    return Ending(f"{reply} was not sent.{why}", has_failed=True)


def _sent(store: Store, home: Home, approval: Approval) -> Ending:
    kind = events.SideMailSent if _is_side_mail(store, approval.ticket_id, approval.version) else events.Sent
    sent = store.journal.latest(approval.ticket_id, kind.kind)
    if sent and sent.fields["via"] == "outbox":
        path = outbox.path(home.outbox, approval)
        return Ending(f"{_name(store, approval)} was not mailed, as no SMTP server is set: it is in {path}.")
    return Ending(f"{_name(store, approval)} was mailed.")
