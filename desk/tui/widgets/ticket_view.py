"""The open ticket: its escalation, its conversation, the draft, and the checklist beside it."""

import time

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from desk.tui import look, panes
from desk.tui.widgets.editor import Editor
from desk.views.ticket import Dossier
from tickets.lifecycle import Status

_LATEST_MESSAGES = 4


class Pane(VerticalScroll):
    """A titled, scrolling piece of text. It is laid out again only when the text changes."""

    def __init__(self, name: str) -> None:
        self._body = Static(look.BLANK)
        super().__init__(self._body, id=name, classes="pane")
        self.content = look.BLANK
        self._titles = (look.BLANK, look.BLANK)

    def show(self, content: Content | None, title: str = "", subtitle: Content = look.BLANK) -> None:
        """None hides the pane."""
        self.display = content is not None
        titles = (look.line(title), subtitle)
        if titles != self._titles:
            self.border_title, self.border_subtitle = self._titles = titles
        if content is not None and not content.is_same(self.content):
            self.content = content
            self._body.update(content)


class TicketView(VerticalScroll):
    def __init__(self) -> None:
        super().__init__()
        self.dossier: Dossier | None = None
        self.unfolded, self.most_messages = False, _LATEST_MESSAGES
        self.changed_at = 0.0
        """When the draft in view last changed by somebody else's doing."""
        self.escalation, self.conversation = Pane("escalation"), Pane("conversation")
        self.draft, self.checklist = Pane("draft"), Pane("checklist")
        self.editor = Editor()
        self._newer = Static(look.BLANK, id="newer")

    def compose(self) -> ComposeResult:
        yield self.escalation
        yield self.conversation
        yield self._newer
        yield Container(self.draft, self.editor, self.checklist, id="reply")

    def turn_to(self, ticket_id: int | None) -> None:
        """What was unfolded for one ticket is folded again for the next."""
        if self.dossier is None or self.dossier.ticket.id != ticket_id:
            self.unfolded, self.most_messages = False, _LATEST_MESSAGES

    def show(self, dossier: Dossier | None, colleagues: list[str]) -> None:
        before, self.dossier = self.dossier, dossier
        self.visible = dossier is not None
        if dossier is None:
            return
        ticket = dossier.ticket
        is_another = before is None or before.ticket.id != ticket.id
        if before and not is_another and before.draft != dossier.draft and dossier.is_anothers_draft:
            self.changed_at = time.monotonic()
        if dossier.escalation and ticket.status in (Status.ESCALATED, Status.SNOOZED):
            self.escalation.show(panes.escalation(dossier.escalation), panes.escalation_title(dossier.escalation))
        else:
            self.escalation.show(None)
        title = f"#{ticket.id} {ticket.subject or '(no subject)'}"
        self.conversation.show(panes.conversation(dossier, self.unfolded), title, panes.facts(dossier, colleagues))
        self.draft.show(panes.draft(dossier), panes.draft_title(dossier), panes.recipient(dossier))
        sure = look.BLANK if ticket.confidence is None else look.text(f"routed {ticket.confidence:.0%} sure", look.DIM)
        self.checklist.show(panes.checklist(dossier) or None, panes.checklist_title(dossier), sure)
        self.show_editor()
        if is_another:
            for scroller in (self, self.escalation, self.draft, self.checklist):
                scroller.scroll_to(y=0, animate=False, immediate=True)
        if before is None or before.messages[-1:] != dossier.messages[-1:]:
            self._show_latest(dossier)

    def _show_latest(self, dossier: Dossier) -> None:
        if len(dossier.messages) > 1:
            self.conversation.scroll_end(animate=False)
        else:
            self.conversation.scroll_to(y=0, animate=False, immediate=True)

    def show_editor(self) -> None:
        """Swaps the draft for the editor while there is writing, with any message that has arrived since it began."""
        writing, dossier = self.editor.writing, self.dossier
        self.editor.display, self.draft.display = writing is not None, writing is None
        newest = dossier.latest_from_customer if dossier and writing else None
        self._newer.display = bool(writing and newest and newest.id != writing.seen_message)
        if newest and self._newer.display:
            self._newer.update(look.text("The customer wrote again: ", "bold") + look.line(newest.text, limit=400))
        if writing and dossier:
            self.editor.border_title = look.line(f"Your reply to {dossier.ticket.customer or 'nobody'}")
