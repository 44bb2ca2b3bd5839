"""What an operator does with a draft or an escalation."""

from collections.abc import Sequence
from datetime import timedelta

from tickets import actors, events, money
from tickets.events import Content
from tickets.lifecycle import Move, Status
from tickets.mail import attachments
from tickets.models import About, ActionState, Approval, ApprovalState, Draft, Escalation, Guidance, Reason, Ticket
from tickets.operations import acting, amounts, steps
from tickets.store import Store
from tickets.util import clock
from tickets.util.errors import Refused


def edit(
    store: Store,
    ticket_id: int,
    actor: str,
    text: str,
    *,
    warnings: Sequence[str] = (),
    seen_message: int | None = None,
    afresh: bool = False,
) -> Ticket:
    """Saves the text as the next draft. Unless it is written `afresh`, it keeps the last one's checklist and actions.

    `seen_message` is the customer's latest message when the writing began.
    """
    if not text.strip():
        raise Refused("The reply is empty.")
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        _refuse_if_sending(store, ticket)
        _refuse_if_unseen(ticket, seen_message)
        refuse_if_side_mail_waits(store, ticket)
        if ticket.status not in (Status.REVIEW, Status.ESCALATED):
            ticket = take_over(store, ticket_id, actor)
        earlier = None if afresh else store.drafts.current(ticket)
        kept = earlier.model_dump(include=set(Draft.model_fields)) if earlier else {}
        kept.setdefault("envelope", store.drafts.unsent_envelope(ticket.id))
        edited = Draft.model_validate(kept | {"text": text.strip()})
        lasting = [warning for warning in edited.typed_warnings if warning.about in (About.ACTION, About.STATEMENT)]
        edited = edited.with_warnings(lasting).warned(About.TEXT, *warnings)
        still_owed = [follow_up for follow_up in edited.follow_ups if follow_up.while_it_says in edited.text]
        edited = edited.model_copy(update={"follow_ups": still_owed, "translation": ""})
        if disagreement := amounts.disagreement(edited.text, edited.actions):
            raise Refused(f"{disagreement} Correct the reply, lower the amount, or drop the action.")
        return steps.add_draft(store, ticket, actor, edited)


def replace_draft(store: Store, ticket_id: int, actor: str, draft: Draft, seen_message: int) -> Ticket:
    """Saves a whole new draft, on a ticket that waits for a person. The recipients and files stay as they were set."""
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        _refuse_if_sending(store, ticket)
        _refuse_if_unseen(ticket, seen_message)
        if ticket.status not in (Status.REVIEW, Status.ESCALATED):
            raise Refused(f"Ticket {ticket.id} is not waiting for a reply; its status is {ticket.status}.")
        refuse_if_side_mail_waits(store, ticket)
        envelope = store.drafts.unsent_envelope(ticket.id)
        return steps.add_draft(store, ticket, actor, draft.model_copy(update={"envelope": envelope}))


def refuse_if_side_mail_waits(store: Store, ticket: Ticket) -> None:
    """Keeps words that are meant for the customer out of a mail to a third party."""
    if (draft := store.drafts.current(ticket)) and draft.side:
        raise Refused(
            f"Ticket {ticket.id} has a mail to {draft.envelope.to[0]} that waits; approve or discard it first."
        )


def drop_action(store: Store, ticket_id: int, actor: str, index: int, *, version: int | None = None) -> Ticket:
    """Saves the next draft without one of its actions, counted from 0."""
    with store.transaction():
        ticket = changeable(store, ticket_id, version)
        draft = store.drafts.current(ticket)
        if draft is None or not 0 <= index < len(draft.actions):
            raise Refused(f"The draft of ticket {ticket.id} has no action {index + 1}.")
        kept = draft.model_dump(include=set(Draft.model_fields))
        warning = f"Dropped, so the reply must not promise it: {kept['actions'].pop(index)['effect']}"
        return steps.add_draft(store, ticket, actor, Draft.model_validate(kept).warned(About.TEXT, warning))


def drop_follow_ups(store: Store, ticket_id: int, actor: str, *, version: int | None = None) -> Ticket:
    """Saves the next draft as one that leaves nothing owed, so that sending it does not keep the ticket due."""
    with store.transaction():
        ticket = changeable(store, ticket_id, version)
        draft = store.drafts.current(ticket)
        if draft is None or not draft.follow_ups:
            raise Refused(f"The draft of ticket {ticket.id} has no follow-up.")
        kept = draft.model_dump(include=set(Draft.model_fields) - {"follow_ups"})
        return steps.add_draft(store, ticket, actor, Draft.model_validate(kept))


def lower_amount(store: Store, ticket_id: int, actor: str, amount: str, *, version: int | None = None) -> Ticket:
    """Saves the next draft with a smaller refund or credit. Less than was checked is within every limit too."""
    with store.transaction():
        ticket = changeable(store, ticket_id, version)
        draft = store.drafts.current(ticket)
        pairs = acting.progress(store, ticket, draft) if draft else []
        unpaid = [(action, action.money) for action, begun in pairs if action.money and begun is None]
        if draft is None or len(unpaid) != 1:
            raise Refused(f"The draft of ticket {ticket.id} must carry one refund or credit that has not begun.")
        ((action, proposed),) = unpaid
        try:
            less = money.Money.parse(amount, proposed.currency)
        except ValueError as error:
            raise Refused(f"The amount cannot be read: {error}.") from error
        if not 0 < less.minor < proposed.minor:
            raise Refused(f"The amount must be above zero and below {proposed}.")
        effect = action.effect.replace(str(proposed), str(less), 1)
        lowered = action.model_copy(update={"money": less, "effect": effect})
        kept = draft.model_dump(include=set(Draft.model_fields))
        kept["actions"] = [lowered if each == action else each for each in draft.actions]
        warning = f"Lowered from {proposed}, so the reply must say {less}."
        return steps.add_draft(store, ticket, actor, Draft.model_validate(kept).warned(About.TEXT, warning))


def approve(
    store: Store,
    ticket_id: int,
    actor: str,
    *,
    version: int | None = None,
    amount: str | None = None,
    delay: timedelta = timedelta(),
) -> Approval:
    """Queues the current draft and its actions for after `delay`.

    `version` is the one that the approver read, and `amount` the money that they confirmed.
    """
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        _refuse_if_sending(store, ticket)
        if ticket.draft_version is None or ticket.status not in (Status.REVIEW, Status.ESCALATED):
            raise Refused(_why_nothing_to_approve(store, ticket, version))
        _refuse_if_outdated(ticket, version)
        draft = store.drafts.current(ticket)
        if not (ticket.customer or (draft and draft.envelope.to)):
            raise Refused(f"Ticket {ticket.id} has no sender, so there is nobody to mail.")
        if draft:
            _refuse_if_unconfirmed(store, ticket, draft, version, amount)
            attachments.of_draft(store, draft)  # Refuses if one was erased.
        approval = store.approvals.insert(
            ticket.id, ticket.draft_version, ticket.last_message_id, actor, clock.now() + delay
        )
        approved = events.Approved(approval.id, approval.version, approval.message_id, approval.release_at)
        steps.change(store, ticket, actor, approved, Move.APPROVE)
        return approval


def changeable(store: Store, ticket_id: int, version: int | None) -> Ticket:
    """The ticket, if its draft is still the one that was read and is not on its way out."""
    ticket = steps.unmerged(store, ticket_id)
    _refuse_if_sending(store, ticket)
    _refuse_if_outdated(ticket, version)
    return ticket


def _refuse_if_outdated(ticket: Ticket, version: int | None) -> None:
    if ticket.draft_version and version not in (None, ticket.draft_version):
        raise Refused(f"The draft of ticket {ticket.id} is now version {ticket.draft_version}, not {version}.")


def _refuse_if_unconfirmed(store: Store, ticket: Ticket, draft: Draft, version: int | None, amount: str | None) -> None:
    for _, begun in acting.progress(store, ticket, draft):
        if begun and begun.state is ActionState.UNKNOWN:
            raise Refused(f"Nobody knows yet whether task {begun.id} happened; tick it off or fail it first.")
    if draft.actions and version is None:
        raise Refused(f"The draft of ticket {ticket.id} carries an action, so name the version that you read.")
    due = acting.to_confirm(store, ticket, draft)
    if amount is None:
        if due:
            raise Refused(f"The draft of ticket {ticket.id} moves {due}, so that amount has to be confirmed.")
    elif not (moved := due or money.total(action.money for action in draft.actions)) or not moved.is_written(amount):
        raise Refused(f"The draft of ticket {ticket.id} moves {moved or 'no money'}, not {amount}.")
    if disagreement := amounts.disagreement(draft.text, draft.actions):
        raise Refused(disagreement)


def _why_nothing_to_approve(store: Store, ticket: Ticket, version: int | None) -> str:
    last = store.approvals.latest(ticket.id)
    if last and last.message_id == ticket.last_message_id and store.approvals.sent_since(ticket.id, last.id):
        return f"Ticket {ticket.id} was already approved by {last.approver}, and the reply has gone."
    if version is not None and ticket.status in (Status.NEW, Status.WORKING):
        return f"Ticket {ticket.id} changed since draft {version}, and the workers have it again."
    return f"Ticket {ticket.id} has no draft to approve; its status is {ticket.status}."


def _refuse_if_sending(store: Store, ticket: Ticket) -> None:
    if ticket.status is Status.SENDING and (approval := store.approvals.latest(ticket.id)):
        raise Refused(f"Ticket {ticket.id} was already approved by {approval.approver}, and is being sent.")


def _refuse_if_unseen(ticket: Ticket, seen_message: int | None) -> None:
    if seen_message is not None and seen_message != ticket.last_message_id:
        raise Refused(f"The customer wrote again on ticket {ticket.id}; read the new message first.")


def undo(store: Store, ticket_id: int, actor: str) -> Ticket:
    with store.transaction():
        ticket = store.tickets.get(ticket_id)
        if (approval := store.approvals.latest(ticket.id)) and approval.state is ApprovalState.HELD:
            raise Refused("Too late: its action has begun. To keep the reply back, take the ticket over.")
        undone = steps.void_approval(store, ticket, actor, "undo")
        if undone.status is ticket.status:
            gone = ticket.status in (Status.SENDING, Status.WAITING)
            raise Refused("Too late: the reply has left." if gone else f"Ticket {ticket.id} has no approval to undo.")
        return undone


def request_revision(store: Store, ticket_id: int, actor: str, feedback: str) -> Ticket:
    with store.transaction():
        ticket = _answerable(store, ticket_id)
        refuse_if_side_mail_waits(store, ticket)
        draft = store.drafts.current(ticket)
        if ticket.owner:
            raise Refused(f"{ticket.owner} has taken ticket {ticket.id} over; hand it back first.")
        earlier = store.tickets.guidance(ticket)
        cited = [evidence for item in draft.checklist for evidence in item.evidence] if draft else []
        guidance = Guidance(
            workers=earlier.workers,
            feedback=[*earlier.feedback, feedback],
            rejected_draft=draft.text if draft else "",
            rejected_evidence=[*earlier.rejected_evidence, *cited],
            revises=0 if ticket.reason else ticket.draft_version or earlier.revises,
            answers_escalation=earlier.answers_escalation or ticket.reason is not None,
        )
        ticket, entry = steps.record(store, ticket, actor, events.RevisionRequested(Content.of(guidance)), Move.REWORK)
        return steps.update(store, ticket, guidance_id=entry.content_id("guidance"), draft_version=None)


def reroute(store: Store, ticket_id: int, actor: str, workers: list[str]) -> Ticket:
    if not workers:
        raise Refused("Choose at least one worker.")
    with store.transaction():
        rerouted = events.Rerouted(workers, Content.of(Guidance(workers=workers)))
        ticket, entry = steps.record(store, _answerable(store, ticket_id), actor, rerouted, Move.REWORK)
        return steps.update(store, _cleared(store, ticket), guidance_id=entry.content_id("guidance"), workers=workers)


def take_over(store: Store, ticket_id: int, actor: str) -> Ticket:
    with store.transaction():
        ticket = steps.void_approval(store, steps.unmerged(store, ticket_id), actor, "taken_over")
        _refuse_if_sending(store, ticket)
        if ticket.owner == actor and ticket.status is Status.ESCALATED:
            return ticket
        # The reason it was escalated for still matters to whoever now has it, so it stays in view.
        earlier = store.tickets.escalation(ticket)
        taken = Escalation(reason=Reason.TAKEN_OVER, detail=f"{actor} took this ticket over.")
        if earlier:
            why = "" if earlier.reason is Reason.TAKEN_OVER else f" Before that: {earlier.detail}"
            taken = earlier.model_copy(update={"reason": taken.reason, "detail": taken.detail + why})
        severity = ticket.severity
        return steps.update(store, steps.escalate(store, ticket, actor, taken), owner=actor, severity=severity)


def hand_back(store: Store, ticket_id: int, actor: str) -> Ticket:
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        if ticket.owner and ticket.status in (Status.WAITING, Status.RESOLVED):
            # Nothing is open, so there is nothing to draft: the AI gets the customer's next message.
            return _cleared(store, steps.change(store, ticket, actor, events.HandedBack()))
        if ticket.status not in (Status.ESCALATED, Status.PARKED):
            raise Refused(f"Ticket {ticket.id} is not with a person; its status is {ticket.status}.")
        ticket = steps.change(store, _answerable(store, ticket_id), actor, events.HandedBack(), Move.REWORK)
        return _cleared(store, ticket)


def not_sensitive(store: Store, ticket_id: int, actor: str) -> Ticket:
    """Hands the ticket back, and records that it was stopped by mistake."""
    with store.transaction():
        ticket = steps.unmerged(store, ticket_id)
        escalation = store.tickets.escalation(ticket)
        # A ticket that was taken over keeps the category that it was stopped for.
        if escalation is None or not (escalation.reason is Reason.SENSITIVE or escalation.category):
            raise Refused(f"Ticket {ticket.id} was not stopped as sensitive.")
        steps.change(store, ticket, actor, events.NotSensitive())
        return hand_back(store, ticket_id, actor)


def _answerable(store: Store, ticket_id: int) -> Ticket:
    ticket = steps.unmerged(store, ticket_id)
    if not ticket.last_message_id:
        raise Refused(f"Ticket {ticket.id} holds no message from a person, and the workers never answer a machine.")
    return ticket


def _cleared(store: Store, ticket: Ticket) -> Ticket:
    return steps.update(store, ticket, owner=None, draft_version=None, cleared_through=ticket.last_message_id)


def retry(store: Store, ticket_id: int, actor: str = actors.DESK) -> Ticket:
    """Gives the workers another go. Unlike a hand-back, it clears no trigger."""
    with store.transaction():
        ticket = _answerable(store, ticket_id)
        if ticket.owner or ticket.status is not Status.ESCALATED:
            raise Refused(f"Ticket {ticket.id} is not held by a fault, so there is nothing to retry.")
        return steps.change(store, ticket, actor, events.Retried(), Move.REWORK, draft_version=None)
