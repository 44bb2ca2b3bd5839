"""The small questions that the screen asks. Esc always answers None."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, SelectionList, Static

from desk.tui.text import style
from tickets.models import Ticket
from tickets.util.text import one_line

T = TypeVar("T")

_MOST_TICKETS_NAMED = 10


class Dialog(ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "dismiss", show=False)]

    def __init__(self, title: str, body: Content | None = None) -> None:
        super().__init__()
        self._heading, self._body = title, body
        self.tickets: Sequence[Ticket] = ()
        """What the answer will apply to. The workbench sets it, so that no dialog can leave it out."""

    def frame(self) -> Vertical:
        named = [Static(_name(self.tickets), classes="tickets")] if self.tickets else []
        frame = Vertical(*named, id="dialog")
        frame.border_title = style.line(self._heading)
        return frame

    def hints(self, *hints: Content, leave: str = "cancel") -> Static:
        return Static(Content("   ").join([*hints, style.key_hint("esc", leave, "screen.dismiss")]), classes="keys")

    def body(self) -> Iterator[Static]:
        if self._body:
            yield Static(self._body, classes="body")


def _name(tickets: Sequence[Ticket]) -> Content:
    if len(tickets) == 1:
        (ticket,) = tickets
        title = style.line(f"#{ticket.id} {ticket.subject or '(no subject)'}", "bold", 60)
        return style.dotted(title, style.line(ticket.customer, style.DIM))
    numbers = " ".join(f"#{ticket.id}" for ticket in tickets[:_MOST_TICKETS_NAMED])
    rest = " …" if len(tickets) > _MOST_TICKETS_NAMED else ""
    return style.dotted(style.text(f"{len(tickets)} marked tickets", "bold"), style.text(numbers + rest, style.DIM))


class Prompt(Dialog[str]):
    def __init__(self, title: str, body: Content | None = None, value: str = "", placeholder: str = "") -> None:
        super().__init__(title, body)
        self._input = Input(one_line(value), placeholder, compact=True)
        self._input.cursor_blink = False

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            yield self._input
            yield self.hints(style.key_hint("enter", "confirm", "screen.submit"))

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        self.dismiss(self._input.value.strip())


class Confirm(Dialog[bool]):
    """Enter confirms, and y does not: a held y must not run through a question."""

    BINDINGS = [Binding("enter", "dismiss(True)", show=False)]

    def __init__(self, title: str, body: Content, verb: str) -> None:
        super().__init__(title, body)
        self._verb = verb

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            yield self.hints(style.key_hint("enter", self._verb, "screen.dismiss(True)"))


class ConfirmLong(Confirm):
    """For a text that may need scrolling."""

    def compose(self) -> ComposeResult:
        with self.frame():
            yield VerticalScroll(*self.body(), classes="recipients")
            yield self.hints(style.key_hint("enter", self._verb, "screen.dismiss(True)"))


_LIST_KEYS = [Binding("j", "focused.cursor_down", show=False), Binding("k", "focused.cursor_up", show=False)]


class Choose(Dialog[int]):
    BINDINGS = [*_LIST_KEYS]

    def __init__(self, title: str, options: Sequence[Content], body: Content | None = None) -> None:
        super().__init__(title, body)
        self._options = OptionList(*options, compact=True)

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            yield self._options
            yield self.hints(style.key_hint("enter", "choose", "focused.select"))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class ChooseMany(Dialog[list[str]]):
    BINDINGS = [*_LIST_KEYS, Binding("enter", "submit", show=False, priority=True)]

    def __init__(self, title: str, options: dict[str, Content], chosen: Sequence[str]) -> None:
        super().__init__(title)
        self._names = list(options)
        self._list = SelectionList(*((label, name, name in chosen) for name, label in options.items()), compact=True)

    def compose(self) -> ComposeResult:
        with self.frame():
            yield self._list
            yield self.hints(
                style.key_hint("space", "tick", "focused.select"), style.key_hint("enter", "confirm", "screen.submit")
            )

    def action_submit(self) -> None:
        self.dismiss([name for name in self._names if name in self._list.selected])


class TextDialog(Dialog[None]):
    """Shows a long text, and asks nothing."""

    BINDINGS = [
        Binding("j", "focused.scroll_down", show=False),
        Binding("k", "focused.scroll_up", show=False),
        Binding("q,enter", "dismiss", show=False),
    ]

    def compose(self) -> ComposeResult:
        with self.frame():
            yield VerticalScroll(*self.body())
            yield self.hints(leave="close")
