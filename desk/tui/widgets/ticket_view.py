"""The open ticket: its escalation, its conversation, the draft, and the checklist beside it."""

import time

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from desk.tui.text import panes, style, suggestions
from desk.tui.text.keymap import Keymap
from desk.tui.widgets.editor import Editor
from desk.views.ticket import TicketDetails
from tickets.lifecycle import Status

_LATEST_MESSAGES = 4


class Pane(VerticalScroll):
    """A titled, scrolling piece of text. It is laid out again only when the text changes."""

    def __init__(self, name: str) -> None:
        self._body = Static(style.BLANK)
        super().__init__(self._body, id=name, classes="pane")
        self.content = style.BLANK
        self._titles = (style.BLANK, style.BLANK)

    def show(self, content: Content | None, title: str = "", subtitle: Content = style.BLANK) -> None:
        """None hides the pane."""
        self.display = content is not None
        titles = (style.line(title), subtitle)
        if titles != self._titles:
            self.border_title, self.border_subtitle = self._titles = titles
        if content is not None and not content.is_same(self.content):
            self.content = content
            self._body.update(content)


class TicketView(VerticalScroll):
    def __init__(self, keys: Keymap) -> None:
        super().__init__()
        self._keys = keys
        self.details: TicketDetails | None = None
        self.unfolded, self.most_messages = False, _LATEST_MESSAGES
        self.reading_since = 0.0
        """When the draft in view last changed without the operator's asking for it."""
        self.escalation, self.conversation = Pane("escalation"), Pane("conversation")
        self.draft, self.checklist = Pane("draft"), Pane("checklist")
        self.suggestions = Pane("suggestions")
        self.editor = Editor()
        self._envelope = Static(style.BLANK, id="envelope")
        self._newer = Static(style.BLANK, id="newer")

    def compose(self) -> ComposeResult:
        yield self.escalation
        yield self.conversation
        yield self._newer
        yield Container(self.draft, self.editor, self.checklist, id="reply")
        yield self.suggestions
        yield self._envelope

    def restart_reading_time(self) -> None:
        self.reading_since = time.monotonic()

    @property
    def is_envelope_cut_short(self) -> bool:
        """Whether the line under the ticket has no room for all of the draft's recipients and files."""
        line = self._envelope
        needed = line.get_content_height(self.size, self.screen.size, line.size.width) if line.display else 0
        return needed > line.size.height

    def turn_to(self, ticket_id: int | None) -> None:
        """What was unfolded for one ticket is folded again for the next."""
        if self.details is None or self.details.ticket.id != ticket_id:
            self.unfolded, self.most_messages = False, _LATEST_MESSAGES

    def show(self, details: TicketDetails | None, colleagues: list[str]) -> None:
        before, self.details = self.details, details
        self.visible = details is not None
        if details is None:
            return
        ticket = details.ticket
        is_another = before is None or before.ticket.id != ticket.id
        if before and not is_another and before.draft != details.draft and details.is_anothers_draft:
            self.restart_reading_time()
        if details.escalation and ticket.status in (Status.ESCALATED, Status.SNOOZED):
            reason = panes.escalation(details.escalation, details.messages, is_narrow=self.screen.has_class("-narrow"))
            self.escalation.show(reason, panes.escalation_title(details.escalation))
        else:
            self.escalation.show(None)
        title = f"#{ticket.id} {ticket.subject or '(no subject)'}"
        self.conversation.show(
            panes.conversation(details, self._keys, self.unfolded), title, panes.facts(details, colleagues)
        )
        self.draft.show(panes.draft(details, self._keys), panes.draft_title(details), panes.recipient(details))
        envelope = panes.envelope(details)
        self._envelope.display = envelope is not None
        self._envelope.update(envelope or style.BLANK)
        sure = (
            style.BLANK if ticket.confidence is None else style.text(f"routed {ticket.confidence:.0%} sure", style.DIM)
        )
        self.checklist.show(panes.checklist(details, self._keys) or None, panes.checklist_title(details), sure)
        self.suggestions.show(suggestions.listed(details, self._keys) or None, "Suggestions")
        self.show_editor()
        if is_another:
            for scroller in (self, self.escalation, self.draft, self.checklist):
                scroller.scroll_to(y=0, animate=False, immediate=True)
        if before is None or before.messages[-1:] != details.messages[-1:]:
            self._show_latest(details)

    def _show_latest(self, details: TicketDetails) -> None:
        if len(details.messages) > 1:
            self.conversation.scroll_end(animate=False)
        else:
            self.conversation.scroll_to(y=0, animate=False, immediate=True)

    def show_editor(self) -> None:
        """Swaps the draft for the editor while there is writing, with any message that has arrived since it began."""
        writing, details = self.editor.writing, self.details
        self.editor.display, self.draft.display = writing is not None, writing is None
        newest = details.latest_from_customer if details and writing else None
        self._newer.display = bool(writing and newest and newest.id != writing.seen_message)
        if newest and self._newer.display:
            self._newer.update(style.text("The customer wrote again: ", "bold") + style.line(newest.text, limit=400))
        if writing and details:
            self.editor.border_title = style.line(f"Your reply to {', '.join(details.recipients.to) or 'nobody'}")
