"""The queues, and the bar that shows their counts. Every status belongs to exactly one."""

from dataclasses import dataclass

from textual.content import Content

from desk.tui import look
from tickets.lifecycle import Status
from tickets.models import Ticket
from tickets.store import Store, search


@dataclass(frozen=True)
class Queue:
    name: str
    statuses: tuple[Status, ...]
    when_empty: str

    @property
    def colour(self) -> str:
        return look.STATUS_COLOURS[self.statuses[0]] if self.statuses else look.CAREFUL


ESCALATED = Queue("Escalated", (Status.ESCALATED,), "Nothing needs you here.")
REVIEW = Queue("Review", (Status.REVIEW,), "No draft is waiting for you.")
# A reply that waits for a person's task has the status `sending`, but it is somebody's work, so it is listed here.
TASKS = Queue("Tasks", (), "Approved actions that you must do elsewhere, such as a refund, wait here.")
WORKING = Queue("Working", (Status.WORKING, Status.NEW), "The workers have nothing to do.")
SENDING = Queue("Sending", (Status.SENDING,), "No reply is on its way out.")
QUEUES = (
    ESCALATED,
    REVIEW,
    TASKS,
    WORKING,
    SENDING,
    Queue("Waiting", (Status.WAITING,), "Once a reply has gone, its ticket waits here for the customer."),
    Queue("Snoozed", (Status.SNOOZED,), "Press s on a ticket to put it off until later."),
    Queue("Resolved", (Status.RESOLVED,), "Nothing is resolved yet."),
    Queue("Parked", (Status.PARKED,), "Automated mail is kept here, and never answered."),
)
_MOST_TASKS = 10_000

Counts = dict[Queue, int]


def _with_tasks(store: Store) -> list[Ticket]:
    return search.find(store, "is:task", _MOST_TASKS)[::-1]


def tickets_in(store: Store, queue: Queue, limit: int) -> list[Ticket]:
    if queue is TASKS:
        return _with_tasks(store)[:limit]
    elsewhere = _with_tasks(store) if queue is SENDING else []
    return [ticket for ticket in search.queue(store, queue.statuses, limit + len(elsewhere)) if ticket not in elsewhere]


def counts(store: Store) -> Counts:
    by_status, with_tasks = store.tickets.counts(), _with_tasks(store)
    sizes = {queue: sum(by_status[status] for status in queue.statuses) for queue in QUEUES}
    sizes[TASKS] = len(with_tasks)
    sizes[SENDING] -= sum(ticket.status is Status.SENDING for ticket in with_tasks)
    return sizes


def holding(store: Store, ticket: Ticket) -> Queue:
    queue = next(queue for queue in QUEUES if ticket.status in queue.statuses)
    return TASKS if queue is SENDING and ticket in _with_tasks(store) else queue


def first_with_work(sizes: Counts) -> Queue:
    return next((queue for queue in (ESCALATED, REVIEW, TASKS, WORKING) if sizes[queue]), REVIEW)


def _short(number: int) -> str:
    return f"{number / 1e6:.1f}M" if number >= 10**6 else f"{number // 1000}k" if number >= 10**4 else str(number)


def bar(current: Queue | None, sizes: Counts, width: int) -> Content:
    """When it does not fit, the empty queues are left out; then the names are shortened too."""

    def tab(queue: Queue, letters: int | None = None) -> Content:
        is_current = queue is current
        label = Content.assemble(
            look.text(f"▸{queue.name} ", "bold") if is_current else look.text(f" {queue.name[:letters]} ", look.DIM),
            look.text(f"{_short(sizes[queue])} ", f"bold {queue.colour}" if sizes[queue] else look.DIM),
        )
        label = label.stylize("on $panel") if is_current else label
        return look.clickable(label, f"screen.queue({QUEUES.index(queue)})")

    needed = [queue for queue in QUEUES if sizes[queue] or queue in (current, ESCALATED, REVIEW)]
    for shown in (QUEUES, needed):
        if (tabs := Content(" ").join(map(tab, shown))).cell_length <= width:
            return tabs
    return Content("").join(tab(queue, 3) for queue in needed)
