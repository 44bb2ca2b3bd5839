"""The main screen: the queues, the inbox and the open ticket, kept in step with the database."""

import time
from collections.abc import Awaitable
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Input

from desk.tui import keys, look, queues, rows
from desk.tui.child import ChildService
from desk.tui.session import Session
from desk.tui.verbs import VERBS
from desk.tui.verbs.writing import keep_unsaved
from desk.tui.widgets.dialogs import Reader
from desk.tui.widgets.editor import Editor, Writing
from desk.tui.widgets.frame import Frame, Line
from desk.tui.widgets.inbox import Inbox
from desk.tui.widgets.ticket_view import TicketView
from desk.views.ticket import read
from tickets.models import Ticket
from tickets.store import search
from tickets.util.errors import DeskError

T = TypeVar("T")

_PAGE = 100
_POLL_SECONDS = 0.2
_CLOCK_SECONDS = 20
_FIRST_RUN = "No tickets yet. Bring some in with `desk import FILE`, or connect a mailbox in desk.toml."


class Workbench(Screen[None]):
    BINDINGS = [*keys.BINDINGS]
    AUTO_FOCUS = "Inbox"

    def __init__(self, session: Session, service: ChildService | None) -> None:
        super().__init__()
        self.session = session
        self.inbox, self.view, self.frame = Inbox(), TicketView(), Frame(session, service)
        self._search_box = Input(placeholder='words, "phrases", from: status: tag: since:', compact=True, id="search")
        self._search_box.cursor_blink = False
        self._tabs, self._keys = Line(id="tabs"), Line(id="keys", classes="keys")
        self._sizes = queues.counts(session.store)
        self.queue = queues.first_with_work(self._sizes)
        self._query: str | None = None
        self._seen_version, self._drawn_at = 0, 0.0
        self._is_untouched = True
        self.approved: list[int] = []
        self.approve_pressed_at = 0.0

    def compose(self) -> ComposeResult:
        yield self.frame
        yield self._tabs
        with Horizontal(id="body"):
            yield Vertical(self._search_box, self.inbox, id="list")
            yield self.view
        yield self.frame.status
        yield self._keys

    def on_mount(self) -> None:
        self.reload()
        self.set_interval(_POLL_SECONDS, self.poll)

    def on_resize(self) -> None:
        self._draw_bars()

    def on_descendant_focus(self) -> None:
        self._draw_bars()

    # Keeping up with the database

    def poll(self) -> None:
        self.frame.poll(self.approved)
        if (colleagues := self.session.colleagues()) != self.inbox.colleagues:
            self.inbox.colleagues = colleagues
            self.inbox.refresh()
            self._show_ticket()
        is_stale = time.monotonic() - self._drawn_at > _CLOCK_SECONDS
        if is_stale or self.session.store.data_version() != self._seen_version:
            self.reload()

    def reload(self) -> None:
        store = self.session.store
        self._seen_version, self._drawn_at = store.data_version(), time.monotonic()
        self._sizes = queues.counts(store)
        has_nothing_to_read = self.queue is queues.WORKING or not self.inbox.rows
        if self._is_untouched and has_nothing_to_read:
            # Until the first key, the screen follows the tickets as the workers go through them.
            self.queue = queues.WORKING if self._sizes[queues.WORKING] else queues.first_with_work(self._sizes)
            self.inbox.rows = []
        limit = self.inbox.last_in_view + _PAGE
        if self._query is None:
            self._list(queues.tickets_in(store, self.queue, limit))
        else:
            self.run_worker(self._find(self._query, limit), group="search", exclusive=True)

    async def _find(self, query: str, limit: int) -> None:
        found = await self.session.read(search.find, query, limit)
        if query == self._query:
            self._list(found)

    def _list(self, tickets: list[Ticket]) -> None:
        inbox, is_search = self.inbox, self._query is not None
        pinned = [] if self._search_box.has_focus and is_search else inbox.rows
        inbox.when_empty = "No ticket matches." if is_search else self.queue.when_empty
        inbox.when_empty = inbox.when_empty if any(self._sizes.values()) else _FIRST_RUN
        inbox.border_title = look.text("Search" if is_search else self.queue.name)
        inbox.show(rows.settle(self.session.store, pinned, inbox.cursor, tickets, show_status=is_search))
        self._show_ticket()

    def _show_ticket(self) -> None:
        ticket, writing = self.inbox.current, self.view.editor.writing
        if writing and (ticket is None or ticket.id != writing.ticket_id):
            self.stop_writing()
        self.view.turn_to(ticket.id if ticket else None)
        self.session.look_at(ticket.id if ticket else None)
        if ticket is None:
            self.remove_class("-open")
            self.view.show(None, [])
        else:
            shown = read(self.session, ticket.id, self.view.most_messages)
            self.view.show(shown, self.inbox.colleagues.get(ticket.id, []))
        self._draw_bars()

    def _draw_bars(self) -> None:
        width = self.app.size.width - 2
        self._tabs.show(queues.bar(self.queue if self._query is None else None, self._sizes, width))
        state = {"is_writing": self.view.editor.writing is not None, "is_searching": self._search_box.has_focus}
        self._keys.show(keys.bar(self.view.dossier, width, marked=len(self.inbox.marked), **state))

    # Moving about

    @property
    def is_ticket_in_view(self) -> bool:
        return self.has_class("-wide") or self.has_class("-open")

    def on_key(self, event: events.Key) -> None:
        self._is_untouched = False

    def action_move(self, by: int) -> None:
        if self.view.editor.writing is None:
            self._move_to(self.inbox.cursor + by)

    def action_page(self, by: int) -> None:
        self.action_move(by * self.inbox.page)

    def _move_to(self, index: int) -> None:
        self._is_untouched = False
        self.inbox.move_to(index)
        self._show_ticket()

    def on_inbox_picked(self, event: Inbox.Picked) -> None:
        self._move_to(event.index)
        if event.is_double_click or not self.is_ticket_in_view:
            self.action_open()

    def on_inbox_neared_end(self) -> None:
        self.reload()

    def action_shift_queue(self, by: int) -> None:
        if self.view.editor.writing is None:
            self.action_queue((queues.QUEUES.index(self.queue) + by) % len(queues.QUEUES))

    def action_queue(self, index: int) -> None:
        self.queue, self._query, self._is_untouched = queues.QUEUES[index], None, False
        self.remove_class("-searching", "-open")
        self._start_list()
        self.inbox.focus()

    def _start_list(self) -> None:
        self.inbox.marked.clear()
        self.inbox.rows = []
        self.inbox.move_to(0)
        self.reload()

    def action_open(self) -> None:
        if self._search_box.has_focus:
            self.inbox.focus()
        elif self.inbox.current and self.view.editor.writing is None:
            self.add_class("-open")
            (self.view.conversation if self.has_class("-wide") else self.view).focus(scroll_visible=False)

    def action_back(self) -> None:
        if self.view.editor.writing:
            self.stop_writing()
        elif self.has_class("-open") or not (self.inbox.has_focus or self._search_box.has_focus):
            self.remove_class("-open")
            self.inbox.focus()
        elif self.inbox.marked:
            self.inbox.marked.clear()
            self.reload()
        elif self._query is not None:
            self.action_queue(queues.QUEUES.index(self.queue))

    def action_search(self) -> None:
        self.search_for(self._query or "")
        self._search_box.focus()

    def search_for(self, query: str) -> None:
        self.remove_class("-open").add_class("-searching")
        self._query = self._search_box.value = query
        self._start_list()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._query not in (None, event.value):
            self._query = event.value
            self.inbox.move_to(0)
            self.reload()

    def on_input_submitted(self) -> None:
        self.inbox.focus()

    def action_help(self) -> None:
        self.app.push_screen(Reader("Keys", keys.help_text()))

    def go_to(self, ticket_id: int) -> None:
        """Opens the ticket in its own queue, or by itself when it is far down a long one."""
        store = self.session.store
        self.action_queue(queues.QUEUES.index(queues.holding(store, store.tickets.get(ticket_id))))
        listed = [row.ticket.id for row in self.inbox.rows]
        if ticket_id in listed:
            self._move_to(listed.index(ticket_id))
        else:
            self.search_for(f"#{ticket_id}")
        self.set_class(self.has_class("-narrow"), "-open")
        if self.has_class("-open"):
            self.view.focus(scroll_visible=False)

    # For the verbs

    def action_verb(self, name: str) -> None:
        verb = VERBS[name]
        self._is_untouched = False
        if self.view.editor.writing and not verb.while_writing:
            self.view.editor.focus()
            return
        try:
            self.run_worker(self._finish(verb.run(self)), group="verbs")
        except DeskError as error:
            self.frame.tell(str(error), is_refusal=True)

    async def _finish(self, work: Awaitable[object]) -> None:
        try:
            await work
        except (DeskError, OSError) as error:
            self.frame.tell(str(error), is_refusal=True)
        self.reload()

    async def ask(self, screen: Screen[T]) -> T:
        return await self.app.push_screen_wait(screen)

    def tell(self, news: str) -> None:
        self.frame.tell(news)

    def move_on(self, done: list[int], news: str) -> None:
        """Takes tickets that the operator has dealt with off the list, which leaves the next one under the cursor."""
        inbox = self.inbox
        if self._query is None:
            inbox.cursor -= sum(row.ticket.id in done for row in inbox.rows[: inbox.cursor])
            inbox.show([row for row in inbox.rows if row.ticket.id not in done])
        elif inbox.current and inbox.current.id in done:
            inbox.move_to(inbox.cursor + 1)
        self.tell(news)

    def start_writing(self, writing: Writing, text: str, row: int) -> None:
        self.add_class("-open", "-writing")
        self.view.editor.begin(writing, text, row)
        self.view.show_editor()
        self.set_focus(self.view.editor)

    def stop_writing(self) -> None:
        self.view.editor.writing = None
        self.remove_class("-writing").set_class(self.has_class("-narrow"), "-open")
        self.view.show_editor()
        self.set_focus(self.view if self.has_class("-open") else self.inbox, scroll_visible=False)

    def on_editor_typed(self, event: Editor.Typed) -> None:
        if self.view.editor.writing:
            keeping = self.session.write(keep_unsaved, event.ticket_id, self.session.operator, event.edit)
            self.run_worker(self._finish(keeping), group="verbs")
