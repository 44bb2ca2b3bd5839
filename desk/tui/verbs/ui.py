"""What a verb may use of the screen."""

from typing import Protocol, TypeVar

from textual.app import App
from textual.screen import Screen

from desk.session import Session
from desk.tui.text.keymap import Keymap
from desk.tui.widgets.editor import Editor, Writing
from desk.tui.widgets.ticket_list import TicketList
from desk.tui.widgets.ticket_view import TicketView

T = TypeVar("T")


class UI(Protocol):
    session: Session
    keys: Keymap
    tickets: TicketList
    view: TicketView
    editor: Editor
    approvals: list[int]
    """The ids of this operator's approvals that have not yet ended, oldest first. The screen reports how each ends."""

    @property
    def app(self) -> App[object]: ...

    async def ask(self, screen: Screen[T]) -> T:
        """Opens a dialog or a screen, and returns its answer. A dialog is labelled with the verb's tickets."""

    def tell(self, news: str) -> None:
        """Says what has just been done. To refuse, raise Refused instead."""

    def refuse(self, reason: str) -> None:
        """Drops the keys typed ahead, and says why. For a screen that a verb opened, whose keys cannot raise to it."""

    def go_to(self, ticket_id: int) -> None:
        """Opens a ticket, wherever it is listed."""

    def search_for(self, query: str) -> None:
        """Lists the matches of a query in place of the queue."""

    def reveal_ticket(self) -> bool:
        """Shows the ticket if a narrow screen was showing only the list. Returns whether it had to."""

    def has_had_time_to_read(self) -> bool:
        """Returns whether the draft had been in view for a moment when the key was typed."""

    def start_writing(self, writing: Writing, text: str, row: int) -> None:
        """Opens the editor on the text, with the cursor in that row."""

    def stop_writing(self) -> None: ...
