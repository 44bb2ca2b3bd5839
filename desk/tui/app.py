"""The application: its themes, its input, its palette, and the service that works while it is open."""

import traceback
from collections.abc import Iterable
from contextlib import closing
from functools import partial

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.drivers import linux_driver
from textual.screen import Screen
from textual.worker import WorkerFailed

from desk.home import Home
from desk.session import Session
from desk.tui.child import ChildService
from desk.tui.input_queue import EscapeAwareParser, InputQueue
from desk.tui.keys import COMMANDS
from desk.tui.text import style
from desk.tui.workbench import Workbench
from tickets import actors
from tickets.models import ApprovalState
from tickets.util.text import count


class Crash(Exception):
    """Prints where its cause was raised, without the message and variables, which may hold a customer's text."""

    def __init__(self, cause: BaseException) -> None:
        self.__cause__ = cause
        frames = "".join(traceback.format_tb(cause.__traceback__))
        super().__init__(f"{frames}{type(cause).__name__}: the screen stopped on a bug. Run desk again to carry on.")

    def __rich__(self) -> Text:
        return Text(str(self))


class DeskApp(App[None]):
    TITLE = "desk"
    CSS_PATH = "desk.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    # The workbench opens the palette itself, so that its key can be remapped and it never covers a dialog.
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, session: Session, service: ChildService | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in style.THEMES.values():
            self.register_theme(theme)
        self.theme = style.THEMES[session.config.screen.theme].name
        self.input = InputQueue(self, super().on_event, lambda reason: self.workbench.refuse(reason))
        self.workbench: Workbench = Workbench(session, self.input, service)

    def get_default_screen(self) -> Screen[None]:
        return self.workbench

    def on_mount(self) -> None:
        # Keys that were typed ahead for $EDITOR must not run as commands when it ends.
        self.app_resume_signal.subscribe(self, lambda _: self.input.discard(), immediate=True)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, (events.InputEvent, events.Paste)) and not event.is_forwarded:
            self.input.put(event)
        else:
            await super().on_event(event)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.run_action(action)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for command in COMMANDS.values():
            if command.id != "palette":
                keys = self.workbench.keys.all_for(command.id)
                title = command.label[0].upper() + command.label[1:] + (f"  ({keys})" if keys else "")
                yield SystemCommand(title, command.help, partial(self.run_action, command.action, self.workbench))

    def _handle_exception(self, error: Exception) -> None:
        super()._handle_exception(Crash(error.error if isinstance(error, WorkerFailed) else error))


def run(home: Home) -> None:
    # Textual's driver has no other way to be given a parser.
    linux_driver.XTermParser = EscapeAwareParser  # type: ignore[attr-defined]
    service = ChildService(home)
    with closing(Session(home, actors.login())) as session:
        app = DeskApp(session, service)
        try:
            app.run()
        finally:
            service.stop()
        if leaving := session.store.approvals.in_state(ApprovalState.PENDING):
            print(f"{count(len(leaving), 'approval')} will still be carried out in a few seconds.")
    raise SystemExit(app.return_code)
