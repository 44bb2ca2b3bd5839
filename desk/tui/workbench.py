"""The main screen: the list of tickets beside the open one. It runs the verbs, and is the `UI` that they get."""

import time
from dataclasses import replace
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import ActiveBinding, BindingsMap
from textual.command import CommandPalette
from textual.containers import Horizontal
from textual.screen import Screen

from desk import approving
from desk.session import Session
from desk.tui import keys
from desk.tui.child import ChildService
from desk.tui.input_queue import InputQueue
from desk.tui.screens.dialogs import Dialog, TextDialog
from desk.tui.text import style
from desk.tui.text.queue_bar import queue_bar
from desk.tui.verbs.registry import VERBS, Target, Verb
from desk.tui.verbs.ui import UI
from desk.tui.verbs.writing import keep_unsaved
from desk.tui.widgets.editor import Editor, Writing
from desk.tui.widgets.footer import SteadyFooter
from desk.tui.widgets.header import Header
from desk.tui.widgets.inbox import Inbox
from desk.tui.widgets.line import Line, StatusLine
from desk.tui.widgets.ticket_list import TicketList
from desk.tui.widgets.ticket_view import TicketView
from desk.views.ticket import read_details
from tickets.models import Ticket
from tickets.util.errors import DeskError, Refused
from tickets.util.text import count, one_line

T = TypeVar("T")

# Longer than the delay before a held key starts to repeat (at most 660 ms by default), and too short to read a draft.
READING_SECONDS = 0.75
_POLL_SECONDS = 0.2
_CLOCK_SECONDS = 20
_ALERT_SECONDS = 20


class Workbench(Screen[None]):
    AUTO_FOCUS = "Inbox"

    def __init__(self, session: Session, input_queue: InputQueue, service: ChildService | None) -> None:
        super().__init__()
        self.session, self._input, self._service = session, input_queue, service
        self.keys = keys.load_keymap(session.home)
        # App.set_keymap cannot give a key to a command that has none.
        self._bindings = BindingsMap(keys.bindings(self.keys))
        self.tickets, self.view = TicketList(session, self._show_ticket), TicketView(self.keys)
        self.editor, self._inbox = self.view.editor, self.tickets.inbox
        self._body = Horizontal(self.tickets, self.view, id="body")
        self._header, self._queue_bar, self._status = (
            Header(session, self.keys),
            Line(id="tabs"),
            StatusLine(id="status"),
        )
        self.approvals: list[int] = []
        self._footer: dict[str, str] = {}
        self._acting_on: list[Ticket] = []
        """The tickets of the verb that is running."""
        self._seen_version, self._drawn_at = 0, 0.0

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._queue_bar
        yield self._body
        yield self._status
        yield SteadyFooter()

    def on_mount(self) -> None:
        self._reload()
        self._poll()
        self.set_interval(_POLL_SECONDS, self._poll)

    def on_resize(self) -> None:
        self._show_ticket()

    def on_descendant_focus(self) -> None:
        self._draw_bars()

    def on_key(self) -> None:
        self.tickets.follows_the_work = False

    # Keeping up with the database

    def _poll(self) -> None:
        if self._service:
            self._service.tend()
        self._header.poll(self._service.fault if self._service else "")
        self._report_ended_approvals()
        if (colleagues := self.session.colleagues()) != self._inbox.colleagues:
            self._inbox.colleagues = colleagues
            self._inbox.refresh()
            self._show_ticket()
        is_stale = time.monotonic() - self._drawn_at > _CLOCK_SECONDS
        if is_stale or self.session.store.data_version() != self._seen_version:
            before = self._inbox.current
            self._reload()
            if (after := self._inbox.current) and (before is None or before.id != after.id):
                self.view.restart_reading_time()

    def _reload(self) -> None:
        self._seen_version, self._drawn_at = self.session.store.data_version(), time.monotonic()
        self.tickets.reload()

    def _report_ended_approvals(self) -> None:
        for approval_id in list(self.approvals):
            ending = approving.ending(self.session.store, self.session.home, approval_id)
            if ending is None:
                continue
            self.approvals.remove(approval_id)
            if ending.has_failed:
                # A toast, because the next key would wipe the status line.
                self.notify(one_line(ending.sentence, 500), severity="error", timeout=_ALERT_SECONDS, markup=False)
            else:
                self.tell(ending.sentence)

    def _show_ticket(self) -> None:
        ticket, writing = self._inbox.current, self.editor.writing
        if writing and (ticket is None or ticket.id != writing.ticket_id):
            self.stop_writing()
        self.view.turn_to(ticket.id if ticket else None)
        self.session.announce_viewing(ticket.id if ticket else None)
        if ticket is None:
            if self._body.has_class("-open"):
                self._close_ticket()
            self.view.show(None, [])
        else:
            session = self.session
            details = read_details(session.store, session.config, session.operator, ticket.id, self.view.most_messages)
            self.view.show(details, self._inbox.colleagues.get(ticket.id, []))
        self._draw_bars()

    def _draw_bars(self) -> None:
        queue = self.tickets.queue if self.tickets.search is None else None
        self._queue_bar.show(queue_bar(queue, self.tickets.counts, self.app.size.width - 2))
        if self.editor.writing:
            footer = keys.footer_for_writing()
        elif self.tickets.search_box.has_focus:
            footer = keys.footer_for_search()
        elif self._inbox.marked:
            footer = keys.footer_for_marked()
        else:
            footer = keys.footer_for_ticket(self.keys, self.view.details, self.app.size.width)
        if footer != self._footer:
            self._footer = footer
            self.refresh_bindings()

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """Marks the footer's keys as shown, in its order. `check_action` could hide the others only by disabling."""
        active, shown = super().active_bindings, {}
        for command, label in self._footer.items():
            for key in self.keys.keys[command]:
                if key in active:
                    found = active.pop(key)
                    shown[key] = found._replace(binding=replace(found.binding, show=True, description=label))
                    break
        return shown | active

    # Moving about

    def action_move(self, by: int) -> None:
        if self.editor.writing is None:
            self.tickets.move_to(self._inbox.cursor + by)

    def action_page(self, by: int) -> None:
        self.action_move(by * self._inbox.page)

    def on_inbox_picked(self, event: Inbox.Picked) -> None:
        self.tickets.move_to(event.index)
        if event.is_double_click or self.has_class("-narrow"):
            self.action_open()

    def on_ticket_list_counted(self) -> None:
        self._draw_bars()

    def action_shift_queue(self, by: int) -> None:
        if self.editor.writing is None:
            order = list(self.tickets.counts)
            self.action_queue((order.index(self.tickets.queue) + by) % len(order))

    def action_queue(self, index: int) -> None:
        self.tickets.show_queue(list(self.tickets.counts)[index])
        self._close_ticket()

    def action_open(self) -> None:
        if self.tickets.search_box.has_focus:
            self.set_focus(self._inbox)
        elif self._inbox.current and self.editor.writing is None:
            self._body.add_class("-open")
            self.set_focus(self.view if self.has_class("-narrow") else self.view.conversation, scroll_visible=False)

    def _close_ticket(self) -> None:
        if self.editor.writing:
            self.stop_writing()
        self._body.remove_class("-open")
        self.set_focus(self._inbox)

    def action_back(self) -> None:
        if self.editor.writing:
            self.stop_writing()
            self._show_ticket()
        elif self._body.has_class("-open") or not self.tickets.has_focus_within:
            self._close_ticket()
        elif self._inbox.marked:
            self.tickets.unmark()
            self._reload()
        elif self.tickets.search is not None:
            self.action_shift_queue(0)

    def action_search(self) -> None:
        self.search_for(self.tickets.search or "")
        self.set_focus(self.tickets.search_box)

    def action_palette(self) -> None:
        self.app.push_screen(CommandPalette())

    def action_help(self) -> None:
        self.app.push_screen(TextDialog("Keys", keys.help_text(self.keys)))

    # Running verbs

    def action_verb(self, name: str) -> None:
        verb = VERBS[name]
        self.tickets.follows_the_work = False
        if self.editor.writing and not verb.while_writing:
            self.set_focus(self.editor)
            self.refuse(f"Save with {self.keys['save']} or leave with {self.keys['back']} first.")
        else:
            self.run_worker(self._run(verb))

    async def _run(self, verb: Verb) -> None:
        try:
            await self._call(verb)
        except (DeskError, OSError) as error:
            self.refuse(str(error))
        self._reload()

    async def _call(self, verb: Verb) -> None:
        ui: UI = self
        details = self.view.details
        if verb.target is Target.DESK:
            self._acting_on = []
            await verb.run(ui)
        elif details is None:
            raise Refused("There is no ticket here.")
        elif verb.target is Target.MARKED:
            self._acting_on = self.tickets.marked or [details.ticket]
            await verb.run(ui, self._acting_on)
        else:
            self._acting_on = [details.ticket]
            await verb.run(ui, details)

    def refuse(self, reason: str) -> None:
        """Says why a key did nothing, and drops those typed after it, which counted on its having worked."""
        if dropped := self._input.discard():
            reason += f" Ignored {count(dropped, 'key')} typed after it."
        self._status.tell(reason, f"bold {style.BAD}")

    def on_editor_typed(self, event: Editor.Typed) -> None:
        if self.editor.writing:
            self.run_worker(self._keep(event))

    async def _keep(self, typed: Editor.Typed) -> None:
        try:
            await self.session.write(keep_unsaved, typed.ticket_id, self.session.operator, typed.edit)
        except DeskError as error:
            # Not a refusal, which would drop the words typed since.
            self._status.tell(str(error), f"bold {style.BAD}")

    # The rest of the UI protocol

    async def ask(self, screen: Screen[T]) -> T:
        if isinstance(screen, Dialog):
            screen.tickets = self._acting_on
        return await self._input.ask(screen)

    def tell(self, news: str) -> None:
        self._status.tell(news, style.GOOD)

    def go_to(self, ticket_id: int) -> None:
        self._close_ticket()
        self.tickets.go_to(ticket_id)
        self.reveal_ticket()

    def search_for(self, query: str) -> None:
        self._close_ticket()
        self.tickets.search_for(query)

    def reveal_ticket(self) -> bool:
        if self._body.has_class("-open") or not self.has_class("-narrow"):
            return False
        self._body.add_class("-open")
        self.set_focus(self.view, scroll_visible=False)
        return True

    def has_had_time_to_read(self) -> bool:
        return self._input.typed_at - self.view.reading_since >= READING_SECONDS

    def start_writing(self, writing: Writing, text: str, row: int) -> None:
        self._body.add_class("-open", "-writing")
        self.editor.begin(writing, text, row)
        self.view.show_editor()
        self.set_focus(self.editor)

    def stop_writing(self) -> None:
        self.editor.writing = None
        self._body.remove_class("-writing").set_class(self.has_class("-narrow"), "-open")
        self.view.show_editor()
        self.set_focus(self.view if self._body.has_class("-open") else self._inbox, scroll_visible=False)
