"""What a language model is told besides the conversation and its look-ups.

That is the company's guidance, the operator's word, this customer's recent past, and the files that they attached.
"""

import asyncio
from dataclasses import replace
from datetime import timedelta

from agents.case.case import AttachedFile, Case
from agents.case.company_guidance import read_guidance
from agents.case.resources import Resources
from agents.checks import sources
from agents.settings.engine import EngineSettings
from tickets import events
from tickets.mail import attachments
from tickets.models import ActionState, Direction, Evidence, EvidenceKind, Reason, Ticket
from tickets.store import Store
from tickets.util import clock
from tickets.util.text import one_line

_RECENT = timedelta(days=90)
_TICKETS_SEARCHED, _TICKETS_SHOWN, _ACTIONS_SHOWN = 20, 3, 5
_EXCERPT_CHARS = 400
_MOST_FILES = 5
# The API takes 5 MB an image and 32 MB a request, counted after base64, which adds a third.
_LARGEST_IMAGE, _ALL_FILES = 3_750_000, 18_000_000
_SIGNATURES = {
    "image/png": (0, b"\x89PNG"),
    "image/jpeg": (0, b"\xff\xd8\xff"),
    "image/gif": (0, b"GIF8"),
    "image/webp": (8, b"WEBP"),
    "application/pdf": (0, b"%PDF-"),
}


async def added(store: Store, resources: Resources, settings: EngineSettings, case: Case) -> Case:
    """Returns the case with its background. What can be cited joins the evidence."""
    case.tools.keep(_operators_word(case))
    others = store.tickets.of_customer(case.ticket.customer, _TICKETS_SEARCHED)
    since = clock.now() - _RECENT
    recent = [t for t in others if t.id != case.ticket.id and not t.merged_into and t.updated_at >= since]
    past = [*_past_actions(store, recent), *await _past_tickets(store, resources, settings, recent)]
    case.tools.report("supervisor", "earlier_tickets", past)
    return replace(
        case,
        company_guidance=read_guidance(resources.home),
        files=_files(store, case) if settings.send_attachments else [],
        # A model is told what was wrong with the draft. Only an engine that cannot listen needs its sources taken away.
        guidance=case.guidance.model_copy(update={"rejected_evidence": []}),
    )


def _operators_word(case: Case) -> list[Evidence]:
    """Private notes can be cited only beside it, since it may say "answer from my note"."""
    found = []
    for number, feedback in enumerate(case.guidance.feedback, 1):
        found.append(
            sources.plain(EvidenceKind.OPERATOR, f"{EvidenceKind.OPERATOR}:{number}", "A person's word", feedback)
        )
    for message in case.conversation:
        if case.guidance.feedback and message.direction is Direction.NOTE:
            found.append(
                sources.plain(EvidenceKind.NOTE, f"{EvidenceKind.NOTE}:{message.id}", "A private note", message.text)
            )
    return found


def _past_actions(store: Store, tickets: list[Ticket]) -> list[Evidence]:
    begun = [action for ticket in tickets for action in store.actions.of_ticket(ticket.id)]
    standing = sorted((action for action in begun if action.state is not ActionState.FAILED), key=lambda a: -a.id)
    found = []
    for action in standing[:_ACTIONS_SHOWN]:
        is_done = action.state is ActionState.DONE
        outcome = "Done" if is_done else "Approved, but not yet confirmed,"
        evidence = sources.plain(
            EvidenceKind.PAST_ACTION,
            f"{EvidenceKind.PAST_ACTION}:{action.id}",
            f"An action on ticket {action.ticket_id}",
            f"{outcome} on {action.started_at:%Y-%m-%d}: {action.action.effect}",
        )
        # The patterns take a field that names a deed as proof of it.
        fields = {"state": action.state, "kind": action.action.kind} if is_done else {"state": action.state}
        found.append(evidence.model_copy(update={"fields": fields}))
    return found


async def _past_tickets(
    store: Store, resources: Resources, settings: EngineSettings, tickets: list[Ticket]
) -> list[Evidence]:
    shown = [ticket for ticket in tickets if _may_be_shown(store, settings, ticket)]
    found = []
    for ticket in shown[:_TICKETS_SHOWN]:
        conversation = store.messages.conversation(ticket.id)
        theirs = [m.text for m in conversation if m.from_customer and m.answer_to.lower() == ticket.customer]
        ours = [m.text for m in conversation if m.direction is Direction.OUT]
        asked = one_line(f"{ticket.subject}: {theirs[0]}", _EXCERPT_CHARS) if theirs else ""
        # An imported ticket never went through the gate.
        if not asked or (await asyncio.to_thread(resources.router.route, asked)).sensitive:
            continue
        answered = f"We replied: {one_line(ours[-1], _EXCERPT_CHARS)}" if ours else "We have not replied."
        title = f"Ticket {ticket.id} of {ticket.created_at:%Y-%m-%d}, now {ticket.status}"
        name = f"{EvidenceKind.PAST_TICKET}:{ticket.id}"
        found.append(sources.plain(EvidenceKind.PAST_TICKET, name, title, f"They wrote: {asked}\n{answered}"))
    return found


def _may_be_shown(store: Store, settings: EngineSettings, ticket: Ticket) -> bool:
    escalations = store.journal.entries(ticket.id, events.Escalated.kind)
    if any(entry.fields["reason"] == Reason.SENSITIVE for entry in escalations):
        return False
    return settings.send_history or store.journal.latest(ticket.id, events.ModelCalled.kind) is not None


def _files(store: Store, case: Case) -> list[AttachedFile]:
    """Returns the newest images and PDFs that fit into one request."""
    files: list[AttachedFile] = []
    room = _ALL_FILES
    for message in reversed(case.conversation):
        for index, attachment in enumerate(message.attachments if message.from_customer else []):
            if len(files) == _MOST_FILES or attachment.size > room:
                continue
            data = attachments.content(store, message, index)
            media_type = _media_type(data)
            if media_type == "application/pdf" or (media_type and len(data) <= _LARGEST_IMAGE):
                files.append(AttachedFile(message.id, index, media_type, data))
                room -= len(data)
    return files


def _media_type(data: bytes) -> str:
    """Goes by the content, since mail clients mislabel files and the API refuses a wrong label."""
    return next((name for name, (start, mark) in _SIGNATURES.items() if data.startswith(mark, start)), "")
