"""The left of the workbench: one queue or the results of a search, kept in step with the database."""

from collections.abc import Callable, Collection
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Input
from textual.worker import WorkType

from desk.session import Session
from desk.tui.text import style
from desk.tui.widgets import rows
from desk.tui.widgets.inbox import Inbox
from desk.tui.widgets.workers import BACKGROUND
from desk.views import queues, saved_queues
from desk.views.queues import Queue
from tickets.models import Ticket
from tickets.store import search

_ROWS_AHEAD = 100
_FIRST_RUN = "No tickets yet. Bring some in with `desk import FILE`, or connect a mailbox in desk.toml."


class TicketList(Vertical):
    class Counted(Message):
        """The sizes of the saved queues are in."""

    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        """`on_change` is called whenever the rows, the cursor or the marks may have changed."""
        super().__init__(id="list")
        self._session, self._changed = session, on_change
        self.inbox = Inbox()
        self.search_box = Input(placeholder='words, "phrases", from: status: tag: since:', compact=True, id="search")
        self.search_box.cursor_blink = False
        self._saved_counts: queues.Counts = {}
        self._is_counting = self._must_count_again = False
        self.counts = queues.counts(session.store)
        """The size of every queue, in the order that they are shown."""
        self.queue = self._first_queue()
        self.search: str | None = None
        """The query whose results stand in place of the queue."""
        self.follows_the_work = True
        """Until the first key, the list follows the tickets as the workers go through them."""

    def compose(self) -> ComposeResult:
        yield self.search_box
        yield self.inbox

    def _first_queue(self) -> Queue:
        return queues.first_with_work(self.counts, self._session.config.screen.first_queue)

    def reload(self) -> None:
        store = self._session.store
        saved = saved_queues.load(self._session.home)
        self.counts = queues.counts(store) | {queue: self._saved_counts.get(queue, 0) for queue in saved}
        if self.queue not in self.counts:
            # A colleague has changed or deleted the saved queue in view. It stays until the operator leaves it.
            self.counts = {queue: size for queue, size in self.counts.items() if queue.name != self.queue.name}
            self.counts[self.queue] = self._saved_counts.get(self.queue, 0)
        self._must_count_again = len(self.counts) > len(queues.QUEUES)
        if self._must_count_again and not self._is_counting:
            self._is_counting = True
            self.run_worker(self._count_saved(), group=BACKGROUND)
        if self.follows_the_work and (self.queue is queues.WORKING or not self.inbox.rows):
            self.queue = queues.WORKING if self.counts[queues.WORKING] else self._first_queue()
            self.inbox.rows = []
        limit = self.inbox.last_in_view + _ROWS_AHEAD
        if self.search is not None:
            finding: WorkType[None] = partial(self._find, self.search, limit)
            self.run_worker(finding, group="search", exclusive=True)
        elif self.queue.search is not None:
            listing: WorkType[None] = partial(self._list_saved, self.queue, limit)
            self.run_worker(listing, group="search", exclusive=True)
        else:
            self._show(queues.tickets_in(store, self.queue, limit))

    async def _count_saved(self) -> None:
        """Counts in a thread, since each count is a search, and only once for all that changed meanwhile."""
        session = self._session
        while self._must_count_again:
            self._must_count_again = False
            saved = [queue for queue in self.counts if queue.search is not None]
            self._saved_counts = await session.read(saved_queues.counts, saved, session.operator)
            self.counts = {queue: self._saved_counts.get(queue, size) for queue, size in self.counts.items()}
            self.post_message(self.Counted())
        self._is_counting = False

    async def _list_saved(self, queue: Queue, limit: int) -> None:
        found = await self._session.read(saved_queues.tickets_in, queue, self._session.operator, limit)
        if queue == self.queue and self.search is None:
            self._show(found)

    async def _find(self, query: str, limit: int) -> None:
        found = await self._session.read(search.find, query, limit)
        if query == self.search:
            self._show(found)

    def _show(self, tickets: list[Ticket]) -> None:
        inbox, is_search = self.inbox, self.search is not None
        if not any(self.counts.values()):
            inbox.when_empty = _FIRST_RUN
        else:
            inbox.when_empty = "No ticket matches." if is_search else self.queue.when_empty
        inbox.border_title = style.text("Search" if is_search else self.queue.name)
        inbox.border_subtitle = style.text(f"{len(inbox.marked)} marked" if inbox.marked else "", "bold")
        old = [] if is_search and self.search_box.has_focus else inbox.rows
        is_mixed = is_search or self.queue.search is not None
        inbox.show(rows.settle(self._session.store, old, inbox.cursor, tickets, inbox.marked, show_status=is_mixed))
        self._changed()

    def show_queue(self, queue: Queue) -> None:
        self.queue = queue
        self._start(None)

    def search_for(self, query: str) -> None:
        self.search_box.value = query
        self._start(query)

    def _start(self, query: str | None) -> None:
        self.search, self.follows_the_work = query, False
        self.search_box.display = query is not None
        self.inbox.marked.clear()
        self.inbox.rows = []
        self.inbox.move_to(0)
        self.reload()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.search not in (None, event.value):
            self.search = event.value
            self.inbox.marked.clear()
            self.inbox.move_to(0)
            self.reload()

    def on_input_submitted(self) -> None:
        self.inbox.focus()

    def on_inbox_neared_end(self) -> None:
        self.reload()

    def move_to(self, index: int) -> None:
        self.follows_the_work = False
        self.inbox.move_to(index)
        self._changed()

    def go_to(self, ticket_id: int) -> None:
        """Shows the ticket in its own queue, or by itself when it is far down a long one."""
        store = self._session.store
        self.show_queue(queues.holding(store, store.tickets.get(ticket_id)))
        listed = [row.ticket.id for row in self.inbox.rows]
        if ticket_id in listed:
            self.move_to(listed.index(ticket_id))
        else:
            self.search_for(f"#{ticket_id}")

    def move_past(self, done: Collection[int]) -> None:
        """Takes tickets that the operator has dealt with off the list, which leaves the next one under the cursor."""
        inbox = self.inbox
        inbox.marked.difference_update(done)
        if self.search is None:
            inbox.cursor -= sum(row.ticket.id in done for row in inbox.rows[: inbox.cursor])
            inbox.show([row for row in inbox.rows if row.ticket.id not in done])
        elif inbox.current and inbox.current.id in done:
            inbox.move_to(inbox.cursor + 1)

    @property
    def marked(self) -> list[Ticket]:
        return [row.ticket for row in self.inbox.rows if row.ticket.id in self.inbox.marked]

    def toggle_mark(self, ticket_id: int) -> None:
        self.inbox.marked ^= {ticket_id}
        self.inbox.move_to(self.inbox.cursor + 1)

    def unmark(self) -> None:
        self.inbox.marked.clear()
