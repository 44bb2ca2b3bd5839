"""Approving a draft, sending it back, and taking a ticket from the AI or handing it back."""

from __future__ import annotations

import time
from datetime import timedelta
from typing import TYPE_CHECKING

from agents.workers import load_workers
from desk.tui import look
from desk.tui.verbs import on_desk, on_ticket
from desk.tui.widgets.dialogs import Choose, ChooseMany, Confirm, Prompt
from desk.views.ticket import Dossier
from tickets.lifecycle import Status
from tickets.models import StoredDraft
from tickets.operations import acting, review
from tickets.store import edits
from tickets.util.errors import Refused

if TYPE_CHECKING:
    from desk.tui.screens.workbench import Workbench

GROUP = "Decide"
# Longer than the delay before a held key starts to repeat (at most 660 ms by default), and too short to read a draft.
READING_SECONDS = 0.75


@on_ticket("y", "approve", GROUP)
async def approve(bench: Workbench, dossier: Dossier) -> None:
    """Approve the draft, and go on to the next ticket"""
    now, pressed_before = time.monotonic(), bench.approve_pressed_at
    bench.approve_pressed_at = now
    if not bench.is_ticket_in_view:
        bench.action_open()
        return
    if now - max(pressed_before, bench.view.changed_at) < READING_SECONDS:
        raise Refused("Not approved: this draft has only just appeared. Read it, then press y.")
    session, ticket, draft = bench.session, dossier.ticket, dossier.draft
    amount = None
    if draft and dossier.is_with_a_person:
        due = acting.to_confirm(session.store, ticket, draft)
        if not await _confirmed(bench, dossier, draft, str(due or "")):
            return
        amount = due.number if due else None
    delay = timedelta(seconds=session.config.desk.undo_seconds)
    # Version 0 never exists, so a draft that arrives between the look and the write is not approved unseen.
    version = draft.version if draft else 0
    await session.write(review.approve, ticket.id, session.operator, version=version, amount=amount, delay=delay)
    if dossier.unsaved:
        await session.write(edits.drop, ticket.id, session.operator)
    bench.approved.append(ticket.id)
    is_task = any(begun is None and not action.connector for action, begun in dossier.actions)
    fate = "waits under Tasks" if is_task else "is mailed" if session.mails else "is saved in outbox/, not mailed"
    wait = f"In {delay.total_seconds():g} s the reply {fate}. u takes it back." if delay else f"The reply {fate}."
    bench.move_on([ticket.id], f"Approved #{ticket.id}. {wait}")


async def _confirmed(bench: Workbench, dossier: Dossier, draft: StoredDraft, amount: str) -> bool:
    if dossier.unsaved:
        question = look.text(f"You have an unsaved edit. Send draft {draft.version} as it stands, and drop the edit?")
        if not await bench.ask(Confirm("Unsaved edit", question, "approve the draft")):
            return False
    if not amount:
        return True
    to_do = [action for action, begun in dossier.actions if begun is None]
    how = "The desk does this, and then sends the reply."
    if not all(action.connector for action in to_do):
        how = "You do this yourself, outside the desk. The reply waits under Tasks until you tick it off."
    effects = [look.line(action.effect, "bold", 600) for action in to_do]
    body = look.stack([*effects, look.line(f"For {dossier.ticket.customer}"), look.BLANK, look.text(how, look.DIM)])
    return bool(await bench.ask(Confirm(f"Confirm {amount}", body, f"confirm {amount}")))


@on_desk("u", "undo", GROUP)
async def undo(bench: Workbench) -> None:
    """Take back your last approval, before anything leaves"""
    current = bench.inbox.current
    if current and current.status is Status.SENDING:
        ticket_id = current.id
    elif bench.approved:
        ticket_id = bench.approved.pop()
    else:
        raise Refused("You have approved nothing to undo.")
    await bench.session.write(review.undo, ticket_id, bench.session.operator)
    bench.go_to(ticket_id)
    bench.tell(f"Undone: nothing was sent on #{ticket_id}.")


@on_ticket("r", "revise", GROUP)
async def revise(bench: Workbench, dossier: Dossier) -> None:
    """Ask the workers for a revision"""
    session, ticket_id = bench.session, dossier.ticket.id
    advice = "Say what is wrong, and the workers write it again."
    if session.config.engine.kind == "local":
        advice = "The local engine cannot rewrite. It drops this draft's sources and searches again, with your words."
    if feedback := await bench.ask(Prompt("Ask for a revision", look.text(advice, look.DIM))):
        await session.write(review.request_revision, ticket_id, session.operator, feedback)
        bench.tell(f"#{ticket_id} is back with the workers.")


@on_ticket("R", "re-route", GROUP)
async def reroute(bench: Workbench, dossier: Dossier) -> None:
    """Choose the workers yourself; the router can learn from it"""
    session, ticket = bench.session, dossier.ticket
    options = {
        name: look.line(name.ljust(12), "bold").truncate(max(12, len(name) + 1), pad=True)
        + look.line(worker.description, look.DIM)
        for name, worker in load_workers(session.home.path / "workers").items()
    }
    workers = await bench.ask(ChooseMany("Who should answer?", options, ticket.workers))
    if workers is not None:
        await session.write(review.reroute, ticket.id, session.operator, workers)
        bench.tell(f"#{ticket.id} goes to {' and '.join(workers)}.")


@on_ticket("t", "take over", GROUP)
async def take_over(bench: Workbench, dossier: Dossier) -> None:
    """Take over: the AI keeps out until you hand it back"""
    await bench.session.write(review.take_over, dossier.ticket.id, bench.session.operator)
    bench.tell(f"#{dossier.ticket.id} is yours. w writes the reply; T hands it back.")


@on_ticket("T", "hand back", GROUP)
async def hand_back(bench: Workbench, dossier: Dossier) -> None:
    """Hand the ticket back to the AI, clearing what escalated it"""
    await bench.session.write(review.hand_back, dossier.ticket.id, bench.session.operator)
    bench.tell(f"#{dossier.ticket.id} is back with the AI.")


@on_ticket("d", "task done", GROUP)
async def tick_off(bench: Workbench, dossier: Dossier) -> None:
    """Tick off a task that you did elsewhere, or fail it"""
    if not dossier.tasks:
        raise Refused(f"Ticket {dossier.ticket.id} has no open task.")
    session, task = bench.session, dossier.tasks[0]
    options = [look.text("It is done", look.GOOD), look.text("It was not done, and will not be", look.BAD)]
    choice = await bench.ask(Choose("Task", options, look.line(task.action.effect, "bold", 600)))
    if choice is not None:
        await session.write(acting.close_task, task.id, session.operator, done=choice == 0)
        bench.move_on([dossier.ticket.id] if len(dossier.tasks) == 1 else [], f"Task on #{dossier.ticket.id} closed.")


@on_ticket("D", "drop action", GROUP)
async def drop_action(bench: Workbench, dossier: Dossier) -> None:
    """Remove an action from the draft"""
    session, draft = bench.session, dossier.draft
    if draft is None or not draft.actions:
        raise Refused("The draft carries no action.")
    index = await bench.ask(Choose("Drop which action?", [look.line(action.effect) for action in draft.actions]))
    if index is not None:
        await session.write(review.drop_action, dossier.ticket.id, session.operator, index, version=draft.version)
        bench.tell("Dropped. Check that the reply no longer speaks of it.")


@on_ticket("L", "lower amount", GROUP)
async def lower_amount(bench: Workbench, dossier: Dossier) -> None:
    """Refund or credit less than the draft proposes"""
    session, draft = bench.session, dossier.draft
    due = acting.to_confirm(session.store, dossier.ticket, draft) if draft else None
    if draft is None or due is None:
        raise Refused("The draft moves no money.")
    if amount := await bench.ask(Prompt("Lower the amount", look.text(f"How much, instead of {due}?", look.DIM))):
        await session.write(review.lower_amount, dossier.ticket.id, session.operator, amount, version=draft.version)
        bench.tell("Lowered. e edits the reply to say so.")
