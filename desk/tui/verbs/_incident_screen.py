"""One incident: its reports over time, its reply, and its tickets."""

from collections.abc import Awaitable, Callable
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Sparkline

from desk.tui.text import incident as words
from desk.tui.text import style
from desk.tui.verbs import _incident_steps as steps
from desk.tui.verbs.ui import UI
from desk.tui.widgets.line import Line, StatusLine
from desk.tui.widgets.ticket_view import Pane
from desk.tui.widgets.workers import BACKGROUND
from desk.views import incident as view
from tickets.store.incidents import IncidentState
from tickets.util.errors import DeskError

_POLL_SECONDS = 0.5
_BARS = 16
_MESSAGES_SHOWN = 6
_IN_STATES = {
    "confirm": (IncidentState.SUSPECTED, IncidentState.RESOLVED),
    "resolve": (IncidentState.OPEN,),
    "undo": (IncidentState.OPEN, IncidentState.RESOLVED),
} | dict.fromkeys(("reply", "remove", "add", "dismiss_incident"), view.CURRENT)


class IncidentScreen(Screen[int | None]):
    """Ends with the id of a ticket to open, if one was chosen."""

    BINDINGS = [
        Binding("r", "reply", "reply"),
        Binding("R", "resolve", "resolve"),
        Binding("c", "confirm", "confirm"),
        Binding("u", "undo", "undo"),
        Binding("x", "remove", "remove"),
        Binding("plus", "add", "add"),
        Binding("t", "rename", "title"),
        Binding("d", "dismiss_incident", "dismiss"),
        Binding("escape,q", "dismiss", "close"),
        Binding("j", "move(1)", show=False),
        Binding("k", "move(-1)", show=False),
    ]
    AUTO_FOCUS = "OptionList"

    def __init__(self, ui: UI, details: view.Details) -> None:
        super().__init__()
        self._ui, self.details = ui, details
        self._incident_id = details.summary.id
        self._seen_version: int | None = None
        self._heading, self._period, self._status = Line(id="header"), Line(), StatusLine(id="status")
        self._bars = Sparkline(summary_function=max)
        self._chart = Vertical(self._bars, self._period, classes="pane", id="arrivals")
        self._reply, self._words = Pane("incident-reply"), Pane("report")
        self._list = OptionList(compact=True, classes="pane", id="reports")
        self._list.border_title = style.text("Tickets")

    def compose(self) -> ComposeResult:
        yield self._heading
        yield Container(self._chart, self._reply, self._list, self._words, id="incident")
        yield self._status
        yield Footer()

    def on_mount(self) -> None:
        self._draw()
        self.set_interval(_POLL_SECONDS, self._poll)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def _poll(self) -> None:
        version = self._ui.session.store.data_version()
        if version != self._seen_version:
            self._seen_version = version
            self.run_worker(self._reload(), group=BACKGROUND)

    async def _reload(self) -> None:
        session = self._ui.session
        details = await session.read(view.details, self._incident_id, session.operator)
        if details != self.details:
            under_cursor = self._report()
            self.details = details
            self._draw(under_cursor.ticket.id if under_cursor else None)

    def _report(self) -> view.Report | None:
        at = self._list.highlighted
        return None if at is None else self.details.reports[at]

    def _draw(self, cursor_on: int | None = None) -> None:
        details = self.details
        self._heading.show(words.heading(details))
        self._chart.border_title = style.text(details.headline)
        self._bars.data = details.arrivals(_BARS)
        self._period.show(words.period(details, self._chart.content_size.width))
        self._reply.show(words.reply(details), "Reply")
        listed = [report.ticket.id for report in details.reports]
        at = listed.index(cursor_on) if cursor_on in listed else min(self._list.highlighted or 0, len(listed) - 1)
        self._list.set_options([words.row(report, self._list.content_size.width - 1) for report in details.reports])
        self._list.highlighted = at if listed else None
        self._show_report()
        self.refresh_bindings()

    def on_option_list_option_highlighted(self) -> None:
        self._show_report()

    def _show_report(self) -> None:
        report = self._report()
        if report is None:
            self._words.show(style.BLANK)
            return
        ticket = report.ticket
        conversation = self._ui.session.store.messages.conversation(ticket.id, _MESSAGES_SHOWN)
        opens = style.text("enter opens it", style.DIM)
        self._words.show(words.words_of(report, conversation), f"#{ticket.id} {ticket.subject}", opens)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.details.reports[event.option_index].ticket.id)

    def action_move(self, by: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted = max(self._list.highlighted + by, 0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "dismiss_incident" and self.details.reply:
            return False
        return self.details.summary.state in _IN_STATES.get(action, IncidentState)

    def _do(self, step: Callable[[UI, int], Awaitable[str]]) -> None:
        async def run() -> None:
            try:
                news = await step(self._ui, self._incident_id)
            except (DeskError, OSError) as error:
                self._ui.refuse(str(error))
                self._status.tell(str(error), f"bold {style.BAD}")
                return
            await self._reload()
            self._status.tell(news, style.GOOD)
            if self.details.summary.state is IncidentState.DISMISSED:
                self._ui.tell(news)
                self.dismiss()

        self.run_worker(run())

    def action_reply(self) -> None:
        self._do(partial(steps.mail, resolves=False))

    def action_resolve(self) -> None:
        self._do(partial(steps.mail, resolves=True))

    def action_confirm(self) -> None:
        self._do(steps.confirm)

    def action_undo(self) -> None:
        self._do(steps.undo)

    def action_remove(self) -> None:
        if report := self._report():
            self._do(partial(steps.remove, ticket_id=report.ticket.id))

    def action_add(self) -> None:
        self._do(steps.add)

    def action_rename(self) -> None:
        self._do(steps.rename)

    def action_dismiss_incident(self) -> None:
        self._do(steps.dismiss)
