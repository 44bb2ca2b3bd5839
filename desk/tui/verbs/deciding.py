"""Approving a draft, sending it back, and taking a ticket from the AI or handing it back."""

from collections.abc import Callable
from datetime import timedelta

from agents.workers import read_workers
from desk import approving
from desk.tui.screens.dialogs import Choose, ChooseMany, Confirm, ConfirmLong, Prompt
from desk.tui.text import panes, style
from desk.tui.verbs.registry import Group, InFooter, on_desk, on_ticket
from desk.tui.verbs.ui import UI
from desk.views.ticket import TicketDetails
from tickets.lifecycle import Status
from tickets.models import Reason, StoredDraft
from tickets.operations import acting, incident_mail, review
from tickets.util.errors import Refused


def _is(status: Status) -> Callable[[TicketDetails], bool]:
    return lambda details: details.ticket.status is status


@on_ticket("y", "approve", Group.DECIDE, footer=InFooter(10, lambda details: details.can_be_approved))
async def approve(ui: UI, details: TicketDetails) -> None:
    """Approve the draft, and go on to the next ticket"""
    # Every press starts the wait again, so a held key approves nothing after the first.
    was_read = ui.has_had_time_to_read()
    ui.view.restart_reading_time()
    if ui.reveal_ticket():
        return
    if not was_read:
        raise Refused(f"Not approved: this draft has only just appeared. Read it, then press {ui.keys['approve']}.")
    session, ticket, draft = ui.session, details.ticket, details.draft
    due = None
    if draft and details.is_with_a_person:
        due = acting.to_confirm(session.store, ticket, draft)
        if not await _confirmed(ui, details, draft, str(due or "")):
            return
    request = approving.Request(
        ticket.id,
        session.operator,
        # Version 0 never exists, so a draft that arrives between the key and the write is not approved unseen.
        version=draft.version if draft else 0,
        amount=due.number if due else None,
        delay=timedelta(seconds=session.config.desk.undo_seconds),
        drop_unsaved_edit=True,
    )
    approval = await session.write(approving.approve, session.config, request)
    ui.approvals.append(approval.id)
    ui.tickets.move_past([ticket.id])
    ui.view.restart_reading_time()
    ui.tell(f"Approved #{ticket.id}. {_what_follows(ui, details)}")


def _what_follows(ui: UI, details: TicketDetails) -> str:
    if any(begun is None and not action.connector for action, begun in details.actions):
        fate = "waits under Tasks"
    else:
        server = ui.session.config.smtp_of(details.ticket.inbox)
        fate = "is mailed" if server.host else "is saved in outbox/, not mailed"
    mail = "side mail" if details.draft and details.draft.side else "reply"
    if seconds := ui.session.config.desk.undo_seconds:
        return f"In {seconds:g} s the {mail} {fate}. {ui.keys['undo']} takes it back."
    return f"The {mail} {fate}."


async def _confirmed(ui: UI, details: TicketDetails, draft: StoredDraft, amount: str) -> bool:
    envelope = panes.envelope(details) if ui.view.is_envelope_cut_short else None
    if envelope and not await ui.ask(ConfirmLong("Recipients and files", envelope, "approve the draft")):
        return False
    if details.unsaved:
        question = style.text(f"You have an unsaved edit. Send draft {draft.version} as it stands, and drop the edit?")
        if not await ui.ask(Confirm("Unsaved edit", question, "approve the draft")):
            return False
    if not amount:
        return True
    to_do = [action for action, begun in details.actions if begun is None]
    how = "The desk does this, and then sends the reply."
    if not all(action.connector for action in to_do):
        how = "You do this yourself, outside the desk. The reply waits under Tasks until you tick it off."
    effects = [style.line(action.effect, "bold", 600) for action in to_do]
    body = style.stack([*effects, style.BLANK, style.text(how, style.DIM)])
    return bool(await ui.ask(Confirm(f"Confirm {amount}", body, f"confirm {amount}")))


def _can_undo(details: TicketDetails) -> bool:
    return details.ticket.status is Status.SENDING and not details.tasks


@on_desk("u", "undo", Group.DECIDE, footer=InFooter(10, _can_undo))
async def undo(ui: UI) -> None:
    """Take back your last approval, before anything leaves"""
    details = ui.view.details
    if details and details.approval and details.ticket.status is Status.SENDING:
        approval = details.approval
    elif ui.approvals:
        approval = ui.session.store.approvals.get(ui.approvals[-1])
    else:
        raise Refused("You have approved nothing to undo.")
    if incident_id := incident_mail.mailing_with(ui.session.store, approval):
        from desk.tui.verbs import _incident_steps as incident_steps

        ui.tell(await incident_steps.undo(ui, incident_id))
        return
    # The operator hears the result at once, so the screen need not report it later.
    is_own = approval.id in ui.approvals
    if is_own:
        ui.approvals.remove(approval.id)
    try:
        await ui.session.write(review.undo, approval.ticket_id, ui.session.operator)
    except Refused:
        if is_own:
            ui.approvals.insert(0, approval.id)
        raise
    ui.go_to(approval.ticket_id)
    ui.tell(f"Undone: nothing was sent on #{approval.ticket_id}.")


@on_ticket("r", "revise", Group.DECIDE, footer=InFooter(30, _is(Status.REVIEW)))
async def revise(ui: UI, details: TicketDetails) -> None:
    """Ask the workers for a revision"""
    session, ticket_id = ui.session, details.ticket.id
    advice = "Say what to change, to do, or to tell the customer. Your words count as evidence."
    if details.ticket.is_sensitive:
        advice += " This sends the conversation to the model."
    if session.config.engine.kind == "local":
        advice = "The local engine cannot rewrite. It drops this draft's sources and searches again, with your words."
    if feedback := await ui.ask(Prompt("Ask for a revision", style.text(advice, style.DIM))):
        await session.write(review.request_revision, ticket_id, session.operator, feedback)
        ui.tell(f"#{ticket_id} is back with the workers.")


@on_ticket("R", "re-route", Group.DECIDE, footer=InFooter(40, lambda details: details.is_with_a_person))
async def reroute(ui: UI, details: TicketDetails) -> None:
    """Choose the workers yourself; the router can learn from it"""
    session, ticket = ui.session, details.ticket
    options = {
        name: style.line(name.ljust(12), "bold").truncate(max(12, len(name) + 1), pad=True)
        + style.line(worker.description, style.DIM)
        for name, worker in read_workers(session.home.path / "workers").workers.items()
    }
    workers = await ui.ask(ChooseMany("Who should answer?", options, ticket.workers))
    if workers is not None:
        await session.write(review.reroute, ticket.id, session.operator, workers)
        ui.tell(f"#{ticket.id} goes to {' and '.join(workers)}.")


def _can_take_over(details: TicketDetails) -> bool:
    return details.ticket.owner != details.operator and details.ticket.status not in (Status.SENDING, Status.SNOOZED)


@on_ticket("t", "take over", Group.DECIDE, footer=InFooter(50, _can_take_over))
async def take_over(ui: UI, details: TicketDetails) -> None:
    """Take over: the AI keeps out until you hand it back"""
    await ui.session.write(review.take_over, details.ticket.id, ui.session.operator)
    ui.tell(
        f"#{details.ticket.id} is yours. {ui.keys['write']} writes the reply; {ui.keys['hand_back']} hands it back."
    )


@on_ticket("T", "hand back", Group.DECIDE, footer=InFooter(35, _is(Status.ESCALATED)))
async def hand_back(ui: UI, details: TicketDetails) -> None:
    """Hand the ticket back to the AI, clearing what escalated it"""
    await ui.session.write(review.hand_back, details.ticket.id, ui.session.operator)
    ui.tell(f"#{details.ticket.id} is back with the AI.")


@on_ticket(
    "N", "not sensitive", Group.DECIDE, footer=InFooter(34, lambda details: details.ticket.reason is Reason.SENSITIVE)
)
async def not_sensitive(ui: UI, details: TicketDetails) -> None:
    """Not sensitive: hand it back, and count the false alarm"""
    await ui.session.write(review.not_sensitive, details.ticket.id, ui.session.operator)
    ui.tell(f"#{details.ticket.id} is not sensitive, and is back with the AI.")


@on_ticket("d", "task done", Group.DECIDE, footer=InFooter(0, lambda details: bool(details.tasks)))
async def tick_off(ui: UI, details: TicketDetails) -> None:
    """Tick off a task that you did elsewhere, or fail it"""
    if not details.tasks:
        raise Refused(f"Ticket {details.ticket.id} has no open task.")
    session, task = ui.session, details.tasks[0]
    options = [style.text("It is done", style.GOOD), style.text("It was not done, and will not be", style.BAD)]
    choice = await ui.ask(Choose("Task", options, style.line(task.action.effect, "bold", 600)))
    if choice is not None:
        await session.write(acting.close_task, task.id, session.operator, done=choice == 0)
        if len(details.tasks) == 1:
            ui.tickets.move_past([details.ticket.id])
        ui.tell(f"Task on #{details.ticket.id} closed.")


@on_ticket("D", "drop action", Group.DECIDE)
async def drop_action(ui: UI, details: TicketDetails) -> None:
    """Remove an action from the draft"""
    session, draft = ui.session, details.draft
    if draft is None or not draft.actions:
        raise Refused("The draft carries no action.")
    index = await ui.ask(Choose("Drop which action?", [style.line(action.effect) for action in draft.actions]))
    if index is not None:
        await session.write(review.drop_action, details.ticket.id, session.operator, index, version=draft.version)
        ui.tell("Dropped. Check that the reply no longer speaks of it.")


@on_ticket("L", "lower amount", Group.DECIDE)
async def lower_amount(ui: UI, details: TicketDetails) -> None:
    """Refund or credit less than the draft proposes"""
    session, draft = ui.session, details.draft
    due = acting.to_confirm(session.store, details.ticket, draft) if draft else None
    if draft is None or due is None:
        raise Refused("The draft moves no money.")
    if amount := await ui.ask(Prompt("Lower the amount", style.text(f"How much, instead of {due}?", style.DIM))):
        await session.write(review.lower_amount, details.ticket.id, session.operator, amount, version=draft.version)
        ui.tell(f"Lowered. {ui.keys['edit']} edits the reply to say so.")
