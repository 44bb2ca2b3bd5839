"""The reply's editor. It keeps what is typed as it goes, so that a crash loses nothing."""

from dataclasses import dataclass

from textual.message import Message
from textual.widgets import TextArea

from tickets.store.edits import Edit
from tickets.util.text import printable


@dataclass
class Writing:
    ticket_id: int
    seen_message: int
    """The customer's latest message that the writer has been shown."""
    afresh: bool
    """It is the operator's own reply, not a change to the draft."""
    original: str
    """Text equal to this is no edit worth keeping."""


class Editor(TextArea):
    @dataclass
    class Typed(Message):
        ticket_id: int
        edit: Edit | None

    writing: Writing | None = None

    def __init__(self) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, classes="pane")
        self.cursor_blink = False

    def begin(self, writing: Writing, text: str, row: int = 0) -> None:
        self.writing = writing
        self.load_text(printable(text))
        self.move_cursor((row, 0))

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        if writing := self.writing:
            is_edited = self.text.strip() != writing.original.strip()
            edit = Edit(self.text, writing.seen_message, writing.afresh) if is_edited else None
            self.post_message(self.Typed(writing.ticket_id, edit))
