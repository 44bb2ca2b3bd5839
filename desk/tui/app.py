"""The application: themes, the palette, and the service that works while it is open."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial

from textual.app import App, SystemCommand
from textual.events import Click
from textual.screen import Screen

from desk.home import Home
from desk.tui import keys, look
from desk.tui.child import ChildService
from desk.tui.screens.workbench import Workbench
from desk.tui.session import Session
from desk.tui.verbs import VERBS
from tickets import actors
from tickets.models import ApprovalState
from tickets.util.text import count


class DeskApp(App[None]):
    TITLE = "desk"
    CSS_PATH = "desk.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]

    def __init__(self, session: Session, service: ChildService | None = None) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in look.THEMES.values():
            self.register_theme(theme)
        self.theme = look.THEMES[session.config.screen.theme].name
        self.bench = Workbench(session, service)

    def get_default_screen(self) -> Screen[None]:
        return self.bench

    async def on_click(self, event: Click) -> None:
        if action := event.style.meta.get("action"):
            await self.run_action(action)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if screen is self.bench:
            for name, verb in VERBS.items():
                title = f"{verb.label.capitalize()}  ({keys.shown(verb.key)})" if verb.key else verb.label.capitalize()
                yield SystemCommand(title, verb.help, partial(self.bench.action_verb, name))
            yield SystemCommand("Search  (/)", "Search every ticket", self.bench.action_search)
            yield SystemCommand("Help  (?)", "List the keys", self.bench.action_help)
        yield SystemCommand("Quit  (q)", "Approved replies still leave", self.action_quit)


def run(home: Home) -> None:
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
