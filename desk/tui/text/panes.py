"""What each pane says about a ticket. Pure functions from its details to text."""

from textual.content import Content

from desk.tui.text import changes, style
from desk.tui.text.keymap import Keymap
from desk.tui.text.style import ACCENT, BAD, CAREFUL, DIM, GOOD, line, stack, text
from desk.views.ticket import TicketDetails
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
    Ticket,
)
from tickets.util import clock, when
from tickets.util.text import one_line

# Laying out text is the slow part of opening a ticket, so a very long message shows its start until it is unfolded.
_FOLDED_CHARACTERS = 3_000
_UNFOLDED_CHARACTERS = 100_000
_NARROW_QUOTE_CHARACTERS = 140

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
    Status.WAITING: "Answered, and waiting for the customer.",
    Status.RESOLVED: "Resolved. A new message from the customer reopens it.",
}


def summary(ticket: Ticket) -> Content:
    """Returns the ticket in one line."""
    status = text(ticket.status, style.STATUS_COLOURS[ticket.status])
    return style.dotted(line(f"#{ticket.id} {ticket.subject or '(no subject)'}", limit=60), status)


def facts(details: TicketDetails, colleagues: list[str]) -> Content:
    """The line under the conversation."""
    ticket = details.ticket
    return style.dotted(
        line(f"● {', '.join(colleagues)} is here too", f"bold {CAREFUL}") if colleagues else None,
        text(f"incident {details.incident.id}", CAREFUL) if details.incident else None,
        line(f"via {details.inbox_address}", DIM, 40) if details.inbox_address else None,
        line(" ".join(f"#{tag}" for tag in ticket.tags), ACCENT, 60),
        text(f"{ticket.priority.name.lower()} priority", CAREFUL) if ticket.priority != Priority.NORMAL else None,
        line(f"@{ticket.assignee}", DIM) if ticket.assignee else None,
        text(str(details.spend), DIM) if details.spend.calls else None,
        style.pill(ticket.status, style.STATUS_COLOURS[ticket.status]),
    )


def conversation(details: TicketDetails, keys: Keymap, unfolded: bool) -> Content:
    earlier = keys.hint("earlier", "shows earlier messages") if details.has_earlier else None
    messages = [_message(message, keys, unfolded) for message in details.messages]
    return stack([earlier, *messages, _translation(details.request_translation)], gap=1)


def _translation(words: str) -> Content | None:
    return stack([style.pill("the model's translation", DIM), text(words, "italic")]) if words else None


def _message(message: Message, keys: Keymap, unfolded: bool) -> Content:
    kinds = {
        Direction.OUT: style.pill("our reply", GOOD),
        Direction.NOTE: style.pill("private note", CAREFUL),
        Direction.SIDE: style.pill("side conversation", ACCENT),
    }
    heading = style.dotted(
        style.pill("automated", DIM) if message.automated else kinds.get(message.direction),
        line(message.sender_name, "bold", 60),
        line(message.sender, DIM, 80) if message.direction in (Direction.IN, Direction.SIDE) else None,
        text(when.local(message.date, clock.now()), DIM),
    )
    is_redirected = message.reply_to and message.reply_to.lower() != message.sender.lower()
    routing = style.dotted(
        line(f"replies go to {message.reply_to}", CAREFUL) if is_redirected else None,
        line(f"forwarded by {message.forwarded_by}", CAREFUL) if message.forwarded_by else None,
        line(f"a copy, said to be from {message.sender}", CAREFUL) if message.by_copy else None,
        line(f"to {', '.join(message.to)}", DIM) if message.direction is Direction.SIDE else None,
        line(f"cc {', '.join(message.cc)}", DIM) if message.cc else None,
    )
    whole = message.full_text or message.text
    body = whole[:_UNFOLDED_CHARACTERS] if unfolded else message.text[:_FOLDED_CHARACTERS]
    more = None
    if len(body) < len(whole):
        more = keys.hint("quotes", "shows the quoted history and the rest").stylize(DIM)
        more = text(f"… `desk show {message.ticket_id} --json` has the rest", DIM) if unfolded else more
    files = [
        style.clickable(line(f"⎘ {file.name}", ACCENT), "screen.verb('attachment')") for file in message.attachments
    ]
    return stack([heading, routing or None, text(body), more, *files[:20]])


def escalation_title(escalation: Escalation) -> str:
    category = f", {escalation.category.replace('_', '-')}" if escalation.category else ""
    return f"Escalated: {style.REASONS[escalation.reason]}{category}"


def escalation(escalation: Escalation, messages: list[Message], *, is_narrow: bool) -> Content:
    """On a narrow screen the quote is cut short, and left out if it is most of a message that stands just below."""
    words = escalation.quote
    if is_narrow:
        is_most_of_the_mail = len(messages) == 1 and len(words) > len(messages[0].text) / 2
        words = "" if is_most_of_the_mail else one_line(words, _NARROW_QUOTE_CHARACTERS)
    quote = text(f"“{words}”", f"italic {CAREFUL}") if words else None
    return stack([text(escalation.detail, "bold"), quote, *(line(f"· {step}", DIM) for step in escalation.tried)])


def draft_title(details: TicketDetails) -> str:
    draft = details.draft
    if draft and draft.side:
        return one_line(draft.side.subject, 60)
    return f"Draft {draft.version} · by {style.who(draft.author)}" if draft else "Reply"


def recipient(details: TicketDetails) -> Content:
    to = details.recipients.to
    return line(f"to {', '.join(to)}", DIM, 60) if to else text("nobody to mail", BAD)


def envelope(details: TicketDetails) -> Content | None:
    """Returns what an approver must not miss: anyone but the customer who gets the draft, and its files."""
    draft, people = details.draft, details.recipients
    if draft is None:
        return None
    is_redirected = bool(people.to) and people.to != [details.ticket.customer]
    names = ", ".join(file.name for file in draft.envelope.files)
    if not (is_redirected or people.cc or names):
        return None
    return style.dotted(
        style.pill("side conversation", ACCENT) if draft.side else None,
        line(f"To {', '.join(people.to)}", f"bold {CAREFUL}", 20_000) if is_redirected else None,
        line(f"Cc {', '.join(people.cc)}", f"bold {CAREFUL}", 20_000) if people.cc else None,
        line(f"⎘ {names}", ACCENT, 20_000) if names else None,
    )


def draft(details: TicketDetails, keys: Keymap) -> Content:
    notes = [text(f"! {warning}", CAREFUL) for warning in details.draft.warnings] if details.draft else []
    if details.stopped:
        stopped = "! The customer wrote again, so the approved reply was not sent."
        notes.append(text(f"{stopped} {keys['edit']} brings it back.", BAD))
    if details.unsaved:
        notes.append(text(f"! You have an unsaved edit. {keys['edit']} resumes it.", CAREFUL))
    if details.ticket.status is Status.SENDING and (approval := details.approval):
        is_held = approval.state is ApprovalState.HELD
        state = "The reply waits for the action." if is_held else f"It is about to leave; {keys['undo']} takes it back."
        notes = [text(f"Approved by {style.who(approval.approver)}. {state}", GOOD)]
    notes += [_action(action, begun, keys) for action, begun in details.actions]
    if details.draft is None:
        return stack([stack(notes) or None, text(_progress(details, keys), DIM)], gap=1)
    for follow_up in details.draft.follow_ups:
        notes.append(Content.assemble(style.pill("follow up", CAREFUL), " ", line(follow_up.what)))
    body = text(details.signed_text)
    if details.text_sent_back:
        body = changes.with_additions(details.text_sent_back, details.signed_text)
    return stack([stack(notes) or None, body, _translation(details.draft.translation)], gap=1)


def _action(action: Action, begun: StoredAction | None, keys: Keymap) -> Content:
    if begun is None:
        label, colour = "will do" if action.connector else "your task", ACCENT
    else:
        label, colour = _ACTION_STATES[begun.state]
    effect = Content.assemble(style.pill(label, colour), " ", line(action.effect, "bold", 600))
    if begun and begun.state in (ActionState.TASK, ActionState.UNKNOWN):
        return stack([effect, keys.hint("tick_off", "ticks it off")])
    return effect


def _progress(details: TicketDetails, keys: Keymap) -> str:
    if details.why_parked:
        return f"{details.why_parked} {keys['not_spam']} brings it back."
    ticket, event = details.ticket, details.last_event
    if ticket.merged_into:
        return f"Merged into #{ticket.merged_into}."
    if ticket.status is Status.WORKING and event:
        return _DOING.get(event.kind, f"{' and '.join(ticket.workers).capitalize() or 'The workers'} at work…")
    if ticket.status is Status.ESCALATED:
        write, hand_back, close = keys["write"], keys["hand_back"], keys["close"]
        return f"There is no draft. {write} writes the reply, {hand_back} hands it back to the AI, {close} closes it."
    return _NO_DRAFT.get(ticket.status, "There is no draft.")


def checklist_title(details: TicketDetails) -> str:
    items = details.casework.checklist
    return f"Asks · {sum(item.answered for item in items)} of {len(items)} answered" if items else "Found"


def checklist(details: TicketDetails, keys: Keymap) -> Content:
    casework = details.casework
    evidence = {item.id: item for item in casework.evidence}
    nearest = [_source(passage) for passage in details.nearest_passages if not details.suggestions]
    heading = keys.hint("insert", "inserts a nearest passage:")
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
    return style.clickable(line(f"↳ {evidence.kind}: {evidence.title}", DIM, 90), "screen.verb('evidence')")


def evidence(found: list[Evidence]) -> Content:
    def one(item: Evidence) -> Content:
        nearness = None if item.confident else text("near, but not a clear match", CAREFUL)
        heading = style.dotted(
            style.pill(item.kind, ACCENT), line(item.title, "bold"), line(item.source, DIM), nearness
        )
        return stack([heading, text(item.text)])

    return stack(map(one, found), gap=1)
