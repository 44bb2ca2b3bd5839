"""Writing an incident's mail, and reading who gets it."""

from enum import Enum, auto
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import TextArea

from agents.groups.mailing import Mailing
from desk.tui.screens.dialogs import Dialog
from desk.tui.text import incident, style
from tickets.util.text import count, printable


class WriteForAll(Dialog[str]):
    """Keeps what is typed in the file `unsent`, and starts from that if it is there."""

    BINDINGS = [Binding("ctrl+s", "submit", show=False), Binding("escape", "dismiss", show=False, priority=True)]

    def __init__(self, title: str, advice: str, text: str, unsent: Path) -> None:
        super().__init__(title, style.text(advice, style.DIM))
        self._unsent = unsent
        start = unsent.read_text("utf-8") if unsent.exists() else text
        self._editor = TextArea(printable(start), compact=True, highlight_cursor_line=False)
        self._editor.cursor_blink = False

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            yield self._editor
            yield self.hints(style.key_hint("^s", "see who gets it", "screen.submit"), leave="keep for later")

    def on_mount(self) -> None:
        self._editor.move_cursor(self._editor.document.end)

    def on_text_area_changed(self) -> None:
        self._unsent.write_text(self._editor.text, "utf-8")

    def action_submit(self) -> None:
        self.dismiss(self._editor.text.strip())


class Choice(Enum):
    APPROVE = auto()
    OTHER_AUDIENCE = auto()


class ApproveForAll(Dialog[Choice]):
    BINDINGS = [
        Binding("enter", "approve", show=False),
        Binding("A", "other_audience", show=False),
        Binding("j", "focused.scroll_down", show=False),
        Binding("k", "focused.scroll_up", show=False),
    ]

    def __init__(self, mailing: Mailing, other_audience: str) -> None:
        """`other_audience` says whom the key A would add or take away; empty if there is no such choice."""
        self._mails = count(len(mailing.letters), "mail")
        left_out = f", {len(mailing.left_out):,} left out" if mailing.left_out else ""
        super().__init__(f"Incident {mailing.incident_id}: {self._mails}{left_out}", incident.recipients(mailing))
        self._resolves, self._other_audience = mailing.resolves, other_audience

    def compose(self) -> ComposeResult:
        hints = [style.key_hint("enter", f"send {self._mails}" + " and resolve" * self._resolves, "screen.approve")]
        if self._other_audience:
            hints.append(style.key_hint("A", self._other_audience, "screen.other_audience"))
        with self.frame():
            yield VerticalScroll(*self.body(), classes="recipients")
            yield self.hints(*hints, leave="edit")

    def action_approve(self) -> None:
        self.dismiss(Choice.APPROVE)

    def action_other_audience(self) -> None:
        if self._other_audience:
            self.dismiss(Choice.OTHER_AUDIENCE)
