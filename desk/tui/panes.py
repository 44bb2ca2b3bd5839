"""What each pane says about a ticket. Pure functions from a dossier to text."""

from textual.content import Content

from desk.tui import look
from desk.tui.look import ACCENT, BAD, CAREFUL, DIM, GOOD, line, stack, text
from desk.views.ticket import Dossier
from tickets.lifecycle import Status
from tickets.models import (
    Action,
    ActionState,
    ApprovalState,
    Direction,
    Escalation,
    Evidence,
    Item,
    Message,
    Priority,
    StoredAction,
)
from tickets.util import clock, when

# Laying out text is the slow part of opening a ticket, so a very long message shows its start until it is unfolded.
_FOLDED_CHARACTERS = 3_000
_UNFOLDED_CHARACTERS = 100_000

_DOING = {
    "claimed": "Passing the sensitive gate…",
    "gated": "Planning…",
    "found": "Reviewing…",
    "reviewed": "Checking…",
}
_ACTION_STATES = {
    ActionState.TASK: ("do this now", CAREFUL),
    ActionState.STARTED: ("under way", ACCENT),
    ActionState.PENDING: ("pending", CAREFUL),
    ActionState.DONE: ("done", GOOD),
    ActionState.FAILED: ("failed", BAD),
    ActionState.UNKNOWN: ("find out", BAD),
}
_NO_DRAFT = {
    Status.NEW: "Waiting for the workers…",
    Status.ESCALATED: "There is no draft. w writes the reply, T hands it back to the AI, x closes it.",
    Status.WAITING: "Answered, and waiting for the customer.",
    Status.RESOLVED: "Resolved. A new message from the customer reopens it.",
    Status.PARKED: "Automated mail is never answered.",
}


def facts(dossier: Dossier, colleagues: list[str]) -> Content:
    """The line under the conversation."""
    ticket = dossier.ticket
    return look.dotted(
        line(f"● {', '.join(colleagues)} is here too", f"bold {CAREFUL}") if colleagues else None,
        line(" ".join(f"#{tag}" for tag in ticket.tags), ACCENT, 60),
        text(f"{ticket.priority.name.lower()} priority", CAREFUL) if ticket.priority != Priority.NORMAL else None,
        line(f"@{ticket.assignee}", DIM) if ticket.assignee else None,
        text(str(dossier.spend), DIM) if dossier.spend.calls else None,
        look.pill(ticket.status, look.STATUS_COLOURS[ticket.status]),
    )


def conversation(dossier: Dossier, unfolded: bool) -> Content:
    earlier = look.key_hint("Z", "shows earlier messages", "screen.verb('earlier')") if dossier.has_earlier else None
    return stack([earlier, *(_message(message, unfolded) for message in dossier.messages)], gap=1)


def _message(message: Message, unfolded: bool) -> Content:
    kinds = {Direction.OUT: look.pill("our reply", GOOD), Direction.NOTE: look.pill("private note", CAREFUL)}
    heading = look.dotted(
        look.pill("automated", DIM) if message.automated else kinds.get(message.direction),
        line(message.sender_name, "bold", 60),
        line(message.sender, DIM, 80) if message.direction is Direction.IN else None,
        text(when.local(message.date, clock.now()), DIM),
    )
    is_redirected = message.reply_to and message.reply_to.lower() != message.sender.lower()
    routing = look.dotted(
        line(f"replies go to {message.reply_to}", CAREFUL) if is_redirected else None,
        line(f"cc {', '.join(message.cc)}", DIM) if message.cc else None,
    )
    whole = message.full_text or message.text
    body = whole[:_UNFOLDED_CHARACTERS] if unfolded else message.text[:_FOLDED_CHARACTERS]
    more = None
    if len(body) < len(whole):
        more = look.key_hint("z", "shows the quoted history and the rest", "screen.verb('quotes')").stylize(DIM)
        more = text(f"… `desk show {message.ticket_id} --json` has the rest", DIM) if unfolded else more
    files = [
        look.clickable(line(f"⎘ {file.name}", ACCENT), "screen.verb('attachment')") for file in message.attachments
    ]
    return stack([heading, routing or None, text(body), more, *files[:20]])


def escalation_title(escalation: Escalation) -> str:
    category = f", {escalation.category.replace('_', '-')}" if escalation.category else ""
    return f"Escalated: {look.REASONS[escalation.reason]}{category}"


def escalation(escalation: Escalation) -> Content:
    quote = text(f"“{escalation.quote}”", f"italic {CAREFUL}") if escalation.quote else None
    return stack([text(escalation.detail, "bold"), quote, *(line(f"· {step}", DIM) for step in escalation.tried)])


def draft_title(dossier: Dossier) -> str:
    draft = dossier.draft
    return f"Draft {draft.version} · by {look.who(draft.author)}" if draft else "Reply"


def recipient(dossier: Dossier) -> Content:
    customer = dossier.ticket.customer
    return line(f"to {customer}", DIM) if customer else text("nobody to mail", BAD)


def draft(dossier: Dossier) -> Content:
    notes = [text(f"! {warning}", CAREFUL) for warning in dossier.draft.warnings] if dossier.draft else []
    if dossier.draft and dossier.copied:
        notes.append(line(f"Also goes to {', '.join(dossier.copied)}", CAREFUL, 2000))
    if dossier.stopped:
        notes.append(text("! The customer wrote again, so the approved reply was not sent. e brings it back.", BAD))
    if dossier.unsaved:
        notes.append(text("! You have an unsaved edit. e resumes it.", CAREFUL))
    if dossier.ticket.status is Status.SENDING and (approval := dossier.approval):
        is_held = approval.state is ApprovalState.HELD
        state = "The reply waits for the action." if is_held else "It is about to leave; u takes it back."
        notes = [text(f"Approved by {look.who(approval.approver)}. {state}", GOOD)]
    notes += [_action(action, begun) for action, begun in dossier.actions]
    body = text(dossier.draft.text) if dossier.draft else text(_progress(dossier), DIM)
    return stack([stack(notes) or None, body], gap=1)


def _action(action: Action, begun: StoredAction | None) -> Content:
    if begun is None:
        label, colour = "will do" if action.connector else "your task", ACCENT
    else:
        label, colour = _ACTION_STATES[begun.state]
    effect = Content.assemble(look.pill(label, colour), " ", line(action.effect, "bold", 600))
    if begun and begun.state in (ActionState.TASK, ActionState.UNKNOWN):
        return stack([effect, look.key_hint("d", "ticks it off", "screen.verb('tick_off')")])
    return effect


def _progress(dossier: Dossier) -> str:
    ticket, event = dossier.ticket, dossier.last_event
    if ticket.merged_into:
        return f"Merged into #{ticket.merged_into}."
    if ticket.status is Status.WORKING and event:
        return _DOING.get(event.kind, f"{' and '.join(ticket.workers).capitalize() or 'The workers'} at work…")
    return _NO_DRAFT.get(ticket.status, "There is no draft.")


def checklist_title(dossier: Dossier) -> str:
    items = dossier.casework.checklist
    return f"Asks · {sum(item.answered for item in items)} of {len(items)} answered" if items else "Found"


def checklist(dossier: Dossier) -> Content:
    casework = dossier.casework
    evidence = {item.id: item for item in casework.evidence}
    nearest = [_source(passage) for passage in dossier.nearest_passages]
    heading = look.key_hint("I", "inserts a nearest passage:", "screen.verb('insert')")
    return stack(
        [*(_item(item, evidence) for item in casework.checklist), stack([heading, *nearest]) if nearest else None],
        gap=1,
    )


def _item(item: Item, evidence: dict[str, Evidence]) -> Content:
    mark = text("✓ ", f"bold {GOOD}") if item.answered else text("✗ ", f"bold {BAD}")
    return stack(
        [
            Content.assemble(mark, line(item.worker, f"bold {ACCENT}"), text("" if item.answered else " open", BAD)),
            line(item.summary),
            line(item.note, DIM) if item.note else None,
            *(_source(evidence[name]) for name in item.evidence if name in evidence),
        ]
    )


def _source(evidence: Evidence) -> Content:
    return look.clickable(line(f"↳ {evidence.kind}: {evidence.title}", DIM, 90), "screen.verb('evidence')")


def evidence(found: list[Evidence]) -> Content:
    def one(item: Evidence) -> Content:
        nearness = None if item.confident else text("near, but not a clear match", CAREFUL)
        heading = look.dotted(look.pill(item.kind, ACCENT), line(item.title, "bold"), line(item.source, DIM), nearness)
        return stack([heading, text(item.text)])

    return stack(map(one, found), gap=1)
