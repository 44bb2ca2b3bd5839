"""The dialogs that search the help centre and add an article to it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input, OptionList, Static, TextArea

from agents.suggestions.offers import Suggestion
from desk.tui.screens.dialogs import Dialog
from desk.tui.text import style, suggestions
from tickets.util.errors import DeskError
from tickets.util.text import one_line, printable


class FindAnswer(Dialog[Suggestion]):
    """Searches as the operator types, and shows the highlighted result in full."""

    BINDINGS = [
        Binding("down", "move(1)", show=False, priority=True),
        Binding("up", "move(-1)", show=False, priority=True),
    ]

    def __init__(
        self, search: Callable[[str], Awaitable[list[Suggestion]]], first: list[Suggestion], verb: str
    ) -> None:
        super().__init__("Help centre and past replies")
        self._search, self._first, self._verb = search, first, verb
        self._found: list[Suggestion] = []
        self._is_searching = self._takes_what_is_found = False
        self._input = Input(placeholder="A few words, or a question", compact=True)
        self._input.cursor_blink = False
        self._options = OptionList(compact=True, id="results")
        self._options.can_focus = False
        self._preview = Static(style.BLANK)

    def compose(self) -> ComposeResult:
        with self.frame():
            yield self._input
            yield self._options
            yield VerticalScroll(self._preview, id="preview")
            yield self.hints(
                style.key_hint("↑↓", "choose", "screen.move(1)"), style.key_hint("enter", self._verb, "screen.take")
            )

    def on_mount(self) -> None:
        self._show(self._first)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._is_searching, self._takes_what_is_found = True, False
        self.run_worker(self._find(event.value.strip()), group="find answer", exclusive=True)

    async def _find(self, words: str) -> None:
        try:
            self._show(await self._search(words) if words else self._first)
        except DeskError as error:
            self._show([])
            self._preview.update(style.text(str(error), style.BAD))
        self._is_searching = False
        if self._takes_what_is_found:
            self.action_take()

    def _show(self, found: list[Suggestion]) -> None:
        self._found = found
        self._options.set_options(map(suggestions.heading, found))
        self._options.highlighted = 0 if found else None
        nothing = style.text("Nothing fits." if self._input.value else "", style.DIM)
        self._preview.update(suggestions.in_full(found[0]) if found else nothing)

    def action_move(self, by: int) -> None:
        if self._options.highlighted is not None:
            self._options.highlighted = place = (self._options.highlighted + by) % len(self._found)
            self._preview.update(suggestions.in_full(self._found[place]))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_take()

    def on_option_list_option_selected(self) -> None:
        self.action_move(0)

    def action_take(self) -> None:
        if self._is_searching:
            # The list still shows the results of fewer words.
            self._takes_what_is_found = True
        elif self._options.highlighted is not None:
            self.dismiss(self._found[self._options.highlighted])


@dataclass(frozen=True)
class NewArticle:
    title: str
    text: str


class WriteArticle(Dialog[NewArticle]):
    BINDINGS = [Binding("ctrl+s", "save", show=False, priority=True)]

    def __init__(self, article: NewArticle, advice: Content) -> None:
        super().__init__("New article", advice)
        self._title = Input(one_line(article.title), "The question, in a customer's words", compact=True)
        self._text = TextArea(printable(article.text), compact=True, highlight_cursor_line=False, id="article")
        self._title.cursor_blink = self._text.cursor_blink = False

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            yield self._title
            yield self._text
            yield self.hints(
                style.key_hint("ctrl+s", "save", "screen.save"),
                style.key_hint("tab", "title or text", "app.focus_next"),
            )

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._text.focus()

    def action_save(self) -> None:
        if not self._title.value.strip():
            self._title.focus()
        elif not self._text.text.strip():
            self._text.focus()
        else:
            self.dismiss(NewArticle(self._title.value, self._text.text))
