"""Saved searches, which are queues: each is a .txt file in the desk's queues/ folder, and holds one query."""

import re
from pathlib import Path

from desk.home import Home
from desk.views.queues import QUEUES, Queue
from tickets.lifecycle import Status
from tickets.models import Ticket
from tickets.store import Store, query, search
from tickets.util import files
from tickets.util.errors import Refused
from tickets.util.text import decode, one_line
from tickets.util.watch import stamps

MOST_COUNTED = 1000
_NAME = re.compile(r"\w[\w '&+-]{0,23}")
_NEEDS_AN_ANSWER = (Status.ESCALATED, Status.REVIEW, Status.WORKING, Status.NEW)
_ME = re.compile(r"(?<!\S)assignee:me(?!\S)", re.I)


def _folder(home: Home) -> Path:
    return home.path / "queues"


def load(home: Home) -> list[Queue]:
    """Returns the saved queues, by name. One whose file is faulty is empty, and says why."""
    queues = []
    for file_name in sorted(stamps(_folder(home), ".txt"), key=str.casefold):
        try:
            text = " ".join(decode(files.read_bytes(_folder(home) / file_name)).split())
            fault = query.mistake(text)
        except OSError as error:
            fault = error.strerror
        name = one_line(file_name[: -len(".txt")])
        if fault:
            queues.append(Queue(name, (), f"queues/{name}.txt cannot be used: {fault}.", search=""))
        else:
            queues.append(Queue(name, (), f"No ticket waits here for {one_line(text)}.", search=text))
    return queues


def named(home: Home, name: str) -> Queue | None:
    return next((queue for queue in load(home) if queue.name.casefold() == name.strip().casefold()), None)


def save(home: Home, name: str, text: str) -> Queue:
    """Saves the query under this name, in place of any that has it."""
    name, text = name.strip(), " ".join(text.split())
    if not _NAME.fullmatch(name):
        raise Refused("A queue's name is up to 24 letters, digits, spaces and hyphens.")
    if name.casefold() in (queue.name.casefold() for queue in QUEUES):
        raise Refused(f"{name} is one of the desk's own queues; choose another name.")
    if mistake := query.mistake(text):
        raise Refused(f"That search cannot be saved: {mistake}.")
    earlier = named(home, name)
    path = files.make_folder(_folder(home)) / f"{earlier.name if earlier else name}.txt"
    files.write_whole(path, f"{text}\n".encode())
    return require(home, name)


def require(home: Home, name: str) -> Queue:
    queue = named(home, name)
    if queue is None:
        raise Refused(f"There is no saved queue called {name}.")
    return queue


def delete(home: Home, name: str) -> None:
    (_folder(home) / f"{require(home, name).name}.txt").unlink()


def tickets_in(store: Store, queue: Queue, operator: str, limit: int) -> list[Ticket]:
    """Returns the matches that need an answer, most urgent first; or all matches, if the query asks for a status."""
    if not queue.search:
        return []
    text = _ME.sub(lambda _: f'assignee:"{operator}"', queue.search)
    if query.parse(text).filters.keys() & {"status", "is"}:
        return search.find(store, text, limit)
    return search.most_urgent(store, text, _NEEDS_AN_ANSWER, limit)


def counts(store: Store, queues: list[Queue], operator: str) -> dict[Queue, int]:
    return {queue: len(tickets_in(store, queue, operator, MOST_COUNTED)) for queue in queues}
