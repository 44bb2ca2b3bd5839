"""The dialogs for a mail's recipients and text, and for the path of a file."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Label, Static, TextArea

from desk.tui.screens.dialogs import Dialog, Prompt
from desk.tui.text import style
from tickets.util.errors import DeskError
from tickets.util.text import one_line, printable

TEXT = "text"
"""The name under which a form gives its long text."""
_MOST_CHOICES = 40


class MailForm(Dialog[bool]):
    """Asks for a few lines, and perhaps a text. It stays open until `save` takes them, so a refusal loses nothing."""

    BINDINGS = [Binding("ctrl+s", "save", show=False), Binding("escape", "leave", show=False)]

    def __init__(
        self,
        title: str,
        lines: dict[str, str],
        save: Callable[[dict[str, str]], Awaitable[object]],
        *,
        text: str | None = None,
        advice: str = "",
    ) -> None:
        super().__init__(title, style.text(advice, style.DIM) if advice else None)
        self._save = save
        self._inputs = {name: Input(one_line(value), compact=True) for name, value in lines.items()}
        self._text = None if text is None else TextArea(printable(text), compact=True, id="letter")
        self._text_to_lose = self._text.text if self._text else None
        """The text that Esc may throw away without a warning."""
        self._refusal = Static(style.BLANK)
        self._fields: list[Input | TextArea] = [*self._inputs.values()]
        if self._text is not None:
            self._fields.append(self._text)
        for field in self._fields:
            field.cursor_blink = False

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            for name, field in self._inputs.items():
                yield Horizontal(Label(name), field, classes="field")
            if self._text is not None:
                yield self._text
            yield self._refusal
            yield self.hints(
                style.key_hint("tab", "next", "app.focus_next"), style.key_hint("ctrl+s", "save", "screen.save")
            )

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is self._fields[-1]:
            await self.action_save()
        else:
            self.focus_next()

    def action_leave(self) -> None:
        if self._text is None or self._text.text == self._text_to_lose:
            self.dismiss(None)
            return
        self._text_to_lose = self._text.text
        self._refusal.update(style.text("This is not saved. Esc again throws it away.", f"bold {style.CAREFUL}"))

    async def action_save(self) -> None:
        values = {name: field.value.strip() for name, field in self._inputs.items()}
        if self._text is not None:
            values[TEXT] = self._text.text
        try:
            await self._save(values)
        except DeskError as error:
            self._refusal.update(style.line(str(error), f"bold {style.BAD}"))
        else:
            self.dismiss(True)


class PathPrompt(Prompt):
    """Tab completes the path, as in a shell."""

    BINDINGS = [Binding("tab", "complete", show=False, priority=True)]

    def __init__(self, title: str, body: Content) -> None:
        super().__init__(title, body)
        self._choices = Static(style.BLANK, id="choices")

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()
            yield self._input
            yield self._choices
            yield self.hints(
                style.key_hint("tab", "complete", "screen.complete"), style.key_hint("enter", "attach", "screen.submit")
            )

    def action_complete(self) -> None:
        folder, start = os.path.split(self._input.value)
        try:
            names = _names_in(Path(os.path.expanduser(folder)), start)  # noqa: PTH111 - Path's raises for ~nobody.
        except OSError as error:
            self._choices.update(style.line(f"{error.strerror}.", style.BAD))
            return
        if names:
            shared = os.path.commonprefix(names)  # noqa: RUF071 - Completion goes letter by letter.
            self._input.value = self._input.value.removesuffix(start) + shared
            self._input.cursor_position = len(self._input.value)
        shown = "   ".join(names[:_MOST_CHOICES]) if names else "Nothing begins like that."
        self._choices.update(style.text(shown, style.DIM))


def _names_in(folder: Path, start: str) -> list[str]:
    """A folder's name ends in a slash. A hidden one is offered only once its dot is typed."""
    names = []
    for path in folder.iterdir():
        is_hidden = path.name.startswith(".") and not start
        if path.name.startswith(start) and path.name.isprintable() and not is_hidden:
            names.append(f"{path.name}/" if path.is_dir() else path.name)
    return sorted(names)
