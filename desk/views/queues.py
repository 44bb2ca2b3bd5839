"""The queues and the tickets in them. Every status belongs to exactly one."""

from dataclasses import dataclass

from tickets.lifecycle import Status
from tickets.models import Ticket
from tickets.store import Store, search


@dataclass(frozen=True)
class Queue:
    name: str
    statuses: tuple[Status, ...]
    when_empty: str
    search: str | None = None
    """The query of a saved queue, whose tickets are also in the queues of their statuses."""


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
    Queue("Snoozed", (Status.SNOOZED,), "Tickets that you put off until later wait here."),
    Queue("Resolved", (Status.RESOLVED,), "Nothing is resolved yet."),
    Queue("Parked", (Status.PARKED,), "Spam and automated mail are kept here, and never answered."),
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


def first_with_work(sizes: Counts, preferred: str) -> Queue:
    """Returns the queue to start in: the one of the preferred name if it has tickets, or else the most pressing."""
    pressing = sorted((ESCALATED, REVIEW, TASKS, WORKING), key=lambda queue: queue.name.lower() != preferred)
    return next((queue for queue in pressing if sizes[queue]), REVIEW)
